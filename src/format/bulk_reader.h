#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/shape.h"

namespace warpt::format {

// For a few keys out of each of thousands of large JSON documents, which from_json would take
// minutes over. It checks all of the syntax, but keeps no reason for a null, and a name that an
// enum lacks leaves its field as it was. One reader serves one thread.
class BulkReader {
 public:
  // Keys in `ignored` are passed over at any depth, and one such as Fan.label in that record only.
  explicit BulkReader(std::vector<std::string> ignored = {});
  ~BulkReader();

  // Throws UsageError.
  void parse(std::string_view json);
  void load(const std::string& path, std::size_t limit);

  // Of the latest document. Throws UsageError for a value of the wrong type.
  template <Record T>
  T as() const {
    T record;
    fill(&record, shape_of<T>());
    return record;
  }

 private:
  void fill(void* record, const Shape& shape) const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpt::format
