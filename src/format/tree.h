#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "core/shape.h"

// Records as JSON trees. Slow to compile: include it only where a tree is really needed.
namespace warpt::format {

using Tree = nlohmann::ordered_json;

inline constexpr int kDeepestNesting = 64;

// An empty object with room for that many. One that grows copies all that it holds, since its keys
// are constant.
Tree object_for(std::size_t members);

// Every string in the result is valid UTF-8.
Tree to_tree(RecordView record);

// Throws UsageError if the text is not JSON or nests deeper than kDeepestNesting.
Tree parse_tree(std::string_view json);

void from_tree(const Tree& tree, void* record, const Shape& shape);

template <Record T>
T from_tree(const Tree& tree) {
  T record;
  from_tree(tree, &record, shape_of<T>());
  return record;
}

}  // namespace warpt::format
