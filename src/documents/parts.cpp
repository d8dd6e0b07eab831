#include "documents/parts.h"

#include <algorithm>
#include <array>

#include "core/id_list.h"
#include "core/text.h"

namespace warpt {
namespace {

constexpr std::array<std::string_view, 6> kAcceleratorStems{"gpu",    "cuda",   "hip",
                                                            "opencl", "vulkan", "torch"};

struct NumberedName {
  std::string_view stem;
  std::optional<int> number;
};

// Only the names that warpt gives are split. An address or a drive's name stays whole.
NumberedName split_number(std::string_view name) {
  const std::size_t digits = name.find_last_not_of("0123456789") + 1;
  const std::string_view stem = name.substr(0, digits);
  const bool ours = stem == "cpu" || is_accelerator_label(name);
  const auto number = ours ? to_unsigned(name.substr(digits)) : std::nullopt;
  if (!number || *number > kLargestId) return {name};
  return {stem, static_cast<int>(*number)};
}

}  // namespace

bool is_accelerator_label(std::string_view name) {
  const auto number = std::ranges::find_if(name, is_digit);
  return number != name.end() &&
         std::all_of(number, name.end(), [](char c) { return is_digit(c) || c == '.'; }) &&
         std::ranges::count(kAcceleratorStems, std::string_view(name.begin(), number)) > 0;
}

std::string part_named(std::string_view device) {
  if (is_accelerator_label(device)) return std::string(device.substr(0, device.find('.')));
  return std::string(split_number(device).stem);
}

std::vector<std::string> gpus_named(std::string_view target) {
  constexpr std::size_t kMostAccelerators = 1024;
  const auto numbers = target.starts_with("gpu") ? parse_id_list(target.substr(3)) : std::nullopt;
  std::vector<std::string> names;
  if (!numbers || numbers->size() > kMostAccelerators) return names;
  for (const int number : *numbers) names.push_back("gpu" + std::to_string(number));
  return names;
}

std::string folded_names(std::vector<std::string> names) {
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    if (is_accelerator_label(a) != is_accelerator_label(b)) return is_accelerator_label(a);
    return natural_less(a, b);
  });
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<std::string> folded;
  for (std::size_t i = 0; i < names.size();) {
    const std::string_view stem = split_number(names[i]).stem;
    std::vector<int> numbers;
    for (; i < names.size(); ++i) {
      const NumberedName next = split_number(names[i]);
      if (!next.number || next.stem != stem) break;
      numbers.push_back(*next.number);
    }
    folded.push_back(numbers.empty() ? names[i++] : std::string(stem) + format_id_list(numbers));
  }
  return join(folded);
}

}  // namespace warpt
