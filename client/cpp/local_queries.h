// Drivers' queries, answered in process from a replica.
#pragma once

#include <memory>

#include "client/cpp/exchange.h"
#include "client/cpp/replica.h"

namespace trackd {

class RaceControl;
class Traffic;
class Workers;

// Each takes the request that Client takes, and gives what the server gives for the same revision,
// bit for bit, with no RPC. A request's session is not looked at. GetGrid and GetRespawn need the
// meshes, which only the server has. Thread-safe.
class LocalQueries {
 public:
  // `replica` must outlive this and its streams. Until it has its first snapshot, or a request's
  // `min_revision`, a query waits for up to `patience`.
  //
  // `threads` work on a large batch of cars, with the caller's. So 1 starts none, and 0 means one
  // for each core. The answers are the same for any number.
  explicit LocalQueries(const Replica& replica, absl::Duration patience = absl::Seconds(1),
                        size_t threads = 1);

  absl::StatusOr<v1::GetSpeedResponse> Call(const v1::GetSpeedRequest& request) const;
  absl::StatusOr<v1::QueryCarsResponse> Call(const v1::QueryCarsRequest& request) const;
  absl::StatusOr<v1::FollowWaypointsResponse> Call(const v1::FollowWaypointsRequest& request) const;
  absl::StatusOr<v1::ChooseRouteResponse> Call(const v1::ChooseRouteRequest& request) const;
  absl::StatusOr<v1::ListVehiclesResponse> Call(const v1::ListVehiclesRequest& request) const;

  // The bodies of this object's streams see each other, and their cars are in one race. The
  // server's have no part in either.
  std::unique_ptr<DriveStream> OpenDrive() const;

 private:
  class Stream;

  // `race` may be null. `more` goes to Answer() before the response.
  template <typename Request, typename Response, typename... More>
  absl::Status Serve(const Request& request, Response& response,
                     const std::shared_ptr<RaceControl>& race, More&... more) const;

  const Replica* replica_;
  absl::Duration patience_;
  std::shared_ptr<Traffic> traffic_;
  std::shared_ptr<RaceControl> race_;
  std::shared_ptr<Workers> workers_;  // Null for one thread.
};

}  // namespace trackd
