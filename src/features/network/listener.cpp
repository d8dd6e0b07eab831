#include <poll.h>

#include <algorithm>
#include <future>
#include <map>

#include "core/text.h"
#include "core/units.h"
#include "features/network/ends.h"
#include "features/network/flow.h"
#include "features/network/network.h"
#include "features/network/perftest.h"
#include "run/cpu_wait.h"
#include "sys/clock.h"
#include "sys/identity.h"
#include "sys/interrupt.h"

namespace warpt {
namespace network {
namespace {

constexpr double kUsualWaitSeconds = 300;
constexpr int kPollMilliseconds = 100;
constexpr std::size_t kMostCallers = 64;
constexpr int kLongestPerftestSeconds = 366 * 24 * 3600;

// perftest's server, for as long as this lives.
class PerftestServer {
 public:
  PerftestServer(const RdmaOrder& order, const RdmaEnd& own, const sys::Endpoint& meeting)
      : result_(std::async(std::launch::async, [this, order, own, meeting] {
          return run_perftest_server(order, own, meeting, [this] {
            waits_.look();
            return cancelled_.load();
          });
        })) {}
  ~PerftestServer() { cancelled_ = true; }

  bool has_ended() const {
    return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  // Nothing if it did well, or is still waiting for its client.
  std::optional<std::string> failure() {
    if (result_.wait_for(std::chrono::seconds(1)) != std::future_status::ready) return std::nullopt;
    const Reading<std::string> result = result_.get();
    return result ? std::nullopt : std::optional(result.absence().detail);
  }

  workloads::CpuWait cpu_wait() { return waits_.so_far(); }

 private:
  CpuWaitWatch waits_;
  std::atomic<bool> cancelled_ = false;
  std::future<Reading<std::string>> result_;
};

// One peer's tests.
class Session {
 public:
  Session(Conversation control, Welcome welcome, std::optional<int> gid_index)
      : control_(std::move(control)), welcome_(std::move(welcome)), gid_index_(gid_index) {
    welcome_.token = sys::random_uuid();
    control_.say(Answer{.welcome = welcome_});
  }

  const sys::Descriptor& socket() const { return control_.socket(); }
  const std::string& token() const { return welcome_.token; }

  void admit(Conversation& stream) {
    if (arrived_.size() >= NetworkOptions::kMostStreams)
      return stream.say(Answer{"too many streams"});
    stream.say(Answer{});
    arrived_.push_back(stream.release());
    heard_at_ = sys::running_time();
  }

  // False once the peer has taken its leave.
  bool serve() {
    while (const auto line = control_.take_line()) {
      const Request request = parsed<Request>(*line);
      if (request.verb == Verb::leave) return false;
      control_.say(answer_to(request));
      heard_at_ = sys::running_time();
    }
    if (perftest_ && !perftest_->has_ended()) heard_at_ = sys::running_time();
    const double patience = perftest_ ? 3 * kPatienceSeconds : kPatienceSeconds;
    if (sys::running_time() - heard_at_ > patience)
      throw LinkError("it was silent for " + format_duration(patience));
    return true;
  }

 private:
  Answer answer_to(const Request& request) {
    const Role role = request.role;
    if (request.verb == Verb::start_rdma) return start_rdma(request.rdma.value_or(RdmaOrder{}));
    if (request.verb == Verb::stop_rdma) {
      const auto ended = std::move(perftest_);
      return {.failure = ended ? ended->failure() : std::nullopt,
              .retransmissions = rdma_retransmissions(sys::Root(), rdma_port_),
              .cpu_wait = ended ? std::optional(ended->cpu_wait()) : std::nullopt};
    }
    if (request.verb == Verb::tally) {
      return flows_.contains(role) ? Answer{.tally = flows_.at(role).tally()}
                                   : Answer{"no such test is running"};
    }
    const auto wait =
        flows_.contains(role) ? std::optional(flows_.at(role).cpu_wait()) : std::nullopt;
    flows_.erase(role);
    if (request.verb == Verb::stop) return {.cpu_wait = wait};
    if (role == Role::ask) return {"a listener does not time round trips"};
    flows_.try_emplace(role, role, std::exchange(arrived_, {}));
    return {};
  }

  // Nothing of the peer's choosing reaches the command line but numbers and a port's known name.
  Answer start_rdma(RdmaOrder order) {
    if (!welcome_.rdma_ports) return {welcome_.rdma_ports.absence().detail};
    const auto own = std::ranges::find(*welcome_.rdma_ports, order.port, &RdmaEnd::name);
    if (own == welcome_.rdma_ports->end()) return {"it has no such port"};
    if (gid_index_) order.gid_index = gid_index_;
    const auto is_byte = [](std::optional<int> number) {
      return number.value_or(0) >= 0 && number.value_or(0) <= NetworkOptions::kLargestClassOrIndex;
    };
    if (order.seconds < kShortestPerftestSeconds || order.seconds > kLongestPerftestSeconds ||
        order.queue_pairs < 1 || order.queue_pairs > NetworkOptions::kMostStreams ||
        !is_byte(order.traffic_class) || !is_byte(order.gid_index) ||
        (order.gpu_memory && !own->gpu)) {
      return {"the listener does not know that test"};
    }
    const sys::Endpoint meeting = sys::local_endpoint(sys::listen_on({welcome_.end.address, 0}));
    perftest_.reset();
    rdma_port_ = order.port;
    const auto retransmissions = rdma_retransmissions(sys::Root(), rdma_port_);
    perftest_ = std::make_unique<PerftestServer>(order, *own, meeting);
    return {.tcp_port = meeting.port, .retransmissions = retransmissions};
  }

