#include "features/fleet/digest.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "backends/left_out.h"
#include "core/error.h"
#include "documents/timestamp.h"
#include "features/fleet/cards.h"
#include "features/fleet/counts.h"
#include "features/fleet/figures.h"
#include "features/fleet/retest.h"
#include "features/inventory/outline.h"
#include "sys/clock.h"

namespace warpt::fleet {
namespace {

// The bulk reader keeps no reason for a null, and a validation's verdict depends on a few.
struct NullReason {
  WARPT_RECORD(NullReason);
  WARPT_FIELD(Reason, reason, "", "");
  WARPT_FIELD(std::string, detail, "", "");
};

struct NullReasons {
  WARPT_RECORD(NullReasons);
  WARPT_FIELD(Map<NullReason>, absent, "", "");

  template <class T>
  void restore(const char* key, Reading<T>& value) const {
    const auto found = absent.find(key);
    if (!value && found != absent.end())
      value = Absence{found->second.reason, found->second.detail};
  }
};

struct InventoryReasons {
  WARPT_RECORD(InventoryReasons);
  WARPT_FIELD(std::vector<NullReasons>, accelerators, "", "");
};

struct ValidationReasons {
  WARPT_RECORD(ValidationReasons);
  WARPT_FIELD(InventoryReasons, inventory, "", "");
};

Facts facts_shown_by(const Evidence& evidence) {
  Facts facts;
  std::set<std::string> gpus;
  for (const RunReport& run : evidence.runs()) {
    const auto& gpu = run.benchmark.device;
    if (!gpu || gpu->software) continue;
    gpus.insert(part_named(gpu->label));
    if (!gpu->name.empty()) facts.try_emplace("gpu.name", gpu->name);
  }
  if (!evidence.runs().empty()) {
    const RunSystem& system = evidence.runs().front().system;
    if (system.cpu) facts["cpu.model"] = *system.cpu;
    if (system.cores) facts["cpu.threads"] = fmt::to_string(*system.cores);
    if (system.memory_gb) facts["memory.gib"] = fmt::to_string(*system.memory_gb);
  }
  const Findings none;
  for (const Finding& check : evidence.checks ? *evidence.checks : none) {
    if (check.id == "gpu.present")
      std::ranges::copy(gpus_named(check.target), inserter(gpus, gpus.end()));
  }
  // One run uses one GPU however many there are, and a test that was cut short proves none missing.
  if (!gpus.empty() && !evidence.run && !evidence.interrupted) {
    facts["gpu.count"] = fmt::to_string(gpus.size());
  }
  return facts;
}

class Digester {
 public:
  Digester(const format::BulkReader& reader, const Opening& opening, Pools& pools)
      : reader_(reader), opening_(opening), pools_(pools) {}

  Digest read() && {
    const DocumentKind& kind = opening_.kind();
    digest_.kind = kind.name;
    if (is_kind<ValidateReport>(kind)) {
      add_validation();
    } else if (is_kind<CheckReport>(kind)) {
      const auto check = reader_.as<CheckReport>();
      facts_ = check.machine.value_or(Facts());
      add_reach(check);
      add(evidence_of(check));
    } else if (is_kind<StatusReport>(kind)) {
      const auto status = reader_.as<StatusReport>();
      add_reach(status.check);
      add(evidence_of(status));
    } else if (is_kind<SuiteReport>(kind)) {
      add(evidence_of(reader_.as<SuiteReport>()));
    } else if (is_kind<RunReport>(kind)) {
      add(evidence_of(reader_.as<RunReport>()));
    } else if (is_kind<StressReport>(kind)) {
      add(evidence_of(reader_.as<StressReport>()));
    } else if (is_kind<Inventory>(kind)) {
      const auto inventory = reader_.as<Inventory>();
      add_inventory(inventory);
      add_cards(inventory, digest_);
      digest_.untested = "its hardware was listed, but nothing was tested";
    } else {
      throw UsageError(fmt::format("a {} document is not compared", opening_.schema));
    }
    if (!opening_.warpt_version.empty()) facts_["warpt.version"] = opening_.warpt_version;
    digest_.node.facts = pools_.facts.keep(facts_);
    return std::move(digest_);
  }

 private:
  void add_inventory(const Inventory& inventory) {
    facts_ = outline_of(inventory);
    if (!inventory.accelerators) return;
    digest_.node.gpus_fitted = static_cast<int>(std::ranges::count_if(
        *inventory.accelerators, [](const auto& gpu) { return !backends::is_built_in(gpu.info); }));
  }

  void add_reach(const CheckReport& check) {
    add_cards(check, digest_);
    digest_.log_since = time_of(check.kernel_log_since.value_or("")).value_or(0);
    digest_.oldest_event = time_of(check.oldest_kernel_event.value_or("")).value_or(0);
  }

