// Batch snapping against bare Embree: the same triangles, scene flags and rays, and nothing else.
#include <fmt/core.h>

#include "core/world/world.h"
#include "tests/bench/bare_scene.h"
#include "tests/bench/bench.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

double Hills(double x, double z) { return 6 * std::sin(x / 17) * std::cos(z / 23); }

void CompareSnapsOn(Report& report, int cells) {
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
  for (const int cells : {50, 184, 700}) CompareSnapsOn(report, cells);
}

}  // namespace trackd
