#pragma once

#include <string>

#include "documents/run.h"
#include "run/harness.h"

// The one judge of a speed, for CPUs, GPUs, storage and networks.
namespace warpt {

// What a verdict calls things.
struct Wording {
  const char* limit = "the limit";
  const char* healthy = "a healthy device";
  // The likely reason for a figure above the limit.
  const char* too_fast = "a hypervisor may be hiding the real model";
};

// Sets `expected`, and the figure's share of it. A limit that the figure beats is withdrawn. A
// floor has no share and no marks of the caller's: a figure that misses it is a warning.
void set_limit(RunReport& run, const Reading<workloads::Limit>& limit,
               const Reading<workloads::PassMarks>& marks, const Wording& wording = {});

// Call it after set_limit. A shortfall that `conditions.cpu_wait` can account for is only a
// warning, which names that wait.
void allow_for_cpu_wait(RunReport& run);

// Gives the run its status, summary and score, from its results, its limit and its causes.
void judge(RunReport& run, const Wording& wording = {});

// For a cause in the device that is only known once the run has been judged.
void add_cause(RunReport& run, const workloads::Cause& cause);

// These fail the run and withdraw its figures: it broke off, or its answer was wrong.
void mark_failed(RunReport& run, const std::string& why);
void mark_wrong(RunReport& run, const std::string& why);
// The run could not start, for a cause that is a warning or a failure in itself.
void mark_blocked(RunReport& run, const Finding& cause);

// The figures and verdict of a workload. The header, `system` and `benchmark` are the caller's.
RunReport assess(const workloads::Plan& plan, const Measurement& measurement);

}  // namespace warpt
