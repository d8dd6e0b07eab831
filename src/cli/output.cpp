#include "cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "cli/events.h"
#include "cli/prometheus.h"
#include "cli/saved_documents.h"
#include "core/text.h"
#include "documents/verdict.h"
#include "features/redact/redactor.h"
#include "sys/environment.h"
#include "sys/files.h"
#include "sys/interrupt.h"
#include "views/junit.h"

namespace warpt::cli {
namespace {

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    if (!sys::variable(name).empty())
      return contains(replace_all(lower(sys::variable(name)), "-", ""), "utf8");
  }
  return false;
}

std::string rendered(const Show& show, const views::Terminal& terminal) {
  views::Screen screen(terminal);
  show(screen);
  return screen.text();
}

void write_out(const Invocation& call, std::string_view text) {
  emit_pieces(call, [text](const sys::Write& write) { write(text); });
}

// A person also gets the text form when the result goes to a file.
void deliver(const Invocation& call, std::string_view result, const Show& show) {
  const bool to_file = output_file(call).has_value();
  const auto print_for_people = [&] { print(rendered(show, terminal_of(STDOUT_FILENO, call))); };
  try {
    write_out(call, result);
  } catch (const UsageError&) {
    // A disk that filled during an hour's run must not cost the verdict as well.
    if (to_file) print_for_people();
    throw;
  }
  if (to_file && !call.has("--quiet") && !call.has("--format")) print_for_people();
}

}  // namespace

std::optional<std::string> output_file(const Invocation& call) {
  const auto path = call.text("--output");
  return path == "-" || path == "/dev/stdout" ? std::nullopt : path;
}

views::Terminal terminal_of(int fd, const Invocation& call) {
  views::Terminal terminal{.verbose = call.has("--verbose")};
  if (const auto& redactor = call.redactor()) {
    terminal.redact = [redactor](std::string_view text) { return redactor->redacted("", text); };
  }
  if (!isatty(fd)) return terminal;
  terminal.color = sys::variable("NO_COLOR").empty() && sys::variable("TERM") != "dumb";
  terminal.unicode = locale_is_utf8();
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) terminal.width = size.ws_col;
  return terminal;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names = names_of<format::Format>();
  names.emplace_back("junit");
  names.emplace_back("prometheus");
  return names;
}

format::Format format_of(const Invocation& call) {
  if (wants_junit(call)) {
    throw UsageError("'" + call.command_name() + "' does not write JUnit XML",
                     "check and validate do; for this command, use JSON");
  }
  if (wants_prometheus(call)) {
    require_prometheus(call);
    // Like JSON, it is made from the record.
    return format::Format::json;
  }
  if (call.has("--format")) return call.choices<format::Format>("--format").back();
  const auto path = output_file(call);
  if (!path) return format::Format::text;
  const std::string name = base_name(*path);
  if (!contains(name, ".")) return format::Format::json;
  const std::string extension = name.substr(name.rfind('.') + 1);
  if (const auto known = format::format_for_extension(extension)) return *known;
  throw UsageError("no format is known by the extension of '" + *path + "'",
                   "end it in .json, .yaml, .toml, .csv, .md or .txt, or give --format");
}

bool wants_page(const Invocation& call) {
  const std::string path = lower(output_file(call).value_or(""));
  return !call.has("--format") && (path.ends_with(".html") || path.ends_with(".htm"));
}

void require_output(const Invocation& call) {
  if (const auto path = output_file(call)) sys::require_writable(*path);
  if (call.command().writes_page && wants_page(call)) return;
  if (wants_junit(call) ? !call.command().writes_junit : !call.command().writes_own_format) {
    format_of(call);
  }
}

bool wants_junit(const Invocation& call) {
  if (call.has("--format")) return call.text("--format") == "junit";
  return lower(output_file(call).value_or("")).ends_with(".xml");
}

std::string detail::redacted_json(const Invocation& call, RecordView record) {
  const std::string json = format::to_compact_json(record);
  call.redactor()->learn_json("document", json);
  return call.redactor()->redacted_json("document", json);
}

void detail::emit_record(const Invocation& call, RecordView record, const Show& show) {
  if (events::result(call, record, show) && !call.has("--output")) return;
  if (wants_page(call))
    return emit_page(call, {document_from_json("", format::to_compact_json(record))}, show);
  if (wants_prometheus(call)) return deliver(call, prometheus_text(call, record), show);
  const format::Format format = format_of(call);
  if (format != format::Format::text) return deliver(call, format::write(record, format), show);
  if (output_file(call)) return deliver(call, rendered(show, terminal_of(-1, call)), show);
  print(rendered(show, terminal_of(STDOUT_FILENO, call)));
}

void detail::emit_written(const Invocation& call, std::string_view text, const Show& show) {
  deliver(call, text, show);
}

void detail::emit_junit(const Invocation& call, const DocumentHeader& header,
                        const Verdict& verdict, const Show& show) {
  CheckReport report{.header = header, .checks = verdict.findings};
  std::ranges::copy(verdict.unproven, std::back_inserter(report.checks));
  report = redacted(call, report);
  deliver(call, views::junit_report(report.header, report.checks, call.has("--strict")), show);
  // The log of a CI job should say why it failed, wherever the XML went.
  const bool shown = output_file(call) && !call.has("--format");
  if (verdict.status == Status::pass || shown || call.has("--quiet")) return;
  sys::write_all(STDERR_FILENO, rendered(show, terminal_of(STDERR_FILENO, call)));
}

void emit_pieces(const Invocation& call, const sys::Pieces& content) {
  const auto path = output_file(call);
  return path ? sys::write_atomically(*path, content) : content(print);
}

void emit_text(const Invocation& call, std::string_view text) {
  write_out(call, call.redactor() ? call.redactor()->redacted("", text) : text);
}

void print(std::string_view text) {
  // A reader such as `head` may leave early; that does not change the verdict.
  if (sys::write_all(STDOUT_FILENO, text) || errno == EPIPE) return;
  throw UsageError("cannot write to standard output: " + sys::errno_text(errno));
}

void warn(std::string_view message) {
  if (events::warning(message)) return;
  sys::write_all(STDERR_FILENO, "warpt: warning: " + printable(message) + "\n");
}

ExitCode exit_code_for(const Invocation& call, Status status) {
  if (sys::interrupted()) return ExitCode::interrupted;
  const bool failed = status == Status::fail || (status == Status::warn && call.has("--strict"));
  return failed ? ExitCode::fail : ExitCode::ok;
}

ExitCode exit_code_for(const Invocation& call, const Verdict& verdict) {
  const ExitCode code = exit_code_for(call, verdict.status);
  return code == ExitCode::ok && verdict.is_unproven(kNoWork) ? ExitCode::unavailable : code;
}

}  // namespace warpt::cli
