#include "core/base/errors.h"

#include "absl/strings/cord.h"

namespace trackd {
namespace {

constexpr const char* kReasonPayload = "trackd/reason";

}  // namespace

absl::Status FormatError(const Reason& reason, fmt::string_view format, fmt::format_args args) {
  absl::Status status(reason.code, fmt::vformat(format, args));
  status.SetPayload(kReasonPayload,
                    absl::Cord(absl::string_view(reason.name.data(), reason.name.size())));
  return status;
}

std::string ReasonOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kReasonPayload);
  return payload ? std::string(*payload) : std::string();
}

std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

absl::Status Within(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  const std::string name = ReasonOf(status);
  return Error({status.code(), name}, "{}: {}", context, MessageOf(status));
}

}  // namespace trackd
