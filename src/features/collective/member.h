#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "features/collective/adapters.h"
#include "features/collective/devices.h"
#include "run/cpu_wait.h"
#include "sys/scratch_folder.h"

namespace warpt::collective {

// This warpt's part of the group: its devices, its adapters and its workers. Destroying it ends
// them.
class Member {
 public:
  // `address` is this host's own at the rendezvous. What keeps it from taking part is not thrown,
  // but told in hello(), so that every member can end with that message.
  Member(const Options& options, const std::string& address);

  const Hello& hello() const { return hello_; }

  void obey(const Order& order);
  // Waits up to 20 ms, or until one of those other descriptors can be read.
  std::vector<Reply> receive(std::vector<int> others);

 private:
  struct Rank {
    Rank(const RankJob& job, const Map<std::string>& environment);

    int number;
    sys::Worker worker;
  };

  void start_workers(const Order& order);
  HostNews look();
  std::string log_of(int rank) const;

  const Options& options_;
  std::string address_;
  Hello hello_;
  HostDevices devices_;
  std::optional<Adapters> adapters_;
  std::optional<sys::ScratchFolder> logs_;
  std::optional<CpuWaitWatch> waits_;
  std::list<Rank> ranks_;
  std::vector<Reply> unsent_;
  std::uint64_t host_share_bytes_ = 0;
};

}  // namespace warpt::collective
