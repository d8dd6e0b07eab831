#include "features/stress/load_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "core/units.h"
#include "documents/unproven.h"
#include "probes/memory.h"
#include "sys/interrupt.h"
#include "telemetry/sample.h"

namespace warpt::stress {
namespace {

// Ticks come from a thread that does nothing else, so silence means that the process is not run.
constexpr double kSilenceSeconds = 10;

// The share of the time between two tallies that went on the work that the rate counts.
double rated_share(const DeviceTally& before, const DeviceTally& after) {
  const double unrated = after.unrated_cpu_seconds - before.unrated_cpu_seconds;
  return unrated > 0 ? 1 - unrated / (after.cpu_seconds - before.cpu_seconds) : 1;
}

}  // namespace

LoadLog::LoadLog(std::string target, const Load& load, double duration_seconds,
                 std::size_t most_points)
    : target_(std::move(target)),
      load_(load),
      duration_seconds_(duration_seconds),
      oom_kills_before_(probes::count_oom_kills(sys::Root())),
      worker_(load.start()),
      devices_(load.devices.size(), Device{History(most_points)}) {
  tick_.devices.resize(devices_.size());
  LoadSetup setup{.name = load.name, .duration_seconds = duration_seconds};
  for (const LoadDevice& device : load.devices) setup.devices.push_back(device.name);
  worker_->send(setup);
  worker_->silence().patience_seconds = kSilenceSeconds;
}

void LoadLog::poll() {
  if (!running()) return;
  for (const Message& message : worker_->receive<Message>()) {
    if (message.note) add_note(*message.note);
    if (message.error) errors_.emplace_back(*message.error).target = target_;
    if (message.checksum) checksums_.push_back(*message.checksum);
    if (message.tick) receive(*message.tick);
  }
  if (sys::interrupted()) {
    cut_short_ = true;
    worker_->stop(load_.grace_seconds.value_or(sys::Worker::kGraceSeconds));
  }
  if (!running()) return explain_ending();
  // A driver may hang as its process ends, which takes nothing from a load that has finished.
  if (tick_.last) return worker_->stop(0);
  if (!hung_ && find_hang()) {
    hung_ = cut_short_ = true;
    worker_->stop(0);
  }
}

void LoadLog::receive(const Tick& tick) {
  // What follows the end is a last verification and tidying up, at another pace.
  if (!tick.last && tick.loaded_seconds() <= duration_seconds_) {
    cores_used_ = tick.cpu_seconds / tick.time;
    for (std::size_t i = 0; i < devices_.size(); ++i) advance(i, tick.devices.at(i));
  }
  tick_ = tick;
}

// A point spans whole units of work, so that long units do not make a steady rate look uneven.
void LoadLog::advance(std::size_t index, const DeviceTally& tally) {
  Device& device = devices_[index];
  const DeviceTally& before = this->tally(index);
  const double span = tally.until - std::max(before.until, tally.since);
  if (span <= 0) return;
  StressPoint point{tally.until, span, std::nullopt, tally.gauges,
                    before.phase ? before.phase : tally.phase};
  const double seconds = tally.phase ? tally.device_seconds - before.device_seconds
                                     : span * rated_share(before, tally);
  if (seconds > 0) point.rate = (tally.work - before.work) / seconds;
  point.telemetry.insert(device.sampled.begin(), device.sampled.end());
  if (load_.devices[index].works_on_cpu) {
    point.telemetry[kCpuTimeKey] = 100 * (tally.cpu_seconds - before.cpu_seconds) / span;
  }
  device.history.add(point);
  device.latest = std::move(point);
}

void LoadLog::observe(const Sample& sample) {
  for (std::size_t i = 0; i < devices_.size(); ++i) {
    if (load_.devices[i].telemetry) devices_[i].sampled = load_.devices[i].telemetry(sample);
  }
  if (!running() || worker_->asked_to_stop() || !load_.stop_if) return;
  // Time that a device spent throttled is counted from this, so it covers only time under load.
  const double loaded = std::min(tick_.loaded_seconds(), duration_seconds_);
  Sample under_load = sample;
  under_load.interval_seconds = loaded - std::exchange(observed_seconds_, loaded);
  if (const std::optional<Finding> reason = load_.stop_if(under_load)) {
    add_note(*reason);
    cut_short_ = true;
    worker_->stop(load_.patience_seconds);
  }
}

void LoadLog::add_error(StressErrorKind kind, const std::string& device,
                        const std::string& summary) {
  errors_.push_back({kind, target_, device, sys::running_time() - started_at_, summary});
}

void LoadLog::add_note(Finding finding) {
  if (finding.target.empty()) finding.target = load_.name;
  notes_.push_back(std::move(finding));
}

double LoadLog::quiet_seconds(std::size_t device) const {
  return tick_.time - tally(device).alive_at + worker_->silence().seconds();
}

bool LoadLog::find_hang() {
  std::vector<std::size_t> stuck;
  for (std::size_t i = 0; i < devices_.size(); ++i) {
    if (tick_.time - tally(i).alive_at > load_.patience_seconds) stuck.push_back(i);
  }
  // After the end, a device that is quiet may only be waiting for the others to finish.
  if (progress() > 1 && stuck.size() < devices_.size()) return false;
  const std::string summary = "no progress for " + format_duration(load_.patience_seconds);
  if (stuck.size() > 1 && stuck.size() == devices_.size()) {
    add_error(StressErrorKind::hang, load_.name, summary);
    return true;
  }
  for (const std::size_t i : stuck)
    add_error(StressErrorKind::hang, load_.devices[i].name, summary);
  return !stuck.empty();
}

void LoadLog::explain_ending() {
  const sys::ProcessResult& result = worker_->result();
  if (tick_.time == 0 && worker_->error()) throw Error(*worker_->error());
  if (!tick_.last && result.ending == sys::Ending::timed_out) {
    return add_error(StressErrorKind::hang, load_.name,
                     "its process did not answer for " + format_duration(kSilenceSeconds));
  }
  if (!tick_.last && result.ending != sys::Ending::cancelled && !result.succeeded()) {
    const bool killed = result.ending == sys::Ending::signalled && result.code == SIGKILL;
    const bool for_memory =
        oom_kills_before_ && probes::count_oom_kills(sys::Root()).value_or(0) > *oom_kills_before_;
    return add_error(StressErrorKind::crash, load_.name,
                     !killed      ? "its process " + result.describe()
                     : for_memory ? "its process was killed, and the kernel ran out of memory"
                                  : "its process was killed from outside (SIGKILL)");
  }
  const auto excuses = [](const Finding& note) {
    return note.id == kCutShortByPause || is_unloaded_accelerator(note) || note.id == kInUse;
  };
  if (cut_short_ || std::ranges::any_of(notes_, excuses)) return;
  for (std::size_t i = 0; i < devices_.size(); ++i) {
    if (tally(i).has_worked) continue;
    add_error(StressErrorKind::no_work, load_.devices[i].name, "no work was done");
  }
  if (progress() < 1 && errors_.empty()) {
    add_error(StressErrorKind::crash, load_.name, "its process stopped before the time was up");
  }
}

StressDevice LoadLog::summary_of(std::size_t index) const {
  const LoadDevice& planned = load_.devices[index];
  const Device& device = devices_[index];
  const DeviceTally& tally = this->tally(index);
  StressDevice summary{.name = planned.name,
                       .target = target_,
                       .description = planned.description,
                       .rate_unit = planned.rate_unit,
                       .rate = Absence{Reason::not_measured, "it finished no work"},
                       .loaded_seconds = std::max(0.0, tally.until - tick_.ready_at.value_or(0)),
                       .telemetry = device.history.extents(),
                       .history = device.history.points()};
  const double seconds =
      tally.phase ? tally.device_seconds : (tally.until - tally.since) * rated_share({}, tally);
  if (seconds > 0) summary.rate = device.history.mean_rate().value_or(tally.work / seconds);
  // A load that dies between ticks has described errors that it has not yet counted.
  const auto described = std::ranges::count_if(errors_, [&planned](const StressError& error) {
    return error.kind == StressErrorKind::wrong_result && error.device == planned.name;
  });
  summary.wrong_results = std::max<std::uint64_t>(tally.wrong_results, described);
  for (const TaskChecksum& checksum : checksums_) {
    if (checksum.device != planned.name || checksum.round > 0) continue;
    if (!summary.checksums) summary.checksums.emplace();
    (*summary.checksums)[checksum.task] = checksum.value;
  }
  return summary;
}

}  // namespace warpt::stress
