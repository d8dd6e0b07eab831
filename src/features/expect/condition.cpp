#include "features/expect/condition.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/pasted.h"
#include "core/text.h"
#include "core/units.h"

namespace warpt {
namespace {

using Type = ValueType;

constexpr std::string_view kOperatorCharacters = "=!~<>";
constexpr std::string_view kDigits = "0123456789";

// A 48 GB L40S reports 93.7% of 48 GiB once ECC has its share, and 93.1% is 48 GB to the letter.
constexpr double kLeastShareOfGigabytes = 0.93;
// The kernel and firmware keep a few percent of main memory, and more of a small machine's.
constexpr double kLeastShareOfGibibytes = 0.96, kKeptBytes = 256.0 * kMiB, kLeastShare = 0.75;
constexpr double kMostShare = 1.02;
constexpr double kLeastShareOfDrive = 0.99;

struct Spelling {
  std::string_view text;
  Relation relation;
};

// The longer of two that start alike comes first.
constexpr auto kOperators = std::to_array<Spelling>({{">=", Relation::at_least},
                                                     {"<=", Relation::at_most},
                                                     {"==", Relation::equal},
                                                     {"!=", Relation::differs},
                                                     {"!~", Relation::lacks},
                                                     {"=", Relation::equal},
                                                     {"~", Relation::holds},
                                                     {">", Relation::above},
                                                     {"<", Relation::below}});

std::string in_ascii(std::string_view text) { return replace_all(as_typed(text), "\t", " "); }

std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const bool quoted = text.size() > 1 && (text[0] == '"' || text[0] == '\'') &&
                      text.find(text[0], 1) == text.size() - 1;
  return quoted ? text.substr(1, text.size() - 2) : text;
}

// Letter case, trademark signs and the marks between words do not tell models apart.
std::string comparable(std::string_view text) {
  std::string plain = lower(text);
  for (const char* noise : {"(r)", "(tm)", "-", "_"}) plain = replace_all(plain, noise, " ");
  const auto pieces = words(plain);
  return join({pieces.begin(), pieces.end()}, " ");
}

// A number is matched whole: A10 is not in A100.
bool holds(const std::string& text, const std::string& part) {
  const auto digit = [](const std::string& in, std::size_t at) {
    return at < in.size() && contains(kDigits, {&in[at], 1});
  };
  for (std::size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) {
    const bool cuts_start = digit(part, 0) && digit(text, at - 1);
    const bool cuts_end = digit(part, part.size() - 1) && digit(text, at + part.size());
    if (!cuts_start && !cuts_end) return true;
  }
  return false;
}

// Orders and drivers put these before or after the model as they please: "A100 80GB PCIe".
bool is_attribute(std::string_view word) {
  const bool is_size = word.ends_with("gb") && to_unsigned(word.substr(0, word.size() - 2));
  return is_size || word.starts_with("sxm") || word.starts_with("hbm") || word == "pcie" ||
         word == "oam" || word == "nvidia" || word == "amd";
}

// By the driver's name for it, or by one that it is sold under.
bool is_product(const Fact& fact, const std::string& wanted) {
  std::string names = " " + comparable(*fact.value);
  for (const std::string& name : fact.sold_as) names += " , " + comparable(name);
  names = " " + comparable(replace_all(names, "[", " "));
  const std::string asked =
      replace_all(replace_all(comparable(wanted) + " ", " gb ", "gb "), "[", " ");
  std::vector<std::string> model;
  for (const std::string_view word : words(asked)) {
    if (!is_attribute(word)) {
      model.emplace_back(word);
    } else if (!holds(names, std::string(word))) {
      return false;
    }
  }
  // A model that starts with a letter starts a word: a GH200 is no H200.
  const std::string phrase = join(model, " ");
  return phrase.empty() ||
         holds(names, contains(kDigits, phrase.substr(0, 1)) ? phrase : " " + phrase);
}

// Only as many parts as are wanted are compared, so 535.104.05 equals 535.
int version_order(const std::string& version, const std::string& wanted) {
  const std::string own = replace_all(comparable(version), ".", " "),
                    other = replace_all(comparable(wanted), ".", " ");
  const auto found = words(own), asked = words(other);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    const std::string_view part = i < found.size() ? found[i] : "0";
    if (part == asked[i] || (to_unsigned(part) && to_unsigned(part) == to_unsigned(asked[i])))
      continue;
    return natural_less(part, asked[i]) ? -1 : 1;
  }
  return 0;
}

