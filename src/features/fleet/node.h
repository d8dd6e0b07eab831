#pragma once

#include <cmath>
#include <compare>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/finding.h"
#include "core/record.h"

// What is kept of a host's documents. 100,000 must fit in memory, so what hosts have in common
// is stored once and pointed to.
namespace warpt::fleet {

template <class T>
class Pool {
 public:
  const T* keep(const T& value) {
    const std::lock_guard lock(mutex_);
    return &*values_.insert(value).first;
  }

 private:
  std::mutex mutex_;
  std::set<T> values_;
};

// Figures of one metric, and only those, can be compared.
struct Metric {
  std::string title;    // "GPU gemm BF16 8192"
  std::string subject;  // gpu, cpu, memory…
  std::string setup;    // the engine and the device's model
  std::string unit, workload, precision;
  bool is_latency = false;
  // Paths differ by design, so a link is compared only with the same link of other hosts.
  bool is_link = false;
  bool is_main_memory_triad = false;

  // Power states move a latency, and other users move the rate of a disk or a network, by more
  // than a fault does.
  bool is_steady() const {
    return !is_latency && (subject == "gpu" || subject == "cpu" || subject == "memory");
  }

  auto operator<=>(const Metric&) const = default;
};

// The device's state during a run; NaN for what is unknown.
struct Circumstances {
  float clock_mhz = NAN, memory_clock_mhz = NAN, celsius = NAN, power_limit_watts = NAN;
  float pcie_generation = NAN, pcie_width = NAN;
};

struct Explanation {
  std::string cause, fix;

  auto operator<=>(const Explanation&) const = default;
};

struct Figure {
  const Metric* metric = nullptr;
  const std::string* device = nullptr;  // "gpu3", "gpu0>gpu1", "cpu"
  const Explanation* seen = nullptr;    // by the run itself, if anything
  double value = 0;
  // Both as shares of the value: of one sample, and of the value itself.
  float spread = 0, error = 0;
  // How much faster its best sample was, if it was unsteady.
  float best_gain = 1;
  bool unsteady = false;
  // Other work had part of the device.
  bool disturbed = false;
  // The run's own verdict, in a byte because a large fleet has millions of figures.
  Status status : 8;
  // How long the run sampled, and the size of its operands.
  float seconds = 0, size = 0;
  Circumstances during;

  double speed() const { return metric->is_latency ? 1 / value : value; }
};

// One test of one part, and how thorough it was.
struct Test {
  // A check's id, a figure's title, or one of the names in retest.h.
  std::string id, target;
  float seconds = 0, size = 0;
  // Its speed must have been judged, and not only its answer.
  bool of_speed = false;

  auto operator<=>(const Test&) const = default;
};

// What one document tested, apart from its figures.
struct Tests {
  std::vector<Test> passed, skipped;

  auto operator<=>(const Tests&) const = default;
};

// A finding that stands until the host passes those tests.
struct Standing {
  Finding finding;
  std::vector<Test> needs;
  bool is_of_a_check = false;
  // For a run that was right but too slow: the subject of its metric.
  std::string slow_subject;
  // The document that it is in, if the host has a later one.
  std::optional<std::string> file;
};

// As outline_of gives them.
using Facts = Map<std::string>;
inline const Facts kNoFacts;

// What a document says of its host, or what several say together.
struct Node {
  std::string name, timestamp;
  const Facts* facts = &kNoFacts;
  // How many of its accelerators are not built-in graphics, if an inventory says.
  std::optional<int> gpus_fitted;
  std::vector<Figure> figures;
  // Warnings and failures, and what was not shown to work. The newest come first.
  std::vector<Standing> findings, unproven;
  // Of each document that is recent enough to count in its favour.
  std::vector<const Tests*> tests;
  // One of those documents is a validation.
  bool validated = false;
  // Its latest run gave no document, so older ones can only count against it.
  bool missing = false;
  bool once_missing = false;
  // It is only a peer for the others.
  bool of_baseline = false;

  // Empty if unknown.
  const std::string& fact(const std::string& key) const {
    static const std::string unknown;
    const auto found = facts->find(key);
    return found == facts->end() ? unknown : found->second;
  }
};

// Hosts that are this share of those compared set the standard for the rest. Fewer may have been
// bought with more or have been measured wrongly, so they put the rest in doubt but drain nobody.
inline constexpr double kConvincingShare = 0.2;

struct Pools {
  Pool<Metric> metrics;
  Pool<std::string> devices;
  Pool<Explanation> explanations;
  Pool<Tests> tests;
  Pool<Facts> facts;
};

}  // namespace warpt::fleet
