#include "core/optimize/optimizer.h"

#include <numbers>

#include "absl/strings/str_join.h"
#include "core/track/edit/stretch.h"
#include "tests/core/optimize/optimized_tracks.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd::optimizer_tests {
namespace {

constexpr std::array kObjectives = {Objective::kTime, Objective::kCurvature, Objective::kLength};

// In the order of kObjectives.
std::array<double, 3> CostsOf(const Track& track) {
  const std::vector<LapPoint> lap = LapOn(track);
  double bending = 0;
  for (size_t i = 1; i < lap.size(); ++i)
    bending += std::pow(lap[i].curvature_per_m, 2) * (lap[i].distance_m - lap[i - 1].distance_m);
  return {LapTimeS(lap), bending, lap.back().distance_m};
}

TEST(Optimizer, OnACircleTheInsideIsQuickestAndShortestAndTheOutsideBendsLeast) {
  const Track circle = BankedCircle(120, 50, 0);
  const auto t_of = [&](Objective objective) {
    return At(Best(circle, {.margin_m = 1, .objective = objective}), 7).MatchingT(0);
  };
  EXPECT_NEAR(t_of(Objective::kTime), 0.1, 0.003);
  EXPECT_NEAR(t_of(Objective::kLength), 0.1, 0.003);
  EXPECT_NEAR(t_of(Objective::kCurvature), 0.9, 0.005);
  // Drag takes a little of the grip.
  const LineResult result = Must(Try(circle, {.margin_m = 1})).results[0];
  EXPECT_NEAR(result.lap_time_s, 2 * std::numbers::pi * std::sqrt(46.0 / 12), 0.02);
  EXPECT_NEAR(result.lap_time_before_s, 2 * std::numbers::pi * std::sqrt(50.0 / 12), 0.02);
  EXPECT_LT(Must(Try(BankedCircle(120, 50, 0.3))).results[0].lap_time_s, 0.75 * result.lap_time_s);
}

TEST(Optimizer, EachObjectiveBeatsTheOthersAtItsOwnGameAndKeepsTheMargin) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const Track start = Flattened(Circuit(seed));
    std::vector<std::array<double, 3>> costs = {CostsOf(start)};
    for (const Objective objective : kObjectives) {
      const Optimized optimized = Must(Try(start, {.margin_m = 1.5, .objective = objective}));
      const Track best = Edited(start, optimized.edits);
      EXPECT_NEAR(ScanForClearance(best, 0.25), 1.51, 0.012) << seed;
      EXPECT_NEAR(ScanForClearance(best, 0.25), optimized.results[0].clearance_m, 0.005);
      costs.push_back(CostsOf(best));
      EXPECT_NEAR(costs.back()[0], optimized.results[0].lap_time_s, 0.02);
    }
    for (size_t own = 0; own < 3; ++own) {
      for (size_t other = 0; other < 4; ++other)
        EXPECT_TRUE(other == own + 1 || costs[own + 1][own] < costs[other][own])
            << seed << own << other;
    }
  }
}

TEST(Optimizer, NoBumpInTheLineMakesItMuchFaster) {
  const Track best = Best(Circuit(4), {.margin_m = 0});
  const double best_s = LapTimeS(LapOn(best, 100));
  Random random(1);
  for (int trial = 0; trial < 150; ++trial) {
    Track bumped = best;
    const size_t first = random.Below(300);
    const size_t count = 8 + random.Below(40);
    const double size = random.Between(-0.08, 0.08);
    for (size_t i = 0; i < count; ++i) {
      const double share = std::pow(
          std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(count)), 4);
      Alter(bumped, 1 + (first + i) % 300, [&](Interface& iface) {
        iface.nodes[0].t = std::clamp(iface.nodes[0].t + size * share, 0.0, 1.0);
      });
    }
    ASSERT_GT(LapTimeS(LapOn(bumped, 100)), 0.999 * best_s) << trial;
  }
}

TEST(Optimizer, ADenseTrackGetsTheSameLine) {
  const double sparse_s = Must(Try(Circuit(1))).results[0].lap_time_s;
  EXPECT_NEAR(Must(Try(Circuit(1, 6000))).results[0].lap_time_s, sparse_s, 0.004 * sparse_s);
}

