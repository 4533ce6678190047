#include "core/track/edit/track_manager.h"

#include "core/track/model/layout.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using After = CreateInterface::After;
using AtEndOf = CreateInterface::AtEndOf;

class Editing : public testing::Test {
 protected:
  void Start(Track track, TrackLimits limits = {}) {
    manager = TrackManager({.track = std::move(track)}, 0, limits);
  }
  EditResult Do(Edit edit) { return Must(manager.Apply({std::move(edit)}, world)).results[0]; }
  const Track& track() const { return manager.workspace().track; }
  const Interface& At(InterfaceId id) const { return Must(track().GetLink(id))->iface; }
  const Interface& Make(CreateInterface edit) { return At(Do(std::move(edit)).iface); }

  // The batch must fail in this way, and leave no trace.
  void ExpectRefused(const EditBatch& batch, const Reason& reason, std::string_view words) {
    const TrackManager before = manager;
    EXPECT_TRUE(FailsWith(manager.Apply(batch, world), reason, words));
    EXPECT_TRUE(manager.workspace() == before.workspace());
    EXPECT_EQ(manager.revision(), before.revision());
  }

  static constexpr InterfaceId kFirst{1};
  static constexpr InterfaceId kSecond{2};
  TrackManager manager{{.track = SquareTrack()}, 0, {}};
  World world;
};

TEST_F(Editing, AppendsBySpacingAndInheritsShapeButNotSpeeds) {
  Start({});
  Do(CreateInterface{.fields = {.position = Vec3{1, 2, 3},
                                .rotation = LookAlong(kRight),
                                .width_m = 7,
                                .radius_m = 2.5,
                                .attributes = {{"k", "v"}}}});
  Do(AddNode{kFirst, {.t = 0.2, .max_speed_mps = 30.0}});
  Do(UpdateSettings{.spacing_m = 4});
  const Interface made = Make({});
  EXPECT_TRUE(Near(made.position, {5, 2, 3}));
  EXPECT_TRUE(Near(made.PointAt(0), {5, 2, 6.5}));
  EXPECT_EQ(made.radius_m, 2.5);
  ASSERT_EQ(made.nodes.size(), 1U);
  EXPECT_EQ(made.nodes[0], (Node{.t = 0.2}));
  EXPECT_TRUE(made.attributes.map().empty());
  EXPECT_TRUE(Near(Make({.spacing_m = 20}).position, {25, 2, 3}));
  EXPECT_TRUE(Near(Make({.fields = {.position = Vec3{25, 9, -7}}}).look(), {0, 0, -1}));
}

TEST_F(Editing, InsertsHalfwayEvenAcrossTheStartLine) {
  const Interface first = Make({.place = After{kFirst}});
  EXPECT_TRUE(Near(first.position, {0, 0, 50}));
  EXPECT_TRUE(Near(first.look(), kLook));
  EXPECT_TRUE(Near(Make({.place = After{InterfaceId{4}}}).position, {50, 0, 0}));
  EXPECT_DOUBLE_EQ(Layout(track()).paths()[0].length_m, 400);
}

TEST_F(Editing, AligningFacesEachInterfaceBetweenItsSteps) {
  Start({});
  for (const Vec3& at : {Vec3{0, 0, 0}, Vec3{100, 0, 0}, Vec3{100, 0, 30}})
    Do(CreateInterface{.fields = {.position = at}});
  Do(AlignInterfaces{});
  EXPECT_TRUE(Near(At(kFirst).look(), kRight));
  EXPECT_TRUE(Near(At(kSecond).look(), DirectionOr({1, 0, 1}, {})));
}

TEST_F(Editing, AnOpenRoadIsNotClosedByForce) {
  Start(OpenTrack({{0, 0, 0}, {0, 0, 100}, {100, 0, 100}}));
  EXPECT_DOUBLE_EQ(Layout(track()).paths()[0].length_m, 200);
  Do(UpdatePath{kNoPath, {.closed = true}});
  EXPECT_NEAR(Layout(track()).paths()[0].length_m, 200 + std::hypot(100, 100), 1e-9);
}

TEST_F(Editing, TheDefaultRadiusIsHalfTheLongerStep) {
  const Layout layout(OpenTrack({{0, 0, 0}, {0, 0, 10}, {0, 0, 40}}));
  EXPECT_EQ(layout.RadiusM(0), 5);
  EXPECT_EQ(layout.RadiusM(1), 15);
  EXPECT_EQ(layout.TrackDistanceM(2), 30);
}

