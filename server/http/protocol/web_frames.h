// gRPC-Web's wire format, as in gRPC's doc/PROTOCOL-WEB.md.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/errors.h"

namespace trackd {

// On the other port, gRPC itself gives these codes.
namespace reason {
inline constexpr Reason kUnimplemented{Code::kUnimplemented, "UNIMPLEMENTED"};
inline constexpr Reason kDeadlineExceeded{Code::kDeadlineExceeded, "DEADLINE_EXCEEDED"};
}  // namespace reason

enum class WebEncoding : std::uint8_t { kBinary, kText };  // Text is base64.

// None unless it is gRPC-Web with Protobuf messages.
std::optional<WebEncoding> EncodingOf(std::string_view content_type);
std::string_view ContentTypeOf(WebEncoding encoding);

// The size of a body that holds a message of `message_bytes`, however its base64 is padded.
size_t MaxBodyBytes(size_t message_bytes, WebEncoding encoding);

// The message of a request's body, which must have exactly one. RESOURCE_EXHAUSTED if it is over
// `max_bytes`, and UNIMPLEMENTED if it is compressed.
absl::StatusOr<std::string> UnframeRequest(std::string body, WebEncoding encoding,
                                           size_t max_bytes);

std::string FrameMessage(std::string_view message, WebEncoding encoding);

// The frame that ends every response.
std::string FrameTrailers(const absl::Status& status, WebEncoding encoding);

// A grpc-timeout header, such as "250m". Anything over a year is a year.
absl::StatusOr<std::chrono::nanoseconds> ParseTimeout(std::string_view header);

}  // namespace trackd