TEST(Optimizer, RunningItAgainNeverMakesItWorse) {
  for (const Objective objective : kObjectives) {
    for (const Track& start : {SquareTrack(), Circuit(2, 60)}) {
      const auto index = static_cast<size_t>(objective);
      const Track once = Best(start, {.objective = objective});
      EXPECT_LT(CostsOf(once)[index], CostsOf(start)[index] * 1.001);
      EXPECT_LT(CostsOf(Best(once, {.objective = objective}))[index], CostsOf(once)[index] * 1.001);
      EXPECT_GT(ScanForClearance(once, 0.5), 0.98);
    }
  }
}

TEST(Optimizer, PinnedNodesAndAllOutsideTheRangeStay) {
  Track start = Circuit(3);
  Alter(start, 10, [](Interface& iface) { iface.nodes[0] = {.t = 0.02, .pinned = true}; });
  const Range range{.first = InterfaceId{280}, .last = InterfaceId{60}};
  const Optimized optimized = Must(Try(start, {.range = range, .bake_speeds = true}));
  const Track best = Edited(start, optimized.edits);
  EXPECT_EQ(At(best, 10).nodes[0].t, 0.02);
  EXPECT_LT(At(best, 11).nodes[0].t, 0.1);
  for (std::uint64_t id = 1; id <= 300; ++id)
    EXPECT_EQ(At(best, id) == At(start, id), id > 60 && id < 280) << id;
  EXPECT_LT(optimized.results[0].lap_time_s, LapTimeS(LapOn(Circuit(3))) + 0.5);

  const Track resampled = Edited(start, {ResampleInterfaces{{}, 37}});
  EXPECT_TRUE(At(resampled, 10).nodes[0].pinned);
}

TEST(Optimizer, OpenPathsAndBranchesKeepTheirEnds) {
  std::vector<Vec3> points;
  for (int i = 0; i <= 60; ++i) points.push_back({20 * std::sin(i / 6.0), 0, 5.0 * i});
  Track start = OpenTrack(points);
  std::vector<Vec3> side;
  for (int i = 12; i <= 44; ++i)
    side.push_back(points[i] + Vec3{30 * std::sin((i - 10) * std::numbers::pi / 36), 0, 0});
  const PathId branch = AddPath(start, {.from = InterfaceId{11}, .rejoin = InterfaceId{47}}, side);
  const Optimized optimized = Must(Try(start));
  const Track best = Edited(start, optimized.edits);
  for (const std::uint64_t id : {1, 11, 47, 61, 62, 94})
    EXPECT_EQ(At(best, id), At(start, id)) << id;
  ASSERT_EQ(optimized.results.size(), 2U);
  EXPECT_LT(optimized.results[0].lap_time_s, optimized.results[0].lap_time_before_s - 1);

  const Track avoided = Edited(start, {UpdatePath{branch, {.ai_avoid = true}}});
  const Optimized unhindered = Must(Try(avoided, {.range = {.path = PathId{1}}}));
  EXPECT_LT(unhindered.results[0].lap_time_s, optimized.results[0].lap_time_s);
  EXPECT_TRUE(Has(unhindered.notes.at(0), "path 2 joins"));

  const Optimized alone = Must(Try(start, {.range = {.path = branch}}));
  EXPECT_LT(alone.results[0].lap_time_s, alone.results[0].lap_time_before_s - 0.2);
  const Track trunk_kept = Edited(start, alone.edits);
  for (std::uint64_t id = 1; id <= 61; ++id) EXPECT_EQ(At(trunk_kept, id), At(start, id));
}

TEST(Optimizer, OvertakingLinesLieEitherSideWithRoomToPass) {
  const Track start = Flattened(Circuit(5));
  const Optimized optimized = Must(Try(start, {.line = 1, .overtaking = true}));
  const Track best = Edited(start, optimized.edits);
  for (std::uint64_t id = 1; id <= 300; ++id) {
    const Interface& iface = At(best, id);
    ASSERT_EQ(iface.nodes.size(), 4U);
    EXPECT_EQ(iface.MatchingT(0), 0.5);
    const double left_m = 10 * (iface.MatchingT(1) - iface.MatchingT(2));
    const double right_m = 10 * (iface.MatchingT(3) - iface.MatchingT(1));
    ASSERT_GT(std::min(left_m, right_m), -0.031) << id;
    ASSERT_GT(std::max(left_m, right_m), 2) << id;
  }
  for (const int line : {2, 3}) {
    EXPECT_GT(ScanForClearance(best, 0.5, line), 0.99);
    EXPECT_LT(optimized.results[line - 1].lap_time_s, 1.1 * optimized.results[0].lap_time_s);
  }
}

