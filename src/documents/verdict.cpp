#include "documents/verdict.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "documents/saved/figures.h"
#include "documents/unproven.h"

namespace warpt {
namespace {

using Aspect = Proof Part::*;

constexpr std::array kHostParts{"cpu", "memory", "storage", "network"};

// The rows of a verdict. Every cell starts untested, and only evidence changes that.
class Rows {
 public:
  Part& row(const std::string& name) {
    const auto found = std::ranges::find(parts_, name, &Part::name);
    if (found != parts_.end()) return *found;
    return parts_.emplace_back(Part{name, Proof::untested, Proof::untested, Proof::untested});
  }

  // Work that was done and checked. It does not undo a warning or a failure.
  void prove(const std::string& name, Aspect aspect, Proof proof) {
    Proof& cell = row(name).*aspect;
    if (cell < Proof::warn) cell = std::min(cell, proof);
  }

  // A warning or a failure. One about "gpu" is about every accelerator.
  void blame(const std::string& name, Aspect aspect, const Finding& finding) {
    if (finding.status < Status::warn) return;
    if (!name.empty() && name != "gpu") row(name);
    const Proof proof = finding.status == Status::fail ? Proof::fail : Proof::warn;
    bool has_row = false;
    for (Part& part : parts_) {
      if (name == "gpu" ? !is_accelerator_label(part.name) : part.name != name) continue;
      if (proof > worst_of(part)) part.reason = finding.summary;
      part.*aspect = std::max(part.*aspect, proof);
      has_row = true;
    }
    if (!has_row) without_part.push_back(finding);
  }

  void leave_unproven(const Finding& gap) {
    if (gap.target == "machine") return;
    Part& part = row(part_named(gap.target));
    const bool slice = gap.target != part.name;
    // A slice that did no work leaves its whole card unproven.
    if ((gap.id == kSpeedUnproven || slice) && part.speed < Proof::warn)
      part.speed = Proof::untested;
    if ((gap.id == kLoadUnproven || slice) && part.load < Proof::warn) part.load = Proof::untested;
    if (part.reason.empty()) part.reason = (slice ? gap.target + " " : "") + gap.summary;
  }

  std::vector<Part> sorted() && {
    const auto place = [](const Part& part) {
      return is_accelerator_label(part.name)
                 ? -1
                 : std::ranges::find(kHostParts, part.name) - kHostParts.begin();
    };
    std::ranges::sort(parts_, [&](const Part& a, const Part& b) {
      return place(a) != place(b) ? place(a) < place(b) : natural_less(a.name, b.name);
    });
    return std::move(parts_);
  }

  Findings without_part;