  void add_validation() {
    auto report = reader_.as<ValidateReport>();
    const auto reasons = reader_.as<NullReasons>();
    reasons.restore("benchmark", report.benchmark);
    reasons.restore("stress", report.stress);
    auto& gpus = report.inventory.accelerators;
    const auto is_unseen = [](const auto& gpu) { return gpu.info.visible.is(false); };
    if (gpus && std::ranges::any_of(*gpus, is_unseen)) {
      const auto of_gpus = reader_.as<ValidationReasons>().inventory.accelerators;
      for (std::size_t i = 0; i < std::min(gpus->size(), of_gpus.size()); ++i) {
        of_gpus[i].restore("runtime_index", (*gpus)[i].info.runtime_index);
      }
    }
    const auto is_fault = [](const Finding& check) { return check.status >= Status::warn; };
    speeds_only_ = report.benchmark && !report.stress && reasons.absent.empty() &&
                   !opening_.completeness.complete &&
                   std::ranges::all_of(report.check.checks, is_fault);
    add_reach(report.check);
    add(evidence_of(report));
  }

  // A verdict is never more complete than its document says that it is.
  Verdict verdict_on(const Evidence& evidence) const {
    Verdict verdict = verdict_of(evidence);
    if (speeds_only_) {
      std::erase_if(verdict.unproven, [&verdict](const Finding& gap) {
        const auto part = std::ranges::find(verdict.parts, gap.target, &Part::name);
        if (gap.id == kNoWork) return part != verdict.parts.end() && part->speed != Proof::untested;
        return gap.id == kLoadUnproven || gap.id == kNothingJudged || gap.target == "storage";
      });
      verdict.status = evidence.status;
    }
    if (!verdict.complete() || opening_.completeness.complete.value_or(true)) return verdict;
    verdict.unproven = opening_.completeness.unproven.value_or(Findings());
    if (verdict.unproven.empty()) {
      verdict.unproven.push_back({.target = "machine", .summary = "its test is not complete"});
    }
    return verdict;
  }

  void add(const Evidence& evidence) {
    Node& node = digest_.node;
    const Verdict verdict = verdict_on(evidence);
    if (evidence.inventory) add_inventory(*evidence.inventory);
    add_cards(evidence, digest_);
    digest_.inferred_facts = pools_.facts.keep(facts_shown_by(evidence));
    const auto of_loads =
        evidence.stress ? comparable_figures(*evidence.stress, pools_) : std::vector<Figure>();
    node.figures.reserve(evidence.runs().size() + of_loads.size());
    for (const RunReport& run : evidence.runs()) {
      if (const auto figure = comparable_figure(run, pools_)) node.figures.push_back(*figure);
    }
    std::ranges::copy(of_loads, back_inserter(node.figures));
    node.findings = findings_in(evidence, verdict);
    // A check that could judge nothing takes nothing away from what other documents show.
    if (!evidence.validation && verdict.is_unproven(kNothingJudged)) {
      digest_.untested = verdict.unproven.front().summary;
      return;
    }
    node.unproven = gaps_in(evidence, verdict, digest_.kind);
    node.tests = {pools_.tests.keep(tests_in(evidence, verdict, digest_.kind))};
    node.validated = evidence.validation;
  }

  const format::BulkReader& reader_;
  const Opening& opening_;
  Pools& pools_;
  Digest digest_;
  Facts facts_;
  // A validation that was cut down to its inventory and runs claims only what a benchmark does.
  bool speeds_only_ = false;
};

}  // namespace

const DocumentKind& Opening::kind() const {
  constexpr std::string_view kStart = "warpt.", kEnd = "/1";
  if (!schema.starts_with(kStart)) throw UsageError("it is not a document of warpt's");
  const std::size_t length = schema.size() - kStart.size() - kEnd.size();
  const DocumentKind* found =
      schema.ends_with(kEnd) ? kind_named(schema.substr(kStart.size(), length)) : nullptr;
  if (!found) throw UsageError(fmt::format("this warpt does not know a {:.40} document", schema));
  return *found;
}

bool is_in_the_future(double time) {
  constexpr double kMostSkewSeconds = 3600;
  return time > sys::wall_time() + kMostSkewSeconds;
}

std::vector<std::string> unused_keys() {
  return {// Of an inventory.
          "peer_links", "accelerator_topology", "accelerator_vendors", "filesystems", "pci",
          "sensors", "core_kinds", "online_cpus", "usable_cpus", "nodes", "instruction_sets",
          // Of a run.
          "score", "operations", "roofs", "graph", "regression", "mount", "shape",
          "throttle_reasons", "RunReport.schema", "RunReport.id", "RunReport.warpt_version",
          "RunReport.timestamp", "RunReport.host", "RunReport.version", "RunSetup.iterations",
          "flops_per_iteration", "bytes_per_iteration", "throughput_ops_sec", "cv_percent",
          "Conditions.cpu",
          // Of a stress test, and of findings.
          "history", "errors", "evidence", "concerns", "parts"};
}

Digest digest(const format::BulkReader& reader, const Opening& opening, Pools& pools) {
  Digest digest = Digester(reader, opening, pools).read();
  digest.node.name = opening.host;
  digest.node.timestamp = opening.timestamp;
  digest.id = opening.id;
  digest.gpus_listed = count_in(digest.node.fact("gpu.count"));
  digest.started = time_of(opening.timestamp).value_or(0);
  digest.ended = digest.started + std::max(opening.elapsed_seconds, 0.0);
  return digest;
}

}  // namespace warpt::fleet
