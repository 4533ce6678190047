// The tables, in a SQLite file.
#pragma once

#include "absl/status/status.h"
#include "server/store/sqlite.h"

namespace trackd {

// Creates the tables in an empty database. Refuses, without writing, one that is not a trackd
// store, has a newer format or is damaged. It reads the whole file.
absl::Status PrepareSchema(Sqlite& database);

}  // namespace trackd
