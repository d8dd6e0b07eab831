#pragma once

#include "features/stress/target.h"
#include "probes/cpu/cpu.h"

// What the loads that run on the host itself may take.
namespace warpt::stress {

// By default every usable hardware thread, or as many as the CPU quota can keep busy; never more
// than `most`. Throws UsageError if the user asked for more than there are.
std::vector<int> cpus_to_load(const probes::Cpu& cpu, const StressOptions& options,
                              std::size_t most);

// What can be allocated without being killed or refused, beside the loads already planned.
// Throws UnavailableError if that is unknown.
std::uint64_t room_bytes(const PlanInput& input);

}  // namespace warpt::stress
