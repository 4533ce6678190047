// Runs the Watch streams of both ports on a few shared threads. A watch is silent for most of its
// life, so it takes a thread only to make its next message: when its session has news, or its
// client has taken the last one.
#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "absl/synchronization/notification.h"
#include "server/posix/worker_pool.h"
#include "server/rpc/endpoint.h"
#include "server/session/listeners.h"

namespace trackd {

namespace v1 {
class WatchRequest;
class WatchResponse;
}  // namespace v1

// The client of one watch, as its port sees it. Neither function may block.
class WatchPeer : public Peer {
 public:
  // Calls `done` once the port has room for another message, or with false if the client has gone.
  virtual void Send(const v1::WatchResponse& message, std::function<void(bool sent)> done) = 0;

  // Ends the call. It is called once, and not while a message is being sent.
  virtual void Finish(absl::Status status) = 0;
};

// Thread-safe. The ports must end their watches before it is destroyed.
class WatchStreams {
 public:
  // Up to `max_opening` watches can wait at once for their sessions to load.
  WatchStreams(Backend& backend, Metrics& metrics, int max_opening);
  ~WatchStreams() { stop_.Notify(); }

  // Returns at once, and serves the watch until it is refused, fails or has finished.
  void Start(std::shared_ptr<WatchPeer> peer, const v1::WatchRequest& request);

  const Endpoint& endpoint() const { return endpoint_; }

 private:
  class Stream;

  const Endpoint endpoint_;
  // Four times a second, each watch looks for what no session announces: a client that has gone, a
  // revoked token, a session that was rerouted, a presence that has expired, the server's stop.
  Listeners tick_;
  // Each kind of work has its own threads, so that a commit never waits behind another watcher's
  // snapshot, a slow store or a session that is loading. Any of them may hand work to another.
  WorkerPool small_messages_;
  WorkerPool large_messages_;
  WorkerPool store_reads_;
  WorkerPool openings_;
  absl::Notification stop_;
  std::jthread ticker_;
};

}  // namespace trackd
