#include "features/stress/loads/host_share.h"

#include <sys/resource.h>

#include <algorithm>

#include "core/error.h"
#include "probes/cgroup.h"
#include "probes/gpu_memory_nodes.h"
#include "probes/key_values.h"
#include "probes/memory.h"
#include "workloads/cpu/placement.h"

namespace warpt::stress {
namespace {

constexpr std::int64_t kNeverOvercommit = 2;

std::uint64_t less(std::uint64_t bytes, std::uint64_t taken) {
  return bytes - std::min(bytes, taken);
}

}  // namespace

std::vector<int> cpus_to_load(const probes::Cpu& cpu, const StressOptions& options,
                              std::size_t most) {
  std::vector<int> cpus =
      workloads::choose_cpus(cpu, options.threads.value_or(cpu.usable_cores.value_or(1)));
  if (cpus.size() <= most) return cpus;
  return workloads::choose_cpus(cpu, std::max(static_cast<int>(most), 1));
}

std::uint64_t room_bytes(const PlanInput& input) {
  const sys::Root& root = input.root;
  const probes::Memory memory = probes::read_memory_use(root, probes::Cgroups(root));
  const Reading<std::uint64_t>& allocatable = memory.allocatable_bytes;
  if (!allocatable) {
    throw UnavailableError("cannot tell how much memory is free: " +
                           allocatable.absence().describe());
  }
  // A GPU's own load fills its memory, so the host's loads must not count on that too.
  std::uint64_t of_the_host = memory.available_bytes.value_or(*allocatable);
  for (const probes::GpuMemoryNode& node : probes::probe_gpu_memory_nodes(root)) {
    of_the_host = less(of_the_host, node.available_bytes());
  }
  std::uint64_t room = std::min(*allocatable, of_the_host);
  if (root.integer("/proc/sys/vm/overcommit_memory").is(kNeverOvercommit)) {
    const probes::KeyValues meminfo(root, "/proc/meminfo");
    room = std::min(room, less(meminfo.count("CommitLimit").value_or(room),
                               meminfo.count("Committed_AS").value_or(0)));
  }
  room = less(room, input.promised_bytes);
  // Stacks and the allocator's arenas count against ulimit too, though they are hardly touched.
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) room = std::min<std::uint64_t>(room, limit.rlim_cur / 2);
  }
  return room;
}

}  // namespace warpt::stress
