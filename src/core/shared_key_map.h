#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/shape.h"

namespace warpt {

// A field that is written and read as a Map is. Thousands of them can share one copy of their keys,
// and then take a fifth of a Map's memory.
template <class T>
struct SharedKeyMap {
  using Key = std::shared_ptr<const std::string>;

  // In the order in which they are written.
  std::vector<std::pair<Key, T>> entries;

  T value_or(std::string_view key, T fallback) const {
    for (const auto& [own, value] : entries) {
      if (*own == key) return value;
    }
    return fallback;
  }

  static const Shape& warpt_shape() {
    static const Shape& shape = detail::new_shape([](Shape& it) {
      it.kind = Shape::Kind::map;
      it.element = shape_of<T>;
      it.children = [](const void* map) {
        Shape::Children children;
        for (const auto& [key, value] : detail::as<SharedKeyMap>(map).entries)
          children.emplace_back(*key, &value);
        return children;
      };
      it.add = [](void* map, std::string_view key) -> void* {
        auto& all = detail::as<SharedKeyMap>(map).entries;
        return &all.emplace_back(std::make_shared<std::string>(key), T()).second;
      };
    });
    return shape;
  }
};

}  // namespace warpt
