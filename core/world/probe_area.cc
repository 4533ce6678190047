// The probe that stays in place: a fan or a sphere.
#include <numbers>

#include "core/geometry/checks.h"
#include "core/world/probe.h"

namespace trackd {
namespace {

using Spaces = std::span<const HalfSpace>;

// What a ball has in common with some planes that are square to each other: a ball, a disc or a
// stretch of a line.
struct Slice {
  Vec3 centre;
  double squared_radius = 0;  // Negative if there is nothing.
  Vec3 foot;                  // The origin, dropped onto the planes.

  Slice CutBy(const Vec3& normal, double offset) const {
    const double gap = Dot(normal, centre) - offset;
    return {centre - normal * gap, squared_radius - gap * gap, foot + normal * offset};
  }

  // The planes of `space` and of the fan itself are kTouchM apart, so this is inside the former.
  Slice CutBy(const HalfSpace& space) const { return CutBy(space.normal, space.offset - kTouchM); }

  Vec3 NearestToOrigin() const {
    const double squared = SquaredLength(foot - centre);
    return squared <= squared_radius ? foot
                                     : Lerp(centre, foot, std::sqrt(squared_radius / squared));
  }
};

// The nearest point lies on some of the wedge's planes, and is the nearest of that slice. So it is
// found by trying each slice.
std::optional<Vec3> NearestOfBall(const Vec3& centre, double radius_m, Spaces wedge) {
  std::optional<Vec3> nearest;
  const auto consider = [&](const Slice& slice) {
    if (slice.squared_radius < 0) return;
    const Vec3 point = slice.NearestToOrigin();
    if (InAll(wedge, point) && (!nearest || SquaredLength(point) < SquaredLength(*nearest)))
      nearest = point;
  };
  const Slice ball{centre, (radius_m + kTouchM) * (radius_m + kTouchM)};
  for (const Slice& slice : {ball, ball.CutBy(wedge[0]), ball.CutBy(wedge[1])}) {
    consider(slice);
    if (wedge.size() == 2) continue;
    consider(slice.CutBy(wedge[2]));
    consider(slice.CutBy(wedge[3]));
  }
  // Where the two edges meet.
  consider(ball.CutBy(kRight, 0).CutBy(kLook, 0));
  return nearest;
}

Vec3 Bearing(double angle_rad) { return {std::sin(angle_rad), 0, std::cos(angle_rad)}; }

}  // namespace

AreaProbe::AreaProbe(double arc_rad, double height_m, double range_m) : range_m_(range_m) {
  const auto between = [&](double left_rad, double right_rad) {
    return Wedge{{{kUp, height_m / 2 + kTouchM},
                  {-kUp, height_m / 2 + kTouchM},
                  {Cross(Bearing(left_rad), kUp), kTouchM},
                  {Cross(kUp, Bearing(right_rad)), kTouchM},
                  {-Bearing((left_rad + right_rad) / 2), kTouchM}}};
  };
  if (IsWholeTurn(arc_rad)) {
    wedges_[0] = between(0, 0);
    space_count_ = 2;
  } else if (arc_rad > std::numbers::pi) {
    wedges_ = {between(-arc_rad / 2, 0), between(0, arc_rad / 2)};
    wedge_count_ = 2;
  } else {
    wedges_[0] = between(-arc_rad / 2, arc_rad / 2);
  }
}

double AreaProbe::LeastRankIn(const Extent& extent) const {
  if (extent.squared_distance > range_m_ * range_m_) return kInfinity;
  const auto reaches = [&](const HalfSpace& space) {
    const Vec3& n = space.normal;
    return space.Excess(extent.centre) <=
           Dot({std::abs(n.x), std::abs(n.y), std::abs(n.z)}, extent.half);
  };
  for (const Wedge& wedge : std::span(wedges_).first(wedge_count_)) {
    if (std::all_of(wedge.begin(), wedge.begin() + space_count_, reaches))
      return RankOf(std::sqrt(extent.squared_distance), 0);
  }
  return kInfinity;
}

template <typename Finder>
std::optional<Contact> AreaProbe::Nearest(const Finder& nearest_in) const {
  std::optional<Contact> nearest;
  for (const Wedge& wedge : std::span(wedges_).first(wedge_count_)) {
    const std::optional<Vec3> point = nearest_in(Spaces(wedge).first(space_count_));
    if (!point) continue;
    const double distance_m = Length(*point);
    if (distance_m <= (nearest ? nearest->distance_m : range_m_ + kTouchM))
      nearest = {.distance_m = distance_m > kTouchM ? distance_m : 0, .point = *point};
  }
  return nearest;
}

std::optional<Contact> AreaProbe::OnFace(Face face) const {
  return Nearest([&](Spaces wedge) { return NearestOnFace(face, wedge, {}); });
}

std::optional<Contact> AreaProbe::OnBall(const Vec3& centre, double radius_m) const {
  return Nearest([&](Spaces wedge) { return NearestOfBall(centre, radius_m, wedge); });
}

}  // namespace trackd
