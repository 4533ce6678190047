// The ground that trackbot's cars drive on: its height, normal and grip under a point, and whether
// that point is on the track. It is made from the interfaces and zones alone, and takes nothing
// from the code that answers the cars' queries.
//
// The road between two interfaces is a cell. The walls are straight across a cell, and the height
// is a cubic, so that the slope has no kinks. Beyond the walls the ground goes on at the same tilt.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/geometry/box_tree.h"
#include "core/track/model/track.h"

namespace trackd {

struct GroundPoint {
  static constexpr std::uint32_t kNoCell = ~0U;

  std::uint32_t cell = kNoCell;  // Where the search for the next point starts.
  double height_m = 0;           // Of the point above the ground.
  Vec3 normal = kUp;
  double grip = 1;               // As a share of dry road's: the mean of the car's two sides.
  bool on_track = true;          // Between the walls or on a kerb, and not in a hole.
  double barrier_m = kInfinity;  // To the nearer outer edge. Negative beyond it.
  Vec3 inward;                   // From that edge towards the road.
};

// In track space. Immutable and thread-safe.
class Terrain {
 public:
  // An endless level road at height 0.
  Terrain() = default;

  // `verge_grip` is that beyond a wall that has neither kerb nor run-off.
  explicit Terrain(const Track& track, double verge_grip = 1);

  // Under a car that is `width_m` wide, and was last in `cell`, which may be any number.
  GroundPoint Under(const Vec3& point, std::uint32_t cell = GroundPoint::kNoCell,
                    double width_m = 0) const;

 private:
  // One end of a cell.
  struct Gate {
    Vec3 middle;
    Vec3 across;                  // From the left wall to the right.
    Vec3 ahead;                   // Square to `across` in the cell's plane, and as long.
    std::array<Vec3, 2> normals;  // At the two walls.
    Edges edges;
  };

  struct Patch {
    double from_t;
    double to_t;
    double grip;
    bool hole;
  };

  struct Cell {
    Gate entry;
    Gate exit;
    std::uint32_t previous = GroundPoint::kNoCell;
    std::uint32_t next = GroundPoint::kNoCell;
    std::vector<Patch> patches;
  };

  // Where a point is in a cell.
  struct Footing {
    std::uint32_t cell = GroundPoint::kNoCell;
    double share = 0;  // 0 at the entry, 1 at the exit.
    double t = 0;
    double width_m = 0;
    bool between_gates = false;
    bool covered = false;           // It is between the gates, and within the kerbs too.
    double distance_m = kInfinity;  // To the nearest point that is.
  };

  void ShapeCell(Cell& cell, const Vec3& up) const;
  std::uint32_t Walk(const Vec3& point, std::uint32_t cell) const;
  Footing FootingIn(std::uint32_t index, const Vec3& point) const;
  Footing Nearest(const Vec3& point, Footing best) const;
  double GripAt(const Footing& footing, double t) const;

  std::vector<Cell> cells_;
  BoxTree tree_;
  double weather_grip_ = 1;
  double verge_grip_ = 1;
};

}  // namespace trackd
