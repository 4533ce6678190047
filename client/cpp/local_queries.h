// Drivers' queries, answered in process from a replica.
#pragma once

#include <memory>

#include "client/cpp/exchange.h"
#include "client/cpp/replica.h"

namespace trackd {

class Traffic;

// Each takes the request that Client takes, and gives what the server gives for the same revision,
// bit for bit, with no RPC. A request's session is not looked at. GetGrid and GetRespawn need the
// meshes, which only the server has. Thread-safe.
class LocalQueries {
 public:
  // `replica` must outlive this and its streams. Until it has its first snapshot, or a request's
  // `min_revision`, a query waits for up to `patience`.
  explicit LocalQueries(const Replica& replica, absl::Duration patience = absl::Seconds(1));

  absl::StatusOr<v1::GetSpeedResponse> Call(const v1::GetSpeedRequest& request) const;
  absl::StatusOr<v1::QueryCarsResponse> Call(const v1::QueryCarsRequest& request) const;
  absl::StatusOr<v1::FollowWaypointsResponse> Call(const v1::FollowWaypointsRequest& request) const;
  absl::StatusOr<v1::ChooseRouteResponse> Call(const v1::ChooseRouteRequest& request) const;
  absl::StatusOr<v1::ListVehiclesResponse> Call(const v1::ListVehiclesRequest& request) const;

  // The bodies of this object's streams see each other, and none of the server's.
  std::unique_ptr<DriveStream> OpenDrive() const;

 private:
  class Stream;

  // `more` goes to Answer() before the response.
  template <typename Request, typename Response, typename... More>
  absl::Status Serve(const Request& request, Response& response, More&... more) const;

  const Replica* replica_;
  absl::Duration patience_;
  std::shared_ptr<Traffic> traffic_;
};

}  // namespace trackd
