#include "core/world/cast.h"

#include <numbers>
#include <thread>

#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kNear = 1e-6;

using Ray = ShapeCast::Ray;
using Beam = ShapeCast::Beam;
using Sphere = ShapeCast::Sphere;
using Fan = ShapeCast::Fan;
using Shape = decltype(ShapeCast::shape);

const std::array<Shape, 5> kEveryShape = {Ray{}, Beam{1, 1}, Sphere{0.5}, Sphere{50, true},
                                          Fan{1, 1}};

Collider Ball(double radius_m, const Vec3& at = {}, bool shield = false) {
  return {.pose = {at}, .radius_m = radius_m, .shield = shield};
}

Collider Block(const Vec3& size_m, const Vec3& at = {}) {
  return {.shape = Collider::Shape::kBox, .pose = {at}, .size_m = size_m};
}

Body At(std::uint64_t id, const Vec3& position, Colliders colliders, int layer = 0) {
  return {BodyId{id}, layer, {position}, std::move(colliders)};
}

// From the origin along +Z.
ShapeCast Ahead(const Shape& shape, double range_m = 100) {
  return {.shape = shape, .direction = kLook, .range_m = range_m};
}

// Across the Z axis.
Walls WallAt(double z, double left_x = -50, double right_x = 50) {
  const Wall wall{{3, true},
                  {{{{left_x, -5, z}, {left_x, 5, z}, {right_x, -5, z}, {right_x, 5, z}}}}};
  return Must(Walls::Build({&wall, 1}));
}

std::vector<Hit> Among(std::vector<Body> bodies, const ShapeCast& cast, const Walls& walls = {}) {
  const BodySet set(std::move(bodies));
  return Must(Cast({.walls = &walls, .bodies = &set}, cast));
}

void ExpectOne(const std::vector<Hit>& hits, double distance_m, const Vec3& point,
               const Vec3& normal) {
  ASSERT_EQ(hits.size(), 1);
  EXPECT_NEAR(hits[0].distance_m, distance_m, kNear);
  EXPECT_TRUE(Near(hits[0].point, point, kNear));
  EXPECT_TRUE(Near(hits[0].normal, normal, kNear));
}

std::vector<std::uint64_t> Ids(const std::vector<Hit>& hits) {
  std::vector<std::uint64_t> ids(hits.size());
  std::ranges::transform(hits, ids.begin(), [](const Hit& hit) { return Number(hit.body); });
  return ids;
}

TEST(Cast, EachShapeMeetsABallWhereItShould) {
  const Body ball = At(1, {3, 0, 20}, {Ball(5)});
  ExpectOne(Among({ball}, Ahead(Ray{})), 16, {0, 0, 16}, {-0.6, 0, -0.8});
  ExpectOne(Among({ball}, Ahead(Beam{8, 1})), 15, {3, 0, 15}, -kLook);
  const Body aside = At(1, {6, 0, 20}, {Ball(5)});
  EXPECT_TRUE(Among({aside}, Ahead(Ray{})).empty());
  ExpectOne(Among({aside}, Ahead(Beam{4, 1})), 17, {2, 0, 17}, {-0.8, 0, -0.6});
  ExpectOne(Among({aside}, Ahead(Sphere{5})), 12, {3, 0, 16}, {-0.6, 0, -0.8});
  const Body behind = At(1, {6, 0, -8}, {Ball(5)});
  ExpectOne(Among({behind}, {.shape = Sphere{6, true}}), 5, {3, 0, -4}, {-0.6, 0, 0.8});
  // Only the right edge of this fan, along +X, cuts the ball.
  ExpectOne(Among({At(1, {10, 0, -3}, {Ball(5)})}, Ahead(Fan{kPi})), 6, {6, 0, 0}, {-0.8, 0, 0.6});
}

TEST(Cast, AShapeThatMeetsAFaceSquarelyTouchesItInTheMiddle) {
  const Body block = At(1, {1, 1, 11}, {Block({9, 9, 2})});
  for (const Shape& shape : kEveryShape) {
    const auto* sphere = std::get_if<Sphere>(&shape);
    const double distance_m = sphere != nullptr && !sphere->in_place ? 9.5 : 10;
    ExpectOne(Among({block}, Ahead(shape)), distance_m, {0, 0, 10}, -kLook);
    ExpectOne(Among({}, Ahead(shape), WallAt(10, -3, 40)), distance_m, {0, 0, 10}, -kLook);
  }
}

