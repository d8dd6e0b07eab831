#include "cli/invocation.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/text.h"
#include "core/units.h"
#include "features/redact/redactor.h"
#include "sys/recording.h"

namespace warpt::cli {
namespace {

template <class Parse>
auto parsed(const std::string& key, const std::optional<std::string>& text, Parse parse)
    -> std::optional<decltype(parse(*text))> {
  if (!text) return std::nullopt;
  return naming(key, [&] { return parse(*text); });
}

template <class T>
T within(std::optional<T> value, T least, T most, std::string_view kind, std::string_view typed) {
  if (value && *value >= least && *value <= most) return *value;
  throw UsageError(fmt::format("'{}' is not a {} from {} to {}", typed, kind, least, most));
}

}  // namespace

std::string Invocation::command_name() const {
  std::vector<std::string> names;
  names.reserve(path.size());
  for (const Command* command : path) names.push_back(command->name);
  return join(names, " ");
}

std::optional<std::string> Invocation::text(const std::string& key) const {
  const std::vector<std::string> given = all(key);
  return given.empty() ? std::nullopt : std::optional(given.back());
}

std::vector<std::string> Invocation::all(const std::string& key) const {
  return has(key) ? values.at(key) : std::vector<std::string>{};
}

std::vector<std::string> Invocation::items(const std::string& key) const {
  std::vector<std::string> pieces;
  for (const std::string& value : all(key)) {
    for (const std::string_view piece : split(value, ',')) pieces.emplace_back(trim(piece));
  }
  std::erase(pieces, "");
  if (has(key) && pieces.empty()) throw UsageError(key + " is empty");
  return pieces;
}

std::optional<double> Invocation::duration(const std::string& key) const {
  return parsed(key, text(key), parse_duration);
}

std::optional<std::uint64_t> Invocation::size(const std::string& key) const {
  return parsed(key, text(key), parse_size);
}

std::optional<std::int64_t> Invocation::integer(const std::string& key, std::int64_t least,
                                                std::int64_t most) const {
  return parsed(key, text(key), [=](const std::string& typed) {
    return within(to_integer(typed), least, most, "whole number", typed);
  });
}

std::optional<double> Invocation::real(const std::string& key, double least, double most) const {
  return parsed(key, text(key), [=](const std::string& typed) {
    return within(to_real(typed), least, most, "number", typed);
  });
}

void Invocation::refuse_options_of_parent(const std::string& subject) const {
  for (const Option& option : path[path.size() - 2]->options) {
    const std::string key = option.key();
    if (!has(key) || std::ranges::count(command().options, key, &Option::key) > 0) continue;
    throw UsageError(
        (option.is_positional() ? "'" + *text(key) + "'" : key) + " does not apply to " + subject,
        "see '" + command_name() + " --help'");
  }
}

const sys::Root& Invocation::root() const {
  if (root_) return *root_;
  root_ = has("--root") ? sys::open_recording(*text("--root")) : sys::Root();
  if (has("--redact")) {
    redactor_ = std::make_shared<Redactor>();
    redactor_->learn_identity(*root_);
    for (const char* key : {"--path", "--endpoint"})
      redactor_->learn("path", text(key).value_or(""));
    root_ = root_->observed_by(redactor_);
  }
  return *root_;
}

const std::shared_ptr<Redactor>& Invocation::redactor() const {
  if (has("--redact")) root();
  return redactor_;
}

}  // namespace warpt::cli
