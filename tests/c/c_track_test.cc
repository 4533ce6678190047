// A track of the C library: what it lists, and how it takes live changes.
#include "core/geometry/pose.h"
#include "core/ship/shipped_track.h"
#include "core/world/exact_ground.h"
#include "tests/c/c_race.h"
#include "tests/c/race_track.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class CTrackTest : public testing::Test {
 protected:
  struct Seen {
    double target_speed_mps = 0;
    double grip = 0;
    std::uint64_t zone_id = 0;
    Vec3 aim;
  };

  // What a car on the main path is told.
  Seen At(double station_m, const char* vehicle = nullptr, double look_ahead_m = 0) const {
    const trackd_place place{.station_m = station_m};
    trackd_spot spot{sizeof(spot)};
    MustC(trackd_track_poses(track.get(), nullptr, &place, &spot, 1));
    const trackd_driver driver{sizeof(driver), vehicle};
    const trackd_batch batch{.struct_size = sizeof(batch),
                             .positions = {&spot.pose.position.x, 3},
                             .drivers = {&driver, 1},
                             .look_ahead_m = {&look_ahead_m, 1},
                             .hints = {&spot.hint, 1}};
    Seen seen;
    trackd_answers answers{.struct_size = sizeof(answers),
                           .target_speed_mps = {&seen.target_speed_mps, 1},
                           .aim_points = {&seen.aim.x, 3},
                           .grip = {&seen.grip, 1},
                           .zone_ids = {&seen.zone_id, 1}};
    MustC(trackd_drive_tick(drive.get(), &batch, &answers));
    return seen;
  }

  std::vector<trackd_interface> Interfaces(std::uint64_t path = 0) const {
    return ListC<trackd_interface>(trackd_track_list_interfaces, track.get(), path);
  }

  Workspace workspace = RaceWorkspace();
  CTrack track = LoadC(WriteShippedTrack(workspace));
  CDrive drive = CreateDrive(track.get());
};

TEST_F(CTrackTest, ListsWhatItHolds) {
  const auto paths = ListC<trackd_path>(trackd_track_list_paths, track.get());
  ASSERT_EQ(paths.size(), 2);
  EXPECT_TRUE(paths[0].closed && InfoOf(track).closed);
  EXPECT_EQ(paths[0].length_m, InfoOf(track).length_m);
  EXPECT_EQ(paths[1].name, workspace.track.paths().rbegin()->second.path.name);
  EXPECT_EQ(Interfaces(kPitLaneId).size(), paths[1].interface_count);
  for (const trackd_interface& listed : Interfaces()) {
    const Interface& iface = Must(workspace.track.GetLink(InterfaceId{listed.id}))->iface;
    EXPECT_TRUE(Near(VecOf(listed.left_wall), iface.PointAt(0)));
    EXPECT_TRUE(Near(VecOf(listed.pose.position), iface.position));
  }

  const auto zones = ListC<trackd_zone>(trackd_track_list_zones, track.get());
  ASSERT_EQ(zones.size(), 4);
  EXPECT_EQ(zones[0].kind, TRACKD_ZONE_PIT_BOX);
  EXPECT_STREQ(zones[3].name, "wet");
  EXPECT_EQ(zones[3].grip, 0.8);

  const auto vehicles = ListC<trackd_vehicle>(trackd_track_list_vehicles, track.get());
  EXPECT_EQ(vehicles.size(), PresetVehicles().size() + 1);
  for (const trackd_vehicle& listed : vehicles) {
    const Vehicle vehicle = Must(FindVehicle(listed.name, workspace.vehicles));
    EXPECT_EQ(listed.preset, listed.name != std::string("own"));
    EXPECT_EQ(listed.has_tables, !listed.preset);
    EXPECT_EQ(listed.top_speed_mps, vehicle.top_speed_mps);
    EXPECT_EQ(listed.wheelbase_m, vehicle.wheelbase_m);
    EXPECT_EQ(listed.max_steer_rad, vehicle.max_steer_rad);
  }
}

