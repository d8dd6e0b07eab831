#include "workloads/cpu/cpu_observer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "probes/cgroup.h"
#include "probes/cpu/cpu_times.h"
#include "sys/clock.h"
#include "sys/platform.h"
#include "workloads/cpu/cpu_evidence.h"

namespace warpt::workloads {
namespace {

// The base clock, which a core should hold under any load; not the highest, which it need not.
std::optional<double> rated_hz(const sys::Root& root, int cpu, std::optional<double> otherwise) {
  const std::string folder = fmt::format("/sys/devices/system/cpu/cpu{}/", cpu);
  if (const auto khz = root.count(folder + "cpufreq/base_frequency").value_or(0)) return khz * 1e3;
  return otherwise;
}

class CpuObserver : public Observer {
 public:
  CpuObserver(const sys::Root& root, const probes::Cpu& cpu, compute::ThreadPool& pool,
              simd::Isa isa, const Caches& caches, const MemoryPath& memory)
      : root_(root), cgroups_(root), pool_(pool), next_timing_(pool.size()) {
    evidence_ = {.isa = isa, .pinned = pool.pinned(), .quota_cores = cpu.quota_cores};
    evidence_.memory = memory;
    for (const int level : caches.levels())
      evidence_.cache_bytes[level] = caches.share_bytes(level);
    const auto counter_hz = simd::timestamp_counter_hz();
    for (const int id : pool.cpus()) {
      const probes::Core* found = core_of(cpu, id);
      const std::vector<int> core = found ? found->cpus : std::vector{id};
      evidence_.threads.push_back({.cpu = id,
                                   .core = core.front(),
                                   .may_have_sibling = core.size() > 1,
                                   .rated_hz = rated_hz(root, id, counter_hz)});
    }
    pool.run([this](std::size_t worker) {
      ThreadEvidence& thread = evidence_.threads[worker];
      const simd::CoreId core = simd::identify_core();
      thread.design = simd::design_of(core);
      thread.may_have_sibling |= core.virtualised;
      thread.running_seconds = -sys::thread_cpu_seconds();
    });
    throttling_ = cgroups_.cpu_throttling();
    times_ = probes::read_cpu_times(root);
    start_ = sys::running_time();
    paused_before_ = sys::paused_seconds();
    pool.set_epilogue([this](std::size_t worker) { time_core(worker); });
  }

  ~CpuObserver() override { pool_.set_epilogue({}); }

  Observation finish(const Plan& plan) override {
    pool_.set_epilogue({});
    evidence_.seconds = sys::running_time() - start_;
    const auto times = probes::read_cpu_times(root_);
    evidence_.throttled_seconds = throttled_seconds();
    pool_.run([this](std::size_t worker) {
      evidence_.threads[worker].running_seconds += sys::thread_cpu_seconds();
    });
    // The kernel counts on through a pause, so only a share of what others took belongs to the run.
    const double paused = sys::paused_seconds() - paused_before_;
    const double share = paused > 0 ? evidence_.seconds / (evidence_.seconds + paused) : 1;
    for (ThreadEvidence& thread : evidence_.threads) {
      const auto spent = time_spent(thread.cpu, times);
      thread.stolen_seconds =
          spent.map([&](const probes::CpuTime& time) { return share * time.steal; });
      thread.cpu_busy_seconds = spent.map([&](const probes::CpuTime& time) {
        return std::lerp(thread.running_seconds, time.busy(), share);
      });
    }
    if (plan.memory_level == "DRAM" && evidence_.memory.machine_has_several_nodes) {
      evidence_.remote_share = remote_share(evidence_.memory, probes::read_own_pages(root_));
    }
    return weigh(evidence_, plan);
  }

 private:
  // Straight after the work and on the same thread, so the core is still at that work's clock.
  // A long run is timed ever less often, which bounds the memory that it takes.
  void time_core(std::size_t worker) {
    const double elapsed = sys::running_time() - start_;
    if (elapsed < next_timing_[worker]) return;
    next_timing_[worker] = elapsed + std::max(0.005, elapsed / 1000);
    if (const auto timing = simd::time_core()) evidence_.threads[worker].timings.push_back(*timing);
  }

  Reading<double> throttled_seconds() const {
    if (!evidence_.quota_cores) return evidence_.quota_cores.absence();
    if (!throttling_) return throttling_.absence();
    return cgroups_.cpu_throttling().map([this](const probes::CpuThrottling& now) {
      return now.throttled_seconds - throttling_->throttled_seconds;
    });
  }

  Reading<probes::CpuTime> time_spent(int cpu, const Reading<probes::CpuTimes>& now) const {
    if (sys::is_macos(root_))
      return Absence{Reason::not_supported, "macOS ties no thread to a CPU"};
    if (!times_) return times_.absence();
    if (!now) return now.absence();
    if (!times_->by_cpu.contains(cpu) || !now->by_cpu.contains(cpu)) {
      return Absence{Reason::not_found, fmt::format("/proc/stat has no CPU {}", cpu)};
    }
    return probes::time_between(times_->by_cpu.at(cpu), now->by_cpu.at(cpu));
  }

  const sys::Root& root_;
  probes::Cgroups cgroups_;
  compute::ThreadPool& pool_;
  CpuEvidence evidence_;
  std::vector<double> next_timing_;
  Reading<probes::CpuThrottling> throttling_;
  Reading<probes::CpuTimes> times_;
  double start_ = 0, paused_before_ = 0;
};

}  // namespace

std::unique_ptr<Observer> watch_cpus(const sys::Root& root, const probes::Cpu& cpu,
                                     compute::ThreadPool& pool, simd::Isa isa, const Caches& caches,
                                     const MemoryPath& memory) {
  return std::make_unique<CpuObserver>(root, cpu, pool, isa, caches, memory);
}

}  // namespace warpt::workloads
