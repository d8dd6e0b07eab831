// The part of Redactor that walks JSON.
#include <algorithm>
#include <functional>

#include "core/error.h"
#include "core/secrets.h"
#include "core/text.h"
#include "features/redact/redactor.h"
#include "format/tree.h"
#include "probes/storage/filesystem_types.h"

namespace warpt {
namespace {

using format::Tree;
using Visit = std::function<std::string(std::string_view name, const std::string& value)>;

std::string visit_json(std::string_view name, const std::string& json, const Visit& visit);

// The name by which an object's member is judged. An absence is not the value that it is filed
// under, and a member with a plain name, as in "wwn": {"id": 1}, is part of what holds it.
std::string_view name_within(std::string_view outer, std::string_view key) {
  if (outer == "absent" || key == "absent") return "absent";
  const bool handed_down = role_of(outer) == Role::identifier || role_of(outer) == Role::version;
  return role_of(key) == Role::plain && handed_down ? outer : key;
}

void visit_tree(std::string_view name, Tree& tree, const Visit& visit) {
  if (tree.is_string()) {
    const auto& text = tree.get_ref<const std::string&>();
    // A tool's output may be JSON in its turn.
    const bool nested = name == "output" && (text.starts_with('{') || text.starts_with('['));
    tree = nested ? visit_json("tool", text, visit) : visit(name, text);
  } else if (tree.is_number_integer() && role_of(name) == Role::identifier) {
    if (visit(name, tree.dump()) != tree.dump()) tree = 0;
  } else if (tree.is_array()) {
    for (Tree& item : tree) visit_tree(name, item, visit);
  } else if (tree.is_object()) {
    // The id of a document or a finding says nothing about the machine.
    const bool own_id = tree.contains("schema") || tree.contains("summary");
    Tree visited = format::object_for(tree.size());
    for (const auto& item : tree.items()) {
      const std::string& key = item.key();
      if (key != "id" || !own_id) visit_tree(name_within(name, key), item.value(), visit);
      // The keys of a map may be identifiers; those of a record hardly ever hold a digit or a
      // slash.
      const bool is_data = key.find_first_of("0123456789/") != key.npos;
      visited[is_data ? visit("key", key) : key] = std::move(item.value());
    }
    tree = std::move(visited);
  }
}

std::string visit_json(std::string_view name, const std::string& json, const Visit& visit) {
  Tree tree;
  try {
    tree = format::parse_tree(json);
  } catch (const UsageError&) {
    return visit("text", json);
  }
  visit_tree(name, tree, visit);
  return tree.dump(-1, ' ', false, Tree::error_handler_t::replace);
}

std::string text_of(const Tree& record, const char* key) {
  return record.contains(key) && record[key].is_string() ? record[key].get<std::string>() : "";
}

// A storage run gives only its file system's family, such as "Lustre" or "S3".
std::string type_of_mount(const Tree& mount) {
  const std::string family = text_of(mount, "family"), type = lower(family);
  if (mount.contains("type")) return text_of(mount, "type");
  const auto known = probes::recognise({.type = type});
  return type != family && known && known->kind == probes::FilesystemKind::local ? "fuse.s3fs"
                                                                                 : type;
}

void redact_mount_record(Tree& record, Redactor& redactor) {
  probes::Mount mount{.source = text_of(record, "source"), .type = type_of_mount(record)};
  for (const Tree& option : record.value("options", Tree::array())) {
    if (option.is_string()) mount.mount_options.push_back(option.get<std::string>());
  }
  redactor.redact_mount(mount);
  record["source"] = mount.source;
  if (record.contains("options")) record["options"] = mount.mount_options;
}

// A saved finding may quote a log line, or "FAMILY from SOURCE, OPTIONS", with secrets in it.
std::string redacted_evidence(const std::string& id, const std::string& line, Redactor& redactor) {
  if (id.starts_with("kernel.")) return without_secrets(line);
  const std::size_t from = line.find(" from ");
  if (!id.starts_with("storage.") || from == line.npos) return line;
  const std::string lead = line.substr(0, from + 6), rest = line.substr(lead.size());
  const std::string source = rest.substr(0, rest.find(", "));
  if (source.find_first_of(":@=/") == source.npos) return line;
  Tree mount{{"source", source}, {"family", line.substr(0, from)}};
  if (source != rest)
    mount["options"] = split(std::string_view(rest).substr(source.size() + 2), ',');
  redact_mount_record(mount, redactor);
  const auto options = mount.value("options", std::vector<std::string>());
  return lead + text_of(mount, "source") + (options.empty() ? "" : ", " + join(options, ","));
}

// A profile's figure is named by its command line, and its fingerprint holds a checksum of that.
// A storage run's fingerprint holds its bucket or mount point.
void redact_figure(Tree& figure, Redactor& redactor) {
  const std::string fingerprint = text_of(figure, "fingerprint"), name = text_of(figure, "name");
  const bool of_profile = fingerprint.starts_with("profile/");
  std::vector<std::string> parts;
  for (const std::string_view part : split(fingerprint, '/')) {
    const auto leads = {"s3-", "az-", "gs-", "home-", "users-", "media-"};
    const bool is_place =
        std::ranges::any_of(leads, [part](auto lead) { return part.starts_with(lead); });
    const bool is_checksum = of_profile && parts.size() == 2 && part.size() == 8;
    parts.push_back(is_place || is_checksum ? redactor.name_stand_in("name", part)
                                            : std::string(part));
  }
  figure["fingerprint"] = join(parts, "/");
  if (const auto command = words(name); of_profile && !command.empty())
    figure["name"] = join(redactor.command_stand_in({command.begin(), command.end()}), " ");
}

// Redacts the records that are known by their keys. `key` is that of the tree itself.
void redact_records(std::string_view key, Tree& tree, Redactor& redactor) {
  if (tree.is_array()) {
    for (Tree& item : tree) redact_records(key, item, redactor);
  }
  if (!tree.is_object() || key == "absent") return;
  if (tree.contains("mount_point") && tree.contains("source")) redact_mount_record(tree, redactor);
  if (!text_of(tree, "fingerprint").empty()) redact_figure(tree, redactor);
  if (const std::string name = text_of(tree, "name"); tree.contains("pid") && !name.empty())
    tree["name"] = name.starts_with('/') ? program_name(name) : first_word(name);
  if (tree.contains("evidence") && tree["evidence"].is_array()) {
    for (Tree& line : tree["evidence"]) {
      if (!line.is_string()) continue;
      const auto plain = line.get<std::string>();
      const std::string hidden = redacted_evidence(text_of(tree, "id"), plain, redactor);
      redactor.learn_phrase(plain, hidden);
      line = hidden;
    }
  }
  for (const auto& item : tree.items()) redact_records(item.key(), item.value(), redactor);
}

std::string with_records_redacted(const std::string& json, Redactor& redactor) {
  try {
    Tree tree = format::parse_tree(with_command_changed(
        json, [&](const CommandLine& command) { return redactor.command_stand_in(command); }));
    redact_records("", tree, redactor);
    return tree.dump(-1, ' ', false, Tree::error_handler_t::replace);
  } catch (const UsageError&) {
    return json;
  }
}

// Only a variable's name says what its answer is; a tool's last argument does not.
std::string_view name_of_answer(std::string_view key) {
  return key.starts_with("variable ") ? key : "answer";
}

}  // namespace

void Redactor::learn_json(std::string_view name, const std::string& json) {
  visit_json(name_of_answer(name), json, [this](std::string_view key, const std::string& value) {
    learn(key, value);
    return value;
  });
  // What is replaced in a mount's record is then also found in sentences.
  with_records_redacted(json, *this);
}

std::string Redactor::redacted_json(std::string_view name, const std::string& json) {
  return visit_json(
      name_of_answer(name), with_records_redacted(json, *this),
      [this](std::string_view key, const std::string& value) { return redacted(key, value); });
}

}  // namespace warpt
