#include "features/fleet/pairs.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "features/fleet/folder.h"

namespace warpt::fleet {
namespace {

// TCP's rate moves far more from one test to the next than a GPU's does.
constexpr double kPairTolerancePercent = 25;

// With RDMA beside TCP, it is RDMA that was asked about.
Reading<const RunReport*> slowest_run(const SuiteReport& suite, bool rdma) {
  const RunReport* slowest = nullptr;
  for (const RunReport& run : suite.runs) {
    if (run.status == Status::fail) {
      return Absence{Reason::failed, printable(run.name + ": " + run.summary)};
    }
    const double rate = run.results.bandwidth_gbs.value_or(0);
    if (run.results.headline != workloads::Headline::bandwidth_gbs || rate <= 0) continue;
    if (run.name.starts_with("rdma") != rdma) continue;
    if (!slowest || rate < *slowest->results.bandwidth_gbs) slowest = &run;
  }
  if (slowest) return slowest;
  return Absence{Reason::failed, rdma ? "RDMA was not measured" : "no rate was measured"};
}

Arguments joined(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

PairsRecord run_pairs(const PairOptions& pair_options, const RunOptions& options,
                      const Progress& progress) {
  const Arguments& shared = pair_options.shared_options;
  const Arguments all = joined(pair_options.sender_options, shared);
  Tournament tournament(kPairsFile, all, pair_options.tournament, options, progress);
  const std::string wait = fmt::format("{:.0f}", tournament.patience_seconds() + 1);
  const Arguments listen{"--quiet", "benchmark", "network", "--listen", "%a", "--wait", wait};
  const Arguments send{"--quiet", "benchmark", "network", "--format", "json", "--peer", "%a"};
  const bool rdma = std::ranges::count(shared, "--rdma") > 0;
  const auto meet = [&](const Pair& pair) -> Meeting {
    const Gathered met = tournament.gather({.listener = {pair.receiver, joined(listen, shared)},
                                            .others = {{pair.sender, joined(send, all)}}});
    if (!met.absentees.empty()) return {.absentee = met.absentees.front()};
    const auto slowest =
        met.suite.then([rdma](const SuiteReport& suite) { return slowest_run(suite, rdma); });
    return {PairResult{.sender = pair.sender,
                       .receiver = pair.receiver,
                       .bandwidth_gbs = slowest.then(
                           [](const RunReport* run) { return run->results.bandwidth_gbs; }),
                       .cpu_wait = slowest ? (*slowest)->conditions.cpu_wait : std::nullopt}};
  };
  const double percent = pair_options.tournament.tolerance_percent.value_or(kPairTolerancePercent);
  const PairsRecord found = tournament.search({.tolerance = percent / 100}, meet);
  tournament.record.usual_bandwidth_gbs = found.usual_bandwidth_gbs;
  tournament.record.outliers = found.outliers;
  tournament.record.suspects = found.suspects;
  return tournament.finish();
}

}  // namespace warpt::fleet
