// Rank 0: it runs each operation at each size through the harness, and writes the suite.
#include <fmt/format.h>

#include <algorithm>

#include "core/statistics.h"
#include "core/text.h"
#include "features/collective/collective.h"
#include "features/collective/expectation.h"
#include "features/collective/group.h"
#include "features/collective/pattern.h"
#include "features/collective/step.h"
#include "run/cpu_wait.h"
#include "run/judge.h"
#include "run/suite.h"
#include "sys/interrupt.h"

namespace warpt::collective {
namespace {

constexpr std::uint64_t kGrowth = 4, kFewestSamples = 3;
constexpr double kQuickSecondsEach = 0.06;
// A slow network reaches its full rate with small messages, and would take minutes over large ones.
constexpr double kLongestQuickSeconds = 0.5, kLongestSeconds = 2;
// A rank has an input and a result, and the engine needs room too.
constexpr std::uint64_t kRoomForMessage = 3;
// With this much for each rank, published curves are within 10% of their top.
constexpr std::uint64_t kFillingBytes = 32 * kMiB;
// Or else the message must take far longer than its trips from rank to rank.
constexpr double kFillingSeconds = 0.05, kFillingSecondsForRank = 50e-6;

constexpr Wording kWords{.limit = "the expected rate",
                         .healthy = "a healthy group",
                         .too_fast = "NVLink between the hosts may carry it"};

// One operation at one size, on every rank.
class GroupWorkload : public workloads::Workload {
 public:
  GroupWorkload(Group& group, Collective operation, std::uint64_t count)
      : group_(group), order_{.verb = Verb::run, .operation = operation, .count = count} {
    const int ranks = group.layout().ranks();
    plan_ = {.engine = group.engine(),
             .headline = workloads::Headline::bandwidth_gbs,
             .size = count * message_blocks(operation, ranks)};
    plan_.title = replace_all(name_of(operation), "_", "-") + " " + format_bytes(message_bytes());
    plan_.work.bytes = static_cast<double>(message_bytes()) * bus_factor(operation, ranks);
  }

  std::uint64_t message_bytes() const { return plan_.size * sizeof(float); }

  void prepare() override {}

  // As in nccl-tests, the time is the mean of the ranks'.
  double run(std::uint64_t iterations) override {
    order_.iterations = iterations;
    std::vector<double> seconds, waited;
    std::vector<int> wrong;
    const std::vector<Reply> replies = group_.ask(order_);
    for (const Reply& reply : replies) {
      seconds.push_back(reply.seconds);
      waited.push_back(reply.waited_seconds);
      if (!reply.wrong.empty()) wrong.push_back(reply.rank);
    }
    if (replies.empty()) return 0;
    waits.push_back(waited);
    if (!wrong.empty() && !wrong_) {
      wrong_ =
          printable((wrong.size() == replies.size() ? "every rank" : group_.layout().name(wrong)) +
                    ": " + replies[wrong.front()].wrong);
    }
    return mean(seconds);
  }

  // The ranks check every result themselves.
  std::optional<std::string> verify() override { return wrong_; }

  std::vector<std::vector<double>> waits;

 private:
  Group& group_;
  Order order_;
  std::optional<std::string> wrong_;
};

// The harness asks nothing of it.
struct GroupDevice : workloads::Device {
  std::string backend() const override { return "collective"; }
  Reading<std::uint64_t> allocatable_bytes() const override { return {}; }
  std::unique_ptr<workloads::Observer> watch() override { return nullptr; }
};

class Leader {
 public:
  Leader(Group& group, const Options& options) : group_(group), options_(options) {}

  void run(const JobContext& context, SuiteReport& suite) {
    current_ = {.name = "start"};
    describe(current_, options_.operations.front(), 0);
    try {
      context.progress.report(0, "waiting for the ranks");
      group_.start();
      double done = 0;
      for (const Collective operation : options_.operations) {
        const double share = 1.0 / static_cast<double>(options_.operations.size());
        if (!sys::interrupted()) sweep(operation, context.progress.part(done, done + share), suite);
        done += share;
      }
    } catch (const GroupError& error) {
      mark_failed(current_, error.what());
      describe_figures(current_);
      suite.runs.push_back(current_);
      suite.skipped.push_back({"the rest", "the group could not go on"});
    }
  }

 private:
  std::vector<std::uint64_t> sizes() const {
    const std::uint64_t most = std::min(options_.most_bytes, group_.free_bytes() / kRoomForMessage);
    if (most < options_.least_bytes) {
      throw UnavailableError(fmt::format("a message of {} does not fit: a rank has room for {}",
                                         format_bytes(options_.least_bytes), format_bytes(most)));
    }
    std::vector<std::uint64_t> all;
    for (std::uint64_t bytes = options_.least_bytes; bytes <= most; bytes *= kGrowth)
      all.push_back(bytes);
    if (2 * all.back() <= most) all.push_back(2 * all.back());
    return all;
  }

