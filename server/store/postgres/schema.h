// The tables, in the schema `trackd` of a PostgreSQL database.
#pragma once

#include "server/store/postgres/connection.h"

namespace trackd {

// Each running server shares this advisory lock, and a move or a restore takes it alone.
inline constexpr const char* kServingLock = "*serving";

// The format version. Refuses a schema that is missing, is not a trackd store, or has a newer
// format. UNAVAILABLE while a dump is being loaded into it.
absl::StatusOr<std::int64_t> CheckSchema(Postgres& db);

// The same, but it first creates the tables if there are none, or upgrades them to this format. Any
// number of servers may race. An earlier format cannot tell that it has been `restored`, so the
// caller says.
absl::Status PrepareSchema(Postgres& db, bool restored = false);

}  // namespace trackd
