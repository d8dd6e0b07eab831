#include "probes/cpu/cpu.h"

#include <sys/utsname.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <iterator>
#include <map>
#include <set>

#include "core/id_list.h"
#include "probes/cgroup.h"
#include "probes/cpu/core_kinds.h"
#include "probes/cpu/cpuinfo.h"
#include "probes/cpu/topology.h"
#include "probes/macos/macos.h"
#include "probes/numa.h"
#include "sys/files.h"
#include "sys/os/hardware.h"
#include "sys/platform.h"
#include "sys/recall.h"

namespace warpt::probes {
namespace {

using Ids = std::vector<int>;

constexpr const char* kCpuFolder = "/sys/devices/system/cpu";

template <class List>
Reading<int> size_of(const Reading<List>& list) {
  return list.map([](const List& items) { return static_cast<int>(items.size()); });
}

Reading<std::string> machine_arch() {
  utsname names{};
  if (uname(&names) != 0) return sys::absence_from_errno(errno, "uname");
  return names.machine;
}

Reading<Ids> online_cpus(const sys::Root& root, const Ids& present) {
  Reading<Ids> listed = root.id_list(std::string(kCpuFolder) + "/online");
  if (listed && !listed->empty()) return listed;
  // The boot CPU often has no switch of its own.
  Ids online;
  std::ranges::copy_if(present, std::back_inserter(online), [&root](int cpu) {
    return !root.text(kCpuFolder + ("/cpu" + std::to_string(cpu)) + "/online").is("0");
  });
  if (online.empty()) return Absence{Reason::not_found, kCpuFolder};
  return online;
}

// Otherwise every CPU that has a folder was only assumed to be online.
bool tells_online_cpus(const sys::Root& root, const Ids& present) {
  if (!root.id_list(std::string(kCpuFolder) + "/online").value_or({}).empty()) return true;
  return std::ranges::any_of(present, [&root](int cpu) {
    return root.count(kCpuFolder + ("/cpu" + std::to_string(cpu)) + "/online").has_value();
  });
}

Reading<Topology> topology_of(const sys::Root& root, const Ids& online) {
  Reading<Topology> topology = hwloc_topology(root);
  if (topology) {
    Ids covered;
    for (const auto& core : topology->cores)
      std::ranges::copy(core.cpus, std::back_inserter(covered));
    std::ranges::sort(covered);
    if (covered == online) return topology;
    topology = Absence{Reason::malformed, "hwloc's cores do not match the online CPUs"};
  }
  Reading<Topology> plain = sibling_topology(root, online);
  if (plain) plain->caches = topology.absence();
  return plain;
}

// Numbers the packages from 0 in each core, and counts them.
Reading<int> number_sockets(const Topology& topology, std::vector<Core>& cores) {
  std::map<int, std::set<int>> kinds_by_package;
  for (std::size_t i = 0; i < cores.size(); ++i) {
    const auto& package = topology.cores[i].package;
    if (!package) return Absence{Reason::not_supported, "the kernel does not number the packages"};
    kinds_by_package[*package].insert(cores[i].kind);
  }
  for (const auto& [package, kinds] : kinds_by_package) {
    if (kinds != kinds_by_package.begin()->second) {
      return Absence{Reason::not_supported, "the kernel reports clusters of cores as packages"};
    }
  }
  for (std::size_t i = 0; i < cores.size(); ++i) {
    const auto package = kinds_by_package.find(*topology.cores[i].package);
    cores[i].socket = static_cast<int>(std::distance(kinds_by_package.begin(), package));
  }
  return static_cast<int>(kinds_by_package.size());
}

void describe_cores(const sys::Root& root, const CpuInfo& info, Cpu& cpu) {
  const Reading<Topology> topology =
      cpu.online_cpus.then([&root](const Ids& online) { return topology_of(root, online); });
  const Reading<std::vector<NumaNode>> nodes = probe_numa_nodes(root);
  cpu.numa_nodes = size_of(nodes);
  if (!topology) {
    cpu.sockets = cpu.physical_cores = topology.absence();
    cpu.core_kinds = topology.absence();
    cpu.caches = topology.absence();
    cpu.cores = topology.absence();
    return;
  }
  std::map<int, int> node_of;
  for (const NumaNode& node : nodes.value_or({})) {
    for (const int id : node.cpus.value_or({})) node_of[id] = node.id;
  }
  std::vector<Core> cores;
  for (const TopologyCore& found : topology->cores) {
    Core& core = cores.emplace_back(Core{.cpus = found.cpus});
    if (node_of.contains(core.cpus[0])) core.numa_node = node_of[core.cpus[0]];
  }
  cpu.core_kinds = classify_cores(root, info, *topology, cpu.offline_cpus.is({}), cores);
  cpu.sockets = number_sockets(*topology, cores);
  cpu.physical_cores = static_cast<int>(cores.size());
  cpu.caches = topology->caches;
  cpu.cores = std::move(cores);
}

void describe_allowance(const sys::Root& root, Cpu& cpu) {
  const Cgroups cgroups(root);
  Reading<Ids> allowed = sys::recall<Ids>(root, "affinity", sys::os::own_affinity);
  if (!allowed) allowed = cgroups.allowed_cpus();
  cpu.usable_cpus = cpu.online_cpus.map(
      [&allowed](const Ids& online) { return allowed ? intersection(online, *allowed) : online; });
  // Some sandboxes have no /sys at all, yet work can still be placed.
  if (!cpu.usable_cpus && root.is_live()) cpu.usable_cpus = allowed;
  cpu.quota_cores = cgroups.cpu_quota_cores();
  cpu.usable_cores = size_of(cpu.usable_cpus).map([&cpu](int count) {
    return static_cast<int>(std::min<double>(count, std::ceil(cpu.quota_cores.value_or(count))));
  });
}

}  // namespace

Cpu probe_cpu(const sys::Root& root) {
  if (sys::is_macos(root)) return macos::probe_cpu(root);
  const CpuInfo info(root.read("/proc/cpuinfo"));
  const Ids present = root.numbered(kCpuFolder, "cpu");
  Cpu cpu{.arch = sys::recall<std::string>(root, "arch", machine_arch).or_else(info.arch()),
          .vendor = info.vendor(),
          .model = info.model(),
          .microcode = info.microcode(),
          .online_cpus = online_cpus(root, present),
          .instruction_sets = info.instruction_sets()};
  cpu.logical_cores = size_of(cpu.online_cpus);
  cpu.offline_cpus = cpu.online_cpus.then([&](const Ids& online) -> Reading<Ids> {
    if (!tells_online_cpus(root, present)) {
      return Absence{Reason::not_found, std::string(kCpuFolder) + "/online"};
    }
    const Ids all = root.id_list(std::string(kCpuFolder) + "/present").value_or(present);
    Ids offline;
    std::ranges::set_difference(all, online, std::back_inserter(offline));
    return offline;
  });
  describe_cores(root, info, cpu);
  describe_allowance(root, cpu);
  return cpu;
}

const Core* core_of(const Cpu& cpu, int id) {
  if (!cpu.cores) return nullptr;
  for (const Core& core : *cpu.cores) {
    if (std::ranges::count(core.cpus, id) > 0) return &core;
  }
  return nullptr;
}

}  // namespace warpt::probes
