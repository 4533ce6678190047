// The edits that choose a place themselves: best insertion, bypass and rejoin.
#include <cmath>

#include "core/track/edit/track_manager.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class Branching : public testing::Test {
 protected:
  using Ids = std::vector<std::uint64_t>;
  static constexpr PathId kMain{1};
  static constexpr PathId kBranch{2};

  // Along +Z, so right is +X. Interface n is at z = 20 * (n - 1), and is 10 m wide.
  static Track Straight(int count) {
    std::vector<Vec3> points(count);
    for (int i = 0; i < count; ++i) points[i].z = 20.0 * i;
    return OpenTrack(points);
  }
  static CreateInterface Insert(const Vec3& at, PathId path = kNoPath) {
    return {.place = CreateInterface::Into{path}, .fields = {.position = at}};
  }
  static CreateBranch Branch(std::uint64_t from, std::uint64_t rejoin = 0, bool left = false) {
    return {.fields = {.from = InterfaceId{from}, .rejoin = InterfaceId{rejoin}}, .left = left};
  }

  void Start(Track track, TrackLimits limits = {}) {
    manager = TrackManager({.track = std::move(track)}, 0, limits);
  }
  absl::StatusOr<Commit> Try(const EditBatch& batch) { return manager.Apply(batch, world); }
  EditResult Do(Edit edit) { return Must(Try({std::move(edit)})).results[0]; }
  const Track& track() const { return manager.workspace().track; }
  Interface InWorldAt(std::uint64_t id) const {
    return InWorld(Must(track().GetLink(InterfaceId{id}))->iface, track().pose());
  }
  Ids Order(PathId path) const {
    Ids ids;
    track().ForEachIn(track().paths().at(path),
                      [&](const Link& link) { ids.push_back(Number(link.iface.id)); });
    return ids;
  }

  TrackManager manager{{.track = Straight(7)}, 0, {}};
  World world;
};

TEST_F(Branching, AnInsertionGoesIntoAStepOrBeyondEitherEnd) {
  Start(Straight(3));
  Do(Insert({4, 0, 31}));
  Do(Insert({0, 0, -5}));
  Do(Insert({1, 0, 70}));
  EXPECT_EQ(Order(kMain), (Ids{5, 1, 2, 4, 3, 6}));
  EXPECT_TRUE(Near(InWorldAt(4).position, {4, 0, 31}));
}

TEST_F(Branching, AnInsertionIntoALoopsClosingStepKeepsTheStartLine) {
  Start(SquareTrack());
  Do(Insert({5, 0, -1}));
  EXPECT_EQ(Order(kMain), (Ids{1, 2, 3, 4, 5}));
}

TEST_F(Branching, AnInsertionStartsAnEmptyTrackAndNeedsAPosition) {
  Start({});
  Do(Insert({1, 2, 3}));
  EXPECT_EQ(Order(kMain), Ids{1});
  EXPECT_TRUE(FailsWith(Try({CreateInterface{.place = CreateInterface::Into{}}}),
                        reason::kInvalidValue, "position is missing"));
  EXPECT_TRUE(FailsWith(Try({Insert({NAN, 0, 0})}), reason::kInvalidValue, "position is"));
  EXPECT_TRUE(FailsWith(Try({Insert({}, kBranch)}), reason::kUnknownPath));
}

// The judge tries every place, and measures the whole path each time, junctions included.
TEST_F(Branching, NoOtherPlaceGivesAShorterPathThanTheInsertions) {
  const auto length_m = [](const Track& track, PathId id) {
    const Track::Chain& chain = track.paths().at(id);
    std::vector<InterfaceId> ids = {chain.path.from};
    track.ForEachIn(chain, [&](const Link& link) { ids.push_back(link.iface.id); });
    ids.push_back(chain.path.closed ? chain.first : chain.path.rejoin);
    std::erase(ids, kNoInterface);
    double sum_m = 0;
    for (size_t i = 1; i < ids.size(); ++i)
      sum_m += Distance(Must(track.GetLink(ids[i - 1]))->iface.position,
                        Must(track.GetLink(ids[i]))->iface.position);
    return sum_m;
  };
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Start(seed % 2 == 0 ? Straight(7) : SquareTrack());
    Do(Branch(1, seed % 4 < 2 ? 4 : 0));
    Do(SetTrackPose{{random.Within(50), AboutAxis(kUp, random.Between(0, 6))}});
    for (int round = 0; round < 10; ++round) {
      const PathId path = random.Chance(0.5) ? kMain : kBranch;
      const CreateInterface insert = Insert(random.Within(150), path);
      double least_m = kInfinity;
      const auto consider = [&](const decltype(insert.place)& place) {
        TrackManager other = manager;
        Must(other.Apply({CreateInterface{.place = place, .fields = insert.fields}}, world));
        least_m = std::min(least_m, length_m(other.workspace().track, path));
      };
      consider(CreateInterface::AtEndOf{path});
      for (const std::uint64_t id : Order(path)) consider(CreateInterface::Before{InterfaceId{id}});
      Do(insert);
      EXPECT_NEAR(length_m(track(), path), least_m, 1e-9) << seed;
    }
  }
}

