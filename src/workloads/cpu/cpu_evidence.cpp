#include "workloads/cpu/cpu_evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "core/statistics.h"
#include "core/text.h"
#include "telemetry/cpu_time.h"
#include "workloads/cpu/memory_limit.h"

namespace warpt::workloads {
namespace {

const Absence no_clock{Reason::not_supported, "the clock cannot be measured on this machine"};

Reading<double> clock_hz(const ThreadEvidence& thread) {
  if (thread.timings.empty()) return no_clock;
  std::vector<double> clocks;
  clocks.reserve(thread.timings.size());
  for (const simd::CoreTiming& timing : thread.timings) clocks.push_back(timing.clock_hz);
  return median(clocks);
}

Reading<double> mean_clock_mhz(const CpuEvidence& evidence) {
  std::vector<double> clocks;
  for (const ThreadEvidence& thread : evidence.threads) {
    const auto clock = clock_hz(thread);
    if (!clock) return clock.absence();
    clocks.push_back(*clock / 1e6);
  }
  return mean(clocks);
}

Reading<Limit> arithmetic_limit(const CpuEvidence& evidence, Precision precision) {
  const std::map<Precision, std::size_t> value_bytes{
      {Precision::fp64, 8}, {Precision::fp32, 4}, {Precision::bf16, 2}, {Precision::int8, 1}};
  if (!value_bytes.contains(precision)) {
    return Absence{Reason::not_supported, "no peak is known for " + label_of(precision)};
  }
  if (!evidence.pinned) return Absence{Reason::failed, "the threads could not be pinned to cores"};
  // By name and operations a cycle, the clock of each core of that design.
  std::map<std::pair<std::string_view, double>, std::map<int, double>> designs;
  for (const ThreadEvidence& thread : evidence.threads) {
    if (!thread.design) return Absence{Reason::not_found, "this core's design is not known"};
    const auto per_cycle =
        simd::flops_per_cycle(*thread.design, evidence.isa, value_bytes.at(precision));
    if (!per_cycle) {
      return Absence{Reason::not_found, fmt::format("this core's {} units for {} are not known",
                                                    name_of(evidence.isa), label_of(precision))};
    }
    const auto clock = clock_hz(thread);
    if (!clock) return clock.absence();
    double& core_clock = designs[{thread.design->name, *per_cycle}][thread.core];
    core_clock = std::max(core_clock, *clock);
  }
  double gflops = 0;
  std::vector<std::string> terms;
  for (const auto& [design, clocks] : designs) {
    double total_ghz = 0;
    for (const auto& [core, hertz] : clocks) total_ghz += hertz / 1e9;
    gflops += total_ghz * design.second;
    terms.push_back(fmt::format("{} x {} {} a cycle x {:.2f} GHz measured",
                                counted(std::ssize(clocks), fmt::format("{} core", design.first)),
                                design.second, precision == Precision::int8 ? "operations" : "FLOP",
                                total_ghz / clocks.size()));
  }
  return Limit{gflops, join(terms, " + ")};
}

Reading<double> shared_core_percent(const CpuEvidence& evidence, const ThreadEvidence& thread) {
  if (std::ranges::count(evidence.threads, thread.core, &ThreadEvidence::core) > 1) {
    return Absence{Reason::not_applicable, "the run itself has two threads on a core"};
  }
  if (!thread.may_have_sibling) return Absence{Reason::not_applicable, "the core has one thread"};
  if (!thread.design || thread.design->issue_width == 0 || thread.timings.empty()) {
    return Absence{Reason::not_supported, "sharing cannot be seen on this core"};
  }
  const double alone = 0.88 * thread.design->issue_width;
  const auto shared = std::ranges::count_if(thread.timings, [&](const simd::CoreTiming& timing) {
    return timing.issued_per_cycle.value_or(alone) < alone;
  });
  return 100.0 * shared / thread.timings.size();
}

struct Worst {
  Reading<double> value;
  int cpu = 0;

