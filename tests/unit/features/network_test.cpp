#include <gtest/gtest.h>

#include "documents/verdict.h"
#include "features/network/ends.h"
#include "features/network/perftest.h"
#include "features/network/runs.h"

namespace warpt::network {
namespace {

NetworkRun path_of(double link_gbps) {
  const NetworkEnd end{"node", "", "eth0", link_gbps, 1500, true, true};
  return {end, end, 4};
}

RunReport judged(const NetworkRun& path, double gbps, double wait_percent = 0) {
  RunReport run = blank_run(Transport::tcp, "send", path);
  run.conditions.cpu_wait = {"node", wait_percent};
  run.results.verified = true;
  run.duration_secs = 4;
  judge_throughput(run, gbps);
  return run;
}

TEST(NetworkVerdict, HoldsTheRateAgainstTheSlowerLink) {
  NetworkRun path = path_of(25);
  EXPECT_EQ(judged(path, 9.4).status, Status::warn);
  path.peer.rate_gbps = 10.0;
  EXPECT_EQ(judged(path, 9.4).status, Status::pass);
  EXPECT_NEAR(*judged(path, 9.4).results.percent_of_peak, 94, 1e-9);
  EXPECT_FALSE(judged(path, 20).expected);
}

TEST(NetworkVerdict, DoesNotBlameTheLinkForWhatElseLimitsTcp) {
  std::vector<NetworkRun> paths{path_of(100), path_of(10), path_of(10), path_of(10), path_of(10)};
  paths[1].local.neighbour = false;
  paths[2].peer.wired = false;
  paths[3].busiest_stream_cpu_percent = 99.0;
  paths[4].peer.rate_gbps = Absence{};
  for (const NetworkRun& path : paths) EXPECT_EQ(judged(path, 2).status, Status::info);
}

TEST(NetworkVerdict, AWaitForACpuExcusesOnlyWhatItCanAccountFor) {
  const RunReport starved = judged(path_of(10), 4, 50);
  EXPECT_EQ(starved.summary,
            "40% of the link's rate, not judged: node waited for a CPU 50% of the time");
  EXPECT_TRUE(judged(path_of(10), 4, 20).causes.empty());
  EXPECT_TRUE(judged(path_of(10), 7, 9).causes.empty());
  const RunReport fast = judged(path_of(10), 9.4, 50);
  EXPECT_EQ(fast.status, Status::pass);
  EXPECT_TRUE(fast.causes.empty());
  EXPECT_EQ(verdict_of(evidence_of(SuiteReport{.runs = {starved, fast}})).status, Status::warn);
}

TEST(NetworkVerdict, StallsAreNotExcusedAsNoise) {
  RunReport run = judged(path_of(10), 2);
  run.results.spread_percent = 60.0;
  run.results.latency_ms = IterationTimes{.min = 1, .p50 = 5};
  judge_throughput(run, 2);
  EXPECT_EQ(run.summary, "20% of the link's rate, where a healthy, idle path reaches 75% or more");
  EXPECT_EQ(run.status, Status::warn);
}

TEST(NetworkVerdict, NamesLossOnlyWhenItCostSpeed) {
  NetworkRun path = path_of(10);
  path.retransmitted_percent = 3.0;
  EXPECT_TRUE(judged(path, 9.2).causes.empty());
  EXPECT_EQ(judged(path, 2).causes.at(0).id, "network.retransmissions");
}

TEST(NetworkVerdict, RdmaThatWasAskedForAndNeverRanIsNoPass) {
  SuiteReport suite{.runs = {judged(path_of(10), 9.4)},
                    .skipped = {{"rdma mlx5_0:1", "the listener's port is not active"}}};
  EXPECT_TRUE(verdict_of(evidence_of(suite)).is_unproven(kSpeedUnproven));
  RunReport& rdma = suite.runs.emplace_back(blank_run(Transport::rdma, "send", path_of(10)));
  rdma.results.verified = Absence{Reason::not_supported, "perftest does not check the data"};
  judge_throughput(rdma, 9.4);
  EXPECT_EQ(verdict_of(evidence_of(suite)).status, Status::pass);
}

TEST(NetworkEnds, Subnets) {
  EXPECT_TRUE(is_in_subnet("10.0.1.9", "10.0.0.7/23"));
  EXPECT_FALSE(is_in_subnet("10.0.2.9", "10.0.0.7/23"));
  EXPECT_TRUE(is_in_subnet("fe80::9%eth0", "fe80::1/64"));
  EXPECT_FALSE(is_in_subnet("::1", "10.0.0.7/0"));
}

TEST(Perftest, ReadsTheMeanAndOnlyInGigabits) {
  const std::string row = " 65536      5000             92.50              91.25  \t\t   0.174\n";
  EXPECT_TRUE(perftest_gbps(" #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec] MsgRate[Mpps]\n"
                            "Conflicting CPU frequency values detected: 1200.0 != 3400.0\n" +
                            row)
                  .is(91.25));
  EXPECT_FALSE(perftest_gbps(" #bytes #iterations BW peak[MiB/sec] BW average[MiB/sec]\n" + row));
  EXPECT_FALSE(perftest_gbps("BW average[Gb/sec]\n 65536 0 0.00 -nan -nan\n"));
}

TEST(Perftest, DoublesTheHalvesOfRoundTrips) {
  const auto times = perftest_round_trips("#, usec\n1, 1.5\n2, 2e+01\n-----\n 64 10000\n");
  ASSERT_EQ(times.value_or({}).size(), 2U);
  EXPECT_DOUBLE_EQ(times->front(), 3e-6);
  EXPECT_DOUBLE_EQ(times->back(), 40e-6);
  EXPECT_FALSE(perftest_round_trips("#, cycles\n1, 3000\n"));
  EXPECT_FALSE(perftest_round_trips("#, usec\n1, 1.5\n2, inf\n"));
  EXPECT_FALSE(perftest_round_trips("#, usec\n1, 0\n2, 0\n"));
}

TEST(Endpoint, ReadsWhatPeopleType) {
  const auto read = [](const char* text) { return sys::parse_endpoint(text, 7).text(); };
  EXPECT_EQ(read("node1"), "node1:7");
  EXPECT_EQ(read(" Node-1.example:80 "), "Node-1.example:80");
  EXPECT_EQ(read("80"), "127.0.0.1:80");
  EXPECT_EQ(read(":80"), "127.0.0.1:80");
  EXPECT_EQ(read("::1"), "[::1]:7");
  EXPECT_EQ(read("[::1]"), "[::1]:7");
  EXPECT_EQ(read("[fe80::1%eth0]:80"), "[fe80::1%eth0]:80");
  for (const char* bad : {"", "node1:", "node1:http", "a b", "-x", "node1:-1", "[::1", "99999"}) {
    EXPECT_THROW(read(bad), UsageError) << bad;
  }
}

}  // namespace
}  // namespace warpt::network
