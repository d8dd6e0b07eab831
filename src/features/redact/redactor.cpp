#include "features/redact/redactor.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/secrets.h"
#include "core/text.h"
#include "features/redact/addresses.h"

namespace warpt {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::string_view kHostCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-.";
// Shorter ones would match sizes, model names and other text.
constexpr std::size_t kShortestIdentifier = 6, kShortestNumber = 7;
// From this length on, a match inside a longer word is no accident.
constexpr std::size_t kUnmistakable = 12;
// A hexadecimal stand-in is zeros and then a number of up to this many digits.
constexpr std::size_t kNumberDigits = 4;

bool is_word_character(char c) { return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z'); }

template <class Use>
void for_each_match(std::string_view text, std::string_view word, Use use) {
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    const bool whole = (at == 0 || !is_word_character(text[at - 1])) &&
                       (end == text.size() || !is_word_character(text[end]));
    if (whole || word.size() >= kUnmistakable) use(at);
  }
}

bool is_hex_stand_in(const std::string& digits) {
  return digits.size() >= 8 && (digits.find_first_not_of('0') >= digits.size() - kNumberDigits ||
                                digits.find_first_not_of('f') == digits.npos);
}

}  // namespace

bool is_stand_in(std::string_view value) {
  return contains(lower(value), "redacted-") || contains(value, "198.18.") ||
         contains(value, "2001:db8::") ||
         is_hex_stand_in(hex_digits_of(particular_part("", value)));
}

bool is_named_by_kernel(std::string_view path) {
  return (path.starts_with("/sys/") || path.starts_with("/proc/")) &&
         !path.starts_with("/sys/fs/cgroup/") && !path.starts_with("/proc/fs/beegfs/");
}

void Redactor::file_read(const std::string& path, const Reading<std::string>& content) {
  if (content) learn(path, *content);
}

void Redactor::answer_given(const std::string& key, const std::string& json) {
  learn_json(key, json);
}

void Redactor::learn(std::string_view name, std::string_view value) {
  const std::lock_guard lock(mutex_);
  const Role role = role_of(name);
  if (role == Role::host) learn_host(trim(value), true);
  if (role == Role::identifier) learn_identifier(particular_part(name, value));
  learn_names(name, value);
  for (const std::string_view identifier : labelled_identifiers(value))
    learn_identifier(identifier);
  for (const Address& address : find_addresses(value)) {
    const std::string_view text = value.substr(address.start, address.size);
    if (address.form == Address::Form::hex) learn_identifier(text);
    if (address.form == Address::Form::ipv4 && role == Role::version) versions_.emplace(text);
  }
}

void Redactor::learn_host(std::string_view name, bool own) {
  const std::string full = lower(name), first = full.substr(0, full.find('.'));
  if (first.empty() || is_stand_in(full)) return;
  if (own) own_host_ = name;
  // So that the machine's own name is the first, whatever is redacted first.
  if (own) host_stand_in(first);
  if (full != first) hosts_[full] = true;
  // A file server without a number is often named after its mount point or its type.
  const bool particular = own || first.find_first_of(kDecimalDigits) != first.npos;
  if (first.find_first_not_of(kDecimalDigits) != first.npos)
    hosts_[first] |= particular && !is_common_word(first);
}

void Redactor::learn_identifier(std::string_view value) {
  const bool number = value.find_first_not_of(kDecimalDigits) == value.npos;
  if (value.size() < (number ? kShortestNumber : kShortestIdentifier) || is_stand_in(value)) return;
  identifiers_.insert(lower(value));
  // Names such as enx0c42a1b2c3d4 and wwn-0x5002538e hold the bare digits.
  const std::string digits = hex_digits_of(value);
  if (digits.size() >= kUnmistakable && !is_hex_stand_in(digits)) identifiers_.insert(digits);
}

std::string Redactor::redacted(std::string_view name, std::string_view value) {
  const std::lock_guard lock(mutex_);
  const Role role = role_of(name);
  const std::string_view own = role == Role::host         ? trim(value)
                               : role == Role::identifier ? particular_part(name, value)
                                                          : "";
  if (!own.empty() && !is_stand_in(own)) {
    return replace_all(value, own,
                       role == Role::host ? host_stand_in(own) : identifier_stand_in(own));
  }
  // A Prometheus label is redacted without having been learnt from.
  learn_homes(value);
  if (name == "path") learn_urls(value);
  if (probes::is_mount_table(name)) {
    const auto change = [this](probes::Mount& mount) { redact_mount(mount); };
    return replaced(probes::rewrite_mounts(name, std::string(value), change), role, true);
  }
  const std::string whole = lower(trim(value));
  const bool is_host = hosts_.contains(whole);
  // On a screen a value has no key. Under another key, a mere word is not the host's name.
  if (name.empty() && !own_host_.empty() && trim(value) == own_host_) {
    return replace_all(value, own_host_, host_stand_in(own_host_));
  }
  if (name.empty() && names_.contains(whole))
    return replace_all(value, trim(value), name_stand_ins_.at(whole));
  const bool mere_word =
      is_host && !name.empty() && whole.find_first_of("0123456789-.") == whole.npos;
  // A file, or a tool's output, has been cut down already in a way that keeps it readable.
  const bool is_parsed = name.starts_with('/') || name == "output";
  return replaced(
      is_parsed ? std::string(value) : without_arguments(without_phrases(std::string(value))), role,
      !mere_word);
}

