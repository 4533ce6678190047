// Casts and scans against their brute-force twin, on seeded random scenes.
#include <numbers>

#include "core/world/scan.h"
#include "tests/core/world/cast_twin.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

// The twin takes gaps of under a micrometre for contact, which moves a glancing hit further.
constexpr double kToleranceM = 5e-4;

using Shape = decltype(ShapeCast::shape);
using ShapeMaker = std::function<Shape(Random&)>;

ShapeCast AnyCast(Random& random, const StrewnScene& strewn, const ShapeMaker& shape) {
  const Vec3 origin = strewn.centre() + random.Within(StrewnScene::kReachM);
  return {.shape = shape(random),
          .origin = origin,
          .direction = strewn.centre() + random.Within(StrewnScene::kReachM / 2) - origin,
          .up = random.Within(1),
          .range_m = random.Between(2, 45),
          .all = true,
          .filter = AnyFilter(random)};
}

bool IsArea(const ShapeCast& cast) {
  const auto* sphere = std::get_if<ShapeCast::Sphere>(&cast.shape);
  return std::holds_alternative<ShapeCast::Fan>(cast.shape) ||
         (sphere != nullptr && sphere->in_place);
}

// The point is in both the shape and what it hit, and the normal leads out of that.
void ExpectTrueContact(const StrewnScene& strewn, const ShapeCast& cast, const Hit& hit) {
  constexpr double kNearM = 1e-5;
  EXPECT_NEAR(Length(hit.normal), 1, 1e-9);
  EXPECT_TRUE(Meets(cast, hit.distance_m, {{hit.point}, kNearM}));
  EXPECT_TRUE(std::ranges::any_of(strewn.solids(), [&](const Solid& solid) {
    return SameThing(solid.owner, hit) && solid.Holds(hit.point, kNearM) &&
           (hit.distance_m == 0 || solid.Reach(hit.normal) < Dot(hit.point, hit.normal) + kNearM);
  }));
}

void ExpectSame(const Hit& hit, const Hit& expected) {
  EXPECT_TRUE(SameThing(hit, expected));
  EXPECT_NEAR(hit.distance_m, expected.distance_m, kToleranceM);
  EXPECT_EQ(hit.distance_m == 0, expected.distance_m == 0);
  EXPECT_EQ(hit.layer, expected.layer);
  EXPECT_EQ(hit.shield, expected.shield);
  // Several colliders may overlap the start.
  if (hit.distance_m > 0) {
    EXPECT_EQ(hit.collider, expected.collider);
  }
}

void ExpectAimAgrees(const StrewnScene& strewn, ShapeCast cast,
                     const std::vector<Hit>& in_the_way) {
  ShapeCast unfiltered = cast;
  unfiltered.filter = {.skip_meshes = true, .skip_walls = true};
  const std::vector<Hit> bodies = TwinHits(strewn.solids(), unfiltered);
  for (std::uint64_t id = 1; id <= StrewnScene::kBodies; ++id) {
    cast.aim_at_body = BodyId{id};
    if (cast.aim_at_body == cast.filter.ignore_body) continue;
    const auto target = std::ranges::find(bodies, cast.aim_at_body, &Hit::body);
    const bool reached = target != bodies.end() && (IsArea(cast) || in_the_way.empty() ||
                                                    in_the_way[0].distance_m >= target->distance_m);
    const std::vector<Hit> hits = Must(Cast(strewn.scene(), cast));
    ASSERT_EQ(hits.size(), reached ? 1 : 0) << "aimed at " << id;
    if (reached) ExpectSame(hits[0], *target);
  }
}

