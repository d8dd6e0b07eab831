#include "documents/saved/figures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/checksum.h"
#include "core/statistics.h"
#include "core/text.h"
#include "core/units.h"
#include "documents/saved/excerpts.h"
#include "documents/stress.h"
#include "format/tree.h"
#include "workloads/traits.h"

namespace warpt {
namespace {

using format::Tree;
using workloads::Headline;

constexpr const char* kGflops = "GFLOP/s";
constexpr const char* kGbs = "GB/s";
constexpr const char* kNanoseconds = "ns";
constexpr const char* kMicroseconds = "us";

bool is_figure(double value) { return value > 0 && std::isfinite(value); }

// Words that need no quotes in a shell, with slashes between.
std::string path_of(const std::vector<std::string>& pieces) {
  std::vector<std::string> kept;
  for (const std::string& piece : pieces) {
    std::string plain = lower(piece);
    const auto is_odd = [](unsigned char c) { return !std::isalnum(c) && c != '.' && c != '+'; };
    std::ranges::replace_if(plain, is_odd, ' ');
    const std::vector<std::string_view> parts = words(plain);
    if (!parts.empty()) kept.push_back(fmt::format("{}", fmt::join(parts, "-")));
  }
  return join(kept, "/");
}

void offer(Figure& figure, const char* unit, double value) {
  if (is_figure(value)) figure.also[unit] = value;
}

std::optional<double> known(const Reading<double>& reading) {
  return reading && *reading >= 0 ? std::optional(*reading) : std::nullopt;
}

FigureSubject subject_of(const RunReport& run) {
  const RunSetup& setup = run.benchmark;
  return {.workload = lower(setup.workload),
          .variant = setup.variant.value_or(""),
          .precision = setup.precision ? name_of(*setup.precision) : "",
          .backend = lower(setup.backend),
          .size = setup.size,
          .shape = setup.shape.value_or(std::vector<std::uint64_t>()),
          .hardware = setup.device ? setup.device->name : run.system.cpu.value_or(""),
          .engine = setup.engine,
          .threads = setup.threads};
}

// The file system or store that a run was on, and how it was used. Any folder of one file system is
// as fast as another.
std::vector<std::string> storage_of(const RunReport& run) {
  if (!run.storage) return {};
  const StorageRun& storage = *run.storage;
  if (!storage.mount) return {storage.path};
  const std::string& place = storage.mount->mount_point;
  return {place == "/" ? "root" : place, storage.direct_io ? "direct" : "buffered",
          fmt::format("depth {}", storage.queue_depth)};
}

// Another peer, port or number of streams is other work.
std::string route_of(const RunReport& run) {
  if (const auto& group = run.collective) {
    return fmt::format("{} ranks {} hosts {}", group->ranks, group->hosts, join(group->adapters));
  }
  if (!run.network) return "";
  return fmt::format("{} to {} {}", run.network->local.interface.value_or(""),
                     run.network->peer.host, counted(run.network->streams, "stream"));
}

// Whether the user chose a run's size, or warpt fitted it to the device's speed or free memory.
enum class Size { chosen, fitted };

// A suite of one workload compares backends or devices, at a size that they share.
Size size_in(const SuiteReport& suite, const RunReport& run) {
  const auto is_other_work = [&run](const RunReport& other) {
    return other.benchmark.workload != run.benchmark.workload;
  };
  const bool fitted = run.benchmark.device && std::ranges::any_of(suite.runs, is_other_work);
  return fitted ? Size::fitted : Size::chosen;
}

void name(Figure& figure, const RunReport& run, Size size) {
  const FigureSubject& subject = figure.subject;
  const auto& gpu = run.benchmark.device;
  const std::string title = run.name.empty() ? subject.workload : run.name;
  const std::string threads = subject.threads ? counted(*subject.threads, "thread") : "";
  const std::string part = gpu ? gpu->label : run.storage || run.network ? "" : threads;
  const auto& node = run.benchmark.numa_node;
  const std::string peers =
      node ? fmt::format("node {}", *node)
           : join(run.benchmark.peers.value_or(std::vector<std::string>()), "+");
  // `peak` sizes itself by its threads, and its rate does not depend on that.
  const bool is_peak =
      workloads::traits_of(subject.workload).measures == workloads::Measures::peak_arithmetic;
  const std::string extent = is_peak ? "" : extent_of(subject);
  // A GPU's engine names its library's version, whose effect the history is there to show.
  const std::string engine = gpu ? "" : subject.engine;
  const std::string level = run.benchmark.memory_level.value_or("");
  // Arrays that are meant to overflow the caches shrink when memory is short.
  const bool in_dram = level == "DRAM" && subject.shape.empty();
  const std::string fixed_extent = in_dram ? level : size == Size::fitted ? "" : extent;
  if (in_dram) figure.data_bytes = subject.size * sizeof(float);
  if (run.storage) figure.data_bytes = run.storage->data_bytes;

  figure.name = part.empty() ? title : title + ", " + part;
  std::vector<std::string> pieces{subject.workload,
                                  subject.variant,
                                  subject.precision,
                                  fixed_extent,
                                  subject.backend,
                                  engine,
                                  part,
                                  peers,
                                  route_of(run)};
  std::ranges::move(storage_of(run), std::back_inserter(pieces));
  figure.fingerprint = path_of(pieces);
  figure.role =
      path_of({subject.workload, subject.variant, subject.precision, level.empty() ? extent : level,
               gpu || subject.threads == 1 ? part : "", peers});
}

std::vector<Figure> figures_of(const SuiteReport& suite) {
  std::vector<Figure> figures;
  for (const RunReport& run : suite.runs) {
    if (auto figure = figure_of(run, suite)) figures.push_back(std::move(*figure));
  }
  return figures;
}

// A CPU's threads make one figure, their sum; every other device has its own.
std::vector<Figure> figures_of(const StressReport& report) {
  std::vector<Figure> figures;
  Map<std::vector<const StressDevice*>> parts;
  for (const StressDevice& device : report.devices) {
    parts[device.target == "cpu" ? device.target : device.name].push_back(&device);
  }
  for (const auto& [part, devices] : parts) {
    Figure figure{
        .name = "stress " + part,
        .fingerprint = path_of({"stress", part, join(report.targets, "+"),
                                devices.size() > 1 ? counted(devices.size(), "thread") : ""}),
        .role = path_of({"stress", part, join(report.targets, "+")}),
        .subject = {.workload = "stress", .variant = part},
        .unit = devices.front()->rate_unit,
        .noisy = report.noisy,
        .interrupted = report.interrupted};
    std::vector<double> rates(devices.front()->history.size());
    for (const StressDevice* device : devices) {
      figure.value += device->wrong_results == 0 ? device->rate.value_or(NAN) : NAN;
      rates.resize(std::min(rates.size(), device->history.size()));
      for (std::size_t i = 0; i < rates.size(); ++i)
        rates[i] += device->history[i].rate.value_or(NAN);
    }
    std::erase_if(rates, [](double rate) { return !is_figure(rate); });
    figure.samples = rates.size();
    if (rates.size() > 1) {
      figure.spread_percent = 100 * robust_deviation(rates) / median(rates);
      figure.best_ratio = std::max(1.0, std::ranges::max(rates) / figure.value);
      figure.error_percent = 100 * error_of_median(rates) / median(rates);
    }
    if (is_figure(figure.value)) figures.push_back(std::move(figure));
  }
  return figures;
}

std::optional<Figure> figure_of(const ProfileExcerpt& profile) {
  if (profile.run) return figure_of(*profile.run);
  // The time that a command took to fail says nothing of its speed.
  if (profile.command && profile.command->exit_status != 0) return std::nullopt;
  const auto& [mean_us, samples, deviation_us] = profile.timing;
  Figure figure{
      .name = profile.kernel.name.empty() ? "profile" : profile.kernel.name,
      .subject = {.workload = lower(profile.kernel.name),
                  .hardware = profile.hardware.gpu.or_else(profile.hardware.cpu).value_or("")},
      .samples = samples,
      .interrupted = profile.interrupted};
  const std::vector<std::uint64_t>& dimensions = profile.kernel.dimensions;
  if (dimensions.size() == 1) figure.subject.size = dimensions.front();
  if (dimensions.size() > 1) figure.subject.shape = dimensions;
  offer(figure, kMicroseconds, mean_us.value_or(0));
  offer(figure, kGflops, 1e3 * profile.throughput.tflops.value_or(0));
  offer(figure, kGflops, profile.throughput.gflops.value_or(0));
  offer(figure, kGbs, profile.throughput.bandwidth_gbps.value_or(0));
  if (samples > 1 && known(deviation_us) && is_figure(mean_us.value_or(0))) {
    figure.spread_percent = 100 * *deviation_us / *mean_us;
    figure.error_percent = *figure.spread_percent / std::sqrt(samples);
    figure.noisy = *figure.spread_percent > 10;
  }
  if (profile.command && !profile.command->arguments.empty()) {
    const std::string line = join(profile.command->arguments, std::string(1, '\0'));
    figure.subject.variant =
        fmt::format("{:08x}", checksum_of(std::as_bytes(std::span(line))) >> 32);
    figure.name = join(profile.command->arguments, " ");
    const std::vector<double>& runs = profile.command->runs_us;
    if (runs.size() > 1 && is_figure(std::ranges::min(runs))) {
      figure.best_ratio = mean_us.value_or(0) / std::ranges::min(runs);
    }
  }
  const FigureSubject& subject = figure.subject;
  figure.fingerprint = figure.role =
      path_of({"profile", subject.workload, subject.variant, extent_of(subject)});
  for (const char* unit : {kMicroseconds, kGflops, kGbs}) {
    if (auto found = in_unit(figure, unit)) return found;
  }
  return std::nullopt;
}

std::optional<Figure> figure_of(const TrainExcerpt& run) {
  if (!is_figure(run.images_per_second.value_or(0))) return std::nullopt;
  const std::string devices = counted(run.devices.size(), "device");
  const std::string batch = fmt::format("batch {}", run.batch);
  // A quick run takes a smaller batch on a slower machine.
  const std::string fixed_batch = run.quick ? "" : batch;
  return Figure{.name = fmt::format("train {} {}, {}", run.model, run.precision, batch),
                .fingerprint = path_of({"train", run.model, run.precision, fixed_batch, run.backend,
                                        devices, run.quick ? "quick" : ""}),
                .role = path_of({"train", run.model, run.precision}),
                .subject = {.workload = "train",
                            .variant = run.model,
                            .precision = run.precision,
                            .backend = run.backend},
                .value = *run.images_per_second,
                .unit = "images/s",
                .samples = 1,
                .interrupted = run.interrupted};
}

std::vector<Figure> listed(std::optional<Figure> figure) {
  return figure ? std::vector{std::move(*figure)} : std::vector<Figure>();
}

}  // namespace

std::string extent_of(const FigureSubject& subject) {
  if (!subject.shape.empty()) return fmt::format("{}", fmt::join(subject.shape, "x"));
  return subject.size > 0 ? std::to_string(subject.size) : "";
}

bool is_same_work(const FigureSubject& a, const FigureSubject& b) {
  const auto agree = [](const auto& x, const auto& y) { return x.empty() || y.empty() || x == y; };
  // cgp names kernels, such as gemm_cta_wmma_fp16.
  const auto names = [](const FigureSubject& kernel, const FigureSubject& run) {
    return kernel.backend.empty() &&
           std::ranges::count(split(kernel.workload, '_'), run.workload) > 0;
  };
  const bool same_size = !a.shape.empty() && !b.shape.empty()
                             ? a.shape == b.shape
                             : a.size == 0 || b.size == 0 || a.size == b.size;
  return (agree(a.workload, b.workload) || names(a, b) || names(b, a)) && same_size &&
         agree(a.variant, b.variant) && agree(a.precision, b.precision);
}

std::optional<Figure> in_unit(Figure figure, const std::string& unit) {
  if (figure.unit == unit) return figure;
  if (!figure.also.contains(unit)) return std::nullopt;
  figure.value = figure.also.at(unit);
  figure.unit = unit;
  figure.lower_is_better = unit == kNanoseconds || unit == kMicroseconds;
  return figure;
}

std::optional<Figure> figure_of(const RunReport& run) {
  const RunResults& results = run.results;
  if (results.verified.is(false)) return std::nullopt;
  Figure figure{.subject = subject_of(run),
                .samples = results.samples,
                .spread_percent = known(results.spread_percent),
                .error_percent = known(results.error_percent),
                .noisy = run.noisy,
                .steady = results.steady,
                .interrupted = run.interrupted};
  name(figure, run, Size::chosen);
  offer(figure, kGflops, results.gflops.value_or(0));
  offer(figure, kGbs, results.bandwidth_gbs.value_or(0));
  offer(figure, kNanoseconds, results.latency_ns.value_or(0));
  if (const auto& times = results.latency_ms) {
    offer(figure, kMicroseconds, 1e3 * times->p50);
    // The times of storage and network runs are of single requests, not samples of the figure.
    if (!run.storage && !run.network && is_figure(times->p50 / times->min)) {
      figure.best_ratio = times->p50 / times->min;
    }
    // cbtop gives a count of iterations and their variation, and no more.
    if (results.samples == 0 && run.benchmark.iterations > 1) {
      figure.samples = run.benchmark.iterations;
      figure.spread_percent = known(times->cv_percent);
      figure.steady = true;
    }
  }
  if (figure.spread_percent && !figure.error_percent && figure.samples > 1) {
    const double independent = std::min<double>(figure.samples, kStretches);
    figure.error_percent = *figure.spread_percent / std::sqrt(independent);
  }
  const Headline headline = results.headline;
  return in_unit(figure, headline == Headline::gflops          ? kGflops
                         : headline == Headline::bandwidth_gbs ? kGbs
                                                               : kNanoseconds);
}

std::optional<Figure> figure_of(const RunReport& run, const SuiteReport& suite) {
  std::optional<Figure> figure = figure_of(run);
  if (figure) name(*figure, run, size_in(suite, run));
  return figure;
}

std::vector<Figure> figures_in(const Tree& document, std::string_view kind) {
  if (kind == "run") return listed(figure_of(format::from_tree<RunReport>(document)));
  if (kind == "suite") return figures_of(format::from_tree<SuiteReport>(document));
  if (kind == "stress") return figures_of(format::from_tree<StressReport>(document));
  if (kind == "train") return listed(figure_of(format::from_tree<TrainExcerpt>(document)));
  if (kind == "profile") return listed(figure_of(format::from_tree<ProfileExcerpt>(document)));
  std::vector<Figure> figures;
  for (const auto& [key, part] : {std::pair{"benchmark", "suite"}, {"stress", "stress"}}) {
    if (kind != "validate" || !document.contains(key) || document[key].is_null()) continue;
    std::ranges::move(figures_in(document[key], part), std::back_inserter(figures));
  }
  return figures;
}

}  // namespace warpt
