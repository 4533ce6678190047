// The tables, in a SQLite file.
#pragma once

#include "absl/status/status.h"
#include "server/store/sqlite.h"

namespace trackd {

// The format version, which is 0 for an empty database. Refuses one that is not a trackd store, has
// a newer format or is damaged. It reads the whole file, and writes nothing.
absl::StatusOr<std::int64_t> CheckSchema(Sqlite& database);

// The same, and it then creates the tables or upgrades them to this format.
absl::Status PrepareSchema(Sqlite& database);

// The settings that make commits durable, and let readers go on meanwhile.
absl::Status UseWriteAheadLog(Sqlite& database);

}  // namespace trackd
