#include "features/redact/command_line.h"

#include <algorithm>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/nil_generator.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <optional>
#include <utility>

#include "core/secrets.h"
#include "core/text.h"
#include "format/tree.h"

namespace warpt {
namespace {

// A mark is this, four digits that tell keys apart, eight of the argument, and ">".
constexpr std::string_view kMarkLead = "<hidden-";
constexpr std::size_t kKeyDigits = 4, kArgumentDigits = 8;

constexpr std::string_view kHarmlessWords =
    "- -- all bash bench build check clean eval install python python3 run sh test train true "
    "false";
// The last words of options that take a count or a rate. After any other, a number may be a PIN.
constexpr std::string_view kNumericOptions =
    "b batch count epochs gpus iterations iters j jobs layers len length lr n node nodes np rate "
    "runs size steps t threads warmup workers";
constexpr std::string_view kFileExtensions =
    "c cc cfg cpp csv cu jl js json jsonl md py rb sh toml txt wasm yaml yml";

bool is_number_up_to(std::string_view text, std::size_t digits) {
  return text.size() <= digits && to_real(text) && text == trim(text);
}

// "--batch-size" or "-j", from "--batch-size=8" or "-j8". Empty if the word is no option.
std::string_view option_in(std::string_view word) {
  constexpr std::size_t kLongestOption = 32;
  const bool is_long = word.starts_with("--");
  const std::string_view name = word.substr(0, is_long ? word.find('=') : 2);
  const bool plain = is_long ? name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_") == name.npos
                             : name.starts_with('-') && is_made_of(name.substr(1), "");
  return plain && name.size() <= kLongestOption ? name : "";
}

class Hider {
 public:
  explicit Hider(const HidingKey& key) : key_(key) {}

  // `option` is the one that the value belongs to, if any.
  std::string value(std::string_view text, std::string_view option) {
    if (text.empty() || is_word_of(text, kHarmlessWords) || is_mark(text)) return std::string(text);
    const bool counts = is_word_of(option.substr(option.find_last_of("-_") + 1), kNumericOptions);
    if (is_number_up_to(text, counts ? 12 : option.empty() ? 5 : 0)) return std::string(text);
    const std::size_t slash = text.rfind('/');
    const std::string_view file = text.substr(slash + 1);
    const bool is_file = is_made_of(file, "._-") && contains(file, ".") &&
                         is_word_of(file.substr(file.rfind('.') + 1), kFileExtensions) &&
                         without_random_words(file) == file;
    const std::string_view folder = text.substr(0, slash);
    if (!is_file) return mark(text);
    if (slash == text.npos || folder == "." || is_mark(folder)) return std::string(text);
    return is_made_of(folder, "/._-") ? mark(folder) + "/" + std::string(file) : mark(text);
  }

  std::string lead() { return std::string(kMarkLead) + digest("").substr(0, kKeyDigits); }

 private:
  static bool is_mark(std::string_view text) {
    return (text.starts_with(kMarkLead) || text.starts_with("<redacted-")) && text.ends_with('>') &&
           is_made_of(text.substr(1, text.size() - 2), "-");
  }

  std::string mark(std::string_view text) {
    return lead() + digest(text).substr(0, kArgumentDigits) + ">";
  }

  std::string digest(std::string_view text) {
    if (!secret_) secret_ = key_();
    const boost::uuids::name_generator_sha1 sha1(boost::uuids::nil_uuid());
    return to_string(sha1(*secret_ + "\n" + std::string(text)));
  }

  const HidingKey& key_;
  std::optional<std::string> secret_;
};

format::Tree* command_in(format::Tree& document) {
  for (const char* place : {"/command/arguments", "/job/command"}) {
    const format::Tree::json_pointer pointer(place);
    if (!document.contains(pointer)) continue;
    format::Tree& found = document[pointer];
    const auto is_text = [](const format::Tree& word) { return word.is_string(); };
    if (found.is_array() && !found.empty() && std::all_of(found.begin(), found.end(), is_text))
      return &found;
  }
  return nullptr;
}

}  // namespace

CommandLine with_arguments_hidden(const CommandLine& command, const HidingKey& key) {
  Hider hider(key);
  CommandLine kept;
  std::string_view before;
  for (const std::string_view word : command) {
    if (kept.empty()) {
      kept.push_back(first_word(word));
    } else if (const std::string_view option = option_in(word); !option.empty()) {
      const std::size_t value = option.size() + word.substr(option.size()).starts_with('=');
      kept.push_back(std::string(word.substr(0, value)) + hider.value(word.substr(value), option));
      before = word == option && word != "--" ? option : "";
    } else {
      kept.push_back(hider.value(word, std::exchange(before, "")));
    }
  }
  return kept;
}

CommandMatch match_command(const CommandLine& kept, const CommandLine& command,
                           const HidingKey& key) {
  using enum CommandMatch;
  if (kept == command) return same;
  if (kept.empty() || command.empty()) return other;
  // A redacted program has lost its folder too.
  const bool same_name = kept[0] == program_name(command[0]);
  if (kept.size() == 1) return same_name && command.size() == 1 ? same : other;
  if (kept.back().starts_with("<redacted-"))
    return same_name && command.size() > 1 ? unchecked : other;
  const auto is_marked = [](const std::string& word) { return contains(word, kMarkLead); };
  if (std::ranges::none_of(kept, is_marked)) return other;
  const CommandLine hidden = with_arguments_hidden(command, key);
  if (kept == hidden) return same;
  const std::string own_lead = Hider(key).lead();
  const auto fits = [&own_lead](const std::string& old, const std::string& now) {
    const std::size_t mark = old.find(kMarkLead);
    if (mark == old.npos || contains(old, own_lead)) return old == now;
    return now.starts_with(old.substr(0, mark + kMarkLead.size())) &&
           now.ends_with(old.substr(old.rfind('>') + 1));
  };
  return std::ranges::equal(kept, hidden, fits) ? unchecked : other;
}

CommandLine command_of_document(const std::string& json) {
  format::Tree document = format::parse_tree(json);
  const format::Tree* command = command_in(document);
  return command != nullptr ? command->get<CommandLine>() : CommandLine();
}

std::string with_command_changed(const std::string& json,
                                 const std::function<CommandLine(const CommandLine&)>& change) {
  if (!contains(json, "\"command\"")) return json;
  format::Tree document = format::parse_tree(json);
  format::Tree* command = command_in(document);
  if (command == nullptr) return json;
  const auto before = command->get<CommandLine>();
  const CommandLine after = change(before);
  const format::Tree::json_pointer name("/kernel/name"), mismatch("/absent/regression/detail");
  // A baseline of other work is refused in words that quote both commands.
  const bool quotes =
      document.contains(mismatch) && contains(document[mismatch].dump(), "other work");
  if (after == before && !quotes) return json;
  *command = after;
  if (quotes) document[mismatch] = "the baseline is of other work";
  if (document.contains(name)) document[name] = program_name(before[0]);
  return document.dump(2, ' ', false, format::Tree::error_handler_t::replace) + "\n";
}

std::string with_arguments_hidden(const std::string& json, const HidingKey& key) {
  return with_command_changed(
      json, [&key](const CommandLine& command) { return with_arguments_hidden(command, key); });
}

}  // namespace warpt
