#include <algorithm>
#include <cmath>
#include <numeric>

#include "features/network/ends.h"
#include "features/network/perftest.h"
#include "features/network/runs.h"
#include "run/figures.h"
#include "run/judge.h"
#include "sys/interrupt.h"
#include "sys/process.h"

namespace warpt::network {
namespace {

constexpr const char* kNoTrafficFix =
    "Check that both ports are on one fabric, that `ulimit -l` is unlimited, and that no firewall "
    "blocks the TCP port that perftest chose. On RoCE, try the fabric's --gid-index.";
constexpr const char* kNoGpuTrafficFix =
    "Host memory works, so look at the path to the GPU: `sudo warpt check pci gpu` shows ACS and "
    "the IOMMU.";

// Rails are named alike on machines that are alike. Otherwise, active ports pair off in order.
const RdmaEnd* partner_of(const RdmaEnd& port, const std::vector<RdmaEnd>& ours,
                          const std::vector<RdmaEnd>& theirs) {
  const auto twin_in = [](const std::vector<RdmaEnd>& ports, const RdmaEnd& one) {
    const auto found = std::ranges::find_if(ports, [&](const RdmaEnd& other) {
      return other.name == one.name && other.kind == one.kind;
    });
    return found == ports.end() ? nullptr : &*found;
  };
  if (const RdmaEnd* twin = twin_in(theirs, port)) return twin;
  const auto is_single = [&](const RdmaEnd& one, const std::vector<RdmaEnd>& others) {
    return one.active && one.kind == port.kind && !twin_in(others, one);
  };
  auto place =
      std::count_if(ours.data(), &port, [&](const RdmaEnd& one) { return is_single(one, theirs); });
  for (const RdmaEnd& candidate : theirs) {
    if (is_single(candidate, ours) && place-- == 0) return &candidate;
  }
  return nullptr;
}

NetworkEnd on_port(NetworkEnd end, const RdmaEnd& port) {
  end.interface = port.name;
  end.rate_gbps = port.rate_gbps;
  end.mtu_bytes = Absence{Reason::not_measured, "perftest chooses it"};
  end.wired = true;
  return end;
}

// What perftest printed. Also sets how often the writing port sent again, and the wait for a CPU.
Reading<std::string> ask_perftest(Peer& peer, const RdmaOrder& order, const RdmaEnd& ours,
                                  RunReport& run) {
  const sys::Root root;
  try {
    const Answer started = peer.ask({.verb = Verb::start_rdma, .rdma = order});
    const auto before =
        order.reversed ? started.retransmissions : rdma_retransmissions(root, ours.name);
    CpuWaitWatch waits;
    Reading<std::string> output = run_perftest_client(
        order, ours, {peer.endpoint().host, started.tcp_port.value_or(0)}, waits);
    run.conditions.cpu_wait = waits.so_far();
    if (sys::interrupted()) return output;
    const Answer stopped = peer.ask({Verb::stop_rdma});
    run.conditions.cpu_wait = longer_of(run.conditions.cpu_wait, stopped.cpu_wait);
    const auto after =
        order.reversed ? stopped.retransmissions : rdma_retransmissions(root, ours.name);
    if (before && after && *after >= *before) run.network->retransmissions = *after - *before;
    if (output || !stopped.failure) return output;
    return Absence{Reason::failed,
                   output.absence().detail + ". At the listener, " + *stopped.failure};
  } catch (const LinkError& error) {
    return Absence{Reason::failed, error.what()};
  }
}

// Why there is no figure, if there is none.
std::optional<std::string> add_figure(const RdmaOrder& order, const std::string& output,
                                      RunReport& run) {
  if (order.round_trips) {
    const auto times = perftest_round_trips(output);
    if (!times) return times.absence().detail;
    run.duration_secs = std::reduce(times->begin(), times->end());
    judge_round_trips(run, *times);
    return std::nullopt;
  }
  const Reading<double> gbps = perftest_gbps(output);
  if (!gbps) return gbps.absence().detail;
  run.duration_secs = order.seconds;
  run.results.samples = 1;
  withdraw_figures(run.results, {Reason::not_supported, "perftest reports only the mean rate"});
  judge_throughput(run, *gbps);
  return std::nullopt;
}

RunReport blank_rdma_run(const Peer& peer, const RdmaEnd& ours, const RdmaEnd& theirs,
                         const RdmaOrder& order) {
  const Absence untold{Reason::not_supported, "perftest does not report it"};
  NetworkRun path{
      .local = on_port(peer.path().local, ours),
      .peer = on_port(peer.path().peer, theirs),
      .streams = order.queue_pairs,
      .retransmissions = Absence{Reason::not_supported, "the port does not count retransmissions"},
      .retransmitted_percent = untold,
      .busiest_stream_cpu_percent = untold};
  if (order.gpu_memory && !(ours.gpu->shares_switch && theirs.gpu->shares_switch)) {
    path.local.rate_gbps =
        Absence{Reason::not_applicable, "a CPU lies between GPU and adapter, and may set the rate"};
  }
  const std::string way =
      std::string(order.gpu_memory ? "GPU " : "") + (order.reversed ? "receive " : "send ");
  RunReport run = order.round_trips ? blank_run(Transport::rdma, "round trip " + ours.name, path,
                                                workloads::Headline::latency_ns)
                                    : blank_run(Transport::rdma, way + ours.name, path);
  run.benchmark.engine = order.round_trips ? kLatencyPerftest
                         : order.gpu_memory
                             ? std::string(kPerftest) + " on GPU " + ours.gpu->pci_address
                             : kPerftest;
  run.results.verified = Absence{Reason::not_supported, "perftest does not check the data"};
  return run;
}

// Adds the run, or a note that it cannot be made here. True if it gave a figure.
bool run_one(Peer& peer, const RdmaEnd& ours, const RdmaEnd& theirs, const RdmaOrder& order,
             SuiteReport& suite) {
  if (sys::interrupted()) return false;
  RunReport run = blank_rdma_run(peer, ours, theirs, order);
  const Reading<std::string> output = ask_perftest(peer, order, ours, run);
  const auto failure = output ? add_figure(order, *output, run) : output.absence().detail;
  run.interrupted = sys::interrupted();
  if (failure && !run.interrupted) {
    const bool is_perftests = !output && failure->starts_with("ib_write");
    if (is_perftests && lacks_support(order, ours, *failure)) {
      suite.skipped.push_back({run.name, "it cannot be set up here: " + *failure});
      return false;
    }
    mark_failed(run, *failure);
    order.gpu_memory ? explain_failure(run, "network.gpudirect", kNoGpuTrafficFix)
                     : explain_failure(run, "network.rdma", kNoTrafficFix);
  }
  suite.runs.push_back(std::move(run));
  return !failure;
}

void run_port(Peer& peer, const RdmaEnd& ours, const RdmaEnd& theirs, RdmaOrder order,
              const Progress& progress, SuiteReport& suite) {
  const bool has_gpus = ours.gpu && theirs.gpu;
  double done = 0;
  // False if the last direction gave no figure.
  const auto both_ways = [&] {
    bool worked = false;
    for (const bool reversed : {false, true}) {
      progress.report(done++ / (has_gpus ? 4 : 2), "rdma " + ours.name);
      order.reversed = reversed;
      const std::size_t notes = suite.skipped.size();
      worked = run_one(peer, ours, theirs, order, suite);
      if (suite.skipped.size() > notes) break;
    }
    return worked;
  };
  if (!both_ways()) return;
  RdmaOrder trips = order;
  trips.seconds = kShortestPerftestSeconds;
  trips.queue_pairs = 1;
  trips.reversed = false;
  trips.round_trips = true;
  if (sys::find_program(kLatencyPerftest)) {
    run_one(peer, ours, theirs, trips, suite);
  } else {
    suite.skipped.push_back({"rdma round trip " + ours.name, "ib_write_lat is not installed"});
  }
  order.gpu_memory = true;
  if (has_gpus) both_ways();
}

}  // namespace

void run_rdma(Peer& peer, const std::vector<RdmaEnd>& ports, const NetworkOptions& options,
              double seconds, const Progress& progress, SuiteReport& suite) {
  const auto count = static_cast<double>(ports.size());
  for (std::size_t i = 0; i < ports.size() && !sys::interrupted(); ++i) {
    const RdmaEnd& port = ports[i];
    const RdmaEnd* partner = partner_of(port, ports, *peer.rdma_ports());
    if (!port.active || !partner || !partner->active) {
      suite.skipped.push_back({"rdma " + port.name, !port.active ? "the port is not active"
                                                    : partner
                                                        ? "the listener's port is not active"
                                                        : "the listener has no port to match it"});
      continue;
    }
    const RdmaOrder order{
        .port = partner->name,
        .seconds = std::max(static_cast<int>(std::ceil(seconds)), kShortestPerftestSeconds),
        .queue_pairs = options.streams,
        .traffic_class = options.traffic_class,
        .gid_index = options.gid_index};
    run_port(peer, port, *partner, order, progress.part(i / count, (i + 1) / count), suite);
  }
}

}  // namespace warpt::network
