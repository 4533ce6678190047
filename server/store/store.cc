#include "server/store/store.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "proto/codec/reasons.h"

namespace trackd {

absl::Status UnknownSession(std::string_view name) {
  return Error(reason::kUnknownSession,
               "session {} does not exist; create it, or list the sessions for names", Quote(name));
}

absl::Status SessionMoved(std::string_view name) {
  return Error(reason::kSessionMoved, "session {} was deleted or replaced meanwhile", Quote(name));
}

absl::Status UnknownCheckpoint(std::string_view name) {
  return Error(reason::kUnknownCheckpoint,
               "checkpoint {} does not exist; list the session's checkpoints for names",
               Quote(name));
}

}  // namespace trackd
