#include "workloads/storage/work_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <mutex>

#include "core/error.h"
#include "sys/clock.h"
#include "sys/files.h"
#include "sys/identity.h"
#include "workloads/storage/faults.h"

namespace warpt::io {
namespace {

constexpr const char* kClaimFile = "/claim";
constexpr std::string_view kClaimTitle = "warpt storage test, safe to delete once it has ended\n";
constexpr std::size_t kFolderNameLength = std::string_view("warpt-").size() + 36;
constexpr std::chrono::seconds kTouchInterval(30);
// Far more than the clocks of two nodes differ by.
constexpr double kAbandonedSeconds = 1800;

sys::ScratchFolder make_folder(const std::string& parent) {
  try {
    return sys::ScratchFolder(parent);
  } catch (const Error& error) {
    // Without its hint, which is about $TMPDIR.
    throw Refusal(error.what());
  }
}

bool is_abandoned(const std::string& folder) {
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return false;
  if (status.st_uid != geteuid()) return false;
  const sys::Descriptor claim(
      open((folder + kClaimFile).c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK));
  if (!claim || fstat(claim.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const std::string text = sys::read_all(claim.get(), 1024, folder).value_or("");
  if (!text.starts_with(kClaimTitle)) return false;
  const bool unlocked = flock(claim.get(), LOCK_EX | LOCK_NB) == 0;
  if (!unlocked && errno == EWOULDBLOCK) return false;
  // Many shared file systems keep locks to one node, so a free lock says nothing of the others.
  const std::string boot = sys::boot_id().value_or("");
  if (unlocked && !boot.empty() && text.substr(kClaimTitle.size()) == boot) return true;
  return sys::wall_time() - static_cast<double>(status.st_mtime) > kAbandonedSeconds;
}

}  // namespace

WorkFolder::WorkFolder(const std::string& parent)
    : folder_(make_folder(parent)),
      claim_(open((path() + kClaimFile).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) {
  if (!claim_) throw_errno(errno, "creating a file");
  // Past `ulimit -f`, a write should fail and not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  const bool locked = flock(claim_.get(), LOCK_EX | LOCK_NB) == 0;
  if (!sys::write_all(claim_.get(),
                      std::string(kClaimTitle) + (locked ? sys::boot_id().value_or("") : ""))) {
    throw_errno(errno, "writing");
  }
  fsync(claim_.get());
  keeper_ = std::jthread([this](const std::stop_token& done) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, done, kTouchInterval, [&] { return done.stop_requested(); })) {
      futimens(claim_.get(), nullptr);
    }
  });
}

void remove_abandoned(const std::string& parent) {
  namespace fs = std::filesystem;
  // A folder of millions of files is not read to its end.
  const double give_up = sys::now() + 2;
  std::error_code error, ignored;
  for (fs::directory_iterator entry(parent, error), end;
       !error && entry != end && sys::now() < give_up; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with("warpt-") && name.size() == kFolderNameLength &&
        is_abandoned(entry->path())) {
      fs::remove_all(entry->path(), ignored);
    }
  }
}

}  // namespace warpt::io