TEST_F(CTrackTest, AListFillsNoMoreThanItsCapacity) {
  std::array<trackd_zone, 2> zones = {{{sizeof(trackd_zone)}, {.id = 77}}};
  size_t count = 0;
  MustC(trackd_track_list_zones(track.get(), zones.data(), 1, &count));
  EXPECT_EQ(count, 4);
  EXPECT_EQ(zones[0].id, kPitBoxId);
  EXPECT_EQ(zones[1].id, 77);
}

TEST_F(CTrackTest, ALineRunsFromAPathsStartToItsEnd) {
  trackd_line_options options{.struct_size = sizeof(options), .spacing_m = 5};
  auto line = ListC<trackd_line_point>(trackd_track_list_line, track.get(), &options);
  EXPECT_EQ(line.size(), std::ceil(InfoOf(track).length_m / 5) + 1);
  EXPECT_TRUE(Near(VecOf(line.front().position), VecOf(line.back().position), 1e-6));
  EXPECT_NEAR(line[20].target_speed_mps, At(line[20].station_m).target_speed_mps, 1e-6);

  options.path_id = kPitLaneId;
  line = ListC<trackd_line_point>(trackd_track_list_line, track.get(), &options);
  const Path& pit = workspace.track.paths().rbegin()->second.path;
  const auto crossing = [&](InterfaceId id) {
    const Interface& iface = Must(workspace.track.GetLink(id))->iface;
    return iface.PointAt(iface.MatchingT(0));
  };
  EXPECT_TRUE(Near(VecOf(line.front().position), crossing(pit.from), 1e-6));
  EXPECT_TRUE(Near(VecOf(line.back().position), crossing(pit.rejoin), 1e-6));
}

TEST_F(CTrackTest, ASwitchSendsCarsDownItsBranch) {
  auto switches = ListC<trackd_switch>(trackd_track_list_switches, track.get());
  ASSERT_EQ(switches.size(), 1);
  EXPECT_FALSE(switches[0].is_set);
  const auto main = Interfaces();
  const double before_m =
      std::ranges::find(main, switches[0].interface_id, &trackd_interface::id)->station_m - 10;
  const Vec3 straight_on = At(before_m, nullptr, 80).aim;
  MustC(trackd_track_set_switch(track.get(), switches[0].branch_id, false, true));
  EXPECT_TRUE(ListC<trackd_switch>(trackd_track_list_switches, track.get())[0].is_set);
  EXPECT_GT(Distance(At(before_m, nullptr, 80).aim, straight_on), 5);
  MustC(trackd_track_set_switch(track.get(), switches[0].branch_id, false, false));
  EXPECT_EQ(At(before_m, nullptr, 80).aim, straight_on);
}

TEST_F(CTrackTest, TakesWeatherZonesAndVehicles) {
  const auto main = Interfaces();
  const double station_m = main[main.size() / 2].station_m + 1;
  const Seen dry = At(station_m);
  MustC(trackd_track_set_weather(track.get(), 0.5));
  EXPECT_EQ(At(station_m).grip, 0.5);
  EXPECT_LT(At(station_m).target_speed_mps, 0.9 * dry.target_speed_mps);
  MustC(trackd_track_set_weather(track.get(), 1));

  trackd_zone oil{.struct_size = sizeof(oil),
                  .name = "oil",
                  .first_interface_id = main[main.size() / 2].id,
                  .last_interface_id = main[(main.size() / 2) + 2].id,
                  .grip = 0.3};
  MustC(trackd_track_put_zone(track.get(), &oil, &oil.id));
  EXPECT_EQ(At(station_m).zone_id, oil.id);
  oil.grip = 0.6;
  MustC(trackd_track_put_zone(track.get(), &oil, nullptr));
  EXPECT_EQ(At(station_m).grip, 0.6);
  MustC(trackd_track_delete_zone(track.get(), oil.id));
  EXPECT_EQ(At(station_m).target_speed_mps, dry.target_speed_mps);
  EXPECT_EQ(InfoOf(track).revision, 6);

  trackd_vehicle slow{.struct_size = sizeof(slow), .name = "slow", .top_speed_mps = 7};
  MustC(trackd_track_put_vehicle(track.get(), &slow, "kart"));
  EXPECT_DOUBLE_EQ(At(station_m, "slow").target_speed_mps, 7);
  slow.top_speed_mps = 6;
  MustC(trackd_track_put_vehicle(track.get(), &slow, nullptr));
  EXPECT_DOUBLE_EQ(At(station_m, "slow").target_speed_mps, 6);
}

