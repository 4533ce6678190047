// Tells whether PostgreSQL's own tools have taken the store back in time.
//
// The store notes where it is being written, in the table `written_in`. A failover or a recovery
// from an archive changes the timeline. Another server has another system identifier, and another
// database another OID. A row that is loaded from a dump, even into the same database, was written
// by another transaction than the one that it names.
#pragma once

#include <cstdint>
#include <string>

#include "server/store/postgres/connection.h"

namespace trackd {

// What a server last saw of the database. Files that are put back as they were change none of the
// above, but a server that outlives that finds the write-ahead log shorter than it has been.
struct Sighting {
  std::string generation;  // It is new each time that the store notes where it is.
  std::int64_t log_bytes = 0;
};

// Where one connection leads. It must not outlive that.
class Origin {
 public:
  // Call it outside a transaction.
  static absl::StatusOr<Origin> Of(Postgres& db);

  // Notes that the store is being written here. Call it within a transaction.
  absl::Status Record() const;

  // UNAVAILABLE if the store has been restored, and Recover() has yet to deal with that.
  absl::StatusOr<Sighting> Check(const Sighting& earlier = {}) const;

  // If the store has been restored, gives it new epochs, suspends its tokens and logs that. Any
  // number of servers may race, and one does it.
  absl::StatusOr<Sighting> Recover(const Sighting& earlier = {}) const;

 private:
  explicit Origin(Postgres& db) : db_(db) {}

  // Its generation is empty if the store has been restored.
  absl::StatusOr<Sighting> Look(const Sighting& earlier) const;

  Postgres& db_;
  std::string installation_;
  bool shows_log_ = false;
};

// The same as Check() for a connection that has passed it, after which only a dump can be loaded.
absl::Status CheckNotReloaded(Sql& db);

// For a caller that has other proof of a restore. The servers deal with it at their next check.
absl::Status ForgetOrigin(Sql& db);

}  // namespace trackd
