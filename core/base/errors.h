// Errors are absl::Status throughout. Each carries a reason that programs can match on, and a
// message for people that names the field, the value and the remedy.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace trackd {

// A cause that callers can act on. Its name is part of the API: see docs/api.md.
struct Reason {
  absl::StatusCode code;
  std::string_view name;
};

namespace reason {
using Code = absl::StatusCode;
inline constexpr Reason kInvalidValue{Code::kInvalidArgument, "INVALID_VALUE"};
inline constexpr Reason kBadFile{Code::kInvalidArgument, "BAD_FILE"};
inline constexpr Reason kUnknownPath{Code::kNotFound, "UNKNOWN_PATH"};
inline constexpr Reason kUnknownInterface{Code::kNotFound, "UNKNOWN_INTERFACE"};
inline constexpr Reason kUnknownNode{Code::kNotFound, "UNKNOWN_NODE"};
inline constexpr Reason kUnknownMesh{Code::kNotFound, "UNKNOWN_MESH"};
inline constexpr Reason kUnknownLayer{Code::kNotFound, "UNKNOWN_LAYER"};
inline constexpr Reason kUnknownVehicle{Code::kNotFound, "UNKNOWN_VEHICLE"};
inline constexpr Reason kUnknownZone{Code::kNotFound, "UNKNOWN_ZONE"};
inline constexpr Reason kUnknownBody{Code::kNotFound, "UNKNOWN_BODY"};
inline constexpr Reason kBodyTaken{Code::kAlreadyExists, "BODY_TAKEN"};
inline constexpr Reason kNodesFull{Code::kFailedPrecondition, "NODES_FULL"};
inline constexpr Reason kEmptyTrack{Code::kFailedPrecondition, "EMPTY_TRACK"};
inline constexpr Reason kNoRoom{Code::kFailedPrecondition, "NO_ROOM"};
inline constexpr Reason kNoRoad{Code::kFailedPrecondition, "NO_ROAD"};
inline constexpr Reason kUndrivable{Code::kFailedPrecondition, "UNDRIVABLE"};
inline constexpr Reason kPathInUse{Code::kFailedPrecondition, "PATH_IN_USE"};
inline constexpr Reason kLimitExceeded{Code::kResourceExhausted, "LIMIT_EXCEEDED"};
inline constexpr Reason kConflict{Code::kAborted, "CONFLICT"};
inline constexpr Reason kCancelled{Code::kCancelled, "CANCELLED"};
inline constexpr Reason kInternal{Code::kInternal, "INTERNAL"};
}  // namespace reason

// Cold, so that compilers spend neither time nor code on the branches that lead to it.
[[gnu::cold]] absl::Status FormatError(const Reason& reason, fmt::string_view format,
                                       fmt::format_args args);

template <typename... Args>
absl::Status Error(const Reason& reason, fmt::format_string<Args...> format, Args&&... args) {
  return FormatError(reason, format, fmt::make_format_args(args...));
}

template <typename... Args>
absl::Status Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return FormatError(reason::kInvalidValue, format, fmt::make_format_args(args...));
}

// The name of the reason that `status` was made with. Empty if it has none.
std::string ReasonOf(const absl::Status& status);

std::string MessageOf(const absl::Status& status);

// The same error with "`context`: " before its message. OK stays OK.
absl::Status Within(std::string_view context, const absl::Status& status);

}  // namespace trackd

#define RETURN_IF_ERROR(expression)                                                    \
  do {                                                                                 \
    if (absl::Status trackd_status = (expression); !trackd_status.ok()) [[unlikely]] { \
      return trackd_status;                                                            \
    }                                                                                  \
  } while (false)

#define TRACKD_JOIN_TOKENS(a, b) a##b
#define TRACKD_JOIN(a, b) TRACKD_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define TRACKD_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) [[unlikely]]                            \
    return std::move(result).status();                      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define ASSIGN_OR_RETURN(target, ...) \
  TRACKD_ASSIGN_OR_RETURN(TRACKD_JOIN(trackd_result_, __LINE__), target, (__VA_ARGS__))
