// Cuts a wall away where it would stand across another road, as at a pit entry or a crossing, and
// lowers it under a bridge. wall_quads.h uses this for each wall of a track.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/geometry/axes.h"

namespace trackd {

// Works out what is left of one straight wall, given the road round it. Not thread-safe.
// Road is what any step's outline encloses: two triangles, if the outline crosses itself.
class WallCover {
 public:
  // A stretch that stands, in shares of the wall's length.
  struct Piece {
    double from = 0;
    double to = 1;
    double ceiling_m = kInfinity;  // The height of the lowest road over it.
  };

  // Forgets the last wall. Road within `level_m` of the foot, along `up`, is on its level, and road
  // above `height_m` is of no account. False if the wall has no length, seen along `up`.
  bool Start(const Vec3& from, const Vec3& to, const Vec3& up, double level_m, double height_m);

  // A step's corners, in order round it. The wall's own step is needed too.
  void Add(std::uint32_t step, const std::array<Vec3, 4>& corners);

  // In order along the wall. They last until the next call.
  const std::vector<Piece>& Finish();

 private:
  // Road is sought along a line just to each side of the wall.
  enum class Line : std::uint8_t { kLeft, kRight };

  // A triangle starts or ends along a line. Where a step's two are folded over each other, their
  // windings cancel.
  struct Edge {
    Line line = Line::kLeft;
    std::uint32_t step = 0;
    double along_m = 0;
    int winding = 0;
  };

  // Road starts or ends along a line, or, if it has a `ceiling_m`, overhead.
  struct Change {
    double along_m = 0;
    Line line = Line::kLeft;
    int count = 0;
    double ceiling_m = kInfinity;
  };

  void AddTriangle(std::uint32_t step, Line line, const std::array<Vec3, 3>& corners);
  void TurnEdgesIntoChanges();
  void Stand(double from_m, double to_m, double ceiling_m);

  Axes axes_;  // At the wall's start, looking along it.
  double length_m_ = 0;
  double slope_ = 0;
  double level_m_ = 0;
  double height_m_ = 0;
  std::vector<Edge> edges_;
  std::vector<Change> changes_;
  std::vector<Piece> pieces_;
};

}  // namespace trackd
