// The probes that move: the ray, the beam and the swept sphere.
#include "core/world/probe.h"

namespace trackd {
namespace {

double OffAxis(const Vec3& point) { return std::sqrt(point.x * point.x + point.y * point.y); }

double Travelled(double z) { return z > kTouchM ? z : 0; }

// Half the chord that a line cuts from a circle, if it passes this far from the centre.
std::optional<double> HalfChord(double radius_m, double gap_m) {
  if (gap_m > radius_m + kTouchM) return std::nullopt;
  return std::sqrt(std::max(0.0, (radius_m - gap_m) * (radius_m + gap_m)));
}

// Where the Z axis enters a ball, if that is ahead.
std::optional<double> EnterBall(const Vec3& centre, double radius_m) {
  const std::optional<double> half = HalfChord(radius_m, OffAxis(centre));
  if (!half || centre.z < *half) return std::nullopt;
  return centre.z - *half;
}

// The same for the side of a cylinder round a segment.
std::optional<double> EnterCylinder(const Vec3& from, const Vec3& to, double radius_m) {
  const Vec3 along = DirectionOr(to - from, kLook);
  const double sine = OffAxis(along);
  if (sine < 1e-12) return std::nullopt;
  const Vec3 across = Cross(kLook, along) / sine;
  const std::optional<double> half = HalfChord(radius_m, std::abs(Dot(from, across)));
  if (!half) return std::nullopt;
  const double z = (Dot(from, Cross(along, across)) - *half) / sine;
  const Vec3 entry = kLook * z;
  if (z < 0 || Dot(entry - from, along) < 0 || Dot(entry - to, along) > 0) return std::nullopt;
  return z;
}

// The same for the layer that is within `radius_m` of a face, straight above or below it.
std::optional<double> EnterLayer(Face face, double radius_m) {
  const Vec3 normal = NormalOf(face);
  const double height_m = Dot(normal, face[0]);
  const double closing = height_m > 0 ? normal.z : -normal.z;
  if (closing <= 0 || std::abs(height_m) < radius_m) return std::nullopt;
  const double z = (std::abs(height_m) - radius_m) / closing;
  return FaceCovers(face, normal, kLook * z) ? std::optional(z) : std::nullopt;
}

}  // namespace

double RayProbe::LeastRankIn(const Extent& extent) const {
  if (extent.gap.x > 0 || extent.gap.y > 0 || extent.centre.z < -extent.half.z) return kInfinity;
  const double distance_m = std::max(extent.gap.z, std::sqrt(extent.squared_distance));
  return distance_m <= range_m_ ? RankOf(distance_m, 0) : kInfinity;
}

std::optional<Contact> RayProbe::OnFace(Face face) const {
  // Two faces get exactly opposite values for the edge that they share, so no ray slips between.
  double least = kInfinity;
  double most = -kInfinity;
  Vec3 from = face.back();
  for (const Vec3& to : face) {
    const double side = from.x * to.y - from.y * to.x;
    least = std::min(least, side);
    most = std::max(most, side);
    from = to;
  }
  if (least < 0 && most > 0) return std::nullopt;
  const Vec3 normal = NormalOf(face);
  if (std::abs(normal.z) < 1e-12) return std::nullopt;
  const double z = Dot(normal, face[0]) / normal.z;
  if (z < -kTouchM || z > range_m_ + kTouchM) return std::nullopt;
  return Contact{.distance_m = Travelled(z), .point = kLook * Travelled(z)};
}

std::optional<Contact> RayProbe::OnBall(const Vec3& centre, double radius_m) const {
  const std::optional<double> z = EnterBall(centre, radius_m);
  if (!z || *z > range_m_ + kTouchM) return std::nullopt;
  return Contact{.distance_m = *z, .point = kLook * *z};
}

double BeamProbe::LeastRankIn(const Extent& extent) const {
  if (extent.gap.x > half_width_m_ || extent.gap.y > half_height_m_ || extent.gap.z > range_m_ ||
      extent.centre.z < -extent.half.z) {
    return kInfinity;
  }
  return RankOf(extent.gap.z, OffAxis(extent.gap));
}

std::optional<Contact> BeamProbe::OnFace(Face face) const {
  std::array<HalfSpace, 6> swept = {{{kUp, half_height_m_ + kTouchM},
                                     {-kUp, half_height_m_ + kTouchM},
                                     {kRight, half_width_m_ + kTouchM},
                                     {-kRight, half_width_m_ + kTouchM},
                                     {-kLook, kTouchM},
                                     {kLook, range_m_ + kTouchM}}};
  double z = kInfinity;
  for (const Vec3& corner : Clip(face, swept)) z = std::min(z, corner.z);
  if (z == kInfinity) return std::nullopt;
  // It may first touch along a line or all over the face, so find the most central point of that.
  swept.back().offset = z + kTouchM;
  const std::optional<Vec3> point = NearestOnFace(face, swept, kLook * z);
  if (!point) return std::nullopt;
  return Contact{Travelled(z), OffAxis(*point), *point};
}

std::optional<Contact> BeamProbe::OnBall(const Vec3& centre, double radius_m) const {
  // The point of the rectangle that is nearest to the centre meets the ball first.
  const Vec3 start{std::clamp(centre.x, -half_width_m_, half_width_m_),
                   std::clamp(centre.y, -half_height_m_, half_height_m_), 0};
  if (Distance(start, centre) <= radius_m + kTouchM) {
    // The rectangle cuts a disc from the ball. Go from `start` towards the middle, to its rim.
    const Vec3 offset = start - centre;
    const Vec3 inwards = DirectionOr(-start, {});
    const double along_m = -Dot(offset, inwards);
    const double half_m = HalfChord(radius_m, Length(offset + inwards * along_m)).value_or(0);
    const Vec3 point = start + inwards * std::max(0.0, along_m + half_m);
    return Contact{0, OffAxis(point), point};
  }
  const std::optional<double> z = EnterBall(centre - start, radius_m);
  if (!z || *z > range_m_ + kTouchM) return std::nullopt;
  return Contact{*z, OffAxis(start), start + kLook * *z};
}

double SweptSphereProbe::LeastRankIn(const Extent& extent) const {
  const std::optional<double> half = HalfChord(radius_m_, OffAxis(extent.gap));
  if (!half || extent.centre.z + extent.half.z < -*half) return kInfinity;
  const double away_m = std::sqrt(extent.squared_distance);
  const double distance_m = std::max(extent.gap.z - *half, away_m - radius_m_);
  if (distance_m > range_m_) return kInfinity;
  return RankOf(distance_m, distance_m > 0 ? 0 : away_m);
}

std::optional<Contact> SweptSphereProbe::OnFace(Face face) const {
  const Vec3 nearest = *NearestOnFace(face, {}, {});
  if (const double away_m = Length(nearest); away_m <= radius_m_ + kTouchM)
    return Contact{0, away_m, nearest, away_m > kTouchM ? -nearest / away_m : Vec3{}};

  // Its centre meets the face grown by the radius: a layer, with round edges and corners.
  double z = EnterLayer(face, radius_m_).value_or(kInfinity);
  Vec3 from = face.back();
  for (const Vec3& to : face) {
    z = std::min({z, EnterCylinder(from, to, radius_m_).value_or(kInfinity),
                  EnterBall(to, radius_m_).value_or(kInfinity)});
    from = to;
  }
  if (z > range_m_ + kTouchM) return std::nullopt;
  const Vec3 point = *NearestOnFace(face, {}, kLook * z);
  return Contact{z, 0, point, DirectionOr(kLook * z - point, {})};
}

std::optional<Contact> SweptSphereProbe::OnBall(const Vec3& centre, double radius_m) const {
  const double both_m = radius_m + radius_m_;
  const std::optional<double> z =
      Length(centre) <= both_m + kTouchM ? 0 : EnterBall(centre, both_m);
  if (!z || *z > range_m_ + kTouchM) return std::nullopt;
  const Vec3 point = centre + DirectionOr(kLook * *z - centre, -kLook) * radius_m;
  return Contact{*z, *z > 0 ? 0 : Length(point), point};
}

}  // namespace trackd
