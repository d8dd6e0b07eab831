#include "features/monitor/monitor.h"

#include <fcntl.h>

#include <cerrno>
#include <limits>

#include "cli/events.h"
#include "cli/output.h"
#include "cli/prometheus.h"
#include "core/text.h"
#include "sys/descriptor.h"
#include "sys/files.h"
#include "sys/identity.h"
#include "sys/interrupt.h"
#include "views/metrics/metrics.h"
#include "views/monitor.h"

namespace warpt::cli {
namespace {

WARPT_ENUM(StreamFormat, text, json, jsonl, csv, prometheus)

constexpr std::size_t kRowsBetweenTitles = 20;
constexpr std::size_t kProcessesInJson = 10;

StreamFormat stream_format_of(const Invocation& call) {
  if (call.has("--format")) return call.choices<StreamFormat>("--format").back();
  const std::string path = lower(call.text("--output").value_or("-"));
  const std::string name = base_name(path);
  if (wants_prometheus(call)) return StreamFormat::prometheus;
  if (path == "-" || path.starts_with("/dev/") || name.ends_with(".txt") ||
      name.ends_with(".log")) {
    return StreamFormat::text;
  }
  if (name.ends_with(".csv")) return StreamFormat::csv;
  if (!contains(name, ".") || name.ends_with(".json") || name.ends_with(".jsonl") ||
      name.ends_with(".ndjson")) {
    return StreamFormat::jsonl;
  }
  throw UsageError("samples cannot be streamed in the format of '" + *call.text("--output") + "'",
                   "end it in .jsonl, .csv, .txt, .prom or .html, or give --format");
}

// Writes each sample as it comes, so that a monitor that is killed loses none.
class SampleWriter {
 public:
  explicit SampleWriter(const Invocation& call)
      : call_(call), format_(stream_format_of(call)), path_(output_file(call)) {}

  StreamFormat format() const { return format_; }
  bool is_json() const { return format_ == StreamFormat::json || format_ == StreamFormat::jsonl; }

  // False once the reader has left. Throws UsageError.
  bool write(const Moment& moment) {
    const std::string text = text_of(moment);
    ++written_;
    if (path_ && format_ == StreamFormat::prometheus) {
      sys::write_atomically(*path_, text);
      return true;
    }
    if (path_ && !file_) {
      const int start = path_->starts_with("/dev/std") ? O_APPEND : O_TRUNC;
      file_ = sys::Descriptor(open(path_->c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | start, 0666));
    }
    if ((file_ || !path_) && sys::write_all(fd(), text)) return true;
    if (errno == EPIPE) return false;
    throw UsageError("cannot write to " + (path_ ? "'" + *path_ + "'" : "standard output") + ": " +
                     sys::errno_text(errno));
  }

 private:
  int fd() const { return path_ ? file_.get() : STDOUT_FILENO; }

  std::string text_of(const Moment& moment) const {
    if (format_ == StreamFormat::text) return rows_of(moment);
    if (format_ == StreamFormat::prometheus) {
      format::Exposition page = new_exposition(call_);
      views::add_host_metrics(page, moment);
      views::add_accelerator_metrics(page, moment);
      return page.text();
    }
    const SampleDocument document = redacted(
        call_, SampleDocument{sys::new_header("warpt.sample/1", call_.root()), moment.sample,
                              moment.job ? std::optional(*moment.job) : std::nullopt});
    return is_json() ? format::to_compact_json(document) + "\n"
                     : views::sample_csv(document, written_ == 0);
  }

  std::string rows_of(const Moment& moment) const {
    const Sample& sample = moment.sample;
    views::Terminal terminal = terminal_of(fd(), call_);
    terminal.width = std::numeric_limits<short>::max();
    views::Screen screen(terminal);
    if (moment.job && call_.has("--pid")) {
      views::show_job_sample(screen, sample, *moment.job);
      return screen.text();
    }
    const std::size_t between = kRowsBetweenTitles / (1 + sample.accelerators.size()) + 1;
    if (written_ == 0 || (written_ % between == 0 && isatty(fd())))
      views::show_sample_titles(screen, sample);
    views::show_sample(screen, sample);
    return screen.text();
  }

