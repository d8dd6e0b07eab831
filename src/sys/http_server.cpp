#include "sys/http_server.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <cerrno>
#include <vector>

#include "core/text.h"
#include "sys/clock.h"
#include "sys/tcp.h"

namespace warpt::sys {
namespace {

namespace http = boost::beast::http;
using Respond = std::function<HttpResponse(std::string_view path)>;

constexpr int kAcceptPollMilliseconds = 200;
constexpr std::size_t kAcceptsInARow = 16;
constexpr std::size_t kMostDiscardedBytes = 1 << 20;

// RFC 9112 obliges a server to take "http://host/path" as well as "/path".
std::string_view path_of(std::string_view target) {
  target = target.substr(0, target.find('?'));
  return target.starts_with("http://") ? target.substr(std::min(target.find('/', 7), target.size()))
                                       : target;
}

// Always whole and plain: ranges and compression would let one client keep the only thread busy.
std::string bytes_of(const HttpResponse& response, bool with_body = true) {
  return fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nAllow: GET, HEAD\r\n"
      "X-Content-Type-Options: nosniff\r\nConnection: close\r\n\r\n{}",
      response.status, std::string(http::obsolete_reason(http::int_to_status(response.status))),
      response.content_type, response.body.size(), with_body ? response.body : std::string_view());
}

std::string refusal(int status, const std::string& why) { return bytes_of({status, why + "\n"}); }

// `head` has the request's line and headers.
std::string answer_to(std::string_view head, const Respond& respond) {
  // People type requests with bare line feeds.
  const std::string text = replace_all(replace_all(head, "\r", ""), "\n", "\r\n");
  http::request_parser<http::empty_body> parser;
  parser.header_limit(static_cast<std::uint32_t>(text.size()));
  boost::beast::error_code error;
  parser.put(boost::asio::buffer(text), error);
  if (error) return refusal(400, "that is not an HTTP request");
  const http::verb method = parser.get().method();
  if (method != http::verb::get && method != http::verb::head)
    return refusal(405, "warpt answers only GET and HEAD");
  const std::string target(parser.get().target());
  return bytes_of(respond(path_of(target)), method == http::verb::get);
}

class Exchange {
 public:
  Exchange(Descriptor socket, double deadline) : socket_(std::move(socket)), deadline_(deadline) {}

  bool is_over() const { return !socket_; }
  bool is_answering() const { return stage_ == Stage::answering; }
  pollfd awaited() const {
    return {socket_.get(), is_answering() ? short{POLLOUT} : short{POLLIN}, 0};
  }

  void advance(const HttpLimits& limits, const Respond& respond) {
    if (stage_ == Stage::asking)
      read_request(limits.request_bytes, respond);
    else if (stage_ == Stage::leaving)
      discard_input();
    if (is_answering()) write_answer();
  }

  void cut_off_if_late() {
    if (is_over() || now() < deadline_) return;
    if (stage_ == Stage::asking) {
      answer(refusal(408, "the request took too long to arrive"));
      write_answer();
    }
    socket_.close();
  }

 private:
  enum class Stage { asking, answering, leaving };

  // Empty if there is nothing yet, or the client has gone.
  std::string receive() {
    std::array<char, 4096> buffer;
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count == 0 || (count < 0 && errno != EAGAIN)) socket_.close();
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  }

  void read_request(std::size_t limit, const Respond& respond) {
    request_ += receive();
    const std::size_t end = std::min(request_.find("\n\r\n"), request_.find("\n\n"));
    if (std::min(end, request_.size()) > limit) {
      answer(refusal(431, fmt::format("the request is too large: the limit is {} bytes", limit)));
    } else if (end != request_.npos) {
      answer(answer_to(request_, respond));
    }
  }

  void answer(std::string bytes) {
    unsent_ = std::move(bytes);
    stage_ = Stage::answering;
  }

  void write_answer() {
    while (!unsent_.empty()) {
      const ssize_t count = send(socket_.get(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN) socket_.close();
      if (count < 0) return;
      unsent_.erase(0, static_cast<std::size_t>(count));
    }
    shutdown(socket_.get(), SHUT_WR);
    stage_ = Stage::leaving;
  }

  // Closing with unread input resets the connection, and the client may then lose the answer.
  void discard_input() {
    discarded_ += receive().size();
    if (discarded_ > kMostDiscardedBytes) socket_.close();
  }

  Descriptor socket_;
  double deadline_;
  Stage stage_ = Stage::asking;
  std::string request_, unsent_;
  std::size_t discarded_ = 0;
};

// A few at a time, so that each gets a turn to ask before it can be pushed out.
void admit(const Descriptor& listener, const HttpLimits& limits, std::vector<Exchange>& exchanges) {
  for (std::size_t i = 0; i < kAcceptsInARow; ++i) {
    Descriptor socket = accept_from(listener);
    // Out of descriptors, the listener stays readable and the loop would spin.
    if (!socket && errno != EAGAIN) sleep_for(0.01);
    if (!socket) return;
    if (exchanges.size() >= limits.connections) {
      const auto idle = std::ranges::find(exchanges, false, &Exchange::is_answering);
      exchanges.erase(idle == exchanges.end() ? exchanges.begin() : idle);
    }
    exchanges.emplace_back(std::move(socket), now() + limits.seconds);
  }
}

}  // namespace

void serve_http(const Descriptor& listener, const HttpLimits& limits, const Respond& respond,
                const std::function<bool()>& go_on) {
  std::vector<Exchange> exchanges;
  std::vector<pollfd> awaited;
  while (go_on()) {
    awaited.clear();
    for (const Exchange& exchange : exchanges) awaited.push_back(exchange.awaited());
    awaited.push_back({listener.get(), POLLIN, 0});
    poll(awaited.data(), awaited.size(), kAcceptPollMilliseconds);
    for (std::size_t i = 0; i < exchanges.size(); ++i) {
      if (awaited[i].revents) exchanges[i].advance(limits, respond);
      exchanges[i].cut_off_if_late();
    }
    std::erase_if(exchanges, std::mem_fn(&Exchange::is_over));
    if (awaited.back().revents) admit(listener, limits, exchanges);
  }
}

}  // namespace warpt::sys
