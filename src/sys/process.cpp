#include "sys/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <exception>

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "sys/clock.h"
#include "sys/descriptor.h"
#include "sys/files.h"
#include "sys/interrupt.h"
#include "sys/os/process.h"

namespace warpt::sys {
namespace {

constexpr std::size_t kErrorsKept = 64 << 10;
constexpr int kPollMilliseconds = 20;
// A child stuck in a driver or on a dead mount survives SIGKILL, and is left behind after this.
constexpr double kReapSeconds = 0.2;

UnavailableError cannot_start() {
  return UnavailableError("cannot start a child process: " + errno_text(errno));
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (!os::open_pipe(ends)) throw cannot_start();
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader, writer;
};

[[noreturn]] void become_child(const std::function<int()>& body, const ProcessOptions& options,
                               int output, int errors, pid_t parent) {
  setpgid(0, 0);
  os::signal_when_parent_ends(SIGKILL);
  if (getppid() != parent) _exit(1);
  dup2(output, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  // A stuck child must not hold open another child's pipe, or the one that warpt writes to.
  os::close_descriptors_from(3);
  for (const auto& [name, value] : options.environment) setenv(name.c_str(), value.c_str(), 1);
  try {
    _exit(body());
  } catch (const std::exception& error) {
    write_all(STDERR_FILENO, error.what());
  }
  _exit(1);
}

// The parent's side of a running child.
class Child {
 public:
  Child(pid_t pid, Descriptor output, Descriptor errors, const ProcessOptions& options)
      : pid_(pid), output_(std::move(output)), errors_(std::move(errors)), options_(options) {}

  ~Child() {
    if (reaped_) return;
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);
    for (const double give_up = now() + kReapSeconds; !reap() && now() < give_up;) sleep_for(1e-3);
  }

  ProcessResult wait() {
    const double deadline = now() + options_.deadline_seconds;
    double pause = 20e-6;
    while (!reap()) {
      if (result_.output.size() > options_.output_limit) {
        result_.errors = "over " + format_bytes(options_.output_limit);
        return ended(Ending::too_much_output);
      }
      if (options_.cancel ? options_.cancel() : interrupted()) return ended(Ending::cancelled);
      if (now() > deadline) return ended(Ending::timed_out);
      if (output_ || errors_) {
        collect(kPollMilliseconds);
      } else {
        sleep_for(pause);
        pause = std::min(pause * 2, kPollMilliseconds * 1e-3);
      }
    }
    // Only what is already there: a grandchild may keep the pipes open for ever.
    while (result_.output.size() <= options_.output_limit && now() < deadline + 1 && collect(0)) {
    }
    return result_;
  }

 private:
  ProcessResult ended(Ending ending) {
    result_.ending = ending;
    return result_;
  }

  bool reap() {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) == 0) return false;
    reaped_ = true;
    result_.ending = WIFSIGNALED(status) ? Ending::signalled : Ending::exited;
    result_.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
    return true;
  }

  bool collect(int timeout_milliseconds) {
    std::array<pollfd, 2> pipes{{{output_.get(), POLLIN, 0}, {errors_.get(), POLLIN, 0}}};
    if (poll(pipes.data(), pipes.size(), timeout_milliseconds) <= 0) return false;
    if (pipes[0].revents) append(output_, result_.output);
    if (pipes[1].revents) append(errors_, result_.errors);
    result_.errors.erase(0, std::max(result_.errors.size(), kErrorsKept) - kErrorsKept);
    if (options_.on_line) hand_over_lines();
    return true;
  }

  static void append(Descriptor& pipe, std::string& text) {
    std::array<char, 65536> buffer;
    const ssize_t count = read(pipe.get(), buffer.data(), buffer.size());
    if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
    if (count == 0 || (count < 0 && errno != EINTR)) pipe.close();
  }

  void hand_over_lines() {
    std::string& text = result_.output;
    std::size_t start = 0;
    for (std::size_t end = text.find('\n'); end != text.npos; end = text.find('\n', start)) {
      options_.on_line(std::string_view(text).substr(start, end - start));
      start = end + 1;
    }
    text.erase(0, start);
  }

  pid_t pid_;
  Descriptor output_, errors_;
  const ProcessOptions& options_;
  ProcessResult result_;
  bool reaped_ = false;
};

}  // namespace

std::string ProcessResult::describe() const {
  if (ending == Ending::timed_out) return "did not answer in time";
  if (ending == Ending::cancelled) return "was interrupted";
  if (ending == Ending::too_much_output) return "printed too much: " + errors;
  const auto last_words = lines(errors);
  const std::string said =
      last_words.empty() ? "" : ": " + std::string(last_words.back().substr(0, 300));
  if (ending == Ending::signalled) return std::string("crashed (") + strsignal(code) + ")" + said;
  return "exited with status " + std::to_string(code) + said;
}

Absence ProcessResult::absence(std::string_view subject) const {
  const Reason reason = ending == Ending::timed_out   ? Reason::timed_out
                        : ending == Ending::cancelled ? Reason::not_measured
                                                      : Reason::failed;
  return {reason, std::string(subject) + " " + describe()};
}

ProcessResult run_forked(const std::function<int()>& body, const ProcessOptions& options) {
  Pipe output, errors;
  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid < 0) throw cannot_start();
  if (pid == 0) become_child(body, options, output.writer.get(), errors.writer.get(), parent);
  output.writer.close();
  errors.writer.close();
  return Child(pid, std::move(output.reader), std::move(errors.reader), options).wait();
}

Reading<ProcessResult> run_program(const std::vector<std::string>& arguments,
                                   const ProcessOptions& options) {
  const Reading<std::string> program = find_program(arguments.at(0));
  if (!program) return program.absence();
  std::vector<char*> argv{const_cast<char*>(program->c_str())};
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    argv.push_back(const_cast<char*>(arguments[i].c_str()));
  }
  argv.push_back(nullptr);
  const auto execute = [&argv] {
    signal(SIGPIPE, SIG_DFL);
    execv(argv[0], argv.data());
    write_all(STDERR_FILENO, errno_text(errno));
    return 127;
  };
  return run_forked(execute, options);
}

}  // namespace warpt::sys
