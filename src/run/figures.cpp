#include "run/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace warpt {
namespace {

using workloads::Headline;

std::optional<Absence> why_no_figures(const Measurement& measurement) {
  if (measurement.error) return Absence{Reason::failed, "the answer was wrong"};
  if (measurement.samples.empty()) return run_interrupted();
  const auto timed = [](double seconds) { return seconds > 0 && std::isfinite(seconds); };
  if (std::ranges::all_of(measurement.samples, timed)) return std::nullopt;
  return Absence{Reason::failed, "the timer gave no time for the work"};
}

Reading<bool> was_verified(const Measurement& measurement) {
  if (measurement.checked || measurement.error) return !measurement.error;
  if (measurement.interrupted) return run_interrupted();
  return Absence{Reason::not_measured, "checking it this often would slow the load"};
}

}  // namespace

Absence counts_no(const char* what) {
  return {Reason::not_applicable, std::string("it counts no ") + what};
}

double headline_work(const workloads::Plan& plan) {
  if (plan.headline == Headline::gflops) return plan.work.flops;
  return plan.headline == Headline::bandwidth_gbs ? plan.work.bytes : plan.work.dependent_steps;
}

RunResults results_of(const workloads::Plan& plan, const Measurement& measurement) {
  const std::vector<double>& samples = measurement.samples;
  const workloads::Work& work = plan.work;
  RunResults results{.headline = plan.headline, .samples = samples.size()};
  if (work.flops == 0) results.gflops = counts_no("arithmetic");
  if (work.bytes == 0) results.bandwidth_gbs = counts_no("bytes");
  if (work.dependent_steps == 0) results.latency_ns = counts_no("dependent steps");
  const auto why_not = why_no_figures(measurement);
  if (why_not) withdraw_figures(results, *why_not);
  results.verified = was_verified(measurement);
  if (why_not) return results;

  const double nanoseconds = 1e9 * median(samples);
  if (work.flops > 0) results.gflops = work.flops / nanoseconds;
  if (work.bytes > 0) results.bandwidth_gbs = work.bytes / nanoseconds;
  if (work.dependent_steps > 0) results.latency_ns = nanoseconds / work.dependent_steps;
  if (work.tokens > 0) results.tokens_per_sec = 1e9 * work.tokens / nanoseconds;
  results.throughput_ops_sec = 1 / mean(samples);
  Reading<double> deviation = Absence{Reason::not_measured, "there was time for only one sample"};
  results.spread_percent = results.error_percent = deviation;
  if (samples.size() > 1) {
    deviation = standard_deviation(samples);
    add_spread(results, samples, Average::median);
  }
  results.latency_ms =
      iteration_times(mean(samples), deviation, [&](double at) { return quantile(samples, at); });
  if (measurement.checksum) results.checksum = fmt::format("{:016x}", *measurement.checksum);
  return results;
}

void withdraw_figures(RunResults& results, const Absence& why) {
  const auto withdraw = [&why](auto& figure, bool is_headline = false) {
    const Reason reason = figure.absence().reason;
    const bool never_had =
        !figure && (reason == Reason::not_applicable || reason == Reason::not_supported);
    if (is_headline || !never_had) figure = why;
  };
  withdraw(results.gflops, results.headline == Headline::gflops);
  withdraw(results.bandwidth_gbs, results.headline == Headline::bandwidth_gbs);
  withdraw(results.latency_ns, results.headline == Headline::latency_ns);
  withdraw(results.percent_of_peak);
  withdraw(results.throughput_ops_sec);
  withdraw(results.latency_ms);
  withdraw(results.spread_percent);
  withdraw(results.error_percent);
  withdraw(results.verified);
  results.tokens_per_sec.reset();
  results.checksum.reset();
  results.steady = false;
}

IterationTimes iteration_times(double mean, const Reading<double>& standard_deviation,
                               const std::function<double(double)>& quantile) {
  return {.mean = 1e3 * mean,
          .min = 1e3 * quantile(0),
          .p50 = 1e3 * quantile(0.5),
          .p95 = 1e3 * quantile(0.95),
          .p99 = 1e3 * quantile(0.99),
          .max = 1e3 * quantile(1),
          .cv_percent = standard_deviation.map([mean](double by) { return 100 * by / mean; })};
}

void add_spread(RunResults& results, const std::vector<double>& samples, Average average) {
  const double middle = median(samples);
  results.spread_percent = 100 * robust_deviation(samples) / middle;
  results.error_percent =
      100 * (average == Average::median ? error_of_median(samples) / middle
                                        : error_of_mean(samples) / mean(samples));
  results.steady = is_steady(samples);
}

}  // namespace warpt
