// The requests that any server has lately refused. Call these with the session's row locked.
#pragma once

#include "server/store/sharing.h"
#include "server/store/sql.h"

namespace trackd {

// What the same content was refused with under this id, or else OK. It ignores `request.status`.
absl::Status CheckNotRefused(Sql& db, const SessionHead& head, const RefusedRequest& request);

// Also deletes those that have expired.
absl::Status PutRefusal(Sql& db, const SessionHead& head, const RefusedRequest& request,
                        absl::Duration lifetime);

}  // namespace trackd
