#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "workloads/gpu/gpu_workload.h"

namespace warpt::workloads {
namespace {

constexpr auto kAttentionFormat = gpu::NumberFormat::fp32;
constexpr std::uint64_t kLargestDim = 128;
// The host spends about this many operations on checking, so a small result is checked whole.
constexpr double kChecking = 1 << 27;
constexpr double kAllowedError = 2e-5;

using Rows = std::vector<std::vector<double>>;

std::vector<double> attend(const std::vector<double>& query, const Rows& keys, const Rows& values) {
  std::vector<double> result(query.size());
  double total = 0;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const double score = std::inner_product(query.begin(), query.end(), keys[i].begin(), 0.0);
    const double weight = std::exp(score / std::sqrt(query.size()));
    total += weight;
    for (std::size_t d = 0; d < result.size(); ++d) result[d] += weight * values[i][d];
  }
  for (double& value : result) value /= total;
  return result;
}

class Attention : public MatrixWorkload {
 public:
  Attention(GpuDevice& device, const Request& request) : MatrixWorkload(device) {
    const std::uint64_t scale = device.scale();
    const auto shape = attention_shape(request, {scale, scale < 16 ? 256U : 1024U, 64});
    if (shape[2] > kLargestDim) {
      throw UsageError(fmt::format("attention on a GPU takes a DIM of at most {}", kLargestDim));
    }
    const double rows = 1.0 * shape[0] * shape[1];
    plan_ = {
        .title = fmt::format("attention FP32 {},{},{}", shape[0], shape[1], shape[2]),
        .engine = own_engine(),
        .size = shape[0] * shape[1] * shape[2],
        .shape = shape,
        .precision = Precision::fp32,
        .work = {.flops = 4 * rows * shape[1] * shape[2], .operand_bytes = 16 * rows * shape[2]},
        .memory_bytes =
            5 * rows * static_cast<double>(matrix_bytes(kAttentionFormat, 1, shape[2]))};
    tokens_ = shape[1];
    expect(expect_product(device.gpu(), Precision::fp32, gpu::Engine::vector));
  }

 private:
  void make_inputs() override {
    std::uint32_t seed = 0;
    for (gpu::Matrix* matrix : {&queries_, &keys_, &values_}) {
      *matrix = random_matrix(runtime_, kAttentionFormat, plan_.shape[0] * tokens_, plan_.shape[2],
                              ++seed);
    }
  }

  gpu::Matrix blank_result() override {
    return blank_matrix(runtime_, kAttentionFormat, queries_.rows, queries_.columns);
  }

  void compute(const gpu::Matrix& result) override {
    const auto scale = static_cast<float>(std::numbers::log2e / std::sqrt(result.columns));
    runtime_.launch(runtime_.kernel({"attention", "fp32"}),
                    result.rows / tokens_ * ((tokens_ + 63) / 64),
                    {queries_.buffer, keys_.buffer, values_.buffer, result.buffer},
                    {tokens_, result.columns, result.pitch, std::bit_cast<std::uint32_t>(scale)});
  }

  // Softmax has no cheap checksum. Every output is a mean of the values, so is within their range.
  std::optional<std::string> fault_in(const gpu::Matrix& result) override {
    const auto stride = static_cast<std::uint64_t>(plan_.work.flops / kChecking) | 1;
    Rows keys(tokens_), values(tokens_);
    std::optional<std::string> fault;
    for_each_row(runtime_, result, [&](std::uint32_t row, std::span<const double> found) {
      for (std::uint32_t i = 0; row % tokens_ == 0 && i < tokens_; ++i) {
        keys[i] = random_row(keys_, row + i);
        values[i] = random_row(values_, row + i);
      }
      const bool sampled = row % stride == 0 || row + 1 == result.rows;
      const std::vector<double> expected = sampled ? attend(random_row(queries_, row), keys, values)
                                                   : std::vector<double>(found.size());
      for (std::size_t d = 0; d < found.size() && !fault; ++d) {
        if (std::abs(found[d] - expected[d]) <= kAllowedError + (sampled ? 0 : 1)) continue;
        fault = fmt::format("head {}, token {}, element {} is {:.7g}, not {}", row / tokens_,
                            row % tokens_, d, found[d],
                            sampled ? fmt::format("{:.7g}", expected[d]) : "between -1 and 1");
      }
    });
    return fault;
  }

  std::uint32_t tokens_;
  gpu::Matrix queries_, keys_, values_;
};

}  // namespace

WorkloadKind gpu_attention() {
  return {.name = "attention",
          .backend = kAnyGpu,
          .precisions = {Precision::fp32},
          .shape = "HEADS,SEQ,DIM",
          .make = make_on_gpu<Attention>};
}

}  // namespace warpt::workloads
