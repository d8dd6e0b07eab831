#include "features/monitor/job.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/text.h"
#include "probes/process_watch.h"
#include "probes/processes.h"
#include "sys/clock.h"
#include "sys/interrupt.h"

namespace warpt {
namespace {

double seconds_in(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

}  // namespace

Job::Job(std::vector<std::string> command) : command_(std::move(command)), relay_(std::in_place) {}

Job::Job(int pid) : pid_(pid) {
  const sys::Root root;
  const auto process = probes::read_process(root, pid);
  if (!process || process->state == 'Z')
    throw UsageError(fmt::format("there is no process {}; has it ended?", pid));
  if (const auto origin = probes::read_origin(root, pid, {});
      !origin && origin.absence().reason == Reason::permission_denied) {
    throw UsageError(fmt::format("process {} ({}) is another user's, so its ranks cannot be seen",
                                 pid, printable(process->name)),
                     "run warpt as that user, or as root");
  }
  command_ = {process->name};
  start_ticks_ = process->start_ticks;
}

void Job::start() {
  if (!relay_) return;
  running_.emplace(command_, *relay_, sys::ForegroundOptions{.outlives_warpt = true});
  running_->start();
  running_->throw_if_not_started();
  pid_ = running_->pid();
}

void Job::wait_until(double time) { relay_ ? wait_for_command(time) : wait_for_process(time); }

void Job::wait_for_command(double time) {
  do {
    pollfd signals{relay_->fd(), POLLIN, 0};
    poll(&signals, 1, static_cast<int>(std::ceil(1000 * std::clamp(time - sys::now(), 0.0, 1.0))));
    relay_->pass_on(pid_);
    used_ = running_->reap(ending_);
    is_over_ = used_.has_value();
  } while (!is_over_ && sys::now() < time);
}

void Job::wait_for_process(double time) {
  sys::sleep_for(std::max(0.0, time - sys::now()));
  const auto process = probes::read_process(sys::Root(), pid_, pid_);
  is_over_ = sys::interrupted() || !process || process->state == 'Z' ||
             process->start_ticks != start_ticks_;
}

void Job::add_ending(JobOutcome& outcome) const {
  constexpr std::uint64_t kBlockBytes = 512;
  // Its arguments may hold a secret.
  outcome.command = {base_name(command_.front())};
  outcome.exit_status = Absence{Reason::not_applicable, "only its parent learns that"};
  if (!used_) return;
  outcome.exit_status = sys::shell_status(ending_);
  if (ending_.ending == sys::Ending::signalled) outcome.signal = strsignal(ending_.code);
  // The last look came before its end, but saw the processes that it did not wait for.
  JobTotals& totals = outcome.totals;
  totals.cpu_seconds =
      std::max(totals.cpu_seconds, seconds_in(used_->ru_utime) + seconds_in(used_->ru_stime));
  totals.read_bytes =
      std::max<std::uint64_t>(totals.read_bytes.value_or(0), kBlockBytes * used_->ru_inblock);
  totals.written_bytes =
      std::max<std::uint64_t>(totals.written_bytes.value_or(0), kBlockBytes * used_->ru_oublock);
}

}  // namespace warpt
