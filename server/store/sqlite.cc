#include "server/store/sqlite.h"

#include <sqlite3.h>

#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

constexpr int kBusyTimeoutMs = 5000;

int Bind(sqlite3_stmt* statement, int index, const Sqlite::Value& value) {
  // A null pointer would bind NULL in place of an empty value.
  const auto data = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return sqlite3_bind_int64(statement, index, *integer);
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return sqlite3_bind_text64(statement, index, data(*text), text->size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  const std::string_view bytes = std::get<Sqlite::Blob>(value).bytes;
  return sqlite3_bind_blob64(statement, index, data(bytes), bytes.size(), SQLITE_STATIC);
}

class SqliteRow final : public Sql::Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  std::int64_t Integer(int column) const override {
    return sqlite3_column_int64(statement_, column);
  }

  std::string_view Bytes(int column) const override {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

}  // namespace

absl::Status NoRoom() {
  return Error(reason::kStoreFull,
               "the server's disk is full or its store is at --max-store-mb, and nothing was "
               "changed; delete sessions, trim their history or free some space, and try again");
}

absl::StatusOr<std::unique_ptr<Sqlite>> Sqlite::Open(const std::string& path) {
  std::unique_ptr<Sqlite> database(new Sqlite());
  RETURN_IF_ERROR(database->Check(
      sqlite3_open_v2(path.c_str(), &database->connection_,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr)));
  sqlite3_busy_timeout(database->connection_, kBusyTimeoutMs);
  sqlite3_db_config(database->connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  return database;
}

Sqlite::~Sqlite() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

void Sqlite::TidyOnClose() {
  sqlite3_db_config(connection_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
}

void Sqlite::LeaveCheckpointsToCaller() {
  sqlite3_wal_hook(
      connection_,
      [](void* self, sqlite3* /*connection*/, const char* /*name*/, int pages) {
        static_cast<Sqlite*>(self)->log_pages_ = pages;
        return SQLITE_OK;
      },
      this);
}

std::int64_t Sqlite::Checkpoint() {
  int copied = 0;
  sqlite3_wal_checkpoint_v2(connection_, nullptr, SQLITE_CHECKPOINT_PASSIVE, nullptr, &copied);
  return std::max(copied, 0);
}

bool Sqlite::EmptyLog() {
  sqlite3_busy_timeout(connection_, 0);
  const int code =
      sqlite3_wal_checkpoint_v2(connection_, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  sqlite3_busy_timeout(connection_, kBusyTimeoutMs);
  if (code == SQLITE_OK) log_pages_ = 0;
  return code == SQLITE_OK;
}

absl::Status Sqlite::Flush() { return Check(sqlite3_db_cacheflush(connection_)); }

void Sqlite::RollBack() {
  if (sqlite3_get_autocommit(connection_) == 0) Run("ROLLBACK").IgnoreError();
}

absl::Status Sqlite::Check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return absl::OkStatus();
  const char* cause = sqlite3_errmsg(connection_);
  const int system_error =
      code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(connection_) : 0;
  if (code == SQLITE_FULL || system_error == ENOSPC || system_error == EDQUOT) return NoRoom();
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    return Error(reason::kStoreDamaged, "the store is damaged ({}); restore it from a backup",
                 cause);
  }
  return Error(reason::kStoreUnavailable,
               "the store failed ({}); check the server's disk and try again", cause);
}

absl::Status Sqlite::Script(const std::string& sql) {
  return Check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Sqlite::Query(const char* sql, Values values, Visitor visit) {
  sqlite3_stmt* statement = statements_[sql];
  if (statement == nullptr) {
    RETURN_IF_ERROR(Check(
        sqlite3_prepare_v3(connection_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr)));
    statements_[sql] = statement;
  }
  const absl::Cleanup reset = [&] {
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
  };
  int index = 0;
  for (const Value& value : values) RETURN_IF_ERROR(Check(Bind(statement, ++index, value)));
  int code = sqlite3_step(statement);
  for (; code == SQLITE_ROW; code = sqlite3_step(statement))
    RETURN_IF_ERROR(visit(SqliteRow(statement)));
  return Check(code);
}

absl::Status Sqlite::Transact(const char* begin, absl::FunctionRef<absl::Status()> body) {
  RETURN_IF_ERROR(Run(begin));
  const absl::Cleanup roll_back = [&] { RollBack(); };
  RETURN_IF_ERROR(body());
  return Run("COMMIT");
}

}  // namespace trackd
