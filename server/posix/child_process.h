// Runs a program as a filter: bytes in, bytes out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace trackd {

struct ChildOutcome {
  enum class End : std::uint8_t { kExited, kSignalled, kTimedOut, kTooMuchOutput, kCancelled };

  End end = End::kExited;
  int code = 0;  // The exit status, or the signal.
  std::string output;
};

struct ChildLimits {
  absl::Duration time;
  size_t output_bytes = 0;
};

// Runs `command` with `input` on its standard input, and no standard error. The child is killed
// when it passes a limit or `cancelled` says so, and is gone when this returns.
absl::StatusOr<ChildOutcome> RunChild(const std::vector<std::string>& command,
                                      std::string_view input, const ChildLimits& limits,
                                      absl::FunctionRef<bool()> cancelled);

}  // namespace trackd
