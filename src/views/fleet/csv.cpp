#include <fmt/format.h>

#include <cmath>
#include <set>

#include "core/text.h"
#include "format/escape.h"
#include "views/fleet/fleet.h"

namespace warpt::views {
namespace {

using namespace fleet;

std::string csv_number(const Reading<double>& value) {
  return value ? fmt::format("{:.6g}", *value) : "";
}

std::vector<std::string> csv_cells(const HostReport& host, const GroupReport& group,
                                   const Outlier& found) {
  using format::csv_text;
  const std::string status =
      host.status == Status::warn && !host.complete ? "unproven" : name_of(host.status);
  return {csv_text(host.host),
          status,
          fmt::to_string(host.group + 1),
          csv_text(group.name),
          csv_text(found.device),
          csv_text(found.metric),
          csv_number(found.value),
          csv_number(found.expected),
          csv_text(found.unit),
          csv_text(host.summary),
          csv_text(found.cause),
          csv_text(found.fix)};
}

}  // namespace

std::string fleet_csv(const FleetReport& report) {
  std::set<std::string> metrics;
  for (const GroupReport& group : report.groups) {
    for (const MetricNorm& norm : group.metrics) metrics.insert(norm.metric);
  }
  Map<const Outlier*> gravest;
  for (const auto* list : {&report.outliers, &report.suspects}) {
    for (const Outlier& found : *list) gravest.emplace(found.host, &found);
  }
  Map<const Unproven*> unproven;
  for (const Unproven& one : report.unproven) unproven[one.host] = &one;
  std::string csv = "host,status,group,model,device,metric,value,expected,unit,summary,cause,fix";
  for (const std::string& metric : metrics)
    csv += "," + format::csv_text(metric + " (% of median)");
  csv += "\n";
  for (const HostReport& host : report.hosts) {
    Outlier found = gravest.contains(host.host) ? *gravest.at(host.host) : Outlier{};
    if (const auto gap = unproven.find(host.host); gap != unproven.end()) {
      found = {.device = gap->second->device, .fix = gap->second->fix};
    }
    std::vector<std::string> cells = csv_cells(host, report.groups[host.group], found);
    for (const std::string& metric : metrics) {
      const double share = host.percent_of_median.value_or(metric, NAN);
      cells.push_back(std::isnan(share) ? "" : csv_number(share));
    }
    csv += join(cells, ",") + "\n";
  }
  for (const Attempt& attempt : report.missing) {
    // One that an earlier document shows to be faulty has its row already.
    if (gravest.contains(attempt.host)) continue;
    csv += fmt::format("{},missing,,,,,,,,{},{},{}\n", format::csv_text(attempt.host),
                       name_of(attempt.outcome), format::csv_text(attempt.detail),
                       std::string(metrics.size(), ','));
  }
  return csv;
}

}  // namespace warpt::views
