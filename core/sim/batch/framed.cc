#include "core/sim/batch/framed.h"

#include <algorithm>

namespace trackd {
namespace {

using VectorConversion = Vec3 (QueryFrame::*)(const Vec3&) const;

// `given` and `converted` may be the same column. `frame` is a copy, which a compiler then knows
// that the writes leave alone.
template <VectorConversion kConvert>
void ConvertTriples(const QueryFrame frame, std::span<const double> given,
                    std::span<double> converted) {
  for (size_t at = 0; at + 3 <= given.size(); at += 3) {
    const Vec3 v = (frame.*kConvert)({given[at], given[at + 1], given[at + 2]});
    converted[at] = v.x;
    converted[at + 1] = v.y;
    converted[at + 2] = v.z;
  }
}

template <VectorConversion kConvert>
std::span<const double> ConvertedCopy(const QueryFrame& frame, std::span<const double> given,
                                      std::vector<double>& copy) {
  copy.resize(given.size());
  ConvertTriples<kConvert>(frame, given, copy);
  return copy;
}

void CollidersToWire(const QueryFrame& frame, Colliders& colliders) {
  for (Collider& collider : colliders) {
    collider.pose = frame.PartPoseIn(collider.pose);
    collider.size_m = frame.PartSizeIn(collider.size_m);
  }
}

}  // namespace

void ToWire(const QueryFrame& frame, SpeedQuery& query) {
  if (frame.is_wire()) return;
  query.position = frame.PointIn(query.position);
  if (query.forward) query.forward = frame.DirectionIn(*query.forward);
  if (query.target) query.target = frame.PointIn(*query.target);
}

void ToWire(const QueryFrame& frame, Follower& follower) {
  follower.position = frame.PointIn(follower.position);
  if (follower.forward) follower.forward = frame.DirectionIn(*follower.forward);
}

void ToWire(const QueryFrame& frame, Body& body) {
  if (frame.is_wire()) return;
  body.pose = frame.PoseIn(body.pose);
  CollidersToWire(frame, body.colliders);
}

void ToWire(const QueryFrame& frame, PlacedBody& placed) {
  ToWire(frame, placed.body);
  placed.velocity_mps = frame.DirectionIn(placed.velocity_mps);
}

void FromWire(const QueryFrame& frame, SpeedAnswer& answer) {
  if (frame.is_wire()) return;
  answer.lateral_m = frame.Signed(answer.lateral_m);
  answer.direction = frame.DirectionOut(answer.direction);
  answer.curvature_per_m = frame.Signed(answer.curvature_per_m);
  answer.aim.point = frame.PointOut(answer.aim.point);
  if (answer.steering) {
    answer.steering->angle_rad = frame.Signed(answer.steering->angle_rad);
    answer.steering->curvature_per_m = frame.Signed(answer.steering->curvature_per_m);
  }
  for (PreviewSample& sample : answer.preview) {
    for (Vec3* point : {&sample.point, &sample.left_wall, &sample.right_wall})
      *point = frame.PointOut(*point);
    sample.curvature_per_m = frame.Signed(sample.curvature_per_m);
  }
  if (answer.surface) answer.surface->normal = frame.DirectionOut(answer.surface->normal);
}

void FromWire(const QueryFrame& frame, Followed& followed) {
  Follower& follower = followed.follower;
  follower.position = frame.PointOut(follower.position);
  if (follower.forward) follower.forward = frame.DirectionOut(*follower.forward);
  followed.waypoint = frame.PointOut(followed.waypoint);
}

void FromWire(const QueryFrame& frame, Body& body) {
  body.pose = frame.PoseOut(body.pose);
  for (Collider& collider : body.colliders) {
    collider.pose = frame.PartPoseOut(collider.pose);
    collider.size_m = frame.PartSizeOut(collider.size_m);
  }
}

void FromWire(const QueryFrame& frame, const CarBatch& batch, const AnswerColumns& columns) {
  using enum Output;
  if (frame.is_wire()) return;
  const auto points = [&](Output output, std::span<double> column) {
    if (batch.Wants(output)) ConvertTriples<&QueryFrame::PointOut>(frame, column, column);
  };
  const auto directions = [&](Output output, std::span<double> column) {
    if (batch.Wants(output)) ConvertTriples<&QueryFrame::DirectionOut>(frame, column, column);
  };
  const auto signs = [&](Output output, std::span<double> column) {
    if (!batch.Wants(output)) return;
    for (double& value : column) value = frame.Signed(value);
  };
  points(kAim, columns.aim_points);
  points(kPreview, columns.preview_points);
  points(kPreview, columns.preview_left_walls);
  points(kPreview, columns.preview_right_walls);
  points(kTrailers, columns.trailer_positions);
  directions(kDirection, columns.directions);
  directions(kTrailers, columns.trailer_forwards);
  directions(kSurface, columns.normals);
  signs(kOffset, columns.lateral_m);
  signs(kLineOffset, columns.line_offset_m);
  signs(kCurvature, columns.curvature_per_m);
  signs(kSteering, columns.steer_rad);
  signs(kSteering, columns.steer_curvature_per_m);
  signs(kPreview, columns.preview_curvature_per_m);
  signs(kControls, columns.wheel_angle_rad);
}

CarInputs WireInputs::Convert(const CarInputs& given) {
  const QueryFrame& frame = given.frame;
  CarInputs inputs = given;
  inputs.frame = {};
  inputs.positions = ConvertedCopy<&QueryFrame::PointIn>(frame, given.positions, positions_);
  inputs.targets = ConvertedCopy<&QueryFrame::PointIn>(frame, given.targets, targets_);
  inputs.forwards = ConvertedCopy<&QueryFrame::DirectionIn>(frame, given.forwards, forwards_);
  inputs.ups = ConvertedCopy<&QueryFrame::DirectionIn>(frame, given.ups, ups_);
  inputs.velocities = ConvertedCopy<&QueryFrame::VelocityIn>(frame, given.velocities, velocities_);
  yaw_rates_rps_.resize(given.yaw_rates_rps.size());
  std::ranges::transform(given.yaw_rates_rps, yaw_rates_rps_.begin(),
                         [&](double rate_rps) { return frame.Signed(rate_rps); });
  inputs.yaw_rates_rps = yaw_rates_rps_;
  if (inputs.bodies) {
    kinds_.assign(inputs.bodies->kinds.begin(), inputs.bodies->kinds.end());
    for (BodyKind& kind : kinds_) CollidersToWire(frame, kind.colliders);
    inputs.bodies->kinds = kinds_;
  }
  return inputs;
}

}  // namespace trackd
