// Converts the messages of drivers' queries to core's types, and core's answers to messages. A
// batch of cars has car_codec.h.
#pragma once

#include "core/geometry/query_frame.h"
#include "core/race/spawn_poses.h"
#include "core/race/timing/progress.h"
#include "core/road/line/waypoints.h"
#include "core/road/queries/guide.h"
#include "trackd/v1/drive_service.pb.h"

namespace trackd {

// The frame that a request names.
template <typename Request>
absl::StatusOr<QueryFrame> QueryFrameOf(const Request& request, const Workspace& workspace) {
  return QueryFrame::Find(request.frame(), workspace.settings.placement);
}

Route Decode(const v1::Route& message);
PreviewOptions Decode(const v1::PreviewOptions& message);
absl::StatusOr<Profile> Decode(const v1::Driver& message, const Vehicles& stored);
absl::StatusOr<SpeedQuery> Decode(const v1::GetSpeedRequest& message, const Vehicles& stored);
absl::StatusOr<Follower> Decode(const v1::Follower& message);
absl::StatusOr<FollowOptions> Decode(const v1::FollowWaypointsRequest& message);
absl::StatusOr<SnapOptions> Decode(const v1::Ground& message, const Settings& settings);

void Encode(const Route& route, v1::Route* message);
void Encode(const SpeedAnswer& answer, v1::GetSpeedResponse* message);
void Encode(const Followed& followed, v1::FollowWaypointsResponse::Result* message);
void Encode(const Road& road, const SpawnPose& spot, const QueryFrame& frame, v1::Spot* message);

using CarErrors = google::protobuf::RepeatedPtrField<v1::CarError>;
inline constexpr int kCarErrorsWithMessage = 64;
void AddCarError(size_t index, const absl::Status& status, CarErrors* errors);

template <typename Value>
std::span<const Value> ValuesOf(const google::protobuf::RepeatedField<Value>& column) {
  return {column.data(), static_cast<size_t>(column.size())};
}

// Columns of x, y, z.
inline Vec3 TripleAt(const google::protobuf::RepeatedField<double>& column, size_t index) {
  const double* at = column.data() + 3 * index;
  return {at[0], at[1], at[2]};
}
inline void AddTriple(google::protobuf::RepeatedField<double>* column, const Vec3& value) {
  for (const double coordinate : {value.x, value.y, value.z}) column->Add(coordinate);
}

}  // namespace trackd