TEST_F(Editing, NodesTakeTheLowestFreeLineAndCopyTheMatchingOneBefore) {
  Do(UpdateNode{kFirst, 0, {.t = 0.1, .max_speed_mps = 12.0}});
  for (int line = 1; line < 5; ++line) EXPECT_EQ(Do(AddNode{kSecond}).line, line);
  EXPECT_EQ(At(kSecond).nodes[3], (Node{.line = 3, .t = 0.1, .max_speed_mps = 12}));
  ExpectRefused({AddNode{kSecond}}, reason::kNodesFull, "interface 2 already has 5 nodes");
  Do(DeleteNode{kSecond, 0});
  Do(DeleteNode{kSecond, 2});
  EXPECT_EQ(At(kSecond).MatchingNode(0)->line, 1);
  EXPECT_EQ(At(kSecond).MatchingNode(2)->line, 1);
  EXPECT_EQ(At(kSecond).MatchingNode(4)->line, 4);
  EXPECT_EQ(Do(AddNode{kSecond}).line, 0);
}

TEST_F(Editing, ABatchBuildsABranchByTemporaryIds) {
  const Commit commit =
      Must(manager.Apply({CreatePath{"pit", {.from = kFirst, .rejoin = kSecond}},
                          CreateInterface{"in", AtEndOf{"pit"}, {.position = Vec3{-9, 0, 50}}},
                          UpdateInterface{"in", {.width_m = 4}}},
                         world));
  EXPECT_EQ(commit.revision, 1U);
  EXPECT_EQ(At(commit.results[1].iface).width_m, 4);
  EXPECT_EQ(commit.results[1].path, commit.results[0].path);
  ExpectRefused({DeletePath{PathId{1}}}, reason::kPathInUse, "main path");

  Do(DeleteInterface{kFirst});
  EXPECT_EQ(track().paths().at(PathId{2}).path.from, InterfaceId{4});
  Do(DeleteInterface{kSecond});
  EXPECT_EQ(track().paths().at(PathId{2}).path.rejoin, InterfaceId{3});
}

TEST_F(Editing, BadValuesAreNamedAndChangeNothing) {
  const double nan = std::nan("");
  const auto refused = [&](Edit edit, std::string_view words) {
    ExpectRefused({std::move(edit)}, reason::kInvalidValue, words);
  };
  refused(UpdateInterface{kSecond, {.width_m = -2}},
          "interface 2: width_m is -2; it must be positive");
  refused(UpdateInterface{kSecond, {.width_m = nan}}, "width_m is nan");
  refused(UpdateInterface{kSecond, {.position = Vec3{0, kInfinity, 0}}}, "position is (0, inf, 0)");
  refused(CreateInterface{.fields = {.position = Vec3{nan, 0, 2e6}}},
          "position is (nan, 0, 2000000)");
  refused(UpdateInterface{kSecond, {.rotation = Quat{0, 0, 0, 0}}}, "rotation is (0, 0, 0, 0)");
  refused(UpdateInterface{kSecond, {.radius_m = -1.0}}, "radius_m is -1");
  refused(UpdateNode{kSecond, 0, {.t = 1.5}}, "node 0: t is 1.5; it must be from 0 to 1");
  refused(AddNode{kSecond, {.max_speed_mps = kInfinity}}, "max_speed_mps is inf");
  refused(DeleteNode{kSecond, 5}, "line is 5");
  refused(CreateInterface{.spacing_m = 0}, "spacing_m is 0");
  refused(UpdateSettings{.wall_colour = Colour{2, 0, 0}}, "wall_colour");
  refused(SetTrackPose{{.rotation = {nan, 0, 0, 1}}}, "rotation");
  refused(UpdatePath{kNoPath, {.from = kFirst}}, "closed path");
  refused(DeleteInterface{"nobody"}, "temp_id \"nobody\"");
  AttributePatch many;
  for (int i = 0; i <= 100; ++i) many[std::to_string(i)] = "";
  refused(UpdateInterface{kSecond, {.attributes = many}}, "101 keys");

  ExpectRefused({}, reason::kInvalidValue, "at least one edit");
  ExpectRefused({DeleteInterface{kFirst}, DeleteInterface{kFirst}}, reason::kUnknownInterface,
                "edits[1]: interface 1 does not exist");
  ExpectRefused({UpdateNode{kFirst, 3}}, reason::kUnknownNode, "no node on line 3");
  ExpectRefused({DeletePath{PathId{9}}}, reason::kUnknownPath, "path 9");
  ExpectRefused({DeleteMesh{"gone"}}, reason::kUnknownMesh, "gone");
  ExpectRefused({SnapInterfaces{.grounding = {.request = {{"kerb"}}}}}, reason::kUnknownLayer,
                "this session has default");
  Start(SquareTrack(), {.max_interfaces = 4});
  ExpectRefused({CreateInterface{}}, reason::kLimitExceeded, "--max-interfaces is 4");
}

