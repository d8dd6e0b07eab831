#include "compute/simd/stream.h"

#include <algorithm>
#include <numeric>

#include "compute/buffer.h"
#include "every_isa.h"

namespace warpt::simd {
namespace {

WARPT_ON_EVERY_ISA(StreamTest);

constexpr std::size_t counts[] = {0, 1, 15, 127, 128, 129, 1000, 4099, 70001};
constexpr std::size_t bytes = 70002 * sizeof(float);

TEST_P(StreamTest, ReadSumsEveryElementInEveryPass) {
  const compute::Buffer buffer(bytes);
  const auto values = buffer.as<std::uint32_t>();
  std::ranges::generate(values, [next = 1U]() mutable { return next *= 2654435761U; });
  for (const std::size_t count : counts) {
    for (const ReadStreams streams : {ReadStreams::few, ReadStreams::many}) {
      EXPECT_EQ(stream_read(GetParam(), values.data(), count, 3, streams),
                3 * std::accumulate(values.data(), values.data() + count, 0U))
          << count;
    }
  }
}

TEST_P(StreamTest, CopyAndTriadWriteExactlyTheirElements) {
  const compute::Buffer buffers[] = {compute::Buffer(bytes), compute::Buffer(bytes),
                                     compute::Buffer(bytes)};
  const auto a = buffers[0].as<float>(), b = buffers[1].as<float>(), c = buffers[2].as<float>();
  std::iota(b.begin(), b.end(), 1.0F);
  std::iota(c.begin(), c.end(), 100.0F);
  for (const Stores stores : {Stores::cached, Stores::streaming}) {
    for (const std::size_t count : counts) {
      std::ranges::fill(a, -1.0F);
      stream_copy(GetParam(), stores, a.data(), b.data(), count, 2);
      EXPECT_TRUE(std::ranges::equal(a.first(count), b.first(count))) << count;
      EXPECT_EQ(a[count], -1);
      stream_triad(GetParam(), stores, a.data(), b.data(), c.data(), 3, count, 2);
      for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(a[i], b[i] + 3 * c[i]) << count;
      EXPECT_EQ(a[count], -1);
    }
  }
}

}  // namespace
}  // namespace warpt::simd
