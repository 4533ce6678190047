// Errors on the wire: a canonical code, a message, and a google.rpc.ErrorInfo with the reason.
#pragma once

#include <string>

#include "absl/status/status.h"

namespace trackd {

// The three parts of a grpc::Status.
struct WireStatus {
  int code = 0;
  std::string message;
  std::string details;
};

WireStatus Encode(const absl::Status& status);
absl::Status Decode(const WireStatus& wire);

}  // namespace trackd
