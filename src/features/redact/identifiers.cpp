#include "features/redact/identifiers.h"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "core/text.h"

namespace warpt {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";

bool is_one_of(std::string_view text, Words words) { return std::ranges::count(words, text) > 0; }

bool ends_with_one_of(std::string_view text, Words words) {
  return std::ranges::any_of(words, [text](std::string_view word) { return text.ends_with(word); });
}

bool holds_one_of(std::string_view text, Words words) {
  return std::ranges::any_of(words, [text](std::string_view word) { return contains(text, word); });
}

// Firmware's fillers, and the asset tags by which clouds are told apart.
bool is_shared(std::string_view value) {
  const std::string text = lower(value);
  return text.find_first_not_of("0-:. f") == text.npos ||
         (text.starts_with("0000:") && contains(text, ".")) ||
         is_one_of(text, {"n/a", "[n/a]", "na", "none", "null", "unknown", "invalid", "empty",
                          "0123456789", "123456789", "1234567890", "amazon ec2", "oraclecloud.com",
                          "7783-7084-3265-9085-8269-3286-77", "huaweicloud", "opentelekomcloud"}) ||
         holds_one_of(
             text, {"not ", "to be filled", "default string", "serial num", "asset tag", "asset-"});
}

// Skips what lies between a label and its value. False if that shows it to be no label.
bool skip_to_value(std::string_view text, std::size_t& at, std::string_view label) {
  const auto skip = [&](std::string_view characters) {
    const std::size_t start = at;
    at = std::min(text.find_first_not_of(characters, at), text.size());
    return text.substr(start, at - start);
  };
  if (text.substr(at).starts_with('_') || text.substr(at).starts_with("num"))
    skip("abcdefghijklmnopqrstuvwxyz_");
  bool introduced = label == "unique_id";
  for (const std::string_view word : {" number", " no.", " is "}) {
    if (!text.substr(at).starts_with(word)) continue;
    at += word.size();
    introduced = true;
  }
  return skip("\"' \t:=>").find_first_of(":=>") != text.npos || introduced;
}

}  // namespace

Role role_of(std::string_view name) {
  const std::string last = replace_all(lower(base_name(name)), " ", "_");
  if (is_one_of(last, {"host", "hostname", "host_name", "nodename", "variable_hostname"}))
    return Role::host;
  if (ends_with_one_of(last, {"serial", "serial_number", "serial-number", "uuid", "guid", "wwid",
                              "wwn", "eui", "eui64", "unique_id", "asset_tag", "machine-id",
                              "boot_id", "nqn", "vpd_pg80", "instance_id", "partition-name"})) {
    return Role::identifier;
  }
  const bool version =
      holds_one_of(last, {"version", "release", "firmware", "fw_", "bios", "driver", "packages"});
  return version || ends_with_one_of(last, {"rev", "revision"}) ? Role::version : Role::plain;
}

std::string_view particular_part(std::string_view name, std::string_view value) {
  // A SCSI page opens with four bytes of header.
  if (name.ends_with("vpd_pg80")) value.remove_prefix(std::min<std::size_t>(4, value.size()));
  value = trim(value);
  // Probes tell what kind of device or cloud it is by these.
  for (const std::string_view prefix :
       {"GPU-", "MIG-", "LVM-", "CRYPT-", "mpath-", "eui.", "naa.", "uuid.", "0x", "GoogleCloud-",
        "VMware-", "i-", "vol-", "vol"}) {
    if (value.starts_with(prefix)) value.remove_prefix(prefix.size());
  }
  return is_shared(value) ? std::string_view() : value;
}

std::vector<std::string_view> labelled_identifiers(std::string_view text) {
  const std::string lowered = lower(text);
  std::vector<std::string_view> found;
  for (const std::string_view label : {"serial", "uuid", "guid", "wwn", "unique id", "unique_id",
                                       "asset tag", "asset_tag", "sequence code"}) {
    for (std::size_t at = lowered.find(label); at != text.npos; at = lowered.find(label, at)) {
      at += label.size();
      if (!skip_to_value(lowered, at, label)) continue;
      std::string_view value = text.substr(at, text.find_first_of(" \t\r\n\"'<,;)\\", at) - at);
      if (value.ends_with('.')) value.remove_suffix(1);
      const bool is_word =
          value.find_first_of(kDigits) == text.npos && value.find_first_of(kLetters) != text.npos;
      if (!is_word && !value.starts_with('/')) found.push_back(particular_part(label, value));
    }
  }
  std::erase(found, "");
  return found;
}

std::vector<std::string_view> server_names(std::string_view text) {
  std::vector<std::string_view> names;
  for (std::string_view word : words(text)) {
    if (word.starts_with("//")) {
      word = word.substr(2, word.find('/', 2) - 2);
    } else if (contains(word, ":/") && !contains(word, "://")) {
      word = word.substr(0, word.find(":/"));
    } else {
      continue;
    }
    if (word.find_first_of("/=[") != word.npos) continue;
    for (std::string_view name : split(word, ',')) {
      // Lustre writes server@network, and sshfs user@server.
      const bool lustre = holds_one_of(name, {"@tcp", "@o2ib"});
      name = lustre ? name.substr(0, name.find('@')) : name.substr(name.find('@') + 1);
      name = name.substr(0, name.find(':'));
      if (name.size() > 1 && lower(name).find_first_of(kLetters) != name.npos)
        names.push_back(name);
    }
  }
  return names;
}

bool is_common_word(std::string_view name) {
  const bool numbered_device =
      name.size() == 4 && is_one_of(name.substr(0, 3), {"cpu", "gpu", "eth"});
  return name.size() < 4 || numbered_device ||
         is_one_of(name,
                   {"localhost", "linux",  "ubuntu", "debian",  "fedora",  "centos",  "rocky",
                    "alpine",    "nixos",  "docker", "nvidia",  "intel",   "cuda",    "host",
                    "node",      "server", "system", "kernel",  "memory",  "storage", "network",
                    "software",  "data",   "home",   "scratch", "test",    "work",    "local",
                    "none",      "root",   "user",   "warpt",   "machine", "device",  "boot",
                    "proc",      "udev",   "cgroup", "systemd", "rocm",    "python",  "share",
                    "export",    "private"});
}

}  // namespace warpt
