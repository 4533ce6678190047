#include "proto/codec/status_codec.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "rich_status.pb.h"

namespace trackd {
namespace {

constexpr const char* kErrorInfoType = "type.googleapis.com/google.rpc.ErrorInfo";

// The message travels twice, escaped, in metadata that clients limit to 8 KB.
constexpr size_t kMaxMessageBytes = 1500;

}  // namespace

WireStatus Encode(const absl::Status& status) {
  internal::ErrorInfo info;
  const std::string reason = ReasonOf(status);
  info.set_reason(!reason.empty() ? reason : absl::StatusCodeToString(status.code()));
  info.set_domain("trackd");
  internal::RichStatus rich;
  rich.set_code(static_cast<int>(status.code()));
  rich.set_message(ToUtf8(MessageOf(status), kMaxMessageBytes));
  google::protobuf::Any* detail = rich.add_details();
  detail->set_type_url(kErrorInfoType);
  detail->set_value(info.SerializeAsString());
  return {rich.code(), rich.message(), rich.SerializeAsString()};
}

absl::Status Decode(const WireStatus& wire) {
  const auto code = static_cast<absl::StatusCode>(wire.code);
  internal::RichStatus rich;
  internal::ErrorInfo info;
  if (rich.ParseFromString(wire.details)) {
    for (const google::protobuf::Any& detail : rich.details()) {
      if (detail.type_url() == kErrorInfoType && info.ParseFromString(detail.value())) {
        return Error({code, info.reason()}, "{}", wire.message);
      }
    }
  }
  return {code, wire.message};
}

}  // namespace trackd
