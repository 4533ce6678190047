// Zones, the weather and edges, through each kind of edit and undo.
#include "core/track/edit/track_manager.h"
#include "core/track/history/change_summary.h"
#include "core/track/model/zone_rules.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

Edit ZoneFromTo(std::uint64_t first, std::uint64_t last, ZonePatch fields = {}) {
  fields.first = InterfaceId{first};
  fields.last = InterfaceId{last};
  return CreateZone{std::move(fields)};
}

Edit DeletionOf(std::uint64_t iface) { return DeleteInterface{InterfaceId{iface}}; }

Edit LeftKerb(std::uint64_t first, std::uint64_t last, double kerb_m) {
  return UpdateInterfaces{{.first = InterfaceId{first}, .last = InterfaceId{last}},
                          {.edges = {EdgePatch{.kerb_m = kerb_m}}}};
}

// Interface n is at z = 10 (n - 1).
Track EvenStraight(int count) {
  std::vector<Vec3> points(count);
  for (int i = 0; i < count; ++i) points[i].z = 10.0 * i;
  return OpenTrack(points);
}

class Zones : public testing::Test {
 protected:
  void Start(Track track) { manager = {{std::move(track)}, 0, {}}; }
  void StartLoop() { Start(BankedCircle(12, 100, 0)); }

  absl::StatusOr<Commit> Try(const EditBatch& batch) { return manager.Apply(batch, World()); }
  Commit Do(const EditBatch& batch) {
    Commit commit = Must(Try(batch));
    Must(track().Check());
    return commit;
  }
  // Returns the fields that were skipped.
  std::string Undo(const Commit& commit) {
    std::string fields;
    const Commit undo = Do({Revert{commit.change, commit.inverse}});
    for (const Skipped& one : undo.results[0].skipped)
      fields += one.field.empty() ? fmt::format("{} ", Number(one.iface)) : one.field + " ";
    return fields;
  }

  const Track& track() const { return manager.workspace().track; }
  const Interface& At(std::uint64_t id) const {
    return Must(track().GetLink(InterfaceId{id}))->iface;
  }
  const Zone& First() const { return *Must(track().GetZone(ZoneId{1})); }

  // Each as ID:FIRST-LAST.
  std::string Listed() const {
    std::string text;
    for (const Zone& zone : track().zones())
      text += fmt::format("{}:{}-{} ", Number(zone.id), Number(zone.first), Number(zone.last));
    return text;
  }

  TrackManager manager{{EvenStraight(12)}, 0, {}};
};

TEST_F(Zones, BadValuesAreRefusedByName) {
  const auto refuses = [&](const Edit& edit, const char* words) {
    return FailsWith(Try({edit}), reason::kInvalidValue, words);
  };
  EXPECT_TRUE(refuses(ZoneFromTo(2, 4, {.grip = 0}), "grip is 0"));
  EXPECT_TRUE(refuses(ZoneFromTo(2, 4, {.from_t = 0.6, .to_t = 0.4}), "must be above from_t"));
  EXPECT_TRUE(refuses(ZoneFromTo(4, 2), "its last interface, 2, comes before its first, 4"));
  EXPECT_TRUE(
      refuses(ZoneFromTo(2, 4, {.kind = Zone::Kind::kJump, .grip = 0.5}), "only a surface"));
  EXPECT_TRUE(refuses(ZoneFromTo(4, 4), "covers no road"));
  EXPECT_TRUE(refuses(SetWeather{std::nan("")}, "the weather's grip"));
  EXPECT_TRUE(FailsWith(Try({ZoneFromTo(2, 99)}), reason::kUnknownInterface, "99"));
  EXPECT_TRUE(FailsWith(Try({ZoneFromTo(2, 4), DeleteZone{ZoneId{1}}, DeleteZone{ZoneId{1}}}),
                        reason::kUnknownZone, "edits[2]"));
}

TEST_F(Zones, AnEndThatIsDeletedMovesToTheNeighbourThatChangesTheZoneLeast) {
  Do({ZoneFromTo(4, 7), ZoneFromTo(7, 8), ZoneFromTo(1, 2)});
  // Each had half of the joined step, so both keep it, and no dry gap opens between them.
  const Commit between = Do({DeletionOf(7)});
  EXPECT_EQ(Listed(), "1:4-8 2:6-8 3:1-2 ");
  EXPECT_EQ(Undo(between), "");
  EXPECT_EQ(Listed(), "1:4-7 2:7-8 3:1-2 ");
  Do({DeletionOf(1)});  // The road of zone 3 is gone.
  EXPECT_EQ(Listed(), "1:4-7 2:7-8 ");
  Do({DeletionOf(3), DeletionOf(4)});  // Zone 1 had 10 m of the 30 m from 2 to 5.
  EXPECT_EQ(Listed(), "1:5-7 2:7-8 ");
  Do({DeletePath{PathId{1}}});
  EXPECT_EQ(Listed(), "");
}

