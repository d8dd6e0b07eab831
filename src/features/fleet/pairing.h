#pragma once

#include <set>
#include <string>
#include <vector>

#include "documents/fleet.h"

// Which pairs of hosts to test next, and what the tests so far show. A host is sound once it has
// been in a fast pair, and at fault once it has been slow with two sound partners, and not for want
// of a CPU. Switches are searched in the same way, with their names in place of hosts'.
namespace warpt::fleet {

struct Pair {
  std::string sender, receiver;
};

struct PairingRules {
  // A pair is slow if it is this share below the usual rate.
  double tolerance = 0;
  // Every host gets a new partner in each of this many rounds, even if it is sound.
  int least_rounds = 1;
  // Each host's switch. Partners come from a host's own, so that it is not blamed for an uplink.
  Map<std::string> switches;

  // The slowest that a pair may be.
  double least_of(double usual) const { return (1 - tolerance) * usual; }
};

// A wait for a CPU, if such waits can account for most of those pairs being slower than `due_gbs`.
std::optional<workloads::Cause> wait_behind_most(const std::vector<PairResult>& pairs,
                                                 double due_gbs);

// In place of a finding against `what`, such as "rail eth1", that the wait leaves in doubt.
SharedFinding left_in_doubt(const std::string& what, const workloads::Cause& wait,
                            std::vector<std::string> hosts);

class Pairing {
 public:
  Pairing(std::vector<std::string> hosts, PairingRules rules);

  // No host is in two of them. Empty when there is no more to learn.
  std::vector<Pair> next_round() const;

  // The results of one round.
  void add(const std::vector<PairResult>& results);
  // For a host that cannot be tested.
  void withdraw(const std::string& host);

  // The usual rate, the pairs, the outliers and the suspects.
  PairsRecord conclusion() const;

 private:
  using Tests = std::vector<const PairResult*>;
  class Round;

  std::string switch_of(const std::string& host) const;
  std::vector<std::vector<std::string>> free_by_switch(const Round& round, bool untested) const;
  void find_partner(std::size_t place, Round& round) const;
  Tests tests_of(const std::string& host) const;
  Tests tests_between(const std::string& host, const std::string& other) const;
  std::optional<workloads::Cause> wait_in(const PairResult& test) const;
  std::vector<workloads::Cause> waits_in(const Tests& tests) const;
  std::set<std::string> sound_partners(const std::string& host) const;
  bool is_open(const std::string& host) const;
  bool is_slow_path(const PairResult& result) const;
  Outlier describe(const std::string& host, const Tests& tests) const;

  std::vector<std::string> hosts_;
  PairingRules rules_;
  int rounds_ = 0;
  std::vector<PairResult> results_;
  Map<std::vector<std::size_t>> places_;  // in results_, by host
  Reading<double> usual_ = Absence{Reason::failed, "no pair was measured"};
  std::set<std::string> sound_;
};

}  // namespace warpt::fleet
