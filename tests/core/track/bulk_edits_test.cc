#include <numbers>

#include "core/geometry/triangle.h"
#include "core/road/queries/guide.h"
#include "core/track/edit/track_manager.h"
#include "core/world/world.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

absl::StatusOr<Track> Try(const Track& track, const EditBatch& batch) {
  TrackManager manager({track}, 0, {});
  ASSIGN_OR_RETURN(const Commit commit, manager.Apply(batch, World()));
  RETURN_IF_ERROR(manager.workspace().track.Check());
  return manager.workspace().track;
}

Track TrackAfter(const Track& track, const Edit& edit) { return Must(Try(track, {edit})); }

Range Between(std::uint64_t first, std::uint64_t last) {
  return {.first = InterfaceId{first}, .last = InterfaceId{last}};
}

// All but the revisions and the next ids.
std::string Content(const Track& track) { return Must(ExportTrack({track}, {})).bytes; }

std::vector<std::uint64_t> Ids(const Track& track) {
  std::vector<std::uint64_t> ids;
  track.ForEachIn(track.paths().begin()->second,
                  [&](const Link& link) { ids.push_back(Number(link.iface.id)); });
  return ids;
}

// The furthest that a wall of an interface of `from` is from the walls of `to`.
double WallsApart(const Track& from, const Track& to) {
  const Road a(from);
  const Road b(to);
  double most = 0;
  for (const Section& section : a.sections()) {
    for (const size_t side : {0, 1}) {
      double least = kInfinity;
      for (StepIndex step = 0; step < b.steps().size(); ++step)
        least = std::min(
            least, SquaredDistanceToSegment(b.Corners(step)[side], b.Corners(step)[3 - side],
                                            section.iface->PointAt(static_cast<double>(side))));
      most = std::max(most, least);
    }
  }
  return std::sqrt(most);
}

Track Circle(int count, double radius_m, double noise_m = 0) {
  Random random(1);
  std::vector<Vec3> points;
  for (int i = 0; i < count; ++i) {
    const double angle = 2 * std::numbers::pi * i / count;
    points.push_back(Vec3{std::sin(angle), 0, std::cos(angle)} * radius_m + random.Within(noise_m));
  }
  return ClosedTrack(points);
}

TEST(Bulk, ARangeRunsAlongOnePathAndRoundAClosedOnesStart) {
  const Track track = TrackAfter(
      SquareTrack(),
      UpdateInterfaces{Between(4, 1), {.width_m = 7, .hidden = true, .attributes = {{"a", "b"}}}});
  for (std::uint64_t id = 1; id <= 4; ++id) EXPECT_EQ(At(track, id).width_m, id % 3 == 1 ? 7 : 10);
  EXPECT_TRUE(At(track, 1).hidden && At(track, 4).attributes.map().contains("a"));
  Track open = OpenTrack({{}, kLook});
  AddPath(open, {}, {kUp});
  EXPECT_TRUE(
      FailsWith(Try(open, {UpdateInterfaces{Between(2, 1)}}), reason::kInvalidValue, "swap them"));
  EXPECT_TRUE(FailsWith(Try(open, {UpdateInterfaces{Between(1, 3)}}), reason::kInvalidValue,
                        "interface 3 is on path 2"));
  EXPECT_TRUE(FailsWith(Try(open, {UpdateInterfaces{{}, {.width_m = -1}}}), reason::kInvalidValue,
                        "interface 1"));
}

TEST(Bulk, WritingALineMakesItsNodesWhereItRuns) {
  const Track track =
      Must(Try(SquareTrack(), {UpdateNodes{{}, 0, {.t = 0.2}},
                               UpdateNodes{Between(2, 3), 3, {.max_speed_mps = 9}}}));
  EXPECT_EQ(At(track, 2).nodes[1], (Node{3, 0.2, 9}));
  EXPECT_EQ(At(track, 4).nodes.size(), 1U);
}

TEST(Bulk, ATransformIsInWorldSpaceAboutItsPivot) {
  Track track = SquareTrack();
  track.SetPose({{10, 0, 0}, AboutAxis(kUp, 1)});
  const TransformInterfaces edit{
      Between(2, 3), {0, 5, 0}, AboutAxis(kRight, 0.5), 2, Vec3{1, 2, 3}};
  const Track moved = TrackAfter(track, edit);
  for (const double t : {0, 1}) {
    const Vec3 before = InWorld(At(track, 3), track.pose()).PointAt(t);
    EXPECT_TRUE(Near(InWorld(At(moved, 3), track.pose()).PointAt(t),
                     Vec3{1, 7, 3} + Rotate(edit.rotation, (before - Vec3{1, 2, 3}) * 2)));
  }
  EXPECT_EQ(At(moved, 1), At(track, 1));
  EXPECT_EQ(At(TrackAfter(SquareTrack(), TransformInterfaces{.scale = 2, .keep_widths = true}), 1)
                .position,
            (Vec3{-50, 0, -50}));
  EXPECT_TRUE(FailsWith(Try(track, {TransformInterfaces{.scale = 1e5}}), reason::kInvalidValue,
                        "position"));
}

