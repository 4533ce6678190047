#include "tests/core/optimize/optimized_tracks.h"

namespace trackd::optimizer_tests {
namespace {

using Ids = std::vector<InterfaceId>;

Track LongCircuit(std::uint64_t seed, size_t count = 800) {
  Random random(seed);
  return ClosedTrack(WindingLoop(random, count, 5.0 * static_cast<double>(count)));
}

void Shift(Track& track, std::uint64_t id, double right_m) {
  Alter(track, id, [&](Interface& one) { one.position = one.position + one.right() * right_m; });
}

size_t CountChanged(const Track& before, const Track& after) {
  return after.ChangeFrom(before).links.size();
}

TEST(OptimizerRedo, ComesWithinAFreshLinesTimeAndLeavesTheRestAlone) {
  const Track best = Best(LongCircuit(1));
  // One edit lies across the start line, and two pairs are near each other and far apart.
  for (const std::vector<std::uint64_t>& moved :
       {std::vector<std::uint64_t>{2}, {170}, {333}, {790, 30}, {200, 600}}) {
    Track edited = best;
    Ids ids;
    for (const std::uint64_t id : moved) {
      Shift(edited, id, id % 2 == 0 ? 3 : -3);
      ids.push_back(InterfaceId{id});
    }
    const Optimized redone = Must(Try(edited, {.around = ids}));
    const Track after = Edited(edited, redone.edits);
    const LineResult& result = redone.results.at(0);
    EXPECT_LT(result.lap_time_s, 1.0005 * Must(Try(edited)).results[0].lap_time_s) << moved[0];
    EXPECT_NEAR(result.lap_time_s, LapTimeS(LapOn(after, 100)), 1e-9) << moved[0];
    EXPECT_NEAR(result.lap_time_before_s, LapTimeS(LapOn(edited, 100)), 1e-9);
    EXPECT_LT(CountChanged(edited, after), 250 * moved.size());
    EXPECT_GT(result.clearance_m, 0.99);
  }
}

TEST(OptimizerRedo, ALongDragWearsAwayNeitherTheMarginNorTheTime) {
  const Track best = Best(Flattened(LongCircuit(2, 400)));
  Track track = best;
  for (int tick = 0; tick < 40; ++tick) {
    Shift(track, 100, tick < 20 ? 0.2 : -0.2);
    track = Best(track, {.around = Ids{InterfaceId{100}}});
  }
  EXPECT_GT(ScanForClearance(track, 1), 0.995);
  EXPECT_LT(LapTimeS(LapOn(track, 100)), 1.0005 * LapTimeS(LapOn(best, 100)));
}

TEST(OptimizerRedo, RenewsBakedSpeedsAndOvertakingLinesAndKeepsAnOpenPathsEnds) {
  Random random(3);
  std::vector<Vec3> points = WindingLoop(random, 800, 4000);
  points.resize(600);
  for (const std::uint64_t id : {4, 300, 597}) {
    Track edited = Best(OpenTrack(points), {.overtaking = true, .bake_speeds = true});
    Shift(edited, id, 2);
    const Optimized redone =
        Must(Try(edited, {.overtaking = true, .around = Ids{InterfaceId{id}}}));
    const Track after = Edited(edited, redone.edits);
    for (const int line : {0, 1, 2}) {
      EXPECT_GT(redone.results.at(line).clearance_m, 0.99);
      EXPECT_LT(redone.results[line].lap_time_s, redone.results[line].lap_time_before_s);
      const std::vector<LapPoint> lap = LapOn(after, 100, line);
      for (std::uint64_t at = 1; at <= 600; ++at)
        ASSERT_NEAR(*At(after, at).nodes[line].max_speed_mps, lap[at - 1].speed_mps, 1e-9) << at;
      for (const std::uint64_t end : {1, 600}) EXPECT_EQ(At(after, end).MatchingT(line), 0.5);
    }
  }
}

TEST(OptimizerRedo, NothingToRedoChangesNothingAndAnUnknownInterfaceIsNamed) {
  const Track start = Circuit(1);
  const Optimized idle = Must(Try(start, {.around = Ids{}}));
  EXPECT_TRUE(idle.results.at(0).kept);
  EXPECT_EQ(CountChanged(start, Edited(start, idle.edits)), 0U);
  EXPECT_TRUE(
      FailsWith(Try(start, {.around = Ids{InterfaceId{999}}}), reason::kUnknownInterface, "999"));
  Track narrow = start;
  Alter(narrow, 77, [](Interface& iface) { iface.width_m = 1.5; });
  EXPECT_TRUE(FailsWith(Try(narrow, {.margin_m = 0, .around = Ids{InterfaceId{77}}}),
                        reason::kNoRoom, "interface 77"));
}

TEST(OptimizerRedo, FindsWhatAnEditAffects) {
  const Workspace then{Circuit(1)};
  const auto affected = [&](const Edit& edit) {
    Ids ids = InterfacesAffected("gt", then, {Edited(then.track, {edit})});
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    std::vector<std::uint64_t> numbers;
    for (const InterfaceId id : ids) numbers.push_back(Number(id));
    return numbers;
  };
  using Numbers = std::vector<std::uint64_t>;
  constexpr InterfaceId kOne{7};
  EXPECT_EQ(affected(UpdateInterface{kOne, {.width_m = 8}}), Numbers{7});
  EXPECT_EQ(affected(UpdateInterface{kOne, {.hidden = true}}), Numbers{});
  EXPECT_EQ(affected(DeleteInterface{kOne}), (Numbers{6, 8}));
  EXPECT_EQ(affected(CreateZone{{.first = InterfaceId{299}, .last = InterfaceId{2}, .grip = 0.5}}),
            (Numbers{1, 2, 299, 300}));
  EXPECT_EQ(affected(SetWeather{0.7}).size(), 300U);

  Workspace slower = then;
  slower.vehicles["gt"] = Must(FindVehicle("kart"));
  EXPECT_EQ(InterfacesAffected("", then, slower).size(), 300U);
  const Optimized optimized = Must(Try(then.track));
  EXPECT_TRUE(
      FailsWith(CheckStillFits(optimized, "gt", then, slower), reason::kConflict, "vehicle"));
  EXPECT_TRUE(CheckStillFits(optimized, "kart", then, slower).ok());
}

TEST(OptimizerRedo, ALongTrackIsSolvedInPiecesThatJoinWithoutLoss) {
  const Track start = LongCircuit(4, 4400);
  const Optimized whole = Must(Try(start));
  EXPECT_GT(whole.results[0].clearance_m, 0.995);
  // The pieces meet a third of the way round, and just after the start line.
  const Optimized joints =
      Must(Try(Edited(start, whole.edits),
               {.around = Ids{InterfaceId{1}, InterfaceId{50}, InterfaceId{1467}}}));
  EXPECT_NEAR(joints.results[0].lap_time_s, whole.results[0].lap_time_s, 0.01);
}

}  // namespace
}  // namespace trackd::optimizer_tests
