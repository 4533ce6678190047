// The store that several replicas share, in PostgreSQL. docs/cluster.md describes its use.
#pragma once

#include <filesystem>
#include <memory>

#include "server/store/postgres/url.h"
#include "server/store/store.h"

namespace trackd {

// Opens the store in a database, creating its tables if need be. Any number of servers may share
// it, each with a `folder` of its own for backups in the making. UNAVAILABLE if the database is
// down. Once open, it outlasts any outage.
absl::StatusOr<std::unique_ptr<Store>> OpenPostgresStore(const PostgresUrl& url,
                                                         const std::filesystem::path& folder,
                                                         const StoreLimits& limits = {});

}  // namespace trackd
