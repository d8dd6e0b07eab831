#include "features/fleet/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "workloads/traits.h"

namespace warpt::fleet {
namespace {

using workloads::Headline;

// The median's standard error over the mean's, for normal samples.
constexpr double kMedianError = 1.25;

template <class T>
float or_nan(const Reading<T>& value) {
  return value ? static_cast<float>(*value) : NAN;
}

bool is_usable(double figure) { return figure > 1e-30 && figure < 1e30; }

std::string subject_of(const RunReport& run) {
  using workloads::Measures;
  const RunSetup& setup = run.benchmark;
  if (setup.device) return "gpu";
  if (run.storage && !run.storage->endpoint) return "storage";
  if (!workloads::runs_on_cpu(setup.backend)) return lower(setup.backend);
  const Measures measures = workloads::traits_of(setup.workload).measures;
  return measures == Measures::memory_bandwidth || measures == Measures::latency ? "memory" : "cpu";
}

Circumstances circumstances_of(const workloads::Conditions& conditions) {
  const auto& gpu = conditions.gpu;
  if (!gpu) return {.clock_mhz = or_nan(conditions.clock_mhz)};
  return {.clock_mhz = or_nan(conditions.clock_mhz),
          .memory_clock_mhz = or_nan(gpu->memory_clock_mhz),
          .celsius = or_nan(gpu->temperature_celsius),
          .power_limit_watts = or_nan(gpu->power_limit_watts),
          .pcie_generation = or_nan(gpu->pcie_generation),
          .pcie_width = or_nan(gpu->pcie_width)};
}

}  // namespace

Metric metric_of(const RunReport& run) {
  const RunSetup& setup = run.benchmark;
  const Headline headline = run.results.headline;
  const workloads::Traits& traits = workloads::traits_of(setup.workload);
  Metric metric{.title = setup.device ? "GPU " + run.name : run.name,
                .subject = subject_of(run),
                .setup = setup.device ? setup.engine + " on " + setup.device->name : setup.engine,
                .workload = setup.workload,
                .precision = setup.precision ? name_of(*setup.precision) : "",
                .is_latency = headline == Headline::latency_ns,
                .is_link = traits.is_link() || (setup.peers && !setup.peers->empty()),
                .is_main_memory_triad = setup.variant == "triad" && !setup.numa_node &&
                                        (setup.device || setup.memory_level == "DRAM")};
  if (traits.span == workloads::Span::pair) metric.title = "GPU to GPU copy";
  if (metric.subject == "cpu") metric.title = "CPU " + metric.title;
  if (run.storage) {
    metric.title += " in " + run.storage->path;
    metric.setup += run.storage->direct_io ? "" : ", buffered";
  }
  if (setup.threads) metric.title += ", " + counted(*setup.threads, "thread");
  metric.unit = metric.is_latency ? "ns" : headline == Headline::gflops ? "GFLOP/s" : "GB/s";
  return metric;
}

std::string device_of(const RunReport& run) {
  const RunSetup& setup = run.benchmark;
  if (!setup.device) return subject_of(run);
  if (!setup.peers || setup.peers->empty()) return setup.device->label;
  return setup.peers->size() > 1 ? "gpu" : setup.device->label + ">" + setup.peers->front();
}

std::optional<Figure> comparable_figure(const RunReport& run, Pools& pools) {
  const RunResults& results = run.results;
  const double value = results.figure().value_or(0);
  const bool emulated = run.benchmark.device && run.benchmark.device->software;
  if (!is_usable(value) || run.interrupted || emulated) return std::nullopt;
  const double spread = results.spread_percent.value_or(0) / 100;
  const double samples = std::max(static_cast<double>(results.samples), 1.0);
  Figure figure{.metric = pools.metrics.keep(metric_of(run)),
                .device = pools.devices.keep(device_of(run)),
                .value = value,
                .spread = static_cast<float>(spread),
                .error = static_cast<float>(results.error_percent
                                                ? *results.error_percent / 100
                                                : kMedianError * spread / std::sqrt(samples)),
                .unsteady = run.noisy,
                .status = results.verified.is(false) ? Status::fail : run.status,
                .seconds = static_cast<float>(run.duration_secs),
                .size = static_cast<float>(run.benchmark.size),
                .during = circumstances_of(run.conditions)};
  if (run.noisy && results.latency_ms && results.latency_ms->min > 0) {
    figure.best_gain = static_cast<float>(results.latency_ms->p50 / results.latency_ms->min);
  }
  for (const workloads::Cause& cause : run.causes) {
    if (figure.disturbed) break;
    figure.disturbed = cause.origin == workloads::Origin::sharing;
    if (figure.disturbed || !figure.seen) {
      figure.seen = pools.explanations.keep({cause.summary, cause.fix});
    }
  }
  return figure;
}

// A host's own load is sized by its free memory and cores, so only the GPUs' rates are comparable.
std::vector<Figure> comparable_figures(const StressReport& stress, Pools& pools) {
  std::vector<Figure> figures;
  for (const StressDevice& device : stress.devices) {
    if (device.target != "gpu" || !is_usable(device.rate.value_or(0)) || stress.interrupted)
      continue;
    const auto mean_of = [&device](const char* key) {
      const auto found = device.telemetry.find(key);
      return found == device.telemetry.end() ? NAN : static_cast<float>(found->second.mean);
    };
    const Metric metric{.title = fmt::format("GPU stress for {:g} s", stress.duration_seconds),
                        .subject = "gpu",
                        .setup = device.description,
                        .unit = device.rate_unit,
                        .workload = "Stress"};
    figures.push_back(Figure{.metric = pools.metrics.keep(metric),
                             .device = pools.devices.keep(device.name),
                             .value = *device.rate,
                             .disturbed = mean_of(stress::kReducedKey) > 0,
                             .status = Status::pass,
                             .during = {.clock_mhz = mean_of(stress::kClockKey),
                                        .celsius = mean_of(stress::kTemperatureKey)}});
  }
  return figures;
}

}  // namespace warpt::fleet
