#include "core/trace/tracer.h"

#include <numbers>

#include "core/geometry/triangle.h"
#include "core/road/speed/lap.h"
#include "core/validate/findings.h"
#include "core/world/world.h"
#include "tests/support/ribbons.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

using Points = std::vector<Vec3>;
constexpr double kTurn = 2 * std::numbers::pi;

Mesh RibbonOf(const Points& middles, const RibbonStyle& style = {}) {
  Mesh mesh{.origin = middles[0]};
  AddRibbon(mesh, middles, style);
  return mesh;
}

Traced TraceOf(const Mesh& mesh, const TraceOptions& options = {}) {
  return Must(Trace(WorldOf({mesh}), options));
}

// Two straights of 400 m along Z, at x = -60 and 60, and two half circles.
Points Oval() {
  Points points;
  for (const double side : {1, -1}) {
    for (int i = 0; i < 80; ++i) points.push_back(Vec3{60, 0, -200.0 + 5 * i} * side);
    for (const Vec3& p : PointsOf(40, kTurn / 2, [](double a) {
           return Vec3{60 * std::cos(a), 0, 200 + 60 * std::sin(a)};
         }))
      points.push_back(p * side);
  }
  return points;
}

Points Eight(double half_width_m, double bridge_m) {
  return PointsOf(400, kTurn, [&](double a) {
    return Vec3{300 * std::sin(a), bridge_m / 2 * std::cos(a), half_width_m * std::sin(2 * a)};
  });
}

// Whether the track is a sound one of this length and width, along these middles.
testing::AssertionResult Follows(const Traced& traced, const Points& middles,
                                 const RibbonStyle& style = {}, double tolerance = 0.02) {
  const Road road(traced.track);
  if (IsClosed(traced.track) != style.closed)
    return testing::AssertionFailure() << "closed is wrong";
  const size_t steps = middles.size() - (style.closed ? 0 : 1);
  double length_m = 0;
  for (size_t i = 0; i < steps; ++i)
    length_m += Distance(middles[i], middles[(i + 1) % middles.size()]);
  if (std::abs(road.paths()[0].length_m / length_m - 1) > tolerance / 4)
    return testing::AssertionFailure() << road.paths()[0].length_m << " m long, not " << length_m;
  for (const Section& section : road.sections()) {
    double least = kInfinity;
    for (size_t i = 0; i < steps; ++i)
      least =
          std::min(least, SquaredDistanceToSegment(middles[i], middles[(i + 1) % middles.size()],
                                                   section.iface->position));
    if (std::sqrt(least) > tolerance * style.width_m ||
        std::abs(section.iface->width_m / style.width_m - 0.99) > 2 * tolerance) {
      return testing::AssertionFailure()
             << testing::PrintToString(section.iface->position) << " is " << std::sqrt(least)
             << " m off, and " << section.iface->width_m << " m wide";
    }
  }
  const std::vector<Finding> findings =
      Inspect({RouteThrough(road, 0), Pose(), Must(FindVehicle("f1tenth")), World(), {}});
  return findings.empty() ? testing::AssertionSuccess()
                          : testing::AssertionFailure() << findings[0].message;
}

TEST(Tracer, FollowsHillyBankedCircuitsOfAnySizeOverCracksAndDoubledFaces) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const double scale = std::array{1.0, 0.1, 4.0}[seed % 3];
    const RibbonStyle style{.width_m = 10 * scale,
                            .bank_rad = random.Between(-0.3, 0.3),
                            .crack_m = seed < 3 ? 0.05 * scale : 0,
                            .is_messy = seed % 2 == 0};
    Points middles = WindingLoop(random, 400, 1500);
    for (Vec3& point : middles)
      point = point * scale + Vec3{40'000, 100, -70'000} * static_cast<double>(seed % 2);
    const Traced traced = TraceOf(RibbonOf(middles, style));
    EXPECT_TRUE(Follows(traced, middles, style)) << seed;
    EXPECT_NEAR(traced.median_width_m, 0.99 * style.width_m, 0.005 * style.width_m);
    EXPECT_NEAR(std::abs(At(traced.track, 20).right().y), std::abs(std::sin(style.bank_rad)), 0.01);
    EXPECT_TRUE(traced.warnings.empty() && traced.notes.empty()) << seed;
  }
}

