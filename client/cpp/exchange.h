// Streams on which each request gets one response.
#pragma once

#include "absl/status/status.h"
#include "trackd/v1/drive_service.pb.h"
#include "trackd/v1/traffic_service.pb.h"

namespace trackd {

// To a server, from Client, or in process, from LocalQueries. Not thread-safe.
template <typename Request, typename Response>
class Exchange {
 public:
  virtual ~Exchange() = default;

  // Sends a request and waits for its answer. Give the same `response` each time, and its memory is
  // used again. After an error the stream is over: open another, and send the last states. A
  // lost connection is an error only once ClientOptions::reconnect_patience has run out.
  virtual absl::Status Ask(const Request& request, Response& response) = 0;
};

using DriveStream = Exchange<v1::DriveRequest, v1::DriveResponse>;
using TrainStream = Exchange<v1::RunTrainsRequest, v1::RunTrainsResponse>;

}  // namespace trackd
