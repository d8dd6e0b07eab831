#include "views/html/page.h"

#include <fmt/format.h>

#include <cmath>

#include "core/text.h"
#include "features/fleet/faults.h"
#include "features/fleet/fleet.h"
#include "format/format.h"
#include "views/fleet/fleet.h"
#include "views/html/report_charts.h"

namespace warpt::embedded {
std::string_view fleet_style();
std::string_view fleet_script();
std::string_view report_script();
}  // namespace warpt::embedded

namespace warpt::views {
namespace {

using namespace fleet;
using html::element;

struct PageHost {
  WARPT_RECORD(PageHost);
  WARPT_FIELD(std::string, name, "", "");
  WARPT_FIELD(Status, status, "", "");
  WARPT_FIELD(std::string, summary, "", "");
  WARPT_FIELD(std::vector<double>, shares, "%", "For each of its group's metrics; null for none");
};

struct PageGroup {
  WARPT_RECORD(PageGroup);
  WARPT_FIELD(std::string, name, "", "");
  WARPT_FIELD(std::vector<MetricNorm>, metrics, "", "");
  WARPT_FIELD(std::vector<PageHost>, hosts, "", "");
};

struct PageData {
  WARPT_RECORD(PageData);
  WARPT_FIELD(std::vector<PageGroup>, groups, "", "");
  WARPT_FIELD(std::vector<html::Plot>, plots, "", "");
};

PageData data_of(const FleetReport& report) {
  PageData data;
  for (const GroupReport& group : report.groups) data.groups.push_back({group.name, group.metrics});
  for (const HostReport& host : report.hosts) {
    PageGroup& group = data.groups[host.group];
    PageHost& shown = group.hosts.emplace_back(PageHost{host.host, host.status, host.summary});
    for (const MetricNorm& norm : group.metrics) {
      shown.shares.push_back(host.percent_of_median.value_or(norm.metric, NAN));
    }
  }
  if (!report.collective) return data;
  html::Plot plot = html::collective_plot();
  for (const GroupTest& test : report.collective->collective.value().groups) {
    for (const CollectiveRun& run : test.curve) {
      if (run.operation != test.curve.front().operation) continue;
      add_to_curve(plot, test.left_out.empty() ? "all hosts" : "without the hosts at fault", run);
    }
  }
  if (!plot.series.empty()) data.plots.push_back(std::move(plot));
  return data;
}

std::string tiles(const FleetReport& report) {
  std::string html;
  for (const auto& [hosts, words, status] : host_counts(report)) {
    if (hosts == 0 && std::string_view(words) == "unproven") continue;
    html += "<div class=\"tile\">" +
            element("b", fmt::to_string(hosts), hosts > 0 ? name_of(status) : "dim") +
            element("span", words) + "</div>";
  }
  const std::string untested = untested_words(report);
  return "<div class=\"tiles\">" + html + "</div>\n" +
         (untested.empty() ? ""
                           : element("p", "On hosts counted healthy, " + untested + ".", "dim"));
}

std::string section(const char* id, const char* title, const std::vector<std::string>& headers,
                    const std::vector<Row>& rows, const std::string& lead = {}) {
  if (rows.empty()) return "";
  return fmt::format("<section id=\"{}\">{}{}{}</section>\n", id, element("h2", title), lead,
                     html::table(headers, rows));
}

std::vector<Row> outlier_rows(const std::vector<Outlier>& outliers) {
  std::vector<Row> rows;
  for (const std::vector<Outlier>& faults : faults_by_host(outliers)) {
    const Outlier& first = faults.front();
    rows.push_back({{first.host, Tone::strong},
                    first.device,
                    line_for(faults),
                    first.cause.empty() ? Cell("none seen", Tone::dim) : first.cause,
                    {next_step_for(first), Tone::dim}});
  }
  return rows;
}

std::string collective_sections(const PairsRecord& record, bool has_curve) {
  const Matrix matrix = pair_matrix(record, false);
  const char* curve = R"(<div class="chart"></div>)";
  return section("together", "Together", {}, group_rows(record, true), has_curve ? curve : "") +
         section("pairs", "In pairs", matrix.headers, matrix.rows,
                 element("p", "Each host's partner in each round, and their bus bandwidth in GB/s.",
                         "dim"));
}

constexpr const char* kHeatMap = R"(<section id="heat">
<h2>Speed against the group's median</h2>
<div class="controls">
<input id="find" type="search" placeholder="Find a host" aria-label="Find a host">
<select id="figure" aria-label="Figure"><option value="">Each host's lowest rate</option></select>
</div>
<p id="legend" class="dim"></p>
<div id="groups"></div>
</section>
)";

}  // namespace

std::string fleet_page(const FleetReport& report) {
  const std::vector<std::string> findings{"Host", "Part", "Finding", "Likely cause", "Next"};
  const std::string drain_list = host_list(hosts_with(report, Status::fail), true);
  std::vector<Row> notes;
  notes.reserve(report.passed_over.size() + report.notes.size());
  for (const PassedOver& file : report.passed_over) {
    notes.push_back({"Passed over " + file.file + ": " + file.reason});
  }
  for (const std::string& note : report.notes) notes.push_back({note});
  const PageData data = data_of(report);
  // The two scripts have names in common.
  const std::string script = fmt::format("\"use strict\";\n{{\n{}}}\n{{\n{}}}\n",
                                         report.hosts.empty() ? "" : embedded::fleet_script(),
                                         data.plots.empty() ? "" : embedded::report_script());
  return html::render(
      {.title = "Fleet report",
       .subtitle = fmt::format("{} in {}, from {}. {}", counted(std::ssize(report.hosts), "host"),
                               counted(std::ssize(report.groups), "group"),
                               counted(report.documents, "document"), report.header.timestamp),
       .body =
           tiles(report) +
           section("drain", "Drain", findings, outlier_rows(report.outliers),
                   "<p>" + element("code", drain_list) + "</p>") +
           section("held", "Failed, but not drained", {"", "Hosts", "Finding"},
                   warning_rows(report, Status::fail, true)) +
           section("suspects", "Test again", findings,
                   outlier_rows(slow_or_short_suspects(report))) +
           section("unproven", "Unproven", {"Hosts", "Part", "Why", "Next"},
                   unproven_rows(report, true)) +
           section("missing", "Missing", {"Hosts", "Outcome", "Detail"},
                   missing_rows(report.missing, true)) +
           (report.collective ? collective_sections(*report.collective, !data.plots.empty()) : "") +
           (report.hosts.empty() ? "" : kHeatMap) +
           section("warnings", "Warnings", {"", "Hosts", "Finding"},
                   warning_rows(report, Status::warn, true)) +
           section("drift", "Drift", {"Hosts", "What", "Value"}, drift_rows(report, true)) +
           section("notes", "Notes", {}, notes),
       .data = format::to_compact_json(data),
       .style = embedded::fleet_style(),
       .script = script});
}

}  // namespace warpt::views
