// The data folder: owning it, and copying the store out of it and into it.
#pragma once

#include <filesystem>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "server/posix/descriptor.h"

namespace trackd {

inline constexpr const char* kDatabaseName = "trackd.db";

// Creates the folder if need be, and keeps other servers out of it while the result lives.
absl::StatusOr<Descriptor> LockFolder(const std::filesystem::path& folder);

// Store::Backup() for the store in a folder that the caller has locked.
absl::Status BackUpFolder(const std::filesystem::path& folder,
                          absl::FunctionRef<absl::Status(std::string_view)> sink);

// Checks all of a backup, and makes it the store of a folder that has none. Every session gets a
// new epoch, so that no client takes a revision from after the backup for a restored one.
absl::Status RestoreFolder(const std::filesystem::path& backup,
                           const std::filesystem::path& folder);

}  // namespace trackd
