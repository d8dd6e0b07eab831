#include "telemetry/cpu_time.h"

#include <fmt/format.h>

#include <cmath>

namespace warpt::telemetry {
namespace {

constexpr double kNotablePercent = 5;
constexpr double kStealWarnPercent = 10, kNotableOtherWorkPercent = 10;
// A quota can run out in a period and still lose only a moment of it.
constexpr double kQuotaWarnPercent = 25;

Status status_of_loss(double percent, double warn_percent) {
  if (percent >= warn_percent) return Status::warn;
  return percent > kNotablePercent ? Status::info : Status::pass;
}

double rounding_percent(double seconds) {
  return seconds > 0 ? 100 * kCpuTickSeconds / seconds : 0;
}

}  // namespace

Finding judge_steal(double percent, const std::string& whole, double seconds) {
  Finding finding{.id = "cpu.steal",
                  .status = status_of_loss(percent - rounding_percent(seconds), kStealWarnPercent),
                  .summary = fmt::format("the hypervisor took {:g}% of {}",
                                         std::round(10 * percent) / 10, whole)};
  if (finding.status == Status::pass) return finding;
  finding.fix =
      "The host is shared or out of burst credit. Move to another instance, or to one with "
      "dedicated cores.";
  return finding;
}

Finding judge_other_work(double percent, const std::string& whole, double seconds) {
  // The figure is a difference of two counts of ticks.
  const bool notable = percent - 2 * rounding_percent(seconds) >= kNotableOtherWorkPercent;
  return {.id = "cpu.neighbour",
          .status = notable ? Status::info : Status::pass,
          .summary = fmt::format("other processes took {:.0f}% of {}", percent, whole),
          .fix = notable ? "stop them, or keep warpt off that CPU with taskset" : ""};
}

Finding judge_quota(double percent) {
  Finding finding{.id = "cpu.quota",
                  .status = status_of_loss(percent, kQuotaWarnPercent),
                  .summary = fmt::format("the CPU quota ran out in {:.0f}% of periods", percent)};
  if (finding.status == Status::pass) return finding;
  finding.fix = "Raise the container's CPU limit, or run fewer threads and loader workers.";
  return finding;
}

}  // namespace warpt::telemetry
