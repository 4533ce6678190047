#include "core/trace/probing/trace_size.h"

#include <numbers>

#include "core/trace/tracer.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/ribbons.h"

namespace trackd {
namespace {

// A ring road 10 m wide, so the limit is 280 km.
void AddRingRoad(Mesh& mesh, double length_m, const RibbonStyle& style = {}) {
  const double radius_m = length_m / (2 * std::numbers::pi);
  AddRibbon(
      mesh,
      PointsOf(2000, 2 * std::numbers::pi,
               [&](double angle) { return Vec3{std::cos(angle), 0, std::sin(angle)} * radius_m; }),
      style);
}

TEST(TraceSize, ARoadPastTheLimitIsRefusedBeforeAnyOfItIsTraced) {
  Mesh mesh;
  AddRingRoad(mesh, 340'000);
  int beats = 0;
  const auto count = [&](double /*done*/) { return ++beats, absl::OkStatus(); };
  const World world = WorldOf({mesh});
  EXPECT_TRUE(FailsWith(Trace(world, {}, count), reason::kLimitExceeded, "km of a road"));
  const Vec3 on_road{340'000 / (2 * std::numbers::pi) - 1, 0, 1};
  EXPECT_TRUE(FailsWith(Trace(world, {.start = on_road}, count), reason::kLimitExceeded));
  EXPECT_EQ(beats, 0);
}

TEST(TraceSize, DoubledFacesAndUndersidesDoNotCount) {
  for (const bool is_messy : {false, true}) {
    Mesh under;
    AddRingRoad(under, 272'000, {.is_messy = is_messy});
    Must(CheckTraceSize(WorldOf({under}), LayerMask::All(), 10, {}));
    Mesh over;
    AddRingRoad(over, 288'000, {.is_messy = is_messy});
    EXPECT_TRUE(FailsWith(CheckTraceSize(WorldOf({over}), LayerMask::All(), 10, {}),
                          reason::kLimitExceeded, "280 km"));
  }
}

TEST(TraceSize, AShortRoadBesideAHugeOneIsTracedFromItsStart) {
  Mesh mesh;
  AddRingRoad(mesh, 340'000);
  AddRingRoad(mesh, 600);
  const Traced traced = Must(Trace(WorldOf({mesh}), {.start = Vec3{95, 0, 1}}));
  EXPECT_NEAR(Road(traced.track).paths()[0].length_m, 600, 3);
}

}  // namespace
}  // namespace trackd
