#include "features/fleet/fleet.h"

#include <algorithm>
#include <functional>
#include <map>

#include "cli/fleet_options.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "core/text.h"
#include "features/fleet/host_list.h"
#include "features/fleet/place.h"
#include "sys/os/process.h"
#include "views/fleet/fleet.h"
#include "workloads/workload.h"

namespace warpt::cli {
namespace {

constexpr double kUsualConfidencePercent = 95, kUsualRestartSeconds = 300;

fleet::Folder folder_of(const Invocation& call) {
  if (!call.has("folder")) {
    throw UsageError("which folder of documents?", "`warpt fleet run --out DIR` fills one");
  }
  return fleet::read_folder({call.all("folder"), call.all("--baseline"), fleet_hosts_of(call),
                             call.has("--names-from-files")},
                            ProgressBar(call).progress());
}

std::vector<Option> with_folder_options(const std::vector<Option>& own) {
  std::vector<Option> options{{.names = "folder",
                               .value = "DIR",
                               .help = "The hosts' JSON documents, at any depth",
                               .repeats = true,
                               .use = FileUse::documents}};
  options.insert(options.end(), own.begin(), own.end());
  options.push_back({"--names-from-files", "", "Name each host after its file, not its document"});
  options.push_back(
      {"--variant", "WHICH",
       "Hosts that are meant to differ, as gpu.count=4 or a host list; may be repeated"});
  return options;
}

fleet::JudgeOptions judge_options_of(const Invocation& call) {
  fleet::JudgeOptions options{
      .tolerance_percent = call.real("--tolerance", 0, 99).value_or(fleet::kUsualTolerancePercent)};
  for (const std::string& variant : call.all("--variant")) options.variants.emplace_back(variant);
  return options;
}

// A file's name is the last resort for a host's, and may be anything.
bool can_be_listed(const std::string& host) {
  if (!fleet::is_host_name(host)) warn("'" + host + "' is no host's name, so it is not listed");
  return fleet::is_host_name(host);
}

std::string host_line(std::vector<std::string> hosts) {
  std::erase_if(hosts, std::not_fn(can_be_listed));
  return hosts.empty() ? "" : fleet::compress_hosts(hosts) + "\n";
}

std::string drain_list(const Invocation& call, const fleet::FleetReport& report) {
  std::map<std::string, std::string, decltype(&natural_less)> reasons(natural_less);
  for (const fleet::HostReport& host : report.hosts) {
    if (host.status == Status::fail) reasons[host.host] = host.summary;
  }
  for (const fleet::Attempt& attempt : report.missing) {
    if (call.has("--with-missing") && fleet::counts_against_host(attempt.outcome))
      reasons.try_emplace(attempt.host, name_of(attempt.outcome) + ": " + attempt.detail);
  }
  std::vector<std::string> hosts;
  std::string lines;
  for (const auto& [host, reason] : reasons) {
    if (!can_be_listed(host)) continue;
    hosts.push_back(host);
    lines += host + " " + printable(reason) + "\n";
  }
  return call.has("--reasons") ? lines : host_line(hosts);
}

ExitCode run_fleet_report(const Invocation& call) {
  refuse_single_host_options(call);
  for (const std::string option : {"--with-missing", "--reasons"}) {
    if (call.has(option) && !call.has("--drain-list"))
      throw UsageError(option + " goes with --drain-list");
  }
  if (call.has("--drain-list") && call.has("--resume-list")) {
    throw UsageError("give either --drain-list or --resume-list");
  }
  const std::string list = call.has("--drain-list") ? "--drain-list" : "--resume-list";
  if (call.has(list) && call.has("--format")) {
    throw UsageError(list + " is a line of text, so it takes no --format");
  }
  const fleet::JudgeOptions options = judge_options_of(call);
  const fleet::FleetReport report = fleet::judge_fleet(folder_of(call), options);
  // The readers' threads have freed the figures, but this thread could not reuse their memory.
  sys::os::trim_heap();
  if (call.has(list)) {
    for (const auto& file : report.passed_over)
      warn("passed over " + file.file + ": " + file.reason);
    if (call.has("--drain-list")) {
      for (const std::string& sentence : views::held_back(report, call.has("--with-missing")))
        warn(sentence);
    }
    emit_text(call, call.has("--drain-list") ? drain_list(call, report) : host_line(report.mended));
    return ExitCode::ok;
  }
  const Show show = [&report](views::Screen& screen) { views::show_fleet(screen, report); };
  if (wants_page(call)) {
    detail::emit_written(call, views::fleet_page(report), show);
  } else {
    emit(call, report, show, format::Format::csv, views::fleet_csv);
  }
  return exit_code_for(call, report.status);
}

fleet::Job job_of(const Invocation& call) {
  for (const std::string option : {"--work", "--deadline", "--prices"}) {
    if (call.has(option)) continue;
    throw UsageError(option + " is needed",
                     "warpt fleet place DIR --work 40PFLOP --deadline 2h --prices prices.csv");
  }
  fleet::Job job{
      .precision = call.text("--precision").value_or("fp32"),
      .efficiency_percent = call.real("--efficiency", 0.01, 100).value_or(100),
      .memory_bytes = call.size("--memory"),
      .deadline_seconds = call.duration("--deadline").value_or(0),
      .confidence_percent = call.real("--confidence", 1, 99.99).value_or(kUsualConfidencePercent),
      .checkpoint_seconds = call.duration("--checkpoint"),
      .restart_seconds = call.duration("--restart").value_or(kUsualRestartSeconds)};
  if (const auto gpus = call.integer("--gpus", 0, 1024)) job.gpus = static_cast<int>(*gpus);
  for (const std::string& amount : call.all("--work")) fleet::add_work(amount, job);
  return job;
}

ExitCode run_place(const Invocation& call) {
  refuse_single_host_options(call);
  const fleet::Job job = job_of(call);
  fleet::PriceList prices(fleet::offers_in_file(call.text("--prices").value_or("")));
  const fleet::JudgeOptions options = judge_options_of(call);
  const fleet::Placement placement = fleet::place(job, folder_of(call), options, std::move(prices));
  emit(call, placement, [&](views::Screen& screen) { views::show_placement(screen, placement); });
  return exit_code_for(call, placement.status);
}

Command report_command() {
  return {
      .name = "report",
      .summary = "Compare the hosts' documents, and name those to drain",
      .options = with_folder_options(
          {{"--drain-list", "", "Print only the hosts to drain, as a Slurm host list"},
           {"--with-missing", "", "Also list the hosts that were tried and gave no document"},
           {"--reasons", "", "List each host on a line of its own, with its reason"},
           {"--resume-list", "", "Print only the hosts that failed before and have passed since"},
           {.names = "--baseline",
            .value = "DIR",
            .help = "Compare the hosts with this earlier run of their fleet",
            .use = FileUse::documents},
           {"--tolerance", "PERCENT", "Ignore slowdowns smaller than this; 8 by default"},
           {"--hosts", "LIST", "Report any of these hosts that has no document, as n[001-512]"},
           {"--host-file", "FILE", "Do as --hosts does, with the hosts in this file"},
           {"--strict", "", "Exit 1 on a warning too"}}),
      .examples = {"warpt fleet report run1  # the bad nodes, and why",
                   "warpt fleet report run1 -o fleet.html  # with a heat map",
                   "warpt fleet report run1 --drain-list  # for scontrol",
                   "warpt fleet report retest --baseline run1 --resume-list  # which can come back",
                   "warpt fleet report run1 --variant gpu.count=4  # some were bought with 4 GPUs"},
      .writes_page = true,
      .run = run_fleet_report};
}

Command place_command() {
  return {
      .name = "place",
      .summary = "Choose the cheapest healthy host that finishes a job in time",
      .options = with_folder_options(
          {{"--work", "AMOUNT", "Arithmetic, as 40PFLOP, or memory traffic, as 500TB; repeats add"},
           {"--deadline", "TIME", "How long the job may take"},
           {"--prices", "FILE", "A table of hosts or models, with their prices per hour"},
           {"--precision", "P", "The number format of the arithmetic; fp32 by default",
            names_of<workloads::Precision>()},
           {"--efficiency", "PERCENT", "The share of the measured rates that the job reaches"},
           {"--memory", "SIZE", "The memory that the job needs, over all of its GPUs"},
           {"--gpus", "N", "How many GPUs the job uses; all by default, and 0 for the CPU"},
           {"--confidence", "PERCENT", "The least chance of meeting the deadline; 95 by default"},
           {"--checkpoint", "TIME", "How often the job saves its state; by default never"},
           {"--restart", "TIME",
            "How long it takes to restart after a spot interruption; 5m by default"}}),
      .examples = {"warpt fleet place run1 --work 9EFLOP --precision bf16 --deadline 2h "
                   "--prices prices.csv"},
      .run = run_place};
}

}  // namespace

Command fleet_command() {
  return {
      .name = "fleet",
      .summary = "Test many hosts, find the bad ones, and choose one for a job",
      .examples = {"warpt fleet run --via slurm --hosts 'n[001-512]' --out run1  # validate each",
                   "warpt fleet report run1  # the bad nodes, and why"},
      .subcommands = {fleet_run_command(), report_command(), place_command()}};
}

}  // namespace warpt::cli
