#include "run/cpu_wait.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "core/text.h"
#include "probes/process_watch.h"
#include "sys/clock.h"
#include "sys/identity.h"
#include "telemetry/cpu_time.h"

namespace warpt {

using workloads::CpuWait;

CpuWaitWatch::CpuWaitWatch(sys::Root root)
    : root_(std::move(root)),
      cgroups_(root_),
      throttling_before_(cgroups_.cpu_throttling()),
      queued_before_(queued_seconds()),
      times_before_(probes::read_cpu_times(root_)),
      started_at_(sys::now()) {}

std::map<int, double> CpuWaitWatch::queued_seconds() const {
  std::map<int, double> queued;
  for (std::vector<int> pids{getpid()}; !pids.empty();) {
    const int pid = pids.back();
    pids.pop_back();
    for (const int thread : root_.numbered(fmt::format("/proc/{}/task", pid), "")) {
      const auto times = probes::read_thread_times(root_, pid, thread);
      // A kernel that keeps no count gives zeros, even for the thread that asks.
      if (times && times->turns > 0) queued[thread] = times->queued_seconds;
      std::ranges::copy(probes::read_children(root_, pid, thread), std::back_inserter(pids));
    }
  }
  return queued;
}

// A thread that a quota finds asleep is not queued, though what it waits for is held back too.
double CpuWaitWatch::throttled_seconds() const {
  const Reading<probes::CpuThrottling> now = cgroups_.cpu_throttling();
  if (!now || !throttling_before_ || !times_before_) return 0;
  // The kernel adds it up over the CPUs that the threads were on.
  const std::size_t cpus = std::min<std::size_t>(times_before_->by_cpu.size(), most_threads_);
  return (now->throttled_seconds - throttling_before_->throttled_seconds) /
         std::max<double>(cpus, 1);
}

// A thread's own count lacks what the hypervisor took while it seemed to run.
double CpuWaitWatch::stolen_seconds() const {
  const Reading<probes::CpuTimes> times = probes::read_cpu_times(root_);
  double most = 0;
  if (!times || !times_before_) return most;
  for (const auto& [cpu, before] : times_before_->by_cpu) {
    if (!times->by_cpu.contains(cpu)) continue;
    // One tick may be rounding.
    if (const auto spent = probes::time_between(before, times->by_cpu.at(cpu)))
      most = std::max(most, spent->steal - telemetry::kCpuTickSeconds);
  }
  return most;
}

void CpuWaitWatch::look() {
  std::size_t threads = 0;
  for (const auto& [thread, total] : queued_seconds()) {
    const double seconds =
        total - (queued_before_.contains(thread) ? queued_before_.at(thread) : 0);
    if (seconds > longest_seconds_) longest_seconds_ = seconds;
    threads += seconds > 0;
  }
  if (threads > most_threads_) most_threads_ = threads;
}

CpuWait CpuWaitWatch::so_far() {
  CpuWait wait{sys::host_name(root_).value_or("this host"),
               Absence{Reason::not_supported, "this kernel does not count a thread's waits"}};
  if (queued_before_.empty()) return wait;
  look();
  const double seconds = sys::now() - started_at_;
  const auto left_after = [seconds](double lost) { return std::max(1 - lost / seconds, 0.0); };
  const double held = std::max<double>(longest_seconds_, throttled_seconds());
  wait.percent = 100 * (1 - left_after(held) * left_after(stolen_seconds()));
  return wait;
}

std::optional<CpuWait> longer_of(const std::optional<CpuWait>& one,
                                 const std::optional<CpuWait>& other) {
  return std::ranges::max(one, other, {}, [](const std::optional<CpuWait>& wait) {
    return wait ? wait->percent.value_or(-1) : -2;
  });
}

std::optional<workloads::Cause> wait_behind(const std::optional<CpuWait>& wait, double rate,
                                            double due) {
  if (!wait || !wait->percent) return std::nullopt;
  // Data moves only while both ends run, and the other may have waited as long.
  const double running = 1 - *wait->percent / 100;
  if (rate <= 0 || rate >= due || rate < running * running * due) return std::nullopt;
  if (telemetry::judge_other_work(*wait->percent, wait->host).status == Status::pass)
    return std::nullopt;
  return workloads::Cause{.id = kCpuWaitId,
                          .origin = workloads::Origin::sharing,
                          .summary = fmt::format("{} waited for a CPU {:.0f}% of the time",
                                                 printable(wait->host), *wait->percent),
                          .fix = "stop other work there or give the test more CPUs",
                          .action = Action::configure};
}

}  // namespace warpt