// Adds the hits to `seen`, by kind.
void ExpectAgrees(const StrewnScene& strewn, ShapeCast cast, std::array<int, 3>& seen) {
  const std::vector<Hit> expected = TwinHits(strewn.solids(), cast);
  const auto expect_known = [&](const Hit& hit) {
    const auto twin =
        std::ranges::find_if(expected, [&](const Hit& h) { return SameThing(h, hit); });
    ASSERT_NE(twin, expected.end());
    ExpectSame(hit, *twin);
    ExpectTrueContact(strewn, cast, hit);
    ++seen[static_cast<size_t>(hit.kind)];
  };
  const std::vector<Hit> all = Must(Cast(strewn.scene(), cast));
  ASSERT_EQ(all.size(), expected.size());
  EXPECT_TRUE(std::ranges::is_sorted(all, {}, &Hit::distance_m));
  std::ranges::for_each(all, expect_known);

  cast.all = false;
  const std::vector<Hit> nearest = Must(Cast(strewn.scene(), cast));
  ASSERT_EQ(nearest.size(), expected.empty() ? 0 : 1);
  if (!nearest.empty()) {
    EXPECT_NEAR(nearest[0].distance_m, all[0].distance_m, 1e-6);
    expect_known(nearest[0]);
  }
  ExpectAimAgrees(strewn, cast, expected);
}

void ExpectAllAgree(const ShapeMaker& shape) {
  std::array<int, 3> seen{};
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Random random(seed);
    const StrewnScene strewn(random);
    for (int i = 0; i < 40; ++i) {
      SCOPED_TRACE(fmt::format("seed {}, cast {}", seed, i));
      ExpectAgrees(strewn, AnyCast(random, strewn, shape), seen);
    }
  }
  EXPECT_GE(std::ranges::min(seen), 20);
}

double AnySize(Random& random) { return random.Chance(0.2) ? 0.01 : random.Between(0.1, 8); }

TEST(CastTwin, Rays) {
  ExpectAllAgree([](Random&) { return ShapeCast::Ray{}; });
}

TEST(CastTwin, Beams) {
  ExpectAllAgree([](Random& random) { return ShapeCast::Beam{AnySize(random), AnySize(random)}; });
}

TEST(CastTwin, SweptSpheres) {
  ExpectAllAgree([](Random& random) { return ShapeCast::Sphere{AnySize(random) / 2}; });
}

TEST(CastTwin, SpheresInPlace) {
  ExpectAllAgree([](Random& random) { return ShapeCast::Sphere{AnySize(random) * 2, true}; });
}

TEST(CastTwin, Fans) {
  ExpectAllAgree([](Random& random) {
    const std::array arcs = {1e-3, kTurn / 2, kTurn, random.Between(0, 1),
                             random.Between(0, kTurn)};
    return ShapeCast::Fan{arcs[random.Below(arcs.size())],
                          random.Chance(0.3) ? 0 : AnySize(random)};
  });
}

TEST(CastTwin, Scans) {
  int hits = 0;
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    Random random(seed);
    const StrewnScene strewn(random);
    // A scan measures to any collider alike.
    std::vector<Solid> solids = strewn.solids();
    for (Solid& solid : solids) solid.owner.shield = false;
    const bool whole = random.Chance(0.4);
    const Pose pose{strewn.centre() + random.Within(12), AnyRotation(random)};
    const ScanOptions options{static_cast<std::uint32_t>(2 + random.Below(70)),
                              whole ? kTurn : random.Between(0.1, kTurn), random.Between(5, 40),
                              AnyFilter(random)};
    std::vector<float> ranges(options.beams);
    Must(Scan(strewn.scene(), pose, options, ranges));
    for (std::uint32_t i = 0; i < options.beams; ++i) {
      const double angle = options.arc_rad * (1.0 * i / (options.beams - (whole ? 0 : 1)) - 0.5);
      const std::vector<Hit> expected =
          TwinHits(solids, {.origin = pose.position,
                            .direction = Rotate(pose.rotation * AboutAxis(kUp, angle), kLook),
                            .range_m = options.range_m,
                            .filter = options.filter});
      EXPECT_NEAR(ranges[i], expected.empty() ? options.range_m : expected[0].distance_m,
                  kToleranceM)
          << "seed " << seed << ", beam " << i;
      hits += expected.empty() ? 0 : 1;
    }
  }
  EXPECT_GT(hits, 300);
}

}  // namespace
}  // namespace trackd
