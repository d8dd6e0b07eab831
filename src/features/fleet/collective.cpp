#include "features/fleet/collective.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "features/fleet/folder.h"
#include "features/fleet/uplinks.h"
#include "run/cpu_wait.h"
#include "sys/interrupt.h"

namespace warpt::fleet {
namespace {

// Five times the noise of a healthy fabric, and well short of the 25% that must be found.
constexpr double kCollectiveTolerancePercent = 15;
// A pair can reach twice what a ring does, since each host then sends its data only once.
constexpr double kLeastShareOfPairs = 0.4;

// The run that went wrong or, if none did, the largest of the first operation.
const RunReport* telling_run(const SuiteReport& suite) {
  const RunReport* last = nullptr;
  for (const RunReport& run : suite.runs) {
    if (!run.collective) continue;
    if (!run.results.bandwidth_gbs) return &run;
    if (run.collective->operation == suite.runs.front().collective->operation) last = &run;
  }
  return last;
}

GroupTest test_of(const Reading<SuiteReport>& suite) {
  const RunReport* run = suite ? telling_run(*suite) : nullptr;
  if (!run) {
    const Absence why{Reason::failed, suite ? "nothing was measured" : suite.absence().detail};
    return {.status = Status::fail, .summary = why.detail, .bandwidth_gbs = why};
  }
  GroupTest test{.status = suite->status,
                 .summary = printable(run->name + ": " + run->summary),
                 .bandwidth_gbs = run->results.bandwidth_gbs,
                 .wrong = run->results.verified.is(false),
                 .cpu_wait = run->conditions.cpu_wait};
  if (!test.bandwidth_gbs) test.bandwidth_gbs = Absence{Reason::failed, test.summary};
  for (const RunReport& each : suite->runs) {
    if (each.collective) test.curve.push_back(*each.collective);
    if (each.status > run->status && each.status >= Status::warn)
      test.summary = printable(each.name + ": " + each.summary);
  }
  if (!run->causes.empty()) test.cause = run->causes.front();
  return test;
}

double usual_of(const PairsRecord& found) { return found.usual_bandwidth_gbs.value_or(0); }

class CollectiveHunt {
 public:
  CollectiveHunt(const CollectiveOptions& collective, const RunOptions& options,
                 const Progress& progress)
      : collective_(collective),
        wait_seconds_(options.remote.wait_seconds),
        tournament_(kCollectiveFile, collective.arguments, collective.tournament, options,
                    progress),
        rules_{
            .tolerance =
                collective.tournament.tolerance_percent.value_or(kCollectiveTolerancePercent) / 100,
            .least_rounds = 2,
            .switches = collective.switches} {
    record().collective.emplace();
  }

  PairsRecord run() {
    run_whole_group({});
    search_hosts();
    search_rails();
    search_uplinks();
    std::set<std::string> culprits;
    for (const Outlier& found : record().outliers) culprits.insert(found.host);
    if (!culprits.empty()) run_whole_group(culprits);
    if (!sys::interrupted() && !groups().empty()) judge_last_group();
    return tournament_.finish();
  }

 private:
  PairsRecord& record() { return tournament_.record; }
  std::vector<GroupTest>& groups() { return record().collective.value().groups; }
  std::vector<SharedFinding>& shared() { return record().collective.value().shared; }

  // A later option replaces an earlier one, so the user's come between the defaults and the musts.
  Gathered gather(const std::vector<std::string>& hosts, const Arguments& defaults,
                  const std::vector<std::string>& adapters) const {
    Gathering gathering{.listener_reports = true};
    for (std::size_t rank = 0; rank < hosts.size(); ++rank) {
      Arguments words{
          "--quiet",   "--no-history", "--format", "json",
          "benchmark", "collective",   "--wait",   fmt::format("{:.0f}", wait_seconds_ + 30)};
      for (const Arguments* more : {&defaults, &collective_.arguments})
        words.insert(words.end(), more->begin(), more->end());
      words.insert(words.end(), {"--rank", std::to_string(rank), "--ranks",
                                 std::to_string(hosts.size()), "--rendezvous", "%a"});
      if (!adapters.empty()) words.insert(words.end(), {"--adapters", join(adapters, ",")});
      Errand& errand = rank == 0 ? gathering.listener : gathering.others.emplace_back();
      errand = Errand{.host = hosts[rank], .arguments = words};
    }
    Gathered met = tournament_.gather(gathering);
    const bool is_setting =
        met.exit_code == int(ExitCode::usage) || met.exit_code == int(ExitCode::unavailable);
    if (is_setting && met.absentees.empty()) {
      throw UnavailableError("the hosts cannot run it: " + met.suite.absence().detail,
                             "this is a setting, so no host is blamed");
    }
    return met;
  }

