#include "workloads/storage/objects/work_prefix.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>

#include "core/text.h"
#include "sys/clock.h"
#include "sys/identity.h"
#include "sys/root.h"
#include "workloads/storage/faults.h"
#include "workloads/storage/objects/crypto.h"

namespace warpt::io {
namespace {

constexpr std::string_view kTitle = "warpt storage test, safe to delete once it has ended";
constexpr const char* kClaimName = "warpt-claim-";
constexpr std::size_t kUuidLength = 36, kClaimsAtOnce = 1000;
constexpr std::chrono::minutes kRenewal(5);
// A signature allows each of two clocks to be 15 minutes out.
constexpr double kAbandonedSeconds = 3600;

// The same for processes that can see each other by id, and says nothing else of the machine.
std::string process_space() {
  const sys::Root root;
  const auto boot = sys::boot_id();
  struct stat space {};
  if (!boot || stat("/proc/self/ns/pid", &space) != 0) return sys::random_uuid();
  return to_hex(
      sha256(fmt::format("{} {} {}", *boot, space.st_ino, sys::host_name(root).value_or(""))));
}

std::string claim_text() {
  return fmt::format("{}\n{:.0f}\n{}\n{}\n", kTitle, sys::wall_time(), process_space(), getpid());
}

bool has_ended(std::int64_t process) {
  if (kill(static_cast<pid_t>(process), 0) != 0) return errno == ESRCH;
  // In a container, nothing may ever collect an orphan.
  return contains(sys::Root().text(fmt::format("/proc/{}/status", process)).value_or(""),
                  "(zombie)");
}

bool is_abandoned(const std::string& claim) {
  const auto fields = lines(claim);
  if (fields.size() != 4 || fields[0] != kTitle) return false;
  const auto renewed = to_real(fields[1]);
  const std::int64_t process = to_integer(fields[3]).value_or(0);
  if (!renewed || process <= 0) return false;
  return sys::wall_time() - *renewed > kAbandonedSeconds ||
         (fields[2] == process_space() && has_ended(process));
}

std::string prefix_of(const std::string& folder, const std::string& id) {
  return folder + "warpt-" + id + "-";
}

}  // namespace

WorkPrefix::WorkPrefix(ObjectStore& store, const std::string& folder) : store_(store) {
  const std::string id = sys::random_uuid();
  prefix_ = prefix_of(folder, id);
  claim_ = folder + kClaimName + id;
  remove_abandoned(folder);
  try {
    store_.remove(claim_);
    store_.put(claim_, claim_text());
  } catch (const Stopped&) {
    release();
    throw;
  } catch (const Refusal&) {
    // Where versions are kept, even that deletion has left a marker.
    release();
    throw;
  }
  keeper_ = std::jthread([this](const std::stop_token& done) {
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    while (!never.wait_for(lock, done, kRenewal, [&] { return done.stop_requested(); })) {
      try {
        store_.put(claim_, claim_text());
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
        // The test meets the same trouble, and reports it.
      }
    }
  });
}

void WorkPrefix::remove_abandoned(const std::string& folder) {
  const std::string claims = folder + kClaimName;
  for (const std::string& claim : store_.list_all(claims, kClaimsAtOnce)) {
    const std::string id = claim.substr(claims.size());
    try {
      if (id.size() != kUuidLength || !is_word(id, "-") ||
          !is_abandoned(store_.get_text(claim).value_or("")))
        continue;
      store_.remove_all(prefix_of(folder, id));
      store_.remove_all(claim);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch)
      // It is another user's to remove.
    }
  }
}

std::optional<std::string> WorkPrefix::release() {
  keeper_ = {};
  store_.transport().begin_parting();
  try {
    store_.remove_all(prefix_);
    store_.remove_all(claim_);
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return fmt::format("objects named {}* may be left, for the next run there to remove: {}",
                       prefix_, error.what());
  }
}

}  // namespace warpt::io
