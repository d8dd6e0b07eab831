// The register tile for no more columns than a vector has lanes. Its vectors run along the sums
// instead, so that no lane is empty. Include it after hwy/highway.h; the guard lets it in once for
// each target.

#if defined(WARPT_SIMD_DOT_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPT_SIMD_DOT_TILE_INL_H
#undef WARPT_SIMD_DOT_TILE_INL_H
#else
#define WARPT_SIMD_DOT_TILE_INL_H
#endif

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "compute/simd/tile-inl.h"
#include "compute/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpt::simd::HWY_NAMESPACE {

// Whether the last of `width` columns, so many, are better done as dot products than as a vector of
// outer products, for sums that lie in runs of that length. `rows` rows share the cost of turning
// the columns. All is counted in multiply-adds of a vector.
template <class T>
bool suits_dots(std::size_t rows, std::size_t width, std::size_t columns, std::size_t runs,
                std::size_t length) {
  constexpr double adding_lanes = 4, turning = 6;
  if (rows == 0 || columns == 0 || columns > lanes<T> || lanes<T> == 1 || length == 0) return false;
  if (HWY_MEM_OPS_MIGHT_FAULT && length < lanes<T>) return false;
  // A tile of one vector leaves the units idle at times, so its second vector comes cheap.
  const std::size_t beside = (width - columns) % tile_columns<T> / lanes<T>;
  const double outer_product = beside == 0 ? 1.2 : beside == 1 ? 0.6 : 0.9;
  // Loads that straddle two lines of the cache take longer.
  const double load = length % lanes<T> == 0 ? 1 : 1.2;
  const double vectors = load * static_cast<double>(runs * compute::divide_up(length, lanes<T>));
  const double each = vectors * (1 + turning / static_cast<double>(rows)) + adding_lanes;
  return each * columns < outer_product * runs * length;
}

// Adds the products of a run of each row with a run of each column.
template <class T, std::size_t columns>
HWY_INLINE void add_dots(const T* const (&rows)[tile_rows], const T* first_column,
                         std::size_t pitch, std::size_t length, Sums<T, tile_rows, columns>& sums) {
  const hn::ScalableTag<T> d;
  const auto add = [&](std::size_t at, auto load_row, auto load_column) HWY_ATTR {
    hn::Vec<decltype(d)> right[columns];
    WARPT_UNROLL for (std::size_t i = 0; i < columns; ++i) {
      right[i] = load_column(first_column + i * pitch + at);
    }
    WARPT_UNROLL for (std::size_t row = 0; row < tile_rows; ++row) {
      const auto left = load_row(rows[row] + at);
      WARPT_UNROLL for (std::size_t i = 0; i < columns; ++i) {
        sums[row][i] = hn::MulAdd(left, right[i], sums[row][i]);
      }
    }
  };
  if (!HWY_MEM_OPS_MIGHT_FAULT && length < lanes<T>) {
    const auto part = [length](const T* from) HWY_ATTR { return load_first(from, length); };
    return add(0, part, part);
  }
  const auto once = [](const T* from) HWY_ATTR { return load_once(from); };
  std::size_t at = 0;
  for (; at + lanes<T> <= length; at += lanes<T>)
    add(at, once, [d](const T* from) HWY_ATTR { return hn::LoadU(d, from); });
  if (at == length) return;
  // The last vector overlaps the one before it, so that nothing beyond the run is read.
  const auto done = hn::FirstN(d, at + lanes<T> - length);
  add(length - lanes<T>, once,
      [d, done](const T* from) HWY_ATTR { return hn::IfThenZeroElse(done, hn::LoadU(d, from)); });
}

// Writes the sum of each vector's `terms` lanes to `totals`. Each step halves both the terms and
// the vectors, which takes a third of the instructions of adding them up one by one.
template <class T, std::size_t count, std::size_t terms = lanes<T>>
HWY_INLINE void add_up_lanes(const hn::Vec<hn::ScalableTag<T>> (&vectors)[count], T* totals) {
  const hn::ScalableTag<T> d;
  if constexpr (terms == 1) {
    WARPT_UNROLL for (std::size_t i = 0; i < count; ++i) {
      hn::StoreU(vectors[i], d, totals + i * lanes<T>);
    }
  } else {
    hn::Vec<decltype(d)> halved[(count + 1) / 2];
    WARPT_UNROLL for (std::size_t i = 0; i < count; i += 2) {
      const auto [even, odd] = even_and_odd<T>(vectors[i], vectors[std::min(i + 1, count - 1)]);
      halved[i / 2] = hn::Add(even, odd);
    }
    add_up_lanes<T, (count + 1) / 2, terms / 2>(halved, totals);
  }
}

template <class T, std::size_t columns>
HWY_INLINE void store_dots(const Sums<T, tile_rows, columns>& sums, std::size_t height,
                           bool accumulate, T* c, std::size_t ldc) {
  constexpr std::size_t count = tile_rows * columns;
  hn::Vec<hn::ScalableTag<T>> in_order[count];
  WARPT_UNROLL for (std::size_t i = 0; i < count; ++i) in_order[i] = sums[i / columns][i % columns];
  T totals[compute::round_up(count, lanes<T>)];
  add_up_lanes<T>(in_order, totals);
  for (const T *total = totals, *const end = totals + height * columns; total != end; c += ldc) {
    WARPT_UNROLL for (std::size_t i = 0; i < columns; ++i, ++total) {
      c[i] = accumulate ? c[i] + *total : *total;
    }
  }
}

// Calls `tile(first, count)` for each group of columns, with the count as a constant.
template <std::size_t count = tile_vectors, class Tile>
HWY_INLINE void in_dot_tiles(std::size_t first, std::size_t end, Tile tile) {
  // A tile of one column is held back by its loads, so five are better done as three and two.
  for (; first + count <= end && (count < 3 || first + count + 1 != end); first += count) {
    tile(first, std::integral_constant<std::size_t, count>());
  }
  if constexpr (count > 1) in_dot_tiles<count - 1>(first, end, tile);
}

}  // namespace warpt::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
