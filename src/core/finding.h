#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/record.h"
#include "core/status.h"

namespace warpt {

// What mends a fault, in rising order of effort.
WARPT_ENUM(Action, none, watch, configure, reset, reboot, reseat, replace)

// Whose fault it is: this node's, that of something that many nodes use, or only this job's.
WARPT_ENUM(Scope, node, shared, job)

struct Finding {
  WARPT_RECORD(Finding);
  WARPT_FIELD(std::string, id, "", "The check's stable dotted name");
  WARPT_FIELD(std::string, target, "", "The part that it is about, such as cpu, gpu0 or /scratch");
  WARPT_FIELD(Status, status, "", "info is advice; skip means not tested");
  WARPT_FIELD(std::string, summary, "", "What was found or, for a skip, why nothing was");
  WARPT_FIELD(std::vector<std::string>, evidence, "", "The readings and log lines behind it");
  WARPT_FIELD(std::string, fix, "", "The next step; empty if none is needed");
  WARPT_FIELD(std::optional<Action>, action, "", "For a warning or failure: what mends it");
  WARPT_FIELD(std::optional<Scope>, scope, "", "For a warning or failure: whose fault it is");
};

using Findings = std::vector<Finding>;

// The first part of a finding's id: gpu for gpu.ecc.
inline std::string family_of(const std::string& id) { return id.substr(0, id.find('.')); }

// The runner fills in `id`, and an empty `target`, from the check's registry entry.
inline Finding passed(std::string summary) {
  return {.status = Status::pass, .summary = std::move(summary)};
}

inline Finding skipped(const Absence& why) {
  return {.status = Status::skip, .summary = why.describe()};
}

}  // namespace warpt