TEST(Bulk, ReversingKeepsEachNodeWhereItIsAndTwiceRestoresTheTrack) {
  const Track square = TrackAfter(SquareTrack(), UpdateNodes{{}, 0, {.t = 0.2}});
  const Track reversed = TrackAfter(square, ReversePaths{});
  EXPECT_EQ(Ids(reversed), (std::vector<std::uint64_t>{1, 4, 3, 2}));
  EXPECT_EQ(At(reversed, 2).nodes[0].t, 0.8);
  EXPECT_TRUE(Near(At(reversed, 2).PointAt(0.8), At(square, 2).PointAt(0.2)));
  EXPECT_TRUE(Near(At(reversed, 2).up(), kUp));
  EXPECT_EQ(Content(TrackAfter(reversed, ReversePaths{})), Content(square));

  Random random(1);
  const Track track = RandomTrack(random);
  const Track once = TrackAfter(track, ReversePaths{});
  EXPECT_EQ(PathAt(once, 2).from, PathAt(track, 2).rejoin);
  const Track twice = TrackAfter(once, ReversePaths{});
  for (std::uint64_t id = 1; id <= track.interfaces().size(); ++id) {
    EXPECT_EQ(At(twice, id).rotation, At(track, id).rotation);
    EXPECT_NEAR(At(twice, id).MatchingT(2), At(track, id).MatchingT(2), 1e-15);
  }
}

TEST(Bulk, TheStartLineMovesToAnInterfaceOrAStation) {
  using List = std::vector<std::uint64_t>;
  EXPECT_EQ(Ids(TrackAfter(SquareTrack(), MoveStartLine{InterfaceId{3}})), (List{3, 4, 1, 2}));
  EXPECT_EQ(Ids(TrackAfter(SquareTrack(), MoveStartLine{100.0})), (List{2, 3, 4, 1}));
  EXPECT_EQ(Ids(TrackAfter(SquareTrack(), MoveStartLine{400.0})), (List{1, 2, 3, 4}));
  const Track cut = TrackAfter(SquareTrack(), MoveStartLine{-30.0});
  EXPECT_EQ(Ids(cut), (List{5, 1, 2, 3, 4}));
  EXPECT_TRUE(Near(At(cut, 5).position, {30, 0, 0}));
  EXPECT_LT(WallsApart(cut, SquareTrack()), 1e-9);
  EXPECT_TRUE(FailsWith(Try(OpenTrack({{}, kLook}), {MoveStartLine{0.5}}), reason::kInvalidValue,
                        "closed"));
}

TEST(Bulk, ResamplingIsEvenFollowsTheCurveAndKeepsCorners) {
  const Road circle(TrackAfter(Circle(24, 100), ResampleInterfaces{{}, 2}));
  for (const Step& step : circle.steps()) {
    ASSERT_NEAR(step.length_m, 2, 0.04);
    ASSERT_NEAR(Length(circle.middles()[step.from]), 100, 0.02);
  }
  const Track square = TrackAfter(SquareTrack(), ResampleInterfaces{{}, 10});
  EXPECT_EQ(square.interfaces().size(), 40U);
  EXPECT_LT(WallsApart(square, SquareTrack()), 1e-9);
  EXPECT_EQ(Content(TrackAfter(square, SimplifyInterfaces{{}, 0.01})), Content(SquareTrack()));
  EXPECT_LT(
      WallsApart(TrackAfter(Circle(24, 100), ResampleInterfaces{{}, 2, true}), Circle(24, 100)),
      1e-9);
  EXPECT_TRUE(FailsWith(Try(SquareTrack(), {ResampleInterfaces{{}, 1e-9}}), reason::kLimitExceeded,
                        "spacing_m"));
}

TEST(Bulk, ResamplingAndSimplifyingKeepLimitsAttributesAndJunctions) {
  Track track = Circle(200, 300);
  Alter(track, 50, [](Interface& one) { one.nodes[0].max_speed_mps = 9; });
  track =
      TrackAfter(track, UpdateInterfaces{Between(80, 120), {.attributes = {{"surface", "wet"}}}});
  AddPath(track, {.from = InterfaceId{150}, .rejoin = InterfaceId{163}}, {{}});
  for (const Edit& edit : {Edit(ResampleInterfaces{{}, 40}), Edit(ResampleInterfaces{{}, 1}),
                           Edit(SimplifyInterfaces{{}, 5})}) {
    const Road road(TrackAfter(track, edit));
    double wet_m = 0;
    int limits = 0;
    for (const Step& step : road.steps()) {
      const Interface& from = *road.sections()[step.from].iface;
      if (!from.attributes.map().empty() &&
          !road.sections()[step.to].iface->attributes.map().empty())
        wet_m += step.length_m;
      limits += from.nodes[0].max_speed_mps ? 1 : 0;
    }
    EXPECT_NEAR(wet_m, 377, 3);
    EXPECT_EQ(limits, 1);
    EXPECT_NEAR(road.RadiusM(road.SlotOf(InterfaceId{50})), 4.712, 1e-3);
    EXPECT_EQ(road.paths()[1].path->rejoin, InterfaceId{163});
  }
}

