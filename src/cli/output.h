#pragma once

#include <functional>
#include <string_view>

#include "cli/invocation.h"
#include "cli/keep.h"
#include "core/document.h"
#include "core/finding.h"
#include "core/shape.h"
#include "core/status.h"
#include "format/format.h"
#include "sys/files.h"
#include "views/screen.h"

namespace warpt {
struct Verdict;
}

// Where a command's result goes, and in what form.
namespace warpt::cli {

// What the terminal behind that descriptor can show, if there is one.
views::Terminal terminal_of(int fd, const Invocation& call);

// What --format takes.
std::vector<std::string> format_names();

// From --format, or else from the extension of --output. Throws UsageError for JUnit.
format::Format format_of(const Invocation& call);

// Whether --output names an HTML file, and no --format says otherwise.
bool wants_page(const Invocation& call);

// Throws UsageError if the result could not be saved, so that no work is wasted.
void require_output(const Invocation& call);

using Show = std::function<void(views::Screen&)>;

bool wants_junit(const Invocation& call);

namespace detail {
std::string redacted_json(const Invocation& call, RecordView record);
void emit_record(const Invocation& call, RecordView record, const Show& show);
void emit_written(const Invocation& call, std::string_view text, const Show& show);
void emit_junit(const Invocation& call, const DocumentHeader& header, const Verdict& verdict,
                const Show& show);
}  // namespace detail

// The file that --output names; none for standard output.
std::optional<std::string> output_file(const Invocation& call);

// The record as --redact leaves it, for a command that writes it by itself.
template <Record T>
T redacted(const Invocation& call, const T& record) {
  return call.has("--redact") ? format::from_json<T>(detail::redacted_json(call, record)) : record;
}

// Gives `use` the same without copying a plain record, since a fleet's report is large.
template <Record T, class Use>
void with_redacted(const Invocation& call, const T& record, Use use) {
  call.has("--redact") ? use(redacted(call, record)) : use(record);
}

// Writes the record to standard output or --output. `show` is its text form, which a person also
// gets on standard output when the record goes to a file. Both honour --redact. A measurement
// is first kept in the history.
template <Record T>
void emit(const Invocation& call, const T& record, const Show& show) {
  keep_in_history(call, record);
  with_redacted(call, record, [&](const T& shown) { detail::emit_record(call, shown, show); });
}

// As emit, but `write` lays the record out when that format is asked for.
template <Record T>
void emit(const Invocation& call, const T& record, const Show& show, format::Format own,
          std::string (*write)(const T&)) {
  if (format_of(call) != own) return emit(call, record, show);
  keep_in_history(call, record);
  with_redacted(call, record,
                [&](const T& shown) { detail::emit_written(call, write(shown), show); });
}

// As emit, but the verdict's findings are written instead if JUnit was asked for.
template <Record T>
void emit_findings(const Invocation& call, const T& record, const Verdict& verdict,
                   const Show& show) {
  if (!wants_junit(call)) return emit(call, record, show);
  keep_in_history(call, record);
  // Redaction learns from the whole record what to look for in the findings.
  redacted(call, record);
  detail::emit_junit(call, record.header, verdict, show);
}

// The same for a result that is already text.
void emit_text(const Invocation& call, std::string_view text);
// For a result that is too large to hold. The caller redacts it.
void emit_pieces(const Invocation& call, const sys::Pieces& content);

void print(std::string_view text);
// On standard error.
void warn(std::string_view message);

// 130 if interrupted, 1 for a fail or, under --strict, a warning; otherwise 0.
ExitCode exit_code_for(const Invocation& call, Status status);
// The same, but 3 if an accelerator did no work and nothing else decides.
ExitCode exit_code_for(const Invocation& call, const Verdict& verdict);

}  // namespace warpt::cli
