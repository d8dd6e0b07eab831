#include "features/fleet/price_units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"
#include "core/text.h"
#include "format/sheet.h"

namespace warpt::fleet {
namespace {

using Words = std::vector<std::string>;

struct Period {
  double hours;
  // A short form is also an ordinary word, as in "Min price" and "U.S.", so it needs a "per".
  std::string_view names, adverbs, short_forms;
};

constexpr std::array<Period, 8> kPeriods{{
    {1.0 / 3600, "second seconds sec secs", "", "s"},
    {1.0 / 60, "minute minutes mins", "", "min"},
    {1, "hour hours hr hrs", "hourly", "h"},
    {24, "day days", "daily", "d"},
    {168, "week weeks wk", "weekly", "w"},
    {730, "month months mo mth", "monthly", ""},
    {2190, "quarter quarters", "quarterly", ""},
    {8760, "year years yr yrs annum", "yearly annual annually", "y"},
}};

struct Currency {
  std::string_view name, sign, words;
};

// The words of a dollar are its code, and what is written before its sign.
constexpr std::array<Currency, 13> kCurrencies{{
    {"US dollars", "$", "usd us"},
    {"Singapore dollars", "$", "sgd s sg"},
    {"Australian dollars", "$", "aud a au"},
    {"Canadian dollars", "$", "cad c ca"},
    {"Hong Kong dollars", "$", "hkd hk"},
    {"New Zealand dollars", "$", "nzd nz"},
    {"reais", "$", "brl r"},
    {"euros", "€", "eur"},
    {"pounds", "£", "gbp"},
    {"rupees", "₹", "inr"},
    {"yen or yuan", "¥", "jpy cny"},
    {"won", "₩", "krw"},
    {"francs", "chf", "chf"},
}};

constexpr std::string_view kWhatIsPriced = "gpu gpus card accelerator";
constexpr std::string_view kWholeHost = "node host server instance machine vm";

// "8/GPU-hr" gives 8, per, gpu and hr.
Words words_of(std::string_view text) {
  std::string spaced;
  for (const char c : replace_all(text, "/", " per ")) {
    if (!spaced.empty() && is_digit(spaced.back()) != is_digit(c)) spaced += ' ';
    spaced += c;
  }
  const std::string key = format::heading_key(spaced);
  const auto found = words(key);
  return {found.begin(), found.end()};
}

// Whether the word at that place follows "per", as "hour" does in "per GPU hour".
bool follows_per(const Words& all, std::size_t place) {
  while (place > 0 &&
         (is_word_of(all[place - 1], kWhatIsPriced) || is_word_of(all[place - 1], kWholeHost))) {
    --place;
  }
  return place > 0 && is_word_of(all[place - 1], "per a an each");
}

std::optional<double> hours_named(std::string_view text) {
  const Words all = words_of(text);
  std::vector<double> stated, implied;
  bool unclear = false;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto names_it = [&](const Period& p) {
      return is_word_of(all[i], p.names) || is_word_of(all[i], p.adverbs) ||
             is_word_of(all[i], p.short_forms);
    };
    const auto* period = std::ranges::find_if(kPeriods, names_it);
    if (period == kPeriods.end()) continue;
    const std::size_t lead = i - (i > 0 && all[i - 1] == "per");
    const bool after_number = i > 0 && is_digit(all[i - 1][0]);
    const bool is_billing = lead > 0 && is_word_of(all[lead - 1], "billed billing paid charged");
    // "3 year price" gives the term of a contract.
    const bool is_term = after_number && period->hours != 1 && !follows_per(all, i) &&
                         !is_word_of(all[i], period->adverbs) &&
                         !is_word_of(all[i], period->short_forms);
    if (after_number && i > 1 && all[i - 2] == "per") {
      stated.push_back(period->hours * std::max(to_real(all[i - 1]).value_or(1), 1.0));
    } else if (is_billing || is_term) {
      unclear = true;
    } else if (follows_per(all, i)) {
      stated.push_back(period->hours);
    } else if (is_word_of(all[i], period->short_forms)) {
      // "Price (min)" may be a minimum.
      unclear = unclear || (all[i] == "min" && i > 0 && i + 1 == all.size());
    } else {
      implied.push_back(period->hours);
    }
  }
  const std::vector<double>& named = stated.empty() ? implied : stated;
  if (named.empty() && !unclear) return std::nullopt;
  if (!named.empty() && std::ranges::min(named) == std::ranges::max(named)) return named.front();
  throw UsageError(fmt::format("'{:.60}' does not say clearly which period it is for", text),
                   "write it as 'per hour', or per minute, day or month");
}

std::optional<bool> is_per_gpu(std::string_view text) {
  const Words all = words_of(text);
  std::optional<bool> implied;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool of_host = is_word_of(all[i], kWholeHost);
    if (!of_host && !is_word_of(all[i], kWhatIsPriced)) continue;
    const bool gpu_node = i + 1 < all.size() && is_word_of(all[i + 1], kWholeHost);
    if (follows_per(all, i) && !gpu_node) return !of_host;
    // "8 GPU price" and "8x GPU price" are for all eight.
    const bool counted = i > 0 && (is_digit(all[i - 1][0]) || all[i - 1] == "x");
    implied = implied.value_or(true) && !of_host && !counted && all[i] != "gpus";
  }
  return implied;
}

std::string currency_in(std::string_view text) {
  const std::string plain = replace_all(lower(text), ".", "");
  const Words all = words_of(plain);
  const std::size_t sign = plain.find('$');
  const Words before = sign == plain.npos ? Words() : words_of(plain.substr(0, sign));
  for (const Currency& currency : kCurrencies) {
    const auto is_code = [&](const std::string& word) {
      return word.size() == 3 && is_word_of(word, currency.words);
    };
    const bool signed_so = currency.sign == "$"
                               ? !before.empty() && is_word_of(before.back(), currency.words)
                               : contains(plain, currency.sign);
    if (signed_so || std::ranges::any_of(all, is_code)) return std::string(currency.name);
  }
  return sign == plain.npos ? "" : "dollars";
}

}  // namespace

bool says(std::string_view text, std::initializer_list<std::string_view> wanted) {
  const std::string key = format::heading_key(text);
  return std::ranges::any_of(
      words(key), [wanted](std::string_view word) { return std::ranges::count(wanted, word) > 0; });
}

Units units_in(std::string_view text) {
  if (text.find_first_not_of("0123456789.,") == text.npos) return {};
  return {.hours = hours_named(text), .per_gpu = is_per_gpu(text), .currency = currency_in(text)};
}

bool names_a_currency(std::string_view text) { return !currency_in(text).empty(); }

bool could_be_one_currency(std::string_view a, std::string_view b) {
  const auto is_written_as = [](std::string_view vague, std::string_view name) {
    const auto* known = std::ranges::find(kCurrencies, name, &Currency::name);
    return vague.empty() ||
           (vague == "dollars" && known != kCurrencies.end() && known->sign == "$");
  };
  return a == b || is_written_as(a, b) || is_written_as(b, a);
}

}  // namespace warpt::fleet
