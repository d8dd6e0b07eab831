#include "features/fleet/prices.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "features/fleet/host_list.h"
#include "features/fleet/price_units.h"
#include "format/sheet.h"
#include "sys/files.h"

namespace warpt::fleet {
namespace {

using format::heading_key;
using format::SheetRow;
using Column = std::optional<std::size_t>;

constexpr const char* kExample =
    "give its columns these headings: host,price per hour,interruptions per hour";
constexpr double kMostInterruptionsPerHour = 60;

struct Columns {
  // A row's name is in the first of these that is not empty.
  std::vector<std::size_t> names;
  std::vector<std::size_t> prices;
  Column interruptions, market;
};

Columns columns_in(const SheetRow& row) {
  Columns columns;
  std::vector<std::pair<int, std::size_t>> names;
  for (std::size_t i = 0; i < row.cells.size(); ++i) {
    const std::string& cell = row.cells[i];
    if (says(cell, {"interruptions", "interruption", "preemptions", "evictions", "eviction"})) {
      columns.interruptions = i;
    } else if (says(cell, {"price", "cost", "rate", "hourly"}) || names_a_currency(cell)) {
      columns.prices.push_back(i);
    } else if (says(cell, {"market", "spot", "pricing", "lifecycle"})) {
      columns.market = i;
    } else if (says(cell, {"count", "memory", "number"})) {
      continue;
    } else if (says(cell, {"host", "hosts", "hostname", "node", "nodes", "nodelist", "server"})) {
      names.emplace_back(0, i);
    } else if (says(cell, {"instance", "machine", "product", "model", "name", "sku", "type"})) {
      names.emplace_back(1, i);
    } else if (says(cell, {"gpu", "cpu", "accelerator"})) {
      names.emplace_back(2, i);
    }
  }
  std::ranges::sort(names);
  for (const auto& name : names) columns.names.push_back(name.second);
  return columns;
}

UsageError bad_row(const SheetRow& row, std::string_view problem, std::string hint = {}) {
  return UsageError(fmt::format("line {}: {}", row.line, problem), std::move(hint));
}

bool is_blank(std::string_view cell) {
  return cell == "-" || cell == "–" || cell == "—" || lower(cell) == "n/a" || lower(cell) == "na";
}

Units units_at(const SheetRow& row, std::size_t column) {
  try {
    return units_in(row.cell(column));
  } catch (const UsageError& error) {
    throw bad_row(row, error.what(), error.hint());
  }
}

class PriceTable {
 public:
  explicit PriceTable(std::vector<SheetRow> rows) {
    const auto header = std::ranges::find_if(rows, [](const SheetRow& row) {
      const Columns columns = columns_in(row);
      return !columns.names.empty() && !columns.prices.empty();
    });
    if (header == rows.end())
      throw UsageError("no row has headings for a name and a price", kExample);
    header_ = *header;
    columns_ = columns_in(header_);
    rows_.assign(std::next(header), rows.end());
    for (SheetRow& row : rows_) std::ranges::replace_if(row.cells, is_blank, "");
    std::erase_if(rows_, [this](const SheetRow& row) {
      return row.cells == header_.cells || lower(name_in(row)) == "total";
    });
  }

  std::vector<Offer> offers() {
    std::vector<Offer> found;
    const auto rates = columns_.interruptions
                           ? format::column_numbers(rows_, *columns_.interruptions)
                           : std::vector<std::optional<double>>(rows_.size());
    const auto is_spot = [this](std::size_t column) {
      return says(header_.cell(column), {"spot"});
    };
    const auto spot_columns = std::ranges::count_if(columns_.prices, is_spot);
    if (spot_columns > 1 || std::ssize(columns_.prices) - spot_columns > 1) {
      throw bad_row(header_, "several columns could be the price", "keep one, and one for spot");
    }
    for (const std::size_t column : columns_.prices) {
      const auto prices = format::column_numbers(rows_, column);
      for (std::size_t i = 0; i < rows_.size(); ++i) {
        if (!prices[i]) continue;
        Offer& offer = found.emplace_back(offer_in(rows_[i], column, *prices[i]));
        if (spot_columns > 0 && !is_spot(column)) continue;
        offer.spot = is_spot(column) || is_marked_spot(rows_[i]) || rates[i].value_or(0) > 0;
        if (offer.spot) offer.interruptions_per_hour = interruptions_in(rows_[i], rates[i]);
      }
    }
    if (found.empty()) throw UsageError("it has no price");
    return found;
  }

 private:
  std::string_view name_in(const SheetRow& row) const {
    for (const std::size_t column : columns_.names) {
      if (!row.cell(column).empty()) return row.cell(column);
    }
    return {};
  }

  bool is_marked_spot(const SheetRow& row) const {
    return columns_.market &&
           says(row.cell(*columns_.market),
                {"spot", "preemptible", "yes", "true", "y", "x", "1", "interruptible"});
  }

  // What a cell does not say, its heading does.
  Units units_of(const SheetRow& row, std::size_t column) {
    const auto [entry, is_new] = headings_.try_emplace(column);
    if (is_new) entry->second = units_at(header_, column);
    const Units& heading = entry->second;
    Units units = units_at(row, column);
    for (const std::string& currency : {heading.currency, units.currency}) {
      if (!could_be_one_currency(currency, currency_)) {
        throw bad_row(row, "this price is in " + currency + ", and others are in " + currency_);
      }
      if (currency_.empty() || (currency_ == "dollars" && !currency.empty())) currency_ = currency;
    }
    if (!units.hours) units.hours = heading.hours;
    if (!units.per_gpu) units.per_gpu = heading.per_gpu;
    return units;
  }