TEST_F(Branching, ABypassSwingsOutAndBackWhereverTheTrackIsPlaced) {
  Do(SetTrackPose{{{100, 0, 0}}});
  const EditResult made = Do(Branch(2, 6, true));
  EXPECT_EQ(made.path, kBranch);
  EXPECT_EQ(made.iface, InterfaceId{10});
  EXPECT_EQ(made.interface_count, 3U);
  EXPECT_EQ(track().paths().at(kBranch).path.from, InterfaceId{2});
  EXPECT_EQ(track().paths().at(kBranch).path.rejoin, InterfaceId{6});
  // 1.5 * 10 m * sin^2 of 45, 90 and 135 degrees is 7.5, 15 and 7.5 m.
  EXPECT_TRUE(Near(InWorldAt(8).position, {92.5, 0, 40}));
  EXPECT_TRUE(Near(InWorldAt(9).position, {85, 0, 60}));
  EXPECT_TRUE(Near(InWorldAt(10).position, {92.5, 0, 80}));
  EXPECT_TRUE(Near(InWorldAt(9).look(), kLook));
  EXPECT_TRUE(Near(InWorldAt(10).look(), DirectionOr({7.5, 0, 20}, {})));
}

TEST_F(Branching, ABypassCrossesTheStartLine) {
  Start(SquareTrack());
  EXPECT_EQ(Do(Branch(4, 2)).interface_count, 1U);
  EXPECT_TRUE(Near(InWorldAt(5).position, InWorldAt(1).right() * 15));
}

TEST_F(Branching, ABypassLiesOnTheGroundAndListsWhatMissedIt) {
  Mesh mesh;
  AddGrid(mesh, "ground", {0, 0, 0}, 70, [](double /*x*/, double /*z*/) { return 3; });
  world = WorldOf({mesh});
  const EditResult made = Do(Branch(2, 6));
  EXPECT_EQ(made.snapped, 2U);
  EXPECT_EQ(made.missed, std::vector{InterfaceId{10}});
  EXPECT_TRUE(Near(InWorldAt(9).position, {15, 3, 60}, 1e-5));
}

TEST_F(Branching, ABranchStartsASpacingOrAWidthAheadAndCanBeLaidOnInItsBatch) {
  Do(UpdateSettings{.spacing_m = 4});
  EXPECT_TRUE(Near(InWorldAt(Number(Do(Branch(2)).iface)).position, {5, 0, 30}));
  CreateBranch branch = Branch(2, 0, true);
  branch.temp_id = "pit";
  Must(Try({UpdateSettings{.spacing_m = 25}, branch,
            CreateInterface{.place = CreateInterface::AtEndOf{"pit"}}}));
  EXPECT_TRUE(Near(InWorldAt(9).position, {-5, 0, 45}));
  EXPECT_EQ(Order(PathId{3}), (Ids{9, 10}));
}

TEST_F(Branching, ABranchThatCannotBeLaidIsRefusedWithTheCause) {
  Start(Straight(7), {.max_interfaces = 10});
  Do(Branch(1));
  const Workspace before = manager.workspace();
  EXPECT_TRUE(FailsWith(Try({CreateBranch{}}), reason::kInvalidValue, "from_interface is missing"));
  EXPECT_TRUE(FailsWith(Try({Branch(99)}), reason::kUnknownInterface));
  for (const std::uint64_t rejoin : {2, 3, 8})
    EXPECT_TRUE(FailsWith(Try({Branch(2, rejoin)}), reason::kInvalidValue, "nothing to bypass"));
  EXPECT_TRUE(FailsWith(Try({Branch(5, 2)}), reason::kInvalidValue, "swap them"));
  EXPECT_TRUE(FailsWith(Try({Branch(1, 7)}), reason::kLimitExceeded, "13 interfaces"));
  EXPECT_TRUE(manager.workspace() == before);
}

TEST_F(Branching, ARejoinTakesTheNearestInterfaceAheadThatMakesNoCorner) {
  Do(Branch(1));
  const auto rejoin_from = [&](const Vec3& at, const Vec3& look = kLook) {
    Do(UpdateInterface{InterfaceId{8}, {.position = at, .rotation = LookAlong(look)}});
    return Try({RejoinPath{kBranch}});
  };
  // Interface 3 is at z = 40. From 15 m aside, it is within 45 degrees only from over 15 m back.
  EXPECT_EQ(Must(rejoin_from({15, 0, 24})).results[0].iface, InterfaceId{3});
  EXPECT_EQ(Must(rejoin_from({15, 0, 26})).results[0].iface, InterfaceId{4});
  EXPECT_EQ(track().paths().at(kBranch).path.rejoin, InterfaceId{4});
  EXPECT_TRUE(FailsWith(rejoin_from({15, 0, 110}), reason::kNoRoad, "no other path lies ahead"));
  // Facing back, what is ahead of the branch runs the other way.
  EXPECT_TRUE(FailsWith(rejoin_from({15, 0, 60}, -kLook), reason::kNoRoad));

  EXPECT_TRUE(FailsWith(Try({RejoinPath{}}), reason::kInvalidValue, "main path"));
  EXPECT_TRUE(FailsWith(Try({CreatePath{"new"}, RejoinPath{"new"}}), reason::kInvalidValue,
                        "no interfaces"));
}

TEST_F(Branching, ABatchMayNotSearchALongTrackWithoutEnd) {
  Start(Straight(20'000));
  Do(Branch(1));
  for (const Edit& edit : {Edit(Insert({1, 0, 10})), Edit(RejoinPath{kBranch})})
    EXPECT_TRUE(FailsWith(Try(EditBatch(1000, edit)), reason::kLimitExceeded, "in parts"));
}

}  // namespace
}  // namespace trackd
