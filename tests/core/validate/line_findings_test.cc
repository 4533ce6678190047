#include "core/validate/line_findings.h"

#include "core/world/world.h"
#include "tests/core/road/hill_shapes.h"

namespace trackd {
namespace {

std::vector<Finding> FindingsOnLine(const Track& track, const char* vehicle = "gt", int line = 0) {
  const Road road(track);
  return Inspect({Must(RouteView::Along(road, {})), {}, Must(FindVehicle(vehicle)), World()}, line);
}

// Two straights of 20 m, and half a circle between them.
Track HairpinOf(double radius_m, double width_m) {
  std::vector<Vec3> points;
  for (int i = -40; i < 0; ++i) points.push_back({-radius_m, 0, i / 2.0});
  for (int i = 0; i <= 10; ++i) {
    const double angle = std::numbers::pi * i / 10;
    points.push_back(Vec3{-std::cos(angle), 0, std::sin(angle)} * radius_m);
  }
  for (int i = 1; i <= 40; ++i) points.push_back({radius_m, 0, -i / 2.0});
  return OpenTrack(points, width_m);
}

TEST(LineFindings, ACrestThatWouldLaunchTheCarIsOneWarningUnlessItIsAJump) {
  Track track = StraightWithHeights(400, 1, Hump(200, 2, 40));
  const std::vector<Finding> findings = FindingsOnLine(track);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].kind, Finding::Kind::kAirborne);
  EXPECT_TRUE(findings[0].IsWarning());
  EXPECT_TRUE(Has(findings[0].message, "interface 201 is on a crest"));
  EXPECT_TRUE(Has(findings[0].message, "slows to 19."));
  EXPECT_TRUE(FindingsOnLine(track, "f1tenth").empty());
  LayZone(track, 181, 221, {.kind = Zone::Kind::kJump});
  EXPECT_TRUE(FindingsOnLine(track).empty());
}

TEST(LineFindings, ACrestThatTheCarReachesSlowlyIsNone) {
  Track track = StraightWithHeights(400, 1, Hump(200, 2, 40));
  LimitSpeedAt(track, 181, 5);
  EXPECT_TRUE(FindingsOnLine(track).empty());
}

// A gt's lock allows a radius of 3.95 m.
TEST(LineFindings, ABendIsAnErrorIfNoLineFitsTheLockAndAWarningIfAnotherWould) {
  for (const auto& [radius_m, width_m, warning] : {std::tuple(1.6, 2.8, false), {3.2, 6.0, true}}) {
    Track track = HairpinOf(radius_m, width_m);
    EXPECT_EQ(FindingsOnLine(track).size(), warning ? 0 : 1);
    for (int id = 1; id <= 91; ++id)
      Alter(track, id, [](Interface& iface) { iface.nodes[0].t = 0.52; });
    const std::vector<Finding> findings = FindingsOnLine(track);
    ASSERT_EQ(findings.size(), 1) << radius_m;
    EXPECT_EQ(findings[0].kind, Finding::Kind::kTooTight);
    EXPECT_EQ(findings[0].IsWarning(), warning);
    EXPECT_NEAR(findings[0].slot, 45, 3);
  }
  EXPECT_TRUE(FindingsOnLine(HairpinOf(4, 2.8)).empty());
  EXPECT_TRUE(FindingsOnLine(HairpinOf(1.6, 2.8), "kart").empty());
}

TEST(LineFindings, AHoleIsAnErrorForTheLineThatRunsIntoIt) {
  Track track = StraightWithHeights(100, 5, [](double) { return 0; });
  for (int id = 1; id <= 21; ++id)
    Alter(track, id, [](Interface& iface) { iface.WriteNode(1).t = 0.8; });
  LayZone(track, 9, 12, {.kind = Zone::Kind::kHole, .to_t = 0.6});
  const std::vector<Finding> findings = FindingsOnLine(track);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_TRUE(Has(findings[0].message, "interface 9 is where line 0 runs into a hole"));
  EXPECT_FALSE(findings[0].IsWarning());
  EXPECT_TRUE(FindingsOnLine(track, "gt", 1).empty());
  LayZone(track, 9, 12, {.kind = Zone::Kind::kJump});
  EXPECT_TRUE(FindingsOnLine(track).empty());
}

}  // namespace
}  // namespace trackd