TEST(Cast, TheRangeIsReachedAndNotPassed) {
  for (const Shape& shape : {Shape(Ray{}), Shape(Beam{1, 1}), Shape(Fan{1, 0})}) {
    EXPECT_EQ(Among({}, Ahead(shape, 10), WallAt(10)).size(), 1);
    EXPECT_EQ(Among({}, Ahead(shape, 10 - kNear), WallAt(10)).size(), 0);
    EXPECT_EQ(Among({}, Ahead(shape), WallAt(-kNear / 10)).size(), 0);
    ExpectOne(Among({}, Ahead(shape), WallAt(0)), 0, {}, -kLook);
  }
}

TEST(Cast, AStartInsideAColliderIsAHitWithTheWayOut) {
  for (const Shape& shape : kEveryShape) {
    ExpectOne(Among({At(1, {2, 0, 0}, {Ball(300)})}, Ahead(shape)), 0, {}, -kRight);
    ExpectOne(Among({At(1, {0, -2, 0}, {Block({400, 300, 400})})}, Ahead(shape)), 0, {}, kUp);
  }
}

TEST(Cast, OverlapAtTheStartCountsEvenWhenMovingAway) {
  ExpectOne(Among({}, Ahead(Sphere{2}), WallAt(-1)), 0, {0, 0, -1}, kLook);
  const Body beside = At(1, {3, 0, 0}, {Block({2, 2, 2})});
  ExpectOne(Among({beside}, Ahead(Beam{5, 1})), 0, {2, 0, 0}, -kRight);
  ExpectOne(Among({At(1, {3, 0, 0}, {Ball(1)})}, Ahead(Beam{5, 1})), 0, {2, 0, 0}, -kRight);
}

TEST(Cast, AThinPoleIsFoundAnywhereInABeamOrAFan) {
  const Walls pole = WallAt(70, 0x1p-3, 0x1p-3 + 0x1p-12);
  ExpectOne(Among({}, Ahead(Beam{40, 1}), pole), 70, {0.125, 0, 70}, -kLook);
  ExpectOne(Among({}, Ahead(Fan{3, 0}), pole), std::hypot(70, 0.125), {0.125, 0, 70}, -kLook);
  EXPECT_TRUE(Among({}, Ahead(Beam{0.249, 1}), pole).empty());
}

TEST(Cast, AFanCoversItsArcAndHeightWithoutShadows) {
  const std::vector<Body> bodies = {At(1, {0, 0, 20}, {Ball(1)}), At(2, {0, 0, 10}, {Ball(2)}),
                                    At(3, {30, 0, -5}, {Ball(1)}), At(4, {0, 0, -40}, {Ball(1)}),
                                    At(5, {0, 3, 50}, {Ball(1)})};
  const auto met = [&](const Fan& fan) {
    ShapeCast cast = Ahead(fan);
    cast.all = true;
    return Ids(Among(bodies, cast));
  };
  using List = std::vector<std::uint64_t>;
  EXPECT_EQ(met({1e-12, 0}), (List{2, 1}));
  EXPECT_EQ(met({kPi, 3.9}), (List{2, 1}));
  EXPECT_EQ(met({kPi, 4.1}), (List{2, 1, 5}));
  EXPECT_EQ(met({1.5 * kPi, 0}), (List{2, 1, 3}));
  EXPECT_EQ(met({static_cast<float>(2 * kPi), 0}), (List{2, 1, 3, 4}));
}

TEST(Cast, UpTurnsABeamAndMayBeAlongIt) {
  const Body above = At(1, {0, 4, 10}, {Ball(1)});
  ShapeCast cast = Ahead(Beam{10, 1});
  EXPECT_TRUE(Among({above}, cast).empty());
  cast.up = {1e300, 0, 1e300};
  cast.direction = kLook * 1e-310;
  ExpectOne(Among({above}, cast), 9, {0, 4, 9}, -kLook);
  const ShapeCast down{.shape = Beam{10, 1}, .direction = -kUp, .range_m = 20};
  ExpectOne(Among({At(1, {4, -10, 0}, {Ball(1)})}, down), 9, {4, -9, 0}, kUp);
}

