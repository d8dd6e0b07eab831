#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/record.h"
#include "sys/root.h"

namespace warpt::probes {

WARPT_ENUM(CacheType, data, instruction, unified)

struct Cache {
  WARPT_RECORD(Cache);
  WARPT_FIELD(int, level, "", "1 for L1");
  WARPT_FIELD(CacheType, type, "", "What it holds");
  WARPT_FIELD(std::uint64_t, size_bytes, "bytes", "Size of one instance");
  WARPT_FIELD(int, instances, "", "How many there are of this level, type and size");
  WARPT_FIELD(std::uint64_t, total_bytes, "bytes", "Size of all instances");
};

struct Core {
  WARPT_RECORD(Core);
  WARPT_FIELD(std::vector<int>, cpus, "", "Its online hardware threads, by kernel number");
  WARPT_FIELD(std::optional<int>, socket, "", "Its package, counted from 0, where known");
  WARPT_FIELD(std::optional<int>, numa_node, "", "Its memory node, where known");
  WARPT_FIELD(int, kind, "", "Index into core_kinds");
};

struct CoreKind {
  WARPT_RECORD(CoreKind);
  WARPT_FIELD(Reading<std::string>, name, "", "performance, efficiency, or an Arm core's name");
  WARPT_FIELD(int, physical_cores, "", "Cores of this kind");
  WARPT_FIELD(int, logical_cores, "", "Their hardware threads");
  WARPT_FIELD(std::string, cpus, "", "Those threads, as a list such as 0-11");
  WARPT_FIELD(Reading<double>, max_frequency_mhz, "MHz", "Highest clock that the kernel reports");
};

struct Cpu {
  WARPT_RECORD(Cpu);
  WARPT_FIELD(Reading<std::string>, arch, "", "As uname -m spells it");
  WARPT_FIELD(Reading<std::string>, vendor, "", "Who designed the cores");
  WARPT_FIELD(Reading<std::string>, model, "", "Product name or, on Arm, the cores' names");
  WARPT_FIELD(Reading<std::string>, microcode, "", "Loaded microcode revision");
  WARPT_FIELD(Reading<int>, sockets, "", "Packages with an online CPU");
  WARPT_FIELD(Reading<int>, physical_cores, "", "Online cores");
  WARPT_FIELD(Reading<int>, logical_cores, "", "Online hardware threads");
  WARPT_FIELD(Reading<int>, usable_cores, "",
              "Hardware threads that this process can keep busy: usable_cpus, or the CPU quota "
              "rounded up if that is fewer");
  WARPT_FIELD(Reading<double>, quota_cores, "cores", "CPU time that its control group allows");
  WARPT_FIELD(Reading<int>, numa_nodes, "", "Online memory nodes, with or without CPUs");
  WARPT_FIELD(Reading<std::vector<int>>, online_cpus, "", "Kernel numbers of the online threads");
  WARPT_FIELD(Reading<std::vector<int>>, offline_cpus, "", "Threads present but switched off");
  WARPT_FIELD(Reading<std::vector<int>>, usable_cpus, "", "Those that affinity and cpuset allow");
  WARPT_FIELD(Reading<std::vector<std::string>>, instruction_sets, "",
              "Vector, matrix and number-format extensions");
  WARPT_FIELD(Reading<std::vector<CoreKind>>, core_kinds, "", "More than one on a hybrid CPU");
  WARPT_FIELD(Reading<std::vector<Cache>>, caches, "", "By level, type and size");
  WARPT_FIELD(Reading<std::vector<Core>>, cores, "", "Every online core");
};

Cpu probe_cpu(const sys::Root& root);

// The core that has that hardware thread; null if the topology is unknown.
const Core* core_of(const Cpu& cpu, int id);

}  // namespace warpt::probes
