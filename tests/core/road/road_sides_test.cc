#include "core/road/locate/road_sides.h"

#include "core/road/line/line_curve.h"
#include "core/road/locate/locate.h"
#include "core/road/locate/road_frame.h"
#include "core/road/speed/lap.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

Track WithSides(Track track, const Edges& edges, std::optional<double> t = std::nullopt) {
  for (std::uint64_t id = 1; id <= track.interfaces().size(); ++id) {
    Alter(track, id, [&](Interface& iface) {
      iface.SetEdges(edges);
      if (t) iface.nodes[0].t = *t;
    });
  }
  return track;
}

TEST(RoadSides, ALineOnAKerbIsAsRoundAsOneOnTheRoad) {
  // The road is 10 m wide round a radius of 50 m, so t = 1.1 is at 56 m, and -0.1 at 44 m.
  for (const auto& [t, radius_m] : {std::pair(1.1, 56.0), {-0.1, 44.0}}) {
    const Road road(WithSides(BankedCircle(24, 50, 0), {Edge{2}, Edge{2}}, t));
    for (const bool reversed : {false, true}) {
      const LineCurve curve(Must(RouteView::Along(road, {.reversed = reversed})), 3, 0);
      for (const double parameter : {0.2, 0.5, 0.7})
        EXPECT_NEAR(Length(curve.At(parameter)), radius_m, 1e-3);
    }
  }
}

TEST(RoadSides, ALineStaysInsideTheKerbsOuterSide) {
  const Road road(WithSides(BankedCircle(24, 50, 0), {Edge{}, Edge{1, 0.9, 20}}, 1.1));
  const LineCurve curve(RouteThrough(road, 0), 3, 0);
  EXPECT_LE(Length(curve.At(0.5)), Length(Lerp(curve.At(0), curve.At(1), 0.5)) + 1e-9);
}

TEST(RoadSides, KerbsDoNotChangeALineWhoseNodesAreOnTheRoad) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const Road bare(AwkwardTrack(random, seed));
    const Road kerbed(WithSides(bare.track(), {Edge{2}, Edge{1}}));
    for (StepIndex step = 0; step < bare.steps().size(); ++step) {
      ASSERT_EQ(LineCurve(RouteThrough(bare, 0), step, 0).At(0.4),
                LineCurve(RouteThrough(kerbed, 0), step, 0).At(0.4));
    }
  }
}

TEST(RoadSides, ACarInTheRunOffKeepsItsOwnRoadAndIsOffTheTrack) {
  // A hairpin whose legs are 30 m apart. The first has 16 m of run-off towards the second.
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 100}, {0, 0, 200}, {30, 0, 200}, {30, 0, 0}});
  for (const std::uint64_t id : {1, 2})
    Alter(track, id, [](Interface& one) { one.SetEdges({Edge{}, Edge{.runoff_m = 16}}); });
  const Road road(track);
  const RouteView route = RouteThrough(road, 0);
  LocateQuery car{{0, 0, 50}};
  Locate(route, {&car, 1});
  car.point.x = 19;
  Locate(route, {&car, 1});
  ASSERT_EQ(car.place.step, 0U);
  const WallGaps gaps =
      GapsToWalls(route, car.place, RoadFrameAt(route, car.place, car.point), car.point);
  EXPECT_FALSE(gaps.on_track);
  EXPECT_NEAR(gaps.right_m, -14, 1e-9);
}

TEST(RoadSides, ACarInTheRunOffUnderABridgeIsNotOnTheBridge) {
  Track track = WithSides(OpenTrack({{0, 0, -50}, {0, 0, 50}}), {Edge{}, Edge{.runoff_m = 12}});
  AddPath(track, {}, {{-50, 5, 0}, {50, 5, 0}});
  const Road road(track);
  for (const auto& [point, step] :
       {std::pair(Vec3{15, 0, 0}, 0U), {Vec3{15, 5, 0}, 1U}, {Vec3{-15, 0, 0}, 1U}}) {
    LocateQuery car{point};
    Locate(RouteThrough(road, 0), {&car, 1});
    EXPECT_EQ(car.place.step, step) << point.x << " " << point.y;
  }
}

}  // namespace
}  // namespace trackd
