#pragma once

#include <cstddef>
#include <vector>

#include "compute/buffer.h"
#include "compute/simd/isa.h"
#include "compute/thread_pool.h"

namespace warpt::simd {

// C = A B, row-major: A is m by k, B is k by n and C is m by n. The `ld` members are the elements
// from one row to the next. Nothing needs to be aligned.
template <class T>
struct GemmArgs {
  std::size_t m, n, k;
  const T* a;
  std::size_t lda;
  const T* b;
  std::size_t ldb;
  T* c;
  std::size_t ldc;
  // Asked between blocks, if given: true leaves C unfinished.
  bool (*give_up)() = nullptr;
};

template <class T>
GemmArgs<T> columns_of(GemmArgs<T> block, std::size_t first, std::size_t count) {
  block.n = count;
  block.b += first;
  block.c += first;
  return block;
}

template <class T>
GemmArgs<T> rows_of(GemmArgs<T> block, std::size_t first, std::size_t count) {
  block.m = count;
  block.a += first * block.lda;
  block.c += first * block.ldc;
  return block;
}

// The product that has only those terms of each sum.
template <class T>
GemmArgs<T> terms_of(GemmArgs<T> block, std::size_t first, std::size_t count) {
  block.k = count;
  block.a += first;
  block.b += first * block.ldb;
  return block;
}

// How B is cut into blocks that stay in the level 2 cache.
struct GemmBlocking {
  static constexpr std::size_t most_depth = 512;
  // With no more rows of A than this, B is not packed, and is best read in long runs.
  static constexpr std::size_t few_rows = 12;

  std::size_t tile_rows;     // of C, held in registers
  std::size_t tile_columns;  // likewise
  std::size_t depth;         // rows of a block
  std::size_t columns;       // columns of a block, a multiple of tile_columns
};

// Matrix multiplication on the calling thread, for float or double. The same inputs give the same
// bits on every core of a machine.
template <class T>
class Gemm {
 public:
  // `l2_bytes` is one thread's share of the level 2 cache; 0 assumes a small one.
  explicit Gemm(Isa isa = best_isa(), std::size_t l2_bytes = 0);

  void multiply(const GemmArgs<T>& args);

  const GemmBlocking& blocking() const { return blocking_; }

 private:
  Isa isa_;
  GemmBlocking blocking_;
  compute::Buffer packed_;
};

// The same on every thread of a pool, though a thin piece may round differently. Threads claim
// pieces of C and pack into memory of their own, so they never wait for each other before the end.
template <class T>
class ParallelGemm {
 public:
  // With `mixed_cores`, C is cut finer so that fast cores can take more of it.
  ParallelGemm(compute::ThreadPool& pool, Isa isa = best_isa(), std::size_t l2_bytes = 0,
               bool mixed_cores = false);

  // Computes the product `repeats` times, one after the other, and returns the seconds taken.
  double multiply(const GemmArgs<T>& args, std::size_t repeats = 1);

 private:
  compute::ThreadPool& pool_;
  std::size_t shares_;
  std::vector<Gemm<T>> workers_;
};

}  // namespace warpt::simd