TEST(Tracer, PutsInterfacesCloserInCornersWithWallsOnTheMesh) {
  const World world = WorldOf({RibbonOf(Oval())});
  const Road road(Must(Trace(world, {.spacing_m = 25})).track);
  EXPECT_TRUE(
      Near({std::abs(road.middles()[0].x), 0, road.middles()[0].z / 100}, {60, 0, 0}, 0.05));
  EXPECT_NEAR(road.steps()[0].length_m, 24.5, 0.5);
  for (StepIndex step = 0; step < road.steps().size(); ++step) {
    EXPECT_LT(road.steps()[step].length_m,
              std::abs(road.MiddleAt({step, 0.5}).z) > 200 ? 7 : 25.01);
    for (const double side : {-1, 1})
      EXPECT_TRUE(
          world.Snap(road.MiddleAt({step, 0.5}) + road.HalfAt({step, 0.5}) * (0.999 * side), {}))
          << step;
  }
}

TEST(Tracer, StartsWhereAndHowItIsToldAndElseRunsClockwise) {
  const Mesh mesh = RibbonOf(Oval());
  for (const double route_view : {-1, 1}) {
    const Track track =
        TraceOf(mesh, {.start = Vec3{-57, 30, 120}, .direction = Vec3{0.5, 0, route_view}}).track;
    EXPECT_TRUE(Near(At(track, 1).position, {-60, 0, 120}, 0.6));
    EXPECT_TRUE(Near(At(track, 1).look(), {0, 0, route_view}, 0.01));
    EXPECT_GT(route_view * (At(track, 2).position.z - 120), 5);
  }
  EXPECT_GT(At(TraceOf(mesh, {.start = Vec3{-60, 0, 0}}).track, 1).look().z, 0.99);
}

TEST(Tracer, GoesUnderAndOverABridgeAndStraightOverALevelCrossing) {
  for (const auto& [half_width_m, bridge_m] : {std::pair(150, 6), {150, 0}, {50, 0}}) {
    const Points middles = Eight(half_width_m, bridge_m);
    const Traced traced = TraceOf(RibbonOf(middles));
    EXPECT_TRUE(Follows(traced, middles, {}, 0.04)) << half_width_m << " " << bridge_m;
    EXPECT_TRUE(traced.warnings.empty());
  }
}

TEST(Tracer, AtAForkItKeepsToTheLoopAndReportsTheOtherArm) {
  const Points pit = PointsOf(61, 61.0 / 60, [](double u) {
    return Vec3{60 + 18 * std::pow(std::sin(u * kTurn / 2), 2), 0, 300 * u - 150};
  });
  const Points side_road = {{-60, 0, 20}, {-400, 0, 20}};
  const Points escape = {{-60, 0, 200}, {-60, 0, 330}};
  const Points short_cut = {{-60, 0, 50}, {60, 0, 50}};
  for (const auto& [arm, width_m, forks] : {std::tuple(pit, 6, 2U),
                                            {pit, 10, 2U},
                                            {side_road, 14, 1U},
                                            {escape, 10, 1U},
                                            {short_cut, 10, 2U}}) {
    Mesh mesh = RibbonOf(Oval());
    AddRibbon(mesh, arm, {.closed = false, .width_m = 1.0 * width_m});
    const Traced traced = TraceOf(mesh);
    EXPECT_TRUE(Follows(traced, Oval(), {}, 0.04)) << arm[0].z << " " << width_m;
    ASSERT_EQ(traced.warnings.size(), forks) << arm[0].z;
    EXPECT_EQ(traced.warnings[0].kind, TraceWarning::Kind::kFork);
    Mesh alone = RibbonOf(arm, {.closed = false, .width_m = 1.0 * width_m});
    EXPECT_TRUE(WorldOf({alone}).Snap(traced.warnings[0].position, {}));
  }
}

