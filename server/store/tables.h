// The stored format. docs/architecture.md describes it.
#pragma once

#include "server/store/sql.h"

namespace trackd {

// Raise this with each change that an older server could not read, and add a migration.
inline constexpr int kStoreFormatVersion = 2;

// The statements that bring the tables from `version` to this format, in SQLite's dialect. Version
// 0 is a database with no tables.
std::string UpgradeScript(std::int64_t version);

// STORE_REFUSED if this server cannot read that format.
absl::Status CheckFormatVersion(std::int64_t version);

// Copies every row of a store of format `version` into one of this format that has none. Call it
// within a transaction on each.
absl::Status CopyTables(Sql& from, std::int64_t version, Sql& to);

// Gives every session a new epoch, so that no client takes its revisions for another store's.
absl::Status RenewEpochs(Sql& db);

// For a store that has gone back in time. Besides new epochs, no token works until it is confirmed,
// and callers need one even if there are none.
absl::Status MarkRestored(Sql& db);

}  // namespace trackd
