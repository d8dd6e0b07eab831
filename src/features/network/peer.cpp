#include "features/network/peer.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/units.h"
#include "features/network/ends.h"
#include "sys/clock.h"
#include "sys/interrupt.h"

namespace warpt::network {
namespace {

constexpr double kConnectSeconds = 10, kRetrySeconds = 0.2;
constexpr double kStallSeconds = 15;

Role opposite_of(Role role) {
  if (role == Role::ask) return Role::echo;
  return role == Role::send ? Role::receive : Role::send;
}

void throw_if_interrupted() {
  if (sys::interrupted()) throw Error(ExitCode::interrupted, "interrupted before the test began");
}

sys::Descriptor reach(const NetworkOptions& options) {
  const sys::Endpoint named =
      sys::parse_endpoint(options.address.value(), NetworkOptions::kDefaultPort);
  if (named.port == 0) throw UsageError("--peer needs the port that the listener printed, not 0");
  for (const double give_up = sys::running_time() + options.wait_seconds.value_or(0);;
       sys::sleep_for(kRetrySeconds)) {
    Reading<sys::Descriptor> socket = sys::connect_to(named, kConnectSeconds);
    if (socket) return std::move(*socket);
    throw_if_interrupted();
    if (sys::running_time() < give_up && socket.absence().reason != Reason::not_found) continue;
    throw UnavailableError(
        "cannot reach " + named.text() + ": " + socket.absence().detail,
        fmt::format("start `warpt benchmark network --listen ADDRESS:{0}` there, with an "
                    "address that this machine can reach, and open TCP port {0}",
                    named.port));
  }
}

Reading<std::uint64_t> rise(const Reading<std::uint64_t>& from, const Reading<std::uint64_t>& to) {
  if (!from || !to) return to ? from : to;
  if (*to < *from) return Absence{Reason::malformed, "the kernel's counter went round"};
  return *to - *from;
}

double busiest_percent(const Tally& from, const Tally& to) {
  double most = 0;
  for (std::size_t i = 0; i < std::min(from.cpu_seconds.size(), to.cpu_seconds.size()); ++i) {
    most = std::max(most, to.cpu_seconds[i] - from.cpu_seconds[i]);
  }
  return std::min(100 * most / (to.seconds - from.seconds), 100.0);
}

}  // namespace

Peer::Peer(const NetworkOptions& options, std::string_view purpose)
    : control_(reach(options)), endpoint_(sys::remote_endpoint(control_.socket())) {
  local_ = describe_end(sys::Root(), sys::local_endpoint(control_.socket()).host, endpoint_.host);
  try {
    control_.say(fmt::format("{} {}", kGreeting, purpose));
    const Answer answer = control_.await_answer();
    if (!answer.welcome) throw LinkError("it is not warpt's listener");
    welcome_ = *answer.welcome;
  } catch (const LinkError& error) {
    throw_if_interrupted();
    throw UnavailableError(
        "cannot test with " + endpoint_.text() + ": " + error.what(),
        "it should be `warpt benchmark network --listen`, which serves one peer");
  }
}

Peer::~Peer() {
  try {
    control_.say(Request{Verb::leave});
  } catch (const LinkError&) {
    // It has gone already.
    return;
  }
}

Answer Peer::ask(const Request& request) {
  try {
    control_.say(request);
    return control_.await_answer();
  } catch (const LinkError& error) {
    throw LinkError(std::string("lost the listener: ") + error.what());
  }
}

void Peer::start(Role role, int streams) {
  std::vector<sys::Descriptor> sockets;
  for (int i = 0; i < streams; ++i) {
    Reading<sys::Descriptor> socket = sys::connect_to(endpoint_, kConnectSeconds);
    if (!socket) throw LinkError("cannot open a stream: " + socket.absence().detail);
    Conversation stream(std::move(*socket));
    try {
      stream.say(fmt::format("{} stream {}", kGreeting, welcome_.token));
      stream.await_answer();
    } catch (const LinkError& error) {
      throw LinkError(std::string("cannot open a stream: ") + error.what());
    }
    sockets.push_back(stream.release());
  }
  ask({Verb::start, opposite_of(role)});
  running_.try_emplace(role, role, std::move(sockets));
}

Tallies Peer::tally(Role role) {
  Running& running = running_.at(role);
  const std::optional<Tally> theirs = ask({Verb::tally, opposite_of(role)}).tally;
  if (!theirs) throw LinkError("the listener gave no totals");
  const Tally ours = running.flow.tally();
  // Round trips are both sent and checked at this end.
  Tallies both{role == Role::receive ? *theirs : ours, role == Role::send ? *theirs : ours};
  for (const Tally* end : {&ours, &*theirs}) {
    if (!end->broken.empty() && both.receiver.wrong_blocks == 0)
      throw LinkError("a stream broke: " + end->broken);
  }
  if (both.receiver.bytes != running.last_moved.bytes) running.last_moved = both.receiver;
  if (both.receiver.seconds - running.last_moved.seconds > kStallSeconds) {
    throw LinkError("no data arrived for " + format_duration(kStallSeconds));
  }
  return both;
}

Stopped Peer::stop(Role role) {
  Flow& flow = running_.at(role).flow;
  Stopped stopped{.cpu_wait = flow.cpu_wait()};
  flow.stop();
  stopped.round_trips = flow.round_trips();
  running_.erase(role);
  if (sys::interrupted()) return stopped;
  stopped.cpu_wait = longer_of(stopped.cpu_wait, ask({Verb::stop, opposite_of(role)}).cpu_wait);
  return stopped;
}

void add_costs(NetworkRun& run, const Tallies& from, const Tallies& to) {
  run.retransmissions = rise(from.sender.retransmissions, to.sender.retransmissions);
  run.retransmitted_percent = rise(from.sender.segments, to.sender.segments)
                                  .then([&](std::uint64_t sent) -> Reading<double> {
                                    if (sent == 0)
                                      return Absence{Reason::not_measured, "no segment was sent"};
                                    return run.retransmissions.map([sent](std::uint64_t again) {
                                      return 100.0 * again / sent;
                                    });
                                  });
  run.busiest_stream_cpu_percent = std::max(busiest_percent(from.sender, to.sender),
                                            busiest_percent(from.receiver, to.receiver));
}

}  // namespace warpt::network
