#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "core/record.h"
#include "workloads/workload.h"

namespace warpt::workloads {

// `sharing`: something else had part of the device, so a low figure says nothing about it.
// `device`: the device itself is held back, which is a warning whatever its share of the limit.
WARPT_ENUM(Origin, sharing, device)

// A finding about a run, as a run's document writes it.
struct Cause {
  WARPT_RECORD(Cause);
  WARPT_FIELD(std::string, id, "", "Stable name, such as cpu.quota");
  WARPT_FIELD(Origin, origin, "", "Whether the device was shared, or was itself held back");
  WARPT_FIELD(std::string, summary, "", "What was seen");
  WARPT_FIELD(std::string, fix, "", "What to try");
  WARPT_FIELD(std::optional<bool>, fails, "", "It is grave enough to fail the run by itself");
  WARPT_FIELD(std::optional<Action>, action, "", "What mends it, where that is known");
  WARPT_FIELD(std::optional<Scope>, scope, "", "Whose fault it is, where that is known");
};

inline Cause cause_of(const Finding& finding) {
  return {.id = finding.id,
          .origin = finding.status >= Status::warn ? Origin::device : Origin::sharing,
          .summary = finding.summary,
          .fix = finding.fix,
          .fails = finding.status == Status::fail ? std::optional(true) : std::nullopt,
          .action = finding.action,
          .scope = finding.scope};
}

struct CpuConditions {
  WARPT_RECORD(CpuConditions);
  WARPT_FIELD(Reading<double>, throttled_percent, "%", "Time held back by a CPU quota");
  WARPT_FIELD(Reading<double>, steal_percent, "%",
              "Time taken by the hypervisor, on the worst CPU");
  WARPT_FIELD(Reading<double>, neighbour_percent, "%", "Time taken by other processes, likewise");
  WARPT_FIELD(Reading<double>, shared_core_percent, "%",
              "Time that another hardware thread was seen using the core, likewise");
};

struct GpuConditions {
  WARPT_RECORD(GpuConditions);
  WARPT_FIELD(Reading<double>, temperature_celsius, "celsius", "Highest seen");
  WARPT_FIELD(Reading<double>, power_watts, "watts", "Highest seen");
  WARPT_FIELD(Reading<double>, power_limit_watts, "watts", "Limit in force");
  WARPT_FIELD(Reading<double>, memory_clock_mhz, "MHz", "Median");
  WARPT_FIELD(Reading<std::vector<std::string>>, throttle_reasons, "",
              "What held the clocks down for at least half of the time");
  WARPT_FIELD(Reading<int>, pcie_generation, "", "Highest seen");
  WARPT_FIELD(Reading<int>, pcie_width, "lanes", "Highest seen");
};

struct CpuWait {
  WARPT_RECORD(CpuWait);
  WARPT_FIELD(std::string, host, "", "The one that waited longest");
  WARPT_FIELD(Reading<double>, percent, "%",
              "Time that other work, a quota or the hypervisor kept one of its threads from a CPU");
};

struct Conditions {
  WARPT_RECORD(Conditions);
  WARPT_FIELD(Reading<double>, clock_mhz, "MHz", "Clock measured under this load");
  WARPT_FIELD(Reading<double>, utilization_percent, "%", "Time that the device spent on this load");
  WARPT_FIELD(std::optional<CpuConditions>, cpu, "", "What competed for the CPUs");
  WARPT_FIELD(std::optional<GpuConditions>, gpu, "", "What the GPU's sensors showed");
  WARPT_FIELD(std::optional<CpuWait>, cpu_wait, "", "For a test between hosts");
};

// The most that a device could do, in the unit of the workload's headline.
struct Limit {
  double value = 0;
  std::string source;
  // A figure more than this many times the value shows that the limit is not this device's.
  double slack = 1.05;
  // The value is instead the worst that a healthy device gives: the least rate, or longest latency.
  bool is_floor = false;
  // In place of the workload's own, where they depend on the machine.
  std::optional<PassMarks> marks;
};

struct DeviceIdentity {
  WARPT_RECORD(DeviceIdentity);
  WARPT_FIELD(std::string, label, "", "Such as gpu3");
  WARPT_FIELD(std::string, name, "", "Product name");
  WARPT_FIELD(Reading<int>, index, "", "Its number in `warpt list`");
  WARPT_FIELD(Reading<std::string>, uuid, "", "The vendor's unique id");
  WARPT_FIELD(Reading<std::string>, pci_address, "", "Where it is");
  WARPT_FIELD(bool, software, "", "Whether it is really the CPU, as PoCL and lavapipe are");
};

// What was seen of a device during one run.
struct Observation {
  Reading<Limit> limit;
  Conditions conditions;
  // Other work that had part of the device is `info`. A device that is held back is `warn`.
  Findings findings;
};

// Watches a device from its own construction until finish().
class Observer {
 public:
  virtual ~Observer() = default;
  virtual Observation finish(const Plan& plan) = 0;
};

struct DeviceOptions {
  std::optional<int> threads;
  std::optional<std::string> isa;
  // Only that node's CPUs are used.
  std::optional<int> numa_node;
};

// Where workloads run. Each backend derives its own, and its workloads are handed that.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string backend() const = 0;
  // The CPUs that do the work; none for an accelerator.
  virtual std::vector<int> cpus() const { return {}; }
  // Set if those CPUs were chosen to be one node's.
  virtual std::optional<int> numa_node() const { return std::nullopt; }
  // Of an accelerator.
  virtual std::optional<DeviceIdentity> identity() const { return std::nullopt; }
  virtual Reading<std::uint64_t> allocatable_bytes() const = 0;
  virtual std::unique_ptr<Observer> watch() = 0;
};

}  // namespace warpt::workloads
