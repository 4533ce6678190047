// What a driver asks about its car: where am I, where do I steer, and how fast may I go?
//
// A driver is a vehicle, a racing line and a route. Its target speed comes from their envelope. Its
// aim point is on the line, a look-ahead distance down the road, and it steers there by pure
// pursuit (see core/road/line/steering.h).
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/road/line/steering.h"
#include "core/road/locate/road_frame.h"
#include "core/road/speed/envelope_cache.h"

namespace trackd {

inline constexpr double kMaxLookAheadM = 10'000;

// The Windows SDK has a macro of the name that this field has been promised.
#pragma push_macro("interface")
#undef interface
struct Nearest {
  InterfaceId id() const { return interface; }

  InterfaceId interface{};
  double distance_m = 0;
  bool inside_radius = false;
  std::optional<double> node_max_speed_mps;
};
#pragma pop_macro("interface")

struct Aim {
  Vec3 point;
  bool at_end = false;
};

// driver.proto describes each field.
struct RoadSurface {
  Vec3 normal;
  double load_mps2 = 0;
  double grip = 1;
  ZoneId zone{};
  double acceleration_mps2 = 0;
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
// world space, but for those of a located LocateQuery and of RoadFrame. drive_service.proto
// describes the answers. Thread-safe.
class DriverQueries {
 public:
  DriverQueries(RouteView route_view, const Pose& pose, const Profile& profile,
                std::shared_ptr<const CachedEnvelope> cached);

  // Changes the driver's skill, which takes no lock and no memory if it is among the profile's.
  // The answers are then those of a profile that has this skill.
  void SetSkill(double skill) {
    vehicle_.skill = skill;
    envelope_.SetSkill(route_view_, skill);
  }

  // A copy with another skill. It keeps no envelope alive, and so is valid only while there are
  // queries from Guide::QueriesFor() that have its serial().
  DriverQueries AtSkill(double skill) const;

  // The same for two queries only if they are from one guide, and share their envelope.
  std::uint64_t serial() const { return cached_->serial; }

  // A stream of ticks keeps this from one to the next.
  EnvelopeLease Lease() const { return *cached_->lease; }

  const RouteView& route_view() const { return route_view_; }
  const Road& road() const { return route_view_.road(); }
  const Vehicle& vehicle() const { return vehicle_; }
  const Pose& pose() const { return pose_; }  // The track's.
  int line() const { return line_; }
  const Envelope& envelope() const { return envelope_; }

  // Takes each point, which must be InBounds(), into track space, and locates it.
  void Locate(std::span<LocateQuery> cars) const;

  void TargetSpeeds(std::span<const LocateQuery> cars, std::span<double> speeds_mps) const {
    envelope_.SpeedsMps(route_view_, cars, speeds_mps);
  }

  // The same for cars that each have a skill of their own.
  void TargetSpeeds(std::span<const LocateQuery> cars, std::span<const double> skills,
                    std::span<double> speeds_mps) const {
    envelope_.SpeedsMps(route_view_, cars, skills, speeds_mps);
  }

  double TargetSpeedMps(const Place& place) const {
    return envelope_.SpeedMps(place.step, route_view_.Driven(place));
  }
  double CurvaturePerM(const Place& place) const {
    return envelope_.CurvaturePerM(place.step, route_view_.Driven(place));
  }

  Vec3 Direction(const RoadFrame& road_frame) const {
    return Rotate(pose_.rotation,
                  route_view_.reversed() ? -road_frame.direction : road_frame.direction);
  }

  RoadSurface SurfaceAt(const Place& place, const RoadFrame& road_frame) const;

  // On the car's own road, or else on any.
  Nearest NearestTo(const LocateQuery& located, bool on_own_road) const;

  double LineOffsetM(const LocateQuery& located, const RoadFrame& road_frame) const;

  Aim AimFrom(const Place& place, double look_ahead_m) const;

  // What a car steers to that has no target. With no look-ahead, its aim point would be beside it.
  Vec3 TargetOf(const Place& place, double look_ahead_m, const Aim& aim) const {
    return look_ahead_m > 0 ? aim.point : AimFrom(place, DefaultLookAheadM()).point;
  }
  double DefaultLookAheadM() const { return 3 * vehicle_.length_m; }

  Steering Steer(const LocateQuery& located, const RoadFrame& road_frame, const Vec3& forward,
                 const Vec3& target, double straight_within_rad) const;

  // Fills `samples`, which are at least two, and returns how much of `length_m` there is road for.
  double Preview(const Place& place, double length_m, std::span<PreviewSample> samples) const;

 private:
  Vec3 OnLine(const Place& place) const;

  RouteView route_view_;
  Pose pose_;
  Vehicle vehicle_;
  int line_;
  Envelope envelope_;
  const CachedEnvelope* cached_;
  std::shared_ptr<const CachedEnvelope> owned_;  // Null in a copy that AtSkill() made.
};

}  // namespace trackd
