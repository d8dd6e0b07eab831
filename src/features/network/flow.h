#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

#include "features/network/protocol.h"
#include "run/cpu_wait.h"

namespace warpt::network {

// One end of a set of streams, each on a thread of its own. Every byte that arrives is compared
// with the pattern that both ends know.
class Flow {
 public:
  static constexpr std::size_t kMessageBytes = 64;  // of one round trip, each way

  Flow(Role role, std::vector<sys::Descriptor> sockets);
  ~Flow() { stop(); }

  Tally tally() const;
  // Only until it stops, when its threads end.
  workloads::CpuWait cpu_wait() { return waits_.so_far(); }
  void stop();
  // For `ask`, once it has stopped: the seconds that each took.
  const std::vector<double>& round_trips() const { return round_trips_; }

 private:
  struct alignas(128) Stream {
    sys::Descriptor socket;
    std::atomic<std::uint64_t> bytes = 0;
    std::atomic<double> cpu_seconds = 0;
    double cpu_read_at = 0;
    std::thread thread;
  };

  void run(Role role, Stream& stream);
  void send(Stream& stream);
  void receive(Stream& stream);
  void ask(Stream& stream);
  void echo(Stream& stream);
  // False, having noted why, unless the call moved some bytes.
  bool went_through(Stream& stream, ssize_t count);
  void verify(Stream& stream, const char* data, std::size_t size);

  CpuWaitWatch waits_;
  const double started_at_;
  sys::Descriptor pattern_file_;
  std::list<Stream> streams_;
  std::vector<double> round_trips_;
  std::atomic<bool> stopping_ = false;

  mutable std::mutex mutex_;
  std::uint64_t wrong_blocks_ = 0;
  std::string first_wrong_, broken_;
};

}  // namespace warpt::network
