#include <algorithm>

#include "cli/saved_documents.h"
#include "views/check.h"
#include "views/html/report.h"
#include "views/verdict.h"

namespace warpt::cli {
namespace {

ExitCode run_report(const Invocation& call) {
  const std::string example = "warpt report machine.json -o report.html";
  if (!call.has("documents")) throw UsageError("report takes one document or more", example);
  if (!wants_page(call) && call.text("--output") != "-") {
    throw UsageError("a report is a page, so it needs -o FILE.html", example);
  }
  const std::vector<SavedDocument> documents = documents_named(call, call.all("documents"));
  emit_page(call, documents, [&](views::Screen& screen) {
    screen.line({"Wrote " + *call.text("--output") + ". It is one file, and loads nothing."});
    if (const auto slow = views::html::slow_node_among(documents))
      return views::show_findings(screen, {*slow});
    for (const SavedDocument& document : documents) {
      if (document.kind == "monitor" && !document.verdict.findings.empty()) {
        views::show_findings(screen, document.verdict.findings);
        if (document.verdict.complete()) continue;
      }
      const std::string source = documents.size() > 1 ? " (" + document.source + ")" : "";
      views::show_verdict(screen, document.verdict,
                          views::verdict_sentence(document.verdict) + source);
    }
  });
  // Making the page has succeeded whatever it says, so only --strict looks at that.
  const bool all_pass = std::ranges::all_of(documents, [](const SavedDocument& document) {
    return document.verdict.status == Status::pass;
  });
  return exit_code_for(call, all_pass ? Status::pass : Status::warn);
}

}  // namespace

Command report_command() {
  return {
      .name = "report",
      .summary = "Make one page of saved documents, to send to somebody",
      .options = {{"documents",
                   "FILE",
                   "Saved documents, streams or snapshots, or ids from the history",
                   {},
                   true},
                  {"--strict", "", "Exit 1 unless every document passes"}},
      .examples = {"warpt report machine.json -o report.html  # the verdict and its evidence",
                   "warpt report latest --redact -o report.html  # the last run, without names"},
      .writes_own_format = true,
      .run = run_report};
}

}  // namespace warpt::cli
