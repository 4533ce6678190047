// A small typed layer over one SQLite connection.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct sqlite3;
struct sqlite3_stmt;

namespace trackd {

// Not thread-safe.
class Sqlite {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Value = std::variant<std::int64_t, std::string_view, Blob>;
  using Values = std::initializer_list<Value>;

  // Valid while its visitor runs.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    std::int64_t Integer(int column) const;
    std::string_view Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  // Creates the file if it is missing. Closing leaves the files as they are until TidyOnClose().
  static absl::StatusOr<std::unique_ptr<Sqlite>> Open(const std::string& path);

  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite();

  // Makes closing fold the write-ahead log into the main file.
  void TidyOnClose();

  // Runs any number of statements that have no parameters.
  absl::Status Script(const std::string& sql);

  // Each runs one statement. `sql` must be a literal: it is prepared once, and found by address.
  absl::Status Query(const char* sql, Values values,
                     absl::FunctionRef<absl::Status(const Row&)> visit);
  absl::Status Run(const char* sql, Values values = {});
  absl::StatusOr<std::int64_t> Integer(const char* sql,
                                       Values values = {});  // 0 if there is no row.

  // What `read` makes of each row.
  template <typename Reader>
  auto Rows(const char* sql, Values values, const Reader& read)
      -> absl::StatusOr<std::vector<decltype(read(Row(nullptr)))>> {
    std::vector<decltype(read(Row(nullptr)))> rows;
    absl::Status status = Query(sql, values, [&](const Row& row) {
      rows.push_back(read(row));
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return rows;
  }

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
  absl::flat_hash_map<const void*, sqlite3_stmt*> statements_;
};

}  // namespace trackd
