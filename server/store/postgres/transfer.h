// Whole stores, between a database and SQLite's files. Each step is all or nothing, is refused
// while a server is using either side, and needs a destination that holds no sessions and no
// tokens.
#pragma once

#include <filesystem>

#include "server/store/postgres/url.h"
#include "server/store/sqlite_folder.h"

namespace trackd {

// The destination has the same epochs, so clients go on as if after a restart. The source keeps its
// contents and its format under new epochs, in case it is ever served again.
absl::Status MoveToPostgres(const std::filesystem::path& folder, const PostgresUrl& url);
absl::Status MoveToSqlite(const PostgresUrl& url, const std::filesystem::path& folder);

// The backup is checked in `folder`. See CopyBackup().
absl::Status RestoreToPostgres(const std::filesystem::path& backup,
                               const std::filesystem::path& folder, const PostgresUrl& url,
                               const RestoreOptions& options = {}, Restored* found = nullptr);

}  // namespace trackd
