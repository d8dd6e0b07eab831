// A matrix product of patches by filters, whose patches are never written out. With channels last,
// what lies under one row of a filter is one run of memory, so a tile needs only a pointer for each
// pixel and row of the filter. Only the runs that cross the image's left or right edge are copied.

#include "compute/simd/conv.h"

#include <algorithm>

#include "compute/pieces.h"
#include "compute/simd/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/simd/conv.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/simd/dot_tile-inl.h"
#include "compute/simd/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpt::simd::HWY_NAMESPACE {
namespace {

using compute::Range;
using Signed = std::ptrdiff_t;

constexpr std::size_t width = tile_columns<float>;
// The part of six patches that is worked on at once stays in the level 1 cache.
constexpr std::size_t most_depth = 768;
constexpr std::size_t most_runs = 16;
constexpr float zeros[most_depth] = {};

// A part of every patch that is contiguous in the weights: whole rows, or a part of one row.
struct Slice {
  Range rows;    // of the filter
  Range within;  // each row, counted in channels
};

// The sizes of the slices that a patch is cut into.
Slice first_slice(const ConvShape& shape) {
  const std::size_t run = shape.side * shape.channels;
  return {{0, compute::even_part(shape.side, std::min(most_runs, most_depth / run))},
          {0, compute::even_part(run, most_depth)}};
}

// The last filters, if there is at most a vector of them and they are better done as dot products.
std::size_t dotted_filters(const ConvShape& shape) {
  const std::size_t spare = shape.filters % tile_columns<float> == lanes<float>
                                ? lanes<float>
                                : shape.filters % lanes<float>;
  const Slice slice = first_slice(shape);
  const std::size_t shortest_run = (shape.side * shape.channels - 1) % slice.within.size() + 1;
  return suits_dots<float>(shape.pixels(), shape.filters, spare, slice.rows.size(), shortest_run)
             ? spare
             : 0;
}

// Where one slice of the patches of a tile's pixels is. It walks along the pixels, a tile at a
// time.
class Patches {
 public:
  Patches(const ConvShape& shape, const float* input, const Slice& slice, std::size_t pixel)
      : run_count(slice.rows.size()),
        run_length(slice.within.size()),
        input_(input),
        height_(shape.height),
        width_(shape.width),
        channels_(shape.channels),
        pitch_(width_ * channels_),
        first_down_(slice.rows.begin - shape.padding()),
        first_right_(slice.within.begin - shape.padding() * shape.channels),
        line_(pixel / shape.width),
        row_(line_ % height_),
        column_(pixel % shape.width) {}

  // The tile's rows beyond those pixels get zeros.
  HWY_INLINE void advance(std::size_t pixels) {
    const Signed start = column_ * channels_ + first_right_, last = tile_rows - 1;
    if (pixels == tile_rows && column_ + last + 1 < width_ && start >= 0 &&
        start + last * channels_ + run_length <= pitch_) {
      for (Signed run = 0, down = first_down_; run < run_count; ++run, ++down) {
        const bool inside = row_ + down >= 0 && row_ + down < height_;
        const float* const first = inside ? input_ + (line_ + down) * pitch_ + start : zeros;
        const Signed step = inside ? channels_ : 0;
        WARPT_UNROLL for (Signed pixel = 0; pixel <= last; ++pixel) {
          runs[run][pixel] = first + pixel * step;
        }
      }
      column_ += last + 1;
      return;
    }
    advance_at_an_edge(pixels);
  }

  const float* runs[most_runs][tile_rows];
  const Signed run_count;
  const Signed run_length;

 private:
  // Writes one run, of which that many elements lie within the image.
  HWY_INLINE void copy_among_zeros(const float* from, Signed count, Signed at, float* run) const {
    const hn::ScalableTag<float> d;
    if (run_length <= static_cast<Signed>(lanes<float>)) {
      hn::StoreU(hn::Zero(d), d, run);
      return hn::StoreU(load_first(from, count), d, run + at);
    }
    std::fill_n(run, at, 0.0F);
    std::fill(std::copy_n(from, count, run + at), run + run_length, 0.0F);
  }

  void advance_at_an_edge(std::size_t pixels) {
    float* edge = edges_;
    for (Signed run = 0; run < run_count; ++run) std::ranges::fill(runs[run], &zeros[0]);
    for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
      const Signed start = column_ * channels_ + first_right_;
      const Signed from = std::max<Signed>(start, 0), to = std::min(start + run_length, pitch_);
      for (Signed run = 0; run < run_count && from < to; ++run) {
        const Signed down = first_down_ + run;
        if (row_ + down < 0 || row_ + down >= height_) continue;
        const float*& found = runs[run][pixel];
        found = input_ + (line_ + down) * pitch_ + from;
        if (to - from == run_length) continue;
        copy_among_zeros(found, to - from, from - start, edge);
        found = edge;
        edge += run_length;
      }
      if (++column_ < width_) continue;
      column_ = 0;
      ++line_;
      if (++row_ == height_) row_ = 0;
    }
  }