std::string Redactor::redacted_path(std::string_view path, bool named_by_kernel) {
  const std::lock_guard lock(mutex_);
  return replaced(path, Role::plain, !named_by_kernel);
}

std::string Redactor::replaced(std::string_view text, Role role, bool with_hosts) {
  const std::string lowered = lower(text);
  std::vector<Replacement> found;
  if (with_hosts) find_hosts(lowered, found);
  if (with_hosts) find_names(lowered, found);
  for (const std::string& identifier : found_in(lowered, identifiers_)) {
    for_each_match(lowered, identifier, [&](std::size_t at) {
      found.push_back({at, identifier.size(), identifier_stand_in(identifier)});
    });
  }
  find_abbreviations(lowered, found);
  for (const auto& [start, size, form] : find_addresses(text)) {
    const std::string address = lowered.substr(start, size);
    if (form == Address::Form::hex) {
      if (!is_hex_stand_in(hex_digits_of(address)))
        found.push_back({start, size, identifier_stand_in(address)});
    } else if (form == Address::Form::ipv6) {
      found.push_back({start, size, fmt::format("2001:db8::{:x}", number_of(address))});
    } else if (role != Role::version && !versions_.contains(address)) {
      const std::size_t number = number_of(address);
      found.push_back({start, size, fmt::format("198.18.{}.{}", number / 256, number % 256)});
    }
  }
  std::ranges::stable_sort(found, [](const Replacement& a, const Replacement& b) {
    return a.start != b.start ? a.start < b.start : a.size > b.size;
  });
  std::string result;
  std::size_t done = 0;
  for (const Replacement& one : found) {
    if (one.start >= done) result.append(text.substr(done, one.start - done)).append(one.text);
    done = std::max(done, one.start + one.size);
  }
  return result.append(text.substr(done));
}

void Redactor::find_hosts(std::string_view lowered, std::vector<Replacement>& found) {
  for (const auto& host : found_in(lowered, hosts_)) {
    const std::string& name = host.first;
    for_each_match(lowered, name, [&](std::size_t at) {
      const std::string_view before = lowered.substr(0, at),
                             after = lowered.substr(at + name.size());
      const bool as_server = after.starts_with(":/") || after.starts_with("@tcp") ||
                             after.starts_with("@o2ib") || before.ends_with("//") ||
                             before.ends_with('@');
      if ((!host.second && !as_server) ||
          is_named_by_kernel(before.substr(before.find_last_of(" \n") + 1)))
        return;
      // The domain goes with it.
      const std::string_view domain = after.substr(0, after.find_first_not_of(kHostCharacters));
      const bool qualified =
          domain.starts_with('.') && !domain.ends_with('.') && std::ranges::count(domain, '.') >= 2;
      found.push_back({at, name.size() + (qualified ? domain.size() : 0), host_stand_in(name)});
    });
  }
}

// CUDA_VISIBLE_DEVICES may give only the start of a UUID. Stand-ins start alike, so it gets all of
// one.
void Redactor::find_abbreviations(std::string_view lowered, std::vector<Replacement>& found) {
  constexpr std::string_view kLead = "gpu-";
  for (std::size_t at = lowered.find(kLead); at != lowered.npos; at = lowered.find(kLead, at)) {
    at += kLead.size();
    const std::string start(
        lowered.substr(at, lowered.find_first_not_of("0123456789abcdef-", at) - at));
    const auto known = identifiers_.lower_bound(start);
    if (start.size() >= 4 && known != identifiers_.end() && known->starts_with(start)) {
      found.push_back({at, start.size(), identifier_stand_in(*known)});
    }
  }
}

std::size_t Redactor::number_of(const std::string& value) {
  return numbers_.try_emplace(value, numbers_.size() + 1).first->second;
}

std::string Redactor::identifier_stand_in(std::string_view value) {
  const std::string digits = hex_digits_of(value);
  if (digits.size() < 8) return fmt::format("REDACTED-{}", number_of(lower(value)));
  const std::string fresh = fmt::format("{:0{}x}", number_of(digits), digits.size());
  std::string stand_in(value);
  auto next = fresh.begin();
  for (char& c : stand_in) {
    if (c != ':' && c != '-' && c != ' ') c = *next++;
  }
  return stand_in;
}

std::string Redactor::host_stand_in(std::string_view name) {
  const std::string first = lower(name.substr(0, name.find('.')));
  return fmt::format("redacted-host-{}",
                     host_numbers_.try_emplace(first, host_numbers_.size() + 1).first->second);
}

}  // namespace warpt
