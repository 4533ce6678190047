// Scans against bare Embree, which has all the triangles in one scene and its beams' directions
// ready; and what each shape costs.
#include <fmt/core.h>

#include <numbers>

#include "core/road/queries/guide.h"
#include "core/road/queries/wall_quads.h"
#include "core/world/cast.h"
#include "core/world/scan.h"
#include "core/world/world.h"
#include "tests/bench/bare_scene.h"
#include "tests/bench/bench.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// As on an F1TENTH car.
constexpr ScanOptions kLidar{.beams = 1080, .arc_rad = 1.5 * std::numbers::pi, .range_m = 30};
constexpr size_t kBodies = 20;
constexpr Vec3 kCarSizeM{1.9, 1.2, 4.5};

std::array<float, 3> Floats(const Vec3& v) {
  return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

void Append(Mesh& whole, const Mesh& part) {
  const auto first = static_cast<std::uint32_t>(whole.vertices.size());
  for (std::uint32_t i = 0; i < part.vertices.size(); ++i)
    whole.vertices.push_back(Floats(part.Vertex(i) - whole.origin));
  for (const auto& [a, b, c] : part.triangles)
    whole.triangles.push_back({first + a, first + b, first + c});
}

Mesh MeshOf(const Body& car) {
  Mesh mesh{.origin = car.pose.position};
  for (const double x : {-0.5, 0.5}) {
    for (const double y : {-0.5, 0.5}) {
      for (const double z : {-0.5, 0.5}) {
        mesh.vertices.push_back(
            Floats(Rotate(car.pose.rotation, {x * kCarSizeM.x, y * kCarSizeM.y, z * kCarSizeM.z})));
      }
    }
  }
  mesh.triangles = {{0, 1, 2}, {1, 2, 3}, {4, 5, 6}, {5, 6, 7}, {0, 1, 4}, {1, 4, 5},
                    {2, 3, 6}, {3, 6, 7}, {0, 2, 4}, {2, 4, 6}, {1, 3, 5}, {3, 5, 7}};
  return mesh;
}

// Bumpy ground under a loop, with banks beside the road.
Mesh GroundFor(const Road& road) {
  Mesh mesh;
  AddGrid(mesh, "ground", {-150, 0, -150}, 300, [&](double x, double z) {
    const Vec3& middle = road.middles()[road.NearestInterface({x, 0, z})];
    const double bank_m = std::clamp(Length(Horizontal(middle - Vec3{x, 0, z})) - 6, 0.0, 12.0) / 3;
    return middle.y - 0.2 + bank_m * (1 + 0.3 * std::sin(x / 3) * std::cos(z / 4));
  });
  return mesh;
}

Pose PoseOn(const Road& road, StepIndex step, double across) {
  return {road.MiddleAt({step, 0}) + road.HalfAt({step, 0}) * across + kUp * 0.6,
          road.sections()[step].iface->rotation};
}

Body CarBody(std::uint64_t id, const Pose& pose) {
  return {BodyId{id}, 0, pose, {{.shape = Collider::Shape::kBox, .size_m = kCarSizeM}}};
}

void CompareScans(Report& report, const std::string& name, const CastScene& scene,
                  const Mesh& triangles, const std::vector<Pose>& poses) {
  const BareScene bare(triangles);
  std::vector<std::array<float, 3>> looks;
  for (const Pose& pose : poses) {
    for (std::uint32_t i = 0; i < kLidar.beams; ++i) {
      const double angle = kLidar.arc_rad * (i / (kLidar.beams - 1.0) - 0.5);
      looks.push_back(Floats(Rotate(pose.rotation * AboutAxis(kUp, angle), kLook)));
    }
  }
  std::vector<float> ranges(kLidar.beams);
  const auto each_pose = [&](const auto& scan) {
    double sum = 0;
    for (size_t i = 0; i < poses.size(); ++i) {
      scan(i);
      for (const float range : ranges) sum += range;
    }
    return sum;
  };
  const auto ours = [&](size_t pose) { Scan(scene, poses[pose], kLidar, ranges).IgnoreError(); };
  const auto theirs = [&](size_t pose) {
    const std::array<float, 3> from = Floats(poses[pose].position - triangles.origin);
    for (size_t i = 0; i < ranges.size(); ++i)
      ranges[i] = bare.Range(from, looks[pose * ranges.size() + i], kLidar.range_m);
  };
  report.Compare(
      fmt::format("{} ({} triangles)", name, triangles.triangles.size()), poses.size(), 0.8,
      [&] { return each_pose(ours); }, [&] { return each_pose(theirs); });
}

void TimeCasts(const std::string& name, const CastScene& scene, ShapeCast cast,
               const std::vector<Pose>& poses) {
  Report::Time(name, poses.size(), [&] {
    double hits = 0;
    for (const Pose& pose : poses) {
      cast.origin = pose.position;
      cast.direction = Rotate(pose.rotation, kLook);
      hits += static_cast<double>(Cast(scene, cast).value().size());
    }
    return hits;
  });
}

void TimeShapes(const CastScene& scene, const std::vector<Pose>& poses) {
  Report::Heading("A cast of 50 m at the mesh, walls and cars");
  const std::vector<std::pair<std::string, decltype(ShapeCast::shape)>> shapes = {
      {"ray", ShapeCast::Ray{}},
      {"beam, 2 by 0.5 m", ShapeCast::Beam{2, 0.5}},
      {"swept sphere, radius 0.3 m", ShapeCast::Sphere{0.3}},
      {"sphere in place, radius 10 m", ShapeCast::Sphere{10, true}},
      {"fan, 1 rad by 0.5 m", ShapeCast::Fan{1, 0.5}}};
  for (const auto& [name, shape] : shapes) {
    TimeCasts(name + ", nearest", scene, {.shape = shape, .range_m = 50}, poses);
    TimeCasts(name + ", all", scene, {.shape = shape, .range_m = 50, .all = true}, poses);
  }
}

// The cost should follow the length of the sweep, and not the area of the mesh.
void TimeDiagonals() {
  Report::Heading("A sphere swept from corner to corner, just clear");
  for (const int cells : {70, 700}) {
    Mesh mesh;
    AddGrid(mesh, "valley", {}, cells, [](double x, double z) { return std::abs(x - z) / 4; });
    const World world = WorldOf({mesh});
    TimeCasts(fmt::format("{} triangles", mesh.triangles.size()), {&world},
              {.shape = ShapeCast::Sphere{0.5}, .range_m = 2.0 * cells},
              {{kUp * 0.6, LookAlong({1, 0, 1})}});
  }
}

void TimeBuilding(Random& random) {
  Report::Heading("Making ready for casts");
  std::vector<Body> cars;
  for (std::uint64_t id = 1; id <= 1000; ++id) cars.push_back(CarBody(id, {random.Within(500)}));
  Report::Time("a set of 1,000 bodies, a body", cars.size(),
               [&] { return static_cast<double>(BodySet(cars).bodies().size()); });
  const Road road(ClosedTrack(WindingLoop(random, 5000, 5000)));
  Report::Time("the walls of 5,000 interfaces, an interface", road.steps().size(), [&] {
    return static_cast<double>(
        Walls::Build(WallQuads(road).value())->scene()->mesh().triangles.size());
  });
}

}  // namespace

