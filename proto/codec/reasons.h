// The error reasons that only a server gives: those about sessions, access, uploads and the store.
// The reasons about tracks themselves are in core/base/errors.h, and docs/api.md lists them all.
#pragma once

#include "core/base/errors.h"

namespace trackd::reason {

inline constexpr Reason kUnknownSession{Code::kNotFound, "UNKNOWN_SESSION"};
inline constexpr Reason kUnknownUpload{Code::kNotFound, "UNKNOWN_UPLOAD"};
inline constexpr Reason kUnknownCheckpoint{Code::kNotFound, "UNKNOWN_CHECKPOINT"};
inline constexpr Reason kUnknownToken{Code::kNotFound, "UNKNOWN_TOKEN"};
inline constexpr Reason kRevisionNotKept{Code::kOutOfRange, "REVISION_NOT_KEPT"};
inline constexpr Reason kRequestIdReused{Code::kInvalidArgument, "REQUEST_ID_REUSED"};
inline constexpr Reason kNothingToUndo{Code::kFailedPrecondition, "NOTHING_TO_UNDO"};
inline constexpr Reason kNothingToRedo{Code::kFailedPrecondition, "NOTHING_TO_REDO"};
inline constexpr Reason kAdminNeeded{Code::kFailedPrecondition, "ADMIN_NEEDED"};
inline constexpr Reason kBadToken{Code::kUnauthenticated, "BAD_TOKEN"};
inline constexpr Reason kRoleTooLow{Code::kPermissionDenied, "ROLE_TOO_LOW"};
inline constexpr Reason kOutOfScope{Code::kPermissionDenied, "OUT_OF_SCOPE"};
inline constexpr Reason kRateLimited{Code::kResourceExhausted, "RATE_LIMITED"};
inline constexpr Reason kStopping{Code::kUnavailable, "SERVER_STOPPING"};
inline constexpr Reason kRerouted{Code::kUnavailable, "SESSION_REROUTED"};
inline constexpr Reason kSessionMoved{Code::kAborted, "SESSION_MOVED"};
inline constexpr Reason kCheckpointExists{Code::kAlreadyExists, "CHECKPOINT_EXISTS"};
inline constexpr Reason kSessionExists{Code::kAlreadyExists, "SESSION_EXISTS"};
inline constexpr Reason kUploadOutOfStep{Code::kFailedPrecondition, "UPLOAD_OUT_OF_STEP"};
inline constexpr Reason kChecksumMismatch{Code::kInvalidArgument, "CHECKSUM_MISMATCH"};
inline constexpr Reason kRevisionNotReached{Code::kUnavailable, "REVISION_NOT_REACHED"};
inline constexpr Reason kStoreUnavailable{Code::kUnavailable, "STORE_UNAVAILABLE"};
inline constexpr Reason kStoreFull{Code::kResourceExhausted, "STORE_FULL"};
inline constexpr Reason kStoreDamaged{Code::kDataLoss, "STORE_DAMAGED"};
inline constexpr Reason kStoreRefused{Code::kFailedPrecondition, "STORE_REFUSED"};

}  // namespace trackd::reason
