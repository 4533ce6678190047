// A vehicle's ghost is the strip of road that it is about to drive over: as wide as the vehicle,
// and a little longer than its stopping distance. Traffic foresees a collision by finding what a
// ghost overlaps, and the ghost turns the distance to that into a safe speed.
#pragma once

#include "core/traffic/bodies/outline.h"
#include "core/traffic/bodies/path_samples.h"

namespace trackd {

// Where a vehicle is, in track space, and how fast it goes.
struct Stance {
  Vec3 position;
  Vec3 forward = kLook;  // Of unit length.
  double speed_mps = 0;
};

// Braking shares the tyres with cornering, so a stop takes longer in a bend. Distances are those
// that the vehicle travels.
struct GhostLengths {
  double length_m = 0;
  // What the vehicle needs to stop: as its driver plans it, with time to react;
  double planned_stop_m = 0;
  // if its driver brakes at once, and fully;
  double stop_m = 0;
  // and with all that the vehicle itself can do.
  double least_stop_m = 0;
};

// Where a ghost goes. Distances are in stations from the vehicle's middle.
struct GhostCourse {
  double end_m = 0;
  double turning_m = kInfinity;  // It leaves the vehicle's path there,
  std::uint32_t next_path = 0;   // for this one.
  bool meets_own_path = false;   // It runs over a distant part of the vehicle's path.
};

// It lasts from step to step, and gives the same results as a fresh one.
class Ghost {
 public:
  explicit Ghost(bool is_trial = false) : samples_(is_trial) {}

  void Reserve(size_t samples) { samples_.Reserve(samples); }
  size_t capacity() const { return samples_.capacity(); }
  void Prefetch() const { samples_.Prefetch(); }

  // Lays it on `path`, from where the vehicle really is. It adjusts `coarseness` so that a few
  // dozen samples are enough. `path` must last for as long as the results are used.
  void Update(const PlannedPath& path, const Stance& stance, std::uint8_t& coarseness,
              double least_m = 0);

  const GhostLengths& lengths() const { return lengths_; }
  const GhostCourse& course() const { return course_; }

  // Of the vehicle, to the right of the path.
  double offset_m() const { return offset_m_; }

  // Whether the vehicle faces far from the path's direction, as after a spin.
  bool askew() const { return Dot(stance_.forward, direction()) < 0.7; }
  Vec3 direction() const { return samples_[first_].direction(); }

  // Whether the path leaves the driver's own line, and runs into a hole or a bend that the vehicle
  // may not be able to follow.
  bool meets_hole() const { return meets_hole_; }
  bool too_tight() const { return too_tight_; }

  // The grip of the surface under the vehicle.
  double SurfaceGrip() const { return samples_[first_].grip; }

  // What its brakes take off the squared speed in each metre, as they would on a straight here.
  double StraightShed() const;

  // How far the vehicle's side will move to the right of where it is now, in the bend just ahead.
  // Negative in a bend to the left.
  double CutInM() const;

  // The highest speed for the path's bends and limits.
  double FreeSpeedMps() const;

  // The speed whose planned stop takes this far.
  double SpeedToStopMps(double distance_m) const;

  bool on_shared_road() const { return samples_[first_].overlap.with_any; }
  bool is_trial() const { return samples_.is_trial(); }
  bool meets_crossing() const { return !crossings_.empty(); }

  // How far the vehicle has to go to leave the crossings that it is too near to stop before.
  double CommittedM() const;

  // `room_m`, or less if a stop there would leave some of the vehicle on a crossing. Crossings that
  // begin within `committed_m` do not count.
  double ClearOfCrossingsM(double room_m, double committed_m) const;

  // The choices that the vehicle makes within this distance.
  void ListForksWithin(double distance_m, std::vector<KeptFork>& forks) const;

  // From the vehicle's front on. Given `lateral_m`, it keeps that far to the right of the
  // centreline, instead of joining the path. A narrow one allows for no error. `shared`
  // gets the strokes that overlap other roads.
  void Draw(std::optional<double> lateral_m, bool is_narrow, Outline& outline,
            Outline& shared) const;

 private:
  // One crossing, or several with no room to stand between them. The vehicle's front enters at one
  // distance, and its tail has left at the other.
  struct Crossing {
    double enter_m;
    double leave_m;
  };
  class Braking;

  bool Measure(double least_m);
  void Anchor();
  void NoteOverlap(const PathSample& sample);
  double Shed(const PathSample& sample, const ShedCurve& curve, double squared) const;

  PathSamples samples_;
  const PlannedPath* path_ = nullptr;
  Stance stance_;
  size_t first_ = 0;  // The vehicle is between this sample and the next.
  size_t last_ = 0;
  double offset_m_ = 0;
  double slope_ = 0;  // How fast the offset grows with distance.
  GhostLengths lengths_;
  GhostCourse course_;
  bool meets_hole_ = false;
  bool too_tight_ = false;
  absl::InlinedVector<Crossing, 4> crossings_;
};

}  // namespace trackd