  const float* const input_;
  const Signed height_, width_, channels_, pitch_;
  const Signed first_down_, first_right_;  // from a pixel to its slice, in rows and in channels
  Signed line_;                            // the row, counted through all the images
  Signed row_, column_;
  float edges_[tile_rows * most_depth];
};

struct Gathered {
  const float* runs[tile_rows];
  Signed at;

  HWY_INLINE float operator[](std::size_t row) const { return runs[row][at]; }
};

HWY_INLINE Gathered gathered(const Patches& patches, Signed run) {
  Gathered column{};
  WARPT_UNROLL for (std::size_t row = 0; row < tile_rows; ++row) {
    column.runs[row] = patches.runs[run][row];
  }
  return column;
}

struct Tile {
  const float* panel;
  float* output;
  std::size_t pitch;
  std::size_t pixels;
  std::size_t columns;
  bool accumulate;
  std::size_t ahead;  // from a pixel's input to that of the next tile
};

template <std::size_t vectors>
HWY_NOINLINE void convolve_tile(const Patches& patches, const Tile& tile) {
  constexpr Signed line = per_line<float>, columns = vectors * lanes<float>;
  Sums<float, tile_rows, vectors> sums;
  clear_sums<float, tile_rows>(sums);
  prefetch<2>(tile.output, tile_rows, tile.pitch, columns);
  const float* weights = tile.panel;
  const Signed length = patches.run_length;
  for (Signed run = 0; run < patches.run_count; ++run) {
    for (Gathered column = gathered(patches, run); column.at < length;) {
      WARPT_UNROLL for (const float* first : column.runs) {
        prefetch<1>(first + column.at + 2 * line, 1, 0, 1);
        prefetch<2>(first + column.at + tile.ahead, 1, 0, 1);
      }
      const Signed line_end = std::min(length, column.at + line);
      _Pragma("GCC unroll 1") for (; column.at != line_end; ++column.at, weights += columns) {
        // The hardware keeps up by itself with one line a step, but not with four.
        if constexpr (columns > line) prefetch<1>(weights + 2 * columns, 1, 0, columns);
        add_outer_product<float, tile_rows>(column, weights, sums);
      }
    }
  }
  store_corner<float, tile_rows>(sums, tile.pixels, tile.columns, tile.accumulate, tile.output,
                                 tile.pitch);
}

// Six sums are too few to keep the units busy, so the odd terms have sums of their own. The loads
// hold this tile back, and leave no room to prefetch.
template <>
HWY_NOINLINE void convolve_tile<1>(const Patches& patches, const Tile& tile) {
  constexpr Signed columns = lanes<float>;
  Sums<float, tile_rows, 1> even, odd;
  clear_sums<float, tile_rows>(even);
  clear_sums<float, tile_rows>(odd);
  const float* weights = tile.panel;
  const Signed length = patches.run_length;
  for (Signed run = 0; run < patches.run_count; ++run, weights += length * columns) {
    Gathered column = gathered(patches, run);
    const auto add_term = [&](auto& sums) HWY_ATTR {
      add_outer_product<float, tile_rows>(column, weights + column.at * columns, sums);
      ++column.at;
    };
    while (column.at + 1 < length) {
      add_term(even);
      add_term(odd);
    }
    if (column.at < length) add_term(even);
  }
  WARPT_UNROLL for (std::size_t row = 0; row < tile_rows; ++row) {
    even[row][0] = hn::Add(even[row][0], odd[row][0]);
  }
  store_corner<float, tile_rows>(even, tile.pixels, tile.columns, tile.accumulate, tile.output,
                                 tile.pitch);
}

// With no more vectors than its columns take.
template <std::size_t vectors = tile_vectors>
HWY_INLINE void convolve_narrowest(const Patches& patches, const Tile& tile) {
  if constexpr (vectors > 1) {
    if (tile.columns <= (vectors - 1) * lanes<float>)
      return convolve_narrowest<vectors - 1>(patches, tile);
  }
  convolve_tile<vectors>(patches, tile);
}

// Each of these filters is one run of weights, `depth` after the one before.
template <std::size_t filters>
HWY_NOINLINE void convolve_by_dots(const Patches& patches, const Tile& tile, std::size_t depth) {
  Sums<float, tile_rows, filters> sums;
  clear_sums<float, tile_rows>(sums);
  for (Signed run = 0; run < patches.run_count; ++run) {
    add_dots<float>(patches.runs[run], tile.panel + run * patches.run_length, depth,
                    patches.run_length, sums);
  }
  store_dots<float>(sums, tile.pixels, tile.accumulate, tile.output, tile.pitch);
}

