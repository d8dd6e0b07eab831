#include "features/network/perftest.h"

#include <algorithm>

#include "core/text.h"
#include "features/network/flow.h"
#include "sys/clock.h"
#include "sys/interrupt.h"
#include "sys/process.h"

namespace warpt::network {
namespace {

constexpr double kSetUpSeconds = 30;
constexpr double kMeetingSeconds = 10, kMeetAgainSeconds = 0.2;
constexpr int kRoundTrips = 10'000;

const char* program_for(const RdmaOrder& order) {
  return order.round_trips ? kLatencyPerftest : kPerftest;
}

std::vector<std::string> work_for(const RdmaOrder& order) {
  // With --duration it would give only their mean.
  if (order.round_trips) {
    return {"--iters=" + std::to_string(kRoundTrips),
            "--size=" + std::to_string(Flow::kMessageBytes), "--report-unsorted"};
  }
  return {"--duration=" + std::to_string(order.seconds),
          "--qp=" + std::to_string(order.queue_pairs), "--size=65536", "--report_gbits"};
}

std::vector<std::string> arguments_for(const RdmaOrder& order, const RdmaEnd& own,
                                       const sys::Endpoint& meeting) {
  const std::size_t colon = own.name.rfind(':');
  std::vector<std::string> arguments{program_for(order), "--ib-dev=" + own.name.substr(0, colon),
                                     "--ib-port=" + own.name.substr(colon + 1),
                                     "--port=" + std::to_string(meeting.port),
                                     // Or it gives no report where the CPU's clock varies.
                                     "--CPU-freq"};
  std::ranges::move(work_for(order), std::back_inserter(arguments));
  if (order.reversed) arguments.emplace_back("--reversed");
  const bool efa = own.kind == kEfaKind;
  // EFA has no reliable connections. It needs a GID, which perftest picks only on Ethernet.
  if (efa) arguments.emplace_back("--connection=SRD");
  if (efa || order.gid_index)
    arguments.push_back("--gid-index=" + std::to_string(order.gid_index.value_or(0)));
  if (order.traffic_class) arguments.push_back("--tclass=" + std::to_string(*order.traffic_class));
  if (order.gpu_memory) std::ranges::copy(own.gpu->arguments, std::back_inserter(arguments));
  if (contains(meeting.host, ":")) arguments.emplace_back("--ipv6-addr");
  return arguments;
}

// The cause is in the first lines of its errors; the rest say what failed because of it.
Reading<std::string> output_of(const std::string& program,
                               const Reading<sys::ProcessResult>& result) {
  if (!result) return result.absence();
  if (result->succeeded()) return result->output;
  const auto said = lines(result->errors);
  if (result->ending != sys::Ending::exited || said.empty()) return result->absence(program);
  std::vector<std::string> first;
  for (std::size_t i = 0; i < said.size() && i < 3; ++i) first.emplace_back(said[i].substr(0, 200));
  return Absence{Reason::failed, program + " failed: " + join(first, "; ")};
}

}  // namespace

std::string perftest_help(const char* program) {
  const auto help = sys::run_program({program, "--help"});
  return help ? help->output : "";
}

Reading<std::string> run_perftest_server(const RdmaOrder& order, const RdmaEnd& own,
                                         const sys::Endpoint& meeting,
                                         const std::function<bool()>& cancel) {
  std::vector<std::string> arguments = arguments_for(order, own, meeting);
  // Without it, the server listens on every address. Old versions have no such option.
  if (contains(perftest_help(program_for(order)), "--bind_source_ip"))
    arguments.push_back("--bind_source_ip=" + meeting.host);
  return output_of(program_for(order),
                   sys::run_program(arguments, {.deadline_seconds =
                                                    order.seconds + kMeetingSeconds + kSetUpSeconds,
                                                .cancel = cancel}));
}

Reading<std::string> run_perftest_client(const RdmaOrder& order, const RdmaEnd& own,
                                         const sys::Endpoint& meeting, CpuWaitWatch& waits) {
  std::vector<std::string> arguments = arguments_for(order, own, meeting);
  arguments.push_back(meeting.host);
  const auto cancel = [&waits] {
    waits.look();
    return sys::interrupted();
  };
  // The server gives no sign that it listens: it prints "Waiting for client" before it does.
  for (const double give_up = sys::running_time() + kMeetingSeconds;;
       sys::sleep_for(kMeetAgainSeconds)) {
    const auto result = sys::run_program(
        arguments, {.deadline_seconds = order.seconds + kSetUpSeconds, .cancel = cancel});
    const bool too_early = result && contains(result->errors, "Couldn't connect to");
    if (!too_early || sys::running_time() > give_up || sys::interrupted())
      return output_of(program_for(order), result);
  }
}

bool lacks_support(const RdmaOrder& order, const RdmaEnd& own, std::string_view failure) {
  const auto says = [failure](std::initializer_list<const char*> phrases) {
    return std::ranges::any_of(phrases,
                               [failure](const char* one) { return contains(failure, one); });
  };
  // Host memory has just worked, so only a transfer that broke or hung is the GPU path's fault.
  if (order.gpu_memory) return !says({"Completion with error", "did not answer", "crashed"});
  // Older versions of perftest, and the first EFAs, have no RDMA writes over SRD.
  return own.kind == kEfaKind &&
         says({"SRD connection only possible", "SRD not detected", "Unable to create QP"});
}

// RESULT_FMT_G and REPORT_FMT in perftest_parameters.h: bytes, iterations, peak, mean, messages.
Reading<double> perftest_gbps(std::string_view output) {
  const std::size_t titles = output.find("BW average[Gb/sec]");
  for (const std::string_view line : lines(output.substr(std::min(titles, output.size())))) {
    const auto fields = words(line);
    if (fields.size() < 5 || !to_unsigned(fields[0]) || !to_unsigned(fields[1])) continue;
    if (fields[1] == "0") return Absence{Reason::failed, "no data was written"};
    if (const double gbps = to_real(fields[3]).value_or(0); gbps > 0) return gbps;
    return Absence{Reason::malformed, std::string(kPerftest) + " printed " + printable(fields[3]) +
                                          " Gb/sec, which is no measurement"};
  }
  return Absence{Reason::malformed, std::string(kPerftest) + " printed no bandwidth in Gb/sec"};
}

// print_report_lat in perftest_parameters.c: "NUMBER, MICROSECONDS", each half of a round trip.
Reading<std::vector<double>> perftest_round_trips(std::string_view output) {
  constexpr std::string_view kTitles = "#, usec\n";
  std::vector<double> times;
  if (const std::size_t start = output.find(kTitles); start != output.npos) {
    for (const std::string_view line : lines(output.substr(start + kTitles.size()))) {
      const auto fields = words(line);
      if (fields.size() != 2 || fields[0] != std::to_string(times.size() + 1) + ",") break;
      const double half = to_real(fields[1]).value_or(0);
      if (half <= 0) {
        return Absence{Reason::malformed, std::string(kLatencyPerftest) + " printed " +
                                              printable(fields[1]) +
                                              " usec, which is no measurement"};
      }
      times.push_back(2e-6 * half);
    }
  }
  if (!times.empty()) return times;
  return Absence{Reason::malformed, std::string(kLatencyPerftest) + " printed no times in usec"};
}

}  // namespace warpt::network
