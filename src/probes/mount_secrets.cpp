#include "probes/mount_secrets.h"

#include <algorithm>

#include "core/secrets.h"
#include "core/text.h"

namespace warpt::probes {
namespace {

constexpr std::string_view kAddressMarks = "/\\._-+:@#%~$[]{} ";

constexpr std::string_view kOptionsWithHarmlessValues =
    // Any file system, and those in memory.
    "size mode uid gid umask fmask dmask nr_inodes nr_blocks huge mpol pagesize min_size ptmxmode "
    "hidepid subset fd pgrp timeout minproto maxproto pipe_ino name release_agent threads context "
    "fscontext defcontext rootcontext iocharset codepage shortname nls "
    // Local file systems and overlays.
    "errors data commit barrier stripe resuid resgid discard dax jqfmt usrjquota grpjquota logbufs "
    "logbsize sunit swidth allocsize logdev rtdev subvol subvolid space_cache compress "
    "compress-force thread_pool lowerdir lowerdir+ datadir+ upperdir workdir index xino metacopy "
    "redirect_dir nfs_export uuid "
    // File servers.
    "vers minorversion proto port rsize wsize bsize namlen nconnect max_connect timeo retrans sec "
    "xprtsec acregmin acregmax acdirmin acdirmax actimeo closetimeo lookupcache local_lock addr "
    "clientaddr mountaddr mountvers mountport mountproto mon_addr ms_mode mds_namespace rasize "
    "recover_session cache username user domain unc file_mode dir_mode echo_interval max_channels "
    "cfgFile trans msize access aname rfdno wfdno readahead_kb dentry_max_age_positive "
    "dentry_max_age_negative "
    // FUSE.
    "user_id group_id max_read blksize";

// A password with a comma in it looks like more flags, so after one only these are believed.
constexpr std::string_view kCommonFlags =
    "ro rw hard soft softerr sync noac fsc noatime relatime atime norelatime nomtime syncnfs flock "
    "noflock localflock nochecksum lazystatfs emergency_ro shutdown allow_other "
    "default_permissions "
    "nosuid nodev noexec acl user_xattr";

// Such as "noatime" or "inode64".
bool is_flag(std::string_view option) {
  constexpr std::size_t kLongestFlag = 24;
  const std::size_t others = option.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-.");
  const std::string_view number = option.substr(std::min(others, option.size()));
  return !option.empty() && option.size() <= kLongestFlag &&
         (number.empty() || is_word_of(number, "2 4 8 32 64 4acl 32bitapi 32bit_api"));
}

// Up to the first character that has no place in an address. Other scripts' letters do.
std::string_view address_in(std::string_view text, std::string_view more_marks = "") {
  const auto fits = [more_marks](const char& c) {
    return static_cast<unsigned char>(c) >= 0x80 || is_made_of({&c, 1}, kAddressMarks) ||
           more_marks.find(c) != more_marks.npos;
  };
  return text.substr(0, std::ranges::find_if_not(text, fits) - text.begin());
}

// rclone's "remote,key=value:folder" and ":s3,key=value:bucket".
bool is_connection_string(std::string_view source) {
  const std::size_t comma = source.find(',');
  return comma != source.npos && source.find('=', comma) != source.npos &&
         is_made_of(source.substr(source.starts_with(':'), comma - source.starts_with(':')),
                    "-_. ");
}

std::string remote_without_secrets(std::string_view source) {
  if (is_connection_string(source)) {
    const std::string_view folder = source.substr(source.rfind(':') + 1);
    const bool has_folder = is_made_of(folder, "/._- ") && source.rfind(':') > source.rfind('=');
    return std::string(source.substr(0, source.find(','))) + ":" +
           std::string(has_folder ? folder : "");
  }
  if (const std::size_t mark = source.find("://"); mark != source.npos) {
    const std::string_view scheme = source.substr(0, mark);
    if (is_made_of(scheme, "#+-._")) return std::string(address_in(url_without_secrets(source)));
  }
  const std::size_t at = source.rfind('@');
  if (at == source.npos) return std::string(address_in(source));
  // "user:password@server:/folder", and "//user%password@server/share".
  const std::string_view account = source.substr(0, at);
  const std::string_view user = account.substr(0, account.find_first_of(":%"));
  if (address_in(user) != user || account.find('?') != account.npos)
    return std::string(address_in(user.substr(0, user.find('@'))));
  return std::string(user) + std::string(address_in(source.substr(at)));
}

}  // namespace

std::string source_without_secrets(std::string_view source, std::string_view type) {
  // These lists of servers hold @, = and commas, and the kernel has accepted them as addresses.
  const bool lists_servers = (type == "lustre" || type == "ceph") && contains(source, "/");
  if (lists_servers || (source.starts_with('/') && !source.starts_with("//")))
    return std::string(address_in(source, type == "ceph" ? ",=" : ","));
  const std::string kept = without_random_words(remote_without_secrets(source));
  return kept.empty() && !source.empty() ? std::string(kHidden) : kept;
}

std::vector<std::string> options_without_secrets(const std::vector<std::string_view>& options) {
  static const auto harmless = words(kOptionsWithHarmlessValues);
  std::vector<std::string> kept;
  bool after_hidden = false;
  for (const std::string_view option : options) {
    const std::size_t equals = option.find('=');
    const std::string_view key = option.substr(0, equals);
    if (equals == option.npos) {
      if (after_hidden ? is_word_of(key, kCommonFlags) : is_flag(key)) kept.emplace_back(option);
      continue;
    }
    const std::string_view value = option.substr(equals + 1);
    // SMB also takes "username=NAME%PASSWORD".
    after_hidden = std::ranges::count(harmless, key) == 0 || address_in(value, "\"") != value ||
                   (key.starts_with("user") && value.find_first_of("%:") != value.npos) ||
                   contains(value, "://");
    if (!after_hidden) {
      kept.emplace_back(option);
    } else if (is_flag(lower(key))) {
      kept.push_back(std::string(key) + "=" + std::string(kHidden));
    }
  }
  return kept;
}

}  // namespace warpt::probes
