#include "server/store/postgres/connection.h"

#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <array>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

constexpr int kLeastServerVersion = 14'00'00;
constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr int kBinary = 1;

// The database must soon drop a server that has vanished. And a commit must be durable even where
// the database's default is that it need not be.
constexpr const char* kSettings =
    "SET search_path = trackd; SET lock_timeout = '8s'; SET tcp_keepalives_idle = 10; "
    "SET tcp_keepalives_interval = 2; SET tcp_user_timeout = '20s'; "
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'";

// libpq's functions take these as two arrays. The URL comes last, so that it overrides the others.
template <typename Function>
auto WithParameters(const PostgresUrl& url, Function function,
                    const char* kind_of_host = "read-write") {
  constexpr std::array<const char*, 8> kKeys = {
      "fallback_application_name", "connect_timeout",      "keepalives_idle", "keepalives_interval",
      "tcp_user_timeout",          "target_session_attrs", "dbname",          nullptr};
  const std::array<const char*, 8> values = {
      "trackd", "2", "10", "2", "20000", kind_of_host, url.secret().c_str(), nullptr};
  return function(kKeys.data(), values.data(), /*expand_dbname=*/1);
}

std::string FirstLine(std::string_view message) {
  return std::string(absl::StripAsciiWhitespace(ToAbsl(message.substr(0, message.find('\n')))));
}

absl::Status Unreachable(std::string_view cause) {
  return Error(reason::kStoreUnavailable, "the database cannot be reached ({}); try again", cause);
}

absl::Status ErrorOf(const PGresult* result) {
  const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  if (state == nullptr) return Unreachable(FirstLine(PQresultErrorMessage(result)));
  const std::string_view code = state;
  const std::string cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  if (code == "53100") {
    return Error(reason::kStoreFull,
                 "the database's disk is full ({}); free some space and try again", cause);
  }
  if (code == "XX001" || code == "XX002") {
    return Error(reason::kStoreDamaged, "the store is damaged ({}); restore it from a backup",
                 cause);
  }
  if (code == "42501")
    return Error(reason::kStoreRefused, "{}; trackd's user should own the database", cause);
  return Error(reason::kStoreUnavailable, "the database failed ({}); try again", cause);
}

// With $1, $2... for its parameters.
std::string Numbered(std::string_view sql) {
  std::string text;
  int count = 0;
  for (size_t i = 0; i < sql.size(); ++i) {
    text += sql[i] == '?' ? '$' : sql[i];
    if (sql[i] == '?' && (i + 1 == sql.size() || !absl::ascii_isdigit(sql[i + 1])))
      text += std::to_string(++count);
  }
  return text;
}

// Values in libpq's binary form. They must outlive it.
struct Parameters {
  explicit Parameters(Sql::Values values) : formats(values.size(), kBinary) {
    integers.reserve(values.size());
    for (const Sql::Value& value : values) {
      std::string_view bytes;
      if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        bytes = {reinterpret_cast<const char*>(&integers.emplace_back(htobe64(*integer))), 8};
      } else if (const auto* text = std::get_if<std::string_view>(&value)) {
        bytes = *text;
      } else {
        bytes = std::get<Sql::Blob>(value).bytes;
      }
      types.push_back(std::holds_alternative<std::int64_t>(value) ? kBigint : kBytea);
      data.push_back(bytes.empty() ? "" : bytes.data());  // A null pointer would be NULL.
      sizes.push_back(static_cast<int>(bytes.size()));
    }
  }

  std::vector<std::uint64_t> integers;
  std::vector<Oid> types;
  std::vector<const char*> data;
  std::vector<int> sizes;
  std::vector<int> formats;
};

class PostgresRow final : public Sql::Row {
 public:
  explicit PostgresRow(const PGresult* result) : result_(result) {}

  // Of a boolean, or an integer of any width.
  std::int64_t Integer(int column) const override {
    const std::string_view bytes = Bytes(column);
    std::uint64_t value = !bytes.empty() && (bytes[0] & 0x80) != 0 ? ~std::uint64_t{0} : 0;
    for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(value);
  }