TEST(Cast, ABodyIsReportedOnceAndOnItsShield) {
  ShapeCast cast = Ahead(Ray{});
  cast.all = true;
  const auto with = [&](const Collider& last) {
    return Among({At(1, {0, 0, 20}, {Ball(1, {0, 0, 3}), Ball(1), last})}, cast);
  };
  const auto expect = [](const std::vector<Hit>& hits, double z, size_t collider, bool shield) {
    ASSERT_NO_FATAL_FAILURE(ExpectOne(hits, z, {0, 0, z}, -kLook));
    EXPECT_EQ(hits[0].collider, collider);
    EXPECT_EQ(hits[0].shield, shield);
  };
  expect(with(Ball(1, {0, 0, 6})), 19, 1, false);
  expect(with(Ball(5, {}, true)), 15, 2, true);
  expect(with(Ball(1, {0, 0, 6}, true)), 25, 2, true);
  expect(with(Ball(1, {9, 0, 0}, true)), 19, 2, true);
}

TEST(Cast, AnAimedCastGivesItsBodyOrAMiss) {
  const std::vector<Body> bodies = {At(1, {}, {Ball(1)}), At(2, {0, 0, 10}, {Ball(1)}),
                                    At(3, {0, -2, 20}, {Ball(1, {0, 2, 0})}, 5)};
  ShapeCast cast{.range_m = 19, .filter = {.ignore_body = BodyId{1}}, .aim_at_body = BodyId{3}};
  EXPECT_TRUE(Among(bodies, cast).empty());
  cast.filter.skip_bodies = true;
  ExpectOne(Among(bodies, cast, WallAt(19)), 19, {0, 0, 19}, -kLook);
  EXPECT_TRUE(Among(bodies, cast, WallAt(15)).empty());
  cast.shape = Fan{1, 0};
  ExpectOne(Among(bodies, cast, WallAt(15)), 19, {0, 0, 19}, -kLook);
  cast.range_m = 18;
  EXPECT_TRUE(Among(bodies, cast).empty());
}

TEST(Cast, WallsFollowTheTrackPose) {
  const Walls walls = WallAt(10);
  const CastScene scene{.walls = &walls, .track_pose = {{5, 0, 0}, AboutAxis(kUp, kPi / 2)}};
  const std::vector<Hit> hits = Must(Cast(scene, {.direction = kRight, .range_m = 99}));
  ASSERT_NO_FATAL_FAILURE(ExpectOne(hits, 15, {15, 0, 0}, -kRight));
  EXPECT_EQ(hits[0].kind, Hit::Kind::kWall);
  EXPECT_EQ(hits[0].wall, (WallId{3, true}));
}

TEST(Cast, RaysAreCountedAndExactFromAfar) {
  Mesh mesh{.origin = {9e5, 0, 9e5}};
  AddGrid(mesh, "ground", {}, 4);
  RayCounter rays = 0;
  const World world = WorldOf({mesh}, {}, &rays);
  const Vec3 vertex = mesh.origin + Vec3{2, 0, 2};
  ShapeCast cast{
      .origin = vertex + Vec3{-3e4, 4e4, 0}, .direction = Vec3{3, -4, 0}, .range_m = 1e5};
  ExpectOne(Must(Cast({&world}, cast)), 5e4, vertex, kUp);
  EXPECT_EQ(rays, 1);
  cast.all = true;
  ExpectOne(Must(Cast({&world}, cast)), 5e4, vertex, kUp);
}

TEST(Cast, ALargeObjectIsReportedOnceToEveryThread) {
  Mesh mesh;
  AddGrid(mesh, "slope", {}, 200, [](double, double z) { return z / 4; });
  const World world = WorldOf({mesh});
  const ShapeCast cast{
      .shape = Beam{2, 2}, .origin = {100, 41, 0}, .direction = kLook, .range_m = 300, .all = true};
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      ExpectOne(Must(Cast({&world}, cast)), 160, {100, 40, 160}, DirectionOr({0, 4, -1}, {}));
    });
  }
}

