// The search of `fleet run --collective`, on simulated fabrics.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <random>

#include "core/error.h"
#include "features/fleet/host_list.h"
#include "features/fleet/switches.h"
#include "features/fleet/uplinks.h"

namespace warpt::fleet {
namespace {

// A pair is as fast as its slower host or, between two switches, as the slower uplink.
struct Fabric {
  Fabric(int size, int hosts_on_switch, unsigned seed)
      : hosts(expand_hosts("n[1-" + std::to_string(size) + "]")), chance(seed) {
    for (int i = 0; i < size; ++i) switches[hosts[i]] = "s" + std::to_string(i / hosts_on_switch);
  }

  std::vector<PairResult> play(const std::vector<Pair>& pairs) {
    std::vector<PairResult> results;
    ++rounds;
    for (const auto& [sender, receiver] : pairs) {
      double rate = rounds == 1 ? first_rate : 1;
      const bool crosses = switches.at(sender) != switches.at(receiver);
      for (const std::string& host : {sender, receiver}) {
        if (slow.contains(host)) rate = std::min(rate, slow.at(host));
        if (crosses && slow.contains(switches.at(host)))
          rate = std::min(rate, slow.at(switches.at(host)));
      }
      workloads::CpuWait wait{sender, 0.0};
      for (const std::string& host : {sender, receiver}) {
        if (!waiting.contains(host) || rounds > last_round_of_waiting) continue;
        rate *= 1 - waiting.at(host) / 100;
        if (waiting.at(host) > *wait.percent) wait = {host, waiting.at(host)};
      }
      results.push_back({.sender = sender,
                         .receiver = receiver,
                         .round = rounds,
                         .bandwidth_gbs = rate * std::normal_distribution(1.0, 0.03)(chance),
                         .cpu_wait = wait});
    }
    return results;
  }

  PairsRecord search(bool knows_switches) {
    Pairing pairing(hosts, {.tolerance = 0.15,
                            .least_rounds = 2,
                            .switches = knows_switches ? switches : Map<std::string>()});
    for (auto pairs = pairing.next_round(); !pairs.empty(); pairs = pairing.next_round()) {
      pairing.add(play(pairs));
    }
    return pairing.conclusion();
  }

  std::vector<SharedFinding> slow_uplinks() {
    std::vector<PairResult> tested;
    return find_slow_uplinks({.hosts = hosts,
                              .usual_gbs = 1,
                              .rules = {.tolerance = 0.15, .switches = switches},
                              .play = [this](const auto& pairs) { return play(pairs); }},
                             tested);
  }

