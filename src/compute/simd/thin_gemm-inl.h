// Products in which a side is too short for packing to pay, or for a whole register tile. Include
// it after hwy/highway.h; the guard lets it in once for each target.

#if defined(WARPT_SIMD_THIN_GEMM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPT_SIMD_THIN_GEMM_INL_H
#undef WARPT_SIMD_THIN_GEMM_INL_H
#else
#define WARPT_SIMD_THIN_GEMM_INL_H
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "compute/simd/dot_tile-inl.h"
#include "compute/simd/gemm.h"
#include "compute/simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpt::simd::HWY_NAMESPACE {

// A B of this size stays in the level 1 cache.
constexpr std::size_t kSmallBytes = 16 << 10;

// Packing B pays only if more rows of A than this use it.
constexpr std::size_t kRowsWorthPacking = 48;

// The hardware follows a row of A only if it has a page to itself, or a line or two.
template <class T>
HWY_INLINE void prefetch_short_rows(const T* a, std::size_t rows, std::size_t lda) {
  if (lda < 2 * per_line<T> || lda > 16 * per_line<T>) return;
  for (const T *at = a + 3 * rows * lda, *const end = at + rows * lda; at < end;
       at += per_line<T>) {
    __builtin_prefetch(at);
  }
}

// Whole tiles, but for the last vector of a block that is one tile wide. A short sum takes less
// time than a call, so the loops over the tiles are in here.
template <class T, std::size_t rows, std::size_t vectors>
HWY_NOINLINE void multiply_thin_tiles(const GemmArgs<T>& block, bool accumulate) {
  constexpr std::size_t width = vectors * lanes<T>;
  const auto [m, n, k, first_a, lda, first_b, ldb, c, ldc, give_up] = block;
  // Saying how few they can be spares the stores their tests.
  const std::size_t columns = std::clamp(n, width - lanes<T> + 1, width);
  for (std::size_t row = 0; row < m; row += rows) {
    if (m > rows) prefetch_short_rows(first_a + row * lda, rows, lda);
    for (std::size_t column = 0; column < n; column += width) {
      Sums<T, rows, vectors> sums;
      clear_sums<T, rows>(sums);
      const T *a = hidden(first_a + row * lda), *b = first_b + column;
      for (const T* const end = a + k; a != end; ++a, b += ldb) {
        add_outer_product<T, rows>(Strided<T>{a, lda}, b, sums);
      }
      store_corner<T, rows>(sums, rows, columns, accumulate, c + row * ldc + column, ldc);
    }
  }
}

template <class T, std::size_t... shape>
constexpr auto thin_tiles(std::index_sequence<shape...>) {
  return std::array{multiply_thin_tiles<T, shape / tile_vectors + 1, shape % tile_vectors + 1>...};
}

// In tiles of that many rows. It reads B's rows in whole vectors, so up to a vector beyond their
// ends.
template <class T>
HWY_INLINE void multiply_unpacked(const GemmArgs<T>& block, std::size_t rows, bool accumulate) {
  static constexpr auto by_shape =
      thin_tiles<T>(std::make_index_sequence<tile_rows * tile_vectors>());
  const std::size_t vectors = std::min(tile_vectors, compute::divide_up(block.n, lanes<T>));
  by_shape[(rows - 1) * tile_vectors + vectors - 1](block, accumulate);
}

// Any number of rows, against whole panels or a part of one.
template <class T>
void multiply_rows(GemmArgs<T> block, bool accumulate) {
  // Six sums are too few to keep the units busy.
  constexpr std::size_t tall = 8;
  for (std::size_t left = block.m; left > 0; left -= block.m) {
    if (block.n <= lanes<T> && left >= tall) {
      block.m = left - left % tall;
      multiply_thin_tiles<T, tall, 1>(block, accumulate);
    } else if (left >= 2 * tile_rows || left == tile_rows) {
      block.m = left - left % tile_rows - (left % tile_rows > 0 ? tile_rows : 0);
      multiply_unpacked(block, tile_rows, accumulate);
    } else {
      // The last two tiles share what is left, since a tile of one or two rows is slow.
      block.m = left < tile_rows ? left : (left + 1) / 2;
      multiply_unpacked(block, block.m, accumulate);
    }
    block.a += block.m * block.lda;
    block.c += block.m * block.ldc;
  }
}