TEST(Optimizer, BakedSpeedsAreTheLapsAndSpareLimitsAndHoldNothingBack) {
  Track start = Circuit(6);
  Alter(start, 50, [](Interface& iface) { iface.nodes[0].max_speed_mps = 12; });
  Vehicle slow = Must(FindVehicle("gt"));
  slow.skill = 0.5;
  const Track baked = Best(start, {.vehicle = slow, .bake_speeds = true});
  const Optimized again = Must(Try(baked));
  EXPECT_NEAR(again.results[0].lap_time_s, Must(Try(start)).results[0].lap_time_s, 0.02);
  const Track renewed = Edited(baked, again.edits);
  const std::vector<LapPoint> lap = LapOn(renewed, 100);
  for (std::uint64_t id = 1; id <= 300; ++id) {
    const Node& node = At(renewed, id).nodes[0];
    EXPECT_EQ(node.speed_is_baked, id != 50);
    EXPECT_NEAR(node.max_speed_mps.value_or(0), id != 50 ? lap[id - 1].speed_mps : 12, 1e-9);
  }
  EXPECT_FALSE(At(Best(start), 1).nodes[0].max_speed_mps);
}

TEST(Optimizer, SaysWhereItCannotGoOn) {
  Track narrow = Circuit(1);
  Alter(narrow, 77, [](Interface& iface) { iface.width_m = 2.5; });
  EXPECT_TRUE(
      FailsWith(Try(narrow, {.margin_m = 1.3}), reason::kNoRoom, "interface 77 is 2.5 m wide"));
  EXPECT_GT(ScanForClearance(Best(Flattened(narrow), {.margin_m = 1.1}), 0.25), 1.085);
  Vehicle odd = Must(FindVehicle("gt"));
  odd.width_m = 3;
  EXPECT_TRUE(
      FailsWith(Try(narrow, {.vehicle = odd, .margin_m = 0}), reason::kNoRoom, "interface 77"));
  odd.drive_mps2 = 0.01;
  odd.top_speed_mps = 3;
  EXPECT_TRUE(
      FailsWith(Try(Circuit(1), {.vehicle = odd}), reason::kUndrivable, "the slope at interface"));

  Track flipped = Circuit(1);
  Alter(flipped, 9, [](Interface& iface) { iface = TurnedRound(iface); });
  EXPECT_TRUE(FailsWith(Try(flipped), reason::kUndrivable, "interface 9"));
  EXPECT_TRUE(FailsWith(Try(SquareTrack(), {.margin_m = 4.5}), reason::kNoRoom, "after interface"));
  EXPECT_TRUE(FailsWith(Try({}), reason::kEmptyTrack));
  EXPECT_TRUE(FailsWith(Try(OpenTrack({{}})), reason::kEmptyTrack));
  EXPECT_TRUE(
      FailsWith(Try(narrow, {.margin_m = std::nan("")}), reason::kInvalidValue, "margin_m"));
  EXPECT_TRUE(
      FailsWith(Try(narrow, {.line = 3, .overtaking = true}), reason::kInvalidValue, "at most 2"));
  EXPECT_TRUE(
      FailsWith(Try(narrow, {.range = {.first = InterfaceId{999}}}), reason::kUnknownInterface));
}

TEST(Optimizer, AStopOnTheRoadLeavesTheTimesFiniteAndTheLimitAsItIs) {
  Track start = Circuit(1);
  Alter(start, 5, [](Interface& iface) { iface.nodes[0].max_speed_mps = 0; });
  const Optimized optimized = Must(Try(start, {.bake_speeds = true}));
  EXPECT_LT(optimized.results[0].lap_time_s, optimized.results[0].lap_time_before_s);
  EXPECT_TRUE(Has(absl::StrJoin(optimized.notes, "\n"), "limits of 0"));
  EXPECT_EQ(At(Edited(start, optimized.edits), 5).nodes[0].max_speed_mps, 0);
}

