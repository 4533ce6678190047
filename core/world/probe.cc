#include "core/world/probe.h"

namespace trackd {
namespace {

// How far `point` is outside a box round the origin, along each axis. Negative within it.
Vec3 Outside(const Vec3& point, const Vec3& half) {
  return {std::abs(point.x) - half.x, std::abs(point.y) - half.y, std::abs(point.z) - half.z};
}

Vec3 Gap(const Vec3& centre, const Vec3& half) {
  const Vec3 outside = Outside(centre, half);
  return {std::max(outside.x, 0.0), std::max(outside.y, 0.0), std::max(outside.z, 0.0)};
}

// The side of a face that the origin is on; if it is on neither, the near side, else the upper.
Vec3 TowardsOrigin(const Vec3& normal, const Vec3& on_face) {
  for (const double away : {Dot(normal, on_face), normal.z, -normal.y}) {
    if (std::abs(away) > kTouchM) return away > 0 ? -normal : normal;
  }
  return normal;
}

// The shortest way out of a block, if it holds the origin.
std::optional<Vec3> WayOut(const Axes& block, const Vec3& half_m) {
  const Vec3 start = block.ToLocal(Vec3{});
  const Vec3 outside = Outside(start, half_m);
  const double most = std::max({outside.x, outside.y, outside.z});
  if (most > kTouchM) return std::nullopt;
  if (most == outside.x) return block.right * std::copysign(1, start.x);
  if (most == outside.y) return block.up * std::copysign(1, start.y);
  return block.look * std::copysign(1, start.z);
}

}  // namespace

double Probe::LeastRank(const Axes& axes, const Box& box) const {
  const Vec3 offset = box.Centre() - axes.origin;
  const Vec3 half = (box.high - box.low) * 0.5;
  Extent extent{axes.TurnToLocal(offset), axes.HalfToLocal(half)};
  extent.gap = Gap(extent.centre, extent.half);
  extent.squared_distance = SquaredLength(Gap(offset, half));
  return LeastRankIn(extent);
}

std::optional<Contact> Probe::MeetTriangle(const std::array<Vec3, 3>& corners) const {
  std::optional<Contact> contact = OnFace(corners);
  if (contact && contact->normal == Vec3{}) {
    const Vec3 normal = NormalOf(corners);
    contact->normal = normal != Vec3{} ? TowardsOrigin(normal, contact->point)
                                       : DirectionOr(-contact->point, -kLook);
  }
  return contact;
}

std::optional<Contact> Probe::MeetBall(const Vec3& centre, double radius_m) const {
  std::optional<Contact> contact =
      Length(centre) <= radius_m + kTouchM ? Contact{} : OnBall(centre, radius_m);
  if (contact) contact->normal = DirectionOr(contact->point - centre, -kLook);
  return contact;
}

std::optional<Contact> Probe::MeetBlock(const Axes& block, const Vec3& half_m) const {
  if (const std::optional<Vec3> out = WayOut(block, half_m)) return Contact{.normal = *out};
  // Bit n of a corner's number is its side along axis n.
  std::array<Vec3, 8> corners;
  for (size_t i = 0; i < corners.size(); ++i) {
    corners[i] =
        block.ToWorld({(i & 1) != 0 ? half_m.x : -half_m.x, (i & 2) != 0 ? half_m.y : -half_m.y,
                       (i & 4) != 0 ? half_m.z : -half_m.z});
  }
  const std::array<Vec3, 3> normals = {block.right, block.up, block.look};
  std::optional<Contact> best;
  for (size_t face = 0; face < 6; ++face) {
    const size_t axis = face / 2;
    const size_t first = (face % 2) << axis;
    const size_t u = size_t{1} << ((axis + 1) % 3);
    const size_t v = size_t{1} << ((axis + 2) % 3);
    std::optional<Contact> contact = OnFace(
        std::array{corners[first], corners[first + u], corners[first + u + v], corners[first + v]});
    if (!contact) continue;
    if (contact->normal == Vec3{}) contact->normal = first != 0 ? normals[axis] : -normals[axis];
    // On an edge, the face that looks most towards the origin gives the normal.
    const bool same_point = best && Distance(contact->point, best->point) < 100 * kTouchM;
    if (same_point ? Dot(contact->normal - best->normal, best->point) < 0
                   : !best || contact->rank() < best->rank()) {
      best = contact;
    }
  }
  return best;
}

}  // namespace trackd
