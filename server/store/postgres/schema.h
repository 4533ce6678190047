// The tables, in the schema `trackd` of a PostgreSQL database.
#pragma once

#include "server/store/postgres/connection.h"

namespace trackd {

// Each running server shares this advisory lock, and a move or a restore takes it alone.
inline constexpr const char* kServingLock = "*serving";

// Refuses a schema that is missing, is not a trackd store, or has a newer format.
absl::Status CheckSchema(Postgres& db);

// The same, but it first creates the tables if there are none. Any number of servers may race.
absl::Status PrepareSchema(Postgres& db);

}  // namespace trackd
