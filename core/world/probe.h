// Where a cast's shape first meets one triangle or collider, in closed form and double precision.
// A probe works in the cast's own space: it starts at the origin and faces +Z, with +Y up.
#pragma once

#include <array>
#include <optional>

#include "core/geometry/axes.h"
#include "core/geometry/face.h"

namespace trackd {

// Things this close count as touching, so that rounding does not decide an exact touch.
inline constexpr double kTouchM = 1e-9;

// Orders contacts: overlaps at the start come first, and then the nearest. Of those that are as
// near, such as all over a wall that a beam meets squarely, it is the one nearest to the middle of
// the shape. That is never more than 1e-7 of the shape's size behind the very nearest.
inline double RankOf(double distance_m, double off_centre_m) {
  return (distance_m > 0 ? distance_m : -1) + 1e-7 * off_centre_m;
}

struct Contact {
  double distance_m = 0;
  double off_centre_m = 0;
  Vec3 point;
  Vec3 normal;

  double rank() const { return RankOf(distance_m, off_centre_m); }
};

// Immutable. Its lengths must be in the ranges that ShapeCast gives.
class Probe {
 public:
  virtual ~Probe() = default;

  // No contact within `box` ranks lower. Infinity if there can be none. `axes` places the probe in
  // the box's space.
  double LeastRank(const Axes& axes, const Box& box) const;

  // A triangle has two sides, and a ball and a block are solid.
  std::optional<Contact> MeetTriangle(const std::array<Vec3, 3>& corners) const;
  std::optional<Contact> MeetBall(const Vec3& centre, double radius_m) const;
  std::optional<Contact> MeetBlock(const Axes& block, const Vec3& half_m) const;

 protected:
  // What is known of where a box lies.
  struct Extent {
    Vec3 centre;
    Vec3 half;
    Vec3 gap;                     // Between it and the origin, along each axis.
    double squared_distance = 0;  // From the origin. It may be more than `gap` implies.
  };

 private:
  virtual double LeastRankIn(const Extent& extent) const = 0;

  // Leaves the normal zero where it is the face's own.
  virtual std::optional<Contact> OnFace(Face face) const = 0;

  // The ball does not hold the origin. The normal is left to the caller.
  virtual std::optional<Contact> OnBall(const Vec3& centre, double radius_m) const = 0;
};

// It does not meet a face that it runs along.
class RayProbe final : public Probe {
 public:
  explicit RayProbe(double range_m) : range_m_(range_m) {}

 private:
  double LeastRankIn(const Extent& extent) const override;
  std::optional<Contact> OnFace(Face face) const override;
  std::optional<Contact> OnBall(const Vec3& centre, double radius_m) const override;

  double range_m_;
};

class BeamProbe final : public Probe {
 public:
  BeamProbe(double width_m, double height_m, double range_m)
      : half_width_m_(width_m / 2), half_height_m_(height_m / 2), range_m_(range_m) {}

 private:
  double LeastRankIn(const Extent& extent) const override;
  std::optional<Contact> OnFace(Face face) const override;
  std::optional<Contact> OnBall(const Vec3& centre, double radius_m) const override;

  double half_width_m_;
  double half_height_m_;
  double range_m_;
};

class SweptSphereProbe final : public Probe {
 public:
  SweptSphereProbe(double radius_m, double range_m) : radius_m_(radius_m), range_m_(range_m) {}

 private:
  double LeastRankIn(const Extent& extent) const override;
  std::optional<Contact> OnFace(Face face) const override;
  std::optional<Contact> OnBall(const Vec3& centre, double radius_m) const override;

  double radius_m_;
  double range_m_;
};

// A fan. With a whole turn and a height of twice its range, it is a sphere in place.
class AreaProbe final : public Probe {
 public:
  AreaProbe(double arc_rad, double height_m, double range_m);

 private:
  // Its top, its bottom, its two edges, and a plane that keeps a narrow one from reaching back.
  using Wedge = std::array<HalfSpace, 5>;

  double LeastRankIn(const Extent& extent) const override;
  std::optional<Contact> OnFace(Face face) const override;
  std::optional<Contact> OnBall(const Vec3& centre, double radius_m) const override;

  // The nearest of what `nearest_in(spaces)` gives for each wedge, if it is within range.
  template <typename Finder>
  std::optional<Contact> Nearest(const Finder& nearest_in) const;

  // An arc of over half a turn is not convex, so it is cut in two. A whole turn has no edges.
  std::array<Wedge, 2> wedges_;
  size_t wedge_count_ = 1;
  size_t space_count_ = 5;
  double range_m_;
};

}  // namespace trackd
