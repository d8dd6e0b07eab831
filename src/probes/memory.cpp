#include "probes/memory.h"

#include <algorithm>

#include "probes/cgroup.h"
#include "probes/key_values.h"
#include "probes/macos/macos.h"
#include "sys/platform.h"

namespace warpt::probes {
namespace {

Reading<std::uint64_t> capped(const Reading<std::uint64_t>& bytes,
                              const Reading<std::uint64_t>& cap) {
  return bytes.map([&cap](std::uint64_t value) { return std::min(value, cap.value_or(value)); });
}

}  // namespace

Memory memory_use_in(const sys::Root& root, const KeyValues& meminfo,
                     const Reading<std::uint64_t>& headroom_bytes) {
  if (sys::is_macos(root)) return macos::probe_memory(root);
  Memory memory{.total_bytes = meminfo.count("MemTotal"),
                .available_bytes = meminfo.count("MemAvailable"),
                .swap_total_bytes = meminfo.count("SwapTotal")};
  memory.allocatable_bytes = capped(memory.available_bytes, headroom_bytes);
  memory.swap_used_bytes = memory.swap_total_bytes.then([&meminfo](std::uint64_t total) {
    return meminfo.count("SwapFree").map([total](std::uint64_t free) {
      return total - std::min(total, free);
    });
  });
  return memory;
}

Memory read_memory_use(const sys::Root& root, const Cgroups& cgroups) {
  return memory_use_in(root, KeyValues(root, "/proc/meminfo"), cgroups.memory_headroom_bytes());
}

Memory probe_memory(const sys::Root& root) {
  if (sys::is_macos(root)) return macos::probe_memory(root);
  const Cgroups cgroups(root);
  Memory memory = read_memory_use(root, cgroups);
  memory.limit_bytes = cgroups.memory_limit_bytes();
  memory.usable_bytes = capped(memory.total_bytes, memory.limit_bytes);
  memory.nodes = probe_numa_nodes(root);
  return memory;
}

Memory probe_memory_in_full(const sys::Root& root) {
  Memory memory = probe_memory(root);
  memory.modules = probe_memory_modules(root);
  memory.paging = probe_paging(root);
  return memory;
}

Reading<std::uint64_t> count_oom_kills(const sys::Root& root) {
  return KeyValues(root, "/proc/vmstat").count("oom_kill");
}

}  // namespace warpt::probes
