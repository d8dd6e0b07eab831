#include "features/stress/loads/write_cliff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/statistics.h"
#include "core/units.h"
#include "features/stress/rate_analysis.h"

namespace warpt::stress {
namespace {

constexpr std::size_t kFewestBefore = 2, kFewestAfter = 3;
constexpr double kShortestAfterSeconds = 2;
constexpr double kCollapsedShare = 0.5;

using Points = std::span<const StressPoint>;

std::vector<double> rates_of(Points points) {
  std::vector<double> rates;
  for (const StressPoint& point : points) rates.push_back(*point.rate);
  return rates;
}

// How badly one level fits. In ratios, so that the fast part does not outweigh the slow one.
double misfit(Points points) {
  const double level = median(rates_of(points));
  double sum = 0;
  for (const StressPoint& point : points) sum += std::abs(std::log(*point.rate / level));
  return sum;
}

}  // namespace

std::optional<Finding> find_write_cliff(const StressDevice& device) {
  std::vector<StressPoint> writing = device.history;
  std::erase_if(writing, [](const StressPoint& point) { return !(point.rate.value_or(0) > 0); });
  const Points points = writing;
  std::size_t edge = 0;
  double least = INFINITY;
  for (std::size_t at = kFewestBefore; at + kFewestAfter <= points.size(); ++at) {
    if (seconds_of(points.subspan(at)) < kShortestAfterSeconds) break;
    const double both = misfit(points.first(at)) + misfit(points.subspan(at));
    if (both < least) edge = at;
    least = std::min(least, both);
  }
  if (edge == 0) return std::nullopt;
  const double fast = median(rates_of(points.first(edge))),
               slow = median(rates_of(points.subspan(edge)));
  if (slow >= kCollapsedShare * fast) return std::nullopt;

  const StressPoint& last_fast = points[edge - 1];
  std::string after = format_duration(last_fast.time_seconds);
  if (last_fast.telemetry.contains(kWrittenKey)) {
    after = fmt::format("about {} GB, in {}", format_figure(last_fast.telemetry.at(kWrittenKey)),
                        after);
  }
  Finding finding{
      "stress.write_cliff",
      device.name,
      Status::info,
      fmt::format("writing collapsed from {} to {} GB/s after {}", format_figure(fast),
                  format_figure(slow), after),
      {"A drive's fast cache is full, a cloud volume's burst is spent, or the drive is hot."},
      "Expect the lower rate for anything larger, such as a big checkpoint."};
  if (const auto heat = device.telemetry.find(kTemperatureKey); heat != device.telemetry.end()) {
    finding.evidence.push_back(fmt::format("The drive was between {:.0f} and {:.0f} C.",
                                           heat->second.min, heat->second.max));
  }
  return finding;
}

}  // namespace warpt::stress
