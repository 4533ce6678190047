// The list of open connections, with the rules for which of them must close: when the port is full,
// and when the server stops. It knows nothing of sockets.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>

#include "absl/synchronization/mutex.h"

namespace trackd {

// Thread-safe.
class Connections {
 public:
  enum class Phase : std::uint8_t {
    kIdle,          // It has no request yet. A stop closes it at once.
    kTransferring,  // A request or an answer is on its way, as slowly as the client likes.
    kCalling,       // An RPC is running. Only in this phase does it never give way to a newcomer.
  };

  // A connection's place in the list, which it holds until this object is destroyed.
  class Place {
   public:
    ~Place();

    // False if the connection has been closed, and so should start nothing new.
    bool Enter(Phase phase);

   private:
    friend class Connections;

    Place(Connections& all, std::function<void()> close) : all_(all), close_(std::move(close)) {}

    // These are all guarded by the mutex of `all_`.
    Connections& all_;
    std::function<void()> close_;  // Null once it has been called.
    std::list<Place*>::iterator position_;
    Phase phase_ = Phase::kIdle;
  };

  explicit Connections(int most) : most_(most) {}

  // Waits for what is left of Stop()'s grace, closes all, and waits until every place is given up.
  ~Connections();

  // If the most are open, it displaces the one that has waited longest for its client, so idle and
  // slow clients keep nobody out. Null if there is no such one. `close` is called under a lock, so
  // it must only set the closing in motion.
  std::unique_ptr<Place> Add(std::function<void()> close);

  // Closes each connection as soon as it is idle. Only the first call counts.
  void Stop(absl::Duration grace);

 private:
  void Close(Place& place) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const int most_;
  absl::Mutex mutex_;
  std::list<Place*> places_ ABSL_GUARDED_BY(mutex_);  // The longest in its phase comes first.
  int open_ ABSL_GUARDED_BY(mutex_) = 0;              // Those of `places_` that are not closed.
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  absl::Time grace_ends_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace trackd