TEST(CTrackRoutes, ChoosesByItsSeed) {
  Track fork = OpenTrack({{0, 0, 0}, {0, 0, 50}, {0, 0, 100}, {0, 0, 150}});
  const PathId branch =
      AddPath(fork, {.from = InterfaceId{2}, .rejoin = InterfaceId{3}}, {{20, 0, 75}});
  const CTrack track = LoadC(WriteShippedTrack({fork}));
  for (const double chance : {0.0, 1.0}) {
    const trackd_route_options options{sizeof(options), 5, false, TRACKD_SOME(chance)};
    std::uint64_t id = 0;
    size_t count = 9;
    MustC(trackd_track_choose_route(track.get(), &options, &id, 1, &count));
    EXPECT_EQ(count, chance);
    EXPECT_EQ(id, chance > 0 ? Number(branch) : 0);
  }
}

TEST(CTrackPose, TheGridAndItsGroundMoveWithTheTrack) {
  Mesh mesh;
  AddGrid(mesh, "ground", {-20, 0, -20}, 140, [](double x, double z) { return 0.004 * (x + z); });
  const std::string file = WriteShippedTrack({SquareTrack()}, PatchesOf(WorldOf({mesh})));
  for (const char* frame : {"unity", "godot", "unreal"}) {
    SCOPED_TRACE(frame);
    const CTrack track = LoadC(file, frame);
    const trackd_spot was = GridC(track, 1)[0];
    ASSERT_TRUE(was.on_mesh && InfoOf(track).has_ground);
    const Vec3 up = frame == std::string("unreal") ? kLook : kUp;
    const Pose move{{5000, 3000, -7000}, AboutAxis(up, 0.7)};
    const auto& [x, y, z, w] = move.rotation;
    const trackd_pose pose{{5000, 3000, -7000}, {x, y, z, w}};
    MustC(trackd_track_set_pose(track.get(), &pose));
    EXPECT_TRUE(Near(VecOf(InfoOf(track).pose.position), move.position));
    const trackd_spot is = GridC(track, 1)[0];
    EXPECT_TRUE(is.on_mesh);
    EXPECT_TRUE(Near(VecOf(is.pose.position), move.ToWorld(VecOf(was.pose.position)), 1e-6));
    EXPECT_TRUE(Near(VecOf(is.up), Rotate(move.rotation, VecOf(was.up))));
  }
}

// Programs that were built against the first release give these sizes. A struct that has grown
// needs its old size in kFirstSize, and then its new one here.
TEST(CStructs, HaveTheSizesThatProgramsKnow) {
  const std::vector<size_t> sizes = {sizeof(trackd_track_options),
                                     sizeof(trackd_connect_options),
                                     sizeof(trackd_track_info),
                                     sizeof(trackd_vehicle),
                                     sizeof(trackd_path),
                                     sizeof(trackd_interface),
                                     sizeof(trackd_line_options),
                                     sizeof(trackd_line_point),
                                     sizeof(trackd_zone),
                                     sizeof(trackd_switch),
                                     sizeof(trackd_driver),
                                     sizeof(trackd_route_options),
                                     sizeof(trackd_spot),
                                     sizeof(trackd_grid_options),
                                     sizeof(trackd_respawn_options),
                                     sizeof(trackd_poses_options),
                                     sizeof(trackd_collider),
                                     sizeof(trackd_body_kind),
                                     sizeof(trackd_body),
                                     sizeof(trackd_pit_call),
                                     sizeof(trackd_car_error),
                                     sizeof(trackd_batch),
                                     sizeof(trackd_answers),
                                     sizeof(trackd_drive_options),
                                     sizeof(trackd_standing)};
  EXPECT_EQ(sizes,
            std::vector<size_t>({16, 64, 112, 272, 200, 144, 40, 56,  200, 32,   152, 40, 144,
                                 64, 80, 40,  104, 96,  128, 40, 304, 344, 1120, 16,  80}));
}

}  // namespace
}  // namespace trackd
