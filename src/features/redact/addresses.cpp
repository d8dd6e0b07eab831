#include "features/redact/addresses.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/text.h"

namespace warpt {
namespace {

using Form = Address::Form;

constexpr std::string_view kHex = "0123456789abcdefABCDEF";
constexpr std::size_t kLongestAddress = 80;

bool is_hex(char c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'f'); }
bool is_alphanumeric(char c) { return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

// The lengths of the runs of hex digits that open the text, one separator apart.
std::vector<std::size_t> groups_of(std::string_view text, char separator) {
  std::vector<std::size_t> groups;
  while (!text.empty() && is_hex(text[0])) {
    groups.push_back(std::min(text.find_first_not_of(kHex), text.size()));
    if (groups.back() == text.size() || text[groups.back()] != separator) break;
    text.remove_prefix(groups.back() + 1);
  }
  return groups;
}

std::size_t hex_length(std::string_view text) {
  constexpr std::array<std::size_t, 5> kUuid{8, 4, 4, 4, 12};
  const std::size_t first = std::min(text.find_first_not_of(kHex), text.size());
  if (first == 32 || first == 64) return first;
  if (first == text.size() || (text[first] != ':' && text[first] != '-')) return 0;
  const std::vector<std::size_t> groups = groups_of(text, text[first]);
  if (groups.size() >= 5 && std::equal(kUuid.begin(), kUuid.end(), groups.begin())) return 36;
  const auto other = std::ranges::find_if(groups, [first](std::size_t n) { return n != first; });
  const auto alike = static_cast<std::size_t>(other - groups.begin());
  const bool mac = first == 2 && alike >= 6;
  const bool guid = first == 4 && text[first] == ':' && alike == groups.size() && alike % 4 == 0;
  return mac || guid ? alike * (first + 1) - 1 : 0;
}

std::size_t ipv6_length(std::string_view text) {
  text = text.substr(0, text.find_first_not_of("0123456789abcdefABCDEF:"));
  if (text.ends_with(':') && !text.ends_with("::")) text.remove_suffix(1);
  // "0::" opens /proc/self/cgroup.
  if (text.size() < 7 || text.starts_with("2001:db8::")) return 0;
  in6_addr address{};
  return inet_pton(AF_INET6, std::string(text).c_str(), &address) == 1 ? text.size() : 0;
}

std::size_t ipv4_length(std::string_view text) {
  std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  if (number.ends_with('.')) number.remove_suffix(1);
  if (number.size() < 7 || text.substr(number.size()).starts_with(".dist-info")) return 0;
  for (const char* anyones : {"0.", "127.", "255.", "198.18."}) {
    if (number.starts_with(anyones)) return 0;
  }
  in_addr address{};
  return inet_pton(AF_INET, std::string(number).c_str(), &address) == 1 ? number.size() : 0;
}

std::optional<Address> address_at(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at, kLongestAddress);
  if (const std::size_t size = hex_length(rest)) return Address{at, size, Form::hex};
  const char before = at == 0 ? ' ' : text[at - 1];
  if (is_alphanumeric(before) || before == '.') return std::nullopt;
  const auto ends_word = [rest](std::size_t size) {
    return size > 0 && (size == rest.size() || !is_alphanumeric(rest[size]));
  };
  if (const std::size_t size = ipv6_length(rest); ends_word(size))
    return Address{at, size, Form::ipv6};
  const std::size_t size = ipv4_length(rest);
  if (!ends_word(size)) return std::nullopt;
  const std::string lead =
      lower(text.substr(at - std::min<std::size_t>(at, 12), std::min<std::size_t>(at, 12)));
  if (contains(lead, "version") || contains(lead, "firmware")) return std::nullopt;
  return Address{at, size, Form::ipv4};
}

}  // namespace

std::vector<Address> find_addresses(std::string_view text) {
  std::vector<Address> found;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_hex(text[at]) || (at > 0 && is_hex(text[at - 1]))) continue;
    if (const std::optional<Address> address = address_at(text, at)) {
      found.push_back(*address);
      at += address->size - 1;
    }
  }
  return found;
}

std::string hex_digits_of(std::string_view text) {
  std::string digits = lower(text);
  std::erase_if(digits, [](char c) { return c == ':' || c == '-' || c == ' '; });
  return std::ranges::all_of(digits, is_hex) ? digits : "";
}

}  // namespace warpt
