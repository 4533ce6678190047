#include "tests/support/shapes.h"
#include "core/world/world.h"

#include <numbers>

namespace trackd {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

}  // namespace

PathId AddPath(Track& track, Path path, const std::vector<Vec3>& points, double width_m) {
  path.id = track.NewPathId();
  track.PutPath(path);
  const size_t count = points.size();
  for (size_t i = 0; i < count; ++i) {
    Vec3 look;
    if (path.closed || i > 0) look = DirectionOr(points[i] - points[(i + count - 1) % count], {});
    if (path.closed || i + 1 < count)
      look = look + DirectionOr(points[(i + 1) % count] - points[i], {});
    track.Insert(path.id, track.paths().at(path.id).last,
                 {track.NewInterfaceId(), points[i], LookAlong(look), width_m, {}, {Node{}}});
  }
  return path.id;
}

Track OpenTrack(const std::vector<Vec3>& points, double width_m) {
  Track track;
  AddPath(track, {}, points, width_m);
  return track;
}

Track ClosedTrack(const std::vector<Vec3>& points, double width_m) {
  Track track;
  AddPath(track, {.closed = true}, points, width_m);
  return track;
}

Track SquareTrack() { return ClosedTrack({{0, 0, 0}, {0, 0, 100}, {100, 0, 100}, {100, 0, 0}}); }

std::vector<Vec3> WindingLoop(Random& random, size_t count, double length_m) {
  struct Wave {
    double turns, size_m, phase;
  };
  // Bends of every size from the whole loop's down to a corner's.
  const double radius_m = length_m / kTurn / 1.3;
  std::vector<Wave> waves;
  for (int turns = 2; length_m / turns > 200; turns = turns * 5 / 2 + 1) {
    waves.push_back({static_cast<double>(turns), random.Between(0.4, 0.7) * radius_m / turns,
                     random.Between(0, kTurn)});
  }
  std::vector<Vec3> points;
  for (size_t i = 0; i < count; ++i) {
    const double angle = kTurn * static_cast<double>(i) / static_cast<double>(count);
    double r = radius_m;
    for (const Wave& wave : waves) r += wave.size_m * std::sin(wave.turns * angle + wave.phase);
    const double x = r * std::cos(angle);
    const double z = r * std::sin(angle);
    points.push_back({x, 8 * std::sin(x / 170) * std::cos(z / 230), z});
  }
  return points;
}

Track RandomTrack(Random& random) {
  const size_t count = 80 + random.Below(120);
  const double size_m = random.Between(120, 300);
  const Vec3 centre = random.Within(2000);
  std::vector<Vec3> points;
  for (size_t i = 0; i < count; ++i) {
    const double angle =
        kTurn * (static_cast<double>(i) + random.Between(-0.3, 0.3)) / static_cast<double>(count);
    points.push_back(centre + Vec3{size_m * std::sin(angle), 5 * std::cos(angle),
                                   size_m * 0.4 * std::sin(2 * angle)});
  }
  Track track = ClosedTrack(points);
  // The second branch spans the start line.
  for (const size_t first : {count / 8, count - 8}) {
    constexpr size_t kSteps = 20;
    std::vector<Vec3> beside;
    for (size_t k = 1; k < kSteps; ++k) {
      const Interface& main = track.interfaces().Find(InterfaceId{(first + k) % count + 1})->iface;
      beside.push_back(
          main.position +
          main.right() * (14 * std::pow(std::sin(kTurn / 2 * static_cast<double>(k) / kSteps), 2)));
    }
    AddPath(track,
            {.speed_limit_mps = random.Between(15, 40),
             .from = InterfaceId{first + 1},
             .rejoin = InterfaceId{(first + kSteps) % count + 1}},
            beside, 6);
  }
  for (std::uint64_t id = 1; id < track.next_ids().iface; ++id) {
    Alter(track, id, [&](Interface& iface) {
      iface.width_m *= random.Between(0.9, 1.1);
      iface.rotation = iface.rotation * AboutAxis(kUp, random.Between(-0.1, 0.1));
      iface.nodes.push_back({.line = 2, .t = random.Between(0, 1)});
      if (random.Chance(0.06)) iface.nodes[0].max_speed_mps = random.Between(5, 40);
      if (random.Chance(0.5)) iface.radius_m = random.Chance(0.3) ? 0 : random.Between(0, 40);
    });
  }
  return track;
}

