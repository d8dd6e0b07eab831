#pragma once

#include <atomic>
#include <map>
#include <optional>

#include "probes/cgroup.h"
#include "probes/cpu/cpu_times.h"
#include "workloads/device.h"

// A test between hosts is only as fast as their CPUs let it be. One that was slow while a host
// waited for a CPU says nothing of the network.
namespace warpt {

inline constexpr const char* kCpuWaitId = "cpu.wait";

// Follows every thread of this process and of its descendants, from when it is made.
class CpuWaitWatch {
 public:
  explicit CpuWaitWatch(sys::Root root = {});

  // A thread's count ends with it, so a program that ends by itself must be looked at as it runs.
  // Another thread may do that.
  void look();
  workloads::CpuWait so_far();

 private:
  std::map<int, double> queued_seconds() const;
  double throttled_seconds() const;
  double stolen_seconds() const;

  const sys::Root root_;
  const probes::Cgroups cgroups_;
  const Reading<probes::CpuThrottling> throttling_before_;
  const std::map<int, double> queued_before_;
  const Reading<probes::CpuTimes> times_before_;
  const double started_at_;
  std::atomic<double> longest_seconds_ = 0;
  // Those that had to wait at all, which an idle one does not.
  std::atomic<std::size_t> most_threads_ = 0;
};

std::optional<workloads::CpuWait> longer_of(const std::optional<workloads::CpuWait>& one,
                                            const std::optional<workloads::CpuWait>& other);

// The wait as a cause, if without it `rate` might have been `due`.
std::optional<workloads::Cause> wait_behind(const std::optional<workloads::CpuWait>& wait,
                                            double rate, double due);

}  // namespace warpt