  const Invocation& call_;
  StreamFormat format_;
  std::optional<std::string> path_;
  sys::Descriptor file_;
  std::uint64_t written_ = 0;
};

void tell(const Invocation& call, const Finding& finding) {
  if (call.has("--quiet")) return;
  views::Screen screen(terminal_of(STDERR_FILENO, call));
  views::show_live_finding(screen, finding);
  sys::write_all(STDERR_FILENO, screen.text());
}

void require_one_job(const Invocation& call) {
  if (call.has("--pid") && (call.has("--root") || !call.trailing.empty())) {
    throw UsageError("--pid watches a process on this machine", "leave out --root and the command");
  }
  for (const std::string option : {"--stall-after", "--kernel-log"}) {
    if (call.has(option) && !call.has("--pid") && call.trailing.empty())
      throw UsageError(option + " is about a job", "name it with --pid, or after --");
  }
  if (call.text("--kernel-log") == "-")
    throw UsageError("--kernel-log is read at every check, so it must name a file");
}

MonitorOptions monitor_options(const Invocation& call, const SampleWriter& writer) {
  MonitorOptions options{
      .duration_seconds = call.duration("--duration"),
      .count = call.integer("--count", 1, std::numeric_limits<std::int64_t>::max()),
      .devices = call.items("--devices"),
      .command = call.trailing,
      .pid = call.integer("--pid", 1, std::numeric_limits<int>::max()),
      .watch = {.kernel_log_file = call.text("--kernel-log")},
      .on_finding = [&call](const Finding& finding) { tell(call, finding); },
      .on_start = [] { events::progress(0, "monitoring"); }};
  options.interval_seconds = call.duration("--interval").value_or(options.interval_seconds);
  options.watch.stall_seconds =
      call.duration("--stall-after").value_or(options.watch.stall_seconds);
  if (writer.is_json() && (options.command.empty() || call.has("--output")))
    options.processes = kProcessesInJson;
  const bool bounded = options.duration_seconds || options.count;
  if (!options.command.empty() && (bounded || call.has("--root"))) {
    throw UsageError("a command is watched on this machine, until it ends",
                     "leave out --duration, --count and --root");
  }
  if (writer.format() != StreamFormat::prometheus) return options;
  if (!bounded && options.command.empty()) options.count = 1;
  if (options.count != 1U && !output_file(call)) {
    throw UsageError("Prometheus's format holds one sample",
                     "give -o FILE.prom, which each sample replaces, or use `warpt serve`");
  }
  return options;
}

// As though it were the command's result, and --summary its --output.
Invocation summary_call(const Invocation& call) {
  Invocation saving = call;
  saving.values.erase("--format");
  saving.values["--output"] = {*call.text("--summary")};
  saving.values["--quiet"] = {};
  return saving;
}

void require_summary(const Invocation& call) {
  if (!call.has("--summary")) return;
  const Invocation saving = summary_call(call);
  if (call.text("--summary") == call.text("--output") || wants_prometheus(saving)) {
    throw UsageError("--summary needs a file of its own, such as summary.json");
  }
  require_output(saving);
  if (!wants_page(saving)) format_of(saving);
}

void sum_up(const Invocation& call, const SampleWriter& writer, const MonitorReport& report) {
  const MonitorReport shown = redacted(call, report);
  const Show show = [&shown](views::Screen& screen) { views::show_monitor_summary(screen, shown); };
  // A command keeps standard output.
  const bool ran = !call.trailing.empty();
  const int fd = ran ? STDERR_FILENO : STDOUT_FILENO;
  const bool streams_data = !ran && !output_file(call) && writer.format() != StreamFormat::text;
  const bool for_people =
      !call.has("--quiet") && (ran || writer.format() != StreamFormat::prometheus);
  if (ran && !call.has("--output") && writer.format() != StreamFormat::text) {
    sys::write_all(
        fd, writer.is_json() ? format::to_compact_json(shown) + "\n" : format::to_csv(shown));
  } else if (for_people && !streams_data) {
    views::Screen screen(terminal_of(fd, call));
    show(screen);
    sys::write_all(fd, (ran || !output_file(call) ? "\n" : "") + screen.text());
  }
  if (call.has("--summary")) return emit(summary_call(call), report, show);
  events::result(call, shown, show);
}

// The command's work, and its exit status, matter more than the record of it.
template <class Write>
bool without_failing(Write write) {
  try {
    return write();
  } catch (const std::exception& error) {
    warn(error.what());
    return false;
  }
}

// A page is of the summary, and not of the samples.
Invocation with_page_as_summary(Invocation call) {
  if (!wants_page(call)) return call;
  if (call.has("--summary"))
    throw UsageError("a page is the summary", "give -o FILE.jsonl --summary FILE.html");
  call.values["--summary"] = call.all("--output");
  call.values.erase("--output");
  return call;
}

ExitCode run_monitor_command(const Invocation& typed) {
  const Invocation call = with_page_as_summary(typed);
  require_one_job(call);
  SampleWriter writer(call);
  const MonitorOptions options = monitor_options(call, writer);
  const sys::Root& root = call.root();
  require_summary(call);
  if (options.command.empty()) {
    sys::catch_interrupts();
    sum_up(call, writer,
           run_monitor(root, options, [&](const Moment& now) { return writer.write(now); }));
    return exit_code_for(call, Status::pass);
  }
  const MonitorReport report = run_monitor(root, options, [&](const Moment& now) {
    return call.has("--output") && without_failing([&] { return writer.write(now); });
  });
  without_failing([&] { return sum_up(call, writer, report), true; });
  return static_cast<ExitCode>(*report.job->exit_status);
}

}  // namespace

Command monitor_command() {
  return {
      .name = "monitor",
      .summary = "Stream what it is doing, or watch a job and say why it is slow or hung",
      .options = {{"-i,--interval", "TIME", "Time between samples; 1s by default"},
                  {"-d,--duration", "TIME", "Stop after this long"},
                  {"-n,--count", "N", "Stop after this many samples"},
                  {"--devices", "0,1", "Only these GPUs, by the indexes or UUIDs of `list`"},
                  {"--pid", "PID", "Watch this running job: its launcher, or any of its ranks"},
                  {"--stall-after", "TIME",
                   "A job has stalled if nothing advances for this long; 20s by default"},
                  {"--kernel-log", "FILE",
                   "Watch this log for a job's hardware events, not the kernel's own"},
                  {"--format", "FORMAT", "How to write the samples; JSON is one to a line",
                   names_of<StreamFormat>()},
                  {.names = "--summary",
                   .value = "FILE",
                   .help = "Also save the summary; the extension sets the format",
                   .use = FileUse::written}},
      .examples =
          {"warpt monitor  # a row a second, until Ctrl-C",
           "warpt monitor --interval 10s --duration 8h -o night.csv  # for a spreadsheet",
           "warpt monitor -- torchrun --nproc-per-node 8 train.py  # which rank is slow, and why",
           "warpt monitor --pid 4242 -d 1m -o job.html  # a running job, as a timeline",
           "warpt monitor -o textfile/warpt.prom  # one sample, for node_exporter"},
      .takes_command = true,
      .writes_own_format = true,
      .writes_page = true,
      .run = run_monitor_command};
}

}  // namespace warpt::cli
