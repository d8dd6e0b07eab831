#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/error.h"
#include "features/collective/options.h"
#include "workloads/device.h"

// Each warpt is a member of the group, and starts a worker for each of the engine's ranks that it
// has. A member greets rank 0 with a Hello. From then on rank 0 sends Orders, which members pass to
// their workers, and every Reply goes back the same way.
namespace warpt::collective {

inline constexpr const char* kProtocol = "warpt-collective/1";
// Whoever waits or works says so this often.
inline constexpr double kBeatSeconds = 0.5;

struct Adapter {
  WARPT_RECORD(Adapter);
  WARPT_FIELD(std::string, name, "", "Such as mlx5_0 or eth0");
  WARPT_FIELD(std::string, kind, "", "infiniband, roce, efa, or tcp for a network interface");
  WARPT_FIELD(Reading<double>, rate_gbps, "Gb/s", "Its data rate");
};

struct Hello {
  WARPT_RECORD(Hello);
  WARPT_FIELD(std::string, protocol, "", "kProtocol");
  WARPT_FIELD(std::string, version, "", "Of warpt");
  WARPT_FIELD(int, rank, "", "As it was told");
  WARPT_FIELD(int, ranks, "", "Likewise");
  WARPT_FIELD(std::string, host, "", "Its machine's name");
  WARPT_FIELD(Engine, engine, "", "What it will use");
  WARPT_FIELD(std::vector<std::string>, devices, "", "The ids of those it may use; none for CPUs");
  WARPT_FIELD(std::string, device_name, "", "Their model");
  WARPT_FIELD(int, devices_on_host, "", "How many the machine has, usable or not");
  WARPT_FIELD(std::vector<Adapter>, adapters, "", "Those that should carry the traffic");
  WARPT_FIELD(std::string, problem, "", "Why it cannot take part, if it cannot");
  WARPT_FIELD(bool, is_broken, "", "That is a fault of its hardware, and not of a setting");
};

// `open` starts the engine, and `join` connects its ranks. `look` asks each member what its host
// has seen since it was last asked.
WARPT_ENUM(Verb, beat, open, join, run, look, end)

struct Order {
  WARPT_RECORD(Order);
  WARPT_FIELD(Verb, verb, "", "What to do");
  WARPT_FIELD(std::uint64_t, step, "", "Counts the orders, and shifts the data of each run");
  WARPT_FIELD(int, first_rank, "", "For open: the engine's rank of this member's first worker");
  WARPT_FIELD(int, ranks, "", "For open: how many the engine has in all");
  WARPT_FIELD(int, ranks_on_host, "", "For open: how many share this host's memory");
  WARPT_FIELD(std::vector<int>, devices, "", "For open: places in Hello::devices");
  WARPT_FIELD(std::string, text, "", "For join, rank 0's token; for end, what went wrong");
  WARPT_FIELD(int, exit_code, "", "For end");
  WARPT_FIELD(Collective, operation, "", "For run");
  WARPT_FIELD(std::uint64_t, count, "", "For run: the floats in one rank's block");
  WARPT_FIELD(std::uint64_t, iterations, "", "For run");
};

struct HostNews {
  WARPT_RECORD(HostNews);
  WARPT_FIELD(int, socket_channels, "", "NCCL's connections over TCP");
  WARPT_FIELD(int, copied_channels, "", "Those over RDMA through the host's memory");
  WARPT_FIELD(int, direct_channels, "", "Those over RDMA from the GPU's memory");
  WARPT_FIELD(Map<std::uint64_t>, sent_bytes, "bytes", "By adapter");
  WARPT_FIELD(std::vector<std::string>, risen, "", "Each error counter that rose, in words");
  WARPT_FIELD(std::optional<workloads::CpuWait>, cpu_wait, "", "While the ranks ran");
};

// `refused`: a setting is at fault. `lacking`: the engine does not have that operation.
WARPT_ENUM(Stage, alive, entered, done, lacking, refused, failed)

struct Reply {
  WARPT_RECORD(Reply);
  WARPT_FIELD(Stage, stage, "", "How far it is");
  WARPT_FIELD(int, rank, "", "The engine's");
  WARPT_FIELD(std::uint64_t, step, "", "Of the order");
  WARPT_FIELD(std::string, text, "", "To open, the engine and its version; or what went wrong");
  WARPT_FIELD(std::string, token, "", "To open, from rank 0: where the engine's ranks meet");
  WARPT_FIELD(std::uint64_t, free_bytes, "bytes", "To join: the device's free memory");
  WARPT_FIELD(double, seconds, "s", "To run: what the iterations took");
  WARPT_FIELD(double, waited_seconds, "s", "To run: how long it waited for the others before them");
  WARPT_FIELD(std::string, wrong, "", "To run: the first wrong result, if any");
  WARPT_FIELD(std::optional<HostNews>, news, "", "To look");
};

// The group cannot go on: a rank hung, crashed or lost its connection.
struct GroupError : Error {
  explicit GroupError(const std::string& message) : Error(ExitCode::fail, message) {}
};

}  // namespace warpt::collective
