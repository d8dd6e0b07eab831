#include "sys/root.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "core/error.h"
#include "core/id_list.h"
#include "core/text.h"
#include "sys/confined_path.h"
#include "sys/descriptor.h"
#include "sys/files.h"
#include "sys/os/process.h"
#include "sys/platform.h"
#include "sys/recall.h"
#include "sys/unreadable.h"
#include "sys/watchdog.h"

namespace warpt::sys {
namespace {

Reading<std::string> read_regular_file(const std::string& place, const std::string& path,
                                       std::size_t limit, bool live) {
  struct stat status {};
  // In a recording a pipe would block, and opening a device node would touch this machine.
  if (!live && stat(place.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    return Absence{Reason::malformed, path + " is not a regular file"};
  }
  const Descriptor file(open(place.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) return absence_from_errno(errno, path);
  return read_all(file.get(), limit, path);
}

template <class T, class Parse>
Reading<T> parsed(const Reading<std::string>& text, const std::string& path, Parse parse) {
  if (!text) return text.absence();
  if (auto value = parse(*text)) return T(std::move(*value));
  return Absence{Reason::malformed, path + " holds '" + printable(trim(*text).substr(0, 40)) + "'"};
}

}  // namespace

struct Root::State {
  std::string folder;
  std::shared_ptr<void> keep_alive;
  Map<Absence> unreadable;
  bool macos = os::runs_on_macos();
  pid_t process = getpid();
  Watchdog watchdog;
};

Root::Root() : state_(std::make_shared<State>()) {}

Root Root::observed_by(std::shared_ptr<RootObserver> observer) const {
  Root root = *this;
  root.observer_ = std::move(observer);
  return root;
}

Root Root::recorded(const std::string& folder, std::shared_ptr<void> keep_alive) {
  std::array<char, PATH_MAX> absolute{};
  if (!realpath(folder.c_str(), absolute.data())) {
    throw UsageError("cannot read the recorded machine '" + folder + "': " + errno_text(errno));
  }
  Root root;
  root.state_->folder = absolute.data();
  root.state_->keep_alive = std::move(keep_alive);
  root.state_->macos = false;
  if (!root.exists("/proc") && !root.exists("/sys")) {
    throw UsageError("'" + folder + "' is not a recorded machine: it holds neither proc nor sys");
  }
  root.state_->macos = is_macos(root);
  for (const UnreadableFile& file :
       recall<UnreadableFiles>(root, kUnreadableKey, {}).value_or({})) {
    root.state_->unreadable[file.path] = file.content.absence();
  }
  return root;
}

bool Root::is_live() const { return state_->folder.empty(); }

// In a forked child, the observer's lock may be held by a thread that is no longer there.
bool Root::is_observed() const { return observer_ && getpid() == state_->process; }

const std::string& Root::folder() const { return state_->folder; }

Watchdog& Root::watchdog() const { return state_->watchdog; }

template <class T, class Use>
Reading<T> Root::access(const std::string& path, bool follow_last, Use use) const {
  if (watchdog().has_stalled(path)) return Absence{Reason::timed_out, path + " did not answer"};
  if (state_->macos && (path.starts_with("/proc/") || path.starts_with("/sys/"))) {
    return Absence{Reason::not_supported, "macOS has no " + path};
  }
  const Watchdog::Access watched(path);
  if (is_live()) return use(path);
  const Reading<std::string> inside = resolve_within(folder(), path, follow_last);
  if (!inside) return inside.absence();
  return use(folder() + *inside);
}

void Root::visited(const std::string& path) const {
  if (is_observed()) observer_->path_visited(path);
}

Reading<std::string> Root::read_unobserved(const std::string& path, std::size_t limit) const {
  if (state_->unreadable.contains(path)) return state_->unreadable.at(path);
  return access<std::string>(path, true, [&](const std::string& place) {
    return read_regular_file(place, path, limit, is_live());
  });
}

Reading<std::string> Root::read(const std::string& path, std::size_t limit) const {
  Reading<std::string> content = read_unobserved(path, limit);
  if (is_observed()) observer_->file_read(path, content);
  return content;
}

Reading<std::string> Root::text(const std::string& path) const {
  return read(path).then([&path](const std::string& content) -> Reading<std::string> {
    if (trim(content).empty()) return Absence{Reason::not_found, path + " is empty"};
    return std::string(trim(content));
  });
}

Reading<std::int64_t> Root::integer(const std::string& path, int base) const {
  return parsed<std::int64_t>(text(path), path,
                              [base](std::string_view text) { return to_integer(text, base); });
}

Reading<std::uint64_t> Root::count(const std::string& path, int base) const {
  return parsed<std::uint64_t>(text(path), path,
                               [base](std::string_view text) { return to_unsigned(text, base); });
}

Reading<std::vector<int>> Root::id_list(const std::string& path) const {
  return parsed<std::vector<int>>(read(path), path, parse_id_list);
}

std::vector<std::string> Root::list(const std::string& path, std::string_view prefix) const {
  std::vector<std::string> names;
  access<bool>(path, true, [&](const std::string& place) {
    DIR* folder = opendir(place.c_str());
    if (!folder) return false;
    while (const dirent* entry = readdir(folder)) {
      const std::string_view name = entry->d_name;
      if (name != "." && name != ".." && name.starts_with(prefix)) names.emplace_back(name);
    }
    closedir(folder);
    return true;
  });
  if (is_observed()) observer_->folder_listed(path, names);
  std::sort(names.begin(), names.end(), natural_less);
  return names;
}

std::vector<int> Root::numbered(const std::string& path, std::string_view prefix) const {
  std::vector<int> numbers;
  for (const std::string& name : list(path, prefix)) {
    const auto number = to_unsigned(std::string_view(name).substr(prefix.size()));
    if (number && *number <= INT_MAX) numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

bool Root::exists(const std::string& path) const {
  visited(path);
  const auto is_there = [](const std::string& place) { return ::access(place.c_str(), F_OK) == 0; };
  return access<bool>(path, true, is_there).is(true);
}

Reading<std::string> Root::resolve(const std::string& path) const {
  visited(path);
  return access<std::string>(
      path, false, [&](const std::string&) { return resolve_within(folder(), path, true); });
}

Reading<std::string> Root::link_name(const std::string& path) const {
  visited(path);
  const auto target = access<std::string>(path, false, read_link);
  if (!target) return Absence{target.absence().reason, path};
  return base_name(*target);
}

std::string answer_path(std::string_view key) {
  std::string path = "/warpt/";
  for (const char c : key) {
    const bool plain = c == '.' || c == '-' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z');
    path += plain ? std::string(1, c) : "_" + std::to_string(static_cast<unsigned char>(c)) + "_";
  }
  // A file name is at most 255 bytes, so a long key goes on in folders.
  for (std::size_t cut = 200; cut < path.size(); cut += 200) path.insert(cut, "+/+");
  return path + ".json";
}

Reading<std::string> Root::recall_text(std::string_view key,
                                       const std::function<std::string()>& ask) const {
  Reading<std::string> json =
      is_live() ? ask() : read_unobserved(answer_path(key), 4 * kLargestFile);
  if (json) keep_answer(key, *json);
  return json;
}

void Root::keep_answer(std::string_view key, const std::string& json) const {
  if (is_observed()) observer_->answer_given(std::string(key), json);
}

}  // namespace warpt::sys
