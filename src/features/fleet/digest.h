#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "documents/kinds.h"
#include "documents/parts.h"
#include "features/fleet/node.h"
#include "format/bulk_reader.h"

namespace warpt::fleet {

inline constexpr std::size_t kLargestDocument = 64 << 20;

// The keys that say what a document is.
struct Opening {
  WARPT_RECORD(Opening);
  WARPT_FIELD(std::string, schema, "", "");
  WARPT_FIELD(std::string, id, "", "");
  WARPT_FIELD(std::string, warpt_version, "", "");
  WARPT_FIELD(std::string, host, "", "");
  WARPT_FIELD(std::string, timestamp, "", "");
  WARPT_FIELD(std::optional<Status>, status, "", "");
  WARPT_FLATTEN(Completeness, completeness);
  WARPT_FIELD(bool, interrupted, "", "");
  WARPT_FIELD(double, elapsed_seconds, "", "");

  // Throws UsageError if it is not a document of warpt's.
  const DocumentKind& kind() const;
};

template <Record T>
bool is_kind(const DocumentKind& kind) {
  return &kind.shape() == &shape_of<T>();
}

// What is kept of one document.
struct Digest {
  Node node;
  // They stand in for the node's facts where no document has an inventory.
  const Facts* inferred_facts = &kNoFacts;
  // Its path within the folder.
  std::string file;
  bool of_baseline = false;
  std::string id;
  std::string_view kind;
  // Seconds since 1970; 0 if it does not say.
  double started = 0, ended = 0;
  // Why it shows nothing to work, if it does not.
  std::string untested;
  // Each GPU's unique id, by its label, where the document gives one.
  Map<std::string> cards;
  // How many GPUs its inventory has, if it took one.
  std::optional<double> gpus_listed;
  // Seconds since 1970: from when it read the kernel log, and from when that must be read to see
  // its events again. Both are 0 for the whole log.
  double log_since = 0, oldest_event = 0;
};

// Whether that time is further ahead than ordinary clocks differ. Nobody can tell what came before
// a document of such a time, so it clears nothing.
bool is_in_the_future(double time);

// Long parts of documents that neither a verdict nor a comparison uses, for the reader to pass
// over.
std::vector<std::string> unused_keys();

// Throws UsageError if the reader's document does not describe or test a host.
Digest digest(const format::BulkReader& reader, const Opening& opening, Pools& pools);

}  // namespace warpt::fleet
