#include "features/fleet/host_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <tuple>
#include <unordered_set>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "format/sheet.h"
#include "sys/files.h"

namespace warpt::fleet {
namespace {

using Names = std::vector<std::string>;

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kMostDigits = 9, kLongestName = 240;
// With repeats, since a few bytes can name a whole range again.
constexpr std::size_t kMostMentions = 10 * kMostHosts;

UsageError too_many() { return UsageError(fmt::format("more than {} hosts", kMostHosts)); }

UsageError bad_list(std::string_view list, std::string_view why) {
  return UsageError(fmt::format("'{:.80}' is not a host list: {}", list, why),
                    "write it as n[001-512],login1");
}

// "001-003,7".
Names numbers_in(std::string_view ranges, std::string_view list) {
  const auto number = [list](std::string_view text) {
    if (text.empty() || text.size() > kMostDigits || text.find_first_not_of(kDigits) != text.npos) {
      throw bad_list(list, "brackets hold numbers and ranges of them");
    }
    return to_unsigned(text).value_or(0);
  };
  Names numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const auto ends = split(range, '-');
    const std::string_view first = trim(ends.front());
    const std::uint64_t low = number(first), high = number(trim(ends.back()));
    if (ends.size() > 2 || high < low) throw bad_list(list, "a range runs from low to high");
    if (numbers.size() + (high - low) >= kMostHosts) throw too_many();
    for (std::uint64_t n = low; n <= high; ++n) {
      numbers.push_back(fmt::format("{:0{}}", n, first.size()));
    }
  }
  return numbers;
}

// Takes one item, such as "r[1-2]n[1-4]", from the front of `rest`.
Names take_item(std::string_view& rest, std::string_view list) {
  Names names{""};
  while (!rest.empty() && rest.find_first_of(", \t\n") != 0) {
    const bool bracket = rest.front() == '[';
    const std::size_t end = bracket ? rest.find(']') : rest.find_first_of("[, \t\n");
    if (bracket && end == rest.npos) throw bad_list(list, "a bracket is not closed");
    const Names endings = bracket ? numbers_in(rest.substr(1, end - 1), list)
                                  : Names{std::string(rest.substr(0, end))};
    rest.remove_prefix(bracket ? end + 1 : std::min(end, rest.size()));
    if (names.size() * endings.size() > kMostHosts) throw too_many();
    if (names[0].size() + endings[0].size() > kLongestName) {
      throw bad_list(list, fmt::format("too long a name, past the limit of {}", kLongestName));
    }
    Names longer;
    for (const std::string& name : names) {
      for (const std::string& ending : endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
  }
  return names;
}

class HostSet {
 public:
  void add(const Names& names) {
    mentions_ += names.size();
    if (mentions_ > kMostMentions) {
      throw UsageError(fmt::format("more than {} names, counting repeats", kMostMentions));
    }
    for (const std::string& name : names) {
      if (seen_.insert(name).second) ordered_.push_back(name);
    }
    if (ordered_.size() > kMostHosts) throw too_many();
  }
  const Names& names() const { return ordered_; }

 private:
  std::unordered_set<std::string> seen_;
  Names ordered_;
  std::size_t mentions_ = 0;
};

struct Numbered {
  std::string_view prefix, digits;

  explicit Numbered(std::string_view name) {
    const std::size_t start = name.find_last_not_of(kDigits) + 1;
    const bool usable = start > 0 && name.size() - start <= kMostDigits;
    prefix = usable ? name.substr(0, start) : name;
    digits = name.substr(prefix.size());
  }
};

std::string ranges_of(const std::vector<std::string_view>& numbers) {
  Names ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    const auto after = [&](std::size_t i) {
      return fmt::format("{:0{}}", to_unsigned(numbers[i]).value_or(0) + 1, numbers[first].size());
    };
    while (last + 1 < numbers.size() && numbers[last + 1] == after(last)) ++last;
    ranges.push_back(last > first ? fmt::format("{}-{}", numbers[first], numbers[last])
                                  : std::string(numbers[first]));
  }
  return join(ranges, ",");
}

std::optional<std::size_t> host_column(const format::SheetRow& row) {
  for (const char* heading : {"hostname", "host name", "host", "hosts", "nodename", "node name",
                              "node", "nodes", "nodelist", "server", "machine", "name"}) {
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (format::heading_key(row.cells[i]) == heading) return i;
    }
  }
  return std::nullopt;
}

bool is_total(const format::SheetRow& row) {
  const std::string label = format::heading_key(row.cell(0));
  return label == "total" || label == "subtotal" || label == "grand total" || label == "sum";
}

// Words that are no hosts must never be taken for some, since they would be contacted.
Names hosts_in_cell(std::string_view cell, int line) {
  auto parts = words(cell.substr(0, cell.find('#')));
  // As in MPI's "n1 slots=8".
  std::erase_if(parts, [](std::string_view part) { return contains(part, "="); });
  // As `kubectl get nodes -o name` has it.
  if (!parts.empty() && parts[0].starts_with("node/")) parts[0].remove_prefix(5);
  const std::string list = join({parts.begin(), parts.end()}, " ");
  try {
    if (contains(replace_all(list, ", ", ","), " ")) throw bad_list(cell, "it has several words");
    return expand_hosts(list);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("line {}: {}", line, error.what()),
                     "put a host on each line, or give their column the heading 'host'");
  }
}

