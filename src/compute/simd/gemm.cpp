// The loops around a register tile follow Goto and van de Geijn, "Anatomy of High-Performance
// Matrix Multiplication". Only B is packed: six rows of A are few enough streams to read as they
// lie.

#include "compute/simd/gemm.h"

#include <algorithm>

#include "compute/pieces.h"
#include "compute/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/simd/gemm.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/simd/thin_gemm-inl.h"
#include "compute/simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpt::simd::HWY_NAMESPACE {
namespace {

// A small tile has so few products a step that every other instruction counts, most of all when
// another thread shares the core. A large one, unrolled, loses 3% to GCC's shuffling of the sums.
constexpr bool small_tile = WARPT_SIMD_REGISTERS == 16;
constexpr int steps_at_once = small_tile ? 4 : 1;
constexpr std::size_t upcoming_rows = small_tile ? 1 : 2;
// It also feels each miss, so it reads a copy of A's rows: a power of two apart, as they often
// are, they would share their sets of the level 1 cache with each other and be pushed out by B.
template <class T>
constexpr std::size_t copy_stride = GemmBlocking::most_depth + 2 * per_line<T>;

constexpr std::size_t kAskedEvery = 256;
// An unpacked B is read along its rows, so many at once and so far.
constexpr std::size_t kStreams = 24, kStreamBytes = 16 << 10;

template <class T>
GemmBlocking tile_shape() {
  return {tile_rows, tile_columns<T>};
}

template <class T>
struct Tile {
  const T* a;
  std::size_t lda;
  const T* panel;
  std::size_t depth;
  T* c;
  std::size_t ldc;
  std::size_t columns;
  bool accumulate;
  const T* upcoming;  // rows of A to fetch meanwhile, for the tiles below this one
};

template <class T, std::size_t rows>
HWY_NOINLINE void multiply_tile(const Tile<T>& tile) {
  constexpr std::size_t width = tile_columns<T>;
  constexpr std::size_t line = per_line<T>;
  Sums<T, rows> sums;
  clear_sums<T, rows>(sums);
  prefetch<2>(tile.c, rows, tile.ldc, width);

  const std::size_t lda = small_tile ? copy_stride<T> : tile.lda;
  const T* b = tile.panel;
  const T* upcoming = tile.upcoming;
  const T* const end = tile.a + tile.depth;
  for (const T* a = tile.a; a != end; upcoming += line) {
    const std::size_t left = end - a;
    prefetch<2>(upcoming, upcoming_rows, tile.lda, 1);
    if constexpr (!small_tile) prefetch<1>(a + 2 * line, rows, lda, 1);
    if (left == 2 * line) prefetch<1>(tile.c, rows, tile.ldc, width);
    const T* const line_end = a + std::min(left, line);
    _Pragma("GCC unroll steps_at_once") for (; a != line_end; ++a, b += width) {
      // The hardware keeps up by itself with one line a step, but not with four.
      if constexpr (width > line) prefetch<1>(b + 8 * line, 1, 0, width);
      add_outer_product<T, rows>(Strided<T>{a, lda}, b, sums);
    }
  }

  store_corner<T, rows>(sums, rows, tile.columns, tile.accumulate, tile.c, tile.ldc);
}

// One block of B, which `block` describes, against all the rows of A.
template <class T>
void multiply_block(const GemmArgs<T>& block, bool accumulate, T* packed) {
  constexpr std::size_t width = tile_columns<T>;
  constexpr void (*by_rows[tile_rows])(const Tile<T>&) = {multiply_tile<T, 1>, multiply_tile<T, 2>,
                                                          multiply_tile<T, 3>, multiply_tile<T, 4>,
                                                          multiply_tile<T, 5>, multiply_tile<T, 6>};
  alignas(64) T copy[small_tile ? tile_rows * copy_stride<T> : 1];
  pack(block.b, block.ldb, 0, block.k, block.n, packed, block.k);
  for (std::size_t row = 0; row < block.m; row += tile_rows) {
    const std::size_t rows = std::min(tile_rows, block.m - row);
    const auto multiply = by_rows[rows - 1];
    const T* const a = block.a + row * block.lda;
    for (std::size_t i = 0; small_tile && i < rows; ++i) {
      std::copy_n(a + i * block.lda, block.k, copy + i * copy_stride<T>);
    }
    for (std::size_t column = 0; column < block.n; column += width) {
      if (const std::size_t left = block.n - column; left <= width - lanes<T>) {
        multiply_unpacked<T>({rows, left, block.k, a, block.lda, packed + column * block.k,
                              panel_width<T>(left), block.c + row * block.ldc + column, block.ldc},
                             rows, accumulate);
        break;
      }
      const std::size_t upcoming =
          row + tile_rows + std::min(column / width * upcoming_rows, tile_rows - upcoming_rows);
      multiply({.a = small_tile ? copy : a,
                .lda = block.lda,
                .panel = packed + column * block.k,
                .depth = block.k,
                .c = block.c + row * block.ldc + column,
                .ldc = block.ldc,
                .columns = std::min(width, block.n - column),
                .accumulate = accumulate,
                .upcoming = block.a + std::min(upcoming, block.m - 1) * block.lda});
    }
  }
}

// Calls `multiply(block, accumulate)` for each block of B, of at most `depth` rows and `columns`.
template <class T, class Multiply>
void in_blocks(const GemmArgs<T>& args, std::size_t depth, std::size_t columns, Multiply multiply) {
  for (std::size_t column = 0; column < args.n; column += columns) {
    // At least once, so that an empty sum still writes its zeros.
    for (std::size_t inner = 0; inner == 0 || inner < args.k; inner += depth) {
      // Small blocks would spend their time asking.
      if (inner % kAskedEvery < depth && args.give_up != nullptr && args.give_up()) return;
      const GemmArgs<T> strip = columns_of(args, column, std::min(columns, args.n - column));
      multiply(terms_of(strip, inner, std::min(depth, args.k - inner)), inner > 0);
    }
  }
}

template <class T>
void multiply_any(const GemmArgs<T>& args, const GemmBlocking& blocking, T* packed) {
  if (args.n == 0) return;
  using Block = const GemmArgs<T>&;
  const std::size_t room = blocking.depth * blocking.columns;
  const T* const end_of_b = args.b + (args.k == 0 ? 0 : (args.k - 1) * args.ldb + args.n);
  const auto as_it_lies = [=](Block block, bool accumulate) {
    multiply_as_it_lies(block, accumulate, end_of_b, packed);
  };
  // Long runs of A stream best, but each tile reads all of a block of B again.
  if (dotted_columns(args) == args.n) {
    const std::size_t most = kSmallBytes / sizeof(T) / std::min(args.n, tile_vectors);
    const std::size_t depth = std::min(args.m > 2 * tile_rows ? 4 * most : most, room / lanes<T>);
    return in_blocks(args, compute::even_part(args.k, depth, per_line<T>), args.n, as_it_lies);
  }
  // Packing cannot pay if B is as narrow as a panel already, stays near the core as it lies, or is
  // used only a few times.
  const bool few_rows = args.m <= GemmBlocking::few_rows;
  const bool shares_sets = args.ldb % (16 * per_line<T>) == 0;
  if (args.ldb <= tile_columns<T> ||
      args.k * args.ldb <= (few_rows || (args.m <= kRowsWorthPacking && !shares_sets)
                                ? room
                                : kSmallBytes / sizeof(T))) {
    return in_blocks(args, blocking.depth, args.n, as_it_lies);
  }
  if (few_rows || args.k <= kStreams / 4) {
    return in_blocks(args, compute::even_part(args.k, kStreams), kStreamBytes / sizeof(T),
                     as_it_lies);
  }
  in_blocks(args, blocking.depth, blocking.columns,
            [packed](Block block, bool accumulate) { multiply_block(block, accumulate, packed); });
}

}  // namespace
}  // namespace warpt::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpt::simd {

template <class T>
Gemm<T>::Gemm(Isa isa, std::size_t l2_bytes)
    : isa_(isa), blocking_(WARPT_SIMD_SELECT(isa, tile_shape<T>)()) {
  // Half the cache, since A and C pass through it too. Depth spreads the cost of updating C, and
  // width that of reading A.
  const std::size_t elements =
      std::clamp<std::size_t>(l2_bytes / 2, 128 << 10, 1 << 20) / sizeof(T);
  constexpr std::size_t most = GemmBlocking::most_depth;
  blocking_.depth = elements >= most * 128 ? most : most / 2;
  blocking_.columns = elements / blocking_.depth / blocking_.tile_columns * blocking_.tile_columns;
  packed_ = compute::Buffer(blocking_.depth * blocking_.columns * sizeof(T));
}

template <class T>
void Gemm<T>::multiply(const GemmArgs<T>& args) {
  WARPT_SIMD_SELECT(isa_, multiply_any<T>)(args, blocking_, packed_.as<T>().data());
}

template class Gemm<float>;
template class Gemm<double>;

}  // namespace warpt::simd
#endif
