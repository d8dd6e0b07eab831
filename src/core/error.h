#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace warpt {

// Only a Slurm prolog gives `keep_job_off`. It is not 1, which a program that cannot load gives
// too.
enum class ExitCode {
  ok = 0,
  fail = 1,
  usage = 2,
  unavailable = 3,
  keep_job_off = 75,
  interrupted = 130
};

// Something that stops a command: what happened, and what the user can do about it.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message, std::string hint = {})
      : std::runtime_error(message), code_(code), hint_(std::move(hint)) {}

  ExitCode code() const { return code_; }
  const std::string& hint() const { return hint_; }

 private:
  ExitCode code_;
  std::string hint_;
};

// The user's arguments or files are at fault.
struct UsageError : Error {
  explicit UsageError(const std::string& message, std::string hint = {})
      : Error(ExitCode::usage, message, std::move(hint)) {}
};

// Calls `read`, and puts the name of its source before the message of any UsageError.
template <class Read>
auto naming(const std::string& source, Read read) {
  try {
    return read();
  } catch (const UsageError& error) {
    throw UsageError(source + ": " + error.what(), error.hint());
  }
}

// The device, backend or framework that was asked for is not here.
struct UnavailableError : Error {
  explicit UnavailableError(const std::string& message, std::string hint = {})
      : Error(ExitCode::unavailable, message, std::move(hint)) {}
};

}  // namespace warpt
