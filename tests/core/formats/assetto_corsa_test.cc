#include <numbers>

#include "core/formats/base/bytes.h"
#include "core/formats/samples/sample_circuit.h"
#include "core/track/model/layout.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// `points` are in the file's frame. Forward is all zero and the length wrong, as in real files.
std::string Spline(const std::vector<Vec3>& points, double left_m = 3.925, double right_m = 4.525) {
  std::string bytes;
  AppendAs<std::int32_t>(bytes, 7, points.size(), 0, 0);
  for (const Vec3& point : points) AppendAs<float>(bytes, point.x, point.y, point.z, 0, 0);
  AppendAs<std::int32_t>(bytes, points.size());
  for (size_t i = 0; i < points.size(); ++i)
    AppendAs<float>(bytes, 33, 1, 0, 0, 900, left_m, right_m, 0, 1, 0, 1, 0, 99, 0, 0, 0, 0, 0);
  return bytes + std::string("\1\0\0\0a look-up grid", 18);
}

// Between these two angles, it swings out by `out_m`.
std::vector<Vec3> Ring(double from_rad = 0, double to_rad = 0, double out_m = 0) {
  std::vector<Vec3> points;
  for (int i = 0; i < 200; ++i) {
    const double angle = i * std::numbers::pi / 100;
    const double radius_m = 200 + (angle > from_rad && angle < to_rad ? out_m : 0);
    points.push_back({radius_m * std::cos(angle), 0, radius_m * std::sin(angle)});
  }
  return points;
}

TEST(AssettoCorsa, ThePointsAreTheRacingLineAndNotTheCentre) {
  const Track track = Read(Spline({{0, 0, 0}, {0, 0, 15}, {0, 0, 30}}));
  const Interface& iface = At(track, 2);
  EXPECT_NEAR(iface.width_m, 8.45, 1e-6);
  EXPECT_NEAR(iface.nodes[0].t, 0.4645, 1e-4);
  EXPECT_TRUE(Near(iface.position, {0.3, 0, 15}, 1e-6));
  EXPECT_TRUE(Near(iface.PointAt(iface.nodes[0].t), {0, 0, 15}));
  EXPECT_EQ(iface.nodes[0].max_speed_mps, 33);
  EXPECT_TRUE(iface.nodes[0].speed_is_baked);
  EXPECT_FALSE(IsClosed(track));
  EXPECT_TRUE(IsClosed(Read(Spline(Ring()))));
  EXPECT_EQ(At(Read(Spline(Ring(), 0, 0), {.width_m = 7}), 1).width_m, 7);
}

TEST(AssettoCorsa, APitLaneIsABranchWithItsFastLaneOrAfterIt) {
  const std::string pit = Spline(Ring(1, 2, 15), 2, 2);
  const Track together = Read(Spline(Ring()), {.side_files = {{"pit_lane.ai", pit}}});
  const Layout layout(together);
  EXPECT_EQ(layout.paths()[1].end - layout.paths()[1].first, 32U);
  EXPECT_TRUE(PathAt(together, 2).ai_avoid);
  EXPECT_NEAR(static_cast<double>(Number(PathAt(together, 2).from)), 30, 2);
  EXPECT_NEAR(static_cast<double>(Number(PathAt(together, 2).rejoin)), 67, 2);
  const Track main = Read(Spline(Ring()));
  EXPECT_TRUE(Read(pit, {.name = "pit_lane.ai", .onto = &main}) == together);
  EXPECT_EQ(Read(pit, {.name = "pit_lane.ai", .onto = &together}).paths().size(), 2U);
  EXPECT_TRUE(FailsWith(ImportTrack(pit, {.name = "pit_lane.ai"}), reason::kEmptyTrack,
                        "fast_lane.ai first"));
}

TEST(AssettoCorsa, ADamagedFileIsRefusedWithItsCause) {
  const std::string whole = Spline(Ring());
  for (size_t size = 4; size < whole.size() - 18; size += 97)
    ASSERT_TRUE(FailsWith(ImportTrack(whole.substr(0, size), {}), reason::kBadFile, "truncated"))
        << size;
  EXPECT_TRUE(FailsWith(ImportTrack("\6" + whole.substr(1), {.name = "a.ai"}), reason::kBadFile,
                        "version 6"));
  EXPECT_TRUE(FailsWith(ImportTrack(Spline({{}, {kInfinity, 0, 0}}), {}), reason::kBadFile,
                        "point 1: its position"));
  EXPECT_TRUE(FailsWith(ImportTrack(whole, {.max_interfaces = 100}), reason::kLimitExceeded));
}

TEST(AssettoCorsa, AnExportKeepsBankingAndThePitLane) {
  const Track track = MakeSampleCircuit().track;
  for (const char* frame : kFrames) {
    const Track back = Read(Must(ExportTrack({track}, {"assetto-corsa", frame})), {.frame = frame});
    const Road before(track);
    const Road after(back);
    ASSERT_EQ(after.paths().size(), 2U);
    for (Slot slot = 0; slot < before.sections().size(); slot += 5) {
      const Vec3 wall = before.sections()[slot].iface->PointAt(0);
      double least_m = kInfinity;
      for (StepIndex step = 0; step < after.steps().size(); ++step)
        least_m = std::min(least_m, after.SurfaceDistanceM(step, wall));
      ASSERT_LT(least_m, 0.1) << frame << ", " << slot;
    }
  }
}

}  // namespace
}  // namespace trackd
