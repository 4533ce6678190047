// A vehicle's ghost is the strip of road that it is about to drive over: as wide as the vehicle,
// and a little longer than its stopping distance. Traffic foresees a collision by finding what a
// ghost overlaps, and the ghost turns the distance to that into a safe speed.
#pragma once

#include "core/traffic/bodies/outline.h"
#include "core/traffic/bodies/planned_path.h"
#include "core/vehicle/road_patch.h"

namespace trackd {

// Where a vehicle is, in track space, and how fast it goes.
struct Stance {
  Vec3 position;
  Vec3 forward = kLook;  // Of unit length.
  double speed_mps = 0;
};

// Braking shares the tyres with cornering, so a stop takes longer in a bend. Distances are those
// that the vehicle travels.
class Ghost {
 public:
  Ghost() = default;

  // It lies on `planned_path`, but starts from where the vehicle really is.
  Ghost(const PlannedPath& planned_path, const Stance& stance, double reaction_s);

  // From the vehicle's front on.
  const Outline& outline() const { return outline_; }
  double length_m() const { return length_m_; }

  // What the vehicle needs to stop: as its driver plans it, with time to react;
  double planned_stop_m() const { return planned_stop_m_; }
  // if its driver brakes at once, and fully;
  double stop_m() const { return stop_m_; }
  // and with all that the vehicle itself can do.
  double least_stop_m() const { return least_stop_m_; }

  // The highest speed for the planned path's bends and limits.
  double free_speed_mps() const { return free_speed_mps_; }

  // Whether the planned path leaves the driver's own line and runs into a hole in the road.
  bool meets_hole() const { return meets_hole_; }

  // The grip of the surface under the vehicle.
  double surface_grip() const { return samples_.empty() ? 1 : samples_[0].patch.grip; }

  // The speed whose planned stop takes this far.
  double SpeedToStopMps(double distance_m) const;

  // How far this vehicle would take to stop from another's speed, on a level straight of the
  // surface that it is on.
  double StraightStopM(double speed_mps) const;

  // Leaves the stopping distances, and takes away the claim to any ground.
  void Withdraw() { outline_ = {}; }

 private:
  struct Sample {
    Vec3 point;
    double at_m = 0;  // From the vehicle's middle.
    double curvature_per_m = 0;
    double limit_mps = 0;
    RoadPatch patch;      // With the least grip from here to the next sample.
    bool in_air = false;  // From here to the next.
  };
  class Sampler;

  // What braking takes off the squared speed in each metre from sample `index` to the next, or on
  // from the last.
  double Shed(const Vehicle& vehicle, size_t index, double squared) const;
  double StopM(const Vehicle& vehicle, double share, double speed_mps) const;
  double CorneringSpeedMps() const;
  void MarkFlights(double speed_mps);
  void Draw(const Stance& stance, const Vec3& offset);

  Vehicle driven_;
  double reaction_s_ = 0;
  std::vector<Sample> samples_;
  Outline outline_;
  double length_m_ = 0;
  double planned_stop_m_ = 0;
  double stop_m_ = 0;
  double least_stop_m_ = 0;
  double free_speed_mps_ = 0;
  bool meets_hole_ = false;
};

}  // namespace trackd
