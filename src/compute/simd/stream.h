#pragma once

#include <cstddef>
#include <cstdint>

#include "compute/simd/isa.h"

namespace warpt::simd {

// Streaming stores bypass the caches and spare the read of each line that is about to be
// overwritten. They win once the arrays no longer fit in cache.
enum class Stores { cached, streaming };

// How many parts of an array are read side by side. More keep more lines in flight from memory,
// until they get in each other's way.
enum class ReadStreams { few = 4, many = 16 };

// Each kernel goes over `count` elements `passes` times. Arrays start at multiples of 64 bytes.

// The wrapping sum of everything read, in all passes.
std::uint32_t stream_read(Isa isa, const std::uint32_t* from, std::size_t count,
                          std::size_t passes = 1, ReadStreams streams = ReadStreams::few);

void stream_copy(Isa isa, Stores stores, float* to, const float* from, std::size_t count,
                 std::size_t passes = 1);

// a = b + scale * c
void stream_triad(Isa isa, Stores stores, float* a, const float* b, const float* c, float scale,
                  std::size_t count, std::size_t passes = 1);

}  // namespace warpt::simd
