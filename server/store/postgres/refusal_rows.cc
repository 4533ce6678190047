#include "server/store/postgres/refusal_rows.h"

#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"

namespace trackd {

absl::Status CheckNotRefused(Sql& db, const SessionHead& head, const RefusedRequest& request) {
  if (request.request_id.empty()) return absl::OkStatus();
  const std::vector<std::string> digests = absl::StrSplit(request.digest, ' ');
  return db.Query(
      "SELECT digest, code, reason, message FROM refusals WHERE epoch = ? AND author = ? AND "
      "request_id = ? AND expires > now()",
      {head.epoch, request.author, request.request_id}, [&](const Sql::Row& row) {
        if (std::count(digests.begin(), digests.end(), row.Bytes(0)) == 0) return absl::OkStatus();
        return Error({static_cast<absl::StatusCode>(row.Integer(1)), row.Bytes(2)},
                     "request_id {} was refused: {}", Quote(request.request_id), row.Bytes(3));
      });
}

absl::Status PutRefusal(Sql& db, const SessionHead& head, const RefusedRequest& request,
                        absl::Duration lifetime) {
  for (const absl::string_view alternative : absl::StrSplit(request.digest, ' ')) {
    const std::string_view digest = ToStd(alternative);
    RETURN_IF_ERROR(db.Run(
        "INSERT INTO refusals VALUES (?, ?, ?, ?, ?, ?, ?, now() + ? * interval '1 ms') "
        "ON CONFLICT (epoch, author, request_id, digest) DO UPDATE SET code = excluded.code, "
        "reason = excluded.reason, message = excluded.message, expires = excluded.expires",
        {head.epoch, request.author, request.request_id, digest,
         static_cast<std::int64_t>(request.status.code()), ReasonOf(request.status),
         MessageOf(request.status), absl::ToInt64Milliseconds(lifetime)}));
  }
  return db.Run(
      "DELETE FROM refusals WHERE ctid = ANY (ARRAY(SELECT ctid FROM refusals WHERE expires < "
      "now() LIMIT 1000 FOR UPDATE SKIP LOCKED))");
}

}  // namespace trackd
