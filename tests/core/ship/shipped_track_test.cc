#include "core/ship/shipped_track.h"

#include <gtest/gtest.h>

#include "core/formats/track_file.h"
#include "core/world/exact_ground.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// No field has its default.
Workspace WorkspaceWithEverything() {
  Workspace workspace{SquareTrack()};
  Track& track = workspace.track;
  AddPath(track,
          {.name = "Boxengasse \u00FC",
           .speed_limit_mps = 20,
           .ai_avoid = true,
           .two_way = true,
           .from = InterfaceId{1},
           .rejoin = InterfaceId{2},
           .from_switched = true,
           .rejoin_switched = true},
          {{-20, 0, 50}});
  Alter(track, 2, [](Interface& iface) {
    iface.radius_m = 3;
    iface.hidden = true;
    iface.attributes = Attributes(Attributes::Map{{"corner", "one"}});
    iface.SetEdges({Edge{1, 0.8, 2, 0.4}, Edge{0.5, 0.7, 3, 0.3}});
    iface.WriteNode(3) = {
        3, 0.25, 12, true, true, true, Attributes(Attributes::Map{{"apex", "late"}})};
  });
  track.WriteZones(std::array{Zone{track.NewZoneId(), "wet", Zone::Kind::kSurface, InterfaceId{2},
                                   InterfaceId{3}, 0.1, 0.9, 0.6, "water"}});
  track.SetPose({{1, 2, 3}, AboutAxis(kUp, 0.3)});
  track.SetWeatherGrip(0.9);
  workspace.settings = {
      4, {3}, {"default", "water"}, {0, 1, 0}, {0, 0, 1, 0.5}, 2, {"ros", {5000, 6000, 0}, true}};
  Vehicle curves = Must(FindVehicle("kart"));
  curves.engine_curve = Shared(EngineCurve{{0, 30}, {5, 2}});
  curves.tyre_curve = Shared(TyreCurve{{0, 30}, {9, 10}, {11, 12}});
  Vehicle table = Must(FindVehicle("gt"));
  table.grip_table = Shared(
      GripTable{{10, 50}, {5, 20}, {4, 5, 1, 2}, {6, 16, 8, 18}, {7, 17, 9, 19}, {2, 2, 1, 1.5}});
  workspace.vehicles = {{"curves", curves}, {"table", table}};
  return workspace;
}

World SmallGround() {
  Mesh mesh;
  AddGrid(mesh, "ground", {0, 0, 0}, 2);
  return WorldOf({mesh});
}

TEST(ShippedTrack, KeepsEveryField) {
  const Workspace workspace = WorkspaceWithEverything();
  const std::string file = WriteShippedTrack(workspace);
  const ShippedTrack read = Must(ReadShippedTrack(file));
  EXPECT_TRUE(read.workspace == workspace);
  EXPECT_EQ(read.ground, nullptr);
  EXPECT_TRUE(WriteShippedTrack(read.workspace) == file);
}

// Games keep the files that they have shipped. If this fails, the layout or the checksum has
// changed: raise kShippedVersion, and keep reading this one.
TEST(ShippedTrack, VersionOneKeepsItsBytes) {
  Workspace workspace;
  workspace.settings = {1, {1}, {"default"}, {}, {}, 0};
  workspace.vehicles["v"] = {1, 2, 3, 4, 5, 0.5, 6, 7, 8};
  Track& track = workspace.track;
  const PathId path = track.NewPathId();
  track.PutPath({.id = path, .name = "main"});
  track.Insert(path, kNoInterface,
               {.id = track.NewInterfaceId(), .position = {1, 2, 3}, .nodes = {{}}});
  const PatchSource ground = [](absl::FunctionRef<void(const GroundPatch&)> take) {
    take({0, {}, {{0, 0, 0}, {0, 0, 1}, {1, 0, 0}}, {{0, 1, 2}}});
  };
  const std::string file = WriteShippedTrack(workspace, ground);
  std::uint64_t checksum = 0;
  std::memcpy(&checksum, &file[file.size() - sizeof(checksum)], sizeof(checksum));
  EXPECT_EQ(file.size(), 727);
  EXPECT_EQ(checksum, 7115585000226135910U);
}

