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

// A CopyMaker that checks all of a backup. Every session gets a new epoch, so that no client takes
// a revision from after the backup for a restored one.
absl::Status CopyBackup(const std::filesystem::path& backup, const std::string& path);

// A CopyMaker for a store of any engine. Call it within a transaction on that.
absl::Status CopyStore(Sql& from, const std::string& path);

}  // namespace trackd
