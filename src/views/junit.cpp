#include "views/junit.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "format/escape.h"

namespace warpt::views {
namespace {

using format::markup_text;

std::string details_of(const Finding& finding) {
  std::string text = name_of(finding.status) + ": " + markup_text(finding.summary);
  for (const std::string& line : finding.evidence) text += "\n" + markup_text(line);
  return finding.fix.empty() ? text : text + "\nNext: " + markup_text(finding.fix);
}

bool is_unproven(const Finding& finding) { return finding.id.starts_with("unproven."); }

std::string outcome_of(const Finding& finding, bool failed) {
  const std::string message = markup_text(finding.summary);
  if (finding.status == Status::skip) return fmt::format(R"(<skipped message="{}"/>)", message);
  if (is_unproven(finding)) {
    return fmt::format(R"(<error type="incomplete" message="{}">{}</error>)", message,
                       details_of(finding));
  }
  if (!failed) return fmt::format("<system-out>{}</system-out>", details_of(finding));
  return fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", name_of(finding.status),
                     message, details_of(finding));
}

}  // namespace

std::string junit_report(const DocumentHeader& header, const Findings& findings, bool strict) {
  const auto fails = [strict](const Finding& finding) {
    if (is_unproven(finding)) return false;
    return finding.status == Status::fail || (strict && finding.status == Status::warn);
  };
  const std::string suite = markup_text(header.schema.substr(0, header.schema.find('/')));
  const std::string counts = fmt::format(
      R"(name="{}" tests="{}" failures="{}" errors="{}" skipped="{}")", suite, findings.size(),
      std::ranges::count_if(findings, fails), std::ranges::count_if(findings, is_unproven),
      std::ranges::count(findings, Status::skip, &Finding::status));
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n"
      "  <testsuite {0} timestamp=\"{1}\" hostname=\"{2}\">\n",
      counts, markup_text(header.timestamp), markup_text(header.host.value_or("unknown")));
  // CI servers merge cases that share a name.
  Map<int> uses;
  for (const Finding& finding : findings) {
    const std::string group = family_of(finding.id);
    const bool whole =
        finding.target == group || finding.target.empty() || finding.target == "machine";
    std::string name = whole ? finding.id : fmt::format("{} [{}]", finding.id, finding.target);
    if (const int use = ++uses[name]; use > 1) name += fmt::format(" ({})", use);
    xml += fmt::format(
        "    <testcase classname=\"{}.{}\" name=\"{}\">\n      {}\n    </testcase>\n", suite,
        markup_text(group), markup_text(name), outcome_of(finding, fails(finding)));
  }
  // The only characters that `printable` lets through and XML forbids.
  return replace_all(replace_all(xml, "\uFFFE", "?"), "\uFFFF", "?") +
         "  </testsuite>\n</testsuites>\n";
}

}  // namespace warpt::views
