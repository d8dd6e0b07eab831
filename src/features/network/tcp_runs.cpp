#include <algorithm>

#include "core/error.h"
#include "features/network/runs.h"
#include "run/figures.h"
#include "run/judge.h"
#include "sys/clock.h"
#include "sys/interrupt.h"

namespace warpt::network {
namespace {

using workloads::Headline;

constexpr double kPollSeconds = 0.1;
constexpr double kMostSlices = 1000;
// TCP's window takes some round trips to open.
constexpr double kWarmUpShare = 0.2, kLongestWarmUpSeconds = 1;
// The samples are times for this much data.
constexpr double kIterationBytes = 1e6;

// What the two ends counted between the warm-up and the end.
struct Traffic {
  Tallies first, last;
  std::vector<double> slices;  // seconds for kIterationBytes
  std::vector<double> round_trips;

  std::uint64_t bytes() const {
    return last.receiver.bytes - std::min(first.receiver.bytes, last.receiver.bytes);
  }
  double seconds() const { return last.receiver.seconds - first.receiver.seconds; }
};

// It goes on past its time until something has arrived, or Peer::tally gives up.
void follow(Peer& peer, Role role, double seconds, const std::function<void(double)>& report,
            Traffic& traffic) {
  sys::sleep_for(std::min(kWarmUpShare * seconds, kLongestWarmUpSeconds));
  traffic.first = traffic.last = peer.tally(role);
  Tally slice_start = traffic.first.receiver;
  const double start = sys::now();
  while (!sys::interrupted() && traffic.last.receiver.wrong_blocks == 0) {
    const double left = start + seconds - sys::now();
    if (left <= 0 && traffic.bytes() > 0) break;
    report(std::min(1 - left / seconds, 1.0));
    sys::sleep_for(left > 0 && left < 1.5 * kPollSeconds ? left : kPollSeconds);
    traffic.last = peer.tally(role);
    const Tally& now = traffic.last.receiver;
    const double slice = now.seconds - slice_start.seconds;
    if (now.bytes <= slice_start.bytes || slice < seconds / kMostSlices) continue;
    traffic.slices.push_back(slice * kIterationBytes /
                             static_cast<double>(now.bytes - slice_start.bytes));
    slice_start = now;
  }
}

void add_throughput(RunReport& run, const Traffic& traffic) {
  run.results =
      results_of({.headline = Headline::bandwidth_gbs, .work = {.bytes = kIterationBytes}},
                 {.samples = traffic.slices, .checked = true});
  const auto bytes = static_cast<double>(traffic.bytes());
  run.benchmark.size = static_cast<std::uint64_t>(kIterationBytes);
  run.benchmark.bytes_per_iteration = kIterationBytes;
  run.benchmark.iterations = static_cast<std::uint64_t>(bytes / kIterationBytes);
  run.results.throughput_ops_sec = bytes / kIterationBytes / traffic.seconds();
  // The figure is the mean, because a median would hide the stalls that lost packets cause.
  judge_throughput(run, 8e-9 * bytes / traffic.seconds());
}

std::vector<double> warm_round_trips(const Traffic& traffic) {
  const std::vector<double>& times = traffic.round_trips;
  const std::size_t warm_up =
      std::min<std::size_t>(traffic.first.receiver.bytes / Flow::kMessageBytes, times.size() - 1);
  return {times.begin() + static_cast<std::ptrdiff_t>(warm_up), times.end()};
}

}  // namespace

RunReport run_tcp(Peer& peer, Role role, int streams, double seconds, const Progress& progress) {
  NetworkRun path = peer.path();
  path.streams = streams;
  RunReport run = role == Role::ask
                      ? blank_run(Transport::tcp, "round trip", path, Headline::latency_ns)
                      : blank_run(Transport::tcp, name_of(role), path);
  run.benchmark.engine = "TCP";
  Traffic traffic;
  double paused_seconds = sys::paused_seconds();
  try {
    peer.start(role, streams);
    // Traffic that a pause fell into is measured again.
    do {
      paused_seconds = sys::paused_seconds();
      traffic.slices.clear();
      follow(
          peer, role, seconds, [&](double done) { progress.report(done, run.name); }, traffic);
    } while (sys::paused_seconds() != paused_seconds && traffic.last.receiver.wrong_blocks == 0);
    Stopped stopped = peer.stop(role);
    traffic.round_trips = std::move(stopped.round_trips);
    run.conditions.cpu_wait = stopped.cpu_wait;
  } catch (const LinkError& error) {
    // The listener cannot tell a pause at this end from a broken link.
    if (sys::paused_seconds() != paused_seconds) {
      throw UnavailableError("the connection ended while warpt was paused",
                             "run it again without pausing it");
    }
    if (!sys::interrupted()) {
      mark_failed(run, error.what());
      explain_failure(run, "network.broken", kBrokenLinkFix);
    }
  }
  run.interrupted = sys::interrupted();
  run.duration_secs = traffic.seconds();
  if (traffic.last.receiver.wrong_blocks > 0) {
    mark_wrong(run, "wrong data: " + traffic.last.receiver.first_wrong);
    explain_failure(run, "network.wrong_data", kWrongDataFix);
  }
  const bool measured = traffic.bytes() > 0 && traffic.seconds() > 0 &&
                        (role != Role::ask || !traffic.round_trips.empty());
  if (run.status == Status::fail || !measured) return run;
  add_costs(*run.network, traffic.first, traffic.last);
  run.results.verified = true;
  role == Role::ask ? judge_round_trips(run, warm_round_trips(traffic))
                    : add_throughput(run, traffic);
  return run;
}

}  // namespace warpt::network
