#include <algorithm>

#include "core/unicode.h"
#include "format/format.h"
#include "format/tree.h"

namespace warpt::format {
namespace {

Tree value_tree(const void* value, const Shape& shape) {
  if (shape.kind == Shape::Kind::record) return to_tree({value, shape});
  if (shape.kind == Shape::Kind::list) {
    Tree list = Tree::array();
    for (const auto& [key, item] : shape.children(value)) {
      list.push_back(value_tree(item, shape.element()));
    }
    return list;
  }
  if (shape.kind == Shape::Kind::map) {
    const Shape::Children children = shape.children(value);
    Tree map = object_for(children.size());
    for (const auto& [key, item] : children) {
      map[valid_utf8(key)] = value_tree(item, shape.element());
    }
    return map;
  }
  const Scalar scalar = shape.get(value);
  if (const auto* text = std::get_if<std::string>(&scalar)) return valid_utf8(*text);
  return std::visit([](const auto& held) { return Tree(held); }, scalar);
}

}  // namespace

Tree object_for(std::size_t members) {
  Tree object = Tree::object();
  object.get_ref<Tree::object_t&>().reserve(members);
  return object;
}

Tree to_tree(RecordView record) {
  const std::vector<Member> members = members_of(record);
  const std::size_t missing = std::ranges::count(members, nullptr, &Member::value);
  Tree tree = object_for(members.size() + (missing > 0 ? 1 : 0)), absent = object_for(missing);
  for (const Member& member : members) {
    const std::string key(member.field->key);
    tree[key] = member.value ? value_tree(member.value, *member.shape) : Tree();
    if (!member.value) {
      absent[key] = {{"reason", name_of(member.absence.reason)},
                     {"detail", valid_utf8(member.absence.detail)}};
    }
  }
  if (!absent.empty()) tree["absent"] = std::move(absent);
  return tree;
}

std::string to_json(RecordView record) { return to_tree(record).dump(2) + "\n"; }

std::string to_compact_json(RecordView record) { return to_tree(record).dump(); }

}  // namespace warpt::format
