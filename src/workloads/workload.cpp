#include "workloads/workload.h"

#include <algorithm>
#include <cmath>

namespace warpt::workloads {

std::string label_of(Precision precision) {
  std::string label = name_of(precision);
  std::ranges::transform(label, label.begin(),
                         [](char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; });
  return label;
}

std::vector<std::uint64_t> conv_shape(const Request& request, std::vector<std::uint64_t> usual) {
  if (!request.shape.empty()) return request.shape;
  if (!request.size) return usual;
  const auto side = std::max<std::uint64_t>(1, std::llround(std::sqrt(*request.size / 64)));
  return {1, 64, side, side, 64, 3};
}

std::vector<std::uint64_t> attention_shape(const Request& request,
                                           std::vector<std::uint64_t> usual) {
  if (!request.shape.empty()) return request.shape;
  if (!request.size) return usual;
  return {8, std::max<std::uint64_t>(1, *request.size / (8 * 64)), 64};
}

}  // namespace warpt::workloads
