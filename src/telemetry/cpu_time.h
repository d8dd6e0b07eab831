#pragma once

#include <cmath>
#include <string>

#include "core/finding.h"

// The only rules for CPU time that a hypervisor, a quota or other work withholds. Each gives `pass`
// for a loss that is too small to matter, `info` for one that lowers a figure, and `warn` for one
// that needs mending. docs/checks.md states them for users.
namespace warpt::telemetry {

inline constexpr double kCpuTickSeconds = 0.01;

// `whole` is what the share is of, such as "CPU time" or "CPU 3". The kernel counts in ticks, so
// over few `seconds` a larger share is put down to rounding.
Finding judge_steal(double percent, const std::string& whole = "CPU time",
                    double seconds = INFINITY);

// The same for the time that other processes took of the CPUs that warpt's work was on. That is
// nothing to mend, so it is never more than `info`.
Finding judge_other_work(double percent, const std::string& whole, double seconds = INFINITY);

// The share is of the quota's periods in which it ran out.
Finding judge_quota(double percent);

}  // namespace warpt::telemetry