void convolve_slice(const ConvShape& shape, const ConvArgs& args, const float* packed, Range pixels,
                    Range filters, const Slice& slice) {
  const std::size_t first = slice.rows.begin * shape.side * shape.channels + slice.within.begin;
  const std::size_t in_panels = shape.filters - dotted_filters(shape), depth = shape.depth();
  const std::size_t panels_end = std::min(filters.end, in_panels);
  Patches patches(shape, args.input, slice, pixels.begin);
  Tile tile{.pitch = shape.filters, .accumulate = first > 0, .ahead = tile_rows * shape.channels};
  for (std::size_t pixel = pixels.begin; pixel < pixels.end; pixel += tile_rows) {
    tile.pixels = std::min(tile_rows, pixels.end - pixel);
    patches.advance(tile.pixels);
    float* const output = args.output + pixel * shape.filters;
    for (std::size_t filter = filters.begin; filter < panels_end; filter += width) {
      tile.panel = packed + filter * depth + first * panel_width<float>(in_panels - filter);
      tile.output = output + filter;
      tile.columns = std::min(width, panels_end - filter);
      convolve_narrowest(patches, tile);
    }
    in_dot_tiles(panels_end, filters.end, [&](std::size_t filter, auto count) HWY_ATTR {
      tile.panel = packed + filter * depth + first;
      tile.output = output + filter;
      convolve_by_dots<count>(patches, tile, depth);
    });
  }
}

void convolve_piece(const ConvShape& shape, const ConvArgs& args, const float* packed, Range pixels,
                    Range filters) {
  const Slice step = first_slice(shape);
  const std::size_t run = shape.side * shape.channels;
  for (std::size_t row = 0; row < shape.side; row += step.rows.size()) {
    for (std::size_t at = 0; at < run; at += step.within.size()) {
      if (args.give_up != nullptr && args.give_up()) return;
      convolve_slice(shape, args, packed, pixels, filters,
                     {{row, std::min(shape.side, row + step.rows.size())},
                      {at, std::min(run, at + step.within.size())}});
    }
  }
}

void pack_weights(const ConvShape& shape, const float* weights, Range rows, float* packed) {
  const std::size_t dotted = dotted_filters(shape), in_panels = shape.filters - dotted;
  pack(weights, shape.filters, rows.begin, rows.end, in_panels, packed, shape.depth());
  if (dotted == 0) return;
  transpose_narrow(weights + rows.begin * shape.filters + in_panels, shape.filters, rows.size(),
                   dotted, packed + in_panels * shape.depth() + rows.begin, shape.depth());
}

std::size_t filters_in_tile() { return width; }

}  // namespace
}  // namespace warpt::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpt::simd {

std::size_t Conv::filters_at_once(Isa isa) { return WARPT_SIMD_SELECT(isa, filters_in_tile)(); }

Conv::Conv(compute::ThreadPool& pool, const ConvShape& shape, Isa isa, std::size_t l2_bytes)
    : pool_(pool),
      shape_(shape),
      isa_(isa),
      packed_(compute::round_up(shape.filters, filters_at_once(isa)) * shape.depth() *
              sizeof(float)) {
  // One slice of a strip's weights takes half the cache, as a block of gemm's B does.
  const auto slice = HWY_STATIC_DISPATCH(first_slice)(shape);
  const std::size_t depth = slice.rows.size() * slice.within.size();
  const std::size_t room =
      std::clamp<std::size_t>(l2_bytes / 2, 128 << 10, 1 << 20) / sizeof(float);
  strip_ = compute::even_part(shape.filters, room / depth, filters_at_once(isa));
  // Short bands let the threads finish together. Long ones spread the cost of fetching weights
  // that do not stay in the cache from one band to the next.
  const std::size_t strips = compute::divide_up(shape.filters, strip_);
  const std::size_t share = shape.pixels() * strips / (16 * pool.size());
  band_ = compute::even_part(shape.pixels(), std::clamp<std::size_t>(share, 48, 192),
                             HWY_STATIC_DISPATCH(tile_rows));
}

double Conv::run(const ConvArgs& args, std::size_t repeats) {
  const auto pack = WARPT_SIMD_SELECT(isa_, pack_weights);
  const auto convolve = WARPT_SIMD_SELECT(isa_, convolve_piece);
  float* const packed = packed_.as<float>().data();
  const std::size_t bands = compute::divide_up(shape_.pixels(), band_);
  compute::Pieces pieces(bands * compute::divide_up(shape_.filters, strip_), pool_.size());
  return pool_.run([&](std::size_t worker) {
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
      if (repeat > 0) pool_.barrier();
      pack(shape_, args.weights, compute::split(shape_.depth(), pool_.size(), worker), packed);
      pool_.barrier();
      pieces.work_through(worker, repeat, [&](std::size_t piece) {
        const std::size_t pixel = piece % bands * band_, filter = piece / bands * strip_;
        convolve(shape_, args, packed, {pixel, std::min(shape_.pixels(), pixel + band_)},
                 {filter, std::min(shape_.filters, filter + strip_)});
      });
    }
  });
}

}  // namespace warpt::simd
#endif
