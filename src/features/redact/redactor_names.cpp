// The part of Redactor that hides users, buckets, file servers and their folders.
#include <fmt/format.h>

#include <algorithm>

#include "core/secrets.h"
#include "core/text.h"
#include "features/redact/addresses.h"
#include "features/redact/redactor.h"
#include "probes/mount_secrets.h"
#include "probes/storage/filesystem_types.h"
#include "sys/environment.h"
#include "sys/identity.h"

namespace warpt {
namespace {

using probes::FilesystemKind;

constexpr std::string_view kBetweenNames = ":/@,#=[]{}\\ ";
// What follows one of these in a path is a user's name.
constexpr std::string_view kHomeParents[] = {"/home/", "/homes/", "/users/", "/media/", "/u/"};

// Where the kernel's messages name a file server or a drive, and what ends that name.
constexpr std::pair<std::string_view, std::string_view> kNamesInLogs[] = {
    {"nfs: server ", " "},      {"lockd: server ", " "},    {"on NFSv4 server ", " "},
    {"CIFS: VFS: \\\\", " \\"}, {"CIFS VFS: Server ", " "}, {"vdev=/dev/disk/by-id/", " "}};

bool names_a_user(std::string_view option) {
  return option == "username" || option == "user" || option == "name";
}

bool names_a_place(std::string_view option) {
  return option == "domain" || option == "unc" || option == "mds_namespace" || option == "aname" ||
         option == "mon_addr" || option.ends_with("addr");
}

bool is_remote(const probes::Mount& mount) {
  const auto type = probes::recognise(mount);
  if (!type) return mount.source.find_first_of(":@") != mount.source.npos;
  return type->kind != FilesystemKind::memory && type->kind != FilesystemKind::overlay &&
         type->kind != FilesystemKind::image &&
         (type->kind != FilesystemKind::local ||
          mount.source.find_first_of(":@") != std::string::npos) &&
         (!mount.source.starts_with('/') || mount.source.starts_with("//"));
}

// Such as "s3fs", by which a mount's kind is known.
bool names_a_daemon(const std::string& word) {
  const auto type = probes::recognise({.source = lower(word), .type = "fuse"});
  return !type || type->kind != FilesystemKind::other || word == "beegfs_nodev" ||
         word == "vmhgfs-fuse";
}

// `before` and `after` are the rest of the source.
bool is_public_part(const std::string& word, std::string_view before, std::string_view after) {
  const bool is_scheme = after.starts_with("://") || before == ":";
  const bool is_port = before.ends_with(':') && word.size() <= 5 && to_unsigned(word);
  const bool is_network = before.ends_with('@') && word.size() <= 6 &&
                          (word.starts_with("tcp") || word.starts_with("o2ib"));
  const bool in_brackets = before.rfind('[') + 1 > before.rfind(']') + 1;
  const bool is_ipv4 = contains(word, ".") && word.find_first_not_of("0123456789.") == word.npos;
  return is_scheme || is_port || is_network || in_brackets || word == kHidden ||
         is_stand_in(word) || is_ipv4 || (before.empty() && names_a_daemon(word));
}

// Containers and jobs are recognised by these control groups, and controllers are mounted at them.
bool is_standard_group(std::string_view group) {
  const auto leads = {"kubepods",   "docker", "libpod", "lxc",     "slurm",   "job_",    "step_",
                      "task_",      "uid_",   "user.",  "user-",   "user@",   "system.", "cpu",
                      "net_",       "blkio",  "pids",   "unified", "hugetlb", "devices", "freezer",
                      "perf_event", "rdma",   "misc",   "init."};
  return std::ranges::any_of(leads, [group](const char* lead) { return group.starts_with(lead); });
}

bool is_name_character(const char& c) {
  return is_made_of({&c, 1}, "._-") || static_cast<unsigned char>(c) >= 0x80;
}

}  // namespace

std::string Redactor::name_stand_in(std::string_view kind, std::string_view name) {
  const std::lock_guard lock(mutex_);
  const auto numbered = fmt::format("redacted-{}-{}", kind, name_stand_ins_.size() + 1);
  return name_stand_ins_.try_emplace(lower(name), numbered).first->second;
}

void Redactor::learn_name(std::string_view kind, std::string_view name) {
  if (is_common_word(lower(name)) || is_stand_in(name) || name == kHidden) return;
  name_stand_in(kind, name);
  names_.insert(lower(name));
}

std::string Redactor::address_stand_in(std::string_view address, bool learn_folders) {
  const std::vector<std::string_view> servers = server_names(address);
  std::string result;
  for (std::size_t at = 0; at < address.size();) {
    const std::size_t end = std::min(address.find_first_of(kBetweenNames, at), address.size());
    const std::string word(address.substr(at, end - at));
    const std::string_view before = address.substr(0, at), after = address.substr(end);
    const bool is_bucket = before == "s3://" || before == "az://" || before == "gs://";
    const bool is_server =
        std::ranges::count(servers, word) > 0 || (before.ends_with("//") && !is_bucket);
    const bool is_plain_folder =
        !is_server && is_common_word(lower(word)) && before.ends_with('/') && !is_bucket;
    if (word.empty() || is_public_part(word, before, after) || is_plain_folder) {
      result += word;
    } else if (is_server) {
      learn_host(word, false);
      result += host_stand_in(word);
    } else {
      const char* kind = after.starts_with('@') ? "user" : "name";
      // A mount point is often named after its bucket, but an export's folders are ordinary words.
      if (learn_folders || is_bucket || after.starts_with('@')) learn_name(kind, word);
      result += name_stand_in(kind, word);
    }
    result += after.substr(0, 1);
    at = end + 1;
  }
  return result;
}

void Redactor::learn_phrase(const std::string& phrase, const std::string& stand_in) {
  const std::lock_guard lock(mutex_);
  if (phrase != stand_in && !stand_in.empty() && !is_made_of(phrase, "._-"))
    phrases_[phrase] = stand_in;
}

void Redactor::learn_urls(std::string_view text) {
  for (std::string_view word : words(text)) {
    const std::size_t mark = word.find("://");
    if (mark == word.npos) continue;
    word.remove_prefix(word.find_last_of("'\"(`=", mark) + 1);
    const std::string url(word.substr(0, word.find_last_not_of("'\")`.,:;") + 1));
    learn_phrase(url, address_stand_in(url_without_secrets(url), false));
  }
}

void Redactor::learn_homes(std::string_view text) {
  const std::string lowered = lower(text);
  for (const std::string_view parent : kHomeParents) {
    for (std::size_t at = lowered.find(parent); at != lowered.npos;
         at = lowered.find(parent, at + 1)) {
      const std::string_view rest = text.substr(at + parent.size());
      const std::string name(rest.begin(), std::ranges::find_if_not(rest, is_name_character));
      const std::string_view path = text.substr(text.find_last_of(" \n", at) + 1);
      if (name.empty() || is_stand_in(name) || is_named_by_kernel(path)) continue;
      // Even a short or common name is hidden here.
      homes_[std::string(parent) + lower(name)] = name_stand_in("user", name);
      // A drive is mounted under /media by its own name as often as by a user's.
      if (parent != "/media/") learn_name("user", name);
    }
  }
}

void Redactor::learn_groups(std::string_view path) {
  for (const std::string_view group : split(path, '/')) {
    if (!is_standard_group(group)) learn_name("name", group);
  }
}

void Redactor::learn_names(std::string_view name, std::string_view value) {
  learn_homes(value);
  if (probes::is_mount_table(name)) {
    probes::rewrite_mounts(name, std::string(value), [this](auto& mount) { redact_mount(mount); });
  }
  // Other keys hold links to documentation.
  for (const std::string_view key : {"path", "endpoint", "summary", "reason", "detail"}) {
    if (name == key) learn_urls(value);
  }
  // A service or a job may be named after anything.
  if (name.starts_with("/proc/") && (name.ends_with("/cgroup") || name.ends_with("/cpuset"))) {
    for (const std::string_view line : lines(value)) learn_groups(line.substr(line.rfind(':') + 1));
  }
  for (const std::string_view word :
       contains(value, "/sys/fs/cgroup/") ? words(value) : words("")) {
    if (word.starts_with("/sys/fs/cgroup/")) learn_groups(word.substr(0, word.rfind('/')));
  }
  for (const auto& [lead, ends] : kNamesInLogs) {
    const std::size_t at = value.find(lead);
    if (at == value.npos) continue;
    const std::string_view rest = value.substr(at + lead.size());
    const std::string_view named = rest.substr(0, rest.find_first_of(ends));
    if (named.empty() || is_stand_in(named) || !find_addresses(named).empty()) continue;
    const std::string phrase(lead);
    learn_phrase(phrase + std::string(named), phrase + name_stand_in("name", named));
  }
  // A BeeGFS server is listed as "NAME [ID: 1]".
  if (!name.starts_with("/proc/fs/beegfs/")) return;
  for (const std::string_view line : lines(value)) {
    if (contains(line, " [ID: ")) learn_name("name", line.substr(0, line.find(" [ID: ")));
  }
}

void Redactor::learn_identity(const sys::Root& root) {
  learn("host", sys::host_name(root).value_or(""));
  if (!root.is_live()) return;
  const std::lock_guard lock(mutex_);
  learn_name("user", sys::variable("USER"));
  learn_name("user", program_name(sys::variable("HOME")));
}

void Redactor::redact_mount(probes::Mount& mount) {
  const std::lock_guard lock(mutex_);
  const std::string source = mount.source;
  mount.source = probes::source_without_secrets(source, mount.type);
  if (is_remote(mount)) {
    const auto type = probes::recognise(mount);
    const bool of_bucket =
        (type && type->kind == FilesystemKind::object_store) || is_made_of(mount.source, "._-");
    // Lustre's own files are found by the file system's name, which follows its servers.
    const std::size_t name = mount.type == "lustre" ? mount.source.find(":/") : std::string::npos;
    const std::size_t end = name == std::string::npos ? name : name + 2;
    const std::string rest = mount.source.substr(std::min(end, mount.source.size()));
    const std::string safe = mount.source;
    mount.source =
        address_stand_in(safe.substr(0, end), of_bucket) + rest.substr(0, rest.find('/'));
    learn_phrase(safe, mount.source);
  }
  learn_phrase(source, mount.source);
  // Only a control group's is ever compared with another path.
  if (mount.subtree != "/" && probes::recognise(mount)) mount.subtree = "/" + std::string(kHidden);
  for (auto* options : {&mount.mount_options, &mount.filesystem_options}) {
    *options = probes::options_without_secrets({options->begin(), options->end()});
    for (std::string& option : *options) {
      const std::size_t equals = option.find('=');
      if (equals == option.npos || mount.type == "cgroup") continue;
      const std::string key = option.substr(0, equals), value = option.substr(equals + 1);
      if (!names_a_user(key) && !names_a_place(key)) continue;
      if (names_a_user(key)) learn_name("user", value);
      const bool is_address = !find_addresses(value).empty() && key.ends_with("addr");
      const std::string hidden = key + "=" + (is_address ? value : address_stand_in(value, false));
      learn_phrase(option, hidden);
      option = hidden;
    }
  }
}

void Redactor::find_names(std::string_view lowered, std::vector<Replacement>& found) {
  const auto each_whole = [lowered](const std::string& name, const auto& use) {
    for (std::size_t at = lowered.find(name); at != lowered.npos; at = lowered.find(name, at + 1)) {
      const std::string_view before = lowered.substr(0, at),
                             after = lowered.substr(at + name.size());
      if (!after.empty() && is_made_of(after.substr(0, 1), "")) continue;
      const std::string_view path = before.substr(before.find_last_of(" \n") + 1);
      if (!is_named_by_kernel(path) && path != "/dev/") use(at, before, after);
    }
  };
  for (const auto& [home, stand_in] : found_in(lowered, homes_)) {
    const std::size_t parent = home.rfind('/') + 1, size = home.size() - parent;
    each_whole(home, [&, &text = stand_in](std::size_t at, auto, std::string_view after) {
      if (after.empty() || !is_name_character(after[0])) found.push_back({at + parent, size, text});
    });
  }
  for (const std::string& name : found_in(lowered, names_)) {
    const bool distinctive = name.find_first_of("0123456789._-") != name.npos;
    each_whole(name, [&](std::size_t at, std::string_view before, std::string_view after) {
      if (!before.empty() && is_made_of(before.substr(before.size() - 1), "")) return;
      // A plain word may also be one of warpt's own, unless it stands where names do.
      const bool placed = before.ends_with('/') || before.ends_with('=') ||
                          after.starts_with('@') || before.ends_with(" from ") ||
                          after == ", read-only";
      if (distinctive || placed) found.push_back({at, name.size(), name_stand_ins_.at(name)});
    });
  }
}

// The longest goes first, since one address can be the start of another.
std::string Redactor::without_phrases(std::string text) const {
  for (auto left = found_in(text, phrases_); !left.empty();) {
    const auto [from, to] = *left.rbegin();
    for (std::size_t at = text.find(from); at != text.npos; at = text.find(from, at + 1)) {
      const std::size_t end = at + from.size();
      if ((at > 0 && is_name_character(text[at - 1])) || is_made_of(text.substr(end, 1), ""))
        continue;
      text.replace(at, from.size(), to);
      at += to.size() - 1;
    }
    // A stand-in may hold a phrase in its turn.
    left = found_in(text, phrases_);
    left.erase(left.lower_bound(from), left.end());
  }
  return text;
}

CommandLine Redactor::command_stand_in(const CommandLine& command) {
  const std::lock_guard lock(mutex_);
  const std::string program = program_name(command.at(0));
  if (command.size() == 1) return {program};
  if (command.size() == 2 && command[1].starts_with("<redacted-")) return {program, command[1]};
  const auto number = command_numbers_.try_emplace(join(command, " "), command_numbers_.size() + 1);
  return {program, fmt::format("<redacted-{}>", number.first->second)};
}

}  // namespace warpt
