#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// String helpers. None depends on the locale, and the views returned point into the argument.
namespace warpt {

// Without white space or NUL bytes at either end; some kernels end sysfs files with a NUL.
std::string_view trim(std::string_view text);
// Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);
// The pieces between runs of white space.
std::vector<std::string_view> words(std::string_view text);
// The lines that hold anything, trimmed.
std::vector<std::string_view> lines(std::string_view text);

std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
// Whether `word` is one of the words of `list`.
bool is_word_of(std::string_view word, std::string_view list);
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
// "1 core", "2 cores". `plural` is for nouns that do not just add an s.
std::string counted(std::int64_t count, std::string_view noun, std::string_view plural = {});

// What follows a path's last slash, and what comes before it. Without one, all is the base name.
std::string base_name(std::string_view path);
std::string folder_name(std::string_view path);

// Control characters and bytes that are not UTF-8 become '?', so the text is safe on a terminal.
std::string printable(std::string_view text);

// The whole text, once trimmed, must be the number. Base 16 allows a leading 0x.
std::optional<std::int64_t> to_integer(std::string_view text, int base = 10);
std::optional<std::uint64_t> to_unsigned(std::string_view text, int base = 10);
// Finite numbers only.
std::optional<double> to_real(std::string_view text);

// Orders runs of digits by value: "cpu2" comes before "cpu10".
bool natural_less(std::string_view a, std::string_view b);

}  // namespace warpt
