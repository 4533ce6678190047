#include "client/trackctl/interrupts.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <optional>
#include <thread>

#include "absl/time/clock.h"
#include "client/cpp/client.h"

namespace trackd {
namespace {

struct InterruptState {
  Canceller canceller;
  absl::Mutex mutex;
  std::optional<std::string> last_words ABSL_GUARDED_BY(mutex);  // Set while interrupts are held.
  int held_signal ABSL_GUARDED_BY(mutex) = 0;
};

// It is never destroyed, as its thread runs until the process ends.
InterruptState& Interrupts() {
  static auto* const state = new InterruptState();
  return *state;
}

void DieBy(int signal) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
  std::raise(signal);
  _exit(128 + signal);  // A container's first process does not die of its own signals.
}

void SayOnInterrupt(std::string_view words) {
  // A terminal may be showing a line of progress.
  fmt::print(stderr, "{}trackctl: {}\n", isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "", words);
}

void AwaitInterrupts(sigset_t signals) {
  InterruptState& state = Interrupts();
  absl::Time first;
  for (int signal = 0; sigwait(&signals, &signal) == 0;) {
    // The lock keeps a write from beginning just after the word that nothing was changed.
    const absl::MutexLock lock(&state.mutex);
    if (state.last_words && state.held_signal == 0) {
      state.held_signal = signal;
      first = absl::Now();
      SayOnInterrupt("interrupted; finding out what the server has done. Ctrl-C again leaves now");
      state.canceller.Cancel();
    } else if (absl::Now() - first > absl::Seconds(1)) {  // `timeout` sends its signal twice.
      SayOnInterrupt("interrupted; " + state.last_words.value_or("nothing was changed"));
      DieBy(signal);
    }
  }
}

}  // namespace

void CatchInterrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) {
    // A shell makes its background jobs ignore Ctrl-C.
    struct sigaction action = {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(AwaitInterrupts, signals).detach();
}

void HoldInterrupts(std::string last_words) {
  InterruptState& state = Interrupts();
  const absl::MutexLock lock(&state.mutex);
  state.last_words = std::move(last_words);
}

Canceller& InterruptCanceller() { return Interrupts().canceller; }

void DieIfInterrupted() {
  InterruptState& state = Interrupts();
  const absl::MutexLock lock(&state.mutex);
  if (state.held_signal != 0) DieBy(state.held_signal);
}

}  // namespace trackd
