// A small typed layer over one connection to a database.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace trackd {

// Parameters are written `?` or `?N`. Not thread-safe.
class Sql {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Value = std::variant<std::int64_t, std::string_view, Blob>;
  using Values = absl::Span<const Value>;

  // Valid while its visitor runs. NULL reads as 0, or as empty.
  class Row {
   public:
    virtual ~Row() = default;
    virtual std::int64_t Integer(int column) const = 0;
    virtual std::string_view Bytes(int column) const = 0;
  };
  using Visitor = absl::FunctionRef<absl::Status(const Row&)>;

  Sql() = default;
  Sql(const Sql&) = delete;
  Sql& operator=(const Sql&) = delete;
  virtual ~Sql() = default;

  // Runs any number of statements that have no parameters.
  virtual absl::Status Script(const std::string& sql) = 0;

  // Each runs one statement, which stays prepared. `visit` must not use the connection.
  virtual absl::Status Query(const char* sql, Values values, Visitor visit) = 0;
  absl::Status Run(const char* sql, Values values = {});
  absl::StatusOr<std::int64_t> Integer(const char* sql, Values values = {});  // 0 without a row.
  absl::StatusOr<std::vector<std::string>> Texts(const char* sql, Values values = {});

  // What `read` makes of each row.
  template <typename Reader, typename Result = std::invoke_result_t<Reader, const Row&>>
  absl::StatusOr<std::vector<Result>> Rows(const char* sql, Values values, const Reader& read) {
    std::vector<Result> rows;
    absl::Status status = Query(sql, values, [&](const Row& row) {
      rows.push_back(read(row));
      return absl::OkStatus();
    });
    if (!status.ok()) return status;
    return rows;
  }

  // Named locks between writers, which last until the write ends. Any number may share one.
  // TryLock() takes it alone until the next CallPace(), or is false.
  virtual absl::Status ShareLock(std::string_view name) = 0;
  virtual absl::StatusOr<bool> TryLock(std::string_view name) = 0;

  // Where writers take turns, a long write must not keep the others waiting. So it says how many
  // `bytes` it has just written or deleted, whenever all that it has done is invisible to readers.
  // Once those add up to a slice, they may be committed, and other sessions' writers go first.
  static constexpr std::int64_t kSliceBytes = 2 << 20;
  virtual bool WritesInSlices() const { return false; }
  virtual absl::Status CallPace(std::int64_t /*bytes*/) { return absl::OkStatus(); }
};

}  // namespace trackd
