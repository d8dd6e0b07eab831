#pragma once

#include <span>

#include "documents/stress.h"
#include "features/stress/target.h"

// Finds throttling and slow devices from rates alone. docs/stress.md states the rules.
namespace warpt::stress {

double seconds_of(std::span<const StressPoint> points);

struct RateSeries {
  const LoadDevice& device;
  std::vector<StressPoint> history;
};

struct RateVerdict {
  Findings findings;
  // The names of the devices that a warning is about.
  std::vector<std::string> suspects;
};

// For the devices of one target. With `shared_cpus` (a noisy or virtual machine), work that runs
// on a CPU is only blamed if the measured clock bears that out.
RateVerdict judge_rates(const std::string& target, const std::vector<RateSeries>& all,
                        bool shared_cpus);

}  // namespace warpt::stress
