#include "features/fleet/uplinks.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/statistics.h"
#include "core/text.h"
#include "core/units.h"
#include "run/cpu_wait.h"
#include "sys/interrupt.h"

namespace warpt::fleet {
namespace {

using HostsBySwitch = Map<std::vector<std::string>>;

bool is_slow(const UplinkSearch& search, double rate) {
  return rate < search.rules.least_of(search.usual_gbs);
}

std::vector<PairResult> cross(const UplinkSearch& search, const HostsBySwitch& hosts,
                              const std::vector<Pair>& switches, std::vector<PairResult>& tested) {
  std::vector<Pair> pairs;
  for (const Pair& two : switches) {
    const auto &senders = hosts.at(two.sender), &receivers = hosts.at(two.receiver);
    for (std::size_t i = 0; i < std::min(senders.size(), receivers.size()); ++i) {
      pairs.push_back({senders[i], receivers[i]});
    }
  }
  Map<std::vector<double>> rates;
  Map<std::optional<workloads::CpuWait>> waits;
  for (PairResult& result : search.play(pairs)) {
    const double rate = result.bandwidth_gbs.value_or(0);
    const std::string& from = search.rules.switches.at(result.sender);
    rates[from].push_back(rate);
    waits[from] = longer_of(waits[from], result.cpu_wait);
    result.across = true;
    result.slow = is_slow(search, rate);
    tested.push_back(std::move(result));
  }
  std::vector<PairResult> results;
  for (const Pair& two : switches) {
    // One uplink of several slows only the pairs that it carries, which a median would hide.
    const double rate = mean(rates[two.sender]);
    results.push_back({.sender = two.sender,
                       .receiver = two.receiver,
                       .bandwidth_gbs = rate > 0 ? Reading<double>(rate)
                                                 : Absence{Reason::failed, "no data got through"},
                       .cpu_wait = waits[two.sender]});
  }
  return results;
}

}  // namespace

std::vector<SharedFinding> find_slow_uplinks(const UplinkSearch& search,
                                             std::vector<PairResult>& tested) {
  HostsBySwitch hosts;
  std::vector<std::string> names;
  for (const std::string& host : search.hosts) {
    const auto found = search.rules.switches.find(host);
    if (found == search.rules.switches.end()) continue;
    if (!hosts.contains(found->second)) names.push_back(found->second);
    hosts[found->second].push_back(host);
  }
  if (names.size() < 2) return {};
  Pairing pairing(names, {.tolerance = search.rules.tolerance});
  const auto search_from = [&](std::vector<Pair> round) {
    for (; !round.empty() && !sys::interrupted(); round = pairing.next_round())
      pairing.add(cross(search, hosts, round, tested));
  };
  const std::vector<Pair> first = pairing.next_round();
  search_from(first);
  // Where all switches are alike, one round ends the search, and it may have met other traffic.
  if (is_slow(search, pairing.conclusion().usual_bandwidth_gbs.value_or(0))) search_from(first);
  if (sys::interrupted()) return {};
  const PairsRecord found = pairing.conclusion();
  std::vector<SharedFinding> findings;
  const auto add = [&findings](Status status, const std::string& summary, const auto& its_hosts) {
    findings.push_back({"network.uplink", status, summary, its_hosts, Scope::shared});
  };
  for (const Outlier& slow : found.outliers) {
    add(Status::fail,
        fmt::format("the uplink of switch {}: {}; check its cables and ports", slow.host,
                    slow.summary),
        hosts[slow.host]);
  }
  const std::string between =
      names.size() == 2 ? "switches " + join(names, " and ") : "any two switches";
  if (!found.usual_bandwidth_gbs) {
    add(Status::fail, "no data gets through the uplinks between " + between, search.hosts);
    return findings;
  }
  for (const Outlier& slow : found.suspects) {
    std::vector<PairResult> paths = found.pairs;
    std::erase_if(paths, [&slow](const PairResult& path) {
      return !path.slow || (path.sender != slow.host && path.receiver != slow.host);
    });
    if (const auto wait =
            wait_behind_most(paths, search.rules.least_of(*found.usual_bandwidth_gbs))) {
      findings.push_back(
          left_in_doubt("the uplink of switch " + slow.host, *wait, hosts[slow.host]));
      continue;
    }
    add(Status::warn, fmt::format("a path from switch {}: {}", slow.host, slow.summary),
        hosts[slow.host]);
  }
  if (!is_slow(search, *found.usual_bandwidth_gbs)) return findings;
  if (const auto wait = wait_behind_most(found.pairs, search.rules.least_of(search.usual_gbs))) {
    findings.push_back(left_in_doubt("the uplinks between " + between, *wait, search.hosts));
  } else {
    add(Status::warn,
        fmt::format(
            "the uplinks between {} carry {} GB/s for each host, against {} within a switch; "
            "unless they were built oversubscribed, check their cables and ports",
            between, format_figure(*found.usual_bandwidth_gbs), format_figure(search.usual_gbs)),
        search.hosts);
  }
  return findings;
}

}  // namespace warpt::fleet