  std::string_view Bytes(int column) const override {
    return {PQgetvalue(result_, 0, column), static_cast<size_t>(PQgetlength(result_, 0, column))};
  }

 private:
  const PGresult* result_;
};

absl::Status Ignore(const Sql::Row& /*row*/) { return absl::OkStatus(); }

}  // namespace

Postgres::Postgres(pg_conn* connection, std::function<bool()> abandoned)
    : connection_(connection), abandoned_(std::move(abandoned)) {}

Postgres::~Postgres() { Close(); }

void Postgres::Close() { PQfinish(std::exchange(connection_, nullptr)); }

absl::StatusOr<std::unique_ptr<Postgres>> Postgres::Connect(const PostgresUrl& url,
                                                            std::function<bool()> abandoned) {
  PGconn* connection = WithParameters(url, PQconnectdbParams);
  std::unique_ptr<Postgres> db(new Postgres(connection, std::move(abandoned)));
  if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, 1) != 0)
    return Unreachable(FirstLine(PQerrorMessage(connection)));
  if (PQserverVersion(connection) < kLeastServerVersion) {
    return Error(reason::kStoreRefused, "it is PostgreSQL {}, and trackd needs {} or later",
                 PQserverVersion(connection) / 10'000, kLeastServerVersion / 10'000);
  }
  // They would go to standard error, among the log's lines.
  PQsetNoticeProcessor(connection, [](void* /*unused*/, const char* /*message*/) {}, nullptr);
  RETURN_IF_ERROR(db->Script(kSettings));
  return db;
}

absl::StatusOr<std::unique_ptr<Postgres>> Postgres::ConnectFirst(const PostgresUrl& url) {
  absl::StatusOr<std::unique_ptr<Postgres>> db = Connect(url);
  if (!absl::IsUnavailable(db.status())) return db;
  const PGPing ping = WithParameters(url, PQpingParams);
  if (ping == PQPING_REJECT || ping == PQPING_NO_RESPONSE) return db;
  // It may have come up only just now, or be a standby that is yet to be promoted.
  const std::unique_ptr<PGconn, decltype(&PQfinish)> again(
      WithParameters(url, PQconnectdbParams, "any"), PQfinish);
  if (PQstatus(again.get()) == CONNECTION_OK) return Connect(url);
  const std::string cause = FirstLine(PQerrorMessage(again.get()));
  // libpq gives a connection's SQLSTATE only within a verbose message, which it is in any language.
  // Class 53 is a lack of resources, such as connection slots, and 57P a start or a shutdown.
  PQsetErrorVerbosity(again.get(), PQERRORS_VERBOSE);
  PQreset(again.get());
  if (PQstatus(again.get()) == CONNECTION_OK) return db;
  const std::string_view verbose = PQerrorMessage(again.get());
  for (const char* passing : {":  53", ":  57P"}) {
    if (verbose.find(passing) != std::string_view::npos) return db;
  }
  if (WithParameters(url, PQpingParams) != PQPING_OK) return db;
  return Error(reason::kStoreRefused, "{}", cause);
}

std::int64_t Postgres::LockKey(std::string_view name) {
  return std::stoll(Sha256::Of(name).substr(0, 15), nullptr, 16);
}

absl::Status Postgres::Lose(std::string_view cause) {
  absl::Status status = Unreachable(FirstLine(cause));
  Close();
  return status;
}

// Waits until the socket is ready, and takes in what has come.
absl::Status Postgres::Exchange(bool writing) {
  constexpr int kSliceMs = 100;
  pollfd socket{PQsocket(connection_), POLLIN};
  if (writing) socket.events |= POLLOUT;
  // Slices are counted, so that a pause of this process is not blamed on the database.
  for (absl::Duration waited; poll(&socket, 1, kSliceMs) <= 0;) {
    waited += absl::Milliseconds(kSliceMs);
    if (waited >= patience_ || (abandoned_ && abandoned_())) return Lose("it does not answer");
  }
  return PQconsumeInput(connection_) != 0 ? absl::OkStatus() : Lose(PQerrorMessage(connection_));
}

