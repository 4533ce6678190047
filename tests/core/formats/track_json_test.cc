#include <numeric>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/formats/track_file.h"
#include "core/track/edit/track_manager.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

Workspace Rich() {
  Random random(4);
  Workspace workspace{RandomTrack(random),
                      {.spacing_m = 0.1,
                       .cast_layers = {5},
                       .layer_names = {"default", "", "road"},
                       .gizmo_mask = 2}};
  workspace.track.SetPose({{1, 2, 3}, Normalized({0.1, 0.2, 0.3, 0.4})});
  workspace.track.Erase(InterfaceId{3});
  workspace.track.PutPath({.id = workspace.track.NewPathId(),
                           .name = "empty \"\xC3\xBC\"",
                           .ai_avoid = true,
                           .two_way = true});
  Alter(workspace.track, 5, [](Interface& iface) {
    iface.hidden = true;
    iface.attributes = Attributes({{"note", "line\nbreak"}, {"a.b", ""}});
    iface.nodes[1] = {4, 1.0 / 3, 0, true, true, true, Attributes(Attributes::Map{{"gear", "3"}})};
  });
  return workspace;
}

Workspace Import(const std::string& text) {
  TrackManager manager;
  Must(manager.Apply({Must(ImportTrack(text, {})).edit}, World()));
  return manager.workspace();
}

TEST(TrackJson, IsLosslessInEveryFrame) {
  for (const Workspace& workspace : {Rich(), Workspace()}) {
    for (const char* frame : {"", "gltf", "godot", "blender", "unreal"}) {
      const std::string text = Must(ExportTrack(workspace, {.frame = frame})).bytes;
      EXPECT_TRUE(Import(text) == workspace) << frame;
      EXPECT_EQ(Must(ExportTrack(Import(text), {.frame = frame})).bytes, text);
    }
  }
}

TEST(TrackJson, HoldsZonesWeatherKerbsAndVehiclesTablesInEveryFrame) {
  Workspace workspace = Rich();
  Track& track = workspace.track;
  Alter(track, 7, [](Interface& iface) {
    iface.SetEdges({Edge{.kerb_m = 1.5, .kerb_grip = 0.8}, Edge{.runoff_m = 9}});
    iface.nodes = {{.t = iface.LeastT()}};
  });
  const std::array<Zone, 2> zones = {
      {{track.NewZoneId(), "wet", Zone::Kind::kSurface, InterfaceId{5}, InterfaceId{9}, 0, 0.4, 0.6,
        "puddle"},
       {track.NewZoneId(), "", Zone::Kind::kJump, InterfaceId{11}, InterfaceId{12}}}};
  track.WriteZones(zones);
  track.SetWeatherGrip(0.8);
  Vehicle curves = Must(FindVehicle("formula"));
  Vehicle grid = curves;
  curves.engine_curve = Shared(EngineCurve{{0, 50}, {5, 1.0 / 3}});
  curves.tyre_curve = Shared(TyreCurve{{0, 60}, {9, 10}, {11, 12}});
  grid.grip_table = Shared(GripTable{{10}, {5, 20}, {1, 2}, {3, 4}, {5, 6}, {1, 2}});
  grid.max_steer_rad = 0;
  workspace.vehicles = {{"curves", curves}, {"formula", grid}};
  for (const char* frame : {"", "gltf", "godot", "blender", "unreal"}) {
    const ReplaceTrack back =
        Must(ImportTrack(Must(ExportTrack(workspace, {.frame = frame})).bytes, {})).edit;
    EXPECT_TRUE(back.track == track) << frame;
    EXPECT_TRUE(back.vehicles == workspace.vehicles) << frame;
    EXPECT_EQ(back.weather_grip, 0.8);
  }
  EXPECT_EQ(Must(ImportTrack(Must(ExportTrack(Rich(), {})).bytes, {})).edit.weather_grip, 1);
}

absl::StatusOr<ImportedTrack> ImportStraightWith(std::string_view members) {
  const char* rest = R"("y":0,"z":0},"rotation":{"x":0,"y":0,"z":0,"w":1},"width_m":9})";
  return ImportTrack(fmt::format(R"({{"format":"trackd-track","version":1,{0},"paths":[)"
                                 R"({{"interfaces":[{{"position":{{"x":0,{1},)"
                                 R"({{"position":{{"x":9,{1}]}}]}})",
                                 members, rest),
                     {});
}

TEST(TrackJson, AVehicleWithAllItsBasicNumbersTakesNothingFromAPreset) {
  const ReplaceTrack edit =
      Must(ImportStraightWith(
               R"("vehicles":[{"name":"rally","skill":0.9},{"name":"formula","top_speed_mps":1,)"
               R"("lateral_grip_mps2":2,"braking_mps2":3,"drive_mps2":4,"power_w_per_kg":5,)"
               R"("drag_per_m":0,"length_m":6,"width_m":7,"wheelbase_m":8,"skill":1}])"))
          .edit;
  EXPECT_TRUE(edit.vehicles.at("formula") == (Vehicle{1, 2, 3, 4, 5, 0, 6, 7, 8, 1}));
  EXPECT_EQ(edit.vehicles.at("rally").max_steer_rad, Must(FindVehicle("rally")).max_steer_rad);
  EXPECT_FALSE(edit.weather_grip);
}