TEST(Cast, ATriangleWithoutAreaIsALine) {
  const World world = WorldOf({{.vertices = {{1, 0, 5}, {2, 0, 5}, {3, 0, 5}},
                                .triangles = {{0, 1, 2}, {2, 2, 2}},
                                .objects = {{.triangle_count = 2}}}});
  ExpectOne(Must(Cast({&world}, Ahead(Sphere{1.25}))), 4.25, {1, 0, 5}, {-0.8, 0, -0.6});
  ExpectOne(Must(Cast({&world}, Ahead(Beam{3, 1}))), 5, {1, 0, 5}, DirectionOr({-1, 0, -5}, {}));
  ShapeCast ray = Ahead(Ray{});
  ray.all = true;
  EXPECT_TRUE(Must(Cast({&world}, ray)).empty());
}

TEST(Cast, BadValuesAreErrorsThatNameThem) {
  const Walls walls = WallAt(10);
  const auto refused = [&](const ShapeCast& cast, std::string_view words) {
    return FailsWith(Cast({.walls = &walls}, cast), reason::kInvalidValue, words);
  };
  for (const double bad : {0.0, -1.0, std::nan(""), kInfinity, 1e19}) {
    EXPECT_TRUE(refused(Ahead(Ray{}, bad), "range_m"));
    EXPECT_TRUE(refused(Ahead(Beam{bad, 1}), "box.width_m"));
    EXPECT_TRUE(refused(Ahead(Beam{1, bad}), "box.height_m"));
    EXPECT_TRUE(refused(Ahead(Sphere{bad}), "sphere.radius_m"));
    EXPECT_TRUE(refused(Ahead(Sphere{bad, true}), "sphere.radius_m"));
    EXPECT_TRUE(refused(Ahead(Fan{bad, 1}), "fan.arc_rad"));
    EXPECT_TRUE(bad == 0 || refused(Ahead(Fan{1, bad}), "fan.height_m"));
  }
  for (const Vec3& bad : {Vec3{}, Vec3{1, std::nan(""), 0}, Vec3{0, 0, -kInfinity}}) {
    EXPECT_TRUE(refused({.direction = bad, .range_m = 1}, "direction"));
    EXPECT_TRUE(refused({.shape = Fan{1}, .direction = kLook, .up = bad, .range_m = 1}, "up"));
    EXPECT_TRUE(refused({.origin = bad + kUp * 1e19, .direction = kLook, .range_m = 1}, "origin"));
  }
  EXPECT_TRUE(refused({.range_m = 1}, "direction is missing"));
  EXPECT_TRUE(refused(
      {.range_m = 1, .filter = {.ignore_body = BodyId{4}}, .aim_at_body = BodyId{4}}, "both 4"));
  EXPECT_TRUE(
      FailsWith(Cast({}, {.range_m = 1, .aim_at_body = BodyId{4}}), reason::kUnknownBody, "is 4"));
}

TEST(Cast, TheLargestAndSmallestShapesWork) {
  const Walls walls = WallAt(2e4);
  for (const double size_m : {1e-300, kMaxShapeM}) {
    for (const Shape& shape :
         {Shape(Beam{size_m, size_m}), Shape(Fan{std::min(size_m, 6.0), size_m})})
      ExpectOne(Among({}, Ahead(shape, kMaxRangeM), walls), 2e4, {0, 0, 2e4}, -kLook);
    ExpectOne(Among({}, Ahead(Sphere{size_m}, kMaxRangeM), walls), 2e4 - size_m, {0, 0, 2e4},
              -kLook);
  }
}

TEST(BodySet, FindsBodiesById) {
  const BodySet set({At(9, {}, {Ball(1)}), At(2, kUp, {Ball(1)}), At(5, {}, {Ball(1)})});
  ASSERT_NE(set.Find(BodyId{2}), nullptr);
  EXPECT_EQ(set.Find(BodyId{2})->pose.position, kUp);
  for (const std::uint64_t id : {0, 3, 10}) EXPECT_EQ(set.Find(BodyId{id}), nullptr);
  EXPECT_TRUE(Among({}, Ahead(Ray{})).empty());
}

}  // namespace
}  // namespace trackd
