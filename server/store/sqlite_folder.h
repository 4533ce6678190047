// The data folder: owning it, and copying the store out of it and into it.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/posix/descriptor.h"
#include "server/store/sql.h"

namespace trackd {

inline constexpr const char* kDatabaseName = "trackd.db";

// Creates the folder if need be, and keeps other servers out of it while the result lives.
absl::StatusOr<Descriptor> LockFolder(const std::filesystem::path& folder);

// Writes a whole store to a new file of this name, and closes it.
using CopyMaker = absl::FunctionRef<absl::Status(const std::string& path)>;

// Gives `sink` a copy that is made in a folder which the caller has locked.
absl::Status SendCopy(const std::filesystem::path& folder,
                      absl::FunctionRef<absl::Status(std::string_view)> sink, CopyMaker make);

// Makes a copy the store of a folder that has none.
absl::Status AdoptCopy(const std::filesystem::path& folder, CopyMaker make);

// Lets `use` read a copy that is made in the folder, and then deletes that.
absl::Status UseCopy(const std::filesystem::path& folder, CopyMaker make, CopyMaker use);

// Rewrites the store of a folder that the caller has locked, as a file that can give pages back to
// the disk. No connection may be open. A failure leaves the store as it was.
absl::Status RewriteToShrink(const std::filesystem::path& folder);

struct RestoreOptions {
  bool no_tokens = false;  // The server is to be open to all. Refused if the backup has tokens.
};

// What a backup turned out to hold.
struct Restored {
  std::int64_t sessions = 0;
  std::int64_t tokens = 0;
  bool log_missing = false;  // It is a server's own file, and no -wal file lay beside it.
};

// A CopyMaker that checks all of a backup, and marks the copy as restored: see MarkRestored(). The
// backup may also be a stopped server's database, with its log beside it, or that server's folder.
// It is only read.
absl::Status CopyBackup(const std::filesystem::path& backup, const std::string& path,
                        const RestoreOptions& options = {}, Restored* found = nullptr);

// A CopyMaker for a store of any engine and of format `version`. Call it within a transaction on
// that.
absl::Status CopyStore(Sql& from, std::int64_t version, const std::string& path);

}  // namespace trackd