TEST(Tracer, AnOpenRoadKeepsOutOfItsPitLane) {
  const Points road = {{0, 0, -300}, {0, 0, 300}};
  Mesh mesh = RibbonOf(road, {.closed = false});
  AddRibbon(mesh,
            PointsOf(41, 41.0 / 40,
                     [](double u) {
                       return Vec3{25 * std::pow(std::sin(u * kTurn / 2), 2), 0, 240 * u - 120};
                     }),
            {.closed = false, .width_m = 5});
  EXPECT_TRUE(Follows(TraceOf(mesh), road, {.closed = false}, 0.04));
}

TEST(Tracer, AWideStretchIsNoForkAndAHoleInTheRoadIsReported) {
  Mesh wide = RibbonOf(Oval());
  AddRibbon(wide, {{60, 0, -80}, {60, 0, 80}}, {.closed = false, .width_m = 36});
  const Traced traced = TraceOf(wide);
  EXPECT_TRUE(IsClosed(traced.track) && traced.warnings.empty());

  Mesh holed = RibbonOf({{0, 0, -100}, {0, 0, 0}}, {.closed = false});
  AddRibbon(holed, {{0, 0, 2}, {0, 0, 100}}, {.closed = false});
  for (const double x : {-3, 3})
    AddRibbon(holed, {{x, 0, 0}, {x, 0, 2}}, {.closed = false, .width_m = 4});
  const std::vector<TraceWarning> warnings = TraceOf(holed).warnings;
  ASSERT_EQ(warnings.size(), 3U);
  EXPECT_EQ(warnings[2].kind, TraceWarning::Kind::kGap);
  EXPECT_TRUE(Near(warnings[2].position, {0, 0, 1}, 1.5));
}

TEST(Tracer, StopsAtTheEndsOfAnOpenRoadAndSaysWhere) {
  const Points bend =
      PointsOf(60, 4, [](double a) { return Vec3{40 * std::cos(a), 3 * a, 40 * std::sin(a)}; });
  const Points ramp = PointsOf(
      200, 3 * kTurn, [](double a) { return Vec3{25 * std::cos(a), 0.8 * a, 25 * std::sin(a)}; });
  for (const Points& middles : {Points{{0, 0, 0}, {70, 0, 70}}, bend, ramp}) {
    const Traced traced =
        TraceOf(RibbonOf(middles, {.closed = false}), {.direction = middles[1] - middles[0]});
    EXPECT_TRUE(Follows(traced, middles, {.closed = false}, 0.03)) << middles.size();
    ASSERT_EQ(traced.warnings.size(), 2U);
    EXPECT_LT(std::min(Distance(traced.warnings[0].position, middles[0]),
                       Distance(traced.warnings[1].position, middles[0])),
              0.5);
    EXPECT_TRUE(Has(traced.warnings[0].message, "the road ends at"));
  }
}

TEST(Tracer, CrossesShortGapsAndReportsLongOnes) {
  Points all = Oval();
  const auto with_gaps = [&](double gap_m) {
    Points east(all.begin() + 40, all.begin() + 161);
    Points west(all.begin() + 160, all.end());
    west.insert(west.end(), all.begin(), all.begin() + 41);
    east.front().z += gap_m;
    east.back().z += gap_m;
    Mesh mesh = RibbonOf(east, {.closed = false});
    AddRibbon(mesh, west, {.closed = false});
    return mesh;
  };
  const Traced crossed = TraceOf(with_gaps(0.7));
  EXPECT_TRUE(Follows(crossed, all));
  ASSERT_EQ(crossed.warnings.size(), 2U);
  EXPECT_EQ(crossed.warnings[1].kind, TraceWarning::Kind::kGap);

  for (const double gap_m : {0.12, 0.2, 0.27, 0.33, 0.4, 0.5})
    EXPECT_TRUE(Follows(TraceOf(with_gaps(gap_m)), all)) << gap_m;

  const Traced stopped = TraceOf(with_gaps(4));
  EXPECT_FALSE(IsClosed(stopped.track));
  EXPECT_TRUE(Has(stopped.warnings.at(0).message, "after a gap of 4"));
  EXPECT_TRUE(Has(stopped.notes.at(0), "another piece is not joined"));
  EXPECT_TRUE(Follows(TraceOf(with_gaps(4), {.max_gap_m = 5}), all));
}

