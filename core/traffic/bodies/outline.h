// Traffic's collision shape: a chain of capsules, seen from above in track space, each with a range
// of heights so that a bridge clears the road below. Bodies and ghosts both have one.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/ground/body.h"
#include "core/traffic/bodies/prefetch.h"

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
  double road_m = 0;  // Where it ends in stations, from its vehicle's middle.
};

inline Box BoundsOf(const Stroke& stroke) {
  Box box{stroke.from, stroke.from};
  box.Add(stroke.to);
  const Vec3 reach{stroke.radius_m, stroke.half_height_m, stroke.radius_m};
  return {box.low - reach, box.high + reach};
}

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

// Tells which strokes of two vehicles on one path lie on the same stretch of it. The default finds
// none.
struct SameStretch {
  bool Holds(const Stroke& own, const Stroke& others) const {
    if (within_m < 0) return false;
    const double apart_m = std::abs(others.road_m + lead_m - own.road_m);
    return apart_m < within_m || (lap_m > 0 && std::abs(apart_m - lap_m) < within_m);
  }

  // As the other vehicle sees it.
  SameStretch Swapped() const { return {-lead_m, lap_m, within_m}; }

  double lead_m = 0;  // Of the other vehicle.
  double lap_m = 0;   // Zero on an open path.
  double within_m = -1;
};

class Outline {
 public:
  Outline() = default;

  // Of a body that is no vehicle, in the space of a track that has this pose.
  Outline(const Body& body, const Pose& track_pose) { Add(body, track_pose); }
  void Add(const Body& body, const Pose& track_pose);

  // It keeps its memory.
  void Clear() {
    strokes_.clear();
    runs_.clear();
    bounds_ = {};
  }

  void Reserve(size_t strokes) {
    strokes_.reserve(strokes);
    runs_.reserve(strokes / kRun + 1);
  }

  void Prefetch() const {
    PrefetchBytes(strokes_.data(), strokes_.size() * sizeof(Stroke));
    PrefetchBytes(runs_.data(), runs_.size() * sizeof(Box));
  }

  // In rising order of from_m.
  void Add(const Stroke& stroke) {
    const Box box = BoundsOf(stroke);
    if (strokes_.size() % kRun == 0) {
      runs_.push_back(box);
    } else {
      runs_.back().Add(box);
    }
    bounds_.Add(box);
    strokes_.push_back(stroke);
  }

  // A quicker way to add many. Enclose() must follow the last. The stroke is copied field by field,
  // so that it can stay in registers: reading a whole one that was just written stalls a processor.
  void Append(const Stroke& stroke) {
    Stroke& added = strokes_.emplace_back();
    added.from = {stroke.from.x, stroke.from.y, stroke.from.z};
    added.to = {stroke.to.x, stroke.to.y, stroke.to.z};
    added.radius_m = stroke.radius_m;
    added.half_height_m = stroke.half_height_m;
    added.from_m = stroke.from_m;
    added.to_m = stroke.to_m;
    added.road_m = stroke.road_m;
  }
  void Enclose();

  std::span<const Stroke> strokes() const { return strokes_; }
  const Box& bounds() const { return bounds_; }

  // The ends of strokes that follow on from each other, as far as `reach_m`.
  std::vector<Vec3> PointsTo(double reach_m) const;

  // Follows this outline as far as `reach_m`, to where it first comes within `margin_m` of what
  // `other` has up to `other_reach_m`. Strokes on the `skipped` stretch do not meet.
  std::optional<Meeting> FirstContact(double reach_m, const Outline& other, double other_reach_m,
                                      double margin_m, const SameStretch& skipped = {}) const;

 private:
  static constexpr size_t kRun = 6;

  std::optional<Meeting> FirstContactOf(const Stroke& stroke, double reach_m, double margin_m,
                                        const SameStretch& skipped) const;

  std::vector<Stroke> strokes_;
  std::vector<Box> runs_;  // Each holds kRun strokes.
  Box bounds_;
};

}  // namespace trackd
