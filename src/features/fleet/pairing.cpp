#include "features/fleet/pairing.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "core/text.h"
#include "core/units.h"
#include "run/cpu_wait.h"

namespace warpt::fleet {
namespace {

constexpr std::size_t kWitnesses = 2;
// A host that stays short of CPU time would otherwise be tried with every other.
constexpr std::size_t kMostSpoiledTests = 3;
// So few hosts make only one pair at a time, which would be compared with nothing but itself.
constexpr std::size_t kMostForAllPairs = 3;

const std::string& partner_in(const PairResult& result, const std::string& host) {
  return result.sender == host ? result.receiver : result.sender;
}

}  // namespace

std::optional<workloads::Cause> wait_behind_most(const std::vector<PairResult>& pairs,
                                                 double due_gbs) {
  std::vector<workloads::Cause> waits;
  for (const PairResult& pair : pairs) {
    if (const auto wait = wait_behind(pair.cpu_wait, pair.bandwidth_gbs.value_or(0), due_gbs))
      waits.push_back(*wait);
  }
  if (waits.empty() || 2 * waits.size() < pairs.size()) return std::nullopt;
  return waits.back();
}

SharedFinding left_in_doubt(const std::string& what, const workloads::Cause& wait,
                            std::vector<std::string> hosts) {
  return {wait.id, Status::warn,
          fmt::format("{} could not be judged: {}; {}", what, wait.summary, wait.fix),
          std::move(hosts), Scope::shared};
}

// The pairs of one round, as they are chosen.
class Pairing::Round {
 public:
  explicit Round(const std::vector<std::string>& hosts) : free_(hosts.begin(), hosts.end()) {}

  bool is_free(const std::string& host) const { return free_.contains(host); }

  void take(const std::string& sender, const std::string& receiver) {
    if (!is_free(sender) || !is_free(receiver)) return;
    pairs.push_back({sender, receiver});
    free_.erase(sender);
    free_.erase(receiver);
  }

  std::vector<Pair> pairs;

