// What a driver asks about its car: where am I, where do I steer, and how fast may I go?
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/drive/bearings.h"
#include "core/drive/envelope_cache.h"
#include "core/drive/steering.h"

namespace trackd {

inline constexpr double kMaxLookAheadM = 10'000;

struct Nearest {
  InterfaceId interface{};
  double distance_m = 0;
  bool inside_radius = false;
  std::optional<double> node_max_speed_mps;
};

struct Aim {
  Vec3 point;
  bool at_end = false;
};

struct PreviewOptions {
  double length_m = 0;
  std::uint32_t count = 16;
};

absl::Status CheckPreview(const PreviewOptions& options);

struct PreviewSample {
  double station_m = 0;
  Vec3 point;
  Vec3 left_wall;
  Vec3 right_wall;
  double target_speed_mps = 0;
  double curvature_per_m = 0;
};

// For the cars of one profile on one revision, which must outlive it. Points and directions are in
// world space, but for those of a located Fix and of Bearings. drive_service.proto describes the
// answers. Thread-safe.
class Pilot {
 public:
  Pilot(Way way, const Pose& pose, const Profile& profile, std::shared_ptr<const Envelope> envelope)
      : way_(std::move(way)),
        pose_(pose),
        vehicle_(profile.vehicle),
        line_(profile.line),
        envelope_(std::move(envelope)) {}

  const Way& way() const { return way_; }
  const Road& road() const { return way_.road(); }
  const Vehicle& vehicle() const { return vehicle_; }
  const Pose& pose() const { return pose_; }  // The track's.
  int line() const { return line_; }
  const Envelope& envelope() const { return *envelope_; }

  // Takes each point, which must be InBounds(), into track space, and locates it.
  void Locate(std::span<Fix> fixes) const;

  void TargetSpeeds(std::span<const Fix> fixes, std::span<double> speeds_mps) const {
    envelope_->SpeedsMps(way_, fixes, speeds_mps);
  }

  double TargetSpeedMps(const Place& place) const {
    return envelope_->SpeedMps(place.step, way_.Driven(place));
  }
  double CurvaturePerM(const Place& place) const {
    return envelope_->CurvaturePerM(place.step, way_.Driven(place));
  }

  Vec3 Direction(const Bearings& bearings) const {
    return Rotate(pose_.rotation, way_.reversed() ? -bearings.direction : bearings.direction);
  }

  // On the car's own road, or else on any.
  Nearest NearestTo(const Fix& fix, bool on_own_road) const;

  double LineOffsetM(const Fix& fix, const Bearings& bearings) const;

  Aim AimFrom(const Place& place, double look_ahead_m) const;

  // What a car steers to that has no target. With no look-ahead, its aim point would be beside it.
  Vec3 TargetOf(const Place& place, double look_ahead_m, const Aim& aim) const {
    return look_ahead_m > 0 ? aim.point : AimFrom(place, DefaultLookAheadM()).point;
  }
  double DefaultLookAheadM() const { return 3 * vehicle_.length_m; }

  Steering Steer(const Fix& fix, const Bearings& bearings, const Vec3& forward, const Vec3& target,
                 double straight_within_rad) const;

  // Fills `samples`, which are at least two, and returns how much of `length_m` there is road for.
  double Preview(const Place& place, double length_m, std::span<PreviewSample> samples) const;

 private:
  Vec3 OnLine(const Place& place) const;

  Way way_;
  Pose pose_;
  Vehicle vehicle_;
  int line_;
  std::shared_ptr<const Envelope> envelope_;
};

}  // namespace trackd
