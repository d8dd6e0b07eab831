#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.h"

// What a verdict writes into a document, and the names of a machine's parts.
namespace warpt {

// `measured` is a speed with no expectation to hold it to.
WARPT_ENUM(Proof, pass, measured, untested, warn, fail)

struct Part {
  WARPT_RECORD(Part);
  WARPT_FIELD(std::string, name, "", "cpu, memory, storage, or an accelerator such as gpu0");
  WARPT_FIELD(Proof, health, "", "What its checks showed");
  WARPT_FIELD(Proof, speed, "", "What its benchmarks showed; measured if nothing is expected");
  WARPT_FIELD(Proof, load, "", "What the stress test showed");
  WARPT_FIELD(std::string, reason, "", "Its worst finding, or else why it was not tested");
};

inline Proof worst_of(const Part& part) { return std::max({part.health, part.speed, part.load}); }

// Documents of the first release have neither key. Their verdict is worked out as they are read.
struct Completeness {
  WARPT_RECORD(Completeness);
  WARPT_FIELD(std::optional<bool>, complete, "", "Whether all that it set out to test was tested");
  WARPT_FIELD(std::optional<Findings>, unproven, "", "What was not shown to work, and why");
};

// True of gpu3, of a slice such as gpu3.1, and of a device that only a runtime knows, such as
// cuda0.
bool is_accelerator_label(std::string_view name);

// The part that a device belongs to: gpu3 for gpu3.1, and cpu for cpu12.
std::string part_named(std::string_view device);

// "gpu0-2" is gpu0, gpu1 and gpu2. Empty for any other target.
std::vector<std::string> gpus_named(std::string_view target);

// Sorts the names and folds like ones: "gpu0-3,6, cpu".
std::string folded_names(std::vector<std::string> names);

}  // namespace warpt
