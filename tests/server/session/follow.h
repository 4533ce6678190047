// Runs a Watcher on the test's own thread, as the server does on its shared ones.
#pragma once

#include <semaphore>

#include "core/base/errors.h"
#include "server/session/watch.h"

namespace trackd {

// Gives each message to `send`, until that or `go_on` fails, or the watch ends.
inline absl::Status Follow(Session& session, const v1::WatchRequest& request,
                           absl::FunctionRef<absl::Status(const v1::WatchResponse&)> send,
                           absl::FunctionRef<absl::Status()> go_on) {
  std::counting_semaphore<> news(0);
  const Listeners::Subscription listening = session.feed().Listen([&] { news.release(); });
  Watcher watcher({std::shared_ptr<void>(), &session}, request);  // The caller owns the session.
  while (!watcher.finished()) {
    RETURN_IF_ERROR(go_on());
    ASSIGN_OR_RETURN(const std::optional<v1::WatchResponse> message, watcher.Next());
    if (message) RETURN_IF_ERROR(send(*message));
    if (!message) std::ignore = news.try_acquire_for(std::chrono::milliseconds(250));
  }
  return absl::OkStatus();
}

}  // namespace trackd
