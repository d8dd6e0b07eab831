#include <fmt/format.h>

#include "features/network/runs.h"
#include "run/figures.h"
#include "run/judge.h"

namespace warpt::network {
namespace {

using workloads::Origin;
using workloads::PassMarks;

// Headers take 6% of an Ethernet link with an MTU of 1500, and 1 to 7% of an RDMA link.
constexpr double kWarnBelowPercent = 75;
// Past this, what TCP reaches depends on the CPUs and on tuning as much as on the link.
constexpr double kFastestJudgedTcpGbps = 25;
constexpr double kShortestJudgedSeconds = 0.9;
constexpr double kCpuBoundPercent = 85;
constexpr double kLossyPercent = 1;
constexpr Wording kOfALink{.limit = "the link's rate",
                           .healthy = "a healthy, idle path",
                           .too_fast = "the data may have taken another path"};

Reading<PassMarks> marks_for(const RunReport& run, double link_gbps) {
  const NetworkRun& path = *run.network;
  const auto unjudged = [](const char* why) { return Absence{Reason::not_applicable, why}; };
  if (is_rdma(run)) return PassMarks{kWarnBelowPercent};
  if (!path.local.wired || !path.peer.wired)
    return unjudged("only a plain Ethernet link has a rate that TCP should reach");
  if (!path.local.neighbour)
    return unjudged("a router lies between the two, and the path may be slower");
  if (link_gbps > kFastestJudgedTcpGbps)
    return unjudged("above 25 Gb/s, TCP's rate depends on CPUs and tuning");
  if (run.duration_secs < kShortestJudgedSeconds) return unjudged("the run was too short");
  return PassMarks{kWarnBelowPercent};
}

Reading<workloads::Limit> slower_link(const NetworkRun& path) {
  if (!path.local.rate_gbps) return path.local.rate_gbps.absence();
  if (!path.peer.rate_gbps) return path.peer.rate_gbps.absence();
  const NetworkEnd& slower = *path.peer.rate_gbps < *path.local.rate_gbps ? path.peer : path.local;
  return workloads::Limit{
      .value = *slower.rate_gbps / 8,
      .source = fmt::format("the {:.4g} Gb/s link of {} on {}", *slower.rate_gbps,
                            slower.interface.value_or("?"), slower.host)};
}

// These are common on a healthy path, so they are named only to explain a low rate.
void add_causes(RunReport& run) {
  const NetworkRun& path = *run.network;
  if (path.busiest_stream_cpu_percent.value_or(0) > kCpuBoundPercent) {
    run.causes.push_back(
        {"network.cpu_bound", Origin::sharing,
         fmt::format("one stream kept a CPU {:.0f}% busy", *path.busiest_stream_cpu_percent),
         "try more --streams"});
  } else if (path.retransmitted_percent.value_or(0) > kLossyPercent && run.expected->marks) {
    run.causes.push_back(
        {"network.retransmissions", Origin::device,
         fmt::format("{:.1f}% of the segments were sent again", *path.retransmitted_percent),
         "look for errors with `warpt check network` at both ends, and on the switch"});
  }
}

}  // namespace

RunReport blank_run(Transport transport, const std::string& variant, const NetworkRun& path,
                    workloads::Headline headline) {
  RunReport run{.name = name_of(transport) + " " + variant,
                .benchmark = {.backend = backend_of(transport),
                              .workload = "Network",
                              .variant = variant,
                              .peers = std::vector{path.peer.host},
                              .threads = path.streams},
                .results = {.headline = headline,
                            .gflops = counts_no("arithmetic"),
                            .bandwidth_gbs = counts_no("bytes"),
                            .latency_ns = counts_no("dependent steps")},
                .network = path};
  withdraw_figures(run.results, run_interrupted());
  judge(run);
  return run;
}

void explain_failure(RunReport& run, const char* cause_id, const char* fix) {
  run.network->throughput_gbps = run.results.figure().absence();
  run.expected = run.results.figure().absence();
  run.causes.push_back(
      {.id = cause_id, .origin = Origin::device, .summary = run.summary, .fix = fix});
}

void judge_round_trips(RunReport& run, std::vector<double> times) {
  run.benchmark.size = Flow::kMessageBytes;
  run.benchmark.iterations = times.size();
  const Reading<bool> verified = run.results.verified;
  run.results =
      results_of({.headline = workloads::Headline::latency_ns, .work = {.dependent_steps = 1}},
                 {.samples = std::move(times)});
  run.results.verified = verified;
  run.network->throughput_gbps = run.results.bandwidth_gbs.absence();
  set_limit(run, Absence{Reason::not_applicable, "a round trip's time depends on the distance"},
            {});
  judge(run);
}

void judge_throughput(RunReport& run, double gbps) {
  run.network->throughput_gbps = gbps;
  run.results.bandwidth_gbs = gbps / 8;
  const Reading<workloads::Limit> link = slower_link(*run.network);
  set_limit(run, link, marks_for(run, link ? 8 * link->value : 0), kOfALink);
  allow_for_cpu_wait(run);
  if (run.results.percent_of_peak.value_or(100) < kWarnBelowPercent) add_causes(run);
  judge(run, kOfALink);
}

}  // namespace warpt::network