TEST_F(Editing, PlacingAndMovingSnapUnlessToldNotTo) {
  Mesh bank;
  AddGrid(bank, "bank", {-20, 0, -20}, 40, [](double x, double /*z*/) { return 3 + x / 4; });
  world = WorldOf({bank});
  Start({});
  EXPECT_NEAR(Make({.fields = {.position = Vec3{4, 50, 0}}}).position.y, 4, 1e-5);
  EXPECT_EQ(At(kFirst).rotation, Quat{});
  Do(UpdateInterface{kFirst, {.position = Vec3{8, 50, 0}}, {.enabled = false}});
  Do(UpdateInterface{kFirst, {.width_m = 8}});
  EXPECT_EQ(At(kFirst).position.y, 50);

  const EditResult far = Do(CreateInterface{.fields = {.position = Vec3{500, 7, 0}}});
  EXPECT_EQ(far.missed, std::vector{far.iface});
  const EditResult all = Do(SnapInterfaces{.grounding = {.walls = true}});
  EXPECT_EQ(all.snapped, 1U);
  EXPECT_EQ(all.missed, far.missed);
  EXPECT_EQ(At(far.iface).position, (Vec3{500, 7, 0}));
  for (const double t : {0.0, 0.5, 1.0})
    EXPECT_NEAR(At(kFirst).PointAt(t).y, 3 + At(kFirst).PointAt(t).x / 4, 1e-4);
  EXPECT_TRUE(Near(At(kFirst).look(), kLook, 1e-5));

  Do(UpdateSettings{.cast_layers = LayerMask::Of(3)});
  EXPECT_EQ(Do(UpdateInterface{kFirst, {.position = Vec3{0, 9, 0}}}).snapped, 0U);
}

TEST_F(Editing, EditsAreInWorldSpaceAndAPoseIsOneSmallCommit) {
  const Pose pose{{1000, 5, 0}, LookAlong(kRight)};
  const Change change = Must(manager.Apply({SetTrackPose{pose}}, world)).change;
  EXPECT_TRUE(change == Change{.track = {.pose = pose}});
  Do(UpdateInterface{kFirst, {.position = Vec3{1010, 5, 0}, .rotation = pose.rotation}});
  EXPECT_TRUE(Near(At(kFirst).position, {0, 0, 10}));
  EXPECT_TRUE(Near(At(kFirst).look(), kLook));
}

TEST_F(Editing, ACommitsSizeFollowsTheChange) {
  Random random(3);
  Start(ClosedTrack(WindingLoop(random, 5000, 20'000)));
  EXPECT_EQ(Must(manager.Apply({UpdateInterface{kSecond, {.width_m = 3}}}, world))
                .change.track.links.size(),
            1U);
  EXPECT_EQ(Must(manager.Apply({CreateInterface{.place = After{kSecond}}}, world))
                .change.track.links.size(),
            2U);
}

TEST_F(Editing, AnImportNeverReusesAnIdThatItsFileDoesNotName) {
  Do(ReplaceTrack{SquareTrack()});
  EXPECT_EQ(track().paths().begin()->first, PathId{2});
  EXPECT_EQ(track().paths().begin()->second.first, InterfaceId{5});
  Do(ReplaceTrack{SquareTrack(), {.path = 2, .iface = 4}});
  EXPECT_EQ(track().paths().begin()->second.first, kFirst);
  EXPECT_EQ(track().paths().begin()->second.last, InterfaceId{9});
  EXPECT_EQ(Do(CreateInterface{}).iface, InterfaceId{10});
}

TEST_F(Editing, LayersRunOutOnlyWhileMeshesUseThem) {
  MeshEntry mesh{.name = "a"};
  for (int i = 1; i < kLayerCount; ++i) mesh.rules.push_back({fmt::format("l{}", i), "*"});
  Do(PutMesh{mesh});
  const PutMesh another{{.name = "b", .rules = {{"road", "*"}}}};
  ExpectRefused({another}, reason::kLimitExceeded, "layer \"road\"");
  Do(DeleteMesh{"a"});
  Do(another);
  EXPECT_EQ(FindLayer(manager.workspace().settings.layer_names, "road"), 1);
}

TEST_F(Editing, AMeshGetsOtherRulesUnderTheChecksOfANewOne) {
  MeshEntry mesh{.name = "a", .content_hash = "hash", .rules = {{"road", "r*"}}};
  Do(PutMesh{mesh});
  mesh.rules = {{"kerb", "k*"}, {"road", "*"}};
  Do(UpdateMesh{"a", mesh.rules});
  EXPECT_EQ(manager.workspace().FindMesh("a"), mesh);
  EXPECT_EQ(FindLayer(manager.workspace().settings.layer_names, "kerb"), 2);

  ExpectRefused({UpdateMesh{"gone"}}, reason::kUnknownMesh, "gone");
  ExpectRefused({UpdateMesh{"a", {{"no good", "*"}}}}, reason::kInvalidValue, "no good");
  ExpectRefused({UpdateMesh{"a", {{"road", ""}}}}, reason::kInvalidValue, "glob");
  UpdateMesh many{"a"};
  for (int i = 0; i < kLayerCount; ++i) many.rules.push_back({fmt::format("l{}", i), "*"});
  ExpectRefused({many}, reason::kLimitExceeded, "l31");
  many.rules.resize(129, {"road", "*"});
  ExpectRefused({many}, reason::kInvalidValue, "129 layer rules");
}

}  // namespace
}  // namespace trackd
