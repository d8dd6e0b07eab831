#include "features/fleet/tournament.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <future>
#include <mutex>

#include "core/error.h"
#include "core/text.h"
#include "features/fleet/workers.h"
#include "format/bulk_reader.h"
#include "format/format.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/identity.h"
#include "sys/interrupt.h"
#include "sys/root.h"
#include "sys/tcp.h"

namespace warpt::fleet {
namespace {

constexpr std::string_view kListening = "listening on ";
// Whoever reports notices within this time that another has ended, unless that one never came.
constexpr double kNoticeSeconds = 10;

Errand with_address(Errand errand, const sys::Endpoint& endpoint) {
  std::ranges::replace(errand.arguments, std::string("%a"), endpoint.text());
  return errand;
}

bool never_ran(const Attempt& attempt) {
  return attempt.outcome == Outcome::unreachable || attempt.outcome == Outcome::busy ||
         attempt.outcome == Outcome::refused;
}

Reading<SuiteReport> suite_in(const Reply& reply) {
  if (reply.attempt.outcome != Outcome::answered)
    return Absence{Reason::failed, reply.attempt.detail};
  try {
    format::BulkReader reader;
    reader.parse(std::string_view(reply.output)
                     .substr(std::min(reply.output.find('{'), reply.output.size())));
    return reader.as<SuiteReport>();
  } catch (const UsageError& error) {
    return Absence{Reason::malformed, std::string("its output was no use: ") + error.what()};
  }
}

}  // namespace

Tournament::Tournament(const char* file, const Arguments& arguments,
                       const TournamentOptions& tournament, const RunOptions& options,
                       const Progress& progress)
    : record{.header = sys::new_header("warpt.fleet-pairs/1", sys::Root()), .options = arguments},
      tournament_(tournament),
      options_(options),
      progress_(progress),
      path_(options.folder + "/" + file),
      remote_(options.remote) {
  if (options.hosts.size() < 2) throw UsageError("a test between hosts needs at least two of them");
  prepare_run(options);
  if (!options.resume || !std::filesystem::exists(path_)) return;
  const auto earlier = read_earlier<PairsRecord>(path_);
  require_same_command(earlier.options, arguments, options.folder);
  const std::set<std::string> ours(options.hosts.begin(), options.hosts.end());
  // Only fast pairs are kept: what was slow may have been mended since.
  for (const PairResult& pair : earlier.pairs) {
    if (pair.slow || pair.across || !ours.contains(pair.sender) || !ours.contains(pair.receiver))
      continue;
    earlier_.push_back(pair);
    round_ = std::max(round_, pair.round);
  }
}

std::vector<std::string> Tournament::hosts() const {
  std::vector<std::string> present = options_.hosts;
  std::erase_if(present, [this](const std::string& host) { return absentees_.contains(host); });
  return present;
}

double Tournament::patience_seconds() const {
  return options_.remote.wait_seconds + options_.remote.deadline_seconds;
}

Gathered Tournament::gather(const Gathering& gathering) const {
  const std::string& host = gathering.listener.host;
  const std::string address = tournament_.address ? replace_all(*tournament_.address, "%h", host)
                                                  : remote_.engine().address_of(host);
  std::atomic<double> over_at = sys::kForever;
  const auto end_in = [&over_at](double seconds) {
    over_at = std::min<double>(over_at, sys::running_time() + seconds);
  };
  const auto is_over = [&over_at] { return sys::running_time() >= over_at; };
  std::vector<std::future<Reply>> others;
  Errand listener = with_address(gathering.listener, {tournament_.listen.value_or(address), 0});
  listener.extra_seconds = patience_seconds();
  listener.cancel = is_over;
  listener.on_line = [&](std::string_view line) {
    if (!line.starts_with(kListening) || !others.empty()) return;
    const int port = static_cast<int>(to_integer(split(line, ':').back()).value_or(0));
    for (const Errand& other : gathering.others) {
      Errand errand = with_address(other, {address, port});
      if (gathering.listener_reports) errand.cancel = is_over;
      others.push_back(std::async(std::launch::async, [&, errand] {
        Reply reply = remote_.run(errand);
        end_in(gathering.listener_reports ? kNoticeSeconds : 0);
        return reply;
      }));
    }
  };
  Reply reporter = remote_.run(listener);
  if (others.empty()) {
    if (reporter.attempt.outcome == Outcome::answered) {
      reporter.attempt = {host, Outcome::error, "it ended without listening"};
    }
    return {.exit_code = reporter.exit_code, .absentees = {reporter.attempt}};
  }
  end_in(kNoticeSeconds);
  const bool was_cut_short = reporter.attempt.outcome == Outcome::not_run;
  std::vector<Attempt> absentees;
  for (std::future<Reply>& other : others) {
    const Reply reply = other.get();
    const bool never_came =
        gathering.listener_reports && was_cut_short && reply.attempt.outcome != Outcome::not_run;
    if (never_ran(reply.attempt) || never_came) absentees.push_back(reply.attempt);
    if (!gathering.listener_reports) reporter = reply;
  }
  return {.suite = suite_in(reporter), .exit_code = reporter.exit_code, .absentees = absentees};
}

void Tournament::withdraw(const Attempt& absentee) {
  if (options_.on_attempt) options_.on_attempt(absentee);
  absentees_[absentee.host] = absentee;
}

std::vector<PairResult> Tournament::play(const std::vector<Pair>& pairs, const Meet& meet) {
  ++round_;
  std::vector<Meeting> meetings(pairs.size());
  std::mutex mutex;
  std::size_t done = 0;
  const auto report_round = [&] {
    progress_.report(static_cast<double>(done) / pairs.size(),
                     fmt::format("round {}: {} of {} pairs", round_, done, pairs.size()));
  };
  report_round();
  share_out(pairs.size(), std::max<std::size_t>(options_.fanout / 2, 1),
            [&](std::size_t item, std::size_t) {
              Meeting meeting = meet(pairs[item]);
              if (sys::interrupted()) return;
              const std::lock_guard lock(mutex);
              if (meeting.absentee) withdraw(*meeting.absentee);
              meetings[item] = std::move(meeting);
              ++done;
              report_round();
            });
  std::vector<PairResult> results;
  for (const Meeting& meeting : meetings) {
    if (meeting.result) results.emplace_back(*meeting.result).round = round_;
  }
  return results;
}

PairsRecord Tournament::search(const PairingRules& rules, const Meet& meet,
                               const std::optional<std::string>& rail) {
  Pairing pairing(hosts(), rules);
  std::vector<PairResult> results = earlier_;
  std::erase_if(results, [&rail](const PairResult& pair) { return pair.rail != rail; });
  // A second search of the rail measures afresh.
  std::erase_if(earlier_, [&rail](const PairResult& pair) { return pair.rail == rail; });
  while (true) {
    if (!results.empty()) pairing.add(results);
    for (const auto& [host, attempt] : absentees_) pairing.withdraw(host);
    PairsRecord found = pairing.conclusion(), whole = record;
    std::ranges::copy(found.pairs, std::back_inserter(whole.pairs));
    const std::vector<Pair> pairs = pairing.next_round();
    if (pairs.empty() || sys::interrupted()) {
      record = std::move(whole);
      return found;
    }
    save(std::move(whole), false);
    results = play(pairs, meet);
  }
}

void Tournament::conclude(PairsRecord& whole, bool finished) const {
  std::set<std::string> tested;
  for (const PairResult& pair : whole.pairs) tested.insert({pair.sender, pair.receiver});
  // If warpt is killed, what it has saved must not clear any host.
  whole.interrupted = sys::interrupted() || !finished;
  const char* why_not = whole.interrupted ? "interrupted" : "it had no partner";
  for (const std::string& host : options_.hosts) {
    whole.hosts.push_back(absentees_.contains(host) ? absentees_.at(host)
                          : tested.contains(host)   ? Attempt{host, Outcome::answered}
                                                    : Attempt{host, Outcome::not_run, why_not});
  }
  const bool all_tested = absentees_.empty() && tested.size() == options_.hosts.size();
  const bool failed = !all_tested || !whole.outliers.empty() || !whole.usual_bandwidth_gbs;
  whole.status = failed ? Status::fail : whole.suspects.empty() ? Status::pass : Status::warn;
  if (!whole.collective) return;
  for (const SharedFinding& finding : whole.collective->shared) {
    whole.status = worst_of(whole.status, finding.status);
  }
}

void Tournament::save(PairsRecord whole, bool finished) const {
  conclude(whole, finished);
  sys::write_atomically(path_, format::to_json(whole));
}

PairsRecord Tournament::finish() {
  save(record, true);
  conclude(record, true);
  return record;
}

}  // namespace warpt::fleet
