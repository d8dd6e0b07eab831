#include "features/stress/rate_analysis.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/statistics.h"
#include "core/text.h"
#include "core/units.h"

namespace warpt::stress {
namespace {

constexpr double kShortestSeconds = 2.5;
constexpr double kLongestWindowSeconds = 3;
constexpr double kWorthMentioningPercent = 15;
constexpr std::size_t kMostDevicesNamed = 6;

using Points = std::span<const StressPoint>;

// Medians over a stretch. NaN is what was not measured, and fails every comparison.
struct Level {
  double speed = NAN;
  double clock_mhz = NAN;
  double time_seconds = 0;
};

// One level held against another.
struct Shortfall {
  const LoadDevice* device;
  Level low, high;

  double percent() const { return 100 * (1 - low.speed / high.speed); }
  double clock_percent() const { return 100 * (1 - low.clock_mhz / high.clock_mhz); }
};

bool is_reduced(const StressPoint& point) {
  return !point.rate ||
         (point.telemetry.contains(kReducedKey) && point.telemetry.at(kReducedKey) > 0);
}

// Work per second of CPU time stays the same when the scheduler or a quota gives the thread less.
Level level_of(Points points) {
  std::vector<double> speeds, clocks;
  for (const StressPoint& point : points) {
    const auto& readings = point.telemetry;
    const double share = readings.contains(kCpuTimeKey) ? readings.at(kCpuTimeKey) / 100 : 1;
    if (point.rate && share > 0) speeds.push_back(*point.rate / share);
    if (readings.contains(kClockKey)) clocks.push_back(readings.at(kClockKey));
  }
  return {median(speeds), median(clocks), points.back().time_seconds};
}

// The deepest fall from any stretch of the run to a later one.
Shortfall deepest_fall(const RateSeries& series) {
  const Points points = series.history;
  const double seconds = seconds_of(points);
  const double window_share = std::min(1.0 / 3, kLongestWindowSeconds / seconds);
  const auto window = static_cast<std::size_t>(std::ceil(window_share * points.size()));
  Level best = level_of(points.first(window));
  Shortfall deepest{&series.device, best, best};
  for (std::size_t at = window; at + window <= points.size(); ++at) {
    const Level before = level_of(points.subspan(at - window, window));
    if (before.speed > best.speed) best = before;
    const Shortfall fall{&series.device, level_of(points.subspan(at, window)), best};
    if (fall.percent() > deepest.percent()) deepest = fall;
  }
  return deepest;
}

// Each device that has peers, against their median.
std::vector<Shortfall> lags_of(const std::vector<RateSeries>& all) {
  std::vector<Level> levels;
  levels.reserve(all.size());
  for (const RateSeries& series : all) levels.push_back(level_of(series.history));
  std::vector<Shortfall> lags;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::string& group = all[i].device.peer_group;
    std::vector<double> speeds, clocks;
    for (std::size_t peer = 0; peer < all.size() && !group.empty(); ++peer) {
      if (peer == i || all[peer].device.peer_group != group) continue;
      if (!std::isnan(levels[peer].speed)) speeds.push_back(levels[peer].speed);
      if (!std::isnan(levels[peer].clock_mhz)) clocks.push_back(levels[peer].clock_mhz);
    }
    if (speeds.empty()) continue;
    lags.push_back({&all[i].device, levels[i], {median(speeds), median(clocks)}});
  }
  return lags;
}

std::string unit_of(const LoadDevice& device) {
  return device.rate_unit + (device.works_on_cpu ? " per busy thread" : "");
}

std::string describe_fall(const Shortfall& fall) {
  std::string text = fmt::format("{}: from {} to {} {}, between {} and {}", fall.device->name,
                                 format_figure(fall.high.speed), format_figure(fall.low.speed),
                                 unit_of(*fall.device), format_duration(fall.high.time_seconds),
                                 format_duration(fall.low.time_seconds));
  if (std::isnan(fall.clock_percent())) return text;
  return text +
         fmt::format("; clock from {:.0f} to {:.0f} MHz", fall.high.clock_mhz, fall.low.clock_mhz);
}

std::string describe_lag(const Shortfall& lag) {
  std::string text =
      fmt::format("{}: {} against {} {}", lag.device->name, format_figure(lag.low.speed),
                  format_figure(lag.high.speed), unit_of(*lag.device));
  if (std::isnan(lag.clock_percent())) return text;
  return text +
         fmt::format("; clock {:.0f} against {:.0f} MHz", lag.low.clock_mhz, lag.high.clock_mhz);
}

struct Rule {
  const char* id;
  double RateMarks::*mark;
  const char* healthy;
  const char* unhealthy;  // takes the devices and the percentage
  const char* fix;
  std::string (*describe)(const Shortfall&);
};

constexpr Rule kFalling{
    "stress.throttling",
    &RateMarks::fall_percent,
    "the rate held steady",
    "the rate of {} fell by {:.0f}% during the run",
    "Check cooling and power limits: fans, airflow, heat sinks, power supplies.",
    describe_fall};
constexpr Rule kLagging{"stress.slow_device",
                        &RateMarks::behind_percent,
                        "like parts ran equally fast",
                        "{} ran {:.0f}% slower than like parts",
                        "Check its cooling and its clock limit, then run this again on an idle "
                        "machine.",
                        describe_lag};

void apply(const Rule& rule, const std::string& target, std::vector<Shortfall> shortfalls,
           bool shared_cpus, RateVerdict& verdict) {
  const auto past_mark = [&rule](const Shortfall& s) {
    return s.percent() > s.device->marks.*rule.mark;
  };
  // A neighbour on the same core, cache or memory channel lowers the rate, but not the clock.
  const auto doubtful = [&](const Shortfall& s) {
    return shared_cpus && s.device->works_on_cpu &&
           !(s.clock_percent() > s.device->marks.*rule.mark);
  };
  const auto warns = [&](const Shortfall& s) { return past_mark(s) && !doubtful(s); };
  const bool warning = std::ranges::any_of(shortfalls, warns);
  std::erase_if(shortfalls, [&](const Shortfall& s) {
    return warning ? !warns(s) : !(s.percent() >= kWorthMentioningPercent);
  });
  Finding& finding = verdict.findings.emplace_back(Finding{rule.id, target, {}, rule.healthy});
  if (shortfalls.empty()) return;

  std::ranges::sort(shortfalls, std::greater(), &Shortfall::percent);
  std::string who = shortfalls[0].device->name;
  if (shortfalls.size() > 1) who += " and " + counted(std::ssize(shortfalls) - 1, "other");
  finding.status = warning ? Status::warn : Status::info;
  finding.summary = fmt::format(fmt::runtime(rule.unhealthy), who, shortfalls[0].percent());
  if (doubtful(shortfalls[0])) finding.summary += ", which noise on a shared machine can explain";
  if (warning) finding.fix = rule.fix;
  for (const Shortfall& shortfall : shortfalls) {
    if (finding.evidence.size() < kMostDevicesNamed)
      finding.evidence.push_back(rule.describe(shortfall));
    if (warning) verdict.suspects.push_back(shortfall.device->name);
  }
}

}  // namespace

double seconds_of(Points points) {
  double seconds = 0;
  for (const StressPoint& point : points) seconds += point.span_seconds;
  return seconds;
}

RateVerdict judge_rates(const std::string& target, const std::vector<RateSeries>& all,
                        bool shared_cpus) {
  std::vector<RateSeries> long_enough;
  std::vector<Shortfall> falls;
  for (const RateSeries& series : all) {
    RateSeries judged = series;
    std::erase_if(judged.history, is_reduced);
    if (judged.history.size() < 2 || seconds_of(judged.history) < kShortestSeconds) continue;
    falls.push_back(deepest_fall(judged));
    long_enough.push_back(std::move(judged));
  }
  RateVerdict verdict;
  if (falls.empty()) {
    const Absence why{Reason::not_measured, "too little time at full load to judge the rate"};
    verdict.findings.push_back({kFalling.id, target, Status::skip, why.describe()});
    return verdict;
  }
  apply(kFalling, target, falls, shared_cpus, verdict);
  const std::vector<Shortfall> lags = lags_of(long_enough);
  if (!lags.empty()) apply(kLagging, target, lags, shared_cpus, verdict);
  return verdict;
}

}  // namespace warpt::stress
