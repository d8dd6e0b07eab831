#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace warpt {

using KnownWords = std::set<std::string, std::less<>>;
template <class T>
using KnownWordsWith = std::map<std::string, T, std::less<>>;

// The entries whose words stand anywhere in `text`. A cluster has too many names and serial numbers
// to search the text for each, so each place in the text is looked up among them.
template <class Known>
Known found_in(std::string_view text, const Known& known) {
  const auto word_of = [](const auto& entry) -> std::string_view {
    if constexpr (std::same_as<Known, KnownWords>)
      return entry;
    else
      return entry.first;
  };
  Known found;
  for (; !text.empty() && !known.empty(); text.remove_prefix(1)) {
    // Any word that opens `start` also opens the last word that does not sort after it.
    for (std::string_view start = text; !start.empty();) {
      auto entry = known.upper_bound(start);
      if (entry == known.begin()) break;
      const std::string_view word = word_of(*--entry);
      start = {start.begin(), std::ranges::mismatch(start, word).in1};
      if (start != word || word.empty()) continue;
      found.insert(*entry);
      start.remove_suffix(1);
    }
  }
  return found;
}

}  // namespace warpt