TEST_F(Zones, OpeningALoopCutsThoseThatCrossItsStartLine) {
  StartLoop();
  Do({ZoneFromTo(10, 3), ZoneFromTo(12, 1), ZoneFromTo(5, 5), ZoneFromTo(12, 2), ZoneFromTo(2, 6)});
  const std::string closed = Listed();
  const Commit opening = Do({UpdatePath{PathId{1}, {.closed = false}}});
  EXPECT_EQ(Listed(), "1:10-12 3:1-12 4:1-2 5:2-6 6:1-3 ");
  EXPECT_EQ(Undo(opening), "");
  EXPECT_EQ(Listed(), closed);

  Start(EvenStraight(12));
  const Commit closing = Do({UpdatePath{PathId{1}, {.closed = true}}});
  Do({ZoneFromTo(10, 3)});
  Undo(closing);
  EXPECT_EQ(Listed(), "1:10-12 2:1-3 ");
}

TEST_F(Zones, ResamplingAndSimplifyingKeepTheEndsOfZonesAndKerbs) {
  Do({ZoneFromTo(3, 5), LeftKerb(8, 10, 1.5)});
  Do({ResampleInterfaces{.spacing_m = 3}});
  EXPECT_EQ(Listed(), "1:3-5 ");
  // The kerb tapers from nothing at z = 60 to its whole width at 70, and back from 90 to 100.
  track().ForEachIn(track().paths().at(PathId{1}), [&](const Link& link) {
    const double z = link.iface.position.z;
    EXPECT_NEAR(link.iface.edges()[0].kerb_m,
                1.5 * std::clamp((20 - std::abs(z - 80)) / 10, 0.0, 1.0), 1e-9);
  });

  Start(EvenStraight(12));
  Do({ZoneFromTo(2, 4), LeftKerb(6, 12, 1), LeftKerb(9, 9, 1.6)});
  Do({SimplifyInterfaces{.tolerance_m = 0.1}});
  std::string ids;
  track().ForEachIn(track().paths().at(PathId{1}),
                    [&](const Link& link) { ids += fmt::format("{} ", Number(link.iface.id)); });
  EXPECT_EQ(ids, "1 2 4 5 6 8 9 10 12 ");
}

TEST_F(Zones, EdgesAreInheritedSmoothedScaledAndSwapped) {
  Do({LeftKerb(3, 12, 1), LeftKerb(7, 7, 2), UpdateNode{InterfaceId{12}, 0, {.t = -0.1}}});
  Do({CreateInterface{}, CreateInterface{.place = CreateInterface::After{InterfaceId{2}}}});
  EXPECT_EQ(At(13).edges()[0].kerb_m, 1);
  EXPECT_EQ(At(13).nodes[0].t, -0.1);
  EXPECT_EQ(At(14).edges()[0].kerb_m, 0.5);
  Do({SmoothInterfaces{.length_m = 80}});
  EXPECT_EQ(At(2).edges()[0].kerb_m, 0);
  EXPECT_LT(At(7).edges()[0].kerb_m, 1.6);
  EXPECT_GT(At(8).edges()[0].kerb_m, 1.1);
  Do({TransformInterfaces{.scale = 2}});
  EXPECT_EQ(At(13).edges()[0].kerb_m, 2);
  const Vec3 node = At(13).PointAt(At(13).nodes[0].t);
  Do({ReversePaths{}});
  EXPECT_TRUE(At(13).edges() == (Edges{Edge{}, Edge{.kerb_m = 2}}));
  EXPECT_TRUE(Near(At(13).PointAt(At(13).nodes[0].t), node));
}

TEST_F(Zones, ANodeStaysOnWhatIsLeftOfItsKerb) {
  constexpr InterfaceId kOne{3};
  EXPECT_TRUE(FailsWith(Try({UpdateNode{kOne, 0, {.t = -0.1}}}), reason::kInvalidValue, "t is"));
  const Commit kerb = Do({LeftKerb(3, 3, 2)});
  Do({UpdateNode{kOne, 0, {.t = -0.2}}});
  Do({AddNode{InterfaceId{4}}});
  EXPECT_EQ(At(4).nodes[1].t, 0);
  const Commit wider = Do({UpdateInterface{kOne, {.width_m = 20}}});
  EXPECT_EQ(At(3).nodes[0].t, -0.1);  // 2 m of 20.
  EXPECT_EQ(Undo(wider), "");
  EXPECT_EQ(At(3).nodes[0].t, -0.2);
  EXPECT_EQ(Undo(kerb), "");
  EXPECT_EQ(At(3).nodes[0].t, 0);
}

