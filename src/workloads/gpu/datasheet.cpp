#include "workloads/gpu/datasheet.h"

#include <vector>

#include "core/table.h"
#include "core/text.h"

namespace warpt::embedded {
std::string_view gpu_datasheets();
std::string_view gpu_references();
}  // namespace warpt::embedded

namespace warpt::workloads {
namespace {

using Row = std::vector<std::string_view>;

bool describes(const Row& row, std::string_view pci_id, std::string_view name) {
  const bool name_needed = row.at(2).starts_with('!');
  const std::string ending = " " + std::string(row[2].substr(name_needed ? 1 : 0));
  const bool named = row[2] != "-" && (" " + std::string(name)).ends_with(ending);
  return pci_id.empty() ? named : contains(row[1], pci_id) && (named || !name_needed);
}

}  // namespace

std::optional<Datasheet> find_datasheet(std::string_view pci_id, std::string_view name) {
  for (const Row& row : table_rows(embedded::gpu_datasheets())) {
    if (!describes(row, pci_id, name)) continue;
    const auto figure = [&row](std::size_t column) { return to_real(row.at(column)).value_or(0); };
    return Datasheet{.name = std::string(row[0]),
                     .memory_gb = figure(3),
                     .bandwidth_gbs = figure(4),
                     .fp64_tflops = figure(5),
                     .fp64_matrix_tflops = figure(6),
                     .fp32_tflops = figure(7),
                     .fp16_tflops = figure(8),
                     .bf16_tflops = figure(9),
                     .fp8_tflops = figure(10),
                     .host_link_is_pcie = row.at(11) == "pcie",
                     .sources = std::string(row.at(12))};
  }
  return std::nullopt;
}

std::optional<Reference> find_reference(const Datasheet& sheet, std::string_view measure) {
  for (const Row& row : table_rows(embedded::gpu_references())) {
    if (sheet.name.starts_with(row[0]) && row.at(1) == measure) {
      return Reference{to_real(row.at(2)).value_or(0), std::string(row.at(3))};
    }
  }
  return std::nullopt;
}

}  // namespace warpt::workloads