TEST(TrackJson, ABadZoneOrTableIsNamed) {
  for (const auto& [members, words] :
       {std::pair(R"("zones":[{"first_interface_id":1,"last_interface_id":7}])", "zones[0]"),
        {R"("zones":[{"first_interface_id":1,"last_interface_id":2,"grip":0}])", "grip is 0"},
        {R"("zones":[{"kind":"lava"}])", "surface, jump or hole"},
        {R"("zones":[{"id":4,"first_interface_id":1,"last_interface_id":2},)"
         R"({"id":4,"first_interface_id":1,"last_interface_id":2}])",
         "zone 4 is listed twice"},
        {R"("vehicles":[{"name":"a","engine_curve":{"speed_mps":[0,9],"drive_mps2":[3]}}])",
         "vehicles[0]: vehicle a: engine_curve"}})
    EXPECT_TRUE(FailsWith(ImportStraightWith(members), reason::kBadFile, words));
}

TEST(TrackJson, OneChangedInterfaceIsOneChangedLine) {
  Workspace workspace = Rich();
  const std::string before = Must(ExportTrack(workspace, {})).bytes;
  Alter(workspace.track, 9, [](Interface& iface) { iface.position.x += 1; });
  const std::string after = Must(ExportTrack(workspace, {})).bytes;
  const std::vector<std::string> old_lines = absl::StrSplit(before, '\n');
  const std::vector<std::string> new_lines = absl::StrSplit(after, '\n');
  ASSERT_EQ(old_lines.size(), new_lines.size());
  EXPECT_EQ(std::inner_product(old_lines.begin(), old_lines.end(), new_lines.begin(), 0,
                               std::plus(), std::not_equal_to()),
            1);
}

std::string WithInterfaces(std::initializer_list<std::string> fields,
                           std::string_view path_fields = "") {
  std::vector<std::string> interfaces;
  for (const std::string& own : fields) {
    interfaces.push_back(
        R"({"position":{"x":0,"y":0,"z":0},"rotation":{"x":0,"y":0,"z":0,"w":2},)" + own + "}");
  }
  return fmt::format(R"({{"format":"trackd-track","version":1,"paths":[{{{}"interfaces":[{}]}}]}})",
                     path_fields, absl::StrJoin(interfaces, ","));
}

TEST(TrackJson, AFileWrittenByHandNeedsNoIds) {
  const Track track = Import(WithInterfaces({R"("width_m":4)", R"("width_m":5,"id":7)"})).track;
  EXPECT_EQ(track.paths().begin()->second.first, InterfaceId{8});
  EXPECT_EQ(Must(track.GetLink(InterfaceId{7}))->iface.rotation, Quat{});
}

TEST(TrackJson, AFileWithTooMuchIsRefusedBeforeItIsBuilt) {
  const auto with_paths = [](size_t count) {
    return fmt::format(R"({{"format":"trackd-track","version":1,"paths":[{}]}})",
                       absl::StrJoin(std::vector<std::string>(count, "{}"), ","));
  };
  const auto refused = [](const std::string& text, std::string_view words) {
    EXPECT_TRUE(FailsWith(ImportTrack(text, {.max_interfaces = 2}), reason::kLimitExceeded, words));
  };
  refused(with_paths(kMaxPaths + 1), "over 20000 paths");
  refused(with_paths(30 * kMaxPaths), "objects and lists");
  const std::string wide = R"("width_m":4)";
  refused(WithInterfaces({wide, wide, wide}), "over 2 interfaces");
  EXPECT_TRUE(ImportTrack(WithInterfaces({wide, wide}), {.max_interfaces = 2}).ok());
}

TEST(TrackJson, ABadFileIsRefusedWithItsPlaceAndCause) {
  const auto refused = [](const std::string& text, std::string_view words) {
    EXPECT_TRUE(FailsWith(ImportTrack(text, {}), reason::kBadFile, words)) << text;
  };
  refused("{\n\"format\": ", "line 2");
  refused(R"({"name":"other"})", "not a track");
  refused(R"({"format":"trackd-track","version":2,"paths":[]})", "version is 2");
  refused("{\"a\":" + std::string(100'000, '['), "nests");
  refused(WithInterfaces({R"("width_m":"4")"}),
          "paths[0].interfaces[0]: width_m is \"4\"; it must be a number");
  refused(WithInterfaces({R"("width_m":4,"radius":2)"}), "key \"radius\" is unknown");
  refused(WithInterfaces({R"("width_m":1e999)"}), "overflow");
  refused(WithInterfaces({R"("width_m":-4)"}), "width_m is -4");
  refused(WithInterfaces({R"("width_m":4,"nodes":[{"line":1,"t":0},{"line":1,"t":1}])"}),
          "two nodes on line 1");
  refused(WithInterfaces({R"("width_m":4,"id":3)", R"("width_m":4,"id":3)"}),
          "interface 3 is listed twice");
  refused(WithInterfaces({R"("width_m":4)"}, R"("from_interface_id":9,)"),
          "interface 9 does not exist");
}

}  // namespace
}  // namespace trackd
