#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/error.h"
#include "documents/network_run.h"
#include "format/format.h"
#include "sys/descriptor.h"
#include "workloads/device.h"

// What the two ends say to each other. Every connection opens with a greeting, which gets an
// Answer. On the control connection each Request, a line of JSON, then gets one too.
namespace warpt::network {

// Followed by "look", by "control", or by "stream" and the session's token.
inline constexpr std::string_view kGreeting = "warpt-network/1";
inline constexpr std::string_view kAnyVersion = "warpt-network/";
inline constexpr const char* kForeign = "it does not speak as this `warpt benchmark` does";
// An end that says nothing for this long has gone.
inline constexpr double kPatienceSeconds = 20;

// The other end broke off, fell silent or made no sense.
struct LinkError : Error {
  explicit LinkError(const std::string& message) : Error(ExitCode::fail, message) {}
};

// What one end does with a set of streams. `ask` times the round trips that `echo` answers.
WARPT_ENUM(Role, send, receive, ask, echo)
WARPT_ENUM(Verb, start, tally, stop, start_rdma, stop_rdma, leave)

// Totals since a set of streams started.
struct Tally {
  WARPT_RECORD(Tally);
  WARPT_FIELD(double, seconds, "s", "By this end's clock");
  WARPT_FIELD(std::uint64_t, bytes, "bytes", "Received and compared with what was sent");
  WARPT_FIELD(std::uint64_t, wrong_blocks, "", "Reads that differed from it");
  WARPT_FIELD(std::string, first_wrong, "", "How the first of them differed");
  WARPT_FIELD(Reading<std::uint64_t>, segments, "", "Sent with data");
  WARPT_FIELD(Reading<std::uint64_t>, retransmissions, "", "Sent again");
  WARPT_FIELD(std::vector<double>, cpu_seconds, "s", "Of each stream's thread");
  WARPT_FIELD(std::string, broken, "", "Why a stream ended, if one has");
};

struct GpuMemory {
  WARPT_RECORD(GpuMemory);
  WARPT_FIELD(std::string, pci_address, "", "The GPU's");
  WARPT_FIELD(bool, shares_switch, "", "Data need not cross a CPU to reach it");
  WARPT_FIELD(std::vector<std::string>, arguments, "", "For perftest; each end uses only its own");
};

inline constexpr const char* kEfaKind = "efa";

struct RdmaEnd {
  WARPT_RECORD(RdmaEnd);
  WARPT_FIELD(std::string, name, "", "Such as mlx5_0:1");
  WARPT_FIELD(std::string, kind, "", "infiniband, roce or efa");
  WARPT_FIELD(bool, active, "", "Whether it can carry traffic");
  WARPT_FIELD(Reading<double>, rate_gbps, "Gb/s", "Its data rate");
  WARPT_FIELD(std::optional<GpuMemory>, gpu, "", "The nearest GPU, if perftest can use it");
};

struct RdmaOrder {
  WARPT_RECORD(RdmaOrder);
  WARPT_FIELD(std::string, port, "", "Such as mlx5_0:1");
  WARPT_FIELD(int, seconds, "s", "How long to write");
  WARPT_FIELD(int, queue_pairs, "", "How many");
  WARPT_FIELD(bool, reversed, "", "The listener writes");
  WARPT_FIELD(bool, round_trips, "", "Time those instead");
  WARPT_FIELD(bool, gpu_memory, "", "Write from one GPU's memory to the other's");
  WARPT_FIELD(std::optional<int>, traffic_class, "", "For the packets' routing header");
  WARPT_FIELD(std::optional<int>, gid_index, "", "Which of the port's addresses to use");
};

struct Request {
  WARPT_RECORD(Request);
  WARPT_FIELD(Verb, verb, "",
              "What to do; `start` takes the streams that have come since the last");
  WARPT_FIELD(Role, role, "", "The listener's, for the streams in question");
  WARPT_FIELD(std::optional<RdmaOrder>, rdma, "", "For start_rdma");
};

struct Welcome {
  WARPT_RECORD(Welcome);
  WARPT_FIELD(std::string, token, "", "Admits a stream to this session");
  WARPT_FIELD(NetworkEnd, end, "", "The listener's");
  WARPT_FIELD(Reading<std::vector<RdmaEnd>>, rdma_ports, "", "Those that it offers");
  WARPT_FIELD(bool, takes_class_and_gid, "", "An older listener would ignore them");
};

struct Answer {
  WARPT_RECORD(Answer);
  WARPT_FIELD(std::optional<std::string>, refusal, "", "Why it was not done");
  WARPT_FIELD(std::optional<Welcome>, welcome, "", "To `look` and `control`");
  WARPT_FIELD(std::optional<Tally>, tally, "", "To tally");
  WARPT_FIELD(std::optional<int>, tcp_port, "", "To start_rdma: where perftest listens");
  WARPT_FIELD(std::optional<std::string>, failure, "", "To stop_rdma: how perftest failed");
  WARPT_FIELD(std::optional<std::uint64_t>, retransmissions, "", "To both: the port's, in all");
  WARPT_FIELD(std::optional<workloads::CpuWait>, cpu_wait, "", "To stop and stop_rdma");
};

// Lines over a socket. Each call may throw LinkError.
class Conversation {
 public:
  explicit Conversation(sys::Descriptor socket);

  const sys::Descriptor& socket() const { return socket_; }
  sys::Descriptor release() { return std::move(socket_); }

  void say(std::string_view line);
  void say(const Request& request);
  void say(const Answer& answer);

  // Reads what has come, without waiting.
  std::optional<std::string> take_line();
  // A refusal is thrown as well.
  Answer await_answer();

 private:
  sys::Descriptor socket_;
  std::string heard_;
};

template <Record T>
T parsed(std::string_view line) {
  try {
    return format::from_json<T>(line);
  } catch (const UsageError&) {
    throw LinkError(kForeign);
  }
}

}  // namespace warpt::network
