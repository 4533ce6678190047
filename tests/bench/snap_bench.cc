// Batch snapping against bare Embree: the same triangles, scene flags and rays, and nothing else.
#include <fmt/core.h>

#include "core/world/embree.h"
#include "tests/bench/bench.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class BareScene {
 public:
  explicit BareScene(Mesh mesh) : mesh_(std::move(mesh)) {
    mesh_.vertices.reserve(mesh_.vertices.size() + 1);
    mesh_.triangles.reserve(mesh_.triangles.size() + 1);
    rtcSetSceneFlags(scene_, RTC_SCENE_FLAG_ROBUST);
    RTCGeometry geometry = rtcNewGeometry(device_, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                               mesh_.vertices.data(), 0, 12, mesh_.vertices.size());
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                               mesh_.triangles.data(), 0, 12, mesh_.triangles.size());
    rtcSetGeometryMask(geometry, 1);
    rtcCommitGeometry(geometry);
    rtcAttachGeometry(scene_, geometry);
    rtcReleaseGeometry(geometry);
    rtcCommitScene(scene_);
  }
  BareScene(const BareScene&) = delete;
  BareScene& operator=(const BareScene&) = delete;
  ~BareScene() {
    rtcReleaseScene(scene_);
    rtcReleaseDevice(device_);
  }

  // The height of the first surface on the way, or NaN.
  double Cast(const Vec3& from, double to_y) const {
    RTCRayHit cast;
    cast.ray = {.org_x = static_cast<float>(from.x),
                .org_y = static_cast<float>(from.y),
                .org_z = static_cast<float>(from.z),
                .dir_y = to_y < from.y ? -1.0F : 1.0F,
                .tfar = static_cast<float>(std::abs(to_y - from.y)),
                .mask = ~0U};
    cast.hit.geomID = cast.hit.instID[0] = RTC_INVALID_GEOMETRY_ID;
    Intersect(scene_, cast);
    return cast.hit.geomID != RTC_INVALID_GEOMETRY_ID
               ? cast.ray.org_y + cast.ray.dir_y * cast.ray.tfar
               : std::nanf("");
  }

 private:
  Mesh mesh_;
  RTCDevice device_ = rtcNewDevice(nullptr);
  RTCScene scene_ = rtcNewScene(device_);
};

double Hills(double x, double z) { return 6 * std::sin(x / 17) * std::cos(z / 23); }

void CompareOn(Report& report, int cells) {
  Mesh mesh;
  AddGrid(mesh, "ground", {0, 20, 0}, cells, Hills);
  AddGrid(mesh, "bridge", {0, 30, 0}, cells / 4, Hills);
  const World world = WorldOf({mesh});
  const BareScene bare(mesh);
  const Box bounds = mesh.Bounds();

  Random random(1);
  std::vector<Vec3> points(16'384);
  for (Vec3& point : points) {
    point = {random.Between(0, cells), 0, random.Between(0, cells)};
    point.y = 20 + Hills(point.x, point.z) + random.Between(-1, 3);
  }
  std::vector<std::optional<SnapHit>> hits(points.size());
  const auto ours = [&](SnapMode mode) {
    return [&, mode] {
      world.Snap(points, {.mode = mode}, hits);
      double sum = 0;
      for (const std::optional<SnapHit>& hit : hits) sum += hit ? hit->position.y : 0;
      return sum;
    };
  };
  const auto top = [&] {
    double sum = 0;
    for (const Vec3& point : points)
      sum += bare.Cast({point.x, bounds.high.y + 0.125, point.z}, bounds.low.y - 0.125);
    return sum;
  };
  // Down, and then up as far as could be nearer.
  const auto nearest = [&] {
    double sum = 0;
    for (const Vec3& point : points) {
      const double below = bare.Cast(point, bounds.low.y - 0.125);
      const double above =
          bare.Cast(point, std::isnan(below) ? bounds.high.y + 0.125 : 2 * point.y - below);
      sum += std::isnan(above) ? below : above;
    }
    return sum;
  };
  report.Compare(fmt::format("{} triangles, top", mesh.triangles.size()), points.size(), 0.8,
                 ours(SnapMode::kTop), top);
  report.Compare(fmt::format("{} triangles, nearest", mesh.triangles.size()), points.size(), 0.8,
                 ours(SnapMode::kNearest), nearest);
}

}  // namespace

void BenchSnap(Report& report) {
  Report::Heading("Snapping, a point of a batch of 16,384", "bare Embree");
  for (const int cells : {50, 184, 700}) CompareOn(report, cells);
}

}  // namespace trackd
