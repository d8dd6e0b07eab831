#include "features/job/hardware.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/id_list.h"
#include "core/text.h"
#include "features/check/kernel_events.h"
#include "probes/memory.h"
#include "sys/clock.h"

namespace warpt::job {
namespace {

// Null if the event is about a GPU that the job is known not to use.
std::optional<std::string> hit_by(const probes::KernelEvent& event,
                                  const std::vector<JobProcess>& ranks,
                                  const std::vector<backends::Accelerator>& gpus,
                                  Finding& finding) {
  const auto gpu = std::ranges::find_if(
      gpus, [&](const auto& one) { return one.info.pci_address.is(event.device); });
  finding.summary =
      (gpu == gpus.end() ? target_of(event) : label_of(gpu->info)) + ": " + finding.summary;
  std::vector<int> hit;
  for (const JobProcess& rank : ranks) {
    const bool names_it = contains(event.last_line, "pid=" + std::to_string(rank.pid) + ",");
    if (names_it || (gpu != gpus.end() && rank.gpu.is(gpu->info.index))) hit.push_back(rank.rank);
  }
  if (!hit.empty()) return "rank" + format_id_list(hit);
  const bool all_known =
      std::ranges::all_of(ranks, [](const JobProcess& rank) { return rank.gpu.has_value(); });
  return gpu != gpus.end() && all_known ? std::nullopt : std::optional<std::string>("job");
}

}  // namespace

HardwareWatch::HardwareWatch(sys::Root root, std::optional<std::string> log_file)
    : root_(std::move(root)),
      log_file_(std::move(log_file)),
      started_(sys::now()),
      log_(read_log()),
      falls_(count_falls()),
      kills_(probes::count_oom_kills(root_).value_or(0)) {}

Reading<probes::KernelLog> HardwareWatch::read_log() const {
  // Only so far back, or a ring that has wrapped would send every reading to the journal.
  if (!log_file_) return probes::read_kernel_log(root_, sys::now() - started_ + 1);
  try {
    return probes::read_kernel_log_file(*log_file_, std::nullopt);
  } catch (const UsageError& error) {
    return Absence{Reason::failed, error.what()};
  }
}

Map<std::uint64_t> HardwareWatch::count_falls() const {
  Map<std::uint64_t> falls;
  for (const std::string& name : root_.list("/sys/class/net")) {
    // Other containers' virtual links come and go.
    const std::string folder = "/sys/class/net/" + name;
    if (root_.exists(folder + "/device"))
      falls[name] = root_.count(folder + "/carrier_down_count").value_or(0);
  }
  for (const std::string& name : root_.list("/sys/class/infiniband")) {
    falls[name] =
        root_.count("/sys/class/infiniband/" + name + "/ports/1/counters/link_downed").value_or(0);
  }
  return falls;
}

Findings HardwareWatch::news(const std::vector<JobProcess>& ranks,
                             const std::vector<backends::Accelerator>& gpus) {
  Findings findings;
  if (const auto log = log_ ? read_log() : Reading<probes::KernelLog>()) {
    for (const probes::KernelEvent& event : log->events) {
      Finding finding = verdict_on(event);
      const bool matters = finding.status >= Status::warn || finding.id == "kernel.xid";
      if (!matters || finding.id == "kernel.oom" || !came_after(*log_, event)) continue;
      const auto target = hit_by(event, ranks, gpus, finding);
      if (!target) continue;
      finding.target = *target;
      // An Xid that a program causes is no fault of the machine, but it ends the rank.
      if (*target != "job" && finding.action > Action::none)
        finding.status = std::max(finding.status, Status::warn);
      finding.evidence = {event.last_line};
      findings.push_back(std::move(finding));
    }
    log_ = log;
  }
  const Map<std::uint64_t> before = std::exchange(falls_, count_falls());
  for (const auto& [link, falls] : falls_) {
    if (!before.contains(link) || falls <= before.at(link)) continue;
    findings.push_back(
        {"job.link_flap",
         "job",
         Status::warn,
         "the link of " + link + " went down",
         {"it has fallen " + counted(static_cast<std::int64_t>(falls), "time") + " since boot"},
         "Run `warpt check network`, and check its cable.",
         Action::reseat,
         Scope::node});
  }
  return findings;
}

Findings HardwareWatch::out_of_memory(const std::vector<std::string>& bereft) {
  const std::uint64_t before = std::exchange(kills_, probes::count_oom_kills(root_).value_or(0));
  Findings findings;
  for (const std::string& rank : kills_ > before ? bereft : std::vector<std::string>()) {
    findings.push_back({"kernel.oom",
                        rank,
                        Status::fail,
                        "it lost a process as the kernel killed one for lack of memory",
                        {"the kernel's count of such kills rose in the same second"},
                        "Use smaller batches or fewer loaders, or ask for more memory.",
                        Action::configure,
                        Scope::job});
  }
  return findings;
}

std::optional<std::string> HardwareWatch::note() const {
  if (log_) return std::nullopt;
  return "Xids and the kernel's other events were not watched: " + log_.absence().describe();
}

}  // namespace warpt::job
