#include "features/fleet/retest.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "features/fleet/cards.h"
#include "features/fleet/figures.h"

namespace warpt::fleet {
namespace {

// As the target of a test, it passed for every part. As that of a need, any part will do.
constexpr const char* kAny = "*";
// A GPU that was wrong only beside its like would pass any load alone.
constexpr const char* kAgreementTest = "stress.agreement";
// A run stops once its figure is steady, so two like runs can differ severalfold in length.
constexpr float kLeastShareOfTime = 0.25, kLeastShareOfSize = 0.5;
// A quick run on the CPU takes up to this long if it is in doubt, and far less if it is not.
constexpr float kLongestQuickSeconds = 0.5;
// One run is no repeat of a suite.
constexpr float kFewestInASuite = 2;
// A load loses a little of its time to starting and stopping.
constexpr double kWholeLoadShare = 0.75;
// Other work can only slow a run, so one that is this much faster in spite of it shows a cure.
constexpr double kClearlyFaster = 1.08;

float seconds_to_repeat(const Metric& metric, float seconds) {
  const bool on_cpu = metric.subject == "cpu" || metric.subject == "memory";
  return on_cpu && seconds < kLongestQuickSeconds ? 0 : kLeastShareOfTime * seconds;
}

std::vector<std::string> unfolded(const std::string& target) {
  const std::vector<std::string> gpus = gpus_named(target);
  return gpus.empty() ? std::vector{target} : gpus;
}

bool covers(const Test& test, const Test& need) {
  if (test.id != need.id) return false;
  return test.target == kAny || need.target == kAny || test.target == need.target ||
         std::ranges::count(unfolded(test.target), need.target) > 0;
}

// A check that passes often speaks of all its parts at once, under the name of its target.
bool is_about_all(const Finding& finding) {
  return finding.target == family_of(finding.id) || enum_named<CheckTarget>(finding.target);
}

// What was expected is part of the test, and a finding gives it only in its words: the condition,
// or the saved list that the machine was compared with.
std::optional<Test> expectation_of(const Finding& finding) {
  if (family_of(finding.id) != "expect") return std::nullopt;
  const std::string& summary = finding.summary;
  const auto list_after = [](const std::string& text, std::string_view words) {
    const std::size_t at = text.find(words);
    return Test{"expect.drift " + (at == text.npos ? "" : text.substr(at + words.size())), kAny};
  };
  if (summary.starts_with("was ")) return list_after(finding.fix, "warpt list -o ");
  if (finding.id == "expect.drift" && finding.status == Status::pass) {
    return list_after(summary, " as in ");
  }
  const std::size_t start = summary.starts_with("expected ") ? summary.find(' ') + 1 : 0;
  for (const char* words : {", but found ", " cannot be confirmed: ", ": found "}) {
    const std::size_t end = summary.find(words, start);
    if (end != summary.npos) return Test{"expect " + summary.substr(start, end - start), kAny};
  }
  return std::nullopt;
}

void add_checks(const Findings& checks, Tests& tests) {
  std::set<std::string> families;
  for (const Finding& check : checks) {
    if (check.status < Status::warn) families.insert(family_of(check.id));
    // A GPU that is closed to the process is only remarked on, and may still be lost.
    const bool unseen = check.id == "gpu.present" && check.status == Status::info;
    if (check.status == Status::skip || check.status == Status::fail || unseen) {
      if (!is_about_all(check)) tests.skipped.push_back({check.id, check.target});
      continue;
    }
    if (auto expectation = expectation_of(check)) {
      // A list that had nothing to compare is mended by any that has.
      if (expectation->id.starts_with("expect.drift"))
        tests.passed.push_back({"expect.drift", kAny});
      tests.passed.push_back(std::move(*expectation));
      continue;
    }
    // The log is read for every device at once, and names only those that it has events for.
    const bool all = is_about_all(check) || check.id.starts_with("kernel.");
    tests.passed.push_back({check.id, all ? kAny : check.target});
    // A vendor that finds nothing wrong with a GPU may say nothing of it.
    if (check.id == "gpu.present") tests.passed.push_back({"gpu.vendor_health", check.target});
  }
  for (const std::string& family : families) tests.passed.push_back({kChecksTest, family});
}

// One folder's runs say nothing of another's.
std::string measured_part(const RunReport& run) {
  if (run.storage) return "storage " + run.storage->path;
  // A runtime that cannot even list its devices fails in a run that has none.
  const bool of_a_runtime = is_accelerator_label(lower(run.benchmark.backend) + "0");
  return of_a_runtime && !run.benchmark.device ? "gpu" : part_of(run);
}

bool has_gap(const Verdict& verdict, std::string_view id, const std::string& part) {
  return std::ranges::any_of(verdict.unproven, [&](const Finding& gap) {
    return gap.id == id && part_named(gap.target) == part;
  });
}

void add_speeds(const Evidence& evidence, const Verdict& verdict, Tests& tests) {
  Map<float> runs;
  std::set<Test> workloads;
  for (const RunReport& run : evidence.runs()) {
    const bool wrong = run.status == Status::fail || run.results.verified.is(false);
    if (wrong || run.status == Status::skip || run.interrupted) continue;
    if (!verdict.complete() && has_gap(verdict, kSpeedUnproven, part_of(run))) continue;
    const std::string part = measured_part(run);
    ++runs[part];
    workloads.insert({run.benchmark.workload, part});
    if (run.storage) ++runs["storage"];
    const auto& device = run.benchmark.device;
    if (!device) continue;
    if (contains(device->label, ".")) ++runs[device->label];
    if (!device->software) ++runs["gpu"];
    // An emulated GPU gives no figure to stand for its run.
    if (device->software) {
      tests.passed.push_back({metric_of(run).title, device->label, INFINITY, INFINITY});
    }
  }
  tests.passed.insert(tests.passed.end(), workloads.begin(), workloads.end());
  for (const auto& [part, count] : runs) {
    tests.passed.push_back({.id = kSpeedTest, .target = part, .size = count});
  }
}

// The power of two below the bytes that the memory load reached, which only its note gives.
float memory_reached(const StressReport& stress) {
  for (const Finding& note : stress.findings) {
    const std::size_t end = note.summary.find(" tested");
    if (note.id != "stress.coverage" || note.target != "memory" || end == std::string::npos)
      continue;
    try {
      const auto bytes = static_cast<float>(parse_size(note.summary.substr(0, end)));
      return std::exp2(std::floor(std::log2(bytes)));
    } catch (const UsageError&) {
      break;
    }
  }
  return 0;
}

void add_loads(const StressReport& stress, Tests& tests) {
  const float bytes = memory_reached(stress);
  std::set<std::string> failed, agreed;
  for (const Finding& finding : stress.findings) {
    if (finding.status == Status::fail) failed.insert(finding.target);
    if (finding.id == kAgreementTest && finding.status == Status::pass)
      agreed.insert(finding.target);
    if (finding.status == Status::skip) tests.skipped.push_back({finding.id, finding.target});
  }
  std::set<std::string> wholes;
  for (const StressDevice& device : stress.devices) {
    if (!device.rate || device.status == Status::fail || failed.contains(device.target)) continue;
    const double asked = stress.duration_seconds, loaded = device.loaded_seconds.value_or(asked);
    Test test{.id = kLoadTest,
              .target = device.name,
              .seconds = static_cast<float>(loaded >= kWholeLoadShare * asked ? asked : loaded),
              .size = device.target == "memory" ? bytes : 0};
    tests.passed.push_back(test);
    if (agreed.contains(device.target))
      tests.passed.push_back({kAgreementTest, device.name, test.seconds});
    for (const std::string& whole : {device.target, part_named(device.name)}) {
      test.target = whole;
      if (whole != device.name && wholes.insert(whole).second) tests.passed.push_back(test);
    }
  }
}

std::vector<Test> needs_of_check(const Finding& finding) {
  if (const auto expectation = expectation_of(finding)) return {*expectation};
  if (is_about_all(finding)) return {{finding.id, kAny}};
  const std::vector<std::string> targets = unfolded(finding.target);
  std::vector<Test> needs;
  needs.reserve(targets.size());
  for (const std::string& target : targets) needs.push_back({finding.id, target});
  return needs;
}

// Every device of the load must be loaded again, since it is often one core that computes wrongly.
std::vector<Test> needs_of_load(const Finding& finding, const StressReport& stress) {
  std::vector<std::string> devices;
  for (const StressDevice& device : stress.devices) {
    if (device.target == finding.target) devices.push_back(device.name);
  }
  if (devices.empty()) devices = unfolded(finding.target);
  const float size = finding.target == "memory" ? kLeastShareOfSize * memory_reached(stress) : 0;
  std::vector<Test> needs;
  needs.reserve(devices.size());
  for (std::string& device : devices) {
    needs.push_back({.id = finding.id == kAgreementTest ? kAgreementTest : kLoadTest,
                     .target = std::move(device),
                     .seconds = static_cast<float>(stress.duration_seconds),
                     .size = size});
  }
  return needs;
}

std::vector<Test> needs_of_run(const RunReport& run, const Evidence& evidence) {
  if (run.results.figure() || (evidence.run && run.results.verified)) {
    const Metric metric = metric_of(run);
    return {{.id = metric.title,
             .target = device_of(run),
             .seconds = seconds_to_repeat(metric, static_cast<float>(run.duration_secs)),
             .size = kLeastShareOfSize * static_cast<float>(run.benchmark.size),
             .of_speed = run.results.verified.is(true)}};
  }
  // A run that broke off is named for what it was doing, which no run that ends well is.
  const std::string part = measured_part(run);
  if (evidence.run && !run.storage && part != "gpu") return {{run.benchmark.workload, part}};
  const auto before = std::ranges::count(evidence.runs(), part, measured_part) - 1;
  const float least = evidence.run || run.storage ? 1 : kFewestInASuite;
  return {{.id = kSpeedTest, .target = part, .size = std::max(static_cast<float>(before), least)}};
}

Standing standing_of(const RunReport& run, const Evidence& evidence) {
  const Metric metric = metric_of(run);
  Standing standing{finding_of(run), needs_of_run(run, evidence)};
  standing.finding.id = metric.title;
  standing.finding.target = device_of(run);
  if (run.results.verified.is(true)) standing.slow_subject = metric.subject;
  // The other end of a connection may be the slow one.
  if (run.collective || (run.network && !run.results.verified.is(false)))
    standing.finding.scope = Scope::shared;
  return standing;
}

bool has_passed(const Node& later, const Finding& finding, const Test& need) {
  const auto enough = [&need](const auto& test) {
    return test.seconds >= need.seconds && test.size >= need.size;
  };
  for (const Tests* tests : later.tests) {
    // A load that ran without its sensor has not repeated what the sensor found.
    const Test own{finding.id, need.target};
    const auto left_out = [&](const Test& test) { return covers(test, own); };
    if (std::ranges::any_of(tests->skipped, left_out)) return false;
    const auto meets = [&](const Test& test) { return covers(test, need) && enough(test); };
    if (std::ranges::any_of(tests->passed, meets)) return true;
  }
  return std::ranges::any_of(later.figures, [&](const Figure& figure) {
    const bool excused = figure.status == Status::info && figure.disturbed;
    return figure.metric->title == need.id && *figure.device == need.target && enough(figure) &&
           figure.status != Status::fail && figure.status != Status::skip &&
           !(need.of_speed && excused);
  });
}

bool is_from_the_log(const Finding& finding) {
  return family_of(finding.id) == "kernel" && !finding.summary.starts_with("required, but not");
}

void take_out_met_needs(Standing& standing, const Digest& earlier, const Digest& later) {
  const Finding& finding = standing.finding;
  if (is_from_the_log(finding) && later.log_since > earlier.oldest_event) return;
  const auto renumbered = [&](Test need) -> std::optional<Test> {
    auto target = target_in(later, earlier, need.target);
    if (!target) return std::nullopt;
    need.target = std::move(*target);
    return need;
  };
  const auto is_same = [&](const Test& need, const Test& newer) {
    return renumbered(need) == newer;
  };
  const auto repeats_it = [&](const Standing& newer) {
    return newer.finding.id == finding.id && newer.finding.status >= finding.status &&
           std::ranges::equal(standing.needs, newer.needs, is_same);
  };
  if (std::ranges::any_of(later.node.findings, repeats_it)) standing.needs.clear();
  std::erase_if(standing.needs, [&](const Test& need) {
    const auto now = renumbered(need);
    return now && has_passed(later.node, finding, *now);
  });
}

}  // namespace

Tests tests_in(const Evidence& evidence, const Verdict& verdict, std::string_view kind) {
  Tests tests;
  // An interruption cuts tools and loads short, so what they did not find proves nothing.
  if (evidence.interrupted) return tests;
  if (evidence.checks) add_checks(*evidence.checks, tests);
  add_speeds(evidence, verdict, tests);
  if (evidence.stress) add_loads(*evidence.stress, tests);
  for (const Finding& usual : evidence.others) {
    if (usual.status == Status::skip || usual.status == Status::fail) continue;
    tests.passed.push_back({usual.id, usual.status == Status::pass ? kAny : usual.target});
  }
  if (!evidence.validation) {
    tests.passed.push_back({kWholeTest, std::string(kind)});
    return tests;
  }
  if (evidence.suite) tests.passed.push_back({"benchmark", kAny});
  if (evidence.stress) tests.passed.push_back({"stress", kAny});
  if (verdict.complete()) tests.passed.push_back({kWholeTest, kAny});
  return tests;
}

std::vector<Standing> findings_in(const Evidence& evidence, const Verdict& verdict) {
  std::vector<Standing> found;
  for (const RunReport& run : evidence.runs()) {
    if (run.status >= Status::warn) found.push_back(standing_of(run, evidence));
  }
  for (const Finding& finding : verdict.findings) {
    const bool of_a_run = finding.id == "benchmark" && !is_about_all(finding);
    if (finding.status < Status::warn || of_a_run) continue;
    const bool of_a_load = evidence.stress && finding.id.starts_with("stress.");
    found.push_back(
        {.finding = finding,
         .needs = of_a_load ? needs_of_load(finding, *evidence.stress) : needs_of_check(finding),
         .is_of_a_check = !of_a_load});
  }
  Status explained = verdict.complete() ? Status::pass : Status::warn;
  for (const Standing& one : found) explained = worst_of(explained, one.finding.status);
  // Nothing says which test to repeat, so it takes a validation.
  if (verdict.status > explained) {
    found.push_back({{.id = "status",
                      .target = "host",
                      .status = verdict.status,
                      .summary = "its verdict is " + name_of(verdict.status)},
                     {{kWholeTest, "validate"}}});
  }
  return found;
}

std::vector<Standing> gaps_in(const Evidence& evidence, const Verdict& verdict,
                              std::string_view kind) {
  std::vector<Standing> gaps;
  for (const Finding& gap : verdict.unproven) {
    Standing& standing = gaps.emplace_back(Standing{gap});
    const auto part = std::ranges::find(verdict.parts, part_named(gap.target), &Part::name);
    const auto lacks = [&](Proof Part::*cell) {
      return gap.id == kNoWork && (part == verdict.parts.end() || *part.*cell == Proof::untested ||
                                   *part.*cell == Proof::fail);
    };
    const bool measures = evidence.validation || !evidence.stress;
    const bool loads = evidence.validation || evidence.stress;
    if (gap.id == kSpeedUnproven || (measures && lacks(&Part::speed))) {
      const auto runs = std::ranges::count(evidence.runs(), gap.target, measured_part);
      const float size = evidence.run || runs == 1 ? 1 : kFewestInASuite;
      standing.needs.push_back({.id = kSpeedTest, .target = gap.target, .size = size});
    }
    if (gap.id == kLoadUnproven || (loads && lacks(&Part::load))) {
      const double seconds = evidence.stress ? evidence.stress->duration_seconds : 0;
      standing.needs.push_back({kLoadTest, gap.target, static_cast<float>(seconds)});
    }
    if (gap.id == kNothingJudged) standing.needs.push_back({kChecksTest, kAny});
    if (standing.needs.empty()) standing.needs.push_back({kWholeTest, std::string(kind)});
  }
  return gaps;
}

void clear_retested(Digest& earlier, const Digest& later) {
  for (std::vector<Standing>* all : {&earlier.node.findings, &earlier.node.unproven}) {
    for (Standing& standing : *all) take_out_met_needs(standing, earlier, later);
    std::erase_if(*all, [](const Standing& standing) { return standing.needs.empty(); });
  }
}

bool supersedes(const Figure& later, const Figure& earlier) {
  const double gain = later.speed() / earlier.speed();
  if (later.disturbed && !earlier.disturbed && gain < kClearlyFaster) return false;
  return gain <= 1 || (later.seconds >= seconds_to_repeat(*earlier.metric, earlier.seconds) &&
                       later.size >= kLeastShareOfSize * earlier.size);
}

}  // namespace warpt::fleet
