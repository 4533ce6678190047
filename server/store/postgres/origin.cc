#include "server/store/postgres/origin.h"

#include "core/base/errors.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/observability/log.h"
#include "server/store/tables.h"

namespace trackd {
namespace {

// The generation and the installation, if the table is as Record() left it.
constexpr const char* kSelectRecorded =
    "SELECT generation, installation FROM written_in WHERE CAST(CAST(xmin AS text) AS bigint) = "
    "transaction_id AND (SELECT count(*) FROM written_in) = 1";

constexpr const char* kSelectLogBytes = "SELECT CAST(pg_current_wal_flush_lsn() - '0/0' AS bigint)";

absl::Status JustRestored() {
  return Error(reason::kStoreUnavailable,
               "the database has been restored or has failed over; try again");
}

// Empty where the database does not let trackd's user ask, as a hosted one may not.
absl::StatusOr<std::string> AskIfAllowed(Postgres& db, const char* sql) {
  absl::StatusOr<std::vector<std::string>> answer = db.Texts(sql);
  if (!answer.ok()) answer = db.Texts(sql);  // A passing failure must not count as a change.
  if (answer.ok()) return answer->at(0);
  RETURN_IF_ERROR(db.Run("SELECT 1"));
  return "";
}

}  // namespace

absl::StatusOr<Origin> Origin::Of(Postgres& db) {
  Origin origin(db);
  // The log's file has the timeline in its name at once, and the control file only later.
  for (const char* sql :
       {"SELECT CAST(system_identifier AS text) FROM pg_control_system()",
        "SELECT left(pg_walfile_name(pg_current_wal_lsn()), 8)",
        "SELECT CAST(oid AS text) FROM pg_database WHERE datname = current_database()"}) {
    ASSIGN_OR_RETURN(const std::string part, AskIfAllowed(db, sql));
    origin.installation_ += part + "/";
  }
  ASSIGN_OR_RETURN(const std::string log, AskIfAllowed(db, kSelectLogBytes));
  origin.shows_log_ = !log.empty();
  return origin;
}

absl::Status Origin::Record() const {
  RETURN_IF_ERROR(ForgetOrigin(db_));
  // A row's xmin is the low 32 bits of its transaction's id.
  return db_.Run("INSERT INTO written_in VALUES (?, ?, txid_current() & 4294967295)",
                 {RandomToken(), installation_});
}

absl::StatusOr<Sighting> Origin::Look(const Sighting& earlier) const {
  Sighting now;
  RETURN_IF_ERROR(db_.Query(kSelectRecorded, {}, [&](const Sql::Row& row) {
    if (row.Bytes(1) == installation_) now.generation = row.Bytes(0);
    return absl::OkStatus();
  }));
  if (shows_log_) {
    ASSIGN_OR_RETURN(now.log_bytes, db_.Integer(kSelectLogBytes));
  }
  if (now.generation == earlier.generation && now.log_bytes < earlier.log_bytes) return Sighting();
  return now;
}

absl::StatusOr<Sighting> Origin::Check(const Sighting& earlier) const {
  ASSIGN_OR_RETURN(Sighting now, Look(earlier));
  if (now.generation.empty()) return JustRestored();
  return now;
}

absl::StatusOr<Sighting> Origin::Recover(const Sighting& earlier) const {
  ASSIGN_OR_RETURN(Sighting now, Look(earlier));
  if (!now.generation.empty()) return now;
  db_.set_patience(absl::Minutes(1));
  bool marked = false;
  RETURN_IF_ERROR(db_.Transact("BEGIN ISOLATION LEVEL READ COMMITTED", [&]() -> absl::Status {
    RETURN_IF_ERROR(db_.Script("LOCK TABLE written_in IN EXCLUSIVE MODE"));
    // The log grows, so one that has been too short is judged by its generation from here on.
    ASSIGN_OR_RETURN(now, Look({}));
    marked = now.generation.empty() || now.generation == earlier.generation;
    if (!marked) return absl::OkStatus();
    RETURN_IF_ERROR(MarkRestored(db_));
    return Record();
  }));
  if (marked) {
    Log(LogLevel::kWarning, "store_restored",
        {{"message",
          "the database has been restored or has failed over, so every session has a new epoch, "
          "and no stored token works until an admin confirms it"}});
  }
  return Check();
}

absl::Status CheckNotReloaded(Sql& db) {
  ASSIGN_OR_RETURN(const std::vector<std::string> recorded, db.Texts(kSelectRecorded));
  return recorded.empty() ? JustRestored() : absl::OkStatus();
}

absl::Status ForgetOrigin(Sql& db) { return db.Run("DELETE FROM written_in"); }

}  // namespace trackd
