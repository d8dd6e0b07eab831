#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "sys/descriptor.h"

// A read-only HTTP server on one thread, for which Boost.Beast parses the requests. It bounds a
// request's size and its whole time, and idle clients cannot keep others out.
namespace warpt::sys {

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
};

struct HttpLimits {
  std::size_t request_bytes = 8 << 10;
  // For the whole exchange, from connecting to the last byte of the answer.
  double seconds = 10;
  // One more pushes out the oldest that has not yet asked for anything.
  std::size_t connections = 128;
};

// Answers GET and HEAD with `respond(path)`, one request a connection, while `go_on()`. That is
// asked between requests, and at least five times a second.
void serve_http(const Descriptor& listener, const HttpLimits& limits,
                const std::function<HttpResponse(std::string_view path)>& respond,
                const std::function<bool()>& go_on);

}  // namespace warpt::sys
