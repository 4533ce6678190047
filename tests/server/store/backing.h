// Where a test's store is kept, in either engine.
#pragma once

#include <optional>

#include "server/store/postgres/postgres_store.h"
#include "server/store/sqlite.h"
#include "server/store/sqlite_store.h"
#include "tests/support/checks.h"
#include "tests/support/database/postgres_server.h"

namespace trackd {

enum class Engine : std::uint8_t { kSqlite, kPostgres };

inline void PrintTo(Engine engine, std::ostream* out) {
  *out << (engine == Engine::kSqlite ? "Sqlite" : "Postgres");
}

#define TEST_ON_BOTH_ENGINES(suite)                                                      \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(Engine::kSqlite, Engine::kPostgres), \
                           testing::PrintToStringParamName())

struct Backing {
  explicit Backing(Engine engine) {
    if (engine == Engine::kPostgres) database.emplace();
  }

  // Stores that are open at once need a `server` name each.
  absl::StatusOr<std::unique_ptr<Store>> Open(const char* server = "",
                                              const StoreLimits& limits = {}) const {
    if (!database) return OpenSqliteStore(folder.path(), limits);
    return OpenPostgresStore(Must(PostgresUrl::Parse(database->Url())), folder / server, limits);
  }

  // Changes the tables behind the store's back. A SQLite store must be closed.
  void Tamper(const std::string& sql) const {
    if (database) return void(database->Ask(sql));
    const std::unique_ptr<Sqlite> file = Must(Sqlite::Open(folder / "trackd.db"));
    file->TidyOnClose();
    Must(file->Script(sql));
  }

  ScratchFolder folder;
  std::optional<PostgresServer> database;
};

inline SessionHead Head(std::uint64_t revision, const char* name = "a", const char* epoch = "e") {
  return {name, epoch, revision, absl::FromUnixSeconds(1), absl::FromUnixSeconds(2)};
}

inline NewCommit CommitOf(Parts change, std::vector<MeshBlob> meshes = {}) {
  return {"me", {"info", std::move(change), {"inverse"}}, std::move(meshes)};
}

}  // namespace trackd