// What sinfo or `kubectl get nodes` prints: columns of single words beneath a line of capitals.
std::optional<Names> hosts_in_listing(std::string_view text) {
  HostSet hosts;
  std::vector<std::string_view> headings;
  std::size_t column = 0;
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const auto said = words(line);
    if (headings.empty()) {
      const bool of_kubectl = std::ranges::count(said, "ROLES") > 0;
      const auto heading = std::ranges::find_if(said, [of_kubectl](std::string_view word) {
        return word == "NODELIST" || word == "HOSTNAMES" || (of_kubectl && word == "NAME");
      });
      if (heading == said.end() || line.find_first_of(",;|\t") != line.npos) continue;
      headings = said;
      column = static_cast<std::size_t>(heading - said.begin());
    } else if (!said.empty() && said != headings) {
      // Only a reason has several words, and a partition may have no nodes.
      const bool is_last = column + 1 == headings.size();
      if (said.size() < headings.size() && is_last) continue;
      if (said.size() <= column) throw UsageError(fmt::format("line {} is cut short", number));
      hosts.add(hosts_in_cell(is_last ? said.back() : said[column], number));
    }
  }
  return headings.empty() ? std::nullopt : std::optional(hosts.names());
}

Names hosts_in_text(std::string_view bytes) {
  const std::string text = format::plain_text(bytes);
  format::require_few_lines(text);
  if (auto listed = hosts_in_listing(text)) return std::move(*listed);
  HostSet hosts;
  const std::vector<format::SheetRow> rows = format::read_sheet(text);
  const auto header =
      std::ranges::find_if(rows, [](const auto& row) { return host_column(row).has_value(); });
  if (header != rows.end()) {
    const std::size_t column = host_column(*header).value_or(0);
    for (auto row = std::next(header); row != rows.end(); ++row) {
      if (row->cells == header->cells || is_total(*row)) continue;
      hosts.add(hosts_in_cell(row->cell(column), row->line));
    }
    return hosts.names();
  }
  for (format::SheetRow row : rows) {
    std::erase(row.cells, "");
    const std::string line = join(row.cells, ",");
    const std::string_view list = std::string_view(line).substr(0, line.find('#'));
    if (rows.size() > 1 && contains(list, ",") && !contains(list, "[")) {
      throw UsageError(fmt::format("line {} has several columns, and none has a heading", row.line),
                       "give the column of hosts the heading 'host'");
    }
    hosts.add(hosts_in_cell(list, row.line));
  }
  return hosts.names();
}

}  // namespace

bool is_host_name(std::string_view name) {
  const auto plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  const auto allowed = [&](char c) { return plain(c) || contains("._-:", {&c, 1}); };
  return !name.empty() && name.size() <= kLongestName && plain(name[0]) &&
         std::ranges::all_of(name, allowed);
}

Names expand_hosts(std::string_view list) {
  HostSet hosts;
  for (std::string_view rest = list; !rest.empty();) {
    const Names names = take_item(rest, list);
    if (!rest.empty()) rest.remove_prefix(1);
    if (names[0].empty()) continue;
    if (contains(names[0], "@")) {
      throw UsageError(fmt::format("'{:.80}' names a user", names[0]),
                       "give that with --ssh-option User=NAME");
    }
    if (!is_host_name(names[0])) {
      throw bad_list(list, "a name starts with a letter or digit, and goes on with those or ._-:");
    }
    hosts.add(names);
  }
  return hosts.names();
}

std::string compress_hosts(Names hosts) {
  const auto order = [](const std::string& name) {
    const Numbered parts(name);
    return std::tuple(parts.prefix, parts.digits.size(), parts.digits);
  };
  std::ranges::sort(hosts, {}, order);
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  Names items;
  for (std::size_t i = 0; i < hosts.size();) {
    const std::size_t first = i++;
    const Numbered start(hosts[first]);
    std::vector<std::string_view> numbers{start.digits};
    while (!start.digits.empty() && i < hosts.size() && Numbered(hosts[i]).prefix == start.prefix) {
      numbers.push_back(Numbered(hosts[i++]).digits);
    }
    items.push_back(numbers.size() == 1 ? hosts[first]
                                        : fmt::format("{}[{}]", start.prefix, ranges_of(numbers)));
  }
  return join(items, ",");
}

Names hosts_in_file(const std::string& path) {
  const std::string bytes = sys::read_user_file(path, 16 * kMiB);
  return naming("'" + path + "'", [&] {
    Names hosts = hosts_in_text(bytes);
    if (hosts.empty()) throw UsageError("it names no host");
    return hosts;
  });
}

Names gather_hosts(const Names& lists, const Names& files) {
  HostSet hosts;
  for (const std::string& list : lists) hosts.add(expand_hosts(list));
  for (const std::string& file : files) hosts.add(hosts_in_file(file));
  return hosts.names();
}

}  // namespace warpt::fleet
