#include "compute/simd/attention.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compute/arrays.h"
#include "core/checksum.h"
#include "core/units.h"
#include "sys/interrupt.h"
#include "workloads/cpu/cpu_device.h"
#include "workloads/known_attention.h"
#include "workloads/registry.h"

namespace warpt::workloads {
namespace {

class Attention : public Workload {
 public:
  Attention(CpuDevice& device, const Request& request) : device_(device) {
    const auto shape = attention_shape(request, {8, 1024, 64});
    shape_ = {shape[0], shape[1], shape[2]};
    const double heads = shape_.heads, tokens = shape_.tokens, dim = shape_.dim;
    const double threads = device.pool().size();
    const double operand_bytes = 4 * heads * tokens * dim * sizeof(float);
    const double known = heads * std::min(shape_.tokens, KnownAttention::most_distinct) * dim;
    const double scratch = simd::Attention::most_queries * 2 * (dim + 1) * sizeof(float) + 2 * kMiB;
    plan_ = {
        .title = fmt::format("attention FP32 {}", fmt::join(shape, ",")),
        .engine = std::string(name_of(device.isa())),
        .size = shape_.elements(),
        .shape = shape,
        .precision = Precision::fp32,
        // The two products. By custom, the softmax between them is not counted.
        .work = {.flops = 4 * heads * tokens * tokens * dim, .operand_bytes = operand_bytes},
        .memory_bytes = operand_bytes + 2 * kMiB + heads * tokens + 16 * known + threads * scratch,
        .marks = device.marks(45, 15)};
    if (tokens < 512 || dim < 64 || dim > 128 || heads * tokens < 512 * threads) {
      plan_.marks =
          Absence{Reason::not_applicable, "attention of this shape cannot keep the cores busy"};
    }
  }

  void prepare() override {
    const std::size_t each = shape_.elements();
    const auto [queries, keys, values, output] =
        compute::allocate_together<float>(memory_, each, each, each, each);
    output_ = output;
    args_ = {queries.data(), keys.data(), values.data(), output.data(), sys::interrupted};
    known_.emplace(device_.pool(), shape_, queries, keys, values, output);
    attention_.emplace(device_.pool(), shape_, device_.isa());
  }

  double run(std::uint64_t iterations) override { return attention_->run(args_, iterations); }

  std::optional<std::string> verify() override { return known_->check(); }

  std::optional<std::uint64_t> checksum() override { return checksum_of(std::as_bytes(output_)); }

 private:
  CpuDevice& device_;
  simd::AttentionShape shape_{};
  compute::Buffer memory_;
  std::span<float> output_;
  simd::AttentionArgs args_{};
  std::optional<KnownAttention> known_;
  std::optional<simd::Attention> attention_;
};

}  // namespace

WorkloadKind cpu_attention() {
  return {.name = "attention",
          .backend = kCpuBackend,
          .precisions = {Precision::fp32},
          .shape = "HEADS,SEQ,DIM",
          .make = make_on_cpu<Attention>};
}

}  // namespace warpt::workloads
