// A RunTrains stream. It decodes each request, runs a tick of core's RailwayTicker, and encodes the
// trains, their events and the state from which another stream can go on.
#pragma once

#include "core/sim/railway_ticker.h"
#include "trackd/v1/traffic_service.pb.h"

namespace trackd {

// Not thread-safe.
class TrainRunner {
 public:
  explicit TrainRunner(size_t max_bodies) : max_bodies_(max_bodies) {}

  // Leaves the revision and the epoch to its caller. After an error, it must not be used again.
  absl::Status Answer(const Workspace& workspace, const std::shared_ptr<const Guide>& guide,
                      const std::shared_ptr<Traffic>& traffic, const v1::RunTrainsRequest& request,
                      v1::RunTrainsResponse& response);

 private:
  absl::Status Begin(const v1::RunTrainsRequest& request);

  size_t max_bodies_;
  std::optional<RailwayTicker> ticker_;  // Made from the first request.
};

}  // namespace trackd
