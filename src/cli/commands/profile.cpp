#include "features/profile/profile.h"

#include <unistd.h>

#include <algorithm>
#include <exception>

#include "cli/baseline_options.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "cli/workload_options.h"
#include "compute/gpu/device_info.h"
#include "core/text.h"
#include "features/history/hiding_key.h"
#include "features/redact/command_line.h"
#include "views/profile/profile.h"
#include "workloads/registry.h"

namespace warpt::cli {

Command benchmark_command();

namespace {

using compute::gpu::Runtime;
using profile::ProfileOptions;
using profile::ProfileReport;
using Keys = std::vector<std::string>;

const Keys kOfWorkload{"--workload",  "--backend", "--size",         "--shape",
                       "--precision", "--variant", "--threads",      "--isa",
                       "--duration",  "--quick",   "--deterministic"};
const Keys kOfHost{"--heap", "--syscalls", "--no-counters", "--devices"};
const Keys kOfRepeats{"--runs", "--warmup"};
// Of --runs, each twice as many as the last, while --fail-on-regression cannot decide.
constexpr int kMostBatches = 3;

std::optional<std::string> first_given(const Invocation& call, const Keys& keys) {
  const auto found = std::ranges::find_if(keys, [&](auto& key) { return call.has(key); });
  return found == keys.end() ? std::nullopt : std::optional(*found);
}

void refuse(const Invocation& call, const Keys& keys, const std::string& with) {
  if (const auto key = first_given(call, keys))
    throw UsageError(*key + " does not go with " + with);
}

ProfileOptions profile_options(const Invocation& call) {
  if (call.has("--ncu")) refuse(call, {"--import", "--wasm"}, "--ncu");
  if (call.has("--invoke") && !call.has("--wasm")) throw UsageError("--invoke needs --wasm");
  ProfileOptions options{.counters = !call.has("--no-counters"),
                         .heap = call.has("--heap"),
                         .syscalls = call.has("--syscalls"),
                         .nsight = call.has("--ncu"),
                         .imported = call.text("--import"),
                         .kernel = call.text("--kernel").value_or(""),
                         .devices = call.items("--devices")};
  const auto count = [&call](const char* key, int least, int otherwise) {
    return static_cast<int>(call.integer(key, least, 1'000'000).value_or(otherwise));
  };
  options.runs = count("--runs", 1, options.runs);
  options.warmups = count("--warmup", 0, options.warmups);
  options.nsight_launches = count("--launches", 1, options.nsight_launches);
  if (call.has("--launches") && !options.nsight) throw UsageError("--launches needs --ncu");
  if (call.has("--kernel") && !options.nsight && !options.imported) {
    throw UsageError("--kernel needs --ncu or --import");
  }
  return options;
}

void write_report(const Invocation& call, const ProfileReport& report) {
  if (report.regression) warn_about(*report.regression);
  // The title shortens the command line, after which it could no longer be recognised.
  const ProfileReport shown = redacted(call, report);
  emit(call, report, [&](views::Screen& screen) { views::show_profile(screen, shown); });
}

// A baseline from the history, or a redacted one, hides arguments that this run still shows.
Reading<BaselineComparison> compare_program(const Baseline& baseline, ProfileReport report) {
  const CommandLine& kept = baseline.command();
  CommandLine& arguments = report.command->arguments;
  const CommandMatch match = match_command(kept, arguments, history::hiding_key);
  if (match != CommandMatch::other) arguments = kept;
  Reading<BaselineComparison> comparison = baseline.compare(report);
  if (comparison && match == CommandMatch::unchecked)
    comparison->warnings.emplace_back(
        "the baseline hides its arguments, so they may have differed");
  return comparison;
}

std::optional<BaselineComparison> comparison_in(const ProfileReport& report) {
  return report.regression ? std::optional(*report.regression) : std::nullopt;
}

ExitCode of_workload(const Invocation& call, const ProfileOptions& options) {
  refuse(call, kOfRepeats, "a workload, which takes --duration");
  const workloads::Request request = request_of(call, "gemm");
  const bool on_gpu = call.has("--devices") || options.nsight;
  std::string backend = on_gpu ? workloads::kAnyGpu : workloads::kCpuBackend;
  if (options.nsight) backend = name_of(Runtime::cuda);
  if (const auto named = call.text("--backend")) backend = workloads::backend_named(*named);
  const std::string with = "the " + backend + " backend";
  if (enum_named<Runtime>(backend) != Runtime::cuda) refuse(call, {"--ncu"}, with);
  if (workloads::runs_on_cpu(backend)) refuse(call, {"--devices"}, with);
  Map<ProfileReport> attempts;
  const RunReport run = run_against_baseline(call, request, [&](std::uint64_t least_samples) {
    BenchmarkOptions benchmark = benchmark_options_of(call);
    benchmark.least_samples = least_samples;
    const ProfileReport attempt = profile::profile_workload(backend, request, benchmark, options,
                                                            ProgressBar(call).progress());
    attempts[attempt.run->header.id] = attempt;
    return *attempt.run;
  });
  ProfileReport& report = attempts.at(run.header.id);
  report.run = run;
  if (run.regression) {
    report.regression = *run.regression;
  } else if (call.has("--baseline")) {
    report.regression = Absence{Reason::not_measured, "this run gave no figure to compare"};
  }
  write_report(call, report);
  return after_gate(call, exit_code_for(call, run.status), run.regression);
}

ExitCode of_program(const Invocation& call, ProfileOptions options) {
  const auto module = call.text("--wasm");
  refuse(call, kOfWorkload, module ? "--wasm" : "a command");
  if (options.nsight) {
    refuse(call, kOfHost, "a command under --ncu");
    refuse(call, kOfRepeats, "a command under --ncu");
  } else if (call.has("--fail-on-regression") && options.runs < 2) {
    throw UsageError("one run cannot show a regression", "add --runs 10, if it is safe to repeat");
  }
  const std::optional<Baseline> baseline = baseline_of(call);
  std::vector<std::string> arguments = call.trailing;
  if (module) arguments.insert(arguments.begin(), *module);
  if (baseline && !options.nsight) {
    baseline->require_match({.workload = lower(base_name(arguments[0]))});
  }
  ProfileReport report;
  std::exception_ptr mismatch;
  for (int attempt = 1;; ++attempt) {
    const std::string function = call.text("--invoke").value_or("_start");
    report = module ? profile::profile_module(arguments, function, options)
                    : profile::profile_command(arguments, options);
    // That its arguments differ shows only now, and must not cost the profile.
    try {
      if (baseline) report.regression = compare_program(*baseline, report);
    } catch (const UsageError& error) {
      report.regression = Absence{Reason::failed, error.what()};
      // Its words quote both command lines.
      mismatch =
          call.has("--redact")
              ? std::make_exception_ptr(UsageError("the baseline is of other work", error.hint()))
              : std::current_exception();
    }
    if (!report.regression) break;
    report.regression->attempts = attempt;
    const bool undecided = call.has("--fail-on-regression") && !report.regression->regressed;
    if (!undecided || options.nsight || report.interrupted || attempt == kMostBatches) break;
    options.runs *= 2;
    warn("noise leaves the gate undecided, so it runs " + counted(options.runs, "time") + " more");
  }
  // Standard output was the command's, unless the report was sent there too.
  const std::string file = call.text("--output").value_or("");
  if (file != "-" && file != "/dev/stdout") dup2(STDERR_FILENO, STDOUT_FILENO);
  const int status = report.command->exit_status;
  write_report(call, report);
  if (status != 0) return static_cast<ExitCode>(status);
  if (mismatch) std::rethrow_exception(mismatch);
  if (report.interrupted && std::ssize(report.command->runs_us) < options.runs) {
    return ExitCode::interrupted;
  }
  return after_gate(call, ExitCode::ok, comparison_in(report));
}

ExitCode of_file(Invocation call, const ProfileOptions& options) {
  // It may be of another machine, and another day.
  call.values["--no-history"] = {};
  refuse(call, kOfHost, "--import alone");
  refuse(call, kOfRepeats, "--import alone");
  const std::optional<Baseline> baseline = baseline_of(call);
  ProfileReport report = profile::profile_imported(options);
  if (baseline) report.regression = baseline->compare(report);
  write_report(call, report);
  return after_gate(call, ExitCode::ok, comparison_in(report));
}

ExitCode list_metrics(const Invocation& call) {
  if (wants_page(call)) throw UsageError("the list of metrics has no page", "save it as FILE.md");
  const profile::MetricCatalog catalog = profile::metric_catalog();
  emit(
      call, catalog, [&](views::Screen& screen) { views::show_metric_catalog(screen, catalog); },
      format::Format::markdown, views::metric_page);
  return ExitCode::ok;
}

ExitCode run_profile(const Invocation& call) {
  if (profile::serve_nsight()) return ExitCode::ok;
  // Not Command::runs_load, which would catch signals that the command is meant to find ignored.
  refuse(call, {"--root"}, "'warpt profile', which runs on this machine");
  if (call.has("--list-metrics")) return list_metrics(call);
  const ProfileOptions options = profile_options(call);
  if (!call.trailing.empty() || call.has("--wasm")) return of_program(call, options);
  if (first_given(call, kOfWorkload)) return of_workload(call, options);
  if (options.imported) return of_file(call, options);
  throw UsageError("nothing to profile",
                   "give -w WORKLOAD, -- COMMAND, --wasm FILE or --import FILE");
}

std::vector<Option> all_options() {
  std::vector<Option> options{
      {"-w,--workload", "NAME", "Profile this workload", workloads::workload_names()},
      {"-b,--backend", "NAME", "Run it on this backend: " + join(workloads::backend_names())}};
  for (const Option& option : benchmark_command().options) {
    if (std::count(kOfWorkload.begin() + 2, kOfWorkload.end(), option.key()) > 0) {
      options.push_back(option);
    }
  }
  options.insert(
      options.end(),
      {{"--devices", "0,1", "The GPU to run on, or those that the command uses"},
       {"--runs", "N", "Run the command this often, for a mean and its interval"},
       {"--warmup", "N", "Run it this often first, without counting those runs"},
       {"--heap", "", "Count heap allocations, with a preloaded library"},
       {"--syscalls", "", "Count system calls; tracing slows each one"},
       {"--no-counters", "", "Open no perf events"},
       {"--ncu", "", "Measure CUDA kernels with Nsight Compute"},
       {"--launches", "N", "How many launches Nsight Compute measures; 200 by default"},
       {"--import", "FILE", "Read a CSV that Nsight Compute saved, instead of running it"},
       {"--kernel", "TEXT", "The GPU kernel with this in its name; the longest by default"},
       {"--wasm", "FILE", "Run a WASI module under Wasmtime; what follows -- is its arguments"},
       {"--invoke", "NAME", "Call this export instead of _start"},
       baseline_option(),
       fail_on_regression_option(),
       {"--list-metrics", "", "List every metric, with its unit, source and requirements"}});
  return options;
}

}  // namespace

Command profile_command() {
  return {.name = "profile",
          .summary = "Say where the time of a workload or any command goes",
          .options = all_options(),
          .examples = {"warpt profile -- make -j8  # the report goes to standard error",
                       "warpt profile --runs 10 --heap --syscalls -o p.json -- ./solve in.txt",
                       "warpt profile -w gemm -s 4194304  # with its roofline and thread pool",
                       "warpt profile --ncu -- python train.py  # its longest CUDA kernel",
                       "warpt profile --import kernels.csv  # what Nsight Compute saved"},
          .takes_command = true,
          .writes_page = true,
          .run = run_profile};
}

}  // namespace warpt::cli
