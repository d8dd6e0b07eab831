#include "workloads/exact_convolution.h"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/exact_sums.h"

namespace warpt::workloads {

using namespace exact;

// Visits the channels under each tap that is within the image, with the number of its first weight.
template <class Visit>
void ExactConvolution::for_each_tap(std::size_t pixel, Visit visit) const {
  const std::size_t row = pixel / shape_.width % shape_.height, column = pixel % shape_.width;
  const std::size_t corner = pixel - row * shape_.width - column, padding = shape_.padding();
  for (std::size_t down = 0; down < shape_.side; ++down) {
    // Before the image's first row or column, these wrap round to beyond its last.
    const std::size_t y = row + down - padding;
    for (std::size_t right = 0; y < shape_.height && right < shape_.side; ++right) {
      const std::size_t x = column + right - padding;
      if (x >= shape_.width) continue;
      visit(input_.subspan((corner + y * shape_.width + x) * shape_.channels, shape_.channels),
            (down * shape_.side + right) * shape_.channels);
    }
  }
}

std::span<float> ExactConvolution::output_at(std::size_t pixel) const {
  return output_.subspan(pixel * shape_.filters, shape_.filters);
}

ExactConvolution::ExactConvolution(compute::ThreadPool& pool, const simd::ConvShape& shape,
                                   std::span<float> input, std::span<float> weights,
                                   std::span<float> output)
    : pool_(pool),
      shape_(shape),
      input_(input),
      weights_(weights),
      output_(output),
      mixture_(odd_weights(shape.filters)),
      expected_(shape.pixels()) {
  const int bits = bits_for_sum_of<float>(shape.depth());
  std::vector<std::uint64_t> mixed_filter(shape.depth());
  for_each_row(pool, shape.depth(), [&](std::size_t weight) {
    const std::span<float> row = weights.subspan(weight * shape.filters, shape.filters);
    fill(row, 2 * weight, bits);
    mixed_filter[weight] = weighted_sum(row, mixture_).value_or(0);
  });
  for_each_row(pool, shape.pixels(), [&](std::size_t pixel) {
    fill(input.subspan(pixel * shape.channels, shape.channels), 2 * pixel + 1, bits);
    std::ranges::fill(output_at(pixel), unwritten<float>);
  });
  for_each_row(pool, shape.pixels(), [&](std::size_t pixel) {
    for_each_tap(pixel, [&](std::span<float> channels, std::size_t weight) {
      expected_[pixel] +=
          weighted_sum(channels, std::span(mixed_filter).subspan(weight)).value_or(0);
    });
  });
}

std::optional<std::string> ExactConvolution::check() {
  return check_rows(pool_, output_, mixture_, expected_, "pixels",
                    [this](std::size_t pixel) { return describe_pixel(pixel); });
}

std::string ExactConvolution::describe_pixel(std::size_t pixel) const {
  std::vector<double> sums(shape_.filters);
  for_each_tap(pixel, [&](std::span<float> channels, std::size_t weight) {
    for (const double value : channels) {
      for (std::size_t filter = 0; filter < sums.size(); ++filter) {
        sums[filter] += value * weights_[weight * sums.size() + filter];
      }
      ++weight;
    }
  });
  const std::string place =
      fmt::format("image {}, row {}, column {}", pixel / shape_.width / shape_.height,
                  pixel / shape_.width % shape_.height, pixel % shape_.width);
  for (std::size_t filter = 0; filter < sums.size(); ++filter) {
    const float actual = output_at(pixel)[filter];
    if (actual == sums[filter]) continue;
    return fmt::format("{}, filter {} is {}, expected {}", place, filter, actual, sums[filter]);
  }
  return fmt::format("an input of {} changed in memory", place);
}

}  // namespace warpt::workloads
