#include "server/http/protocol/web_frames.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/text.h"
#include "proto/codec/status_codec.h"

namespace trackd {
namespace {

// A frame starts with a byte of flags, and its length in four bytes, the highest first.
constexpr size_t kPrefixBytes = 5;
constexpr std::uint8_t kMessageFlags = 0x00;
constexpr std::uint8_t kCompressedFlags = 0x01;
constexpr std::uint8_t kTrailersFlags = 0x80;

std::string Frame(std::uint8_t flags, std::string_view payload, WebEncoding encoding) {
  std::string frame(1, static_cast<char>(flags));
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(payload.size() >> shift);
  frame += payload;
  if (encoding == WebEncoding::kText) return absl::Base64Escape(frame);
  return frame;
}

// A sender may pad each piece that it flushes, so padding can come in the middle.
absl::StatusOr<std::string> DecodeBase64Pieces(std::string_view text) {
  std::string bytes;
  std::string piece;
  while (!text.empty()) {
    const size_t size = std::min(text.find_first_not_of('=', text.find('=')), text.size());
    if (!absl::Base64Unescape(std::string(text.substr(0, size)), &piece))
      return Invalid("the body is not base64, which application/grpc-web-text must be");
    bytes += piece;
    text.remove_prefix(size);
  }
  return bytes;
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (absl::ascii_isprint(c) && c != '%') {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<std::uint8_t>(c));
    }
  }
  return encoded;
}

}  // namespace

std::optional<WebEncoding> EncodingOf(std::string_view content_type) {
  std::string type = LowerCase(content_type.substr(0, content_type.find(';')));
  absl::StripAsciiWhitespace(&type);
  if (type == "application/grpc-web" || type == "application/grpc-web+proto")
    return WebEncoding::kBinary;
  if (type == "application/grpc-web-text" || type == "application/grpc-web-text+proto")
    return WebEncoding::kText;
  return std::nullopt;
}

std::string_view ContentTypeOf(WebEncoding encoding) {
  return encoding == WebEncoding::kText ? "application/grpc-web-text+proto"
                                        : "application/grpc-web+proto";
}

size_t MaxBodyBytes(size_t message_bytes, WebEncoding encoding) {
  const size_t frame_bytes = kPrefixBytes + message_bytes;
  return encoding == WebEncoding::kText ? frame_bytes + frame_bytes / 2 + 8 : frame_bytes;
}

absl::StatusOr<std::string> UnframeRequest(std::string body, WebEncoding encoding,
                                           size_t max_bytes) {
  if (encoding == WebEncoding::kText) {
    ASSIGN_OR_RETURN(body, DecodeBase64Pieces(body));
  }
  if (body.size() < kPrefixBytes) {
    return Invalid("the body has {} bytes; it must be a gRPC-Web frame, which has at least {}",
                   body.size(), kPrefixBytes);
  }
  const auto flags = static_cast<std::uint8_t>(body[0]);
  if (flags == kCompressedFlags)
    return Error(reason::kUnimplemented, "the message is compressed; send it uncompressed");
  if (flags != kMessageFlags)
    return Invalid("the frame's flags are {:#04x}; a request's must be 0", flags);
  size_t length = 0;
  for (size_t i = 1; i < kPrefixBytes; ++i)
    length = length << 8 | static_cast<std::uint8_t>(body[i]);
  if (length > max_bytes) {
    return Error(reason::kLimitExceeded, "the message has {} bytes; the most is {}", length,
                 max_bytes);
  }
  body.erase(0, kPrefixBytes);
  if (length != body.size()) {
    return Invalid("the frame's length is {}, and {} bytes follow; send exactly one message",
                   length, body.size());
  }
  return body;
}

std::string FrameMessage(std::string_view message, WebEncoding encoding) {
  return Frame(kMessageFlags, message, encoding);
}

std::string FrameTrailers(const absl::Status& status, WebEncoding encoding) {
  if (status.ok()) return Frame(kTrailersFlags, "grpc-status:0\r\n", encoding);
  const WireStatus wire = Encode(status);
  return Frame(
      kTrailersFlags,
      fmt::format("grpc-status:{}\r\ngrpc-message:{}\r\ngrpc-status-details-bin:{}\r\n", wire.code,
                  PercentEncode(wire.message), absl::Base64Escape(wire.details)),
      encoding);
}

absl::StatusOr<std::chrono::nanoseconds> ParseTimeout(std::string_view header) {
  constexpr std::string_view kUnits = "HMSmun";
  constexpr std::array<std::int64_t, 6> kUnitsNs = {
      3'600'000'000'000, 60'000'000'000, 1'000'000'000, 1'000'000, 1'000, 1};
  constexpr std::chrono::nanoseconds kLongest = std::chrono::years(1);
  // The protocol allows eight digits, but some clients write any time in milliseconds.
  constexpr size_t kMaxDigits = 18;
  const std::string digits(header.substr(0, header.size() - 1));
  const size_t unit = digits.empty() ? std::string_view::npos : kUnits.find(header.back());
  if (unit == std::string_view::npos || digits.size() > kMaxDigits ||
      !std::all_of(digits.begin(), digits.end(), absl::ascii_isdigit)) {
    return Invalid("the header grpc-timeout is {}; it must be digits and a unit, such as 250m",
                   Quote(header));
  }
  const std::int64_t count = std::stoll(digits);
  return count > kLongest.count() / kUnitsNs[unit]
             ? kLongest
             : std::chrono::nanoseconds(count * kUnitsNs[unit]);
}

}  // namespace trackd