// Finishes a command. `sent` is what libpq returned for it.
absl::Status Postgres::Collect(int sent, Visitor visit) {
  if (sent == 0) return Lose(PQerrorMessage(connection_));
  PQsetSingleRowMode(connection_);
  for (int unsent = PQflush(connection_); unsent != 0; unsent = PQflush(connection_)) {
    if (unsent < 0) return Lose(PQerrorMessage(connection_));
    RETURN_IF_ERROR(Exchange(/*writing=*/true));
  }
  absl::Status status;
  while (true) {
    while (PQisBusy(connection_) != 0) {
      if (absl::Status lost = Exchange(/*writing=*/false); !lost.ok())
        return status.ok() ? lost : status;
    }
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQgetResult(connection_), PQclear);
    if (result == nullptr) return status;
    if (!status.ok()) continue;
    const ExecStatusType kind = PQresultStatus(result.get());
    if (kind == PGRES_SINGLE_TUPLE) {
      status = visit(PostgresRow(result.get()));
    } else if (kind != PGRES_TUPLES_OK && kind != PGRES_COMMAND_OK) {
      status = ErrorOf(result.get());
    }
  }
}

absl::Status Postgres::Script(const std::string& sql) {
  if (connection_ == nullptr) return Unreachable("the connection was lost");
  return Collect(PQsendQuery(connection_, sql.c_str()), Ignore);
}

absl::Status Postgres::Query(const char* sql, Values values, Visitor visit) {
  if (connection_ == nullptr) return Unreachable("the connection was lost");
  const Parameters given(values);
  const int count = static_cast<int>(values.size());
  auto statement = statements_.find(sql);
  if (statement == statements_.end()) {
    const std::string name = fmt::format("s{}", statements_.size());
    RETURN_IF_ERROR(Collect(
        PQsendPrepare(connection_, name.c_str(), Numbered(sql).c_str(), count, given.types.data()),
        Ignore));
    statement = statements_.emplace(sql, name).first;
  }
  return Collect(
      PQsendQueryPrepared(connection_, statement->second.c_str(), count, given.data.data(),
                          given.sizes.data(), given.formats.data(), kBinary),
      visit);
}

absl::Status Postgres::ShareLock(std::string_view name) {
  return Run("SELECT pg_advisory_xact_lock_shared(?)", {LockKey(name)});
}

absl::StatusOr<bool> Postgres::TryLock(std::string_view name) {
  return Integer("SELECT pg_try_advisory_xact_lock(?)", {LockKey(name)});
}

absl::Status Postgres::Transact(const char* begin, absl::FunctionRef<absl::Status()> body) {
  const absl::Cleanup roll_back = [&] {
    if (PQtransactionStatus(connection_) != PQTRANS_IDLE && !Script("ROLLBACK").ok()) Close();
  };
  RETURN_IF_ERROR(Script(begin));
  RETURN_IF_ERROR(body());
  const absl::Status status = Script("COMMIT");
  return absl::IsUnavailable(status) ? Within("a write may or may not have been made", status)
                                     : status;
}

absl::StatusOr<std::vector<std::string>> Postgres::AwaitNotices(absl::Duration timeout) {
  if (connection_ == nullptr) return Unreachable("the connection was lost");
  std::vector<std::string> payloads;
  const auto take = [&] {
    while (PGnotify* notice = PQnotifies(connection_)) {
      payloads.emplace_back(notice->extra);
      PQfreemem(notice);
    }
  };
  take();  // Those that came with a result.
  pollfd socket{PQsocket(connection_), POLLIN};
  const int timeout_ms = std::max(1, static_cast<int>(absl::ToInt64Milliseconds(timeout)));
  if (payloads.empty() && poll(&socket, 1, timeout_ms) > 0) {
    if (PQconsumeInput(connection_) == 0) return Lose(PQerrorMessage(connection_));
    take();
  }
  return payloads;
}

bool Postgres::Reusable() const {
  if (PQtransactionStatus(connection_) != PQTRANS_IDLE || (abandoned_ && abandoned_()))
    return false;
  // All that a server says unasked is that it is closing the connection.
  pollfd socket{PQsocket(connection_), POLLIN};
  return poll(&socket, 1, 0) == 0;
}

}  // namespace trackd
