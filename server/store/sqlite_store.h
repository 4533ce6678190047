// The store of a single server, in a SQLite file in its data folder.
#pragma once

#include <filesystem>
#include <memory>

#include "server/store/store.h"

namespace trackd {

// Opens the store in `folder`, creating both if need be. Refuses a folder that another server has
// open, and leaves untouched a store that it cannot read.
absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& folder,
                                                       const StoreLimits& limits = {});

}  // namespace trackd
