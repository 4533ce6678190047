#include "core/world/scan.h"

#include <numbers>

#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using std::numbers::pi;

// Upright, from each corner to the next and back to the first.
Walls Round(const std::vector<Vec3>& corners) {
  Wall wall;
  Vec3 from = corners.back();
  for (const Vec3& to : corners) {
    wall.quads.push_back({from - kUp, from + kUp, to - kUp, to + kUp});
    from = to;
  }
  return Must(Walls::Build({&wall, 1}));
}

// 1 m to the left of the origin, 2 m ahead, 3 m to the right and 4 m behind.
Walls Room() { return Round({{-1, 0, 2}, {3, 0, 2}, {3, 0, -4}, {-1, 0, -4}}); }

void ExpectRanges(const CastScene& scene, const Pose& pose, const ScanOptions& options,
                  const std::vector<double>& expected) {
  std::vector<float> ranges(options.beams);
  Must(Scan(scene, pose, options, ranges));
  ASSERT_EQ(ranges.size(), expected.size());
  for (size_t i = 0; i < ranges.size(); ++i) EXPECT_NEAR(ranges[i], expected[i], 1e-5) << i;
}

TEST(Scan, GoesFromLeftToRight) {
  const Walls room = Room();
  const CastScene scene{.walls = &room};
  ExpectRanges(scene, {}, {3, pi, 10}, {1, 2, 3});
  ExpectRanges(scene, {}, {3, pi, 2.5}, {1, 2, 2.5});
  ExpectRanges(scene, {}, {1, pi, 10}, {2});
  ExpectRanges(scene, {}, {4, 2 * pi, 10}, {4, 1, 2, 3});
  ExpectRanges(scene, {}, {4, static_cast<float>(2 * pi), 10}, {4, 1, 2, 3});
  ExpectRanges(scene, {{}, {0, 5, 0, 5}}, {3, pi, 10}, {2, 3, 4});
  ExpectRanges({}, {}, {2, 1, 10}, {10, 10});
}

TEST(Scan, SeesBodiesButNotItsOwn) {
  const BodySet bodies({{BodyId{1}, 0, {}, {{.shape = Collider::Shape::kBox, .size_m = {1, 1, 1}}}},
                        {BodyId{2}, 0, {{0, 0, -3}}, {{.radius_m = 1}}}});
  ExpectRanges({.bodies = &bodies}, {}, {4, 2 * pi, 9}, {0, 0, 0, 0});
  ExpectRanges({.bodies = &bodies}, {}, {4, 2 * pi, 9, {.ignore_body = BodyId{1}}}, {2, 9, 9, 9});
  // The ball is at both ends of this arc.
  ExpectRanges({.bodies = &bodies}, {}, {3, 2 * pi - 1e-4, 9, {.ignore_body = BodyId{1}}},
               {2, 9, 2});
}

TEST(Scan, NoBeamSlipsThroughACornerAndEachIsCounted) {
  constexpr std::uint32_t kCorners = 1024;
  std::vector<Vec3> corners(kCorners);
  for (size_t i = 0; i < kCorners; ++i)
    corners[i] = Rotate(AboutAxis(kUp, 2 * pi * static_cast<double>(i) / kCorners), kLook * 7);
  const Walls ring = Round(corners);
  RayCounter rays = 0;
  const World world({}, &rays);
  ExpectRanges({&world, &ring}, {}, {kCorners, 2 * pi, 30}, std::vector<double>(kCorners, 7));
  EXPECT_EQ(rays, kCorners);

  std::vector<float> ranges(kMaxBeams);
  Must(Scan({&world, &ring}, {}, {kMaxBeams, 2 * pi, kMaxRangeM}, ranges));
  EXPECT_NEAR(std::ranges::max(ranges), 7, 1e-5);
}

TEST(Scan, BadValuesAreErrorsThatNameThem) {
  const Walls room = Room();
  std::vector<float> ranges(3, -1);
  const auto refused = [&](const Pose& pose, const ScanOptions& options, std::string_view words) {
    return FailsWith(Scan({.walls = &room}, pose, options, ranges), reason::kInvalidValue, words);
  };
  for (const double bad : {0.0, -1.0, std::nan(""), kInfinity, 1e19}) {
    EXPECT_TRUE(refused({}, {3, bad, 1}, "arc_rad"));
    EXPECT_TRUE(refused({}, {3, 1, bad}, "range_m"));
  }
  for (const double bad : {std::nan(""), kInfinity, 1e200}) {
    EXPECT_TRUE(refused({{bad, 0, 0}}, {3, 1, 1}, "pose.position"));
    EXPECT_TRUE(refused({{}, {0, bad, 0, 1}}, {3, 1, 1}, "pose.rotation"));
  }
  EXPECT_TRUE(refused({{}, {0, 0, 0, 0}}, {3, 1, 1}, "pose.rotation"));
  EXPECT_TRUE(refused({}, {0, 1, 1}, "beams is 0"));
  EXPECT_TRUE(refused({}, {kMaxBeams + 1, 1, 1}, "65536"));
  EXPECT_TRUE(refused({}, {4, 1, 1}, "room for 3"));
  EXPECT_EQ(ranges, std::vector<float>(3, -1));
}

}  // namespace
}  // namespace trackd