  void run_whole_group(const std::set<std::string>& left_out) {
    while (!sys::interrupted()) {
      std::vector<std::string> hosts = tournament_.hosts();
      std::erase_if(hosts,
                    [&left_out](const std::string& host) { return left_out.contains(host); });
      if (hosts.size() < 2) return;
      tournament_.report(fmt::format("{} hosts together", hosts.size()));
      const Gathered met = gather(hosts, {}, collective_.rails);
      if (sys::interrupted()) return;
      if (met.absentees.empty()) {
        GroupTest& test = groups().emplace_back(test_of(met.suite));
        test.hosts = static_cast<int>(hosts.size());
        test.left_out.assign(left_out.begin(), left_out.end());
        return;
      }
      for (const Attempt& absentee : met.absentees) tournament_.withdraw(absentee);
    }
  }

  Meet meeting_on(const std::optional<std::string>& rail) const {
    return [this, rail](const Pair& pair) -> Meeting {
      const Gathered met =
          gather({pair.receiver, pair.sender}, {"--quick", "--operations", "all_reduce"},
                 rail ? std::vector{*rail} : collective_.rails);
      if (!met.absentees.empty()) return {.absentee = met.absentees.front()};
      const GroupTest test = test_of(met.suite);
      return {PairResult{.sender = pair.sender,
                         .receiver = pair.receiver,
                         .bandwidth_gbs = test.bandwidth_gbs,
                         .rail = rail,
                         .wrong = test.wrong ? std::optional(true) : std::nullopt,
                         .cause = test.cause,
                         .cpu_wait = test.cpu_wait}};
    };
  }

  void search_hosts() {
    const PairsRecord found = tournament_.search(rules_, meeting_on({}));
    record().usual_bandwidth_gbs = found.usual_bandwidth_gbs;
    record().outliers = found.outliers;
    record().suspects = found.suspects;
  }

  std::vector<std::string> rails() {
    if (!collective_.rails.empty() || groups().empty() || groups()[0].curve.empty())
      return collective_.rails;
    return groups()[0].curve[0].adapters;
  }

  // What one rail shows of a host says more than what all of them together do.
  void search_rails() {
    const std::vector<std::string> names = rails();
    if (names.size() < 2) return;
    const auto search = [this](const std::string& rail) {
      return tournament_.search({.tolerance = rules_.tolerance, .switches = rules_.switches},
                                meeting_on(rail), rail);
    };
    Map<PairsRecord> by_rail;
    double fastest = 0;
    for (const std::string& rail : names) {
      by_rail[rail] = search(rail);
      fastest = std::max(fastest, usual_of(by_rail[rail]));
    }
    const double least = rules_.least_of(fastest);
    for (auto& [rail, found] : by_rail) {
      // One round may have met other traffic. A wrong result is not forgotten for a later right
      // one.
      if (usual_of(found) >= least || std::ranges::count(found.pairs, true, &PairResult::wrong) > 0)
        continue;
      found = std::ranges::max(found, search(rail), {}, usual_of);
    }
    if (sys::interrupted() || fastest == 0) return;
    for (auto& [rail, found] : by_rail) {
      if (usual_of(found) < least) add_slow_rail(rail, found, fastest);
      if (usual_of(found) == 0) continue;
      for (Outlier& outlier : found.outliers) add_rail_fault(rail, outlier, record().outliers);
      for (Outlier& suspect : found.suspects) add_rail_fault(rail, suspect, record().suspects);
    }
  }

