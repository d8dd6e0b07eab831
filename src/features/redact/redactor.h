#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/record.h"
#include "features/redact/command_line.h"
#include "features/redact/identifiers.h"
#include "features/redact/known_words.h"
#include "probes/mounts.h"
#include "sys/root.h"

namespace warpt {

// Replaces serial numbers, UUIDs, addresses, the names of hosts, users and buckets, and commands'
// arguments with numbered stand-ins. Equal values
// get equal stand-ins, and hexadecimal ones keep their form, so that a redacted recording still
// parses and its devices can still be matched. It must learn a serial number or host name before it
// can find it in other text; as a Root's observer it learns from all that the probes read.
class Redactor : public sys::RootObserver {
 public:
  // `name` is the value's key, or the path of the file that held it.
  void learn(std::string_view name, std::string_view value);
  void learn_json(std::string_view name, const std::string& json);
  // The machine's name and, if it is the live one, its user's.
  void learn_identity(const sys::Root& root);

  std::string redacted(std::string_view name, std::string_view value);
  std::string redacted_json(std::string_view name, const std::string& json);
  // Leaves host names alone where the kernel chose the names: node1 is also a NUMA node.
  std::string redacted_path(std::string_view path, bool named_by_kernel);

  // For the parts of a document that are known by their place in it.
  void redact_mount(probes::Mount& mount);
  CommandLine command_stand_in(const CommandLine& command);
  std::string name_stand_in(std::string_view kind, std::string_view name);
  // So that a screen, which is drawn from the plain record, gets the same replacement.
  void learn_phrase(const std::string& phrase, const std::string& stand_in);

  void file_read(const std::string& path, const Reading<std::string>& content) override;
  void answer_given(const std::string& key, const std::string& json) override;

 private:
  struct Replacement {
    std::size_t start, size;
    std::string text;
  };

  void learn_host(std::string_view name, bool own);
  void learn_identifier(std::string_view value);
  void learn_name(std::string_view kind, std::string_view name);
  void learn_names(std::string_view name, std::string_view value);
  void learn_groups(std::string_view path);
  void learn_homes(std::string_view text);
  void learn_urls(std::string_view text);
  std::string without_phrases(std::string text) const;
  std::string address_stand_in(std::string_view address, bool learn_folders);
  std::string replaced(std::string_view text, Role role, bool with_hosts);
  void find_names(std::string_view lowered, std::vector<Replacement>& found);
  void find_hosts(std::string_view lowered, std::vector<Replacement>& found);
  void find_abbreviations(std::string_view lowered, std::vector<Replacement>& found);
  std::string identifier_stand_in(std::string_view value);
  std::string host_stand_in(std::string_view name);
  std::size_t number_of(const std::string& value);

  std::recursive_mutex mutex_;
  std::string own_host_;
  // All in lower case. A host maps to whether it is replaced even where it is not used as one.
  KnownWordsWith<bool> hosts_;
  KnownWords identifiers_;
  // Version numbers that look like IPv4 addresses.
  KnownWords versions_;
  // Users and buckets, which are replaced wherever they stand as names.
  KnownWords names_;
  // By the name, by a path's end such as "/home/alice", and by a whole source, option or URL.
  KnownWordsWith<std::string> name_stand_ins_, homes_, phrases_;
  Map<std::size_t> numbers_, host_numbers_, command_numbers_;
};

bool is_named_by_kernel(std::string_view path);

// Whether a value is, or holds, what a Redactor writes in place of an identifier.
bool is_stand_in(std::string_view value);

}  // namespace warpt