TEST_F(Zones, AnImportGetsNewIdsAndKeepsTheWeatherUnlessItHasItsOwn) {
  Do({ZoneFromTo(2, 4), ZoneFromTo(5, 6), DeleteZone{ZoneId{1}}, SetWeather{0.7}});
  const Track file = track();
  const Commit import = Do({ReplaceTrack{file}});
  EXPECT_EQ(Listed(), "4:17-18 ");
  EXPECT_EQ(track().weather_grip(), 0.7);
  Do({UpdateZone{ZoneId{4}, {.grip = 0.5}}});
  EXPECT_EQ(Undo(import), "paths ");  // It would lose the zone that someone has worked on.
  EXPECT_EQ(Listed(), "4:17-18 ");
  Do({ReplaceTrack{.track = file, .named_ids = file.next_ids(), .weather_grip = 1.1}});
  EXPECT_EQ(Listed(), "2:5-6 ");
  EXPECT_EQ(track().weather_grip(), 1.1);
  EXPECT_EQ(Do({ZoneFromTo(1, 2)}).results[0].zone, ZoneId{5});
}

TEST_F(Zones, UndoMergesFieldByFieldAndSaysWhatItSkipped) {
  Vehicle car = *FindVehicle("gt");
  const auto curve = [](double drive_mps2) {
    return Shared(EngineCurve{{0, 50}, {drive_mps2, 1}});
  };
  Do({ZoneFromTo(2, 4), PutVehicle{"car"}});
  const Commit mine =
      Do({UpdateZone{ZoneId{1}, {.name = "wet", .to_t = 0.5, .grip = 0.6}}, SetWeather{0.8},
          UpdateInterface{InterfaceId{2}, {.edges = {EdgePatch{.kerb_m = 1, .runoff_m = 5}}}},
          PutVehicle{.name = "car", .engine_curve = curve(5)}, ZoneFromTo(6, 7)});
  EXPECT_EQ(Summarise(mine.change, mine.inverse),
            "changed left_edge of interface 2; created zone 2; changed name, to_t, grip of zone 1; "
            "set the weather's grip to 0.8; set vehicle car");
  Do({UpdateZone{ZoneId{1}, {.last = InterfaceId{5}, .grip = 0.3}}, SetWeather{0.9},
      LeftKerb(2, 2, 3), PutVehicle{.name = "car", .fields = {std::nullopt, 20}}});
  EXPECT_EQ(Undo(mine), "weather_grip left_edge.kerb_m zones.1.grip ");
  EXPECT_TRUE(
      First() ==
      (Zone{.id = ZoneId{1}, .first = InterfaceId{2}, .last = InterfaceId{5}, .grip = 0.3}));
  EXPECT_EQ(Listed(), "1:2-5 ");
  EXPECT_TRUE(At(2).edges()[0] == Edge{.kerb_m = 3});
  car.lateral_grip_mps2 = 20;
  EXPECT_TRUE(manager.workspace().vehicles.at("car") == car);
}

TEST_F(Zones, UndoKeepsTheInterfacesThatAnotherZoneHasBeenLaidOn) {
  const Commit mine = Do({CreateInterface{}, CreateInterface{}});
  Do({ZoneFromTo(11, 13)});
  EXPECT_EQ(Undo(mine), "13 ");
  EXPECT_EQ(track().interfaces().size(), 13U);
}

// On a loop, the same two ids in the old order would name all the rest of the lap.
TEST_F(Zones, UndoFindsTheSameRoadAfterSomeoneHasReversedIt) {
  StartLoop();
  Do({ZoneFromTo(3, 5, {.to_t = 0.25})});
  const Commit narrowing = Do({UpdateZone{ZoneId{1}, {.to_t = 0.125}}, LeftKerb(3, 3, 1)});
  const Commit deletion = Do({DeleteZone{ZoneId{1}}});
  const Commit reversal = Do({ReversePaths{}});
  EXPECT_EQ(Undo(deletion), "");
  EXPECT_EQ(Listed(), "1:5-3 ");
  EXPECT_EQ(First().from_t, 0.875);
  EXPECT_EQ(Undo(narrowing), "");
  EXPECT_EQ(First().from_t, 0.75);
  EXPECT_FALSE(At(3).stored_edges);
  Do({LeftKerb(8, 8, 2)});
  EXPECT_EQ(Undo(reversal), "");
  EXPECT_EQ(Listed(), "1:3-5 ");
  EXPECT_EQ(First().to_t, 0.25);
  EXPECT_EQ(At(8).edges()[1].kerb_m, 2);
}