  void add_slow_rail(const std::string& rail, const PairsRecord& found, double fastest) {
    const double usual = usual_of(found);
    if (const auto wait = wait_behind_most(found.pairs, rules_.least_of(fastest))) {
      shared().push_back(left_in_doubt("rail " + rail, *wait, tournament_.hosts()));
    } else {
      const std::string carried =
          usual > 0 ? fmt::format("{} GB/s between any two hosts, where the best rail carries {}",
                                  format_figure(usual), format_figure(fastest))
                    : "nothing between any two hosts";
      shared().push_back({"network.rail", usual > 0 ? Status::warn : Status::fail,
                          fmt::format("rail {} carries {}; check its switch", rail, carried),
                          tournament_.hosts(), Scope::shared});
    }
    // They were judged only against each other, and --resume must not keep them.
    for (PairResult& pair : record().pairs) pair.slow = pair.slow || pair.rail == rail;
    // Then it is the rail that spoiled the pairs on all rails, and not their hosts.
    if (!record().usual_bandwidth_gbs) record().suspects.clear();
  }

  static void add_rail_fault(const std::string& rail, Outlier fault, std::vector<Outlier>& faults) {
    std::erase_if(faults, [&fault](const Outlier& other) {
      return other.host == fault.host && other.device == "network";
    });
    fault.device = rail;
    faults.push_back(std::move(fault));
  }

  void search_uplinks() {
    if (!record().usual_bandwidth_gbs || sys::interrupted()) return;
    UplinkSearch search{
        .hosts = tournament_.hosts(),
        .usual_gbs = *record().usual_bandwidth_gbs,
        .rules = rules_,
        .play = [this](const auto& pairs) { return tournament_.play(pairs, meeting_on({})); }};
    std::erase_if(search.hosts, [this](const std::string& host) {
      return std::ranges::count(record().outliers, host, &Outlier::host) +
                 std::ranges::count(record().suspects, host, &Outlier::host) >
             0;
    });
    std::ranges::move(find_slow_uplinks(search, record().pairs), std::back_inserter(shared()));
  }

  // What is still wrong with the group, once the hosts at fault are out, is no host's own fault.
  void judge_last_group() {
    GroupTest& last = groups().back();
    const bool is_stale = !record().outliers.empty() && last.left_out.empty();
    const auto fills = [&last](const CollectiveRun& run) {
      return run.fills_links && run.operation == last.curve[0].operation;
    };
    const double least = kLeastShareOfPairs * usual_of(record());
    if (last.status < Status::warn && std::ranges::any_of(last.curve, fills) &&
        last.bandwidth_gbs.value_or(0) < least) {
      last.status = Status::warn;
      if (const auto wait = wait_behind(last.cpu_wait, last.bandwidth_gbs.value_or(0), least))
        last.cause = wait;
      last.summary = fmt::format("{} GB/s, where its pairs reach {}",
                                 format_figure(last.bandwidth_gbs.value_or(0)),
                                 format_figure(*record().usual_bandwidth_gbs));
    }
    if (last.status < Status::warn || is_stale || !shared().empty()) return;
    std::vector<std::string> hosts = tournament_.hosts();
    std::erase_if(hosts, [&last](const std::string& host) {
      return std::ranges::count(last.left_out, host) > 0;
    });
    if (last.status == Status::warn && last.cause && last.cause->id == kCpuWaitId)
      return shared().push_back(left_in_doubt("the group", *last.cause, hosts));
    const std::string next = last.cause ? last.cause->summary + "; " + last.cause->fix
                             : rules_.switches.empty()
                                 ? "give --topology, so that the uplinks are tested"
                                 : "look at the spine switches and the routing";
    shared().push_back({"network.collective", last.status,
                        fmt::format("the group{}: {}; {}",
                                    last.left_out.empty() ? "" : " without the hosts at fault",
                                    last.summary, next),
                        hosts, Scope::shared});
  }

  const CollectiveOptions& collective_;
  double wait_seconds_;
  Tournament tournament_;
  PairingRules rules_;
};

}  // namespace

PairsRecord run_collective(const CollectiveOptions& collective, const RunOptions& options,
                           const Progress& progress) {
  return CollectiveHunt(collective, options, progress).run();
}

}  // namespace warpt::fleet
