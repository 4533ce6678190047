// A RunTrains stream, from request to response.
#pragma once

#include "core/traffic/rail/railway.h"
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
  std::string vehicle_;
  std::optional<Railway> railway_;
  std::optional<Traffic::Owner> owner_;
};

}  // namespace trackd
