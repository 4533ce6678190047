// A server's working connections.
#pragma once

#include "server/store/postgres/monitor.h"

namespace trackd {

// Thread-safe.
class Pool {
 public:
  static constexpr size_t kMaxConnections = 16;

  Pool(PostgresUrl url, const Monitor& monitor) : url_(std::move(url)), monitor_(monitor) {}

  // Lends `body` a connection. A call from within `body` gets the same one, with the locks that it
  // holds. An outage ends the calls under way, and fails new ones at once.
  absl::Status With(absl::FunctionRef<absl::Status(Postgres&)> body);

 private:
  // Null stands for the right to make a new connection.
  absl::StatusOr<std::unique_ptr<Postgres>> Take();
  absl::StatusOr<std::unique_ptr<Postgres>> Connect() const;
  // Waits for another call's connection, and leaves it the caller's right to make one. Null if
  // there is none to wait for.
  std::unique_ptr<Postgres> AwaitOpen();

  const PostgresUrl url_;
  const Monitor& monitor_;
  absl::Mutex mutex_;
  int in_use_ ABSL_GUARDED_BY(mutex_) = 0;  // Open connections that calls have.
  std::vector<std::unique_ptr<Postgres>> free_ ABSL_GUARDED_BY(mutex_) =
      std::vector<std::unique_ptr<Postgres>>(kMaxConnections);
};

}  // namespace trackd
