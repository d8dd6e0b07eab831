#include "features/fleet/folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "documents/placement.h"
#include "documents/timestamp.h"
#include "features/fleet/attendance.h"
#include "features/fleet/host_list.h"
#include "features/fleet/merge.h"
#include "features/fleet/retest.h"
#include "features/fleet/workers.h"
#include "format/format.h"
#include "sys/files.h"

namespace warpt::fleet {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostFiles = 4 * kMostHosts;
constexpr std::size_t kMostFilesNamed = 10;

struct Document {
  // What reports call it, and where it is.
  std::string file, path;
  bool of_baseline = false;
  std::unique_ptr<Digest> digest;
  std::unique_ptr<RunRecord> run;
  std::unique_ptr<PairsRecord> pairs;
  std::string problem;
  double started = 0;
};

std::vector<Document> list_documents(const std::string& folder, const fs::path& prefix,
                                     std::vector<PassedOver>& others) {
  std::vector<Document> documents;
  try {
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      const std::string extension = lower(entry->path().extension().string());
      const std::string file = prefix / entry->path().lexically_relative(folder);
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (extension == ".json") {
        documents.push_back({file, entry->path()});
      } else if (extension == ".yaml" || extension == ".yml" || extension == ".toml") {
        others.push_back({file, "only JSON is read"});
      }
      if (documents.size() > kMostFiles) {
        throw UsageError(fmt::format("'{}' holds more than {} documents", folder, kMostFiles));
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw UsageError("cannot read the folder '" + folder + "': " + error.code().message());
  }
  std::ranges::sort(documents, natural_less, &Document::file);
  return documents;
}

// One folder may lie within another, as a retest's within its baseline.
std::vector<Document> list_folders(const FolderOptions& options, std::vector<PassedOver>& others) {
  if (options.paths.size() + options.baselines.size() == 1)
    return list_documents(options.paths.front(), "", others);
  std::vector<Document> all;
  std::set<fs::path> listed;
  for (const auto* folders : {&options.paths, &options.baselines}) {
    for (const std::string& folder : *folders) {
      std::vector<Document> documents = list_documents(folder, folder, others);
      if (documents.empty()) throw UsageError("'" + folder + "' holds no document");
      const fs::path real = fs::canonical(folder);
      for (Document& document : documents) {
        document.of_baseline = folders == &options.baselines;
        if (listed.insert(real / fs::path(document.path).lexically_relative(folder)).second)
          all.push_back(std::move(document));
      }
    }
  }
  return all;
}

void read_document(format::BulkReader& reader, Pools& pools, Document& document) {
  const std::string& path = document.path;
  reader.load(path, kLargestDocument);
  const auto opening = reader.as<Opening>();
  const DocumentKind& kind = opening.kind();
  document.started = time_of(opening.timestamp).value_or(0);
  if (is_kind<RunRecord>(kind)) {
    document.run = std::make_unique<RunRecord>(reader.as<RunRecord>());
  } else if (is_kind<PairsRecord>(kind)) {
    document.pairs = std::make_unique<PairsRecord>(
        format::from_json<PairsRecord>(sys::read_user_file(path, kLargestDocument)));
  } else if (!is_kind<FleetReport>(kind) && !is_kind<Placement>(kind)) {
    document.digest = std::make_unique<Digest>(digest(reader, opening, pools));
    document.digest->file = document.file;
  }
}

void read_documents(std::vector<Document>& documents, Pools& pools, const Progress& progress) {
  std::deque<format::BulkReader> readers;
  while (readers.size() < workers_to_compute()) readers.emplace_back(unused_keys());
  share_out(documents.size(), readers.size(), [&](std::size_t item, std::size_t worker) {
    Document& document = documents[item];
    if (worker == 0) progress.report(static_cast<double>(item) / documents.size(), "reading");
    try {
      read_document(readers[worker], pools, document);
    } catch (const UsageError& error) {
      document.problem = error.what();
    }
  });
}

std::string stem_of(const std::string& file) { return fs::path(file).stem().string(); }

// Slurm knows a node by the name that it was asked for, which need not be what it calls itself.
std::string name_for(const Digest& digest, const Attendance& attendance, bool from_file) {
  const std::string& own = digest.node.name;
  std::string stem = stem_of(digest.file);
  if (from_file || attendance.expects(stem) || !is_host_name(own)) return stem;
  const std::string short_name = own.substr(0, own.find('.'));
  if (attendance.expects(own)) return own;
  return attendance.expects(short_name) ? short_name : attendance.full_name_of(own).value_or(own);
}

using Digests = Map<std::vector<Digest>>;

// A later test clears a host of what an earlier one over the same kind of link found.
void add_pairs(std::vector<const PairsRecord*> records, Digests& digests, Folder& folder) {
  std::ranges::stable_sort(records, {}, [](const PairsRecord* r) { return r->header.timestamp; });
  const Tests* tests = folder.pools->tests.keep({.passed = {{kSpeedTest, "network"}}});
  std::map<std::pair<std::string, int>, std::vector<Outlier>> outliers, suspects;
  std::set<std::string> unpaired;
  for (const PairsRecord* record : records) {
    const int test = record->collective ? 2 : std::ranges::count(record->options, "--rdma") > 0;
    if (record->collective && (!record->interrupted || !folder.collective))
      folder.collective = *record;
    const double started = time_of(record->header.timestamp).value_or(0);
    std::set<std::string> doubted;
    for (const Outlier& found : record->suspects) doubted.insert(found.host);
    for (const Attempt& attempt : record->hosts) {
      if (attempt.outcome != Outcome::answered) {
        unpaired.insert(attempt.host);
        continue;
      }
      unpaired.erase(attempt.host);
      digests[attempt.host].push_back(
          {.node = {.name = attempt.host, .tests = {tests}}, .started = started});
      // One pair has no other to be judged by.
      if (record->pairs.size() < 2 || record->interrupted || is_in_the_future(started)) continue;
      suspects.erase({attempt.host, test});
      if (!doubted.contains(attempt.host)) outliers.erase({attempt.host, test});
    }
    for (const Outlier& found : record->outliers) outliers[{found.host, test}].push_back(found);
    std::ranges::copy(record->outliers, back_inserter(folder.all_pair_outliers));
    for (const Outlier& found : record->suspects) suspects[{found.host, test}].push_back(found);
  }
  for (const auto& entry : outliers)
    std::ranges::copy(entry.second, back_inserter(folder.pair_outliers));
  for (const auto& entry : suspects)
    std::ranges::copy(entry.second, back_inserter(folder.pair_suspects));
  if (unpaired.empty()) return;
  folder.notes.push_back(
      "Not tested in a pair: " + compress_hosts({unpaired.begin(), unpaired.end()}) + ".");
}

void note_future_dates(const std::vector<Document>& documents, Folder& folder) {
  std::vector<std::string> files;
  for (const Document& document : documents) {
    if (is_in_the_future(document.started)) files.push_back(document.file);
  }
  if (files.empty()) return;
  if (files.size() > kMostFilesNamed) {
    files[kMostFilesNamed - 1] = fmt::format("{} more", files.size() - kMostFilesNamed + 1);
    files.resize(kMostFilesNamed);
  }
  folder.notes.push_back(
      "These documents are dated in the future, so they clear no failure: " + join(files) +
      ". Compare the clocks, then test again and remove such files.");
}

double oldest_that_counts(const Digests& digests) {
  std::vector<double> last_tested;
  for (const auto& [host, own] : digests) {
    double last = 0;
    for (const Digest& digest : own) {
      // A host whose clock is far ahead must not outdate the others.
      if (is_in_the_future(digest.started)) continue;
      if (digest.untested.empty()) last = std::max(last, digest.started);
    }
    if (last > 0) last_tested.push_back(last);
  }
  return stale_before(std::move(last_tested));
}

// `unread` has, by its stem, each file that could not be used.
void add_nodes(Digests digests, const Attendance& attendance, const Map<PassedOver>& unread,
               Folder& folder) {
  const double stale = oldest_that_counts(digests);
  for (const std::string& host : attendance.hosts()) digests.try_emplace(host);
  folder.nodes.reserve(digests.size());
  for (auto& [host, own] : digests) {
    std::optional<Attempt> absence = attendance.absence_of(host, own);
    const auto broken = unread.find(host);
    if (absence && broken != unread.end()) {
      absence = {host, Outcome::error, broken->second.file + ": " + broken->second.reason};
    }
    if (absence) folder.missing.push_back(*absence);
    if (own.empty()) continue;
    const Expiry expiry{.stale_before = stale, .unanswered_at = attendance.unanswered_at(host)};
    if (own.size() > 1) folder.at_worst[host] = merge_at_worst(own, *folder.pools);
    Node& node = folder.nodes.emplace_back(merge_documents(std::move(own), expiry, *folder.pools));
    node.missing = absence.has_value();
    node.once_missing = expiry.unanswered_at >= 0;
    if (broken != unread.end()) {
      leave_unproven(node, broken->second.file + " was passed over: " + broken->second.reason,
                     "Test it again, or remove that file.");
    }
  }
  std::ranges::stable_sort(folder.nodes, natural_less, &Node::name);
  std::ranges::stable_sort(folder.missing, natural_less, &Attempt::host);
}

void add_hosts_tried(const Document& document, std::set<std::string>& hosts) {
  if (!document.run && !document.pairs) return;
  for (const Attempt& attempt : document.run ? document.run->hosts : document.pairs->hosts)
    hosts.insert(attempt.host);
}

void set_baseline_aside(const std::set<std::string>& judged, Folder& folder) {
  for (Node& node : folder.nodes) node.of_baseline = !judged.contains(node.name);
  std::erase_if(folder.missing, [&](const Attempt& one) { return !judged.contains(one.host); });
  const auto is_judged = [&judged](const Attempt& one) { return judged.contains(one.host); };
  if (folder.collective && !std::ranges::all_of(folder.collective->hosts, is_judged))
    folder.collective.reset();
}

}  // namespace

Folder read_folder(const FolderOptions& options, const Progress& progress) {
  Folder folder;
  std::vector<Document> documents = list_folders(options, folder.passed_over);
  read_documents(documents, *folder.pools, progress);
  note_future_dates(documents, folder);

  Attendance attendance(options.expected);
  std::vector<const PairsRecord*> pairs;
  Map<PassedOver> unread;
  for (const Document& document : documents) {
    if (document.run) attendance.add(*document.run, document.file);
    if (document.pairs) {
      attendance.add(*document.pairs);
      pairs.push_back(document.pairs.get());
    }
    if (document.problem.empty()) continue;
    folder.passed_over.push_back({document.file, document.problem});
    unread[stem_of(document.file)] = folder.passed_over.back();
  }
  Digests digests;
  std::set<std::string> judged(options.expected.begin(), options.expected.end());
  for (Document& document : documents) {
    if (!document.of_baseline) add_hosts_tried(document, judged);
    if (!document.digest) continue;
    const std::unique_ptr<Digest> digest = std::move(document.digest);
    digest->node.name = name_for(*digest, attendance, options.names_from_files);
    digest->of_baseline = document.of_baseline;
    std::vector<Digest>& own = digests[digest->node.name];
    if (!document.of_baseline) judged.insert(digest->node.name);
    own.push_back(std::move(*digest));
    ++folder.documents;
  }
  add_pairs(std::move(pairs), digests, folder);
  add_nodes(std::move(digests), attendance, unread, folder);
  if (!options.baselines.empty()) set_baseline_aside(judged, folder);

  if (std::ranges::all_of(folder.nodes, &Node::of_baseline) && folder.missing.empty()) {
    const auto& broken = folder.passed_over;
    throw UsageError("'" + options.paths.front() + "' holds no document that can be used",
                     broken.empty() ? "fill it with `warpt fleet run`, or `warpt validate -o FILE`"
                                    : broken[0].file + ": " + broken[0].reason);
  }
  return folder;
}

}  // namespace warpt::fleet
