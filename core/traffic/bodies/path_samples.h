// A vehicle's planned path as a row of samples, which is kept from step to step. Samples are added
// at its far end and dropped behind the vehicle, so a step seldom reads the road at all.
//
// A sample depends only on where it is, and never on when it was made. So a fresh row has the same
// bits as one that has been kept, and a drive can be rolled back. To that end:
//
//   - Samples lie at stations that are multiples of a unit, half the vehicle's length times
//     2^coarseness. The faster the road, the more multiples are left out.
//   - There is also one wherever a path begins or has a junction, so the sample behind a vehicle
//     never depends on the way by which it came.
//   - The row starts afresh when the vehicle enters another path or lap, or anything else changes.
#pragma once

#include <vector>

#include "core/traffic/bodies/planned_path.h"
#include "core/traffic/bodies/prefetch.h"
#include "core/traffic/bodies/road_overlap.h"
#include "core/vehicle/road_patch.h"

namespace trackd {

// What braking takes off the squared speed in each metre, as a parabola through three values of the
// vehicle model. `share` is the squared speed over the highest that is expected there.
struct ShedCurve {
  double At(double share) const {
    share = std::min(share, 1.0);
    return std::max<double>(least, at_rest + share * (slope + share * bend));
  }

  float at_rest = 0;
  float slope = 0;
  float bend = 0;
  float least = 0;
};

struct PathSample {
  Vec3 direction() const { return {ahead[0], ahead[1], ahead[2]}; }

  Vec3 point;
  double road_m = 0;  // As PlannedPath::RoadM(), and counting on where the path ends.
  double at_m = 0;    // For Ghost: along the path from the vehicle's middle.
  float squared_limit = 0;
  float curvature_per_m = 0;
  float lateral_m = 0;  // From the centreline, to the right as the vehicle drives.
  float driven = 0;     // As RouteView::Driven() has it.
  float grip = 1;
  StepIndex step = kNone;
  bool at_junction = false;
  bool on_later_run = false;  // The vehicle enters another path or lap to get here.
  bool jump = false;

  bool in_air = false;  // For Ghost: the vehicle flies from here to the next.

  // The rest is about the way to the next sample, and is set once that exists.
  double length_m = 0;
  std::array<float, 3> ahead{};
  float per_squared_limit = 0;
  ShedCurve as_driven;
  ShedCurve at_best;  // With a perfect driver.
  RoadOverlap overlap;
  // These two are for a path that leaves the driver's line. A car cannot be relied on to follow one
  // that bends too tightly for its steering, or that is far longer or shorter than the centreline.
  bool hole = false;
  bool too_tight = false;
};

// The most that a lane may bend. It leaves some of the steering lock for corrections.
double TightestLanePerM(const Vehicle& vehicle);

class PathSamples {
 public:
  static constexpr size_t kMaxSamples = 160;

  // One that is only for a trial finds no overlaps with other roads.
  explicit PathSamples(bool is_trial = false) : is_trial_(is_trial) {}

  void Reserve(size_t samples) { samples_.reserve(samples); }
  size_t capacity() const { return samples_.capacity(); }
  void Prefetch() const { PrefetchBytes(samples_.data(), samples_.size() * sizeof(PathSample)); }

  // Makes sample 0 the last one behind the vehicle. There are then two at least. `path` must last
  // for as long as Has() is called.
  void MoveTo(const PlannedPath& path, int coarseness);

  // Whether this sample exists, which it makes if need be. That moves the others in memory.
  bool Has(size_t index) { return index < samples_.size() || Extend(index); }

  PathSample& operator[](size_t index) { return samples_[index]; }
  const PathSample& operator[](size_t index) const { return samples_[index]; }

  double unit_m() const { return unit_m_; }
  double tightest_per_m() const { return tightest_per_m_; }  // See TightestLanePerM().
  bool is_trial() const { return is_trial_; }

  // Under the sample.
  RoadPatch PatchAt(size_t index) const;

 private:
  // All that the samples depend on, but for the vehicle.
  struct Source {
    bool operator==(const Source&) const = default;

    std::uint64_t queries = 0;    // Their serial number stands for the road and the route.
    std::uint64_t overrides = 0;  // A hash of the kept forks that go against the route.
    std::uint32_t path = 0;
    int line = 0;
    int coarseness = 0;
    bool reversed = false;
    std::optional<std::array<int, 2>> passing_lines;
    LanePlan plan;
  };

  // Where the search for the next sample goes on.
  struct Cursor {
    StepIndex step = kNone;  // kNone beyond the end of the road.
    bool entered = false;
    bool on_later_run = false;
    double offset_m = 0;     // From the stations of its path to `road_m`.
    std::int64_t index = 0;  // Of the next multiple of the unit.
    RoadPatch patch;         // The last sample's, with the least grip since.
    bool hole = false;
    bool too_tight = false;  // At the last sample.
  };

  bool Extend(size_t index);
  void Restart();
  void AddNext();
  void Enter();
  void Add(double driven, double station_m, double spacing_m);
  void Join(PathSample& from, const PathSample& to, const RoadPatch& patch) const;
  double GripAt(const Place& place, const Vec3& point);

  double EntryM(StepIndex step) const;
  bool IsFixed(StepIndex step) const;
  double DrivenAt(StepIndex step, double station_m) const;
  Place PlaceOf(StepIndex step, double driven) const;
  double MostSpacingM(StepIndex step, double station_m) const;
  bool HasSampleAt(StepIndex step, std::int64_t index) const;

  std::vector<PathSample> samples_;
  const PlannedPath* path_ = nullptr;
  Source source_;
  Vehicle vehicle_;
  bool is_trial_;
  double unit_m_ = 0;
  double tightest_per_m_ = 0;
  double spacing_s_ = 0;
  Cursor cursor_;
  Vehicle driven_;
};

}  // namespace trackd
