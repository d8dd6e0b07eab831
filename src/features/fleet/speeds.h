#pragma once

#include <optional>
#include <string>
#include <vector>

#include "documents/fleet.h"
#include "features/fleet/groups.h"

namespace warpt::fleet {

struct Strictness {
  // No smaller shortfall is reported, however alike the other hosts are.
  double tolerance = 0;
  // The chance that a healthy host is accused, over all of its figures.
  double risk = 0;
};

struct HostSpeeds {
  std::vector<Outlier> outliers, suspects;
  // What its peers were tested for, and it was not.
  std::optional<Outlier> gap;
  SharedKeyMap<double> percent_of_median;
};

struct GroupSpeeds {
  std::vector<MetricNorm> metrics;
  // In the order of the group's nodes.
  std::vector<HostSpeeds> hosts;
};

std::vector<GroupSpeeds> compare_speeds(const std::vector<Group>& groups,
                                        const Strictness& strictness);

}  // namespace warpt::fleet
