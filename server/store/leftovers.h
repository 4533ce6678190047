// Deletes the rows that no reader can reach.
//
// A write takes effect by changing a few small rows, above all its session's. The large rows that
// it adds before that, and those that it makes obsolete, are invisible. So both can be written in
// slices, and whatever a failure or a crash leaves of them can be deleted at any later time.
//
// Call these within a transaction, while nothing else writes the session. They call
// Sql::CallPace().
#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "server/store/sql.h"

namespace trackd {

// Of the session with this id, which need not exist any more. It also counts its bytes afresh.
absl::Status DeleteLeftovers(Sql& db, std::int64_t session);

// Those that no record refers to, and that no other writer is about to refer to.
absl::Status DeleteUnusedMeshes(Sql& db);

absl::Status DeleteReceiptsBefore(Sql& db, std::int64_t session, absl::Time time);

// The ids of sessions that do not exist, but have rows.
absl::StatusOr<std::vector<std::int64_t>> FindSessionsGone(Sql& db);

// All of the above but receipts, for a store that nothing else is using.
absl::Status DeleteAllLeftovers(Sql& db);

}  // namespace trackd