std::optional<bool> flag_in(std::string_view text) {
  const std::string word = " " + lower(text) + " ";
  if (contains(" true yes on enabled 1 ", word)) return true;
  return contains(" false no off disabled 0 ", word) ? std::optional(false) : std::nullopt;
}

double number_in(const std::string& text, const ExpectKey& key) {
  const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = to_real(text.substr(0, end));
  const std::string unit = " " + lower(trim(text.substr(end))) + " ";
  const bool rate = key.type == Type::rate;
  if (number && unit == "  ") return *number;
  if (number && rate && contains(" g gb gb/s gbps gbit gbit/s gbe ", unit) &&
      !contains(text, "GB/s"))
    return *number;
  if (number && rate && contains(" m mb/s mbps mbit mbit/s ", unit) && !contains(text, "MB/s"))
    return *number / 1000;
  if (number && unit == " " + lower(key.unit) + " ") return *number;
  throw UsageError("'" + text + "' is not " +
                   (rate ? "a rate in bits, such as 400Gb/s" : "a number"));
}

// Where the next condition starts: a word after a separator and before an operator.
std::size_t next_condition(std::string_view text) {
  const std::size_t value =
      text.find_first_not_of("=!~<> ", text.find_first_of(kOperatorCharacters));
  const std::size_t next = text.find_first_of(kOperatorCharacters, value);
  if (next == text.npos) return text.size();
  const std::size_t separator = text.find_last_of(",; ", text.find_last_not_of(' ', next - 1));
  return separator == text.npos || separator < value ? text.size() : separator + 1;
}

}  // namespace

Condition::Condition(const ExpectKey& key, std::string_view rest) : key_(&key) {
  const std::string plain = in_ascii(rest);
  std::string_view value = trim(plain);
  const auto* spelling = std::ranges::find_if(
      kOperators, [value](const Spelling& one) { return value.starts_with(one.text); });
  const Spelling implied =
      is_text(key.type) ? Spelling{"~", Relation::holds} : Spelling{"=", Relation::equal};
  const Spelling& used = spelling == kOperators.end() ? implied : *spelling;
  if (spelling != kOperators.end()) value.remove_prefix(used.text.size());
  relation_ = used.relation;
  value = unquoted(value);
  text_ = fmt::format("{}{}{}", key.name, used.text, value);
  naming(text_.substr(0, 100), [&] {
    const std::string either =
        replace_all(replace_all(replace_all(value, " or ", "|"), " OR ", "|"), "||", "|");
    for (const std::string_view one : split(either, '|')) {
      wanted_.push_back(read_value(std::string(unquoted(one))));
    }
    if (wanted_.size() > 1 && relation_ >= Relation::at_least) {
      throw UsageError("| goes with =, !=, ~ and !~");
    }
  });
}

Condition::Wanted Condition::read_value(const std::string& text) const {
  if (comparable(text).empty()) throw UsageError("it has no value");
  if (text.find_first_of(kOperatorCharacters) == 0) {
    throw UsageError("there is no such operator", "use =, !=, >=, <=, >, <, ~ or !~");
  }
  const Type type = key_->type;
  const bool searches = relation_ == Relation::holds || relation_ == Relation::lacks;
  if (searches && !is_text(type) && type != Type::version)
    throw UsageError("~ is for text; use = or >=");
  if (relation_ >= Relation::at_least && (is_text(type) || type == Type::flag)) {
    throw UsageError(is_text(type) ? "text has no order; use = or ~" : "use =true or =false");
  }
  if (type == Type::flag && !flag_in(text)) throw UsageError("it is either true or false");
  if (type == Type::links && !to_real(text) && flag_in(text)) {
    return *flag_in(text) ? Wanted{.text = text, .least = 1, .most = INFINITY}
                          : Wanted{.text = text};
  }
  if (type == Type::number || type == Type::links || type == Type::rate) {
    const double number = number_in(text, *key_);
    return {.text = text, .least = number, .most = number};
  }
  const bool is_size = type == Type::bytes || type == Type::memory || type == Type::capacity;
  return is_size ? read_size(text) : Wanted{.text = text};
}

