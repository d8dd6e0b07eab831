#include "run/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/quantity.h"
#include "run/cpu_wait.h"
#include "run/figures.h"
#include "run/score.h"

namespace warpt {
namespace {

using workloads::Cause;
using workloads::Origin;
using Judgement = std::pair<Status, std::string>;

constexpr double kNoisySpreadPercent = 10;
constexpr double kExcusedPercentOfFloor = 40;
constexpr std::uint64_t kFewestSamplesToFail = 3;

const Cause* cause_from(const RunReport& run, Origin origin) {
  const auto found = std::ranges::find(run.causes, origin, &Cause::origin);
  return found == run.causes.end() ? nullptr : &*found;
}

// Of the limit or the floor, in percent. More is always faster.
double share_of_expected(const RunReport& run) {
  if (!run.expected->is_floor()) return *run.results.percent_of_peak;
  const double ratio = *run.results.figure() / run.expected->value;
  return 100 * (run.results.headline == workloads::Headline::latency_ns ? 1 / ratio : ratio);
}

std::string in_headline_unit(const RunReport& run, double value) {
  const bool is_time = run.results.headline == workloads::Headline::latency_ns;
  return format_quantity(value, is_time ? "ns" : "GB/s");
}

std::string describe_floor(const RunReport& run) {
  const bool is_time = run.results.headline == workloads::Headline::latency_ns;
  return in_headline_unit(run, run.expected->value) + (is_time ? " or less" : " or more");
}

Judgement judge_shortfall(const RunReport& run, const Wording& wording) {
  const workloads::PassMarks& marks = *run.expected->marks;
  const double share = share_of_expected(run);
  const bool is_floor = run.expected->is_floor();
  const double fail_below = marks.fail_below_percent.value_or(0);
  // The share is rounded down, or one just under the mark would read as the mark.
  const std::string figure = is_floor
                                 ? in_headline_unit(run, *run.results.figure())
                                 : fmt::format("{:.0f}% of {}", std::floor(share), wording.limit);
  if (const Cause* sharing = cause_from(run, Origin::sharing)) {
    // No other run covers this direction or size, so it must not leave a pass behind.
    if (sharing->id == kCpuWaitId)
      return {Status::warn, fmt::format("{}, not judged: {}", figure, sharing->summary)};
    const double share_while_running =
        100 * share / run.conditions.utilization_percent.value_or(100);
    // A floor already allows for much. What a neighbour took of a drive cannot be told.
    const bool has_allowance = is_floor && run.conditions.utilization_percent;
    if (share_while_running >= (has_allowance ? kExcusedPercentOfFloor : fail_below)) {
      return {Status::info, fmt::format("{}, not judged: {}", figure, sharing->summary)};
    }
    return {Status::warn,
            fmt::format("{}, too slow even allowing for other work: {}", figure, sharing->summary)};
  }
  const auto& times = run.results.latency_ms;
  const double best = times ? share * times->p50 / times->min : share;
  if (run.noisy && best >= marks.warn_below_percent) {
    const std::string reached = is_floor ? "the floor" : fmt::format("{:.0f}%", best);
    return {Status::info,
            fmt::format("{}, not judged: it was unsteady, and reached {}", figure, reached)};
  }
  if (is_floor) {
    return {Status::warn,
            fmt::format("{}, where {} gives {}", figure, wording.healthy, describe_floor(run))};
  }
  // A run fails only if even the fastest of several samples is that slow.
  const bool fails =
      best < fail_below && run.results.samples >= kFewestSamplesToFail && !run.interrupted;
  return {fails ? Status::fail : Status::warn,
          fmt::format("{}, where {} reaches {:.0f}% or more", figure, wording.healthy,
                      marks.warn_below_percent)};
}

Judgement judge_speed(const RunReport& run, const Wording& wording) {
  const auto marks = run.expected.then([](const Expected& expected) { return expected.marks; });
  if (!marks) return {Status::info, "speed not judged: " + marks.absence().detail};
  const double share = share_of_expected(run);
  if (share < marks->warn_below_percent) return judge_shortfall(run, wording);
  if (run.expected->is_floor())
    return {Status::pass, "it meets its floor of " + describe_floor(run)};
  return {Status::pass, fmt::format("{:.0f}% of {}", share, wording.limit)};
}

// A cause in the device is at least a warning. It takes the summary where it is the gravest news.
Judgement with_cause(Judgement judgement, const Cause& cause, bool interrupted) {
  if (cause.origin != Origin::device) return judgement;
  const Status status = cause.fails == true && !interrupted ? Status::fail : Status::warn;
  if (status > judgement.first) return {status, cause.summary};
  if (cause.id == kBehindSiblings) judgement.second += "; " + cause.summary;
  return judgement;
}

Judgement judge_run(const RunReport& run, const Wording& wording) {
  if (const Reading<double>& figure = run.results.figure(); !figure) {
    const Absence& why = figure.absence();
    return {why.reason == Reason::failed ? Status::fail : Status::skip, why.detail};
  }
  Judgement speed = judge_speed(run, wording);
  for (const Cause& cause : run.causes) speed = with_cause(speed, cause, run.interrupted);
  const Reading<bool>& verified = run.results.verified;
  if (speed.first == Status::pass && !verified &&
      verified.absence().reason != Reason::not_supported) {
    return {Status::info,
            speed.second + ", but the answer was not checked: " + verified.absence().detail};
  }
  return speed;
}

}  // namespace

void set_limit(RunReport& run, const Reading<workloads::Limit>& limit,
               const Reading<workloads::PassMarks>& marks, const Wording& wording) {
  const Reading<double>& figure = run.results.figure();
  run.expected = limit.then([&](const workloads::Limit& most) -> Reading<Expected> {
    if (most.is_floor) {
      return Expected{.value = most.value,
                      .source = most.source,
                      .marks = workloads::PassMarks{100, std::nullopt},
                      .floor = true};
    }
    if (figure.value_or(0) <= most.slack * most.value) {
      return Expected{.value = most.value,
                      .source = most.source,
                      .marks = most.marks ? Reading<workloads::PassMarks>(*most.marks) : marks};
    }
    return Absence{Reason::malformed, fmt::format("it is faster than {} allows ({}); {}",
                                                  wording.limit, most.source, wording.too_fast)};
  });
  run.results.percent_of_peak = figure.then([&](double value) {
    return run.expected.then([&](const Expected& most) -> Reading<double> {
      if (most.is_floor())
        return Absence{Reason::not_applicable, "it is held to a floor, not a limit"};
      return 100 * value / most.value;
    });
  });
}

void allow_for_cpu_wait(RunReport& run) {
  if (!run.expected || !run.expected->marks) return;
  const double due = run.expected->marks->warn_below_percent;
  if (const auto wait = wait_behind(run.conditions.cpu_wait, share_of_expected(run), due))
    run.causes.push_back(*wait);
}

void judge(RunReport& run, const Wording& wording) {
  run.noisy = run.noisy || cause_from(run, Origin::sharing) != nullptr;
  std::tie(run.status, run.summary) = judge_run(run, wording);
  run.score = score_of(run.results, run.conditions);
}

void add_cause(RunReport& run, const Cause& cause) {
  run.causes.push_back(cause);
  std::tie(run.status, run.summary) = with_cause({run.status, run.summary}, cause, run.interrupted);
}

void mark_failed(RunReport& run, const std::string& why) {
  withdraw_figures(run.results, {Reason::failed, why});
  judge(run);
}

void mark_wrong(RunReport& run, const std::string& why) {
  withdraw_figures(run.results, {Reason::failed, "the answer was wrong"});
  run.results.verified = false;
  judge(run);
  run.summary = why;
}

void mark_blocked(RunReport& run, const Finding& cause) {
  withdraw_figures(run.results, {Reason::not_applicable, "it could not start"});
  judge(run);
  add_cause(run, workloads::cause_of(cause));
}

RunReport assess(const workloads::Plan& plan, const Measurement& measurement) {
  RunReport run{.name = plan.title,
                .interrupted = measurement.interrupted,
                .duration_secs = measurement.seconds,
                .results = results_of(plan, measurement),
                .conditions = measurement.observation.conditions};
  for (const Finding& finding : measurement.observation.findings) {
    run.causes.push_back(workloads::cause_of(finding));
  }
  // Unsteadiness can excuse a median. It cannot excuse the mean rate of storage or a network,
  // whose stalls are part of the figure.
  run.noisy = run.results.spread_percent.value_or(0) > kNoisySpreadPercent;
  set_limit(run, measurement.observation.limit, plan.marks);
  judge(run);
  if (measurement.error) mark_wrong(run, "wrong result: " + *measurement.error);
  if (run.results.latency_ms && !measurement.steps.empty()) {
    run.operations = operations_of(plan.steps, measurement.steps.typical());
  }
  return run;
}

}  // namespace warpt
