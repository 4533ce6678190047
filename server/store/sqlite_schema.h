// The stored format. docs/architecture.md describes it.
#pragma once

#include "absl/status/status.h"
#include "server/store/sqlite.h"

namespace trackd {

// Raise this with each change that an older server could not read, and add a migration.
inline constexpr int kStoreFormatVersion = 1;

// Creates the tables in an empty database. Refuses, without writing, one that is not a trackd
// store, has a newer format or is damaged. It reads the whole file.
absl::Status PrepareSchema(Sqlite& database);

}  // namespace trackd
