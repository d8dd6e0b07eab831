#include "features/fleet/speeds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <tuple>
#include <utility>

#include "core/statistics.h"
#include "core/text.h"
#include "core/units.h"
#include "features/fleet/causes.h"
#include "features/fleet/fastest.h"
#include "features/fleet/gaps.h"
#include "features/fleet/workers.h"

namespace warpt::fleet {
namespace {

constexpr const char* kTooUnsteady = "the run was too unsteady to be sure";

// Of several low figures, a real one tells more than a mean does.
auto rank_of_low(const Low& low) {
  return std::tuple(!low.doubt, low.series->over_devices, !low.series->over_metrics,
                    low.shortfall());
}

const char* doubt_about(const Series& series, const Figure& figure) {
  if (figure.disturbed) return "other work disturbed the run";
  if (series.disturbed) return "other work disturbed its peers' runs";
  if (series.metric->is_latency) return "a high latency alone is not enough to drain it";
  const std::string& subject = series.metric->subject;
  if (subject == "storage") return "a disk's rate also depends on its fill and its other users";
  return subject == "tcp" || subject == "rdma" ? "the other end may be the slow one" : nullptr;
}

void find_lows(const Series& series, double risk, double tolerance,
               std::vector<std::vector<Low>>& by_host) {
  const Norm& norm = series.norm;
  const double sure = norm.reach(risk), likely = normal_reach(risk);
  for (const Point& point : series.points) {
    const Figure& figure = *point.figure;
    const double shortfall = norm.shortfall(point.speed);
    if (shortfall <= std::max(tolerance, likely * norm.deviation)) continue;
    const char* doubt = doubt_about(series, figure);
    if (!doubt && norm.of_minority) doubt = "half or more of its group are as slow";
    if (!doubt && shortfall <= sure * norm.deviation) doubt = "too few peers to be sure";
    // The norm allows for a usual run's own error. Of a worse run, the benefit is the host's.
    const double error = series.over_metrics ? 0 : 3 * figure.error;
    const double at_best = point.speed * std::max<double>(figure.best_gain, 1 + error);
    if (!doubt && (figure.unsteady || figure.error > norm.deviation) &&
        norm.shortfall(at_best) <= std::max(tolerance, sure * norm.deviation)) {
      doubt = kTooUnsteady;
    }
    by_host[point.host].push_back({&series, &point, norm.median, &series, doubt});
  }
}

// Half of a host's risk goes to its single figures, and half to the few pools.
std::vector<std::vector<Low>> lows_by_host(const std::vector<Series>& all, std::size_t hosts,
                                           const Strictness& strictness, double& single_risk) {
  std::vector<int> singles(hosts), pools(hosts);
  for (const Series& series : all) {
    if (!series.compared) continue;
    for (const Point& point : series.points) ++(series.is_pool() ? pools : singles)[point.host];
  }
  const int most_pools = std::ranges::max(pools);
  const double half = strictness.risk / 2;
  single_risk = (most_pools > 0 ? half : strictness.risk) / std::max(std::ranges::max(singles), 1);
  std::vector<std::vector<Low>> lows(hosts);
  for (const Series& series : all) {
    if (!series.compared) continue;
    find_lows(series, series.is_pool() ? half / most_pools : single_risk, strictness.tolerance,
              lows);
  }
  return lows;
}

// Being far behind is no more proof than being low, if the run was disturbed or unsteady.
Low with_doubts(Low low, double tolerance) {
  const Figure& figure = *low.point->figure;
  const double at_best =
      low.point->speed * std::max<double>(figure.best_gain, 1 + 3 * figure.error);
  if (const char* doubt = doubt_about(*low.series, figure)) low.doubt = doubt;
  if (!low.doubt && 1 - at_best / low.expected <= std::max(tolerance, low.shortfall() / 2)) {
    low.doubt = kTooUnsteady;
  }
  return low;
}

std::string slow_device_of(const Low& low) {
  return low.series->over_devices ? low.series->metric->subject : *low.point->figure->device;
}

// One bad GPU slows every link to it, and a hot host slows every GPU.
bool explains(const Low& chief, const Low& other) {
  const std::string device = slow_device_of(chief), its = slow_device_of(other);
  return device == its || (contains(device, ">") && contains(its, ">")) ||
         (chief.series->over_devices && device == other.series->metric->subject);
}

const Series& plain_series_of(const Low& low, const std::vector<Series>& all) {
  if (!low.series->is_pool()) return *low.against;
  return *std::ranges::find(all, low.point->figure->metric, &Series::metric);
}

Outlier describe(const Low& low, const std::vector<Series>& all, const Group& group) {
  const Series& series = *low.series;
  const Figure& figure = *low.point->figure;
  const Node& node = *group.nodes[low.point->host];
  Outlier outlier{node.name, slow_device_of(low), OutlierKind::slow, series.title};
  outlier.summary = fmt::format("{:.0f}% slow in {}{}", 100 * low.shortfall(),
                                series.over_metrics ? "the " : "", series.title);
  if (series.over_metrics) {
    outlier.value = 100 * (1 - low.shortfall());
    outlier.expected = 100.0;
    outlier.unit = "%";
  } else {
    outlier.value = figure.value;
    outlier.expected = series.metric->is_latency ? 1 / low.expected : low.expected;
    outlier.unit = series.metric->unit;
    outlier.summary += fmt::format(": {} against {} {}", format_figure(figure.value),
                                   format_figure(*outlier.expected), outlier.unit);
  }
  if (series.over_devices) outlier.summary = "most are " + outlier.summary;
  const Explanation why = likely_cause(figure, plain_series_of(low, all).usual, node, group);
  outlier.cause = why.cause;
  outlier.fix = low.doubt ? "Test it again while it is idle." : why.fix;
  if (low.expected != series.norm.median || series.norm.of_minority) {
    outlier.fix += " If such hosts were bought slower, name them with --variant.";
  }
  if (low.doubt) outlier.summary += fmt::format(" ({})", low.doubt);
  return outlier;
}

void report_lows(std::vector<Low> lows, const std::vector<Series>& all, const Group& group,
                 HostSpeeds& host) {
  std::ranges::stable_sort(lows, std::greater(), rank_of_low);
  while (!lows.empty()) {
    const Low chief = lows.front();
    Outlier outlier = describe(chief, all, group);
    std::erase_if(lows, [&](const Low& low) {
      if (!explains(chief, low)) return false;
      // Heat slows every figure of a GPU, and the lowest may be one that does not show it.
      if (outlier.cause.empty() && !chief.doubt) {
        const Outlier other = describe(low, all, group);
        if (!low.doubt) std::tie(outlier.cause, outlier.fix) = std::tie(other.cause, other.fix);
      }
      const std::string& title = low.series->title;
      if (!low.series->over_metrics && title != outlier.metric &&
          std::ranges::count(outlier.other_metrics, title) == 0) {
        outlier.other_metrics.push_back(title);
      }
      return true;
    });
    (chief.doubt ? host.suspects : host.outliers).push_back(std::move(outlier));
  }
}

// A link has a series for each path, of which this gives the middle.
std::vector<MetricNorm> summarise(const std::vector<Series>& all, double risk, double tolerance) {
  std::vector<MetricNorm> norms;
  for (const Series& first : all) {
    if (first.is_pool() || !first.compared) continue;
    if (std::ranges::count(norms, first.title, &MetricNorm::metric)) continue;
    std::vector<double> medians, spreads, thresholds;
    for (const Series& series : all) {
      if (series.is_pool() || !series.compared || series.metric != first.metric) continue;
      medians.push_back(series.norm.median);
      spreads.push_back(series.norm.spread);
      thresholds.push_back(series.norm.reach(risk) * series.norm.deviation);
    }
    norms.push_back({first.title, first.metric->unit, first.norm.hosts,
                     first.metric->is_latency ? 1 / median(medians) : median(medians),
                     100 * median(spreads), 100 * std::clamp(median(thresholds), tolerance, 1.0)});
  }
  return norms;
}

void add_percents(const std::vector<Series>& all, std::vector<HostSpeeds>& hosts) {
  Map<std::vector<const Series*>> by_title;
  for (const Series& series : all) {
    if (!series.is_pool() && series.compared) by_title[series.title].push_back(&series);
  }
  for (HostSpeeds& host : hosts) host.percent_of_median.entries.reserve(by_title.size());
  for (const auto& [title, alike] : by_title) {
    const auto key = std::make_shared<const std::string>(title);
    for (const Series* series : alike) {
      for (const Point& point : series->points) {
        const double percent = std::round(1000 * point.speed / series->norm.median) / 10;
        auto& entries = hosts[point.host].percent_of_median.entries;
        if (entries.empty() || entries.back().first != key) entries.emplace_back(key, percent);
        entries.back().second = std::min(entries.back().second, percent);
      }
    }
  }
}

GroupSpeeds speeds_of(const Group& group, const std::vector<Series>& all,
                      const std::vector<Low>& behind, Gaps gaps, const Strictness& strictness) {
  double single_risk = 0;
  auto lows = lows_by_host(all, group.nodes.size(), strictness, single_risk);
  // They come last, so that of two equal findings the one against the host's own group is told.
  for (const Low& low : behind)
    lows[low.point->host].push_back(with_doubts(low, strictness.tolerance));
  GroupSpeeds speeds{summarise(all, single_risk, strictness.tolerance),
                     std::vector<HostSpeeds>(group.nodes.size())};
  for (std::size_t host = 0; host < lows.size(); ++host) {
    report_lows(std::move(lows[host]), all, group, speeds.hosts[host]);
    speeds.hosts[host].gap = std::move(gaps[host]);
  }
  add_percents(all, speeds.hosts);
  return speeds;
}

}  // namespace

std::vector<GroupSpeeds> compare_speeds(const std::vector<Group>& groups,
                                        const Strictness& strictness) {
  std::vector<std::vector<Series>> series(groups.size());
  share_out(groups.size(), workers_to_compute(), [&](std::size_t i, std::size_t) {
    series[i] = series_of(groups[i], strictness.tolerance);
  });
  const std::vector<std::vector<Low>> behind = far_behind(groups, series, strictness.tolerance);
  std::vector<Gaps> gaps = gaps_among(groups, series);
  std::vector<GroupSpeeds> speeds;
  speeds.reserve(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    speeds.push_back(speeds_of(groups[i], series[i], behind[i], std::move(gaps[i]), strictness));
  }
  return speeds;
}

}  // namespace warpt::fleet