  Conversation control_;
  Welcome welcome_;
  std::optional<int> gid_index_;
  double heard_at_ = sys::running_time();
  std::vector<sys::Descriptor> arrived_;
  std::map<Role, Flow> flows_;
  std::unique_ptr<PerftestServer> perftest_;
  std::string rdma_port_;
};

class Listener {
 public:
  explicit Listener(const NetworkOptions& options)
      : rdma_ports_(options.rdma ? usable_rdma_ports(root_)
                                 : Absence{Reason::not_measured, "it was started without --rdma"}),
        gid_index_(options.gid_index),
        socket_(sys::listen_on(
            sys::parse_endpoint(options.address.value(), NetworkOptions::kDefaultPort))) {
    if (options.rdma && !rdma_ports_)
      throw UnavailableError("cannot test RDMA: " + rdma_ports_.absence().detail);
  }

  std::string address() const { return sys::local_endpoint(socket_).text(); }

  void run(double wait_seconds) {
    for (const double give_up = sys::running_time() + wait_seconds; !sys::interrupted();) {
      await_anyone();
      std::erase_if(callers_, [this](Caller& caller) { return deal_with(caller); });
      try {
        if (session_ && !session_->serve()) return;
      } catch (const LinkError& error) {
        if (!sys::interrupted()) throw LinkError("lost the peer " + peer_ + ": " + error.what());
      }
      if (!session_ && sys::running_time() > give_up) {
        throw UnavailableError(
            "no peer came in " + format_duration(wait_seconds),
            "run `warpt benchmark network --peer HOST:PORT` on it, or give a longer --wait");
      }
    }
  }

 private:
  // Has connected, and not yet said why.
  struct Caller {
    Conversation conversation;
    double since = sys::running_time();
  };

  void await_anyone() {
    std::vector<pollfd> awaited{{socket_.get(), POLLIN, 0}};
    if (session_) awaited.push_back({session_->socket().get(), POLLIN, 0});
    for (const Caller& caller : callers_)
      awaited.push_back({caller.conversation.socket().get(), POLLIN, 0});
    poll(awaited.data(), awaited.size(), kPollMilliseconds);
    sys::Descriptor socket = sys::accept_from(socket_);
    if (!socket) return;
    if (callers_.size() == kMostCallers) callers_.pop_front();
    callers_.push_back({Conversation(std::move(socket))});
  }

  // True once it is no longer a caller. A stranger, such as a port scanner, is only dropped.
  bool deal_with(Caller& caller) {
    try {
      const auto greeting = caller.conversation.take_line();
      if (!greeting) return sys::running_time() - caller.since > kPatienceSeconds;
      if (greeting->starts_with(kAnyVersion)) greet(caller.conversation, words(*greeting));
    } catch (const LinkError&) {
      return true;
    }
    return true;
  }

  void greet(Conversation& caller, const std::vector<std::string_view>& greeting) {
    if (greeting.size() < 2 || greeting[0] != kGreeting)
      return caller.say(Answer{"it is another version of warpt"});
    if (greeting[1] == "stream") {
      if (session_ && greeting.back() == session_->token()) return session_->admit(caller);
      return caller.say(Answer{"that stream belongs to no test"});
    }
    if (session_) return caller.say(Answer{"it is busy with another peer"});
    peer_ = sys::remote_endpoint(caller.socket()).host;
    const Welcome welcome{
        .end = describe_end(root_, sys::local_endpoint(caller.socket()).host, peer_),
        .rdma_ports = rdma_ports_,
        .takes_class_and_gid = true};
    if (greeting[1] != "control") return caller.say(Answer{.welcome = welcome});
    session_.emplace(std::move(caller), welcome, gid_index_);
  }

  const sys::Root root_;
  const Reading<std::vector<RdmaEnd>> rdma_ports_;
  const std::optional<int> gid_index_;
  sys::Descriptor socket_;
  std::list<Caller> callers_;
  std::optional<Session> session_;
  std::string peer_;
};

}  // namespace
}  // namespace network

void listen_for_peer(const NetworkOptions& options,
                     const std::function<void(const std::string&)>& on_listening) {
  network::Listener listener(options);
  on_listening(listener.address());
  listener.run(options.wait_seconds.value_or(network::kUsualWaitSeconds));
}

}  // namespace warpt
