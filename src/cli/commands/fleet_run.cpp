#include <fmt/format.h>

#include <algorithm>

#include "cli/fleet_options.h"
#include "cli/output.h"
#include "cli/parser.h"
#include "cli/progress_bar.h"
#include "core/text.h"
#include "core/units.h"
#include "features/fleet/collective.h"
#include "features/fleet/pairs.h"
#include "features/fleet/pods.h"
#include "features/fleet/switches.h"
#include "sys/files.h"
#include "views/fleet/fleet.h"

namespace warpt::cli {
namespace {

using fleet::Arguments;
using fleet::Via;

constexpr std::int64_t kUsualFanout = 64, kMostFanout = 2048;
constexpr double kPairDeadlineSeconds = 120;
constexpr std::size_t kLargestTopology = 16 * kMiB;

// A slip is caught here once, and not on every host. Returns the time that was asked for.
double check_remote_command(const Arguments& command) {
  const Invocation remote = parse(root_command(), command);
  const Arguments runnable{"validate", "check", "benchmark", "stress", "list"};
  if (remote.path.size() < 2 || std::ranges::count(runnable, remote.path[1]->name) == 0) {
    throw UsageError("after `--` comes one of " + join(runnable));
  }
  refuse_any_of(remote, {"--output", "--format", "--help", "--version"},
                " cannot follow `--`: each host's JSON is saved in --out");
  return remote.duration("--duration").value_or(0);
}

fleet::RunOptions run_options_of(const Invocation& call, double usual_deadline) {
  for (const std::string option : {"--via", "--out"}) {
    if (call.has(option)) continue;
    throw UsageError(option + " is needed", "warpt fleet run --via ssh --hosts 'n[1-4]' --out DIR");
  }
  fleet::RunOptions options{.hosts = fleet_hosts_of(call),
                            .folder = call.text("--out").value_or(""),
                            .remote = remote_options_of(call, usual_deadline),
                            .fanout = static_cast<std::size_t>(
                                call.integer("--fanout", 1, kMostFanout).value_or(kUsualFanout)),
                            .resume = call.has("--resume")};
  if (const auto selector = call.text("--selector")) {
    if (!options.hosts.empty()) throw UsageError("give either --selector or the hosts' names");
    options.hosts = fleet::nodes_selected(options.remote.engine_options, *selector);
  }
  if (options.hosts.empty()) throw UsageError("no hosts were named", "give --hosts or --host-file");
  return options;
}

// Trouble is told as it happens, since the slowest host may be an hour away.
template <class Run>
auto with_progress(const Invocation& call, fleet::RunOptions options, Run run) {
  ProgressBar bar(call);
  options.on_attempt = [&](const fleet::Attempt& attempt) {
    const bool answered = attempt.outcome == fleet::Outcome::answered;
    if (call.has("--quiet") || (answered && attempt.status != Status::fail)) return;
    bar.print_above(answered ? attempt.host + ": failed\n"
                             : fmt::format("{}: {}: {}\n", attempt.host, name_of(attempt.outcome),
                                           printable(attempt.detail)));
  };
  return run(options, bar.progress());
}

fleet::TournamentOptions tournament_options_of(const Invocation& call) {
  return {.address = call.text("--address"),
          .listen = call.text("--listen"),
          .tolerance_percent = call.real("--tolerance", 1, 99)};
}

ExitCode show_tournament(const Invocation& call, const fleet::PairsRecord& record) {
  emit(call, record, [&record](views::Screen& screen) { views::show_fleet_pairs(screen, record); });
  return exit_code_for(call, record.status);
}

Map<std::string> switches_of(const Invocation& call, const fleet::RunOptions& options) {
  const std::optional<std::string> path = call.text("--topology");
  if (!path)
    return options.remote.via == Via::slurm ? fleet::switches_from_slurm() : Map<std::string>();
  const std::string text = sys::read_user_file(*path, kLargestTopology);
  return naming("'" + *path + "'", [&] {
    const Map<std::string> switches = fleet::switches_in(text);
    for (const std::string& host : options.hosts) {
      if (!switches.contains(host)) throw UsageError("it gives no switch for " + host);
    }
    return switches;
  });
}

ExitCode run_collective_on_fleet(const Invocation& call) {
  Arguments command = call.trailing;
  if (command.size() < 2 || command[1] != "collective")
    command.insert(command.begin(), {"benchmark", "collective"});
  refuse_any_of(parse(root_command(), command), {"--rank", "--ranks", "--rendezvous", "--adapters"},
                " cannot follow `--`: warpt places the hosts, and --rails names the adapters");
  fleet::RunOptions options =
      run_options_of(call, kUsualDeadlineSeconds + check_remote_command(command));
  // The whole group runs at once in any case.
  options.fanout = options.hosts.size();
  const fleet::CollectiveOptions collective{.arguments = {command.begin() + 2, command.end()},
                                            .rails = call.items("--rails"),
                                            .switches = switches_of(call, options),
                                            .tournament = tournament_options_of(call)};
  return show_tournament(call, with_progress(call, options, [&](auto& told, auto progress) {
                           return fleet::run_collective(collective, told, progress);
                         }));
}

ExitCode run_pairs(const Invocation& call) {
  fleet::PairOptions pairs{.tournament = tournament_options_of(call)};
  Arguments given = call.trailing, command{"benchmark", "network"};
  if (given.size() >= 2 && given[1] == "network") given.erase(given.begin(), given.begin() + 2);
  for (const std::string& word : given) {
    if (!given[0].starts_with('-') || word.starts_with("--peer") || word.starts_with("--listen")) {
      throw UsageError("with --pairs, only options of `benchmark network` follow `--`",
                       "such as --quick, --duration, --streams or --rdma");
    }
    (word == "--rdma" ? pairs.shared_options : pairs.sender_options).push_back(word);
    command.push_back(word);
  }
  if (call.has("--no-history")) pairs.sender_options.emplace_back("--no-history");
  // RDMA makes up to four runs on each of up to 32 ports, one after the other.
  const double slack = pairs.shared_options.empty() ? 1 : 8;
  const double deadline = slack * (kPairDeadlineSeconds + 8 * check_remote_command(command));
  const fleet::PairsRecord record =
      with_progress(call, run_options_of(call, deadline), [&pairs](auto& options, auto progress) {
        return fleet::run_pairs(pairs, options, progress);
      });
  return show_tournament(call, record);
}

ExitCode run_on_fleet(const Invocation& call) {
  refuse_single_host_options(call);
  if (call.text("--via") == name_of(Via::kubernetes)) {
    refuse_any_of(call, {"--pairs", "--collective", "--push"}, " works over Slurm and ssh only");
  }
  if (call.has("--collective")) {
    refuse_any_of(call, {"--pairs", "--fanout"}, " does not go with --collective");
    return run_collective_on_fleet(call);
  }
  refuse_any_of(call, {"--rails", "--topology"}, " goes with --collective");
  if (call.has("--pairs")) return run_pairs(call);
  refuse_any_of(call, {"--address", "--listen", "--tolerance"},
                " goes with --pairs or --collective");
  Arguments command = call.trailing.empty() ? Arguments{"validate", "--quick"} : call.trailing;
  if (command[0] == "warpt") command.erase(command.begin());
  if (call.has("--no-history")) command.emplace_back("--no-history");
  const double deadline = kUsualDeadlineSeconds + check_remote_command(command);
  const fleet::RunOptions options = run_options_of(call, deadline);
  const fleet::RunRecord record = with_progress(call, options, [&](auto& told, auto progress) {
    return fleet::run_on_hosts(command, told, progress);
  });
  emit(call, record,
       [&](views::Screen& screen) { views::show_fleet_run(screen, record, options.folder); });
  return exit_code_for(call, record.status);
}

}  // namespace

Command fleet_run_command() {
  return {
      .name = "run",
      .summary = "Run a command of warpt's on many hosts; `validate --quick` by default",
      .options = with_remote_options(
          {{"--via", "ENGINE", "How to reach the hosts", names_of<Via>()},
           {"--hosts", "LIST", "The hosts, as Slurm writes them: n[001-512],login1"},
           {"--host-file", "FILE",
            "A file with a host on each line, or a table with a column of hosts"},
           {.names = "--out",
            .value = "DIR",
            .help = "Where each host's document goes, as HOST.json",
            .use = FileUse::documents},
           {"--fanout", "N", "How many hosts work at once; 64 by default"},
           {"--deadline", "TIME",
            "How long each host may work; by default 15m more than its --duration"},
           {"--wait", "TIME", "How long to wait for a host to start; 30s with ssh, otherwise 10m"},
           {"--resume", "", "Keep what an earlier run into that folder finished"},
           {"--push", "ARCHIVE",
            "Copy warpt's .tar.gz to hosts that lack it; one for each architecture"},
           {"--push-to", "DIR", "Where hosts unpack that archive; ~/.cache/warpt by default"},
           {"--ssh-option", "OPTION", "For ssh, such as User=ops; may be repeated"},
           {"--pairs", "", "Test the network between the hosts instead"},
           {"--collective", "", "Run all-reduce on them together, and find what holds it back"},
           {"--rails", "A,B",
            "The adapters to test one by one; by default those that all hosts have"},
           {"--topology", "FILE", "Each host's switch; by default Slurm's topology"},
           {"--address", "PATTERN", "The names by which hosts reach each other, such as %h-ib0"},
           {"--listen", "ADDRESS",
            "The address that hosts listen on, if it differs from --address"},
           {"--tolerance", "PERCENT",
            "A pair this far below the usual is slow; 25, or 15 with --collective"},
           {"--strict", "", "Exit 1 on a warning too"}}),
      .examples =
          {"warpt fleet run --via slurm --hosts 'n[001-512]' --out run1 -- validate --quick",
           "warpt fleet run --via ssh --host-file hosts.txt --out run2 -- check",
           "warpt fleet run --via kubernetes --selector pool=gpu --image warpt:0.1.0 --out run3",
           "warpt fleet run --via slurm --hosts 'n[001-512]' --out run1 --pairs -- --quick",
           "warpt fleet run --via slurm --hosts 'n[001-512]' --out run1 --collective"},
      .runs_load = true,
      .takes_command = true,
      .run = run_on_fleet};
}

}  // namespace warpt::cli
