#include "features/profile/process_tree.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "probes/key_values.h"
#include "probes/process_watch.h"
#include "sys/os/process.h"

namespace warpt::profile {
namespace {

double number_at(const std::vector<std::string_view>& cells, std::size_t index) {
  return index < cells.size() ? to_real(cells[index]).value_or(0) : 0;
}

void add(Reading<double>& total, const Reading<std::uint64_t>& part) {
  if (total)
    total = part.map([&](std::uint64_t more) { return *total + static_cast<double>(more); });
}

Reading<std::uint64_t> count_descriptors(const sys::Root& root, const std::string& folder) {
  const std::size_t count = root.list(folder + "/fd").size();
  if (count > 0) return std::uint64_t{count};
  return Absence{Reason::permission_denied, "a process's descriptors cannot be listed"};
}

}  // namespace

Scheduling& Scheduling::operator+=(const Scheduling& other) {
  migrations += other.migrations;
  switches += other.switches;
  running_seconds += other.running_seconds;
  waiting_seconds += other.waiting_seconds;
  return *this;
}

Reading<ThreadState> read_thread(const sys::Root& root, int pid, int thread) {
  const std::string folder = fmt::format("/proc/{}/task/{}/", pid, thread);
  return root.text(folder + "stat").map([&](std::string_view stat) {
    // The name before the last bracket may hold anything. The CPU is field 39, and 3 comes next.
    const double cpu = number_at(words(stat.substr(stat.rfind(')') + 1)), 39 - 3);
    const probes::ThreadTimes times = probes::read_thread_times(root, pid, thread).value_or({});
    const probes::KeyValues counts(root, folder + "sched");
    return ThreadState{{counts.count("se.nr_migrations").as<double>().value_or(0),
                        counts.count("nr_switches").as<double>().value_or(0), times.running_seconds,
                        times.queued_seconds},
                       static_cast<int>(cpu)};
  });
}

Reading<std::string> read_affinity(const sys::Root& root, int pid) {
  return root.read(fmt::format("/proc/{}/status", pid))
      .then([](auto& text) -> Reading<std::string> {
        for (const std::string_view line : lines(text)) {
          if (line.starts_with("Cpus_allowed:")) return std::string(words(line).back());
        }
        return Absence{Reason::not_found, "Cpus_allowed in /proc"};
      });
}

std::vector<int> ProcessTree::look_at_threads(int pid, std::map<int, Scheduling>& seen,
                                              TreeSample& sample) {
  std::vector<int> children;
  for (const int thread : root_.numbered(fmt::format("/proc/{}/task", pid), "")) {
    const auto state = read_thread(root_, pid, thread);
    if (!state) continue;
    seen[thread] = state->scheduling;
    if (state->scheduling.running_seconds != living_[thread].running_seconds) {
      sample.cpus.push_back(state->cpu);
    }
    std::ranges::copy(probes::read_children(root_, pid, thread), std::back_inserter(children));
  }
  return children;
}

Reading<TreeSample> ProcessTree::look() {
  TreeSample sample{.resident_bytes = 0.0, .descriptors = 0.0};
  std::map<int, Scheduling> seen;
  std::vector<int> pids{pid_};
  for (std::size_t i = 0; i < pids.size(); ++i) {
    for (const int child : look_at_threads(pids[i], seen, sample)) {
      // Between vfork and exec a child shows all of its parent's memory as its own.
      if (!sys::os::share_memory(pids[i], child)) pids.push_back(child);
    }
  }
  for (const int pid : pids) {
    const std::string folder = fmt::format("/proc/{}", pid);
    // Adding up forked workers' resident sets would count what they share many times. The
    // proportional set does not, but costs a walk of the page tables.
    const auto share = pids.size() > 1
                           ? probes::KeyValues(root_, folder + "/smaps_rollup").count("Pss")
                           : Reading<std::uint64_t>();
    const auto descriptors = count_descriptors(root_, folder);
    // Read last: a process that ended meanwhile has no size, and is left out altogether.
    const probes::KeyValues status(root_, folder + "/status");
    const auto size = status.count("VmSize");
    if (!size) continue;
    sample.pids.push_back(pid);
    sample.virtual_bytes += static_cast<double>(*size);
    add(sample.resident_bytes, pids.size() > 1 ? share : status.count("VmRSS"));
    add(sample.descriptors, descriptors);
  }
  for (const auto& [thread, scheduling] : living_) {
    if (thread != pid_ && !seen.contains(thread)) ended_ += scheduling;
  }
  living_ = std::move(seen);
  if (sample.pids.empty()) return Absence{Reason::not_found, "it has ended"};
  sample.others = ended_;
  for (const auto& [thread, scheduling] : living_) {
    if (thread != pid_) sample.others += scheduling;
  }
  return sample;
}

}  // namespace warpt::profile
