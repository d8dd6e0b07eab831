#include "compute/simd/conv.h"

#include <sched.h>

#include <random>

#include "every_isa.h"

namespace warpt::simd {
namespace {

WARPT_ON_EVERY_ISA(ConvTest);

// Small integers make every sum exact in any order. Each array has a guard at both ends, which
// also puts it off its alignment.
struct Layer {
  explicit Layer(const ConvShape& shape)
      : shape(shape),
        input(shape.pixels() * shape.channels + 2, 1e9),
        weights(shape.depth() * shape.filters + 2, 1e9),
        expected(shape.pixels() * shape.filters + 2, -77) {
    std::minstd_rand random(shape.depth());
    for (auto* values : {&input, &weights}) {
      std::generate(values->begin() + 1, values->end() - 1, [&] { return random() % 15 - 7.0; });
    }
    for (std::size_t pixel = 0; pixel < shape.pixels(); ++pixel) work_out(pixel);
  }

  void work_out(std::size_t pixel) {
    const auto [images, channels, height, width, filters, side] = shape;
    float* const sums = &expected[1 + pixel * filters];
    std::fill_n(sums, filters, 0);
    for (std::size_t tap = 0; tap < side * side; ++tap) {
      const std::size_t y = pixel / width % height + tap / side - (side - 1) / 2;
      const std::size_t x = pixel % width + tap % side - (side - 1) / 2;
      if (y >= height || x >= width) continue;
      const float* under =
          &input[1 + ((pixel / width / height * height + y) * width + x) * channels];
      const float* weight = &weights[1 + tap * channels * filters];
      for (std::size_t channel = 0; channel < channels; ++channel) {
        for (std::size_t i = 0; i < filters; ++i) sums[i] += under[channel] * *weight++;
      }
    }
  }

  std::vector<float> convolved(Isa isa, std::size_t threads, std::size_t l2_bytes,
                               bool (*give_up)() = nullptr) const {
    compute::ThreadPool pool(std::vector<int>(threads, sched_getcpu()));
    std::vector<float> output(expected.size(), -77);
    Conv(pool, shape, isa, l2_bytes).run({&input[1], &weights[1], &output[1], give_up}, 2);
    return output;
  }

  ConvShape shape;
  std::vector<float> input, weights, expected;
};

const std::vector<Layer>& layers() {
  static const std::vector<Layer> all = [] {
    const ConvShape shapes[] = {
        {1, 1, 1, 1, 1, 1},     {1, 1, 1, 1, 1, 5},    {2, 3, 5, 7, 65, 3},
        {3, 16, 9, 11, 64, 3},  {1, 5, 4, 1, 7, 2},    {1, 2, 1, 9, 17, 4},
        {2, 7, 13, 13, 33, 1},  {1, 1, 19, 20, 3, 19}, {1, 301, 3, 4, 130, 3},
        {1, 1700, 2, 2, 9, 1},  {1, 900, 2, 3, 5, 4},  {2, 40, 6, 6, 48, 7},
        {1, 17, 3, 23, 1, 3},   {1, 19, 9, 20, 67, 5}, {1, 257, 2, 9, 13, 3},
        {1, 1541, 2, 4, 18, 1}, {2, 1, 9, 23, 4, 7},   {1, 3, 8, 15, 2, 5},
        {1, 1, 30, 30, 1, 16},  {1, 15, 4, 9, 12, 3}};
    return std::vector<Layer>(std::begin(shapes), std::end(shapes));
  }();
  return all;
}

TEST_P(ConvTest, MatchesTheReferenceOnAnyNumberOfThreads) {
  for (const Layer& layer : layers()) {
    SCOPED_TRACE(&layer - layers().data());
    EXPECT_TRUE(layer.convolved(GetParam(), 1, 2 << 20) == layer.expected);
    EXPECT_TRUE(layer.convolved(GetParam(), 3, 0) == layer.expected);
  }
}

TEST_P(ConvTest, ThreadsAndCachesDoNotChangeTheRounding) {
  Layer layer({1, 301, 7, 8, 70, 3});
  for (float& value : layer.input) value /= 7;
  EXPECT_TRUE(layer.convolved(GetParam(), 5, 0) == layer.convolved(GetParam(), 1, 2 << 20));
}

TEST_P(ConvTest, GivesUpWhenAsked) {
  const Layer& layer = layers()[2];
  EXPECT_EQ(layer.convolved(GetParam(), 2, 0, [] { return true; }),
            std::vector<float>(layer.expected.size(), -77));
}

}  // namespace
}  // namespace warpt::simd