Track FoldedTrack(Random& random) {
  const double spacing_m = std::exp(random.Between(std::log(0.05), std::log(3)));
  const double petals = 3 + static_cast<double>(random.Below(3));
  const auto at = [&](double angle) {
    const double radius_m = 25 + 15 * std::sin(petals * angle);
    return Vec3{radius_m * std::sin(angle), std::sin(2 * angle), radius_m * std::cos(angle)};
  };
  std::vector<Vec3> points;
  for (double angle = 0; angle < kTurn;) {
    const bool ragged = angle > 1 && angle < 1.5;
    points.push_back(at(angle) + Horizontal(random.Within(ragged ? spacing_m / 2 : 0)));
    if (random.Chance(0.005)) points.push_back(points.back());
    angle += random.Between(0.5, 1.5) * spacing_m * 1e-6 / Distance(at(angle), at(angle + 1e-6));
  }
  Track track = ClosedTrack(points, 7);
  for (std::uint64_t id = 1; id <= points.size(); ++id) {
    Alter(track, id, [&](Interface& iface) {
      iface.rotation = iface.rotation * AboutAxis(kLook, 0.1 * std::sin(iface.position.x / 9));
    });
  }
  return track;
}

Track AwkwardTrack(Random& random, std::uint64_t seed) {
  return seed % 2 == 0 ? RandomTrack(random) : FoldedTrack(random);
}

Track Flattened(Track track) {
  for (std::uint64_t id = 1; id < track.next_ids().iface; ++id) {
    Alter(track, id, [](Interface& iface) {
      iface.position.y = 0;
      iface.rotation = LookAlong(Horizontal(iface.look()));
    });
  }
  return track;
}

Track BankedCircle(int count, double radius_m, double bank_rad) {
  std::vector<Vec3> points;
  for (int i = 0; i < count; ++i) {
    const double angle = 2 * std::numbers::pi * i / count;
    points.push_back(Vec3{std::cos(angle), 0, std::sin(angle)} * radius_m);
  }
  Track track = ClosedTrack(points);
  for (int id = 1; id <= count; ++id) {
    Alter(track, id,
          [&](Interface& iface) { iface.rotation = iface.rotation * AboutAxis(kLook, bank_rad); });
  }
  return track;
}

Vec3 SomewhereOn(const Road& road, const Place& place, Random& random, double overshoot) {
  return road.MiddleAt(place) +
         road.HalfAt(place) * (random.Between(-0.99, 0.99) * (1 + overshoot)) +
         kUp * random.Between(0, 0.5);
}

void Alter(Track& track, std::uint64_t id, const std::function<void(Interface&)>& change) {
  Interface iface = track.interfaces().Find(InterfaceId{id})->iface;
  change(iface);
  track.Replace(std::move(iface));
}

void AddGrid(Mesh& mesh, const std::string& name, const Vec3& corner, int cells,
             const std::function<double(double, double)>& height) {
  const auto first = static_cast<std::uint32_t>(mesh.triangles.size());
  const std::uint32_t side = cells + 1;
  for (int row = 0; row <= cells; ++row) {
    for (int column = 0; column <= cells; ++column) {
      const auto v = static_cast<std::uint32_t>(mesh.vertices.size());
      const Vec3 p =
          corner +
          Vec3{1.0 * column, height ? height(corner.x + column, corner.z + row) : 0, 1.0 * row};
      mesh.vertices.push_back(
          {static_cast<float>(p.x), static_cast<float>(p.y), static_cast<float>(p.z)});
      if (row == cells || column == cells) continue;
      mesh.triangles.push_back({v, v + 1, v + side + 1});
      mesh.triangles.push_back({v, v + side + 1, v + side});
    }
  }
  mesh.objects.push_back(
      {.node_name = name,
       .first_triangle = first,
       .triangle_count = static_cast<std::uint32_t>(mesh.triangles.size() - first)});
}

World WorldOf(const std::vector<Mesh>& meshes, const std::vector<std::string>& layers,
              RayCounter* rays) {
  LayerNames names = {kDefaultLayerName};
  MeshEntry entry;
  for (const std::string& layer : layers) {
    entry.rules.push_back({layer, layer});
    names.at(entry.rules.size()) = layer;
  }
  std::vector<std::shared_ptr<const MeshScene>> scenes;
  scenes.reserve(meshes.size());
  for (const Mesh& mesh : meshes) scenes.push_back(MeshScene::Build(entry, mesh, names).value());
  return {std::move(scenes), rays};
}

std::optional<double> HeightOfTriangle(const Vec3& a, const Vec3& b, const Vec3& c, double x,
                                       double z) {
  const double area = (b.x - a.x) * (c.z - a.z) - (c.x - a.x) * (b.z - a.z);
  if (area == 0) return std::nullopt;
  const double u = ((x - a.x) * (c.z - a.z) - (c.x - a.x) * (z - a.z)) / area;
  const double v = ((b.x - a.x) * (z - a.z) - (x - a.x) * (b.z - a.z)) / area;
  if (u < 0 || v < 0 || u + v > 1) return std::nullopt;
  return a.y + u * (b.y - a.y) + v * (c.y - a.y);
}

}  // namespace trackd