  bool reaches(double threshold) const { return value && *value >= threshold; }
};

template <class Measure>
Worst worst_thread(const CpuEvidence& evidence, Measure measure) {
  Worst worst;
  for (const ThreadEvidence& thread : evidence.threads) {
    const Reading<double> value = measure(thread);
    if (!worst.value || (value && *value > *worst.value)) worst = {value, thread.cpu};
  }
  return worst;
}

void add_sharing(const CpuEvidence& evidence, Observation& observation) {
  const auto percent = [&](double seconds) {
    return std::clamp(100 * seconds / evidence.seconds, 0.0, 100.0);
  };
  // A verdict names only the first cause, so the one that took the most time comes first.
  std::multimap<double, Finding, std::greater<>> losses;
  const auto note = [&](double lost_percent, Finding loss) {
    if (loss.status == Status::pass) return;
    loss.status = Status::info;
    losses.emplace(lost_percent, std::move(loss));
  };
  const auto throttled = evidence.throttled_seconds.map(
      [&](double seconds) { return percent(seconds / evidence.threads.size()); });
  const Worst steal = worst_thread(
      evidence, [&](const auto& thread) { return thread.stolen_seconds.map(percent); });
  const Worst neighbour = worst_thread(evidence, [&](const ThreadEvidence& thread) {
    return thread.cpu_busy_seconds.map(
        [&](double busy) { return percent(busy - thread.running_seconds); });
  });
  const Worst shared = worst_thread(
      evidence, [&](const auto& thread) { return shared_core_percent(evidence, thread); });
  observation.conditions.cpu = CpuConditions{throttled, steal.value, neighbour.value, shared.value};

  // The time lost is judged, not the periods: threads that just fill a quota lose next to none.
  const double held = throttled.value_or(0), stolen = steal.value.value_or(0),
               taken = neighbour.value.value_or(0);
  Finding quota = telemetry::judge_quota(held);
  quota.summary = fmt::format("a CPU quota of {:g} held the run back for {:.0f}% of the time",
                              evidence.quota_cores.value_or(0), held);
  note(held, quota);
  note(stolen, telemetry::judge_steal(stolen, fmt::format("CPU {}", steal.cpu), evidence.seconds));
  if (evidence.pinned) {
    note(taken, telemetry::judge_other_work(taken, fmt::format("CPU {}", neighbour.cpu),
                                            evidence.seconds));
  }
  for (const auto& [lost_percent, loss] : losses) observation.findings.push_back(loss);
  if (!shared.reaches(30)) return;
  observation.findings.push_back(
      {.id = "cpu.shared_core",
       .status = Status::info,
       .summary = fmt::format(
           "CPU {} shared its core with another hardware thread for {:.0f}% of the time",
           shared.cpu, *shared.value),
       .fix =
           "a virtual CPU is often half a core; whole cores need a dedicated or bare-metal host"});
}

// The limit follows the measured clock, so a core stuck at a crawl would otherwise score 100%.
void add_low_clock(const CpuEvidence& evidence, Observation& observation) {
  for (const ThreadEvidence& thread : evidence.threads) {
    const auto clock = clock_hz(thread);
    if (!clock || !thread.rated_hz || *clock >= *thread.rated_hz / 2) continue;
    observation.findings.push_back(
        {.id = "cpu.low_clock",
         .status = Status::warn,
         .summary = fmt::format("CPU {} ran at {:.2f} GHz, under half its rated {:.2f} GHz",
                                thread.cpu, *clock / 1e9, *thread.rated_hz / 1e9),
         .fix =
             "check the cooling, the power supply, and the power profile in firmware and system"});
    return;
  }
}

void add_remote_data(const CpuEvidence& evidence, Observation& observation) {
  if (evidence.remote_share <= kMostRemoteShare) return;
  observation.findings.push_back(
      {.id = "memory.remote",
       .status = Status::info,
       .summary =
           fmt::format("{:.0f}% of the data was on another NUMA node than the core that used it",
                       100 * evidence.remote_share),
       .fix = "free memory or page cache on every node, and run without a numactl policy"});
}

}  // namespace

Observation weigh(const CpuEvidence& evidence, const Plan& plan) {
  Observation observation;
  observation.conditions.clock_mhz = mean_clock_mhz(evidence);
  double running = 0;
  for (const ThreadEvidence& thread : evidence.threads) running += thread.running_seconds;
  observation.conditions.utilization_percent =
      std::min(100.0, 100 * running / (evidence.seconds * evidence.threads.size()));
  add_sharing(evidence, observation);

  if (plan.headline == Headline::gflops) {
    observation.limit = arithmetic_limit(evidence, plan.precision.value_or(Precision::fp32));
    add_low_clock(evidence, observation);
  } else {
    observation.limit = memory_limit(evidence, plan, observation.conditions.clock_mhz);
    add_remote_data(evidence, observation);
  }
  return observation;
}

}  // namespace warpt::workloads
