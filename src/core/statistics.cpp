#include "core/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace warpt {
namespace {

double error_of(const std::vector<double>& samples, double (*average)(const std::vector<double>&)) {
  const auto size = std::ssize(samples), count = std::min<std::ptrdiff_t>(kStretches, size);
  std::vector<double> averages;
  averages.reserve(count);
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    averages.push_back(
        average({samples.begin() + i * size / count, samples.begin() + (i + 1) * size / count}));
  }
  return standard_deviation(averages) / std::sqrt(count);
}

}  // namespace

double mean(const std::vector<double>& values) {
  if (values.empty()) return NAN;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double standard_deviation(const std::vector<double>& values) {
  if (values.size() < 2) return values.empty() ? NAN : 0;
  const double centre = mean(values);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return NAN;
  const double rank = std::clamp(fraction, 0.0, 1.0) * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::ranges::nth_element(values, below);
  const double above =
      below + 1 == values.end() ? *below : *std::min_element(below + 1, values.end());
  return std::lerp(*below, above, rank - std::floor(rank));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

double robust_deviation(std::vector<double> values) {
  constexpr double kToNormal = 1.4826;
  const double centre = median(values);
  for (double& value : values) value = std::abs(value - centre);
  return kToNormal * median(std::move(values));
}

double error_of_median(const std::vector<double>& samples) {
  return error_of(samples, [](const std::vector<double>& stretch) { return median(stretch); });
}

double error_of_mean(const std::vector<double>& samples) { return error_of(samples, mean); }

}  // namespace warpt
