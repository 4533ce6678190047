#include "server/posix/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "server/posix/descriptor.h"

namespace trackd {
namespace {

absl::StatusOr<pid_t> Spawn(std::vector<std::string> command, const Descriptor& channel) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, channel.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, channel.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  // The server's environment may hold secrets. The child gets only what it takes to start.
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("LD_LIBRARY_PATH=")) environment.push_back(*entry);
  }
  environment.push_back(nullptr);
  pid_t pid = 0;
  errno = posix_spawn(&pid, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  const absl::Cleanup destroy = [&] { posix_spawn_file_actions_destroy(&actions); };
  if (errno != 0) return Error(reason::kInternal, "cannot start a child process: {}", LastError());
  return pid;
}

// Feeds and drains the child until it closes its output. Returns kExited, or why it must be killed.
ChildOutcome::End Converse(const Descriptor& channel, std::string_view input,
                           const ChildLimits& limits, absl::FunctionRef<bool()> cancelled,
                           std::string& output) {
  constexpr int kPollMs = 50;
  const auto deadline = std::chrono::steady_clock::now() + absl::ToChronoNanoseconds(limits.time);
  std::vector<char> buffer(1 << 18);
  bool sending = true;
  while (true) {
    if (cancelled()) return ChildOutcome::End::kCancelled;
    if (std::chrono::steady_clock::now() > deadline) return ChildOutcome::End::kTimedOut;
    pollfd waiting{channel.get(), static_cast<int16_t>(POLLIN | (sending ? POLLOUT : 0)), 0};
    if (poll(&waiting, 1, kPollMs) <= 0) continue;
    if ((waiting.revents & POLLOUT) != 0) {
      const ssize_t sent =
          send(channel.get(), input.data(), input.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
      if (sent > 0) input.remove_prefix(sent);
      sending = !input.empty() && (sent >= 0 || errno == EAGAIN || errno == EINTR);
      if (!sending) shutdown(channel.get(), SHUT_WR);
    }
    const ssize_t got = recv(channel.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
      return ChildOutcome::End::kExited;
    if (got > 0) output.append(buffer.data(), got);
    if (output.size() > limits.output_bytes) return ChildOutcome::End::kTooMuchOutput;
  }
}

}  // namespace

absl::StatusOr<ChildOutcome> RunChild(const std::vector<std::string>& command,
                                      std::string_view input, const ChildLimits& limits,
                                      absl::FunctionRef<bool()> cancelled) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return Error(reason::kInternal, "cannot make a channel to a child process: {}", LastError());
  }
  const Descriptor channel(ends[0]);
  ASSIGN_OR_RETURN(const pid_t pid, Spawn(command, Descriptor(ends[1])));

  ChildOutcome outcome;
  int status = 0;
  {
    // A child that has closed its output by exiting already has its status, which this leaves be.
    const absl::Cleanup reap = [&] {
      kill(pid, SIGKILL);
      while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
      }
    };
    outcome.end = Converse(channel, input, limits, cancelled, outcome.output);
  }
  if (outcome.end == ChildOutcome::End::kExited && WIFSIGNALED(status))
    outcome.end = ChildOutcome::End::kSignalled;
  outcome.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  return outcome;
}

}  // namespace trackd