 private:
  std::vector<Part> parts_;
};

// A check that finds the same on several accelerators names them all at once, as in gpu0-3,6.
std::vector<std::string> parts_checked(const Finding& finding, const Inventory* inventory) {
  const std::vector<std::string> gpus = gpus_named(finding.target);
  return gpus.empty() ? std::vector{part_of(finding, inventory)} : gpus;
}

void judge_health(const Evidence& evidence, Rows& rows, Findings& findings) {
  for (const Finding& finding : *evidence.checks) {
    findings.push_back(finding);
    // A quiet kernel log, or just being on the bus, does not show that a part is healthy.
    const bool vouches = finding.status == Status::pass && !finding.id.starts_with("kernel.") &&
                         finding.id != "gpu.present";
    if (!vouches) continue;
    for (const std::string& part : parts_checked(finding, evidence.inventory)) {
      if (!part.empty() && part != "gpu") rows.prove(part, &Part::health, Proof::pass);
    }
  }
  for (const Finding& finding : *evidence.checks) {
    if (finding.status < Status::warn) continue;
    for (const std::string& part : parts_checked(finding, evidence.inventory)) {
      rows.blame(part, &Part::health, finding);
    }
  }
}

// Sound caches, or one core's rate, would pass a machine with half of its memory bandwidth.
bool speaks_for_memory(const RunReport& run, std::span<const RunReport> runs) {
  const auto has_more_threads = [&run](const RunReport& other) {
    return other.benchmark.memory_level && other.benchmark.threads > run.benchmark.threads;
  };
  return run.benchmark.memory_level == "DRAM" &&
         run.results.headline != workloads::Headline::latency_ns &&
         std::ranges::none_of(runs, has_more_threads);
}

void judge_speed(const Evidence& evidence, Rows& rows, Findings& findings) {
  for (const RunReport& run : evidence.runs()) {
    findings.push_back(finding_of(run));
    const std::string part = part_of(run);
    if (run.results.verified.is(true)) {
      const bool passes = run.status == Status::pass &&
                          (part != "memory" || speaks_for_memory(run, evidence.runs()));
      rows.prove(part, &Part::speed, passes ? Proof::pass : Proof::measured);
    }
    rows.blame(part, &Part::speed,
               {.status = run.status, .summary = run.name + ": " + run.summary});
  }
  if (!evidence.suite) return;
  for (const SkippedRun& run : evidence.suite->skipped) {
    findings.push_back({"benchmark", run.name, Status::skip, run.reason});
  }
}

// A finding of the history names the run that it is about.
void judge_others(const Evidence& evidence, Rows& rows, Findings& findings) {
  for (Finding finding : evidence.others) {
    findings.push_back(finding);
    if (finding.status < Status::warn) continue;
    const auto runs = evidence.runs();
    const auto run = std::ranges::find_if(runs, [&finding](const RunReport& one) {
      const auto figure = figure_of(one);
      return figure && figure->name == finding.target;
    });
    if (run != runs.end()) finding.summary = run->name + ": " + finding.summary;
    rows.blame(run == runs.end() ? "" : part_of(*run), &Part::speed, finding);
  }
}

void judge_load(const Evidence& evidence, Rows& rows, Findings& findings) {
  for (const StressDevice& device : evidence.stress->devices) {
    const std::string part = device.target == "gpu" ? part_named(device.name) : device.target;
    rows.prove(part, &Part::load,
               device.rate && !evidence.interrupted ? Proof::pass : Proof::untested);
  }
  for (Finding finding : evidence.stress->findings) {
    // `unproven` says these, so here they are only what was not tested.
    if (is_unloaded_accelerator(finding) || finding.id == "stress.interrupted") {
      finding.status = Status::skip;
    }
    const std::string part = part_of(finding, evidence.inventory);
    // Of a finding about all the GPUs' rates, each device's own status says who is meant.
    if (part != "gpu") rows.blame(part, &Part::load, finding);
    for (const StressDevice& device : evidence.stress->devices) {
      if (part != "gpu" || device.target != "gpu") continue;
      rows.blame(part_named(device.name), &Part::load,
                 {.status = std::min(finding.status, device.status), .summary = finding.summary});
    }
    findings.push_back(std::move(finding));
  }
}

void add_rows_of_inventory(const Evidence& evidence, Rows& rows) {
  for (const char* part : {"cpu", "memory", "storage"}) rows.row(part);
  if (!evidence.inventory || !evidence.inventory->accelerators) return;
  for (const backends::Accelerator& device : *evidence.inventory->accelerators) {
    rows.row(label_of(device.info));
  }
}

void explain_untested(const Evidence& evidence, Rows& rows, Verdict& verdict) {
  if (Part& storage = rows.row("storage"); storage.reason.empty()) {
    storage.reason = "`warpt stress storage` loads it";
  }
  if (!evidence.inventory || !evidence.inventory->accelerators) return;
  for (const backends::Accelerator& device : *evidence.inventory->accelerators) {
    Part& part = rows.row(label_of(device.info));
    const auto why = why_left_out(device, evidence);
    if (!why || (part.speed != Proof::untested && part.load != Proof::untested)) continue;
    verdict.left_out.push_back(part.name);
    if (part.reason.empty()) part.reason = "left out: " + *why;
  }
}

// Without an inventory, only the document's own notes tell what it left out on purpose.
void add_noted_left_out(const Evidence& evidence, Verdict& verdict) {
  for (const Finding& note : evidence.stress ? evidence.stress->findings : Findings()) {
    if (is_unloaded_accelerator(note) && note.action == Action::none)
      verdict.left_out.push_back(note.target);
  }
  if (!evidence.suite) return;
  for (const SkippedRun& skipped : evidence.suite->skipped) {
    const bool is_new = std::ranges::count(verdict.left_out, skipped.name) == 0;
    if (skipped.on_purpose == true && is_new) verdict.left_out.push_back(skipped.name);
  }
}

template <class Report>
Verdict write_own_verdict(Report& report) {
  Verdict verdict = verdict_of(evidence_of(report));
  report.status = verdict.status;
  report.completeness = {.complete = verdict.complete(), .unproven = verdict.unproven};
  return verdict;
}

}  // namespace

bool Verdict::is_unproven(std::string_view id) const {
  return std::ranges::count(unproven, id, &Finding::id) > 0;
}

Findings Verdict::concerns() const {
  Findings concerns;
  for (const Status status : {Status::fail, Status::warn}) {
    std::ranges::copy_if(findings, std::back_inserter(concerns),
                         [status](const Finding& finding) { return finding.status == status; });
  }
  for (const Finding& gap : unproven) {
    const auto part = std::ranges::find(parts, part_named(gap.target), &Part::name);
    if (part == parts.end() || worst_of(*part) != Proof::fail) concerns.push_back(gap);
  }
  return concerns;
}

Verdict verdict_of(const Evidence& evidence) {
  Verdict verdict{.unproven = unproven_in(evidence)};
  Rows rows;
  if (evidence.validation) add_rows_of_inventory(evidence, rows);
  if (evidence.checks) judge_health(evidence, rows, verdict.findings);
  judge_speed(evidence, rows, verdict.findings);
  judge_others(evidence, rows, verdict.findings);
  if (evidence.stress) judge_load(evidence, rows, verdict.findings);
  for (const Finding& gap : verdict.unproven) rows.leave_unproven(gap);
  if (evidence.validation) {
    explain_untested(evidence, rows, verdict);
  } else {
    add_noted_left_out(evidence, verdict);
  }
  verdict.without_part = rows.without_part;
  verdict.parts = std::move(rows).sorted();

  verdict.status = worst_of(evidence.status, verdict.complete() ? Status::pass : Status::warn);
  for (const Finding& finding : verdict.findings) {
    verdict.status = worst_of(verdict.status, finding.status);
  }
  return verdict;
}

Scope scope_of(const Finding& finding) {
  constexpr std::array kShared{"storage.nfs", "storage.lustre", "storage.beegfs"};
  constexpr std::array kOfTheJob{"cpu.quota",           "cpu.throttling", "memory.limit",
                                 "memory.locked_limit", "memory.shm",     "stress.noise"};
  if (finding.scope) return *finding.scope;
  if (std::ranges::count(kShared, finding.id) > 0) return Scope::shared;
  const bool of_the_job =
      std::ranges::count(kOfTheJob, finding.id) > 0 || finding.id.starts_with("framework.");
  return of_the_job ? Scope::job : Scope::node;
}

void write_verdict(CheckReport& report) { write_own_verdict(report); }

void write_verdict(StressReport& report) { write_own_verdict(report); }

void write_verdict(StatusReport& report) {
  write_verdict(report.check);
  write_own_verdict(report);
}

void write_verdict(RunReport& report) {
  // A run's `info` and `skip` already say that it did not pass.
  if (report.status == Status::pass) report.status = verdict_of(evidence_of(report)).status;
}

void write_verdict(SuiteReport& report) { report.concerns = write_own_verdict(report).concerns(); }

void write_verdict(ValidateReport& report) {
  write_verdict(report.check);
  const Verdict verdict = write_own_verdict(report);
  report.parts = verdict.parts;
  report.concerns = verdict.concerns();
}

}  // namespace warpt
