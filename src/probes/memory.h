#pragma once

#include <cstdint>
#include <vector>

#include "core/record.h"
#include "probes/dimms.h"
#include "probes/numa.h"
#include "probes/paging.h"
#include "sys/root.h"

namespace warpt::probes {

class Cgroups;
class KeyValues;

struct Memory {
  WARPT_RECORD(Memory);
  WARPT_FIELD(Reading<std::uint64_t>, total_bytes, "bytes", "Memory that the kernel manages");
  WARPT_FIELD(Reading<std::uint64_t>, usable_bytes, "bytes", "The total, or limit_bytes if less");
  WARPT_FIELD(Reading<std::uint64_t>, limit_bytes, "bytes",
              "Limit of this process's control group");
  WARPT_FIELD(Reading<std::uint64_t>, available_bytes, "bytes",
              "What the machine can hand out now without swapping");
  WARPT_FIELD(Reading<std::uint64_t>, allocatable_bytes, "bytes",
              "What this process can take now: available_bytes, or the room under its limit");
  WARPT_FIELD(Reading<std::uint64_t>, swap_total_bytes, "bytes", "Swap space");
  WARPT_FIELD(Reading<std::uint64_t>, swap_used_bytes, "bytes", "Swap space in use");
  WARPT_FIELD(Reading<std::vector<NumaNode>>, nodes, "", "NUMA nodes");
  WARPT_FLATTEN(MemoryModules, modules);
  WARPT_FLATTEN(Paging, paging);
};

// Only the totals and what is in use: cheap enough to ask every few milliseconds.
Memory read_memory_use(const sys::Root& root, const Cgroups& cgroups);
Memory memory_use_in(const sys::Root& root, const KeyValues& meminfo,
                     const Reading<std::uint64_t>& headroom_bytes);

// With the limit and the nodes.
Memory probe_memory(const sys::Root& root);

// With the modules and the paging set-up.
Memory probe_memory_in_full(const sys::Root& root);

// Processes that the kernel has killed for want of memory since it booted.
Reading<std::uint64_t> count_oom_kills(const sys::Root& root);

}  // namespace warpt::probes
