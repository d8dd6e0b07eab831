#pragma once

#include <functional>

#include "features/network/protocol.h"
#include "run/cpu_wait.h"
#include "sys/tcp.h"

// Drives ib_write_bw and ib_write_lat, of https://github.com/linux-rdma/perftest.
namespace warpt::network {

inline constexpr const char* kPerftest = "ib_write_bw";
inline constexpr const char* kLatencyPerftest = "ib_write_lat";

// It measures for whole seconds, and leaves a quarter of them out at each end.
inline constexpr int kShortestPerftestSeconds = 4;

// What it prints for --help, which names only the options that it was built with.
std::string perftest_help(const char* program = kPerftest);

// The two sides meet at `meeting`, an address of the listener. Each uses its `own` port, and
// returns what it printed.
Reading<std::string> run_perftest_server(const RdmaOrder& order, const RdmaEnd& own,
                                         const sys::Endpoint& meeting,
                                         const std::function<bool()>& cancel);
Reading<std::string> run_perftest_client(const RdmaOrder& order, const RdmaEnd& own,
                                         const sys::Endpoint& meeting, CpuWaitWatch& waits);

// Whether those words of a failure say that this perftest, adapter or GPU cannot do the test.
bool lacks_support(const RdmaOrder& order, const RdmaEnd& own, std::string_view failure);

// The mean Gb/s in what it prints with --report_gbits.
Reading<double> perftest_gbps(std::string_view output);
// The seconds of each round trip in what ib_write_lat prints with --report-unsorted.
Reading<std::vector<double>> perftest_round_trips(std::string_view output);

}  // namespace warpt::network