 private:
  std::set<std::string> free_;
};

Pairing::Pairing(std::vector<std::string> hosts, PairingRules rules)
    : hosts_(std::move(hosts)), rules_(std::move(rules)) {
  std::ranges::stable_sort(hosts_, {}, [this](const std::string& host) { return switch_of(host); });
}

std::string Pairing::switch_of(const std::string& host) const {
  const auto found = rules_.switches.find(host);
  return found == rules_.switches.end() ? "" : found->second;
}

void Pairing::withdraw(const std::string& host) { std::erase(hosts_, host); }

void Pairing::add(const std::vector<PairResult>& results) {
  ++rounds_;
  for (const PairResult& result : results) {
    places_[result.sender].push_back(results_.size());
    places_[result.receiver].push_back(results_.size());
    results_.push_back(result);
  }
  // A bad host spoils its partner's test, but not that partner's best. The upper quartile is the
  // usual, so that slow hosts are found even where they spoil most of the pairs.
  std::vector<double> bests;
  for (const auto& [host, places] : places_) {
    double best = 0;
    for (const std::size_t i : places) best = std::max(best, results_[i].bandwidth_gbs.value_or(0));
    if (best > 0) bests.push_back(best);
  }
  std::ranges::sort(bests);
  if (!bests.empty()) usual_ = bests[bests.size() * 3 / 4];
  sound_.clear();
  for (PairResult& result : results_) {
    result.slow = !result.bandwidth_gbs || *result.bandwidth_gbs < rules_.least_of(*usual_);
    if (!result.slow) sound_.insert({result.sender, result.receiver});
  }
}

Pairing::Tests Pairing::tests_of(const std::string& host) const {
  Tests tests;
  if (!places_.contains(host)) return tests;
  for (const std::size_t i : places_.at(host)) tests.push_back(&results_[i]);
  return tests;
}

Pairing::Tests Pairing::tests_between(const std::string& host, const std::string& other) const {
  Tests tests = tests_of(host);
  std::erase_if(tests, [&](const PairResult* test) { return partner_in(*test, host) != other; });
  return tests;
}

std::optional<workloads::Cause> Pairing::wait_in(const PairResult& test) const {
  return wait_behind(test.cpu_wait, test.bandwidth_gbs.value_or(0),
                     rules_.least_of(usual_.value_or(0)));
}

std::vector<workloads::Cause> Pairing::waits_in(const Tests& tests) const {
  std::vector<workloads::Cause> waits;
  for (const PairResult* test : tests) {
    if (const auto wait = wait_in(*test)) waits.push_back(*wait);
  }
  return waits;
}

std::set<std::string> Pairing::sound_partners(const std::string& host) const {
  std::set<std::string> partners;
  for (const PairResult* test : tests_of(host)) {
    if (sound_.contains(partner_in(*test, host)) && !wait_in(*test))
      partners.insert(partner_in(*test, host));
  }
  return partners;
}

bool Pairing::is_open(const std::string& host) const {
  return !sound_.contains(host) && sound_partners(host).size() < kWitnesses;
}

bool Pairing::is_slow_path(const PairResult& result) const {
  return sound_.contains(result.sender) && sound_.contains(result.receiver) &&
         std::ranges::all_of(tests_between(result.sender, result.receiver), &PairResult::slow);
}

std::vector<std::vector<std::string>> Pairing::free_by_switch(const Round& round,
                                                              bool untested) const {
  std::vector<std::vector<std::string>> groups;
  for (const std::string& host : hosts_) {
    if (!round.is_free(host) || places_.contains(host) == untested) continue;
    if (groups.empty() || switch_of(groups.back().back()) != switch_of(host)) groups.emplace_back();
    groups.back().push_back(host);
  }
  return groups;
}

// Without a topology, the nearest in the list is the likeliest to share the host's switch.
void Pairing::find_partner(std::size_t place, Round& round) const {
  const std::string& host = hosts_[place];
  const bool all_pairs = hosts_.size() <= kMostForAllPairs;
  // With nobody known to be sound, each host gets one more partner at a venture.
  const bool any_will_do = all_pairs || (sound_.empty() && tests_of(host).size() < kWitnesses);
  if (!round.is_free(host) || !(all_pairs || is_open(host)) || (sound_.empty() && !any_will_do))
    return;
  if (waits_in(tests_of(host)).size() >= kMostSpoiledTests) return;
  const auto fits = [&](const std::string& other) {
    return (any_will_do || sound_.contains(other)) && tests_between(host, other).empty();
  };
  for (const bool on_its_switch : {true, false}) {
    bool is_taken = false;
    for (std::size_t step = 2; step < 2 * hosts_.size(); ++step) {
      const std::size_t near = step % 2 == 0 ? place - step / 2 : place + step / 2;
      if (near >= hosts_.size()) continue;
      const std::string& other = hosts_[near];
      if ((switch_of(other) == switch_of(host)) != on_its_switch || !fits(other)) continue;
      // The host in doubt listens, so that one which cannot even do that is told from a slow one.
      if (round.is_free(other)) return round.take(other, host);
      is_taken = true;
    }
    // A partner on its own switch is worth waiting a round for.
    if (is_taken) return;
  }
}

std::vector<Pair> Pairing::next_round() const {
  Round round(hosts_);
  for (const std::vector<std::string>& group : free_by_switch(round, true)) {
    for (std::size_t i = 1; i < group.size(); i += 2) round.take(group[i - 1], group[i]);
  }
  for (std::size_t place = 0; place < hosts_.size(); ++place) find_partner(place, round);
  for (const PairResult& result : results_) {
    if (is_slow_path(result) && tests_between(result.sender, result.receiver).size() == 1) {
      round.take(result.sender, result.receiver);
    }
  }
  if (rounds_ >= rules_.least_rounds) return round.pairs;
  for (const std::vector<std::string>& group : free_by_switch(round, false)) {
    for (std::size_t i = 0, half = group.size() / 2; i < half; ++i) {
      if (tests_between(group[i], group[i + half]).empty()) round.take(group[i], group[i + half]);
    }
  }
  return round.pairs;
}

Outlier Pairing::describe(const std::string& host, const Tests& tests) const {
  const PairResult& best = **std::ranges::max_element(
      tests, {}, [](const PairResult* test) { return test->bandwidth_gbs.value_or(0); });
  std::set<std::string> partners;
  for (const PairResult* test : tests) partners.insert(partner_in(*test, host));
  const std::string with = " with " + join({partners.begin(), partners.end()});
  const Reading<double>& rate = best.bandwidth_gbs;
  return {.host = host,
          .device = "network",
          .kind = rate ? OutlierKind::slow : OutlierKind::failed,
          .metric = "network bandwidth",
          .value = rate,
          .expected = usual_,
          .unit = "GB/s",
          .summary =
              rate ? fmt::format("{:.0f}% slow{}: {} against {} GB/s", 100 * (1 - *rate / *usual_),
                                 with, format_figure(*rate), format_figure(*usual_))
                   : "the test failed" + with + ": " + rate.absence().detail};
}

PairsRecord Pairing::conclusion() const {
  PairsRecord record{.usual_bandwidth_gbs = usual_, .pairs = results_};
  // A wrong result may come only now and then, so a later right one clears nobody of it.
  const auto is_unexplained = [this](const PairResult* test) {
    return is_slow_path(*test) ||
           (test->wrong && sound_.contains(test->sender) && sound_.contains(test->receiver));
  };
  for (const std::string& host : hosts_) {
    Tests tests = tests_of(host);
    const bool sound = sound_.contains(host);
    if (sound) std::erase_if(tests, std::not_fn(is_unexplained));
    if (tests.empty()) continue;
    Outlier found = describe(host, tests);
    const bool is_in_doubt = sound || is_open(host);
    const std::vector<workloads::Cause> waits = waits_in(tests);
    const bool has_waited =
        is_in_doubt && !waits.empty() && std::ranges::count(tests, true, &PairResult::wrong) == 0;
    const auto cause = has_waited ? std::optional(waits.back()) : tests.back()->cause;
    const bool is_setting = cause && cause->action == Action::configure;
    if (cause) {
      found.cause = cause->summary;
      found.fix = cause->fix;
    } else if (tests.back()->wrong) {
      found.cause =
          sound ? "" : "its GPU, memory or adapter, since its partners are right with others";
      found.fix = "Run `warpt stress` there.";
    } else if (sound) {
      found.cause = "the path between them, since each is fast with another host";
      found.fix = "Check the switch links on that path.";
    } else if (!is_open(host)) {
      found.cause = "its adapter, cable or switch port, since its partners are fast with others";
      found.fix = "See `warpt check network` there, and its switch port's counters.";
    } else if (sound_.empty()) {
      found.fix =
          "Check the firewall. If hosts know themselves as 127.0.1.1, give --listen 0.0.0.0.";
    } else {
      found.fix = "Test it again, among more hosts.";
    }
    (is_in_doubt || is_setting ? record.suspects : record.outliers).push_back(std::move(found));
  }
  return record;
}

}  // namespace warpt::fleet
