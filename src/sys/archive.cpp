#include "sys/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <ctime>
#include <memory>

#include "core/error.h"
#include "core/text.h"
#include "sys/descriptor.h"
#include "sys/files.h"
#include "sys/needed_library.h"

#ifdef WARPT_LINKED_LIBARCHIVE
#define LIBARCHIVE(name) name
#else
#define LIBARCHIVE(name) WARPT_FUNCTION_IN(library, name)
#endif

namespace warpt::sys {
namespace {

using Kind = ArchiveEntry::Kind;
using Handle = std::unique_ptr<archive, int (*)(archive*)>;

constexpr std::size_t kBlockBytes = 64 * kKiB;

// A system's copy brings libxml2 and ICU with it, which would slow the start of every command.
[[maybe_unused]] const NeededLibrary& library() {
  static const NeededLibrary archive(
      {"libarchive.so.13"}, "archives need libarchive",
      "install libarchive13, or unpack the archive and give --root the folder");
  return archive;
}

std::string complaint_of(archive* handle) {
  const char* text = LIBARCHIVE(archive_error_string)(handle);
  return text ? text : "it is damaged";
}

class Reader {
 public:
  explicit Reader(const std::string& path)
      : path_(path), handle_(LIBARCHIVE(archive_read_new)(), LIBARCHIVE(archive_read_free)) {
    file_ = Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file_) throw refusal(errno_text(errno));
    // Not "all": some other filters are run as outside programs.
    for (auto* support :
         {LIBARCHIVE(archive_read_support_filter_gzip),
          LIBARCHIVE(archive_read_support_filter_zstd), LIBARCHIVE(archive_read_support_filter_xz),
          LIBARCHIVE(archive_read_support_filter_bzip2),
          LIBARCHIVE(archive_read_support_format_tar),
          LIBARCHIVE(archive_read_support_format_zip)}) {
      support(handle_.get());
    }
    if (LIBARCHIVE(archive_read_open_fd)(handle_.get(), file_.get(), kBlockBytes) != ARCHIVE_OK) {
      throw refusal("it is neither a folder nor a tar or zip archive (" +
                    complaint_of(handle_.get()) + ")");
    }
  }

  std::vector<ArchiveEntry> entries() {
    std::vector<ArchiveEntry> all;
    for (archive_entry* header = nullptr;;) {
      const int status = LIBARCHIVE(archive_read_next_header)(handle_.get(), &header);
      if (status == ARCHIVE_EOF) return all;
      // A warning is for a name that this locale cannot spell, and leaves its bytes as they are.
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
        throw refusal(complaint_of(handle_.get()));
      if (all.size() == kMostArchiveEntries) {
        throw refusal(fmt::format("it has more than the limit of {} entries", kMostArchiveEntries));
      }
      all.push_back(entry_of(header));
    }
  }

 private:
  UsageError refusal(const std::string& why) const {
    return UsageError("cannot read the recorded machine '" + path_ + "': " + why);
  }

  void require_room(std::uint64_t bytes) const {
    if (bytes <= kLargestUnpackedArchive - total_) return;
    throw refusal("it unpacks to more than the limit of " + format_bytes(kLargestUnpackedArchive));
  }

  std::string name(const char* text) {
    const std::string_view given = text ? text : "";
    if (given.size() > kLongestArchivePath) {
      throw refusal(fmt::format("a path is longer than the limit of {}", kLongestArchivePath));
    }
    require_room(given.size());
    total_ += given.size();
    return std::string(given);
  }

