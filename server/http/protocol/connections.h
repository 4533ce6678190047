// The open connections, each with a thread, and the rules for which of them must go.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "server/posix/descriptor.h"

namespace trackd {

// Thread-safe.
class Connections {
 public:
  enum class Phase : std::uint8_t {
    kIdle,          // It has no request yet. A stop closes it at once.
    kTransferring,  // A request or an answer is on its way, as slowly as the client likes.
    kCalling,       // An RPC is running. Only in this phase does it never give way to a newcomer.
  };

  class Connection {
   public:
    Connection(Connections& all, Descriptor socket) : all_(all), socket_(std::move(socket)) {}

    int fd() const { return socket_.get(); }

    // False if the connection has been closed, and so should start nothing new.
    bool Enter(Phase phase);

   private:
    friend class Connections;

    // These are all guarded by the mutex of `all_`.
    Connections& all_;
    Descriptor socket_;  // Valid until its thread has done.
    std::thread thread_;
    Phase phase_ = Phase::kIdle;
    std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
    bool closed_ = false;
  };

  // `serve` must return soon once the connection's socket has been shut down.
  Connections(int most, std::function<void(Connection&)> serve)
      : most_(most), serve_(std::move(serve)) {}

  // Waits for what is left of Stop()'s grace, closes all, and waits for their threads.
  ~Connections();

  // Takes `socket` and serves it. If the most are open, it displaces the one that has waited
  // longest for its client, so idle and slow clients keep nobody out. If there is no such one, or
  // no thread to be had, it is false and leaves `socket` be.
  bool Add(Descriptor& socket);

  // Closes each connection as soon as it is idle. Only the first call counts.
  void Stop(absl::Duration grace);

 private:
  void Run(Connection& connection);
  void Close(Connection& connection) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool MakeRoom() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void JoinFinished() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int most_;
  const std::function<void(Connection&)> serve_;
  absl::Mutex mutex_;
  std::list<Connection> running_ ABSL_GUARDED_BY(mutex_);
  std::list<Connection> finished_ ABSL_GUARDED_BY(mutex_);
  int open_ ABSL_GUARDED_BY(mutex_) = 0;  // Those of `running_` that are not closed.
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Time grace_ends_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace trackd
