// One SQLite connection.
#pragma once

#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/store/sql.h"

struct sqlite3;
struct sqlite3_stmt;

namespace trackd {

// STORE_FULL, in the words for a SQLite store.
absl::Status NoRoom();

class Sqlite final : public Sql {
 public:
  // Creates the file if it is missing. Closing leaves the files as they are until TidyOnClose().
  static absl::StatusOr<std::unique_ptr<Sqlite>> Open(const std::string& path);

  ~Sqlite() override;

  // Makes closing fold the write-ahead log into the main file.
  void TidyOnClose();

  // No commit copies the log's pages to the main file any more. log_pages() is then the log's
  // length after this connection's latest commit.
  void LeaveCheckpointsToCaller();
  std::int64_t log_pages() const { return log_pages_; }

  // Copies as many of the log's pages as readers allow, and returns how many have been, in all.
  std::int64_t Checkpoint();
  // Copies them all and cuts the log to nothing, or is false. Neither waits for a reader.
  bool EmptyLog();

  // Writes the pages that the open transaction has changed to the log, without committing them.
  absl::Status Flush();
  // Ends the open transaction, if there is one.
  void RollBack();

  absl::Status Script(const std::string& sql) override;
  absl::Status Query(const char* sql, Values values, Visitor visit) override;

  // There is one writer at a time, so it has them all.
  absl::Status ShareLock(std::string_view /*name*/) override { return absl::OkStatus(); }
  absl::StatusOr<bool> TryLock(std::string_view /*name*/) override { return true; }

  // Commits what `body` does if it returns OK, and else rolls it back.
  absl::Status Write(absl::FunctionRef<absl::Status()> body) {
    return Transact("BEGIN IMMEDIATE", body);
  }

  // Shows `body` the database at one moment.
  absl::Status Read(absl::FunctionRef<absl::Status()> body) { return Transact("BEGIN", body); }

 private:
  Sqlite() = default;

  absl::Status Transact(const char* begin, absl::FunctionRef<absl::Status()> body);
  absl::Status Check(int code) const;

  sqlite3* connection_ = nullptr;
  std::int64_t log_pages_ = 0;
  absl::flat_hash_map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace trackd
