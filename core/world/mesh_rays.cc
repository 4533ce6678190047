#include "core/world/mesh_rays.h"

#include <numbers>

#include "core/geometry/slabs.h"
#include "core/world/embree.h"

namespace trackd {
namespace {

struct Floats {
  explicit Floats(const Vec3& v)
      : x(static_cast<float>(v.x)), y(static_cast<float>(v.y)), z(static_cast<float>(v.z)) {}

  float x;
  float y;
  float z;
};

// Embree's distance is single precision, so the triangle that it found is measured again.
Contact Measure(const Mesh& mesh, const RTCHit& hit, const Axes& axes, double rough_m) {
  const auto& [a, b, c] = mesh.triangles[mesh.objects[hit.geomID].first_triangle + hit.primID];
  const std::array corners = {mesh.Vertex(a), mesh.Vertex(b), mesh.Vertex(c)};
  const Vec3 normal = axes.TurnToLocal(NormalOf(corners));
  // A ray that all but runs along the triangle may cross its plane far from it.
  const double z =
      std::abs(normal.z) > 1e-4 ? Dot(normal, axes.ToLocal(corners[0])) / normal.z : rough_m;
  const double distance_m = z > kTouchM ? z : 0;
  return {.distance_m = z < -kTouchM ? z : distance_m,
          .point = kLook * distance_m,
          .normal = DirectionOr(normal.z > 0 ? -normal : normal, -kLook)};
}

}  // namespace

std::optional<RayHit> CastRay(const MeshScene& scene, const Axes& axes, double range_m,
                              LayerMask layers, std::uint64_t& rays) {
  if (!scene.HasAnyOf(layers)) return std::nullopt;
  const auto [enter_m, leave_m] = StretchIn(scene.reach(), axes.origin, axes.look);
  if (enter_m > std::min(leave_m, range_m)) return std::nullopt;
  // It starts near the mesh, where single precision is good. Rounding must not lose a surface at
  // either end, so it is a little too long, and what it finds beyond them is passed over.
  const Vec3 entry = axes.origin + axes.look * enter_m - scene.mesh().origin;
  const double length_m = std::min(leave_m, range_m) - enter_m;
  const double slack_m = 1e-6 + 2.5e-7 * (Length(entry) + length_m);
  const Floats origin(entry - axes.look * slack_m);
  const Floats look(axes.look);
  RTCRayHit cast;
  cast.ray = {.org_x = origin.x,
              .org_y = origin.y,
              .org_z = origin.z,
              .dir_x = look.x,
              .dir_y = look.y,
              .dir_z = look.z,
              .mask = layers.bits};
  for (const auto furthest = static_cast<float>(length_m + 2 * slack_m);
       cast.ray.tnear < furthest;) {
    cast.ray.tfar = furthest;
    cast.hit.geomID = RTC_INVALID_GEOMETRY_ID;
    cast.hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
    ++rays;
    Intersect(scene.embree(), cast);
    if (cast.hit.geomID == RTC_INVALID_GEOMETRY_ID) break;
    const Contact contact =
        Measure(scene.mesh(), cast.hit, axes, enter_m - slack_m + cast.ray.tfar);
    if (contact.distance_m > range_m + kTouchM) break;
    if (contact.distance_m >= 0) return RayHit{cast.hit.geomID, contact};
    cast.ray.tnear =
        std::max(cast.ray.tnear, cast.ray.tfar) * 1.000001F + static_cast<float>(slack_m / 8);
  }
  return std::nullopt;
}

void CastRays(const MeshScene& scene, const Axes& axes, double range_m, LayerMask layers,
              std::span<const Heading> headings, std::span<float> ranges_m, std::uint64_t& rays) {
  const AreaProbe disc(2 * std::numbers::pi, 0, range_m);
  if (!scene.HasAnyOf(layers) || disc.LeastRank(axes, scene.reach()) == kInfinity) return;
  const Floats origin(axes.origin - scene.mesh().origin);
  const Floats right(axes.right);
  const Floats look(axes.look);
  // Neighbouring beams pass through much the same boxes, which a packet visits once for them all.
  RTCRayHit16 packet{};
  alignas(RTCRayHit16) std::array<int, kPacketRays> valid{};
  std::fill_n(packet.ray.org_x, kPacketRays, origin.x);
  std::fill_n(packet.ray.org_y, kPacketRays, origin.y);
  std::fill_n(packet.ray.org_z, kPacketRays, origin.z);
  std::fill_n(packet.ray.mask, kPacketRays, layers.bits);
  for (size_t first = 0; first < headings.size(); first += kPacketRays) {
    const size_t count = std::min<size_t>(kPacketRays, headings.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const Heading& heading = headings[first + i];
      packet.ray.dir_x[i] = right.x * heading.x + look.x * heading.z;
      packet.ray.dir_y[i] = right.y * heading.x + look.y * heading.z;
      packet.ray.dir_z[i] = right.z * heading.x + look.z * heading.z;
      packet.ray.tfar[i] = ranges_m[first + i];
    }
    for (size_t i = 0; i < kPacketRays; ++i) valid[i] = i < count ? -1 : 0;
    std::fill_n(packet.hit.geomID, kPacketRays, RTC_INVALID_GEOMETRY_ID);
    std::fill_n(packet.hit.instID[0], kPacketRays, RTC_INVALID_GEOMETRY_ID);
    Intersect(scene.embree(), valid.data(), packet);
    std::copy_n(packet.ray.tfar, count, &ranges_m[first]);
  }
  rays += headings.size();
}

}  // namespace trackd
