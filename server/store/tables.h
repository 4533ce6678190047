// The stored format. docs/architecture.md describes it.
#pragma once

#include "server/store/sql.h"

namespace trackd {

// Raise this with each change that an older server could not read, and add a migration.
inline constexpr int kStoreFormatVersion = 1;

// The statements that create the tables, in SQLite's dialect.
extern const char* const kTables;

// STORE_REFUSED if this server cannot read that format.
absl::Status CheckFormatVersion(std::int64_t version);

// Copies every row into a store that has none. Call it within a transaction on each.
absl::Status CopyTables(Sql& from, Sql& to);

// Gives every session a new epoch, so that no client takes its revisions for another store's.
absl::Status RenewEpochs(Sql& db);

}  // namespace trackd
