#include "features/expect/expectations.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/pasted.h"
#include "core/text.h"
#include "core/units.h"
#include "documents/saved/document.h"
#include "format/format.h"
#include "format/readers.h"
#include "format/sheet.h"
#include "sys/files.h"

namespace warpt {
namespace {

using format::Format;
using format::Tree;

constexpr std::size_t kLargestFile = 4 * kMiB;
constexpr std::size_t kMostConditions = 1000;

void add(std::vector<Condition> more, std::vector<Condition>& conditions) {
  std::ranges::move(more, std::back_inserter(conditions));
  if (conditions.size() > kMostConditions) {
    throw UsageError("there are more than the limit of " + std::to_string(kMostConditions) +
                     " conditions");
  }
}

// `key` is the keys that led here, with dots between.
void collect(const Tree& tree, const std::string& key, std::vector<Condition>& conditions) {
  if (tree.is_array()) {
    for (const Tree& item : tree) collect(item, key, conditions);
    return;
  }
  if (tree.is_object()) {
    for (const auto& item : tree.items()) {
      const std::string name = lower(item.key());
      const bool wraps =
          key.empty() && (name == "expect" || name == "expectations" || name == "conditions");
      const std::string step = name == "min"   ? ">="
                               : name == "max" ? "<="
                               : key.empty()   ? name
                                               : "." + name;
      collect(item.value(), wraps ? "" : key + step, conditions);
    }
    return;
  }
  const std::string value = tree.is_string() ? tree.get<std::string>()
                            : tree.is_null() ? ""
                                             : tree.dump();
  if (key.empty() || has_operator(key)) return add(parse_conditions(key + value), conditions);
  // Under a heading such as gpu, "count=8" is a whole condition.
  const std::size_t at = value.find_first_of("=!~<>");
  if (at != value.npos && !trim(value.substr(0, at)).empty()) {
    return add(parse_conditions(value.starts_with(key) ? value : key + "." + value), conditions);
  }
  add({Condition(expect_key(key), value)}, conditions);
}

// One condition to a line, with # for comments.
Tree lines_of(std::string_view text) {
  Tree list = Tree::array();
  for (const std::string_view line : lines(text)) {
    if (!line.starts_with('#')) list.push_back(line.substr(0, line.find(" #")));
  }
  return list;
}

// A pipe has no extension to go by, so its first line decides.
Format format_of(const std::string& path, std::string_view text) {
  const auto named = format::format_for_extension(path.substr(path.rfind('.') + 1));
  if (named == Format::json || named == Format::yaml || named == Format::toml) return *named;
  for (const std::string_view line : lines(text)) {
    if (line.starts_with('#')) continue;
    if (line.starts_with('{') || line.starts_with("[\"") || line == "[") return Format::json;
    if (line.starts_with('-') || line.find(':') < line.find_first_of("=~<>")) return Format::yaml;
    const bool quoted = contains(line, "= '") || contains(line, "= \"") || contains(line, "= [");
    return line.starts_with('[') || quoted || contains(text, "\n[") ? Format::toml : Format::text;
  }
  return Format::text;
}

// Text that was copied from a page or a chat may still be in its block of Markdown.
std::string without_fence(const std::string& text) {
  const std::string_view whole = trim(text);
  const std::size_t start = whole.find('\n');
  if (start == whole.npos || !whole.starts_with("```") || !whole.ends_with("```")) return text;
  return std::string(whole.substr(start, whole.size() - start - 3));
}

Tree parse(const std::string& path, std::string_view raw) {
  std::string text = without_fence(format::plain_text(raw));
  // A word processor leaves no straight quote, so among straight ones a curly one is meant.
  if (!contains(text, "\"") && !contains(text, "schema")) text = as_typed(text);
  // YAML refuses tabs in an indent.
  text = replace_all(text, "\t", "    ");
  const Format format = format_of(path, text);
  if (format == Format::json) return format::parse_json(text);
  if (format == Format::text) return lines_of(text);
  try {
    return format == Format::yaml ? format::parse_yaml(text) : format::parse_toml(text);
  } catch (const UsageError& error) {
    if (!has_operator(text)) throw;
    throw UsageError(error.what(),
                     R"(a value with an operator or a unit needs quotes, as in ">=80GB")");
  }
}

void read_file(const std::string& path, const std::string& text, Expectations& expected) {
  const Tree document = parse(path, text);
  if (!document.contains("schema")) {
    const std::size_t before = expected.conditions.size();
    collect(document, "", expected.conditions);
    if (expected.conditions.size() == before) throw UsageError("it holds no conditions");
    return;
  }
  const SavedDocument saved = document_from_tree(path, document);
  if (!saved.inventory || saved.facts.empty()) {
    throw UsageError("it is not a saved inventory", "save one with: warpt list -o machine.json");
  }
  expected.lists.push_back(
      {.file = path, .host = saved.inventory->header.host.value_or(""), .facts = saved.facts});
}

}  // namespace

std::vector<Section> Expectations::sections() const {
  std::set<Section> needed;
  for (const Condition& condition : conditions) needed.insert(condition.key().section);
  for (const SavedList& list : lists) {
    for (const auto& [name, facts] : list.facts) needed.insert(expect_key(name).section);
  }
  return {needed.begin(), needed.end()};
}

std::shared_ptr<const Expectations> read_expectations(const std::vector<std::string>& sources) {
  if (sources.empty()) return nullptr;
  const auto expected = std::make_shared<Expectations>();
  for (const std::string& source : sources) {
    const bool is_file = source == "-" || access(source.c_str(), F_OK) == 0;
    if (!is_file && has_operator(source)) {
      add(parse_conditions(source), expected->conditions);
      continue;
    }
    if (!is_file) {
      throw UsageError(
          "'" + source + "' is neither a file nor a condition",
          "quote a condition, or the shell takes > and < for itself: 'gpu.memory>=80GB'");
    }
    const std::string text = sys::read_user_file(source, kLargestFile);
    naming(source, [&] { read_file(source, text, *expected); });
  }
  return expected;
}

}  // namespace warpt