  Offer offer_in(const SheetRow& row, std::size_t column, double price) {
    if (name_in(row).empty()) throw bad_row(row, "a price has no name beside it");
    if (price < 0) throw bad_row(row, "the price is negative");
    if (row.cells.size() > header_.cells.size()) {
      throw bad_row(row, "it has more cells than there are headings",
                    "quote a host list or a price that has a comma in it");
    }
    const Units units = units_of(row, column);
    return {.line = row.line,
            .name = std::string(name_in(row)),
            .price_per_hour = price / units.hours.value_or(1),
            .per_gpu = units.per_gpu.value_or(false)};
  }

  // A spot price without its risk would always win.
  double interruptions_in(const SheetRow& row, const std::optional<double>& rate) {
    if (!rate || !columns_.interruptions) {
      throw bad_row(row, "a spot price has no rate of interruptions", kExample);
    }
    const std::size_t column = *columns_.interruptions;
    const bool percent = contains(row.cell(column), "%") || contains(header_.cell(column), "%") ||
                         says(header_.cell(column), {"percent"});
    const std::optional<double> hours = units_of(row, column).hours;
    if (!hours) {
      throw bad_row(header_, "the interruptions have no period",
                    "give that column the heading 'interruptions per hour', or per day or month");
    }
    const double per_hour = *rate / (percent ? 100 : 1) / *hours;
    if (per_hour >= 0 && per_hour <= kMostInterruptionsPerHour) return per_hour;
    throw bad_row(row, "interruptions are from 0 to 60 an hour");
  }

  SheetRow header_;
  Columns columns_;
  std::vector<SheetRow> rows_;
  std::map<std::size_t, Units> headings_;
  std::string currency_;
};

// Whole words, so that A10 is not A100. More words are a closer match.
std::size_t words_matched(const std::string& name, const std::string& model) {
  const std::string wanted_key = heading_key(name), model_key = heading_key(model);
  const auto wanted = words(wanted_key), has = words(model_key);
  const auto is_there = [&has](std::string_view word) { return std::ranges::count(has, word) > 0; };
  return std::ranges::all_of(wanted, is_there) ? wanted.size() : 0;
}

std::size_t closeness(const std::string& name, const Node& node) {
  const std::string& product = node.fact("system.product");
  if (!product.empty() && heading_key(name) == heading_key(product)) return SIZE_MAX;
  // A GPU host does not cost what its CPU alone does.
  const std::string& gpu = node.fact("gpu.name");
  return words_matched(name, gpu.empty() ? node.fact("cpu.model") : gpu);
}

}  // namespace

std::vector<Offer> offers_in_text(std::string_view bytes) {
  return PriceTable(format::read_sheet(bytes)).offers();
}

std::vector<Offer> offers_in_file(const std::string& path) {
  const std::string bytes = sys::read_user_file(path, 16 * kMiB);
  return naming("'" + path + "'", [&] { return offers_in_text(bytes); });
}

PriceList::PriceList(std::vector<Offer> offers)
    : offers_(std::move(offers)), used_(offers_.size()) {
  std::size_t named = 0;
  for (std::size_t i = 0; i < offers_.size(); ++i) {
    const std::string name = lower(offers_[i].name);
    std::vector<std::string> hosts{name};
    try {
      if (name.find_first_of("[,") != name.npos) hosts = expand_hosts(name);
    } catch (const UsageError& error) {
      if (contains(name, "[")) {
        throw UsageError(fmt::format("line {} of the prices: {}", offers_[i].line, error.what()));
      }
    }
    for (const std::string& host : hosts) by_host_[host].push_back(i);
    named += hosts.size();
    if (named > 10 * kMostHosts) throw UsageError("the prices name over a million hosts");
  }
}

const std::vector<std::size_t>& PriceList::by_model(const Node& node) {
  const auto [entry, is_new] = by_model_.try_emplace(
      join({node.fact("system.product"), node.fact("gpu.name"), node.fact("cpu.model")}, "\n"));
  std::size_t best = 1;
  for (std::size_t i = 0; is_new && i < offers_.size(); ++i) {
    const std::size_t close = closeness(offers_[i].name, node);
    used_[i] = used_[i] || close > 0;
    if (close > best) entry->second.clear();
    if (close >= best) entry->second.push_back(i);
    best = std::max(best, close);
  }
  return entry->second;
}

std::vector<const Offer*> PriceList::offers_for(const Node& node) {
  const std::vector<std::size_t>& of_model = by_model(node);
  const auto own = by_host_.find(lower(node.name));
  std::vector<const Offer*> found;
  for (const std::size_t i : own == by_host_.end() ? of_model : own->second) {
    used_[i] = true;
    found.push_back(&offers_[i]);
  }
  return found;
}

std::vector<std::string> PriceList::unused_names() const {
  std::set<std::string> names;
  for (std::size_t i = 0; i < offers_.size(); ++i) {
    if (!used_[i]) names.insert(offers_[i].name);
  }
  return {names.begin(), names.end()};
}

}  // namespace warpt::fleet