  void sweep(Collective operation, const Progress& progress, SuiteReport& suite) {
    const std::vector<std::uint64_t> all = sizes();
    const auto runs = static_cast<double>(all.size());
    const StoppingRule rule = rule_for({.quick = options_.quick,
                                        .duration_seconds = options_.duration_seconds,
                                        .least_samples = kFewestSamples},
                                       kQuickSecondsEach, 1 / runs / options_.operations.size());
    const std::string name = replace_all(name_of(operation), "_", "-");
    double seconds = 0;
    for (std::size_t i = 0; i < all.size() && !sys::interrupted(); ++i) {
      if (kGrowth * seconds > (options_.quick ? kLongestQuickSeconds : kLongestSeconds)) {
        return suite.skipped.push_back(
            {name + " from " + format_bytes(all[i]), "it would take too long"});
      }
      // Blocks that are multiples of 16 bytes keep the engine on its fast path.
      const std::uint64_t count =
          all[i] / sizeof(float) / message_blocks(operation, group_.layout().ranks());
      if (count == 0) continue;
      try {
        measure_one(operation, count < 4 ? count : count / 4 * 4, rule,
                    progress.part(i / runs, (i + 1) / runs));
      } catch (const LackError& error) {
        return suite.skipped.push_back({name, std::string("the engine lacks it: ") + error.what()});
      }
      suite.runs.push_back(current_);
      if (!current_.results.latency_ms) return;
      seconds = current_.results.latency_ms->p50 / 1e3;
    }
  }

  void measure_one(Collective operation, std::uint64_t count, const StoppingRule& rule,
                   const Progress& progress) {
    GroupWorkload workload(group_, operation, count);
    GroupDevice device;
    current_ = {.name = workload.plan().title};
    describe(current_, operation, workload.message_bytes());
    const Measurement measured = measure(device, workload, rule, progress);
    RunReport run = assess(workload.plan(), measured);
    describe(run, operation, workload.message_bytes());
    run.benchmark.iterations = measured.iterations();
    if (run.results.latency_ms) {
      judge_run_of(run, {.news = group_.ask({.verb = Verb::look}), .waits = workload.waits});
    }
    describe_figures(run);
    current_ = std::move(run);
  }

  void judge_run_of(RunReport& run, const Circumstances& seen) const {
    const Layout& layout = group_.layout();
    CollectiveRun& what = run.collective.value();
    what.fills_links =
        what.message_bytes / what.ranks >= kFillingBytes ||
        run.results.latency_ms->min / 1e3 >= kFillingSeconds + kFillingSecondsForRank * what.ranks;
    auto [limit, marks] = expect(layout, what.operation, what.message_bytes);
    what.expected_gbs = limit.map([](const workloads::Limit& most) { return most.value; });
    Findings causes = causes_in(layout, seen);
    if (!what.fills_links) {
      marks = Absence{Reason::not_applicable, "a message this small does not fill the links"};
      std::erase_if(causes, [](const Finding& cause) { return cause.status < Status::warn; });
    }
    // A wrong setting is no fault of the hardware, however much it costs.
    const bool is_setting = std::ranges::count(causes, Action::configure, &Finding::action) > 0;
    if (marks && is_setting) marks->fail_below_percent.reset();
    set_limit(run, limit, marks, kWords);
    for (const Reply& reply : seen.news) {
      if (reply.news)
        run.conditions.cpu_wait = longer_of(run.conditions.cpu_wait, reply.news->cpu_wait);
    }
    if (!is_setting) allow_for_cpu_wait(run);
    judge(run, kWords);
    for (Finding& cause : causes) {
      if (run.status == Status::pass && cause.status < Status::warn) continue;
      if (run.status >= Status::warn) cause.status = Status::warn;
      run.causes.push_back(workloads::cause_of(cause));
    }
    judge(run, kWords);
  }

  void describe(RunReport& run, Collective operation, std::uint64_t bytes) const {
    const Layout& layout = group_.layout();
    const int ranks = layout.ranks() > 0 ? layout.ranks() : options_.place.ranks;
    run.results.headline = workloads::Headline::bandwidth_gbs;
    run.benchmark = {
        .backend = "Collective",
        .workload = "Collective",
        .size = bytes / sizeof(float),
        .variant = name_of(operation),
        .engine = group_.engine(),
        .bytes_per_iteration = static_cast<double>(bytes) * bus_factor(operation, ranks)};
    run.collective = {.operation = operation,
                      .ranks = ranks,
                      .hosts = static_cast<int>(layout.hosts.size()),
                      .message_bytes = bytes,
                      .expected_gbs = Absence{Reason::not_measured, "the run gave no figure"},
                      .adapters = common_adapters(layout)};
  }

  static void describe_figures(RunReport& run) {
    CollectiveRun& what = run.collective.value();
    what.bus_bandwidth_gbs = run.results.bandwidth_gbs;
    what.algorithm_bandwidth_gbs = what.bus_bandwidth_gbs.map(
        [&what](double rate) { return rate / bus_factor(what.operation, what.ranks); });
  }

  Group& group_;
  const Options& options_;
  // The run in hand, which a hang or a crash turns into a failure.
  RunReport current_;
};

}  // namespace

SuiteReport lead(const Options& options, const Progress& progress,
                 const std::function<void(const sys::Endpoint&)>& on_listening) {
  Group group(options, on_listening);
  Leader leader(group, options);
  const auto run = [&leader](const JobContext& context, SuiteReport& suite) {
    leader.run(context, suite);
  };
  try {
    SuiteReport suite = run_plan({.jobs = {{.quick_seconds = 1, .run = run}}}, {}, progress);
    // A launcher kills rank 0 as soon as another rank fails, so only rank 0 carries the verdict.
    group.dismiss(nullptr);
    return suite;
  } catch (const Error& error) {
    group.dismiss(&error);
    throw;
  }
}

}  // namespace warpt::collective
