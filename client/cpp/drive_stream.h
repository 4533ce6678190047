// Batches of cars, one after another, whose hints and progress are kept between them.
#pragma once

#include "absl/status/status.h"
#include "trackd/v1/drive_service.pb.h"

namespace trackd {

// A Drive stream: to a server, from Client, or in process, from Replica. Not thread-safe.
class DriveStream {
 public:
  virtual ~DriveStream() = default;

  // Sends a batch and waits for its answer. Give the same `response` each time, and its memory is
  // used again. After an error the stream is over: open another, and send the cars' `states`.
  virtual absl::Status Ask(const v1::DriveRequest& request, v1::DriveResponse& response) = 0;
};

}  // namespace trackd
