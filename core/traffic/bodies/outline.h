// Traffic's collision shape: a chain of capsules, seen from above in track space, each with a range
// of heights so that a bridge clears the road below. Bodies and ghosts both have one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/ground/body.h"

namespace trackd {

// All that is within `radius_m` of a line, and within `half_height_m` of its heights.
struct Stroke {
  Vec3 from;
  Vec3 to;
  double radius_m = 0;
  double half_height_m = 0;
  // Where it starts and ends along its vehicle's path, from the vehicle's front.
  double from_m = 0;
  double to_m = 0;
};

inline bool Overlap(const Box& a, const Box& b) {
  return a.low.x <= b.high.x && b.low.x <= a.high.x && a.low.z <= b.high.z && b.low.z <= a.high.z &&
         a.low.y <= b.high.y && b.low.y <= a.high.y;
}

// Wider, and no higher.
inline Box Widened(const Box& box, double by_m) {
  return {box.low - Vec3{by_m, 0, by_m}, box.high + Vec3{by_m, 0, by_m}};
}

struct Meeting {
  double at_m = 0;       // Along the outline that was followed.
  double other_m = 0;    // Along the other.
  double alignment = 0;  // The cosine of the angle between them there.
  Vec3 direction;        // Of the one that was followed. Level, and of unit length or zero.
};

class Outline {
 public:
  Outline() = default;

  // Of a body that is no vehicle, in the space of a track that has this pose.
  Outline(const Body& body, const Pose& track_pose);

  void Reserve(size_t strokes) {
    strokes_.reserve(strokes);
    runs_.reserve(strokes / kRun + 1);
  }

  // In rising order of from_m.
  void Add(const Stroke& stroke);

  std::span<const Stroke> strokes() const { return strokes_; }
  const Box& bounds() const { return bounds_; }

  // The ends of strokes that follow on from each other, as far as `reach_m`.
  std::vector<Vec3> PointsTo(double reach_m) const;

  // Follows this outline as far as `reach_m`, to where it first comes within `margin_m` of what
  // `other` has up to `other_reach_m`.
  std::optional<Meeting> FirstContact(double reach_m, const Outline& other, double other_reach_m,
                                      double margin_m) const;

 private:
  static constexpr size_t kRun = 6;

  std::optional<Meeting> FirstContactOf(const Stroke& stroke, double reach_m,
                                        double margin_m) const;

  std::vector<Stroke> strokes_;
  std::vector<Box> runs_;  // Each holds kRun strokes.
  Box bounds_;
};

}  // namespace trackd