  std::vector<std::string> hosts;
  Map<std::string> switches;
  // Of hosts and of switches.
  Map<double> slow;
  // The percentage of the time that a host waits for a CPU.
  Map<double> waiting;
  int last_round_of_waiting = 1000;
  // Of every pair in the first round.
  double first_rate = 1;
  std::mt19937 chance;
  int rounds = 0;
};

TEST(FabricSearch, FindsSlowNodesInFourRoundsAndAccusesNoOther) {
  int slow = 0, found = 0, healthy = 0, accused = 0, most_rounds = 0;
  for (const auto& [size, trials] :
       {std::pair{16, 200}, {64, 60}, {256, 12}, {1024, 6}, {4096, 2}}) {
    for (int trial = 0; trial < trials; ++trial) {
      Fabric fabric(size, size == 16 ? 8 : 32, size + trial);
      for (int i = 0; i <= trial % 3; ++i) fabric.slow[fabric.hosts[fabric.chance() % size]] = 0.75;
      for (const Outlier& outlier : fabric.search(trial % 2 == 0).outliers) {
        ++(fabric.slow.contains(outlier.host) ? found : accused);
      }
      slow += static_cast<int>(fabric.slow.size());
      healthy += size - static_cast<int>(fabric.slow.size());
      most_rounds = std::max(most_rounds, fabric.rounds);
    }
  }
  std::cout << "found " << found << " of " << slow << ", accused " << accused << " of " << healthy
            << ", in at most " << most_rounds << " rounds\n";
  EXPECT_GE(found, 0.99 * slow);
  EXPECT_LE(accused, healthy / 1000);
  EXPECT_LE(most_rounds, 4);
}

TEST(FabricSearch, BlamesASwitchAndNoneOfItsHostsForItsUplink) {
  Fabric fabric(45, 9, 1);
  EXPECT_TRUE(fabric.slow_uplinks().empty());
  fabric.slow["s2"] = 0.5;
  EXPECT_TRUE(fabric.search(true).outliers.empty());
  EXPECT_TRUE(fabric.search(false).outliers.empty());
  const std::vector<SharedFinding> findings = fabric.slow_uplinks();
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_TRUE(findings[0].summary.starts_with("the uplink of switch s2: ")) << findings[0].summary;
  EXPECT_EQ(compress_hosts(findings[0].hosts), "n[19-27]");
}

TEST(FabricSearch, FailsNoSwitchOfAnOversubscribedFabric) {
  Fabric fabric(32, 8, 1);
  for (const char* name : {"s0", "s1", "s2", "s3"}) fabric.slow[name] = 0.5;
  const std::vector<SharedFinding> findings = fabric.slow_uplinks();
  ASSERT_EQ(findings.size(), 1U);
  EXPECT_EQ(findings[0].status, Status::warn);
}

TEST(FabricSearch, OneBadRoundIsNotHeldAgainstTheUplinks) {
  for (const int switches : {2, 3, 4, 9}) {
    for (const double rate : {0.0, 0.7}) {
      Fabric fabric(8 * switches, 8, 1);
      fabric.first_rate = rate;
      EXPECT_TRUE(fabric.slow_uplinks().empty()) << switches << " switches at " << rate;
    }
  }
}

TEST(FabricSearch, AHostThatIsShortOfCpuTimeIsInDoubtAndNotAtFault) {
  Fabric fabric(64, 32, 1);
  fabric.waiting["n7"] = 50;
  const PairsRecord found = fabric.search(true);
  EXPECT_TRUE(found.outliers.empty());
  ASSERT_EQ(found.suspects.size(), 1U);
  EXPECT_EQ(found.suspects[0].host, "n7");
  EXPECT_EQ(found.suspects[0].cause, "n7 waited for a CPU 50% of the time");
  EXPECT_LE(fabric.rounds, 3);
}

TEST(FabricSearch, AWaitForACpuDoesNotHideASlowLink) {
  // It is too short to account for the rate, or it passes, or it is a partner's.
  Fabric brief(16, 8, 1), passing(16, 8, 1), partners(16, 8, 1);
  brief.waiting["n7"] = 15;
  passing.waiting["n7"] = partners.waiting["n8"] = 80;
  passing.last_round_of_waiting = 2;
  for (Fabric* fabric : {&brief, &passing, &partners}) {
    fabric->slow["n7"] = 0.4;
    const PairsRecord found = fabric->search(true);
    ASSERT_EQ(found.outliers.size(), 1U);
    EXPECT_EQ(found.outliers[0].host, "n7");
    EXPECT_TRUE(found.outliers[0].cause.starts_with("its adapter")) << found.outliers[0].cause;
  }
}

TEST(FabricSearch, NoUplinkIsBlamedOrClearedWhileItsHostsAreShortOfCpuTime) {
  for (const auto& [size, starved] : {std::pair{16, "n[1-16]"}, {40, "n[1-40]"}, {40, "n[9-16]"}}) {
    Fabric fabric(size, 8, 1);
    for (const std::string& host : expand_hosts(starved)) fabric.waiting[host] = 40;
    const std::vector<SharedFinding> findings = fabric.slow_uplinks();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].id, "cpu.wait");
    EXPECT_EQ(findings[0].status, Status::warn);
    EXPECT_EQ(compress_hosts(findings[0].hosts), starved);

    fabric.slow["s1"] = 0.1;
    EXPECT_EQ(fabric.slow_uplinks().at(0).id, "network.uplink");
  }
}

TEST(Switches, AreReadFromSlurmsFormAndFromATable) {
  const Map<std::string> due{{"n1", "a"}, {"n2", "a"}, {"n3", "b"}};
  const char* tree =
      "# leaves\nswitchname=a Nodes=n[1-2]\nSwitchName=b Level=0 Nodes=n3\n"
      "SwitchName=top Level=1 Nodes=n[1-3] Switches=a,b\n";
  for (const char* text :
       {tree, "BlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n3\n", "n1,a\nn2,a\n\nn3,b\n",
        "n[1-2] a\nn3   b\n", "Cabling\r\nSwitch;Port;Host\r\na;1;n1\r\na;2;n2\r\nb;1;n3\r\n"}) {
    EXPECT_EQ(switches_in(text), due) << text;
  }
  EXPECT_THROW(switches_in("n1\nn2\n"), UsageError);
}

}  // namespace
}  // namespace warpt::fleet