void BenchCasts(Report& report) {
  Random random(1);
  const Guide guide(ClosedTrack(WindingLoop(random, 700, 700)));
  const Road& road = guide.road();
  const Walls* walls = guide.walls(Walls::BuildShared).value();
  const Mesh ground = GroundFor(road);
  const World world = WorldOf({ground});
  Mesh everything = ground;
  Append(everything, walls->scene()->mesh());

  // The cars run in a pack on both sides of the road, and the lidars down its middle.
  std::vector<Body> cars;
  for (size_t i = 0; i < kBodies; ++i) {
    cars.push_back(CarBody(i + 1, PoseOn(road, 8 * i, i % 2 == 0 ? -0.5 : 0.5)));
    Append(everything, MeshOf(cars.back()));
  }
  const BodySet bodies(cars);
  std::vector<Pose> poses;
  for (StepIndex step = 0; step < 8 * kBodies; step += 3)
    poses.push_back(PoseOn(road, step, random.Between(-0.2, 0.2)));

  const CastScene scene{.world = &world, .walls = walls, .bodies = &bodies};
  Report::Heading("A scan of 1,080 beams", "bare Embree");
  CompareScans(report, "walls", {.walls = walls}, walls->scene()->mesh(), poses);
  CompareScans(report, "mesh", {.world = &world}, ground, poses);
  CompareScans(report, "mesh, walls and 20 cars", scene, everything, poses);
  TimeShapes(scene, poses);
  TimeDiagonals();
  TimeBuilding(random);
}

}  // namespace trackd
