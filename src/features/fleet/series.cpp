#include "features/fleet/series.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "core/statistics.h"
#include "core/text.h"

namespace warpt::fleet {
namespace {

// So that one very steady metric does not outweigh all the others.
constexpr double kLeastWeighedDeviation = 0.02;
// A mean of far fewer figures than its peers have would be noisier than theirs.
constexpr double kLeastShareOfWeight = 0.75;
// Enough for a median, however large the group.
constexpr std::size_t kMostCircumstances = 500;
// Disks and connections that are sound can differ widely.
constexpr double kLeastUnsteadyLead = 0.5;

int hosts_among(const std::vector<Sample>& samples) {
  int hosts = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    hosts += i == 0 || samples[i].host != samples[i - 1].host;
  }
  return hosts;
}

// False if no two hosts have it.
bool learn_norm(Series& series, double tolerance) {
  if (series.points.empty()) return false;
  std::vector<Sample> all, quiet;
  for (const Point& point : series.points) {
    all.push_back({point.host, point.speed});
    if (!point.figure->disturbed) quiet.push_back(all.back());
  }
  const int hosts = hosts_among(all);
  series.compared = hosts > 1;
  series.disturbed = hosts_among(quiet) < std::min(hosts, kFewestHosts);
  const double least_lead = series.disturbed || series.metric->is_latency ? 1
                            : series.metric->is_steady()                  ? 0
                                                                          : kLeastUnsteadyLead;
  series.norm = norm_of(std::move(series.disturbed ? all : quiet), tolerance, least_lead);
  return series.compared;
}

Circumstances usual_circumstances(const Series& series, double tolerance) {
  std::vector<Point> points = series.points;
  std::erase_if(points,
                [&](const Point& point) { return series.norm.shortfall(point.speed) > tolerance; });
  using C = Circumstances;
  Circumstances usual;
  // Odd, so that it does not always fall on the same one of eight GPUs.
  const std::size_t step = (points.size() / kMostCircumstances) | 1;
  for (float C::*field : {&C::clock_mhz, &C::memory_clock_mhz, &C::celsius, &C::power_limit_watts,
                          &C::pcie_generation, &C::pcie_width}) {
    std::vector<double> values;
    for (std::size_t i = 0; i < points.size(); i += step) {
      const float value = points[i].figure->during.*field;
      if (!std::isnan(value)) values.push_back(value);
    }
    usual.*field = static_cast<float>(median(values));
  }
  return usual;
}

std::vector<Series> plain_series(const Group& group, double tolerance) {
  std::vector<Series> all;
  std::map<std::pair<const Metric*, const std::string*>, std::size_t> places;
  for (int host = 0; host < std::ssize(group.nodes); ++host) {
    const Node& node = *group.nodes[host];
    const bool renumbered = has_other_gpus(node, group);
    for (const Figure& figure : node.figures) {
      const Metric* metric = figure.metric;
      if (metric->is_link && renumbered) continue;
      const auto [place, is_new] =
          places.try_emplace({metric, metric->is_link ? figure.device : nullptr}, all.size());
      if (is_new) all.push_back({metric, metric->title});
      all[place->second].points.push_back({host, figure.speed(), &figure});
    }
  }
  Map<const Metric*> titles;
  for (Series& series : all) {
    const bool compared = learn_norm(series, tolerance);
    series.usual = usual_circumstances(series, tolerance);
    if (compared && titles.emplace(series.title, series.metric).first->second != series.metric) {
      series.title += " (" + series.metric->setup + ")";
    }
  }
  return all;
}

std::optional<Series> pool_metrics(const std::vector<const Series*>& parts, double tolerance) {
  struct Sum {
    const std::string* device = nullptr;
    double shares = 0, weight = 0, lowest = INFINITY;
    const Figure* figure = nullptr;
  };
  std::vector<std::vector<Sum>> hosts;
  for (const Series* part : parts) {
    const double weight = std::pow(std::max(part->norm.deviation, kLeastWeighedDeviation), -2);
    hosts.resize(std::max<std::size_t>(hosts.size(), part->points.back().host + 1));
    for (const Point& point : part->points) {
      if (point.figure->disturbed || point.figure->unsteady) continue;
      const double share = point.speed / part->norm.median;
      std::vector<Sum>& own = hosts[point.host];
      const auto found = std::ranges::find(own, point.figure->device, &Sum::device);
      Sum& sum = found != own.end() ? *found : own.emplace_back(Sum{point.figure->device});
      sum.shares += weight * share;
      sum.weight += weight;
      if (share < sum.lowest) std::tie(sum.lowest, sum.figure) = std::pair(share, point.figure);
    }
  }
  std::vector<double> weights;
  for (const std::vector<Sum>& own : hosts)
    std::ranges::transform(own, std::back_inserter(weights), &Sum::weight);
  const double least_weight = kLeastShareOfWeight * median(weights);
  Series pool{parts[0]->metric, "mean of " + counted(std::ssize(parts), "figure"), true};
  for (int host = 0; host < std::ssize(hosts); ++host) {
    for (const Sum& sum : hosts[host]) {
      if (sum.weight >= least_weight)
        pool.points.push_back({host, sum.shares / sum.weight, sum.figure});
    }
  }
  return learn_norm(pool, tolerance) ? std::optional(std::move(pool)) : std::nullopt;
}

// The upper median, which is low only if most of the host's devices are.
std::optional<Series> pool_devices(const Series& series, double tolerance) {
  Series pool{series.metric, series.title, series.over_metrics, true};
  std::vector<Point> own;
  for (std::size_t i = 0; i < series.points.size(); ++i) {
    own.push_back(series.points[i]);
    if (i + 1 < series.points.size() && series.points[i + 1].host == own[0].host) continue;
    std::ranges::sort(own, {}, &Point::speed);
    if (own.size() > 1) pool.points.push_back(own[own.size() / 2]);
    own.clear();
  }
  return learn_norm(pool, tolerance) ? std::optional(std::move(pool)) : std::nullopt;
}

}  // namespace

std::vector<Series> series_of(const Group& group, double tolerance) {
  std::vector<Series> all = plain_series(group, tolerance);
  Map<std::vector<const Series*>> subjects;
  for (const Series& series : all) {
    if (!series.compared || series.disturbed) continue;
    if (series.metric->is_link || series.metric->is_latency) continue;
    subjects[series.metric->subject].push_back(&series);
  }
  std::vector<Series> pools;
  const auto add = [&pools](std::optional<Series> pool) {
    if (pool) pools.push_back(std::move(*pool));
  };
  for (const auto& [subject, parts] : subjects) {
    for (const Series* part : parts) add(pool_devices(*part, tolerance));
    if (parts.size() < 2) continue;
    std::optional<Series> pool = pool_metrics(parts, tolerance);
    if (pool) add(pool_devices(*pool, tolerance));
    add(std::move(pool));
  }
  std::ranges::move(pools, std::back_inserter(all));
  return all;
}

}  // namespace warpt::fleet
