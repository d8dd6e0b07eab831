#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/record.h"

namespace warpt::workloads {

WARPT_ENUM(Precision, fp64, fp32, tf32, fp16, bf16, fp8, int8)

// Which figure says how fast a workload is; each is a key of a run's results.
WARPT_ENUM(Headline, gflops, bandwidth_gbs, latency_ns)

// What was asked for. A workload chooses whatever is left empty.
struct Request {
  WARPT_RECORD(Request);
  WARPT_FIELD(std::string, workload, "", "Such as gemm");
  WARPT_FIELD(std::string, variant, "", "Such as triad");
  WARPT_FIELD(std::optional<Precision>, precision, "", "Number format");
  WARPT_FIELD(std::optional<std::uint64_t>, size, "", "Elements of one operand");
  WARPT_FIELD(std::vector<std::uint64_t>, shape, "", "The dimensions, instead of a size");
  WARPT_FIELD(bool, roofline, "", "Whether to measure the device's roofs too");
  WARPT_FIELD(bool, graph, "", "Whether to report the graph of the steps");
};

// The layer that a request gives by its shape or its size, on any device; `usual` without either.
std::vector<std::uint64_t> conv_shape(const Request& request, std::vector<std::uint64_t> usual);
std::vector<std::uint64_t> attention_shape(const Request& request,
                                           std::vector<std::uint64_t> usual);

// What one iteration does; 0 for what does not apply.
struct Work {
  double flops = 0;
  double bytes = 0;
  double dependent_steps = 0;  // each waits for the one before, so time over this is a latency
  // For a workload that counts no bytes: its inputs and result, which it must move at least once.
  double operand_bytes = 0;
  double tokens = 0;
};

// A part of an iteration that is timed by itself.
struct Step {
  std::string operation;  // such as "RmsNorm"; many steps may share it
  std::optional<int> layer;
  std::uint64_t elements = 0;  // values that it produces
  Work work;
  std::vector<std::size_t> needs;  // the earlier steps whose results it reads
};

// The shares of the device's limit below which a workload is slow.
struct PassMarks {
  WARPT_RECORD(PassMarks);
  WARPT_FIELD(double, warn_below_percent, "%", "A smaller share is a warning");
  WARPT_FIELD(std::optional<double>, fail_below_percent, "%",
              "A smaller share is a failure; left out where speed cannot fail");
};

// What a workload will do, known before anything is allocated.
struct Plan {
  std::string title;   // for people, such as "gemm FP32 1024"
  std::string engine;  // the code that does the work, such as "AVX-512"
  Headline headline = Headline::gflops;
  std::uint64_t size = 0;
  std::vector<std::uint64_t> shape;
  std::optional<Precision> precision;
  std::optional<std::string> memory_level;  // where the data lives, such as "L2" or "DRAM"
  Work work;
  double memory_bytes = 0;  // a double, so that an absurd size cannot wrap round to a small one
  Reading<PassMarks> marks;
  std::vector<Step> steps;  // in the order that they run; none if an iteration is one operation
  bool limited_by_roofs = false;  // its limit is its roofline bound, not the device's peak
};

// Work that checks its own answer. It keeps no time limit and no statistics: a benchmark adds a
// stopping rule, and stress a deadline. Its constructor only plans, and throws UsageError for a
// request that makes no sense.
class Workload {
 public:
  virtual ~Workload() = default;

  const Plan& plan() const { return plan_; }

  // Allocates, and fills the inputs with the same values every time.
  virtual void prepare() = 0;

  // Returns the seconds that the iterations took on the device. Once sys::interrupted(), this and
  // prepare() may return with their work unfinished.
  virtual double run(std::uint64_t iterations) = 0;

  // What is wrong with the results of run(), and where. It then clears them, so that old results
  // cannot pass twice.
  virtual std::optional<std::string> verify() = 0;

  // Of the results of run() as they stand, so ask before verify(). See core/checksum.h.
  virtual std::optional<std::uint64_t> checksum() { return std::nullopt; }

  // The seconds that each of plan().steps takes in one iteration. Ask after run(): on the CPU they
  // are the means of that run, and a GPU makes one more iteration, with a timer after each step.
  virtual std::vector<double> step_seconds() { return {}; }

 protected:
  Plan plan_;
};

// "FP32".
std::string label_of(Precision precision);

}  // namespace warpt::workloads
