#pragma once

// What the exact checks share: integer inputs whose sums have no rounding, and checksums of rows.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compute/thread_pool.h"
#include "sys/interrupt.h"

namespace warpt::workloads::exact {

template <class T>
constexpr T unwritten = std::numeric_limits<T>::quiet_NaN();

// How large two factors may be if `terms` of their products are to add up exactly.
template <class T>
int bits_for_sum_of(std::size_t terms) {
  return (std::numeric_limits<T>::digits - static_cast<int>(std::bit_width(terms - 1))) / 2;
}

// Odd weights cannot multiply an error away.
inline std::vector<std::uint64_t> odd_weights(std::size_t count) {
  std::vector<std::uint64_t> weights(count);
  std::ranges::generate(weights, [random = std::mt19937_64()]() mutable { return random() | 1; });
  return weights;
}

// Empty if a value is not an integer.
template <class T>
std::optional<std::uint64_t> weighted_sum(std::span<T> row,
                                          std::span<const std::uint64_t> weights) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (!(std::abs(row[i]) < T{0x1p62})) return std::nullopt;
    const auto integer = static_cast<std::int64_t>(row[i]);
    if (static_cast<T>(integer) != row[i]) return std::nullopt;
    sum += static_cast<std::uint64_t>(integer) * weights[i];
  }
  return sum;
}

// Values of `bits` bits and a sign, from the high end of Knuth's MMIX generator.
template <class T>
void fill(std::span<T> row, std::uint64_t seed, int bits) {
  std::uint64_t state = seed * 0x9e3779b97f4a7c15;
  for (T& value : row) {
    state = state * 6364136223846793005 + 1442695040888963407;
    value = static_cast<T>(static_cast<std::int64_t>(state) >> (63 - bits));
  }
}

template <class Visit>
void for_each_row(compute::ThreadPool& pool, std::size_t rows, Visit visit) {
  pool.run([&](std::size_t worker) {
    const compute::Range own = compute::split(rows, pool.size(), worker);
    for (std::size_t row = own.begin; row < own.end && !sys::interrupted(); ++row) visit(row);
  });
}

// Describes the first row of `output` whose weighted sum is not the expected one, and clears the
// rows that are right. `rows` is what the workload calls them.
template <class T, class Describe>
std::optional<std::string> check_rows(compute::ThreadPool& pool, std::span<T> output,
                                      std::span<const std::uint64_t> weights,
                                      std::span<const std::uint64_t> expected,
                                      std::string_view rows, Describe describe) {
  std::vector<char> wrong(expected.size());
  for_each_row(pool, wrong.size(), [&](std::size_t row) {
    const std::span<T> values = output.subspan(row * weights.size(), weights.size());
    wrong[row] = weighted_sum(values, weights) != expected[row];
    if (!wrong[row]) std::ranges::fill(values, unwritten<T>);
  });
  const auto first = std::ranges::find(wrong, 1);
  if (first == wrong.end()) return std::nullopt;
  return fmt::format("{} (wrong {}: {} of {})", describe(first - wrong.begin()), rows,
                     std::ranges::count(wrong, 1), wrong.size());
}

}  // namespace warpt::workloads::exact
