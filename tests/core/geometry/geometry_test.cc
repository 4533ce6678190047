#include "core/geometry/frame.h"
#include "core/geometry/point_index.h"
#include "core/geometry/pose.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST(Rotation, LookAlongFacesTheDirectionAndKeepsRightLevel) {
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    const Vec3 look = DirectionOr(random.Within(1), kLook);
    const Quat q = LookAlong(look);
    ASSERT_TRUE(Near(Rotate(q, kLook), look));
    ASSERT_NEAR(Rotate(q, kRight).y, 0, 1e-12);
    ASSERT_GT(Rotate(q, kUp).y, 0);
  }
  EXPECT_TRUE(Near(Rotate(LookAlong(kRight), kRight), {0, 0, -1}));
  EXPECT_TRUE(Near(Rotate(LookAlong(kUp), kLook), kUp));
}

TEST(Rotation, BlendOfARotationAndItsNegativeDoesNotTwist) {
  const Quat q = LookAlong({1, 0, 2});
  EXPECT_TRUE(Near(Rotate(Blend(q, {-q.x, -q.y, -q.z, -q.w}, 0.5), kRight), Rotate(q, kRight)));
}

TEST(Frame, PutsEachFilesAxesOnTheWire) {
  const Vec3 p{1, 2, 3};
  EXPECT_EQ(Must(FindFrame("unity", "")).ToWire(p), (Vec3{1, 2, 3}));
  EXPECT_EQ(Must(FindFrame("gltf", "")).ToWire(p), (Vec3{-1, 2, 3}));
  EXPECT_EQ(Must(FindFrame("godot", "")).ToWire(p), (Vec3{1, 2, -3}));
  EXPECT_EQ(Must(FindFrame("Blender", "")).ToWire(p), (Vec3{1, 3, 2}));
  EXPECT_EQ(Must(FindFrame("", "ros")).ToWire(p), (Vec3{1, 3, 2}));
  EXPECT_EQ(Must(FindFrame("unreal", "")).ToWire(p), (Vec3{0.02, 0.03, 0.01}));
  EXPECT_TRUE(FailsWith(FindFrame("maya", ""), reason::kInvalidValue, "unity, gltf"));
}

TEST(Frame, ARotationMeansTheSameInEveryFrame) {
  const Quat q = Normalized({0.1, -0.7, 0.3, 0.5});
  const Vec3 v{3, -1, 2};
  for (const char* name : {"gltf", "godot", "ros", "unreal"}) {
    const Frame frame = Must(FindFrame(name, ""));
    EXPECT_TRUE(Near(Rotate(frame.ToWire(q), frame.ToWire(v)), frame.ToWire(Rotate(q, v)))) << name;
    EXPECT_EQ(frame.FromWire(frame.ToWire(q)), q) << name;
  }
}

std::uint32_t ScanForNearest(const std::vector<Vec3>& points, const Vec3& query) {
  std::uint32_t best = 0;
  for (std::uint32_t i = 1; i < points.size(); ++i) {
    if (SquaredLength(points[i] - query) < SquaredLength(points[best] - query)) best = i;
  }
  return best;
}

TEST(PointIndex, AgreesExactlyWithAScan) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    std::vector<Vec3> points;
    std::vector<std::uint32_t> ends;
    // Curves far apart with millimetre steps are beyond single precision, and some points repeat.
    const double spread = seed % 2 == 0 ? 9e5 : 50;
    for (size_t curves = 1 + random.Below(12); curves > 0; --curves) {
      Vec3 at = random.Within(spread);
      const double step = std::pow(10, random.Between(-3, 1.5));
      for (size_t left = 1 + random.Below(300); left > 0; --left) {
        points.push_back(at = random.Chance(0.05) ? at : at + random.Within(step));
      }
      ends.push_back(points.size());
    }
    const PointIndex index(points, ends);
    for (int i = 0; i < 300; ++i) {
      const Vec3 query = points[random.Below(points.size())] +
                         random.Within(i % 10 == 0 ? 0 : std::pow(10, random.Between(-3, 5)));
      ASSERT_EQ(index.Nearest(query), ScanForNearest(points, query)) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace trackd
