// The connection on which a server hears the others' notices, and learns of outages.
#pragma once

#include <atomic>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "server/store/postgres/connection.h"
#include "server/store/sharing.h"

namespace trackd {

// It asks the database twice a second whether it is there, and connects again when it is not.
// Thread-safe.
class Monitor {
 public:
  // Prepares the schema. UNAVAILABLE if the database is down.
  static absl::StatusOr<std::unique_ptr<Monitor>> Start(const PostgresUrl& url);
  ~Monitor();

  // As Sharing::Listen().
  void Listen(Sharing::Listener listener);

  // Has the other servers' listeners called with `name`, once `db` commits.
  absl::Status Announce(Sql& db, std::string_view name) const;

  // UNAVAILABLE, with the cause, during an outage.
  absl::Status Check() const;

  // How many have begun. A connection from before the latest is not to be trusted.
  std::uint64_t outages() const { return outages_; }

 private:
  Monitor(PostgresUrl url, std::unique_ptr<Postgres> db);

  void Run(std::unique_ptr<Postgres> db);
  absl::Status Relay(Postgres& db);
  void Tell(const std::string& name);
  void Report(const absl::Status& status);

  const PostgresUrl url_;
  const std::string sender_;  // Begins this server's own notices.
  std::atomic<std::uint64_t> outages_ = 0;
  mutable absl::Mutex mutex_;
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
  Sharing::Listener listener_ ABSL_GUARDED_BY(mutex_);
  absl::Notification stop_;
  std::jthread thread_;
};

}  // namespace trackd