TEST_F(Zones, ADeletedZoneReturnsToItsRoadAfterSomeoneHasResampledIt) {
  Do({ZoneFromTo(4, 7)});
  const Commit deletion = Do({DeleteZone{ZoneId{1}}});
  Do({ResampleInterfaces{.spacing_m = 3}});
  const Commit again = Do({Revert{deletion.change, deletion.inverse}});
  EXPECT_NEAR(At(Number(First().first)).position.z, 30, 1.5);
  EXPECT_NEAR(At(Number(First().last)).position.z, 60, 1.5);
  Undo(again);
  Do({TransformInterfaces{.translation = {500, 0, 0}}});
  EXPECT_EQ(Undo(deletion), "zones.1 ");
}

TEST_F(Zones, ADamagedChangeIsFound) {
  Do({ZoneFromTo(2, 4), ZoneFromTo(5, 6)});
  const auto after = [&](const TrackChange& change) {
    Track damaged = track();
    damaged.Apply(change);
    return std::string(damaged.Check().message());
  };
  Zone backwards = First();
  std::swap(backwards.first, backwards.last);
  Zone unborn = First();
  unborn.id = ZoneId{3};
  EXPECT_TRUE(Has(after({.zones = {backwards}}), "comes before"));
  EXPECT_TRUE(Has(after({.zones = {unborn}}), "zone 3 was never created"));
  EXPECT_TRUE(Has(after({.zones = {track().zones()[1], First()}}), "out of order"));
  EXPECT_TRUE(Has(after({.weather_grip = 0}), "the weather's grip"));
  Track cut = track();
  cut.Erase(InterfaceId{4});
  EXPECT_TRUE(Has(after(cut.ChangeFrom(track())), "zone 1: interface 4 does not exist"));
}

TEST_F(Zones, TooManyOnOneStepAreRefusedWithThePlace) {
  StartLoop();
  EditBatch batch(kMaxZonesOnStep - 1, ZoneFromTo(11, 3));
  batch.insert(batch.end(), {ZoneFromTo(2, 2), ZoneFromTo(3, 11)});
  Do(batch);
  EXPECT_TRUE(FailsWith(Try({ZoneFromTo(2, 5)}), reason::kLimitExceeded,
                        "101 zones would lie on the step after interface 2"));
}

// Each zone is 500 steps long. Walking each, or copying all for each, would be refused as too
// much work.
TEST_F(Zones, OneBatchMakesAndMovesAsManyAsATrackMayHave) {
  Start(EvenStraight(50'501));
  EditBatch batch;
  for (size_t i = 0; i < kMaxZones; ++i) batch.push_back(ZoneFromTo(2 + 5 * i, 502 + 5 * i));
  Do(batch);
  EXPECT_TRUE(FailsWith(Try({ZoneFromTo(1, 2)}), reason::kLimitExceeded, "10001 zones"));
  batch.clear();
  for (size_t i = 0; i < kMaxZones; ++i)
    batch.insert(batch.end(), {DeletionOf(2 + 5 * i), DeleteZone{ZoneId{i + 1}}});
  EXPECT_EQ(Undo(Do(batch)), "");
  EXPECT_EQ(track().zones().size(), kMaxZones);
}

TEST_F(Zones, TheTablesOfAllVehiclesFitInOneMessage) {
  // 2,000 numbers each, so 175 vehicles reach the limit of 350,000.
  EngineCurve curve;
  for (int i = 0; i < 1000; ++i) {
    curve.speed_mps.push_back(0.1 * i);
    curve.drive_mps2.push_back(5);
  }
  EditBatch batch = {PutVehicle{.name = "car", .engine_curve = Shared(curve)}};
  for (int i = 1; i < 175; ++i) batch.emplace_back(PutVehicle{fmt::format("car{}", i), "car"});
  Do(batch);
  EXPECT_TRUE(
      FailsWith(Try({PutVehicle{"more", "car"}}), reason::kLimitExceeded, "352000 numbers"));
}

}  // namespace
}  // namespace trackd
