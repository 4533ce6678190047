#include "server/store/sql.h"

#include "core/base/errors.h"

namespace trackd {

absl::Status Sql::Run(const char* sql, Values values) {
  return Query(sql, values, [](const Row& /*row*/) { return absl::OkStatus(); });
}

absl::StatusOr<std::int64_t> Sql::Integer(const char* sql, Values values) {
  std::int64_t result = 0;
  RETURN_IF_ERROR(Query(sql, values, [&](const Row& row) {
    result = row.Integer(0);
    return absl::OkStatus();
  }));
  return result;
}

absl::StatusOr<std::vector<std::string>> Sql::Texts(const char* sql, Values values) {
  return Rows(sql, values, [](const Row& row) { return std::string(row.Bytes(0)); });
}

}  // namespace trackd
