#include "documents/evidence.h"

#include "core/text.h"

namespace warpt {
namespace {

// A section that was stopped before it began is only absent. One that threw has failed.
template <class Section>
const Section* section_of(const Reading<Section>& section, const char* name, Findings& others) {
  if (section) return &*section;
  if (section.absence().reason == Reason::failed) {
    others.push_back({.id = name,
                      .target = name,
                      .status = Status::fail,
                      .summary = "it could not run: " + section.absence().detail,
                      .fix = std::string("Run `warpt ") + name + "` alone for the details."});
  }
  return nullptr;
}

std::string accelerator_at(std::string_view address, const Inventory* inventory) {
  if (!inventory || !inventory->accelerators || !contains(address, ":")) return "";
  for (const backends::Accelerator& device : *inventory->accelerators) {
    // The kernel's Xid lines leave out the function.
    if (device.info.pci_address.value_or("").starts_with(address)) return label_of(device.info);
  }
  return "";
}

}  // namespace

std::span<const RunReport> Evidence::runs() const {
  if (suite) return suite->runs;
  return {run, run ? 1U : 0U};
}

Evidence evidence_of(const CheckReport& report) {
  return {.status = report.status, .checks = &report.checks};
}

Evidence evidence_of(const StatusReport& report) {
  return {.status = report.status, .inventory = &report.inventory, .checks = &report.check.checks};
}

Evidence evidence_of(const RunReport& report) {
  return {.status = report.status, .interrupted = report.interrupted, .run = &report};
}

Evidence evidence_of(const SuiteReport& report) {
  return {.status = report.status, .interrupted = report.interrupted, .suite = &report};
}

Evidence evidence_of(const StressReport& report) {
  return {.status = report.status, .interrupted = report.interrupted, .stress = &report};
}

Evidence evidence_of(const ValidateReport& report) {
  Evidence evidence{.status = report.status,
                    .interrupted = report.interrupted,
                    .validation = true,
                    .inventory = &report.inventory,
                    .checks = &report.check.checks,
                    .others = report.usual,
                    .chosen = report.devices.value_or(std::vector<std::string>())};
  evidence.suite = section_of(report.benchmark, "benchmark", evidence.others);
  evidence.stress = section_of(report.stress, "stress", evidence.others);
  return evidence;
}

std::string part_of(const RunReport& run) {
  if (run.benchmark.device) return part_named(run.benchmark.device->label);
  if (run.storage) return "storage";
  if (run.crosses_network()) return "network";
  return run.benchmark.memory_level && !run.results.tokens_per_sec ? "memory" : "cpu";
}

std::string part_of(const Finding& finding, const Inventory* inventory) {
  // A run's target ends with its device, as in "gemm FP32 on gpu3".
  std::string device = part_named(finding.target.substr(finding.target.rfind(' ') + 1));
  if (is_accelerator_label(device)) return device;
  if (std::string at = accelerator_at(finding.target, inventory); !at.empty()) return at;
  const std::string family = family_of(finding.id);
  for (const char* part : {"cpu", "memory", "storage", "gpu"}) {
    if (family == part || ((family == "stress" || family == "bmc") && device == part)) return part;
  }
  if (finding.id == "kernel.nvme" || finding.id == "kernel.io_error" ||
      finding.id == "kernel.storage_controller")
    return "storage";
  if (finding.id == "kernel.mce")
    return contains(lower(finding.summary), "memory") ? "memory" : "cpu";
  return family == "stress" && device == "network" ? device : "";
}

Finding finding_of(const RunReport& run) {
  const RunSetup& setup = run.benchmark;
  Finding finding{.id = "benchmark",
                  .target = setup.cpus     ? run.name + " on CPU " + *setup.cpus
                            : setup.device ? run.name + " on " + setup.device->label
                                           : run.name,
                  .status = run.status,
                  .summary = run.summary};
  for (const workloads::Cause& cause : run.causes) finding.evidence.push_back(cause.summary);
  if (!run.causes.empty()) finding.fix = run.causes.front().fix;
  if (run.status < Status::warn) return finding;
  const bool wrong = run.results.verified.is(false);
  if (!wrong && finding.evidence.empty() && run.expected)
    finding.evidence.push_back("compared with: " + run.expected->source);
  finding.action = wrong ? Action::replace : Action::watch;
  // Storage and the network may be shared, which a run alone cannot tell.
  if (!run.storage && !run.crosses_network()) finding.scope = Scope::node;
  if (!wrong && !run.causes.empty()) {
    const workloads::Cause& cause = run.causes.front();
    if (cause.action) finding.action = cause.action;
    if (cause.scope) finding.scope = cause.scope;
  }
  if (wrong) {
    finding.fix =
        "Do not trust this part's results. Undo any overclock and run this again; if an answer is "
        "wrong again, have the part replaced.";
  } else if (finding.fix.empty() && setup.memory_level == "DRAM" && !setup.device) {
    finding.fix =
        "Run this again while the machine is idle. If it holds, look for empty channels and slow "
        "DIMMs with `sudo warpt check memory`, and at the firmware's memory settings. In a virtual "
        "machine, move to another host.";
  } else if (finding.fix.empty()) {
    finding.fix =
        "Run this again while the machine is idle. If it holds, look at the part's cooling, power "
        "and settings, and send the supplier the page from `warpt report`.";
  }
  return finding;
}

}  // namespace warpt
