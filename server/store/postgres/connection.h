// One PostgreSQL connection, on which no wait is without a limit.
#pragma once

#include <functional>
#include <memory>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "server/store/postgres/url.h"
#include "server/store/sql.h"

struct pg_conn;

namespace trackd {

// Text and blobs are both bytea, so that they compare as in SQLite whatever the database's encoding
// and collation, and may hold any byte. Once the connection is lost, every call is UNAVAILABLE.
class Postgres final : public Sql {
 public:
  // A wait also ends, and loses the connection, once `abandoned` is true.
  static absl::StatusOr<std::unique_ptr<Postgres>> Connect(const PostgresUrl& url,
                                                           std::function<bool()> abandoned = {});

  // The same, but STORE_REFUSED if the server turns this client down, and waiting would not help.
  static absl::StatusOr<std::unique_ptr<Postgres>> ConnectFirst(const PostgresUrl& url);

  // The number of the advisory lock of this name.
  static std::int64_t LockKey(std::string_view name);

  ~Postgres() override;

  absl::Status Script(const std::string& sql) override;
  absl::Status Query(const char* sql, Values values, Visitor visit) override;
  absl::Status ShareLock(std::string_view name) override;
  absl::StatusOr<bool> TryLock(std::string_view name) override;

  // Runs the script `begin`, and commits what `body` does if it returns OK.
  absl::Status Transact(const char* begin, absl::FunctionRef<absl::Status()> body);

  // Waits up to `timeout` for notices, and returns their payloads.
  absl::StatusOr<std::vector<std::string>> AwaitNotices(absl::Duration timeout);

  // How long the server may be silent before the connection counts as lost.
  void set_patience(absl::Duration patience) { patience_ = patience; }

  // Whether it is in no transaction and, as far as can be told at once, still connected.
  bool Reusable() const;

  void Close();

 private:
  Postgres(pg_conn* connection, std::function<bool()> abandoned);

  absl::Status Lose(std::string_view cause);
  absl::Status Exchange(bool writing);
  absl::Status Collect(int sent, Visitor visit);

  pg_conn* connection_;  // Null once it is lost.
  const std::function<bool()> abandoned_;
  absl::Duration patience_ = absl::Seconds(3);
  absl::flat_hash_map<std::string, std::string> statements_;  // Their names, by their text.
};

}  // namespace trackd
