#include "features/fleet/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "core/text.h"
#include "features/fleet/cards.h"
#include "features/fleet/counts.h"
#include "features/fleet/retest.h"

namespace warpt::fleet {
namespace {

constexpr double kDaySeconds = 86400;
// One repaired host that is tested again outdates the rest only after much longer than many do.
constexpr double kBehindManySeconds = 7 * kDaySeconds, kBehindOneSeconds = 90 * kDaySeconds;
constexpr std::size_t kFewestNumberedFiles = 3;

// Timestamps are in whole seconds, and a short run can follow another within one.
auto place_in_time(const Digest& digest) {
  return std::tuple(digest.started, !digest.of_baseline, !is_set_aside(digest));
}

bool is_word_part(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

bool file_names_host(const Digest& digest) {
  const std::string& name = digest.node.name;
  const std::string file = lower(digest.file), host = lower(name.substr(0, name.find('.')));
  for (std::size_t at = file.find(host); at != file.npos; at = file.find(host, at + 1)) {
    const std::size_t end = at + host.size();
    const bool starts = at == 0 || !is_word_part(file[at - 1]);
    if (starts && (end == file.size() || !is_word_part(file[end]))) return true;
  }
  return false;
}

// Containers and cloned images give many machines one name. Their documents were made at the same
// time, or are in numbered files that do not carry that name.
bool may_be_several_hosts(const std::vector<Digest>& digests) {
  std::map<std::string_view, const Digest*> previous;
  std::map<std::pair<std::string_view, std::string>, std::set<std::string>> numbered;
  for (const Digest& digest : digests) {
    if (digest.file.empty()) continue;
    const bool named = file_names_host(digest);
    if (!named) {
      std::string pattern = digest.file;
      std::erase_if(pattern, [](char c) { return c >= '0' && c <= '9'; });
      auto& files = numbered[{digest.kind, pattern}];
      files.insert(digest.file);
      if (files.size() >= kFewestNumberedFiles) return true;
    }
    const Digest* other = std::exchange(previous[digest.kind], &digest);
    if (!other) continue;
    const bool together = digest.started == other->started || digest.started + 1 < other->ended;
    // A script can run two checks within a second, but a machine cannot run two validations.
    const bool is_copy = digest.id.empty() ? base_name(digest.file) == base_name(other->file)
                                           : digest.id == other->id;
    const bool both_validate = digest.node.validated && !is_copy;
    if (together && (both_validate || !named || !file_names_host(*other))) return true;
  }
  return false;
}

// Of two figures of which neither is the later, the slower stands. `sources` has, for each of the
// node's figures, the document by whose numbers its device is named.
void add_figures(Node& node, std::vector<const Digest*>& sources, const Digest& next, bool later) {
  std::map<std::pair<const Metric*, std::string>, std::vector<std::size_t>> places;
  for (std::size_t i = node.figures.size(); i-- > 0;) {
    const auto device = target_in(next, *sources[i], *node.figures[i].device);
    if (device) places[{node.figures[i].metric, *device}].push_back(i);
  }
  for (const Figure& figure : next.node.figures) {
    // A CPU with two kinds of core has two figures of one metric, which come in the same order.
    std::vector<std::size_t>& unmatched = places[{figure.metric, *figure.device}];
    if (unmatched.empty()) {
      node.figures.push_back(figure);
      sources.push_back(&next);
      continue;
    }
    Figure& kept = node.figures[unmatched.back()];
    const Digest*& source = sources[unmatched.back()];
    unmatched.pop_back();
    const std::string* device = kept.device;
    if (later ? supersedes(figure, kept) : figure.speed() < kept.speed()) kept = figure;
    // The document that shows more GPUs is the likelier to number them as the host does.
    if (gpus_shown(next) >= gpus_shown(*source)) source = &next;
    kept.device = source == &next ? figure.device : device;
  }
}

void put_first(std::vector<Standing>& all, std::vector<Standing>& newer) {
  all.insert(all.begin(), std::make_move_iterator(newer.begin()),
             std::make_move_iterator(newer.end()));
}

// A benchmark of chosen GPUs shows how many there are at least.
void add_inferred(Facts& facts, const Facts& newer) {
  for (const auto& [key, value] : newer) {
    std::string& kept = facts[key];
    if (key != "gpu.count" || natural_less(kept, value)) kept = value;
  }
}

// Each document's findings are held against those that are strictly later.
void clear_findings(std::vector<Digest>& digests) {
  for (auto earlier = digests.begin(); earlier != digests.end(); ++earlier) {
    Node& node = earlier->node;
    for (auto later = digests.rbegin(); place_in_time(*later) > place_in_time(*earlier); ++later) {
      if (node.findings.empty() && node.unproven.empty()) break;
      if (!is_in_the_future(later->started)) clear_retested(*earlier, *later);
    }
  }
}

void explain_lack_of_tests(Node& node, const std::vector<Digest>& digests, const Expiry& expiry) {
  const auto tested = std::find_if(digests.rbegin(), digests.rend(),
                                   [](const Digest& digest) { return digest.untested.empty(); });
  const char* const fix = "Run `warpt validate` on it.";
  if (tested == digests.rend()) return leave_unproven(node, digests.back().untested, fix);
  if (tested->started >= expiry.stale_before) {
    return leave_unproven(node, "it has not been tested since a run that it did not finish", fix);
  }
  leave_unproven(
      node,
      tested->started == 0
          ? "its document does not say when it was tested"
          : fmt::format("it was last tested on {:.10}, long before the rest of the fleet",
                        tested->node.timestamp),
      fix);
}

}  // namespace

bool is_set_aside(const Digest& digest) {
  const std::string folder = std::string(kEarlierFolder) + "/";
  return digest.file.starts_with(folder) || contains(digest.file, "/" + folder);
}

double stale_before(std::vector<double> last_tested) {
  if (last_tested.empty()) return 0;
  std::ranges::sort(last_tested, std::greater());
  const auto many =
      static_cast<std::size_t>(kConvincingShare * static_cast<double>(last_tested.size() - 1));
  const double behind_many = last_tested[many] - kBehindManySeconds;
  return std::max(behind_many, last_tested.front() - kBehindOneSeconds);
}

Node merge_documents(std::vector<Digest> digests, const Expiry& expiry, Pools& pools) {
  std::ranges::stable_sort(digests, {}, place_in_time);
  const bool several = digests.size() > 1 && may_be_several_hosts(digests);
  if (!several) {
    follow_replacements(digests);
    clear_findings(digests);
  }
  std::vector<const Digest*> sources;
  Node node{.name = digests.front().node.name};
  Facts facts, inferred;
  for (std::size_t i = 0; i < digests.size(); ++i) {
    Digest& digest = digests[i];
    Node& next = digest.node;
    const bool misdated = is_in_the_future(digest.started);
    if (node.figures.empty()) {
      node.figures = std::move(next.figures);
      sources.assign(node.figures.size(), &digest);
    } else {
      add_figures(node, sources, digest,
                  !several && !misdated && place_in_time(digest) > place_in_time(digests[i - 1]));
    }
    if (place_in_time(digest) < place_in_time(digests.back())) {
      for (Standing& standing : next.findings) standing.file = digest.file;
    }
    put_first(node.findings, next.findings);
    Facts others = *next.facts;
    if (!misdated) std::swap(facts, others);
    facts.merge(others);
    add_inferred(inferred, *digest.inferred_facts);
    if (next.gpus_fitted && !(misdated && node.gpus_fitted)) node.gpus_fitted = next.gpus_fitted;
    if (!next.timestamp.empty()) node.timestamp = next.timestamp;
    if (digest.started < expiry.stale_before || digest.started < expiry.unanswered_at) continue;
    if (misdated && expiry.unanswered_at >= 0) continue;
    put_first(node.unproven, next.unproven);
    std::ranges::copy(next.tests, std::back_inserter(node.tests));
    node.validated = node.validated || next.validated;
  }
  facts.merge(inferred);
  node.facts = pools.facts.keep(facts);
  if (node.tests.empty()) explain_lack_of_tests(node, digests, expiry);
  if (several) {
    leave_unproven(
        node,
        fmt::format("{} documents carry this name, and may be of different machines",
                    digests.size()),
        "If they are, give --names-from-files. If not, put its name in the files' names.");
  }
  return node;
}

Node merge_at_worst(std::vector<Digest> digests, Pools& pools) {
  std::ranges::stable_sort(digests, {}, place_in_time);
  Node node = digests.front().node;
  Facts facts = *node.facts;
  std::vector<const Digest*> sources(node.figures.size(), &digests.front());
  for (Digest& digest : digests | std::views::drop(1)) {
    add_figures(node, sources, digest, false);
    put_first(node.findings, digest.node.findings);
    std::ranges::copy(digest.node.tests, std::back_inserter(node.tests));
    if (!node.gpus_fitted) node.gpus_fitted = digest.node.gpus_fitted;
    for (const auto& [key, value] : *digest.node.facts) {
      std::string& kept = facts.try_emplace(key, value).first->second;
      if (counted_part(key) && count_in(value) && count_in(value) < count_in(kept)) kept = value;
    }
  }
  for (const Digest& digest : digests) facts.merge(Facts(*digest.inferred_facts));
  node.facts = pools.facts.keep(facts);
  return node;
}

void leave_unproven(Node& node, std::string reason, std::string fix) {
  node.unproven.insert(node.unproven.begin(), Standing{{.target = "machine",
                                                        .status = Status::warn,
                                                        .summary = std::move(reason),
                                                        .fix = std::move(fix)}});
}

}  // namespace warpt::fleet
