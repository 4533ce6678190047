#include "tests/core/world/cast_twin.h"

#include "tests/support/checks.h"

namespace trackd {
namespace {

constexpr double kSlackM = 2e-7;

// Gives the point of a convex set that is furthest along a direction.
using Support = std::function<Vec3(const Vec3&)>;

Vec3 Furthest(const std::vector<Vec3>& points, const Vec3& direction) {
  return *std::max_element(points.begin(), points.end(), [&](const Vec3& a, const Vec3& b) {
    return Dot(a, direction) < Dot(b, direction);
  });
}

// The origin, dropped onto what one to four points span, if it lands between them.
std::optional<Vec3> FootAmong(std::span<const Vec3> p) {
  if (p.size() == 1) return p[0];
  if (p.size() == 2) {
    const Vec3 along = p[1] - p[0];
    if (Dot(p[0], along) >= 0 || Dot(p[1], along) <= 0) return std::nullopt;
    return Cross(along, Cross(p[0], along)) / SquaredLength(along);
  }
  if (p.size() == 3) {
    const Vec3 normal = Cross(p[1] - p[0], p[2] - p[0]);
    for (size_t i = 0; i < 3; ++i) {
      if (Dot(Cross(p[i], p[(i + 1) % 3] - p[i]), normal) <= 0) return std::nullopt;
    }
    return normal * (Dot(normal, p[0]) / SquaredLength(normal));
  }
  for (size_t i = 0; i < 4; ++i) {
    const Vec3& a = p[(i + 1) % 4];
    const Vec3 normal = DirectionOr(Cross(p[(i + 2) % 4] - a, p[(i + 3) % 4] - a), {});
    const double height = Dot(normal, p[i] - a);
    if (std::abs(height) < 1e-10 || Dot(normal, a) * height > 0) return std::nullopt;
  }
  return Vec3{};
}

// The point of the hull of `points` that is nearest to the origin. Drops those that it needs not.
Vec3 Reduce(std::vector<Vec3>& points) {
  std::optional<Vec3> nearest;
  std::vector<Vec3> needed;
  for (size_t subset = 1; subset < (size_t{1} << points.size()); ++subset) {
    std::array<Vec3, 4> some;
    size_t count = 0;
    for (size_t i = 0; i < points.size(); ++i) {
      if ((subset >> i & 1) != 0) some[count++] = points[i];
    }
    const std::optional<Vec3> foot = FootAmong(std::span(some).first(count));
    if (!foot || (nearest && SquaredLength(*foot) >= SquaredLength(*nearest))) continue;
    nearest = foot;
    needed.assign(some.begin(), some.begin() + count);
  }
  points = needed;
  return *nearest;
}

// Whether a convex set comes within `gap_m` of a solid, by the method of Gilbert, Johnson and
// Keerthi.
bool Touches(const Support& support, const Solid& solid, double gap_m) {
  gap_m += solid.margin_m;
  std::vector<Vec3> points = {support(kUp) - solid.points[0]};
  Vec3 nearest = points[0];
  for (int round = 0; round < 64 && Length(nearest) > gap_m; ++round) {
    const Vec3 away = nearest / Length(nearest);
    points.push_back(support(-away) - Furthest(solid.points, away));
    if (Dot(points.back(), away) > gap_m) return false;
    nearest = Reduce(points);
  }
  return Length(nearest) <= gap_m + 10 * kSlackM;
}

// Of the part of a fan from `left_rad` to `right_rad`, at most half a turn, in its own space.
Vec3 FurthestOfFan(double left_rad, double right_rad, double height_m, double range_m,
                   const Vec3& direction) {
  const auto bearing = [](double angle) { return Vec3{std::sin(angle), 0, std::cos(angle)}; };
  const double best_rad = std::clamp(std::atan2(direction.x, direction.z), left_rad, right_rad);
  const Vec3 out = Furthest({bearing(left_rad), bearing(right_rad), bearing(best_rad)}, direction);
  const double gain = Dot(out, direction);
  const double rise = std::sin(std::atan2(direction.y, std::max(gain, 0.0)));
  const double y = std::clamp(range_m * rise, -height_m / 2, height_m / 2);
  return kUp * y + out * (gain > 0 ? std::sqrt(range_m * range_m - y * y) : 0);
}

bool Admits(const CastFilter& filter, const Hit& owner) {
  if ((filter.layers.bits >> owner.layer & 1) == 0) return false;
  if (owner.kind == Hit::Kind::kMesh) return !filter.skip_meshes;
  if (owner.kind == Hit::Kind::kWall) return !filter.skip_walls;
  return !filter.skip_bodies && owner.body != filter.ignore_body;
}

std::optional<double> DistanceTo(const ShapeCast& cast, const Solid& solid) {
  const auto* sphere = std::get_if<ShapeCast::Sphere>(&cast.shape);
  double far_m = sphere != nullptr && sphere->in_place ? sphere->radius_m : cast.range_m;
  if (!Meets(cast, far_m, solid)) return std::nullopt;
  if (Meets(cast, 0, solid)) return 0;
  double near_m = 0;
  while (far_m - near_m > 1e-6) {
    const double middle_m = (near_m + far_m) / 2;
    (Meets(cast, middle_m, solid) ? far_m : near_m) = middle_m;
  }
  return far_m;
}

Solid SolidOf(const Body& body, std::uint32_t index) {
  const Collider& collider = body.colliders[index];
  Solid solid{.owner = {.kind = Hit::Kind::kBody,
                        .layer = body.layer,
                        .body = body.id,
                        .collider = index,
                        .shield = collider.shield}};
  const auto add = [&](const Vec3& point) {
    solid.points.push_back(body.pose.ToWorld(collider.pose.ToWorld(point)));
  };
  if (collider.shape == Collider::Shape::kSphere) {
    solid.margin_m = collider.radius_m;
    add({});
    return solid;
  }
  const Vec3 half = collider.size_m / 2;
  for (const double x : {-half.x, half.x}) {
    for (const double y : {-half.y, half.y}) {
      for (const double z : {-half.z, half.z}) add({x, y, z});
    }
  }
  return solid;
}

}  // namespace

double Solid::Reach(const Vec3& direction) const {
  return Dot(Furthest(points, direction), direction) + margin_m;
}

bool Solid::Holds(const Vec3& point, double slack_m) const {
  return Touches([&](const Vec3&) { return point; }, *this, slack_m);
}

bool Meets(const ShapeCast& cast, double distance_m, const Solid& solid) {
  const auto* sphere = std::get_if<ShapeCast::Sphere>(&cast.shape);
  if (sphere != nullptr && sphere->in_place) return solid.Holds(cast.origin, distance_m + kSlackM);
  const Pose pose{cast.origin, LookAlong(*cast.direction, cast.up)};
  const auto touches = [&](double gap_m, const auto& furthest) {
    return Touches(
        [&](const Vec3& d) { return pose.ToWorld(furthest(Rotate(Inverse(pose.rotation), d))); },
        solid, gap_m + kSlackM);
  };
  if (const auto* fan = std::get_if<ShapeCast::Fan>(&cast.shape)) {
    const auto half_touches = [&](double left_rad, double right_rad) {
      return touches(0, [&](const Vec3& d) {
        return FurthestOfFan(left_rad, right_rad, fan->height_m, distance_m, d);
      });
    };
    return half_touches(-fan->arc_rad / 2, 0) || half_touches(0, fan->arc_rad / 2);
  }
  const auto* given = std::get_if<ShapeCast::Beam>(&cast.shape);
  const ShapeCast::Beam beam = given != nullptr ? *given : ShapeCast::Beam{};
  return touches(sphere != nullptr ? sphere->radius_m : 0, [&](const Vec3& d) {
    return Vec3{std::copysign(beam.width_m / 2, d.x), std::copysign(beam.height_m / 2, d.y),
                d.z > 0 ? distance_m : 0};
  });
}

bool SameThing(const Hit& a, const Hit& b) {
  return a.kind == b.kind && a.mesh == b.mesh && a.object == b.object && a.wall == b.wall &&
         a.body == b.body;
}

std::vector<Hit> TwinHits(const std::vector<Solid>& solids, const ShapeCast& cast) {
  std::vector<Hit> each;
  for (const Solid& solid : solids) {
    if (!Admits(cast.filter, solid.owner)) continue;
    if (const std::optional<double> distance_m = DistanceTo(cast, solid))
      each.emplace_back(solid.owner).distance_m = *distance_m;
  }
  std::ranges::sort(each, {},
                    [](const Hit& hit) { return std::pair(!hit.shield, hit.distance_m); });
  std::vector<Hit> hits;
  for (Hit hit : each) {
    if (std::ranges::any_of(hits, [&](const Hit& kept) { return SameThing(kept, hit); })) continue;
    for (const Solid& solid : solids) {
      if (hit.shield || !solid.owner.shield || !SameThing(solid.owner, hit)) continue;
      hit.shield = true;
      hit.collider = solid.owner.collider;
    }
    hits.push_back(hit);
  }
  std::ranges::sort(hits, {}, &Hit::distance_m);
  return hits;
}

Quat AnyRotation(Random& random) {
  return AboutAxis(DirectionOr(random.Within(1), kUp), random.Between(-3, 3));
}

CastFilter AnyFilter(Random& random) {
  if (random.Chance(0.5)) return {};
  return {{static_cast<std::uint32_t>(1 + random.Below(7))},
          random.Chance(0.2),
          random.Chance(0.2),
          random.Chance(0.2),
          BodyId{random.Below(StrewnScene::kBodies)}};
}

StrewnScene::StrewnScene(Random& random) : centre_(random.Within(3000)) {
  StrewMeshes(random);
  StrewWalls(random);
  StrewBodies(random);
}

void StrewnScene::StrewMeshes(Random& random) {
  const std::vector<std::string> names = {"plain", "one", "two"};  // By layer.
  std::vector<Mesh> meshes(2);
  for (std::uint32_t m = 0; m < meshes.size(); ++m) {
    Mesh& mesh = meshes[m];
    mesh.origin = centre_ + random.Within(3);
    AddGrid(mesh, names[0], random.Within(8), 5,
            [&](double, double) { return random.Between(0, 1); });
    for (size_t object = 1; object < 6; ++object) {
      mesh.objects.push_back({.node_name = names[object % 3],
                              .first_triangle = static_cast<std::uint32_t>(mesh.triangles.size()),
                              .triangle_count = 10});
      for (int triangle = 0; triangle < 10; ++triangle) {
        const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
        mesh.triangles.push_back({first, first + 1, first + 2});
        const Vec3 middle = random.Within(kReachM);
        const double size_m = random.Chance(0.2) ? 0.05 : random.Between(1, 10);
        for (int corner = 0; corner < 3; ++corner) {
          const Vec3 p = middle + random.Within(size_m);
          mesh.vertices.push_back(
              {static_cast<float>(p.x), static_cast<float>(p.y), static_cast<float>(p.z)});
        }
      }
    }
    for (std::uint32_t i = 0; i < mesh.objects.size(); ++i) {
      const MeshObject& object = mesh.objects[i];
      for (const auto& [a, b, c] :
           std::span(mesh.triangles).subspan(object.first_triangle, object.triangle_count)) {
        solids_.push_back({.points = {mesh.Vertex(a), mesh.Vertex(b), mesh.Vertex(c)},
                           .owner = {.layer = static_cast<int>(i % 3), .mesh = m, .object = i}});
      }
    }
  }
  world_ = WorldOf(meshes, {names[1], names[2]});
}

void StrewnScene::StrewWalls(Random& random) {
  track_pose_ = {centre_ + random.Within(3), AnyRotation(random)};
  // Whole numbers, which single precision leaves as they are.
  const auto whole = [&](double reach_m) {
    const Vec3 p = random.Within(reach_m);
    return Vec3{std::round(p.x), std::round(p.y), std::round(p.z)};
  };
  std::vector<Wall> walls = {{{7, false}}, {{7, true}}, {{9, true}}};
  for (Wall& wall : walls) {
    Vec3 from = whole(kReachM / 2);
    for (int i = 0; i < 5; ++i) {
      const Vec3 to = from + whole(8) + kRight / 2;
      wall.quads.push_back({from, from + kUp * 4, to, to + kUp * 4});
      Solid& solid =
          solids_.emplace_back(Solid{.owner = {.kind = Hit::Kind::kWall, .wall = wall.id}});
      for (const Vec3& corner : wall.quads.back())
        solid.points.push_back(track_pose_.ToWorld(corner));
      from = to;
    }
  }
  walls.insert(walls.begin(), Wall{{9, false}});  // One that has been clipped away.
  walls_ = Must(Walls::Build(walls));
}

void StrewnScene::StrewBodies(Random& random) {
  std::vector<Body> bodies;
  for (std::uint64_t id = kBodies; id > 0; --id) {
    Body body{BodyId{id},
              static_cast<int>(random.Below(3)),
              {centre_ + random.Within(kReachM * 0.7), AnyRotation(random)}};
    for (size_t count = 1 + random.Below(4); count > 0; --count) {
      body.colliders.push_back(
          {random.Chance(0.5) ? Collider::Shape::kSphere : Collider::Shape::kBox,
           {random.Within(3), AnyRotation(random)},
           random.Between(0.05, 3),
           Vec3{4, 4, 4} + random.Within(3.95),
           random.Chance(0.2)});
      solids_.push_back(SolidOf(body, body.colliders.size() - 1));
    }
    Must(Normalize(body));
    bodies.push_back(body);
  }
  bodies_ = BodySet(bodies);
}

}  // namespace trackd
