#include "proto/codec/refusal.h"

#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {

bool IsRefusal(const absl::Status& status) {
  const std::string cause = ReasonOf(status);
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kFailedPrecondition:
      // An upload that is not finished yet can be, and the request then means something else.
      return !cause.empty() && cause != reason::kUploadOutOfStep.name &&
             cause != reason::kStoreRefused.name;
    default:
      return cause == reason::kConflict.name || cause == reason::kLimitExceeded.name ||
             cause == reason::kWriteCancelled.name;
  }
}

}  // namespace trackd
