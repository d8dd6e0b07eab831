#include "probes/kernel_log/reader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/pasted.h"
#include "core/text.h"
#include "probes/kernel_log/kernel_log.h"
#include "probes/kernel_log/messages.h"

namespace warpt::probes {
namespace {

constexpr std::size_t kMostContinuations = 6;
constexpr std::size_t kLongestContinuation = 1000;
constexpr std::size_t kMostHosts = 10'000;
constexpr std::size_t kLongestHost = 253;

template <class Use>
void for_each_piece(std::string_view text, char separator, Use use) {
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    use(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

// Copies the text with one space for each run of spaces and tabs, and says whether it may hold
// marks of pasting. Every byte of a log comes through here, so it is one pass without branches.
bool copy_single_spaced(std::string_view text, std::string& copy) {
  static constexpr auto kIsMark = [] {
    std::array<bool, 256> table{};
    for (int byte = 0; byte < 256; ++byte) table[byte] = may_be_paste_mark(byte);
    return table;
  }();
  copy.resize(text.size());
  char* end = copy.data();
  bool marked = false, after_space = true;
  for (const char c : text) {
    const bool space = (c == ' ') | (c == '\t');
    marked |= kIsMark[static_cast<unsigned char>(c)];
    *end = space ? ' ' : c;
    end += !(space & after_space);
    after_space = space;
  }
  copy.resize(static_cast<std::size_t>(end - copy.data()));
  return marked;
}

// A web form may drop the line ends, so each further "[ 12.345678]" starts a new message.
std::size_t end_of_first_message(std::string_view text) {
  bool seen_time = false;
  for (std::size_t at = text.find('['); at != text.npos; at = text.find('[', at + 1)) {
    const std::string_view rest = text.substr(at + 1, 24);
    const std::size_t end = rest.find_first_not_of("0123456789. ");
    if (end == rest.npos || rest[end] != ']' || end < 8 || rest[end - 7] != '.') continue;
    if (seen_time && !text.substr(0, at).ends_with("kernel: ")) return at;
    seen_time = true;
  }
  return text.size();
}

std::optional<Occurrence> fault_in(std::string_view message) {
  std::optional<Occurrence> occurrence = interpret(message);
  const bool is_fault = occurrence && !occurrence->type().is_harmless() &&
                        occurrence->type().kind != EventKind::unknown_error;
  return is_fault ? occurrence : std::nullopt;
}

// Mail wraps a line at a space, and a terminal anywhere. The reading that tells more is kept.
std::string unwrapped(const std::string& start, const std::vector<std::string>& continuation) {
  std::string spaced = start, tight = start;
  for (const std::string& piece : continuation) {
    const bool in_number = !spaced.empty() && is_digit(spaced.back()) && is_digit(piece.front());
    // Quoted-printable mail ends a line that goes on with "=".
    const bool soft_break = spaced.ends_with('=');
    if (soft_break) spaced.pop_back();
    spaced += (in_number || soft_break ? "" : " ") + piece;
    tight += piece;
  }
  const auto detail = [](const std::string& message) {
    const auto occurrence = fault_in(message);
    return !occurrence ? 0 : occurrence->device.empty() ? 1 : 2 + occurrence->is_pinned;
  };
  return detail(tight) > detail(spaced) ? tight : spaced;
}

}  // namespace

void LogReader::add(std::string_view text) {
  const auto add_one = [this](std::string_view line) { add_line(line); };
  if (text.find('\r') == text.npos) return for_each_piece(text, '\n', add_one);
  for_each_piece(text, '\n', [&](std::string_view line) { for_each_piece(line, '\r', add_one); });
}

void LogReader::add_line(std::string_view raw) {
  if (copy_single_spaced(raw, buffer_)) copy_single_spaced(as_typed(buffer_), buffer_);
  std::string_view text = buffer_;
  // A reply quotes each line with ">".
  text.remove_prefix(std::min(text.find_first_not_of("> "), text.size()));
  if (is_routine(text)) {
    flush();
    held_text_.assign(text);
    return;
  }
  do {
    const std::size_t end = text.starts_with('{') ? text.size() : end_of_first_message(text);
    add_parsed(trim(text.substr(0, end)));
    text.remove_prefix(end);
  } while (!text.empty());
}

// Nearly every line of a large log starts like the one before, and reports no fault.
bool LogReader::is_routine(std::string_view text) const {
  return first_ && !opening_.empty() && text.starts_with(opening_) && contains(text, host_mark_) &&
         !may_matter(text);
}

void LogReader::add_parsed(std::string_view text) {
  if (text.empty() || take_heading(text)) return flush();
  LogLine line = parse(text);
  if (continues_held(line)) {
    continuation_.emplace_back(text);
    return;
  }
  flush();
  if (!line.stamp.empty()) {
    opening_ = text.substr(0, text.starts_with('{') ? 1 : 4);
    const std::size_t at = line.host.empty() ? text.npos : text.find(line.host);
    host_mark_ = at == text.npos ? "" : text.substr(at, line.host.size() + 1);
  }
  if (line.speaker == Speaker::kernel) {
    if (!first_) first_ = line;
    unread_hosts_.erase(line.host);
    unread_hosts_.erase(section_host_);
  }
  const bool names_host = !line.host.empty() && line.speaker != Speaker::other_program;
  if (names_host && hosts_.size() < kMostHosts) hosts_.insert(line.host);
  held_ = std::move(line);
}

LogLine LogReader::parse(std::string_view text) const {
  LogLine line = parse_log_line(text);
  // With `pdsh dmesg -t`, only an earlier line shows that the first word is a host.
  const std::string label(text.substr(0, text.substr(0, kLongestHost).find(": ")));
  if (line.host.empty() && label.size() < text.size() && hosts_.contains(label)) {
    line = parse_log_line(text.substr(label.size() + 1));
    line.host = label;
  }
  if (line.host.empty()) line.host = section_host_;
  line.host.resize(std::min(line.host.size(), kLongestHost));
  return line;
}

// The lines by which tools say whose output follows, or whose they did not get.
bool LogReader::take_heading(std::string_view text) {
  const bool after_rule = std::exchange(after_rule_, false);
  // clush -b and dshbak put the hosts between two rules.
  if ((text.size() == 15 || text.size() == 16) && text.find_first_not_of('-') == text.npos) {
    after_rule_ = true;
    return true;
  }
  if (text.starts_with("_HOSTNAME=")) {  // journalctl -o export or verbose
    section_host_ = text.substr(text.find('=') + 1);
    return true;
  }
  if (text.size() > kLongestContinuation) return false;
  const auto said = words(text);
  std::string_view host;
  const bool under_rule =
      after_rule && (said.size() == 1 || (said.size() == 2 && said[1].starts_with('(')));
  const bool of_ansible =
      said.size() > 3 && said[1] == "|" && (text.ends_with(">>") || text.ends_with('{'));
  if (under_rule || of_ansible) {
    host = said[0];
  } else if (said.size() == 3 && said[0] == "==>" && said[2] == "<==") {  // tail and head
    host = said[1];
  } else if (said.size() > 2 && (text.starts_with("pdsh@") || text.starts_with("clush: "))) {
    host = said[1].substr(0, said[1].find(':'));
    if (!hosts_.contains(std::string(host)) && unread_hosts_.size() < kMostHosts) {
      unread_hosts_.emplace(host);
    }
    return true;
  } else {
    return false;
  }
  flush();
  section_host_ = host;
  opening_.clear();
  if (unread_hosts_.size() < kMostHosts) unread_hosts_.emplace(host);
  return true;
}

bool LogReader::continues_held(const LogLine& line) {
  const bool bare =
      line.stamp.empty() && line.speaker == Speaker::unknown && line.host == section_host_;
  if (!bare || line.message.empty() || line.message.size() > kLongestContinuation) return false;
  if (!held_ && !held_text_.empty()) held_ = parse(held_text_);
  // What follows a record of /dev/kmsg is its device's properties.
  if (!held_ || held_->stamp.empty() || held_->sequence ||
      held_->speaker == Speaker::other_program || continuation_.size() == kMostContinuations) {
    return false;
  }
  const auto own = fault_in(line.message);
  if (!own) return true;
  // The line reports a fault by itself, which joining must not hide. Xid 79 ends in such words.
  const std::string so_far = unwrapped(held_->message, continuation_);
  if (const auto earlier = fault_in(so_far)) {
    return earlier->type().kind == EventKind::xid && own->type().kind == EventKind::gpu_lost &&
           own->device.empty();
  }
  return fault_in(unwrapped(so_far, {line.message})).has_value();
}

void LogReader::flush() {
  if (held_) {
    if (!continuation_.empty()) held_->message = unwrapped(held_->message, continuation_);
    sink_(*held_);
  }
  held_text_.clear();
  held_.reset();
  continuation_.clear();
}

bool LogReader::has_several_hosts() const {
  const auto is_other = [this](const std::string& host) { return !hosts_.contains(host); };
  return std::ssize(hosts_) + std::ranges::count_if(unread_hosts_, is_other) > 1;
}

}  // namespace warpt::probes
