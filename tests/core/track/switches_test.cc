#include "core/track/model/switches.h"

#include "core/formats/track_file.h"
#include "core/road/locate/route_view.h"
#include "core/track/edit/track_manager.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST(Switches, OneLeadsOneWayAndIsUndoneAndReversedWithItsTrack) {
  Track track = SquareTrack();
  for (const double x : {-10, -20})
    AddPath(track, {.two_way = x == -20, .from = InterfaceId{1}, .rejoin = InterfaceId{2}},
            {{x, 0, 50}});
  TrackManager manager({track}, 0, {});
  const auto apply = [&](Edit edit) { return manager.Apply({std::move(edit)}, World()); };
  const auto switches = [&] { return SwitchesOf(manager.workspace().track); };
  ASSERT_EQ(switches().size(), 2U);
  EXPECT_EQ(switches()[0].branches, (std::vector{PathId{2}, PathId{3}}));
  EXPECT_TRUE(switches()[1].reversed);

  Must(apply(UpdatePath{PathId{2}, {.from_switched = true}}));
  EXPECT_EQ(switches()[0].NextSetting(), PathId{3});
  const Commit second = Must(apply(UpdatePath{PathId{3}, {.from_switched = true}}));
  EXPECT_EQ(switches()[0].set_to, PathId{3});
  EXPECT_EQ(switches()[0].NextSetting(), kNoPath);
  Must(apply(Revert{second.change, second.inverse}));
  EXPECT_EQ(switches()[0].set_to, PathId{2});
  Must(apply(ReversePaths{}));
  EXPECT_EQ(std::pair(switches()[0].reversed, switches()[0].set_to), std::pair(true, PathId{2}));
  EXPECT_TRUE(FailsWith(apply(UpdatePath{PathId{1}, {.from_switched = true}}),
                        reason::kInvalidValue, "no switch"));
}

TEST(Switches, ThePathsOwnLapIsTheSameHoweverTheyAreSet) {
  Track track = SquareTrack();
  const PathId siding =
      AddPath(track, {.speed_limit_mps = 1, .from = InterfaceId{2}}, {{0, 0, 150}});
  const auto exported = [&] {
    return Must(ExportTrack({track}, {.format = kRacelineCsvFormat})).bytes;
  };
  const std::string unset = exported();
  Path path = track.paths().at(siding).path;
  path.from_switched = true;
  track.PutPath(path);
  EXPECT_EQ(exported(), unset);
}

TEST(Switches, AWayFollowsThemAsItWouldARouteOfTheSameBranches) {
  int turned_off = 0;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const Track plain = RandomTrack(random);
    Track switched = plain;
    Route route{.reversed = seed % 2 == 1};
    for (const std::uint64_t id : {2, 3}) {
      Path path = plain.paths().at(PathId{id}).path;
      (route.reversed ? path.rejoin_switched : path.from_switched) = random.Chance(0.7);
      if (path.from_switched || path.rejoin_switched) route.branches.push_back(path.id);
      switched.PutPath(path);
    }
    const Road plain_road(plain);
    const Road switched_road(switched);
    const RouteView expected = Must(RouteView::Along(plain_road, route));
    const RouteView route_view =
        Must(RouteView::Along(switched_road, {.reversed = route.reversed}));
    for (StepIndex step = 0; step < plain_road.steps().size(); ++step) {
      ASSERT_EQ(route_view.Ahead(step), expected.Ahead(step));
      const double distance_m = random.Between(0, 2 * plain_road.paths()[0].length_m);
      const Place end = route_view.Advance({step, 0.5}, distance_m).place;
      ASSERT_TRUE(Near(plain_road.MiddleAt(end),
                       plain_road.MiddleAt(expected.Advance({step, 0.5}, distance_m).place), 1e-6));
      turned_off +=
          plain_road.steps()[step].path == 0 && plain_road.steps()[end.step].path != 0 ? 1 : 0;
    }
  }
  EXPECT_GT(turned_off, 50);
}

}  // namespace
}  // namespace trackd
