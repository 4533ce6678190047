#include "core/track/edit/track_manager.h"
#include "core/track/history/change_summary.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr InterfaceId k1{1};
constexpr InterfaceId k2{2};
constexpr InterfaceId k3{3};

class Reverting : public testing::Test {
 protected:
  Commit Do(const EditBatch& batch) { return Must(manager.Apply(batch, World())); }
  std::vector<Skipped> Undo(const Commit& commit) {
    return Do({Revert{commit.change, commit.inverse}}).results[0].skipped;
  }
  const Track& track() const { return manager.workspace().track; }
  const Interface& At(InterfaceId id) const { return Must(track().GetLink(id))->iface; }

  std::string Order() const {
    std::string ids;
    track().ForEachIn(track().paths().begin()->second,
                      [&](const Link& link) { ids += std::to_string(Number(link.iface.id)); });
    return ids;
  }

  TrackManager manager{
      {OpenTrack({{0, 0, 0}, {0, 0, 10}, {0, 0, 20}, {0, 0, 30}, {0, 0, 40}})}, 0, {}};
};

TEST_F(Reverting, SparesAndReportsEachFieldThatHasChangedSince) {
  const Commit mine = Do(
      {UpdateInterface{k2, {.width_m = 4, .radius_m = 1.0, .attributes = {{"a", "1"}, {"b", "1"}}}},
       UpdateNode{k2, 0, {.t = 0.1, .max_speed_mps = 9.0}},
       UpdateSettings{.spacing_m = 3, .gizmo_mask = 1}});
  Do({UpdateInterface{k2, {.width_m = 5, .hidden = true, .attributes = {{"b", "2"}}}},
      UpdateNode{k2, 0, {.t = 0.2}}, AddNode{k2}, UpdateSettings{.spacing_m = 4}});
  const std::vector<Skipped> expected = {{k2, {}, "width_m"},
                                         {k2, {}, "attributes.b"},
                                         {k2, {}, "nodes.0.t"},
                                         {{}, {}, "settings.spacing_m"}};
  EXPECT_TRUE(Undo(mine) == expected);
  EXPECT_TRUE(At(k2) == (Interface{k2,
                                   {0, 0, 10},
                                   {},
                                   5,
                                   {},
                                   {{0, 0.2}, {1}},
                                   true,
                                   Attributes(Attributes::Map{{"b", "2"}})}));
  EXPECT_EQ(manager.workspace().settings.gizmo_mask, kAllGizmos);
}

TEST_F(Reverting, ADeletedInterfaceReturnsToItsPlaceEvenIfItsNeighboursHaveGone) {
  const Commit mine = Do({DeleteInterface{k3}});
  const Commit theirs = Do({DeleteInterface{k2}, DeleteInterface{InterfaceId{4}}});
  EXPECT_TRUE(Undo(mine).empty());
  EXPECT_EQ(Order(), "135");
  Undo(theirs);
  EXPECT_EQ(At(k2).position.z, 10);
  EXPECT_EQ(Order(), "12345");
}

TEST_F(Reverting, WhatOthersHaveChangedOrBuiltUponIsNotDeleted) {
  const Commit mine = Do({CreateInterface{}, CreateInterface{}, CreateInterface{}});
  Do({UpdateInterface{InterfaceId{6}, {.width_m = 3}},
      CreatePath{.fields = {.from = InterfaceId{8}}}});
  EXPECT_TRUE(Undo(mine) == (std::vector<Skipped>{{InterfaceId{6}}, {InterfaceId{8}}}));
  EXPECT_EQ(Order(), "1234568");
  EXPECT_EQ(Do({CreateInterface{}}).results[0].iface, InterfaceId{9});
}

TEST_F(Reverting, AnImportThatReorderedGoesBackWholeOrSaysThatItCannot) {
  Track reordered = track();
  reordered.Erase(k1);
  reordered.Insert(PathId{1}, k3, At(k1));
  const Commit import = Do({ReplaceTrack{reordered, reordered.next_ids()}});
  EXPECT_EQ(Order(), "23145");
  Do({UpdateInterface{k1, {.width_m = 3}}});
  EXPECT_TRUE(Undo(import).empty());
  EXPECT_EQ(Order(), "12345");
  EXPECT_EQ(At(k1).width_m, 3);
  const Commit again = Do({ReplaceTrack{reordered, reordered.next_ids()}});
  Do({CreateInterface{.place = CreateInterface::After{k3}}});
  EXPECT_TRUE(Undo(again) == (std::vector<Skipped>{{.field = "paths"}}));
  EXPECT_EQ(Order(), "236145");
}

TEST_F(Reverting, AnImportThatSomeoneHasWorkedOnStaysWhole) {
  const Commit import = Do({ReplaceTrack{SquareTrack()}});
  Do({UpdateInterface{InterfaceId{7}, {.width_m = 3}}});
  EXPECT_TRUE(Undo(import) == (std::vector<Skipped>{{.field = "paths"}}));
  EXPECT_EQ(Order(), "6789");
}

TEST_F(Reverting, AnExpectedRevisionOfAnInterfaceIgnoresItsNeighbours) {
  const Commit commit = Do({UpdateInterface{k1, {.width_m = 3}}, DeleteInterface{k2}});
  EXPECT_EQ(Summarise(commit.change, commit.inverse),
            "changed width_m of interface 1; deleted interface 2");
  const EditBatch batch = {UpdateInterface{k3, {.width_m = 7}}};
  EXPECT_TRUE(FailsWith(manager.Apply(batch, World(), {.interfaces = {{k1, 0}}}), reason::kConflict,
                        "changed in revision 1"));
  EXPECT_TRUE(FailsWith(manager.Apply(batch, World(), {.interfaces = {{k2, 1}}}), reason::kConflict,
                        "no longer exists"));
  Must(manager.Apply(batch, World(), {.revision = 1, .interfaces = {{k1, 1}, {k3, 0}}}));
}

}  // namespace
}  // namespace trackd
