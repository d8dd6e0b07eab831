#pragma once

#include <string>
#include <vector>

#include "features/fleet/digest.h"

// From each host's documents to what they show together.
namespace warpt::fleet {

// Where `fleet run` moves the documents of an earlier run, within its folder.
inline constexpr const char* kEarlierFolder = "earlier";

// Whether `fleet run` has moved it out of a later run's way.
bool is_set_aside(const Digest& digest);

// What ends the worth of a host's older documents. They can still count against it.
struct Expiry {
  // Those from before this time are too old to stand beside the rest of the fleet's.
  double stale_before = 0;
  // A run that began at this time got no document from it. Negative if there was no such run.
  double unanswered_at = -1;
};

// The `stale_before` of a fleet whose hosts were last tested at those times.
double stale_before(std::vector<double> last_tested);

// There is at least one document, and all carry one host's name.
Node merge_documents(std::vector<Digest> digests, const Expiry& expiry, Pools& pools);

// Every failure that any of them has, with the slowest of each figure and the fewest of each part.
Node merge_at_worst(std::vector<Digest> digests, Pools& pools);

// Adds a reason that no test can take away.
void leave_unproven(Node& node, std::string reason, std::string fix);

}  // namespace warpt::fleet