TEST(Tracer, TakesSquareCornersAndHairpinsWithAThinGapBetweenTheirLegs) {
  const Points square = {{0, 0, 0}, {0, 0, 100}, {100, 0, 100}, {100, 0, 0}};
  EXPECT_TRUE(Follows(TraceOf(RibbonOf(square)), square, {}, 0.24));
  Points thin;
  for (const double side : {1, -1}) {
    for (const Vec3& p : PointsOf(13, kTurn / 2 * 13 / 12, [](double a) {
           return Vec3{5.3 * std::cos(a), 0, 80 + 5.3 * std::sin(a)};
         }))
      thin.push_back(p * side);
  }
  EXPECT_TRUE(Follows(TraceOf(RibbonOf(thin)), thin, {}, 0.06));
}

TEST(Tracer, SaysWhyThereIsNoRoad) {
  Mesh mesh = RibbonOf(Oval());
  AddGrid(mesh, "lawn", {-20, -1, -20}, 40);
  const World world = WorldOf({mesh}, {"road", "lawn", "empty"});
  const LayerMask road = LayerMask::Of(1);
  EXPECT_TRUE(Follows(Must(Trace(world, {road})), Oval()));
  EXPECT_TRUE(FailsWith(Trace(world, {LayerMask::Of(2)}), reason::kNoRoad,
                        "hardly longer than it is wide"));
  EXPECT_TRUE(FailsWith(Trace(world, {LayerMask::Of(3)}), reason::kNoRoad, "no level face"));
  EXPECT_TRUE(FailsWith(Trace(World(), {}), reason::kNoRoad, "no mesh"));
  EXPECT_TRUE(FailsWith(Trace(world, {road, Vec3{1, 2, 3}}), reason::kNoRoad, "the start, 1,2,3"));
  EXPECT_TRUE(
      FailsWith(Trace(world, {road, Vec3{kInfinity, 0, 0}}), reason::kInvalidValue, "start"));
  EXPECT_TRUE(FailsWith(Trace(world, {.direction = kUp}), reason::kInvalidValue, "direction"));
  EXPECT_TRUE(FailsWith(Trace(world, {.layers = road, .spacing_m = 1e-9}), reason::kLimitExceeded,
                        "larger spacing"));
  EXPECT_TRUE(absl::IsCancelled(Trace(world, {road}, [](double done) {
                                  return done > 0.5 ? absl::CancelledError() : absl::OkStatus();
                                }).status()));
}

TEST(Tracer, AResultConflictsWithAChangeOfTheTrackOrAMeshAndNothingElse) {
  const Workspace then{.track = SquareTrack(), .meshes = {{"road", {.name = "road"}}}};
  Workspace now = then;
  now.settings.spacing_m = 3;
  now.vehicles["van"] = {};
  EXPECT_TRUE(CheckTraceStillFits(then, now).ok());

  Alter(now.track, 2, [](Interface& iface) { iface.width_m = 7; });
  EXPECT_TRUE(
      FailsWith(CheckTraceStillFits(then, now), reason::kConflict, "the track was changed"));

  now = then;
  now.meshes["road"].rules = {{"kerb", "k*"}};
  EXPECT_TRUE(FailsWith(CheckTraceStillFits(then, now), reason::kConflict, "a mesh was changed"));
}

TEST(Tracer, AHeapOfRandomRoadsGivesAValidTrackOrAnError) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    Mesh mesh;
    for (size_t ribbons = 1 + random.Below(8); ribbons > 0; --ribbons) {
      Points middles(2 + random.Below(4));
      for (Vec3& point : middles)
        point = Horizontal(random.Within(100)) + kUp * (seed % 2 == 0 ? 0 : random.Between(0, 9));
      AddRibbon(mesh, middles, {.closed = false, .width_m = random.Between(1, 20)});
    }
    const absl::StatusOr<Traced> traced = Trace(WorldOf({mesh}), {});
    EXPECT_TRUE(traced.ok() ? traced->track.Check().ok() : FailsWith(traced, reason::kNoRoad))
        << seed;
  }
}

}  // namespace
}  // namespace trackd