// Only a round figure, in GB or more, is taken as nominal.
Condition::Wanted Condition::read_size(const std::string& text) const {
  const Type type = key_->type;
  const auto literal = static_cast<double>(parse_size(text));
  const std::string unit =
      lower(text.substr(std::min(text.find_first_not_of("0123456789. "), text.size())));
  if (type != Type::bytes && unit.empty() && literal > 0 && literal < kMiB) {
    throw UsageError("'" + text + "' has no unit", "write it as " + text + "GB");
  }
  if (type == Type::bytes || unit.empty() || !contains("gtp", unit.substr(0, 1))) {
    return {.text = text, .least = literal, .most = literal};
  }
  const bool decimal = !contains(unit, "i");
  const std::string figure = text.substr(0, text.size() - unit.size()) + unit[0];
  const auto binary = static_cast<double>(parse_size(figure + "iB"));
  Wanted wanted{.text = text, .most = kMostShare * binary, .nominal = binary};
  if (type == Type::capacity) {
    if (decimal) wanted.nominal = static_cast<double>(parse_size(figure + "B"));
    wanted.least = kLeastShareOfDrive * wanted.nominal;
    return wanted;
  }
  wanted.least = std::max(kLeastShareOfGibibytes * binary - kKeptBytes, kLeastShare * binary);
  if (decimal) wanted.least = std::min(wanted.least, kLeastShareOfGigabytes * binary);
  return wanted;
}

int Condition::order_of(const Fact& fact, const Wanted& wanted) const {
  const std::string& value = *fact.value;
  if (is_text(key_->type)) {
    const auto is_it = [&wanted](const std::string& name) {
      return comparable(name) == comparable(wanted.text);
    };
    return !is_it(value) && std::ranges::none_of(fact.sold_as, is_it);
  }
  if (key_->type == Type::flag) return flag_in(value) != flag_in(wanted.text);
  if (key_->type == Type::version) return version_order(value, wanted.text);
  if (wanted.nominal > 0 && fact.short_of && wanted.nominal >= *fact.short_of) return -1;
  const double number = to_real(value).value();
  return (number > wanted.most) - (number < wanted.least);
}

bool Condition::matches(const Fact& fact, const Wanted& wanted) const {
  switch (relation_) {
    case Relation::holds:
    case Relation::lacks:
      return key_->type == Type::product ? is_product(fact, wanted.text)
                                         : holds(comparable(*fact.value), comparable(wanted.text));
    case Relation::equal:
    case Relation::differs:
      return order_of(fact, wanted) == 0;
    case Relation::at_least:
      return order_of(fact, wanted) >= 0;
    case Relation::at_most:
      return order_of(fact, wanted) <= 0;
    case Relation::above:
      return order_of(fact, wanted) > 0;
    case Relation::below:
      return order_of(fact, wanted) < 0;
  }
  return false;
}

bool Condition::is_met_by(const Fact& fact) const {
  const auto is_matched = [&](const Wanted& wanted) { return matches(fact, wanted); };
  return std::ranges::any_of(wanted_, is_matched) != is_negative();
}

bool has_operator(std::string_view text) {
  return in_ascii(text).find_first_of(kOperatorCharacters) != text.npos;
}

std::vector<Condition> parse_conditions(std::string_view text) {
  const std::string plain = in_ascii(text);
  std::vector<Condition> conditions;
  std::string_view rest = unquoted(plain);
  do {
    std::string_view one = rest.substr(0, next_condition(rest));
    rest.remove_prefix(one.size());
    one = one.substr(0, one.find_last_not_of(",; ") + 1);
    const std::size_t at = one.find_first_of(kOperatorCharacters);
    if (at == one.npos) {
      throw UsageError("'" + std::string(one.substr(0, 100)) + "' is not a condition",
                       "write one as gpu.count=8 or gpu.name~A100");
    }
    conditions.emplace_back(expect_key(one.substr(0, std::min<std::size_t>(at, 100))),
                            one.substr(at));
  } while (!rest.empty());
  return conditions;
}

}  // namespace warpt