template <class T, std::size_t columns>
HWY_NOINLINE void multiply_dot_tiles(const GemmArgs<T>& block, bool accumulate) {
  const auto [m, n, k, a, lda, turned_b, pitch, c, ldc, give_up] = block;
  for (std::size_t row = 0; row < m; row += tile_rows) {
    const T* rows[tile_rows];
    WARPT_UNROLL for (std::size_t i = 0; i < tile_rows; ++i) {
      rows[i] = a + std::min(row + i, m - 1) * lda;
    }
    Sums<T, tile_rows, columns> sums;
    clear_sums<T, tile_rows>(sums);
    add_dots<T>(rows, turned_b, pitch, k, sums);
    store_dots<T>(sums, std::min(tile_rows, m - row), accumulate, c + row * ldc, ldc);
  }
}

// Here B is turned: its columns are runs, `ldb` apart.
template <class T>
void multiply_by_dots(const GemmArgs<T>& block, bool accumulate) {
  in_dot_tiles(0, block.n, [&](std::size_t first, auto columns) HWY_ATTR {
    GemmArgs<T> group = block;
    group.b += first * block.ldb;
    group.c += first;
    multiply_dot_tiles<T, columns>(group, accumulate);
  });
}

// The last columns, if they do not fill a vector and are better done as dot products. Turning them
// costs as much as turning all that a load brings with them.
template <class T>
std::size_t dotted_columns(const GemmArgs<T>& block) {
  const std::size_t spare = block.n % lanes<T>;
  const std::size_t rows =
      block.ldb == 1 ? SIZE_MAX : block.m * spare / std::min(block.ldb, lanes<T>);
  return suits_dots<T>(rows, block.n, spare, 1, block.k) ? spare : 0;
}

// Only B's last columns are copied: to turn them for dot products, or where reading them as they
// lie would go past `end_of_b`.
template <class T>
void multiply_as_it_lies(const GemmArgs<T>& block, bool accumulate, const T* end_of_b, T* packed) {
  constexpr std::size_t width = tile_columns<T>;
  const std::size_t dotted = dotted_columns(block), whole = block.n - block.n % width;
  GemmArgs<T> last = columns_of(block, whole, block.n - dotted - whole), corner{};
  GemmArgs<T> dots = columns_of(block, block.n - dotted, dotted);
  if (dotted > 0 && block.ldb > 1) {
    dots.ldb = compute::round_up(block.k, per_line<T>);
    transpose_narrow(dots.b, block.ldb, block.k, dotted, packed, dots.ldb);
    dots.b = packed;
  } else if (const std::size_t read = compute::round_up(block.n - dotted, lanes<T>);
             block.k > 0 && (block.k - 1) * block.ldb + read > std::size_t(end_of_b - block.b)) {
    // Copying only the last row takes a second pass over C, so that must be the shorter.
    const bool one_row = block.ldb >= lanes<T> && block.k > 2 * block.m;
    if (one_row) corner = terms_of(last, --last.k, 1);
    GemmArgs<T>& copied = one_row ? corner : last;
    pack(copied.b, block.ldb, 0, copied.k, copied.n, packed, copied.k);
    copied.b = packed;
    copied.ldb = panel_width<T>(copied.n);
  }
  // What is read more than once is taken in parts that stay near the core: strips of B under
  // a few rows, or else bands of A and C.
  constexpr std::size_t room = kSmallBytes / sizeof(T);
  const bool few_rows = block.m <= kRowsWorthPacking;
  const std::size_t strip = few_rows ? compute::round_up(room / (block.k + 1) + 1, width) : whole;
  const std::size_t band =
      few_rows ? block.m
               : compute::even_part(block.m, 4 * room / (block.n + block.k), 4 * tile_rows);
  for (std::size_t row = 0; row < block.m; row += band) {
    const std::size_t rows = std::min(band, block.m - row);
    for (std::size_t first = 0; first < whole; first += strip) {
      multiply_rows(rows_of(columns_of(block, first, std::min(strip, whole - first)), row, rows),
                    accumulate);
    }
    if (last.n > 0) multiply_rows(rows_of(last, row, rows), accumulate);
    if (corner.n > 0) multiply_rows(rows_of(corner, row, rows), true);
    if (dots.n > 0) multiply_by_dots(rows_of(dots, row, rows), accumulate);
  }
}

}  // namespace warpt::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
