#include "client/c/boundary.h"

#include <array>
#include <exception>
#include <new>
#include <stdexcept>

#include "core/base/text.h"

namespace trackd {
namespace {

// Plain arrays, because a thread's destructors would keep the library from being unloaded.
constinit thread_local std::array<char, 1024> last_message{};
constinit thread_local std::array<char, 32> last_reason{};

trackd_code KeepError(trackd_code code, std::string_view reason, std::string_view message) {
  CopyText(reason, last_reason);
  CopyText(message, last_message);
  return code;
}

}  // namespace

trackd_code AtBoundary(absl::FunctionRef<absl::Status()> body) noexcept {
  constexpr std::string_view kNoMemory = "there is not enough memory";
  try {
    const absl::Status status = body();
    if (status.ok()) return TRACKD_OK;
    return KeepError(CodeOf(status), ReasonOf(status), MessageOf(status));
  } catch (const std::bad_alloc&) {
    return KeepError(TRACKD_RESOURCE_EXHAUSTED, reason::kLimitExceeded.name, kNoMemory);
  } catch (const std::length_error&) {
    return KeepError(TRACKD_RESOURCE_EXHAUSTED, reason::kLimitExceeded.name, kNoMemory);
  } catch (const std::exception& error) {
    return KeepError(TRACKD_INTERNAL, reason::kInternal.name, error.what());
  } catch (...) {
    return KeepError(TRACKD_INTERNAL, reason::kInternal.name, "an unknown exception was thrown");
  }
}

trackd_code CodeOf(const absl::Status& status) { return static_cast<trackd_code>(status.code()); }

absl::Status NullArgument(std::string_view name) { return Invalid("{} is NULL", name); }

void CopyText(std::string_view text, std::span<char> room) {
  size_t length = std::min(text.size(), room.size() - 1);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
  std::fill(std::copy_n(text.begin(), length, room.begin()), room.end(), '\0');
}

absl::StatusOr<std::string_view> TextIn(std::span<const char> field, std::string_view name) {
  const std::string_view text(field.begin(), std::ranges::find(field, '\0'));
  if (text.size() == field.size()) return Invalid("{} does not end in a zero byte", name);
  if (ToUtf8(text) != text) return Invalid("{} is not UTF-8", name);
  return text;
}

absl::Status CheckStructSize(std::string_view name, size_t given, size_t least) {
  // No struct will grow so far, so a larger size was never set.
  constexpr size_t kMostBytes = 4096;
  if (given >= least && given <= kMostBytes && given % alignof(size_t) == 0)
    return absl::OkStatus();
  return Invalid(
      "{}: struct_size is {}; set it to the struct's sizeof, which is {} or more, and in an array "
      "set the first element's",
      name, given, least);
}

absl::Status CheckUnknownFields(std::string_view name, const std::byte* first, size_t stride,
                                size_t known, size_t count) {
  for (size_t i = 0; i < count && stride > known; ++i) {
    const std::span<const std::byte> unknown(first + (i * stride) + known, stride - known);
    if (std::ranges::any_of(unknown, [](std::byte byte) { return byte != std::byte{0}; })) {
      return Error({absl::StatusCode::kUnimplemented, "NEWER_STRUCT"},
                   "{} sets a field that release {} of the library does not have; use a newer one",
                   name, trackd_version());
    }
  }
  return absl::OkStatus();
}

}  // namespace trackd

const char* trackd_last_error(void) { return trackd::last_message.data(); }
const char* trackd_last_reason(void) { return trackd::last_reason.data(); }
const char* trackd_version(void) { return TRACKD_VERSION; }
