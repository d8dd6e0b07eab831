#include "core/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/unicode.h"

namespace warpt {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r') || c == '\0'; }

template <class T, class... Options>
std::optional<T> whole_number(std::string_view text, Options... options) {
  T value{};
  const char *start = text.data(), *end = start + text.size();
  const auto [stop, error] = std::from_chars(start, end, value, options...);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

std::string_view digits_of(std::string_view text, int base) {
  text = trim(text);
  if (base == 16 && (text.starts_with("0x") || text.starts_with("0X"))) text.remove_prefix(2);
  return text;
}

// The two that end the first plane are not characters, and XML refuses them.
bool is_printable(char32_t code) {
  return code >= ' ' && (code < 0x7f || code >= 0xa0) && code != 0xfffe && code != 0xffff;
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = text.find(separator); at != text.npos; at = text.find(separator)) {
    pieces.push_back(text.substr(0, at));
    text.remove_prefix(at + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> pieces;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    const char* const start = std::find_if_not(at, end, is_blank);
    at = std::find_if(start, end, is_blank);
    if (at != start) pieces.emplace_back(start, at);
  }
  return pieces;
}

std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> pieces = split(text, '\n');
  for (std::string_view& piece : pieces) piece = trim(piece);
  std::erase(pieces, "");
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string joined;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) joined += separator;
    joined += piece;
  }
  return joined;
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lowered;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (std::size_t at = text.find(from); !from.empty() && at != text.npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

std::string counted(std::int64_t count, std::string_view noun, std::string_view plural) {
  const std::string number = std::to_string(count) + " ";
  if (count == 1) return number + std::string(noun);
  return number + (plural.empty() ? std::string(noun) + "s" : std::string(plural));
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::string_view before = text;
    const bool shown = is_printable(take_character(text).value_or(0));
    const std::size_t length = before.size() - text.size();
    safe += shown ? before.substr(0, length) : std::string_view("????", length);
  }
  return safe;
}

std::optional<std::int64_t> to_integer(std::string_view text, int base) {
  return whole_number<std::int64_t>(digits_of(text, base), base);
}

std::optional<std::uint64_t> to_unsigned(std::string_view text, int base) {
  return whole_number<std::uint64_t>(digits_of(text, base), base);
}

std::optional<double> to_real(std::string_view text) {
  const auto value = whole_number<double>(trim(text));
  return value && std::isfinite(*value) ? value : std::nullopt;
}

bool is_word_of(std::string_view word, std::string_view list) {
  return std::ranges::count(words(list), word) > 0;
}

std::string base_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

std::string folder_name(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == path.npos ? 0 : slash));
}

bool natural_less(std::string_view a, std::string_view b) {
  const auto take_number = [](std::string_view& text) {
    const std::string_view number = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(number.size());
    return std::pair(number.size(), number);
  };
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const auto left = take_number(a);
      const auto right = take_number(b);
      if (left != right) return left < right;
    } else if (a[0] != b[0]) {
      return a[0] < b[0];
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.size() < b.size();
}

}  // namespace warpt
