#include "sys/recording.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "core/error.h"
#include "core/record.h"
#include "core/text.h"
#include "sys/archive.h"
#include "sys/files.h"
#include "sys/scratch_folder.h"

// hwloc reads the unpacked folder itself and follows links as the kernel does, so the folder must
// be closed on its own. Links are made last, so nothing is written through one. Each is rewritten
// to climb from its folder exactly to the top and then only descend, so no chain of them leads out.
namespace warpt::sys {
namespace {

using Kind = ArchiveEntry::Kind;

// "/a/b", or "" for the top, where ".." stops.
std::string normalised(std::string_view path) {
  std::string result;
  for (const std::string_view part : split(path, '/')) {
    if (part == "..") {
      if (!result.empty()) result.erase(result.rfind('/'));
    } else if (!part.empty() && part != ".") {
      result.append("/").append(part);
    }
  }
  return result;
}

std::string closed_target(const std::string& link, const std::string& target) {
  const std::string folder = folder_name(link);
  std::string climb = ".";
  for (auto depth = std::ranges::count(folder, '/'); depth > 0; --depth) climb += "/..";
  return climb + normalised(target.starts_with('/') ? target : folder + "/" + target);
}

// What to unpack. A path that has anything beneath it is a folder, whatever else it is said to be.
struct Layout {
  std::set<std::string> folders;
  Map<const ArchiveEntry*> leaves;
};

// Where proc or sys lies: at the top, or in the folder that someone ran tar on.
std::optional<std::string> top_of(const std::vector<ArchiveEntry>& entries) {
  std::optional<std::string> top;
  for (const ArchiveEntry& entry : entries) {
    const std::string path = entry.path + "/";
    const std::size_t at = std::min(path.find("/proc/"), path.find("/sys/"));
    if (at != path.npos && (!top || at < top->size()) && !path.starts_with("/__MACOSX")) {
      top = path.substr(0, at);
    }
  }
  return top;
}

Layout layout_of(std::vector<ArchiveEntry>& entries, const std::string& name) {
  for (ArchiveEntry& entry : entries) {
    if (contains("/" + entry.path + "/", "/../")) {
      throw UsageError(fmt::format("'{}' has a path that leads outside it: {}", name, entry.path));
    }
    entry.path = normalised(entry.path);
  }
  const std::optional<std::string> top = top_of(entries);
  if (!top)
    throw UsageError("'" + name + "' is not a recorded machine: it holds neither proc nor sys");
  Layout layout;
  for (const ArchiveEntry& entry : entries) {
    if (!entry.path.starts_with(*top + "/")) continue;
    const std::string path = entry.path.substr(top->size());
    std::string folder = entry.kind == Kind::folder ? path : folder_name(path);
    while (!folder.empty() && layout.folders.insert(folder).second) folder = folder_name(folder);
    if (entry.kind == Kind::hard_link) {
      const std::string original = normalised(entry.content);
      const auto found =
          layout.leaves.find(original.substr(std::min(top->size(), original.size())));
      if (found != layout.leaves.end()) layout.leaves[path] = found->second;
    } else if (entry.kind != Kind::folder) {
      layout.leaves[path] = &entry;
    }
    if (layout.folders.size() + layout.leaves.size() > kMostArchiveEntries) {
      throw UsageError(
          fmt::format("'{}' has more than the limit of {} entries", name, kMostArchiveEntries));
    }
  }
  std::erase_if(layout.leaves,
                [&](const auto& leaf) { return layout.folders.contains(leaf.first); });
  return layout;
}

void unpack(const Layout& layout, const std::string& top, const std::string& name) {
  const auto require = [&name](bool done, const std::string& path) {
    if (!done)
      throw UsageError(fmt::format("cannot unpack {} of '{}': {}", path, name, errno_text(errno)));
  };
  for (const std::string& folder : layout.folders)
    require(mkdir((top + folder).c_str(), 0700) == 0, folder);
  // Hard links stay links, or one large file could be made to fill the disk.
  std::map<const ArchiveEntry*, std::string> written;
  for (const auto& [path, entry] : layout.leaves) {
    if (entry->kind != Kind::file) continue;
    const std::string place = top + path;
    if (const auto [first, is_new] = written.emplace(entry, place); !is_new) {
      require(link(first->second.c_str(), place.c_str()) == 0, path);
      continue;
    }
    const Descriptor file(open(place.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    require(file && write_all(file.get(), entry->content), path);
  }
  for (const auto& [path, entry] : layout.leaves) {
    if (entry->kind != Kind::link) continue;
    require(symlink(closed_target(path, entry->content).c_str(), (top + path).c_str()) == 0, path);
  }
}

}  // namespace

Root open_recording(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return Root::recorded(path);
  std::vector<ArchiveEntry> entries = read_archive(path);
  const Layout layout = layout_of(entries, path);
  const auto scratch = std::make_shared<ScratchFolder>();
  unpack(layout, scratch->path(), path);
  return Root::recorded(scratch->path(), scratch);
}

}  // namespace warpt::sys