TEST(ShippedTrack, RefusesEveryChangedByteAndEveryCut) {
  const std::string file = WriteShippedTrack(WorkspaceWithEverything(), PatchesOf(SmallGround()));
  for (size_t at = 0; at < file.size(); ++at) {
    std::string changed = file;
    changed[at] ^= 0x10;
    ASSERT_TRUE(FailsWith(ReadShippedTrack(changed), reason::kBadFile)) << at;
    ASSERT_TRUE(FailsWith(ReadShippedTrack(file.substr(0, at)), reason::kBadFile)) << at;
  }
  EXPECT_TRUE(FailsWith(ReadShippedTrack(file + "\n"), reason::kBadFile, "after its end"));
  std::string as_text = file;
  as_text.erase(as_text.find('\r'), 1);
  EXPECT_TRUE(FailsWith(ReadShippedTrack(as_text), reason::kBadFile, "line ends"));
}

TEST(ShippedTrack, WhatGetsPastTheChecksumIsRefusedOrValid) {
  const std::string file = WriteShippedTrack(WorkspaceWithEverything(), PatchesOf(SmallGround()));
  int refused = 0;
  for (size_t at = 0; at < file.size(); ++at) {
    for (const char byte : {'\0', '\x7F', '\xFF'}) {
      std::string changed = file;
      changed[at] = byte;
      ResealShippedTrack(changed);
      const absl::StatusOr<ShippedTrack> read = ReadShippedTrack(changed);
      if (read.ok()) {
        const Road road(read->workspace.track);
        ASSERT_EQ(road.sections().size(), 5) << at;
        if (read->ground != nullptr) read->ground->Snap({1, 0, 1}, {});
      } else {
        ASSERT_TRUE(FailsWith(read, reason::kBadFile)) << at;
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(ShippedTrack, HoldsTheGroundNearTheRoadAndNoOther) {
  Mesh mesh;
  AddGrid(mesh, "ground", {-100, 0, -100}, 200, [](double x, double z) { return x * z / 900; });
  const World world = WorldOf({mesh});
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 10}, {0, 0, 20}});
  track.SetPose({{20, 0, 0}});
  const ShippedTrack read = Must(ReadShippedTrack(WriteShippedTrack({track}, PatchesOf(world))));
  // The walls are at x = 15 and x = 25.
  for (const Vec3& inside : {Vec3{-14.9, 0, 5}, Vec3{54.9, 0, 49.9}, Vec3{20, 0, -29.9}})
    EXPECT_EQ(read.ground->Snap(inside, {})->position,
              ExactGround(world).Snap(inside, {})->position);
  EXPECT_FALSE(read.ground->Snap({-18, 0, 5}, {}));

  // With none of it near, the grid still finds no ground, as on the server.
  track.SetPose({{2000, 0, 0}});
  EXPECT_FALSE(
      Must(ReadShippedTrack(WriteShippedTrack({track}, PatchesOf(world)))).ground->empty());
}

TEST(ShippedTrack, IsAFormatThatAnImportDetects) {
  Workspace workspace = WorkspaceWithEverything();
  const std::string file = Must(ExportTrack(workspace, {kShipFormat})).bytes;
  const ImportedTrack imported = Must(ImportTrack(file, {}));
  EXPECT_EQ(imported.format, kShipFormat);
  EXPECT_TRUE(imported.edit.track == workspace.track);
  EXPECT_TRUE(imported.edit.vehicles == workspace.vehicles);
  EXPECT_TRUE(imported.placement == workspace.settings.placement);
  EXPECT_TRUE(FailsWith(ImportTrack(file, {.max_interfaces = 4}), reason::kLimitExceeded));
  EXPECT_TRUE(FailsWith(ImportTrack(file, {.frame = "ros"}), reason::kInvalidValue, "frame"));

  workspace.meshes["ground"] = {};
  EXPECT_TRUE(FailsWith(ExportTrack(workspace, {kShipFormat}), reason::kInvalidValue, "meshes"));
}

}  // namespace
}  // namespace trackd