TEST(Optimizer, AnAwkwardTrackGetsASoundLineOrAnErrorThatNamesThePlace) {
  int solved = 0;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Track start = AwkwardTrack(random, seed);
    const auto optimized =
        Try(start, {.vehicle = Must(FindVehicle(seed % 4 < 2 ? "kart" : "f1tenth")),
                    .objective = kObjectives[seed % 3],
                    .bake_speeds = true});
    if (!optimized.ok()) {
      EXPECT_TRUE(Has(MessageOf(optimized.status()), "interface ")) << seed;
      continue;
    }
    ++solved;
    Must(Edited(start, optimized->edits).Check());
    for (const LineResult& result : optimized->results)
      EXPECT_TRUE(std::isfinite(result.lap_time_s + result.length_m + result.clearance_m)) << seed;
  }
  EXPECT_GE(solved, 8);
}

TEST(Optimizer, FoldedHairpinsAndLidarNoiseGetFasterLinesInsideTheWalls) {
  SKIP_WITHOUT_REAL_DATA();
  for (const char* name : {"f1tenth/YasMarina_centerline.csv", "slam/e7_floor5_square.csv"}) {
    const Track start = Read(ReadFile(RealData(name)));
    const Optimized optimized =
        Must(Try(start, {.vehicle = Must(FindVehicle("f1tenth")), .margin_m = 0.2}));
    EXPECT_LT(optimized.results[0].lap_time_s, 0.85 * optimized.results[0].lap_time_before_s)
        << name;
    EXPECT_GT(ScanForClearance(Edited(start, optimized.edits), 0.2), 0.197) << name;
    EXPECT_TRUE(Has(absl::StrJoin(optimized.notes, "\n"), "cross their neighbours"));
  }
}

TEST(Optimizer, ATightHairpinHasRoomForOvertakingLinesAndNoKinkAtItsApex) {
  SKIP_WITHOUT_REAL_DATA();
  const Track start = Edited(Read(ReadFile(RealData("tum/tracks/Norisring.csv"))),
                             {UpdateNodes{{}, 0, {.t = 0.5}}});
  const Optimized optimized = Must(Try(start, {.margin_m = 0.6, .overtaking = true}));
  EXPECT_FALSE(Has(absl::StrJoin(optimized.notes, "\n"), "no room"));
  // A short vehicle feels a kink that a long one spans.
  const Road road(Edited(start, optimized.edits));
  const RouteView route_view = RouteThrough(road, 0);
  Vehicle stub = Must(FindVehicle("gt"));
  stub.length_m = 1;
  EXPECT_LT(LapTimeS(DriveLap(route_view, Envelope(route_view, stub, 0), PlacesAlong(road, 0, 1))),
            1.01 * optimized.results[0].lap_time_s);
}

TEST(Optimizer, AResultStillFitsAfterEditsThatItNeitherReadsNorOverwrites) {
  Track start = Circuit(1, 60);
  AddPath(start, {}, {{5000, 0, 0}, {5000, 0, 50}});
  const Optimized optimized = Must(Try(start, {.range = {.path = PathId{1}}}));
  const auto after = [&](const Edit& edit) {
    return CheckStillFits(optimized, start, Edited(start, {edit}));
  };
  constexpr InterfaceId kOwn{4};
  for (const Edit& edit :
       EditBatch{UpdateInterface{kOwn, {.hidden = true, .attributes = {{"a", "b"}}}},
                 UpdateInterface{InterfaceId{61}, {.width_m = 3}},
                 UpdatePath{PathId{1}, {.name = "other"}},
                 CreateZone{{.first = InterfaceId{61}, .last = InterfaceId{62}, .grip = 0.5}},
                 SetTrackPose{{{1, 2, 3}}}})
    EXPECT_TRUE(after(edit).ok()) << edit.index();
  for (const Edit& edit :
       EditBatch{UpdateInterface{kOwn, {.width_m = 3}}, UpdateNode{kOwn, 0, {.t = 0.1}},
                 UpdateNode{kOwn, 0, {.pinned = true}}, DeleteInterface{kOwn},
                 CreateInterface{.place = CreateInterface::After{kOwn}},
                 CreateInterface{.place = CreateInterface::AtEndOf{PathId{1}}},
                 UpdatePath{PathId{1}, {.closed = false}}, UpdatePath{PathId{2}, {.from = kOwn}},
                 ReversePaths{}, SetWeather{0.5},
                 UpdateInterface{kOwn, {.edges = {EdgePatch{.kerb_m = 1}, {}}}},
                 CreateZone{{.first = kOwn, .last = InterfaceId{9}, .grip = 0.5}}})
    EXPECT_TRUE(FailsWith(after(edit), reason::kConflict, "was changed")) << edit.index();
}

}  // namespace
}  // namespace trackd::optimizer_tests
