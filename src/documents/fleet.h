#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/document.h"
#include "core/finding.h"
#include "core/shared_key_map.h"
#include "documents/collective_run.h"
#include "workloads/device.h"

namespace warpt::fleet {

// `busy`: Slurm did not start it in time. `refused`: ssh or Slurm turned the request down.
// `error`: it was reached, but gave no document. `absent`: nothing says why it has none.
WARPT_ENUM(Outcome, not_run, answered, unreachable, busy, refused, hung, error, absent)

// The others say nothing of the host, so they are no ground to drain it.
inline bool counts_against_host(Outcome outcome) {
  return outcome == Outcome::unreachable || outcome == Outcome::hung || outcome == Outcome::error ||
         outcome == Outcome::absent;
}

struct Attempt {
  WARPT_RECORD(Attempt);
  WARPT_FIELD(std::string, host, "", "Its name, as it was given");
  WARPT_FIELD(Outcome, outcome, "", "Whether it answered, or why not");
  WARPT_FIELD(std::string, detail, "", "What ssh, Slurm or the host said");
  WARPT_FIELD(std::optional<Status>, status, "", "The verdict of its document");
  WARPT_FIELD(std::optional<double>, elapsed_seconds, "s", "How long it took, with any wait");
  WARPT_FIELD(std::optional<std::string>, timestamp, "",
              "For a host of an earlier run: when that began");
  WARPT_FIELD(std::optional<std::vector<std::string>>, command, "",
              "For such a host: that run's arguments");
};

WARPT_ENUM(Via, slurm, ssh, kubernetes)

struct RunRecord {
  WARPT_DOCUMENT(RunRecord);
  WARPT_ROWS(hosts);
  WARPT_FLATTEN(DocumentHeader, header);
  WARPT_FIELD(Status, status, "", "fail unless every host answered and none failed");
  WARPT_FIELD(bool, interrupted, "", "Whether it was stopped early");
  WARPT_FIELD(Via, via, "", "What reached the hosts");
  WARPT_FIELD(std::vector<std::string>, command, "", "The arguments that warpt had on each");
  WARPT_FIELD(std::vector<Attempt>, hosts, "", "How each fared");
};

struct PairResult {
  WARPT_RECORD(PairResult);
  WARPT_FIELD(std::string, sender, "", "The host that connected");
  WARPT_FIELD(std::string, receiver, "", "The host that listened");
  WARPT_FIELD(int, round, "", "Pairs of one round share no host, and run together");
  WARPT_FIELD(Reading<double>, bandwidth_gbs, "GB/s", "The slowest direction's rate");
  WARPT_FIELD(bool, slow, "", "Whether it was far below the other pairs, or failed");
  WARPT_FIELD(std::optional<std::string>, rail, "", "The one adapter that both were held to");
  WARPT_FIELD(std::optional<bool>, across, "", "It was part of a test of two switches' uplinks");
  WARPT_FIELD(std::optional<bool>, wrong, "", "It failed with a wrong result");
  WARPT_FIELD(std::optional<workloads::Cause>, cause, "", "What was seen to hold it back");
  WARPT_FIELD(std::optional<workloads::CpuWait>, cpu_wait, "", "During that rate's run");
};

WARPT_ENUM(OutlierKind, failed, missing_part, slow)

struct Outlier {
  WARPT_RECORD(Outlier);
  WARPT_FIELD(std::string, host, "", "Its name");
  WARPT_FIELD(std::string, device, "", "The part, such as gpu3, or gpu for most of them");
  WARPT_FIELD(OutlierKind, kind, "", "Whether it failed a test of its own or differs from peers");
  WARPT_FIELD(std::string, metric, "", "The figure, count or check that shows it best");
  WARPT_FIELD(Reading<double>, value, "", "What this host has, in unit");
  WARPT_FIELD(Reading<double>, expected, "", "What its group, or the fastest of its model, has");
  WARPT_FIELD(std::string, unit, "", "% for a mean of several figures, as shares of their medians");
  WARPT_FIELD(std::string, summary, "", "The same in words");
  WARPT_FIELD(std::string, cause, "", "The likely cause; empty if none was seen");
  WARPT_FIELD(std::string, fix, "", "The next step");
  WARPT_FIELD(std::vector<std::string>, other_metrics, "", "The part's other figures that are low");
  WARPT_FIELD(std::optional<std::string>, file, "",
              "The document that has a failure which later ones did not test again");
};

struct SharedFinding {
  WARPT_RECORD(SharedFinding);
  WARPT_FIELD(std::string, id, "", "The check or run");
  WARPT_FIELD(Status, status, "", "warn, or fail where draining the hosts would mend nothing");
  WARPT_FIELD(std::string, summary, "", "As the first of the hosts put it");
  WARPT_FIELD(std::vector<std::string>, hosts, "", "Their names");
  WARPT_FIELD(Scope, scope, "", "Whose fault it is; only a node's own failure drains it");
};

struct GroupTest {
  WARPT_RECORD(GroupTest);
  WARPT_FIELD(int, hosts, "", "How many ran together");
  WARPT_FIELD(std::vector<std::string>, left_out, "", "The hosts at fault, which did not");
  WARPT_FIELD(Status, status, "", "Its verdict");
  WARPT_FIELD(std::string, summary, "", "Why");
  WARPT_FIELD(Reading<double>, bandwidth_gbs, "GB/s", "Bus bandwidth at the largest size");
  WARPT_FIELD(bool, wrong, "", "Whether a result was wrong");
  WARPT_FIELD(std::optional<workloads::Cause>, cause, "", "What was seen to hold it back");
  WARPT_FIELD(std::vector<CollectiveRun>, curve, "", "Each operation at each size");
  WARPT_FIELD(std::optional<workloads::CpuWait>, cpu_wait, "", "During that bandwidth's run");
};

struct CollectiveSearch {
  WARPT_RECORD(CollectiveSearch);
  WARPT_FIELD(std::vector<GroupTest>, groups, "", "The whole group, and then without the outliers");
  WARPT_FIELD(std::vector<SharedFinding>, shared, "", "Faults of a rail, an uplink or the fabric");
};

struct PairsRecord {
  WARPT_DOCUMENT(PairsRecord);
  WARPT_ROWS(pairs);
  WARPT_FLATTEN(DocumentHeader, header);
  WARPT_FIELD(Status, status, "", "fail for an outlier, or a host that did not answer");
  WARPT_FIELD(bool, interrupted, "", "Whether it was stopped early");
  WARPT_FIELD(std::vector<std::string>, options, "", "Those that the test was given");
  WARPT_FIELD(Reading<double>, usual_bandwidth_gbs, "GB/s",
              "Upper quartile of the hosts' best pairs");
  WARPT_FIELD(std::vector<PairResult>, pairs, "", "Every test, in order");
  WARPT_FIELD(std::vector<Outlier>, outliers, "", "Hosts that were slow with sound partners too");
  WARPT_FIELD(std::vector<Outlier>, suspects, "", "Hosts of slow pairs that were not narrowed");
  WARPT_FIELD(std::vector<Attempt>, hosts, "", "Whether each could be tested");
  WARPT_FIELD(std::optional<CollectiveSearch>, collective, "", "For a run with --collective");
};

struct MetricNorm {
  WARPT_RECORD(MetricNorm);
  WARPT_FIELD(std::string, metric, "", "What was measured");
  WARPT_FIELD(std::string, unit, "", "Of the median");
  WARPT_FIELD(int, hosts, "", "How many it rests on, without the outliers");
  WARPT_FIELD(double, median, "", "Over the group's devices");
  WARPT_FIELD(double, spread_percent, "%", "Their standard deviation, without the outliers");
  WARPT_FIELD(double, threshold_percent, "%",
              "One figure this much slower is an outlier by itself");
};

struct GroupReport {
  WARPT_RECORD(GroupReport);
  WARPT_FIELD(std::string, name, "", "Its model, for people");
  WARPT_FIELD(int, hosts, "", "How many are in it");
  WARPT_FIELD(std::optional<int>, baseline_hosts, "", "How many more they were held against");
  WARPT_FIELD(Map<std::string>, usual, "",
              "The commonest value of each count, version and setting");
  WARPT_FIELD(std::vector<MetricNorm>, metrics, "", "The figures that could be compared");
};

struct HostReport {
  WARPT_RECORD(HostReport);
  WARPT_FIELD(std::string, host, "", "Its name");
  WARPT_FIELD(int, group, "", "Index into groups");
  WARPT_FIELD(Status, status, "",
              "fail: drain it. warn: it is unproven, a suspect, or has warnings");
  WARPT_FIELD(bool, complete, "", "Whether its documents show all that they should");
  WARPT_FIELD(std::string, summary, "", "What is wrong with it, in one line; empty for a pass");
  WARPT_FIELD(std::string, timestamp, "", "Of its newest document");
  WARPT_FIELD(SharedKeyMap<double>, percent_of_median, "%",
              "Speed of its slowest device, by metric");
};

struct Drift {
  WARPT_RECORD(Drift);
  WARPT_FIELD(int, group, "", "Index into groups");
  WARPT_FIELD(std::string, key, "", "Such as gpu.driver");
  WARPT_FIELD(std::string, value, "", "What these hosts have");
  WARPT_FIELD(std::string, expected, "", "The commonest value in the group");
  WARPT_FIELD(std::vector<std::string>, hosts, "", "Their names");
};

struct Unproven {
  WARPT_RECORD(Unproven);
  WARPT_FIELD(std::string, host, "", "Its name");
  WARPT_FIELD(std::string, device, "", "The parts, such as gpu0-7, or host for all of it");
  WARPT_FIELD(std::string, reason, "", "What was not shown to work, and why");
  WARPT_FIELD(std::string, fix, "", "The next step");
};

struct PassedOver {
  WARPT_RECORD(PassedOver);
  WARPT_FIELD(std::string, file, "", "Its path within the folder");
  WARPT_FIELD(std::string, reason, "", "Why it was not used");
};

struct FleetReport {
  WARPT_DOCUMENT(FleetReport);
  WARPT_FLATTEN(DocumentHeader, header);
  WARPT_FIELD(Status, status, "", "fail with an outlier or a shared failure; warn with any doubt");
  WARPT_FIELD(bool, complete, "", "Whether every host gave a complete document, and all were read");
  WARPT_FIELD(int, documents, "", "How many were read");
  WARPT_FIELD(double, tolerance_percent, "%", "No smaller slowdown is ever reported");
  WARPT_FIELD(std::vector<Outlier>, outliers, "", "Reasons to drain a host");
  WARPT_FIELD(std::vector<Outlier>, suspects, "", "Reasons to test one again");
  WARPT_FIELD(std::vector<Unproven>, unproven, "",
              "Hosts that are neither healthy nor to be drained, for want of evidence");
  WARPT_FIELD(std::vector<std::string>, mended, "",
              "Hosts that would have been drained, and whose every failure has been disproved");
  WARPT_FIELD(std::vector<std::string>, untested, "",
              "Of checks, speed and load, those that some healthy host has no test of");
  WARPT_FIELD(std::vector<Attempt>, missing, "", "Hosts that were expected and gave no document");
  WARPT_FIELD(std::vector<SharedFinding>, warnings, "", "What the hosts' own tests remarked on");
  WARPT_FIELD(std::vector<Drift>, drift, "", "Versions and settings that differ within a group");
  WARPT_FIELD(std::vector<PassedOver>, passed_over, "", "Files that could not be used");
  WARPT_FIELD(std::vector<std::string>, notes, "", "What was not compared, and why");
  WARPT_FIELD(std::optional<PairsRecord>, collective, "", "The latest run with --collective");
  WARPT_FIELD(std::vector<GroupReport>, groups, "", "Hosts of one model, largest first");
  WARPT_FIELD(std::vector<HostReport>, hosts, "",
              "Every host that has a document and is not only missing");
};

}  // namespace warpt::fleet
