#include "compute/simd/gemm.h"

#include <sched.h>
#include <sys/mman.h>

#include <array>
#include <cmath>
#include <random>

#include "every_isa.h"

namespace warpt::simd {
namespace {

WARPT_ON_EVERY_ISA(GemmTest);

// Small integers make every sum exact in any order. Rows have padding that must stay untouched.
template <class T>
struct Product {
  Product(std::size_t m, std::size_t n, std::size_t k)
      : a(m * (k + 1) + 1), b(k * (n + 2) + 1), c(m * (n + 3) + 1, T{-77}), expected(c) {
    std::minstd_rand random(m + n + k);
    for (T& value : a) value = static_cast<T>(random() % 15) - 7;
    for (T& value : b) value = static_cast<T>(random() % 15) - 7;
    args = {m, n, k, a.data() + 1, k + 1, b.data() + 1, n + 2, c.data() + 1, n + 3};
    for (std::size_t i = 0; i < m; ++i) {
      for (std::size_t j = 0; j < n; ++j) {
        T sum = 0;
        for (std::size_t p = 0; p < k; ++p)
          sum += args.a[i * args.lda + p] * args.b[p * args.ldb + j];
        expected[1 + i * args.ldc + j] = sum;
      }
    }
  }

  std::vector<T> a, b, c, expected;
  GemmArgs<T> args;
};

constexpr std::array<std::size_t, 3> shapes[] = {
    {1, 1, 1},      {2, 3, 0},     {0, 5, 5},    {5, 0, 5},     {6, 64, 32},
    {3, 65, 17},    {4, 63, 15},   {5, 129, 1},  {97, 7, 33},   {13, 131, 257},
    {8, 530, 1031}, {37, 2, 1100}, {9, 1, 3000}, {20, 150, 300}};

template <class T>
void expect_matches_reference(Isa isa) {
  Gemm<T> small_cache(isa);
  Gemm<T> large_cache(isa, 2 << 20);
  for (const auto& [m, n, k] : shapes) {
    for (Gemm<T>* gemm : {&small_cache, &large_cache}) {
      Product<T> product(m, n, k);
      gemm->multiply(product.args);
      EXPECT_TRUE(product.c == product.expected) << m << "," << n << "," << k;
    }
  }
}

TEST_P(GemmTest, Fp32MatchesTheReference) { expect_matches_reference<float>(GetParam()); }
TEST_P(GemmTest, Fp64MatchesTheReference) { expect_matches_reference<double>(GetParam()); }

// A copy that ends where memory does, so that reading beyond it is a crash.
class AtTheEdge {
 public:
  static constexpr std::size_t kGuard = 64 << 10;

  explicit AtTheEdge(const std::vector<float>& values)
      : bytes_(compute::resident_bytes(4 * values.size())), memory_(bytes_ + kGuard) {
    float* const end = memory_.as<float>().data() + bytes_ / 4;
    data = end - values.size();
    std::ranges::copy(values, data);
    mprotect(end, kGuard, PROT_NONE);
  }

  float* data;

 private:
  std::size_t bytes_;
  compute::Buffer memory_;
};

void expect_right_at_the_edge(Gemm<float>& gemm, std::size_t m, std::size_t n, std::size_t k) {
  std::minstd_rand random(m + n + k);
  std::vector<float> a(m * k), b(k * n), expected(m * n);
  for (float& value : a) value = static_cast<float>(random() % 15) - 7;
  for (float& value : b) value = static_cast<float>(random() % 15) - 7;
  for (std::size_t i = 0; i < m * n; ++i) {
    for (std::size_t p = 0; p < k; ++p) expected[i] += a[i / n * k + p] * b[p * n + i % n];
  }
  const AtTheEdge left(a), right(b), product(std::vector<float>(m * n, NAN));
  gemm.multiply({m, n, k, left.data, k, right.data, n, product.data, n});
  EXPECT_TRUE(std::equal(expected.begin(), expected.end(), product.data))
      << m << "," << n << "," << k;
}

TEST_P(GemmTest, ThinShapesAreRightAndStayWithinTheirMatrices) {
  Gemm<float> gemm(GetParam());
  // These copy only the last row of B, and take sums that are shorter than a vector as dots.
  expect_right_at_the_edge(gemm, 12, 122, 78);
  expect_right_at_the_edge(gemm, 1, 31, 3);
  expect_right_at_the_edge(gemm, 500, 1, 7);
  expect_right_at_the_edge(gemm, 500, 2, 15);
  std::minstd_rand random(1);
  const auto side = [&random] {
    return static_cast<std::size_t>(std::exp2(random() % 1300 / 100.0));
  };
  for (int tried = 0; tried < 120;) {
    const std::size_t m = side(), n = side(), k = side();
    if (m * n * k > 200'000) continue;
    ++tried;
    expect_right_at_the_edge(gemm, m, n, k);
  }
}

TEST_P(GemmTest, AnyNumberOfThreadsMatchesTheReference) {
  for (const std::size_t threads : {1, 3, 16}) {
    compute::ThreadPool pool(std::vector<int>(threads, sched_getcpu()));
    ParallelGemm<float> gemm(pool, GetParam());
    for (const auto& [m, n, k] : shapes) {
      Product<float> product(m, n, k);
      gemm.multiply(product.args, 3);
      EXPECT_TRUE(product.c == product.expected) << threads << ": " << m << "," << n << "," << k;
    }
  }
}

TEST_P(GemmTest, ThreadsDoNotChangeTheRounding) {
  Product<double> product(50, 300, 300);
  for (double& value : product.a) value /= 7;
  Gemm<double>(GetParam()).multiply(product.args);
  const std::vector<double> alone = product.c;
  product.args.c[0] = 0;
  compute::ThreadPool pool(std::vector<int>(5, sched_getcpu()));
  ParallelGemm<double>(pool, GetParam()).multiply(product.args);
  EXPECT_TRUE(product.c == alone);
}

}  // namespace
}  // namespace warpt::simd
