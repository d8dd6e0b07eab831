#include "features/fleet/groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <utility>

#include "core/text.h"

namespace warpt::fleet {
namespace {

using Nodes = std::vector<const Node*>;

constexpr std::size_t kFewestOfAModel = 3;
constexpr double kLeastShareOfAModel = 0.05;

std::string first_of(const std::string& fact) { return fact.substr(0, fact.find(" + ")); }

// Product, CPU and GPU; empty where unknown.
using Model = std::array<std::string, 3>;

bool could_be(const Model& vague, const Model& known) {
  return vague != known && std::ranges::equal(vague, known, [](const auto& a, const auto& b) {
           return a.empty() || a == b;
         });
}

// Without a product's name, only numbers tell a model without GPUs from hosts that have lost
// theirs.
bool is_a_model(const Model& model, std::size_t hosts, std::size_t others) {
  if (!model[0].empty()) return false;
  return model == Model{} || hosts >= others ||
         (hosts >= kFewestOfAModel && hosts >= kLeastShareOfAModel * (hosts + others));
}

// A host that has lost its GPUs, or their driver, no longer says which they are.
std::map<Model, Nodes> by_model(const std::vector<Node>& nodes) {
  std::map<Model, Nodes> models;
  for (const Node& node : nodes) {
    models[{node.fact("system.product"), node.fact("cpu.model"), first_of(node.fact("gpu.name"))}]
        .push_back(&node);
  }
  for (auto& [model, members] : models) {
    Nodes* home = nullptr;
    for (auto& [other, others] : models) {
      if (others.size() > (home ? home->size() : 0) && could_be(model, other)) home = &others;
    }
    if (!home || is_a_model(model, members.size(), home->size())) continue;
    home->insert(home->end(), members.begin(), members.end());
    members.clear();
  }
  return models;
}

void divide(Group group, const Variant& variant, std::vector<Group>& into) {
  const auto included = [&variant](const Node* node) { return variant.includes(*node); };
  Group own{.name = group.name + "; " + variant.text(),
            .stands_apart = group.stands_apart || variant.explains_speed()};
  std::ranges::copy_if(group.nodes, std::back_inserter(own.nodes), included);
  std::erase_if(group.nodes, included);
  if (!group.nodes.empty()) into.push_back(std::move(group));
  if (!own.nodes.empty()) into.push_back(std::move(own));
}

Map<std::string> usual_facts(const Nodes& nodes) {
  std::map<const Facts*, std::size_t> alike;
  for (const Node* node : nodes) ++alike[node->facts];
  Map<Map<std::size_t>> counts;
  for (const auto& [facts, hosts] : alike) {
    for (const auto& [key, value] : *facts) counts[key][value] += hosts;
  }
  Map<std::string> usual;
  for (const auto& [key, values] : counts) {
    // Of equals, the later version.
    usual[key] =
        std::ranges::max_element(values, [](const auto& a, const auto& b) {
          return a.second != b.second ? a.second < b.second : natural_less(a.first, b.first);
        })->first;
  }
  return usual;
}

std::string model_name(const Model& model) {
  std::vector<std::string> names(model.begin(), model.end());
  std::erase(names, "");
  return names.empty() ? "unknown model" : join(names);
}

bool is_alike_but_for_gpus(const Node& node, const Group& group) {
  return std::ranges::all_of(group.usual, [&node](const auto& usual) {
    const std::string &key = usual.first, &own = node.fact(key);
    if (own.empty() || key.starts_with("gpu.")) return true;
    if (key == "system.product" || key == "cpu.model") return own == usual.second;
    return !counted_part(key) ||
           alike(key, count_in(own).value_or(0), count_in(usual.second).value_or(0));
  });
}

// Hosts without GPUs that are numerous enough to be a model may still have lost them.
void doubt_lack_of_gpus(Group& group, const std::vector<Group>& groups,
                        const std::vector<Variant>& variants) {
  for (const Node* node : group.nodes) {
    const auto explains = [node](const Variant& variant) {
      return variant.explains_count("gpu.count") && variant.includes(*node);
    };
    if (node->fact("gpu.count") != "0" || std::ranges::any_of(variants, explains)) continue;
    if (group.standards.at("gpu.count").most > 0) continue;
    for (const Group& other : groups) {
      const auto gpus = other.standards.find("gpu.count");
      if (gpus == other.standards.end() || gpus->second.usual == 0) continue;
      if (is_alike_but_for_gpus(*node, other)) {
        group.gpus_of_like_hosts.try_emplace(node, gpus->second.usual);
      }
    }
  }
}

}  // namespace

std::vector<Group> group_nodes(const std::vector<Node>& nodes,
                               const std::vector<Variant>& variants) {
  std::vector<Group> groups;
  for (auto& [model, members] : by_model(nodes)) {
    std::ranges::sort(members);
    if (!members.empty()) groups.push_back({model_name(model), std::move(members)});
  }
  for (const Variant& variant : variants) {
    for (Group& group : std::exchange(groups, {})) divide(std::move(group), variant, groups);
  }
  for (Group& group : groups) {
    group.usual = usual_facts(group.nodes);
    for (const CountedPart& part : counted_parts()) {
      const auto standard = standard_of(group.nodes, part);
      if (!standard) continue;
      group.standards[part.key] = *standard;
      group.usual[part.key] = fmt::format("{:g}", standard->usual);
    }
  }
  std::ranges::stable_sort(groups, std::greater(), [](const Group& g) { return g.nodes.size(); });
  for (Group& group : groups) doubt_lack_of_gpus(group, groups, variants);
  return groups;
}

Map<Standard> standards_for(const Node& node, const Group& group) {
  Map<Standard> standards = group.standards;
  const auto gpus = group.gpus_of_like_hosts.find(&node);
  if (gpus != group.gpus_of_like_hosts.end()) {
    standards["gpu.count"] = {.usual = gpus->second, .most = gpus->second, .drains = false};
  }
  return standards;
}

bool has_other_gpus(const Node& node, const Group& group) {
  const auto usual = group.usual.find("gpu.count");
  return usual != group.usual.end() && node.fact("gpu.count") != usual->second;
}

std::vector<Drift> drift_of(const Node& node, const Group& group) {
  std::vector<Drift> found;
  for (const auto& [key, value] : *node.facts) {
    const std::string& usual = group.usual.at(key);
    if (value == usual) continue;
    if (const auto standard = group.standards.find(key); standard != group.standards.end()) {
      const double count = count_in(value).value_or(NAN), full = standard->second.usual;
      if (count < full || alike(key, count, full)) continue;
    }
    found.push_back({.key = key, .value = value, .expected = usual, .hosts = {node.name}});
  }
  return found;
}

}  // namespace warpt::fleet
