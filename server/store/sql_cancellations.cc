// The part of SqlStore that keeps cancelled requests from being committed.
#include "core/base/errors.h"
#include "core/base/text.h"
#include "proto/codec/refusal.h"
#include "server/store/sql_store.h"

namespace trackd {

absl::Status SqlStore::CheckNotCancelledIn(Sql& db, const RequestKey& request) {
  if (request.id.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      const std::int64_t cancelled,
      db.Integer("SELECT 1 FROM cancellations WHERE session = ? AND author = ? AND request_id = ?",
                 {request.session, request.author, request.id}));
  if (cancelled == 0) return absl::OkStatus();
  return Error(reason::kWriteCancelled,
               "request_id {} was cancelled, and changed nothing; give a new id to try it afresh",
               Quote(request.id));
}

absl::Status SqlStore::CheckNotCancelled(const RequestKey& request) {
  return Transact(Access::kLookUp, [&](Sql& db) { return CheckNotCancelledIn(db, request); });
}

absl::StatusOr<std::optional<std::string>> SqlStore::Cancel(const RequestKey& request,
                                                            absl::Time now) {
  std::optional<std::string> response;
  const auto find_response = [&](Sql& db) {
    return db.Query(
        "SELECT response FROM receipts WHERE session = (SELECT id FROM sessions WHERE name = ?) "
        "AND author = ? AND request_id = ?",
        {request.session, request.author, request.id}, [&](const Sql::Row& row) {
          response = row.Bytes(0);
          return absl::OkStatus();
        });
  };
  // This much needs no room in the store.
  RETURN_IF_ERROR(Transact(Access::kLookUp, find_response));
  if (response) return response;

  RETURN_IF_ERROR(Transact(Access::kCommit, [&](Sql& db) {
    RETURN_IF_ERROR(db.Run("DELETE FROM cancellations WHERE time_us < ?",
                           {absl::ToUnixMicros(now - kCancellationLifetime)}));
    return db.Run("INSERT INTO cancellations VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                  {request.session, request.author, request.id, absl::ToUnixMicros(now)});
  }));

  // Append() locks the session's row before it looks for a cancellation. So a try that has missed
  // this one holds that lock or has finished, even if its session was created only just now.
  RETURN_IF_ERROR(Transact(Access::kCommit, [&](Sql& db) {
    RETURN_IF_ERROR(db.Run("UPDATE sessions SET bytes = bytes WHERE name = ?", {request.session}));
    return find_response(db);
  }));
  return response;
}

}  // namespace trackd