TEST(Bulk, ResamplingAndSimplifyingLeaveASpeedZoneWholeAndNoLonger) {
  std::vector<Vec3> points;
  for (int z = 0; z <= 500; z += 5) points.push_back({0, 0, 1.0 * z});
  const Track track =
      TrackAfter(OpenTrack(points), UpdateNodes{Between(10, 60), 0, {.max_speed_mps = 5}});
  const Guide before(track);
  for (const Edit& edit : {Edit(ResampleInterfaces{{}, 40}), Edit(ResampleInterfaces{{}, 1}),
                           Edit(SimplifyInterfaces{{}, 0.01})}) {
    const Guide after(TrackAfter(track, edit));
    for (int z = 0; z < 500; ++z) {
      const SpeedQuery query{{0, 0, 1.0 * z}, {Must(FindVehicle("gt"))}};
      ASSERT_NEAR(Must(after.Answer({}, query)).target_speed_mps,
                  Must(before.Answer({}, query)).target_speed_mps, 0.05)
          << z;
    }
  }
  EXPECT_EQ(TrackAfter(Circle(60, 50), SimplifyInterfaces{{}, 500}).interfaces().size(), 3U);
}

TEST(Bulk, SimplifyingKeepsEveryWallWithinItsTolerance) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Track track =
        seed % 2 == 0 ? ClosedTrack(WindingLoop(random, 600, 2000)) : FoldedTrack(random);
    const double tolerance_m = random.Between(0.05, 1);
    const Track thinned = TrackAfter(track, SimplifyInterfaces{{}, tolerance_m});
    EXPECT_LT(thinned.interfaces().size(), track.interfaces().size());
    EXPECT_LE(WallsApart(track, thinned), tolerance_m) << seed;
  }
}

TEST(Bulk, SmoothingTakesOutNoiseWithoutShrinkingAndHoldsARangesEnds) {
  const Track noisy = Circle(1200, 100, 0.2);
  const Road smooth(TrackAfter(noisy, SmoothInterfaces{{}, 30}));
  EXPECT_NEAR(smooth.paths()[0].length_m, 200 * std::numbers::pi, 0.5);
  for (const Section& section : smooth.sections()) {
    ASSERT_NEAR(Length(section.iface->position), 100, 0.1);
    ASSERT_LT(std::abs(Dot(section.iface->look(), section.iface->position)), 2);
    ASSERT_NEAR(section.iface->width_m, 10, 0.6);
  }
  const Track part = TrackAfter(noisy, SmoothInterfaces{Between(100, 200), 30});
  for (const std::uint64_t id : {99, 100, 200}) EXPECT_EQ(At(part, id), At(noisy, id));
  EXPECT_NE(At(part, 150), At(noisy, 150));
  EXPECT_TRUE(FailsWith(Try(noisy, {SmoothInterfaces{{}, 5000}}), reason::kInvalidValue, "shrink"));
}

TEST(Bulk, AnyEditOnAnyRangeLeavesAValidTrackAndUndoesAsOneCommit) {
  for (std::uint64_t seed = 0; seed < 96; ++seed) {
    Random random(seed);
    const Track track = AwkwardTrack(random, seed / 8);
    const Range range =
        random.Chance(0.3) ? Range{} : Between(1 + random.Below(60), 1 + random.Below(60));
    const std::array<Edit, 8> edits = {
        TransformInterfaces{range, random.Within(9), AboutAxis(kUp, 1), 1.5},
        ReversePaths{},
        MoveStartLine{random.Between(0, 100)},
        ResampleInterfaces{range, random.Between(0.5, 60)},
        SimplifyInterfaces{range, random.Between(0.1, 9)},
        SmoothInterfaces{range, random.Between(1, 40)},
        UpdateInterfaces{range, {.width_m = 3}},
        UpdateNodes{range, 1, {.hidden = true}}};
    TrackManager manager({track}, 0, {});
    const Commit commit = Must(manager.Apply({edits.at(seed % 8)}, World()));
    Must(manager.workspace().track.Check());
    Workspace replayed{track};
    replayed.Apply(commit.change);
    ASSERT_TRUE(replayed == manager.workspace()) << seed;
    const Commit undone = Must(manager.Apply({Revert{commit.change, commit.inverse}}, World()));
    ASSERT_TRUE(undone.results[0].skipped.empty()) << seed;
    ASSERT_TRUE(Content(manager.workspace().track) == Content(track)) << seed;
  }
}

}  // namespace
}  // namespace trackd
