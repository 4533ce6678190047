#include "core/road/queries/path_laps.h"

#include <set>

#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

std::vector<PathLap> Laps(const Guide& guide, const char* vehicle = "gt") {
  return Must(DriveEveryPath(guide, *FindVehicle(vehicle), 0));
}

void ExpectSound(const Guide& guide) {
  const Road& road = guide.road();
  std::set<Slot> sampled;
  for (const PathLap& lap : Laps(guide)) {
    EXPECT_TRUE(std::isfinite(lap.time_s.value_or(0)));
    double distance_m = 0;
    for (const LapPoint& at : lap.points) {
      ASSERT_TRUE(std::isfinite(Length(at.point) + at.speed_mps + at.distance_m));
      EXPECT_GE(at.distance_m, std::exchange(distance_m, at.distance_m));
      const Slot slot = SlotAtOrBefore(road, at.place);
      if (road.sections()[slot].path == lap.path && at.point == road.LinePoint(slot, 0))
        sampled.insert(slot);
    }
    if (road.paths()[lap.path].path->closed) {
      EXPECT_EQ(lap.points.front().point, lap.points.back().point);
    }
  }
  EXPECT_EQ(sampled.size(), road.sections().size());
}

TEST(PathLaps, AreFiniteAndPassEveryInterfaceOfAnyTrack) {
  for (const Track& track : {Track(), OpenTrack({{}}), ClosedTrack({{}}), OpenTrack({{}, {}}),
                             ClosedTrack({{}, {}, {}}), OpenTrack({{}, kUp})})
    ExpectSound(Guide(track));
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    ExpectSound(Guide(AwkwardTrack(random, seed)));
  }
  EXPECT_EQ(Laps(Guide(OpenTrack({{}})))[0].points.size(), 1U);
  EXPECT_TRUE(
      FailsWith(DriveEveryPath(Guide(Track()), *FindVehicle("gt"), 5), reason::kInvalidValue));
}

TEST(PathLaps, ABranchIsJoinedToTheRoadButTimedBetweenItsOwnInterfaces) {
  Track track = OpenTrack({{}, {0, 0, 100}, {0, 0, 400}, {0, 0, 500}});
  const Path branch{.speed_limit_mps = 5, .from = InterfaceId{2}, .rejoin = InterfaceId{3}};
  AddPath(track, branch, {});
  AddPath(track, branch, {{5, 0, 200}, {5, 0, 300}});
  AddPath(track, branch, {{-5, 0, 250}});
  const Guide guide(track);
  ExpectSound(guide);
  const std::vector<PathLap> laps = Laps(guide);
  ASSERT_EQ(laps.size(), 3U);
  for (const PathLap& lap : std::span(laps).subspan(1)) {
    EXPECT_TRUE(Near(lap.points.front().point, {0, 0, 100}));
    EXPECT_TRUE(Near(lap.points.back().point, {0, 0, 400}));
  }
  EXPECT_NEAR(laps[1].time_s.value_or(0), 20, 0.01);
  EXPECT_EQ(laps[2].time_s, 0);
}

TEST(PathLaps, ASwitchChangesNoLap) {
  const auto times = [](bool switched) {
    Track track = SquareTrack();
    AddPath(track, {.speed_limit_mps = 2, .from = InterfaceId{2}, .from_switched = switched},
            {{0, 0, 150}, {0, 0, 200}});
    const std::vector<PathLap> laps = Laps(Guide(track));
    return std::pair(laps.at(0).time_s.value(), laps.at(1).time_s.value());
  };
  EXPECT_EQ(times(true), times(false));
}

TEST(PathLaps, ALimitOfZeroLeavesNoTimeButAllSpeeds) {
  Track track = SquareTrack();
  Alter(track, 3, [](Interface& iface) { iface.nodes[0].max_speed_mps = 0; });
  const Guide guide(track);
  ExpectSound(guide);
  const PathLap lap = Laps(guide)[0];
  EXPECT_FALSE(lap.time_s);
  EXPECT_EQ(std::ranges::min(lap.points, {}, &LapPoint::speed_mps).speed_mps, 0);
  EXPECT_GT(std::ranges::max(lap.points, {}, &LapPoint::speed_mps).speed_mps, 10);
}

TEST(PathLaps, PointsSpreadOutOnALongTrackAndTheTimeStays) {
  Random random(1);
  const Guide guide(ClosedTrack(WindingLoop(random, 2000, 100'000)));
  const PathLap lap = Laps(guide, "kart")[0];
  EXPECT_GT(lap.points.size(), kMaxPointsBetweenInterfaces);
  EXPECT_LE(lap.points.size(), kMaxPointsBetweenInterfaces + 2001);
  const RouteView route_view = RouteThrough(guide.road(), 0);
  const double fine_s =
      DriveEveryPath(route_view, Envelope(route_view, *FindVehicle("kart"), 0), 0.5)[0]
          .time_s.value();
  EXPECT_NEAR(lap.time_s.value(), fine_s, 1e-4 * fine_s);
}

}  // namespace
}  // namespace trackd