  ArchiveEntry entry_of(archive_entry* header) {
    ArchiveEntry entry{name(LIBARCHIVE(archive_entry_pathname)(header))};
    const auto type = LIBARCHIVE(archive_entry_filetype)(header);
    if (const char* original = LIBARCHIVE(archive_entry_hardlink)(header)) {
      return {entry.path, Kind::hard_link, name(original)};
    }
    if (type == AE_IFLNK) {
      return {entry.path, Kind::link, name(LIBARCHIVE(archive_entry_symlink)(header))};
    }
    if (type == AE_IFDIR) entry.kind = Kind::folder;
    require_room(static_cast<std::uint64_t>(LIBARCHIVE(archive_entry_size)(header)));
    for (std::array<char, kBlockBytes> block;;) {
      const auto size = LIBARCHIVE(archive_read_data)(handle_.get(), block.data(), block.size());
      if (size < 0) throw refusal(complaint_of(handle_.get()));
      if (size == 0) return entry;
      require_room(static_cast<std::uint64_t>(size));
      total_ += static_cast<std::size_t>(size);
      entry.content.append(block.data(), static_cast<std::size_t>(size));
    }
  }

  std::string path_;
  Descriptor file_;
  Handle handle_;
  std::size_t total_ = 0;
};

la_ssize_t append_to_string(archive*, void* text, const void* bytes, std::size_t size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

bool write_entry(archive* handle, const ArchiveEntry& entry) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(
      LIBARCHIVE(archive_entry_new)(), LIBARCHIVE(archive_entry_free));
  const bool file = entry.kind == Kind::file, link = entry.kind == Kind::link;
  const std::size_t size = file ? entry.content.size() : 0;
  LIBARCHIVE(archive_entry_set_pathname)(header.get(), entry.path.c_str());
  LIBARCHIVE(archive_entry_set_mode)
  (header.get(), file ? AE_IFREG | 0644 : (link ? AE_IFLNK : AE_IFDIR) | 0755);
  LIBARCHIVE(archive_entry_set_size)(header.get(), static_cast<la_int64_t>(size));
  LIBARCHIVE(archive_entry_set_mtime)(header.get(), std::time(nullptr), 0);
  if (link) LIBARCHIVE(archive_entry_set_symlink)(header.get(), entry.content.c_str());
  return LIBARCHIVE(archive_write_header)(handle, header.get()) >= ARCHIVE_WARN &&
         (size == 0 || LIBARCHIVE(archive_write_data)(handle, entry.content.data(), size) >= 0);
}

}  // namespace

std::vector<ArchiveEntry> read_archive(const std::string& path) { return Reader(path).entries(); }

std::string compression_for(std::string_view file_name) {
  const std::string name = lower(base_name(file_name));
  if (name.ends_with(".tar.gz") || name.ends_with(".tgz") || !contains(name, ".")) return "gzip";
  if (name.ends_with(".tar.zst")) return "zstd";
  if (name.ends_with(".tar.xz")) return "xz";
  if (name.ends_with(".tar")) return "none";
  throw UsageError("no archive is known by the extension of '" + std::string(file_name) + "'",
                   "end it in .tar.gz, .tar.zst, .tar.xz or .tar");
}

std::string pack_archive(const std::vector<ArchiveEntry>& entries, const std::string& compression) {
  std::string bytes;
  const Handle owner(LIBARCHIVE(archive_write_new)(), LIBARCHIVE(archive_write_free));
  archive* handle = owner.get();
  // GNU's format takes long names, in any bytes.
  bool written = LIBARCHIVE(archive_write_set_format_gnutar)(handle) == ARCHIVE_OK &&
                 (compression == "none" || LIBARCHIVE(archive_write_add_filter_by_name)(
                                               handle, compression.c_str()) == ARCHIVE_OK) &&
                 LIBARCHIVE(archive_write_set_bytes_in_last_block)(handle, 1) == ARCHIVE_OK &&
                 LIBARCHIVE(archive_write_open)(handle, &bytes, nullptr, append_to_string,
                                                nullptr) == ARCHIVE_OK;
  for (const ArchiveEntry& entry : entries) written = written && write_entry(handle, entry);
  if (!written || LIBARCHIVE(archive_write_close)(handle) != ARCHIVE_OK) {
    throw UnavailableError("cannot make the archive: " + complaint_of(handle));
  }
  return bytes;
}

}  // namespace warpt::sys
