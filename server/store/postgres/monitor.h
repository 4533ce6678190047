// The connection on which a server hears the others' notices, and learns of outages.
#pragma once

#include <atomic>
#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/synchronization/notification.h"
#include "server/store/postgres/connection.h"
#include "server/store/postgres/origin.h"
#include "server/store/sharing.h"

namespace trackd {

// It asks the database twice a second whether it is there, and connects again when it is not.
// A restore of the database counts as an outage, which ends once it has been dealt with.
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
  struct Link {
    std::unique_ptr<Postgres> db;
    Origin origin;
  };

  Monitor(PostgresUrl url, Link link, Sighting sighting);

  static absl::StatusOr<Link> Subscribe(std::unique_ptr<Postgres> db, Sighting& sighting);
  absl::StatusOr<Link> Reconnect();
  void Run(Link first);
  absl::Status Relay(const Link& link);
  void Tell(const std::string& name);
  void Report(const absl::Status& status);

  const PostgresUrl url_;
  const std::string sender_;  // Begins this server's own notices.
  Sighting sighting_;         // Only the thread uses it.
  std::atomic<std::uint64_t> outages_ = 0;
  mutable absl::Mutex mutex_;
  absl::Status status_ ABSL_GUARDED_BY(mutex_);
  Sharing::Listener listener_ ABSL_GUARDED_BY(mutex_);
  absl::Notification stop_;
  std::jthread thread_;
};

}  // namespace trackd
