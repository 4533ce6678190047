// The address of a PostgreSQL database, which may hold a password.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace trackd {

class PostgresUrl {
 public:
  // Refuses one that libpq would misread, as its errors could then quote the password. No error
  // repeats any of `text`.
  static absl::StatusOr<PostgresUrl> Parse(const std::string& text);

  // For libpq alone.
  const std::string& secret() const { return secret_; }

  // Its user, host, port and database, for logs and errors.
  const std::string& shown() const { return shown_; }

 private:
  PostgresUrl() = default;

  std::string secret_;
  std::string shown_;
};

}  // namespace trackd
