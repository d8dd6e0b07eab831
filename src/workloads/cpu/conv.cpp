#include "compute/simd/conv.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "compute/arrays.h"
#include "core/checksum.h"
#include "core/error.h"
#include "core/units.h"
#include "sys/interrupt.h"
#include "workloads/cpu/cpu_device.h"
#include "workloads/exact_convolution.h"
#include "workloads/registry.h"

namespace warpt::workloads {
namespace {

class Conv : public Workload {
 public:
  Conv(CpuDevice& device, const Request& request) : device_(device) {
    // The default is a layer of ResNet's first stage.
    const auto shape = conv_shape(request, {8, 64, 56, 56, 64, 3});
    shape_ = {shape[0], shape[1], shape[2], shape[3], shape[4], shape[5]};
    const double pixels = 1.0 * shape_.images * shape_.height * shape_.width;
    const double depth = 1.0 * shape_.side * shape_.side * shape_.channels;
    const double filters = shape_.filters, at_once = simd::Conv::filters_at_once(device.isa());
    const double packed_filters = std::ceil(filters / at_once) * at_once;
    const double operands = pixels * (filters + shape_.channels) + depth * filters;
    const double floats = operands + depth * packed_filters;
    plan_ = {
        .title = fmt::format("conv FP32 {}", fmt::join(shape, ",")),
        .engine = std::string(name_of(device.isa())),
        .size = shape_.pixels() * shape_.channels,
        .shape = shape,
        .precision = Precision::fp32,
        .work = {.flops = 2 * pixels * depth * filters, .operand_bytes = operands * sizeof(float)},
        // The tensors in whole huge pages, and the sums that check them.
        .memory_bytes = floats * sizeof(float) + 4 * kMiB + (pixels + depth + filters) * 16,
        .marks = device.marks(50, 20)};
    if (shape_.channels < 32 || depth < 256 || filters < 0.9 * packed_filters || filters < 64 ||
        pixels < 1024.0 * device.pool().size()) {
      plan_.marks =
          Absence{Reason::not_applicable, "a layer of this shape cannot keep the cores busy"};
    }
    if (depth > ExactConvolution::most_weights) {
      throw UsageError(fmt::format("the largest C x R x R that can be verified is {}",
                                   ExactConvolution::most_weights));
    }
  }

  void prepare() override {
    const auto [input, weights, output] = compute::allocate_together<float>(
        memory_, shape_.pixels() * shape_.channels, shape_.depth() * shape_.filters,
        shape_.pixels() * shape_.filters);
    output_ = output;
    args_ = {input.data(), weights.data(), output.data(), sys::interrupted};
    exact_.emplace(device_.pool(), shape_, input, weights, output);
    conv_.emplace(device_.pool(), shape_, device_.isa(), device_.caches().share_bytes(2));
  }

  double run(std::uint64_t iterations) override { return conv_->run(args_, iterations); }

  std::optional<std::string> verify() override { return exact_->check(); }

  std::optional<std::uint64_t> checksum() override { return checksum_of(std::as_bytes(output_)); }

 private:
  CpuDevice& device_;
  simd::ConvShape shape_{};
  compute::Buffer memory_;
  std::span<float> output_;
  simd::ConvArgs args_{};
  std::optional<ExactConvolution> exact_;
  std::optional<simd::Conv> conv_;
};

}  // namespace

WorkloadKind cpu_conv() {
  return {.name = "conv",
          .backend = kCpuBackend,
          .precisions = {Precision::fp32},
          .shape = "N,C,H,W,K,R",
          .make = make_on_cpu<Conv>};
}

}  // namespace warpt::workloads
