#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "workloads/gpu/gpu_workload.h"

namespace warpt::workloads {
namespace {

constexpr auto kConvFormat = gpu::NumberFormat::fp32;
// Up to this many operations, every output is checked.
constexpr double kCheckedWhole = 1 << 26;

class Conv : public MatrixWorkload {
 public:
  Conv(GpuDevice& device, const Request& request) : MatrixWorkload(device) {
    const auto shape = conv_shape(request, {2 * device.scale(), 64, 16, 16, 128, 3});
    const double pixels = 1.0 * shape[0] * shape[2] * shape[3], taps = 1.0 * shape[5] * shape[5];
    const auto bytes = [](double rows, std::uint64_t columns) {
      return rows * static_cast<double>(matrix_bytes(kConvFormat, 1, columns));
    };
    plan_ = {
        .title = fmt::format("conv FP32 {},{},{},{},{},{}", shape[0], shape[1], shape[2], shape[3],
                             shape[4], shape[5]),
        .engine = own_engine(),
        .size = shape[0] * shape[1] * shape[2] * shape[3],
        .shape = shape,
        .precision = Precision::fp32,
        .work = {.flops = 2 * pixels * taps * shape[1] * shape[4]},
        .memory_bytes = bytes(pixels + taps * shape[4], shape[1]) + 2 * bytes(pixels, shape[4])};
    plan_.work.operand_bytes = 4 * (pixels * (shape[1] + shape[4]) + taps * shape[1] * shape[4]);
    channels_ = shape[1];
    height_ = shape[2];
    width_ = shape[3];
    filters_ = shape[4];
    size_ = shape[5];
    expect(expect_product(device.gpu(), Precision::fp32, gpu::Engine::vector));
  }

 private:
  void make_inputs() override {
    const auto& shape = plan_.shape;
    image_ = random_matrix(runtime_, kConvFormat, shape[0] * shape[2] * shape[3], shape[1], 1);
    weights_ = random_matrix(runtime_, kConvFormat, shape[4] * shape[5] * shape[5], shape[1], 2);
  }

  gpu::Matrix blank_result() override {
    return blank_matrix(runtime_, kConvFormat, image_.rows, filters_);
  }

  void compute(const gpu::Matrix& result) override {
    runtime_.launch(
        runtime_.kernel({"conv", "fp32"}), (result.rows + 127) / 128 * ((filters_ + 127) / 128),
        {image_.buffer, weights_.buffer, result.buffer},
        {result.rows, filters_, channels_, height_, width_, size_, image_.pitch, result.pitch});
  }

  // What lies under each tap when the filter is on that pixel.
  std::vector<double> patch_at(std::uint32_t pixel) const {
    std::vector<double> patch(std::size_t{size_} * size_ * channels_);
    const std::int64_t row = pixel / width_ % height_, column = pixel % width_;
    for (std::int64_t tap = 0; tap < size_ * size_; ++tap) {
      const std::int64_t down = tap / size_ - (size_ - 1) / 2,
                         right = tap % size_ - (size_ - 1) / 2;
      if (row + down < 0 || row + down >= height_ || column + right < 0 ||
          column + right >= width_) {
        continue;
      }
      std::ranges::copy(random_row(image_, pixel + down * width_ + right), &patch[tap * channels_]);
    }
    return patch;
  }

  // A pixel's outputs add up to what the sum of the filters would give.
  std::optional<std::string> fault_in(const gpu::Matrix& result) override {
    std::vector<std::vector<double>> filters(filters_);
    std::vector<double> all_filters(std::size_t{size_} * size_ * channels_);
    for (std::uint32_t row = 0; row < weights_.rows; ++row) {
      std::ranges::copy(random_row(weights_, row), back_inserter(filters[row / (size_ * size_)]));
    }
    for (const auto& filter : filters) {
      std::ranges::transform(all_filters, filter, all_filters.begin(), std::plus());
    }
    const auto terms = static_cast<double>(all_filters.size());
    const double allowed = 4 * (terms + 8) * rounding_error(kConvFormat) * std::sqrt(terms);
    std::optional<std::string> fault;
    for_each_row(runtime_, result, [&](std::uint32_t pixel, std::span<const double> found) {
      const std::vector<double> patch = patch_at(pixel);
      const auto check = [&](const std::vector<double>& filter, double value, double error,
                             auto name) {
        const double expected = std::inner_product(patch.begin(), patch.end(), filter.begin(), 0.0);
        if (fault || std::abs(value - expected) <= error) return;
        fault = fmt::format("pixel {} has {:.7g} for filter {}, not {:.7g}", pixel, value, name,
                            expected);
      };
      const bool whole = plan_.work.flops <= kCheckedWhole || pixel % 251 == 0;
      for (std::uint32_t i = 0; whole && i < filters_; ++i) check(filters[i], found[i], allowed, i);
      check(all_filters, std::reduce(found.begin(), found.end()), allowed * std::sqrt(filters_),
            "sum");
    });
    return fault;
  }

  std::uint32_t channels_, height_, width_, filters_, size_;
  gpu::Matrix image_, weights_;
};

}  // namespace

WorkloadKind gpu_conv() {
  return {.name = "conv",
          .backend = kAnyGpu,
          .precisions = {Precision::fp32},
          .shape = "N,C,H,W,K,R",
          .make = make_on_gpu<Conv>};
}

}  // namespace warpt::workloads
