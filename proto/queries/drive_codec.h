// Drivers' queries from their messages, and answers to theirs.
#pragma once

#include "core/race/progress.h"
#include "core/race/spawn_poses.h"
#include "core/road/line/waypoints.h"
#include "core/road/queries/guide.h"
#include "trackd/v1/drive_service.pb.h"

namespace trackd {

Route Decode(const v1::Route& message);
PreviewOptions Decode(const v1::PreviewOptions& message);
absl::StatusOr<Profile> Decode(const v1::Driver& message, const Vehicles& stored);
absl::StatusOr<SpeedQuery> Decode(const v1::GetSpeedRequest& message, const Vehicles& stored);
absl::StatusOr<Follower> Decode(const v1::Follower& message);
absl::StatusOr<FollowOptions> Decode(const v1::FollowWaypointsRequest& message);
absl::StatusOr<SnapOptions> Decode(const v1::Ground& message, const Settings& settings);

v1::Turn Encode(Turn turn);
void Encode(const Route& route, v1::Route* message);
void Encode(const SpeedAnswer& answer, v1::GetSpeedResponse* message);
void Encode(const Followed& followed, v1::FollowWaypointsResponse::Result* message);
void Encode(const Road& road, const SpawnPose& spot, v1::Spot* message);

// Makes the columns long enough for `cars` of `samples` each, and then writes one car's.
void SizePreview(size_t cars, size_t samples, v1::Preview* message);
void EncodePreview(size_t car, double reach_m, std::span<const PreviewSample> samples,
                   v1::Preview* message);

// What a client holds between queries. Empty bytes are a car that starts afresh.
void EncodeState(std::uint64_t hint, const Progress& progress, std::string* bytes);
absl::Status DecodeState(const std::string& bytes, std::uint64_t& hint, Progress& progress);
absl::Status DamagedState();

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
inline void SetTriple(google::protobuf::RepeatedField<double>* column, size_t index,
                      const Vec3& value) {
  double* at = column->mutable_data() + 3 * index;
  at[0] = value.x;
  at[1] = value.y;
  at[2] = value.z;
}

// Each into a car's place in columns that are there.
inline void WriteAim(const Aim& aim, int car, v1::CarAnswers& answers) {
  SetTriple(answers.mutable_aim_points(), car, aim.point);
  answers.set_aim_at_end(car, aim.at_end);
}
inline void WriteSteering(const Steering& steering, int car, v1::CarAnswers& answers) {
  answers.set_turns(car, Encode(steering.turn));
  answers.set_behind(car, steering.behind);
  answers.set_steer_rad(car, steering.angle_rad);
  answers.set_steer_curvature_per_m(car, steering.curvature_per_m);
}

}  // namespace trackd
