#include "core/road/line/waypoints.h"

#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using AtEnd = FollowOptions::AtEnd;

constexpr FollowOptions kOptions{.tick_s = 0.1, .arrival_radius_m = 2, .turn_rate_rad_per_s = 1.5};

Followed Tick(const Track& track, const FollowOptions& options, const Follower& follower,
              const Route& route = {}) {
  const Road road(track);
  return Must(
      FollowWaypoints(Must(RouteView::Along(road, route)), track.pose(), options, follower));
}

// The waypoints that it heads for in turn, up to six; with 0 after them if it finishes.
std::vector<std::uint64_t> Visits(const Track& track, AtEnd at_end, const Route& route = {}) {
  FollowOptions options = kOptions;
  options.at_end = at_end;
  Followed now{{{0, 0, 30}, {}, 30}};
  std::vector<std::uint64_t> ids;
  for (int tick = 0; tick < 1000 && ids.size() < 6 && !now.finished; ++tick) {
    now = Tick(track, options, now.follower, route);
    if (ids.empty() || ids.back() != Number(now.follower.waypoint))
      ids.push_back(Number(now.follower.waypoint));
  }
  if (now.finished) ids.push_back(0);
  return ids;
}

TEST(Waypoints, WrapOrStopAtTheEnd) {
  using Ids = std::vector<std::uint64_t>;
  Track square = SquareTrack();
  const Track open = OpenTrack({{0, 0, 0}, {0, 0, 100}, {100, 0, 100}});
  EXPECT_EQ(Visits(square, AtEnd::kAsThePathIs), (Ids{2, 3, 4, 1, 2, 3}));
  EXPECT_EQ(Visits(square, AtEnd::kStop), (Ids{2, 3, 4, 0}));
  EXPECT_EQ(Visits(square, AtEnd::kStop, {.reversed = true}), (Ids{1, 4, 3, 2, 0}));
  EXPECT_EQ(Visits(open, AtEnd::kAsThePathIs), (Ids{2, 3, 0}));
  EXPECT_EQ(Visits(open, AtEnd::kWrap), (Ids{2, 3, 1, 2, 3, 1}));
  EXPECT_EQ(Visits(open, AtEnd::kWrap, {.reversed = true}), (Ids{1, 3, 2, 1, 3, 2}));
  const PathId branch =
      AddPath(square, {.from = InterfaceId{2}, .rejoin = InterfaceId{4}}, {{60, 0, 60}});
  EXPECT_EQ(Visits(square, AtEnd::kAsThePathIs, {{branch}}), (Ids{2, 5, 4, 1, 2, 5}));
}

TEST(Waypoints, AnyFollowerKeepsToItsRatesAndPassesEachNodeWithinItsRadius) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const Road road(AwkwardTrack(random, seed));
    const RouteView route_view = Must(RouteView::Along(road, {}));
    const FollowOptions options{.tick_s = 0.02,
                                .arrival_radius_m = random.Between(0.05, 3),
                                .turn_rate_rad_per_s = random.Between(0.5, 4),
                                .pitch = seed % 4 < 2,
                                .line = 2};
    const auto seen = [&](const Vec3& v) { return options.pitch ? v : Horizontal(v); };
    Follower follower{road.middles()[0] + random.Within(9), kRight, random.Between(3, 80),
                      InterfaceId{1}};
    std::uint32_t arrivals = 0;
    for (int tick = 0; arrivals < 30; ++tick) {
      ASSERT_LT(tick, 30'000) << "it circles; seed " << seed;
      const Followed next = Must(FollowWaypoints(route_view, {}, options, follower));
      const double moved_m = Distance(next.follower.position, follower.position);
      ASSERT_LE(moved_m, follower.speed_mps * options.tick_s + 1e-9);
      ASSERT_GE(Dot(next.follower.forward.value(), follower.forward.value()),
                std::cos(options.turn_rate_rad_per_s * options.tick_s) - 1e-12);
      ASSERT_TRUE(options.pitch || next.follower.position.y == follower.position.y);
      for (std::uint32_t i = 0; i < next.arrivals; ++i, ++arrivals) {
        const Vec3 node = road.LinePoint(arrivals % road.paths()[0].end, 2);
        ASSERT_LE(Length(seen(node - follower.position)),
                  options.arrival_radius_m + follower.speed_mps * options.tick_s);
      }
      ASSERT_EQ(Number(next.follower.waypoint), arrivals % road.paths()[0].end + 1);
      follower = next.follower;
    }
  }
}

TEST(Waypoints, FollowANodeThatIsMovedAndOutliveOneThatIsDeleted) {
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 50}, {0, 0, 100}, {0, 0, 150}});
  Followed now = Tick(track, kOptions, {{0, 0, 10}, kLook, 10});
  Alter(track, 2, [](Interface& iface) { iface.nodes[0].t = 1; });
  EXPECT_TRUE(Near(Tick(track, kOptions, now.follower).waypoint, {5, 0, 50}));
  track.Erase(InterfaceId{2});
  EXPECT_EQ(Tick(track, kOptions, now.follower).follower.waypoint, InterfaceId{3});
  for (int tick = 0; tick < 400 && !now.finished; ++tick) {
    track.SetPose({{0.3 * tick, 0, 0}, {}});
    now = Tick(track, kOptions, now.follower);
  }
  EXPECT_TRUE(now.finished);
  EXPECT_LE(Distance(now.follower.position, track.pose().ToWorld(Vec3{0, 0, 150})), 2);
}

TEST(Waypoints, ATrackWithinTheRadiusAndBadValuesEndTheTick) {
  const Road road(ClosedTrack({{0, 0, 0}, {0, 0, 1}}));
  const RouteView route_view = Must(RouteView::Along(road, {}));
  EXPECT_GT(Must(FollowWaypoints(route_view, {}, kOptions, {.speed_mps = 5})).arrivals, 0U);
  EXPECT_TRUE(FailsWith(FollowWaypoints(route_view, {}, kOptions, {.speed_mps = -1}),
                        reason::kInvalidValue, "speed_mps"));
  EXPECT_TRUE(
      FailsWith(CheckFollowOptions({.tick_s = 0.1}), reason::kInvalidValue, "arrival_radius_m"));
}

}  // namespace
}  // namespace trackd
