#pragma once

#include <map>

#include "features/network/flow.h"
#include "features/network/options.h"
#include "sys/tcp.h"

namespace warpt::network {

// Both ends' totals for one set of streams.
struct Tallies {
  Tally sender, receiver;
};

// What is known of a set of streams once it has stopped.
struct Stopped {
  std::vector<double> round_trips;
  std::optional<workloads::CpuWait> cpu_wait;
};

// A session with a listener, from the end that runs the tests. A set of streams is known by this
// end's role in it. Its calls throw LinkError.
class Peer {
 public:
  // These two throw UnavailableError if there is no listener. A look does not use the listener up.
  explicit Peer(const NetworkOptions& options) : Peer(options, "control") {}
  static NetworkRun look(const NetworkOptions& options) { return Peer(options, "look").path(); }
  ~Peer();

  // The two ends, with no figures.
  NetworkRun path() const { return {local_, welcome_.end}; }
  const sys::Endpoint& endpoint() const { return endpoint_; }
  const Reading<std::vector<RdmaEnd>>& rdma_ports() const { return welcome_.rdma_ports; }
  bool takes_class_and_gid() const { return welcome_.takes_class_and_gid; }

  void start(Role role, int streams);
  // Throws if a stream has broken, or none has moved for a long time.
  Tallies tally(Role role);
  Stopped stop(Role role);

  Answer ask(const Request& request);

 private:
  struct Running {
    Running(Role role, std::vector<sys::Descriptor> sockets) : flow(role, std::move(sockets)) {}

    Flow flow;
    Tally last_moved;
  };

  Peer(const NetworkOptions& options, std::string_view purpose);

  Conversation control_;
  sys::Endpoint endpoint_;
  Welcome welcome_;
  NetworkEnd local_;
  std::map<Role, Running> running_;
};

// What `from` and `to` differ by, without the rate.
void add_costs(NetworkRun& run, const Tallies& from, const Tallies& to);

inline constexpr const char* kWrongDataFix =
    "TCP's own checksum missed it. Suspect a network card's offloads, a switch or the memory of "
    "either machine: `warpt stress memory` tests the last.";
inline constexpr const char* kBrokenLinkFix =
    "Run `warpt check network` at both ends. If small packets pass and large ones do not, a switch "
    "or tunnel on the way has a smaller MTU.";

}  // namespace warpt::network
