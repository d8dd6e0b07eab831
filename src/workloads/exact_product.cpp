#include "workloads/exact_product.h"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/exact_sums.h"

namespace warpt::workloads {

using namespace exact;

template <class T>
ExactProduct<T>::ExactProduct(compute::ThreadPool& pool, std::size_t k, std::span<T> a,
                              std::span<T> b, std::span<T> c)
    : pool_(pool),
      m_(a.size() / k),
      n_(b.size() / k),
      k_(k),
      a_(a),
      b_(b),
      c_(c),
      weights_(odd_weights(n_)),
      expected_(m_) {
  const int bits = bits_for_sum_of<T>(k);
  std::vector<std::uint64_t> b_sums(k);
  for_each_row(pool, k, [&](std::size_t row) {
    fill(b.subspan(row * n_, n_), 2 * row, bits);
    b_sums[row] = weighted_sum(b.subspan(row * n_, n_), weights_).value_or(0);
  });
  for_each_row(pool, m_, [&](std::size_t row) {
    fill(a.subspan(row * k, k), 2 * row + 1, bits);
    expected_[row] = weighted_sum(a.subspan(row * k, k), b_sums).value_or(0);
    std::ranges::fill(c.subspan(row * n_, n_), unwritten<T>);
  });
}

template <class T>
std::optional<std::string> ExactProduct<T>::check() {
  return check_rows(pool_, c_, weights_, expected_, "rows",
                    [this](std::size_t row) { return describe_row(row); });
}

template <class T>
std::string ExactProduct<T>::describe_row(std::size_t row) const {
  std::vector<double> sums(n_);
  for (std::size_t inner = 0; inner < k_; ++inner) {
    const double left = a_[row * k_ + inner];
    for (std::size_t column = 0; column < n_; ++column)
      sums[column] += left * b_[inner * n_ + column];
  }
  for (std::size_t column = 0; column < n_; ++column) {
    const T actual = c_[row * n_ + column];
    if (actual == sums[column]) continue;
    return fmt::format("C[{}][{}] is {}, expected {}", row, column, actual, sums[column]);
  }
  return fmt::format("an input of row {} of C changed in memory", row);
}

template class ExactProduct<float>;
template class ExactProduct<double>;

}  // namespace warpt::workloads
