// Zones, the weather and edges, as trackctl and the C++ client see them.
#include "client/cpp/local_queries.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class ZoneCommands : public CommandLine {
 protected:
  // A square of 400 m. Interface n is at station 10 (n - 1).
  ZoneCommands() {
    std::vector<Vec3> points;
    Vec3 point;
    for (const Vec3& step : {Vec3{0, 0, 10}, Vec3{10, 0, 0}, Vec3{0, 0, -10}, Vec3{-10, 0, 0}}) {
      for (int i = 0; i < 10; ++i) points.push_back(std::exchange(point, point + step));
    }
    Import(ClosedTrack(points));
  }

  // The ends of the zone that these options add.
  std::string Added(const std::string& options) {
    Run("trackctl zone add s " + options);
    const Json zone = Ctl("zone list s").at("zones").back();
    return zone.at("first_interface_id").dump() + "-" + zone.at("last_interface_id").dump();
  }
};

TEST_F(ZoneCommands, ARangeByStationsCoversThem) {
  EXPECT_EQ(Added("--from-station 25 --to-station 52"), "3-7");
  EXPECT_EQ(Added("--from-station 29.5 --to-station 50.5"), "4-6");
  EXPECT_EQ(Added("--from-station 30.1 --to-station 30.2"), "4-5");
  EXPECT_EQ(Added("--from-station 380 --to-station 20"), "39-3");
  EXPECT_EQ(Added("--from-station=-20 --to-station 20"), "39-3");
  EXPECT_EQ(Added("--from-station 390"), "40-1");
  EXPECT_EQ(Added("--from-station 36 --to-station 34"), "4-4");
  EXPECT_EQ(Added("--path 1"), "1-1");
  EXPECT_TRUE(Has(Run("trackctl zone set s 1 --to-station 100"),
                  "changed zone 1, from interface 3 at 20 m to 11 at 100 m"));
  ExpectFailure("trackctl zone add s --grip 0.5", "say where it lies");
  ExpectFailure("trackctl zone add s --from-station 900", "path 1 is 400 m long");
  ExpectFailure("trackctl zone add s --from-station 9 --to-station 9", "must end after it starts");
  ExpectFailure("trackctl zone add s --from 2 --to-station 90", "not both");
  ExpectFailure("trackctl zone add s --from 2 --to 4 --kind puddle", "surface, jump or hole");
  ExpectFailure("trackctl zone add s --from 2 --to 4 --grip 0", "grip is 0");
  ExpectFailure("trackctl zone set s 99 --to-station 90", "zone 99 does not exist");
}

TEST_F(ZoneCommands, TheyAreShownComparedUndoneCopiedAndRestored) {
  Run("trackctl checkpoint create s dry");
  EXPECT_EQ(Ctl("zone add s --from 2 --to 4 --to-t 0.5 --grip 0.6 --name wet").at("zone_id"), 1);
  Run("trackctl weather s 0.8");
  Run("trackctl track set s --from-station 100 --to-station 120 --side left --kerb 1.5");
  Run("trackctl interface set s 12 --runoff 8 --runoff-grip 0.4");
  Run("trackctl node set s 12 0 --t=-0.15");
  ExpectFailure("trackctl node set s 12 0 --t 1.1", "t is 1.1");
  ExpectFailure("trackctl track set s --kerb 1 --side inner", "left, right or both");
  const std::string shown = Run("trackctl show s");
  const std::string wet = "surface \"wet\" with grip 0.6, from interface 2 to 4, t 0 to 0.5";
  for (const std::string& words :
       Words{"3 with kerbs or run-off", "zone 1: " + wet, "weather: grip 0.8"})
    EXPECT_TRUE(Has(shown, words));
  const std::string diff = Run("trackctl diff s dry");
  for (const std::string& words :
       Words{"left_edge: none -> kerb 1.5 m with grip 0.9, run-off 8 m with grip 0.4", wet,
             "grip: 1 -> 0.8"})
    EXPECT_TRUE(Has(diff, words));

  const Json paths = Ctl("show s").at("paths");
  Run("trackctl session copy s twin");
  Run("trackctl restore s dry");
  EXPECT_EQ(Ctl("weather s").at("weather_grip"), 1);
  EXPECT_EQ(Ctl("zone list s").at("zones").size(), 0U);
  Restart();
  Run("trackctl undo s");
  for (const std::string session : {"s", "twin"}) {
    EXPECT_EQ(Ctl("weather " + session).at("weather_grip"), 0.8);
    EXPECT_EQ(Ctl("zone list " + session).at("zones").at(0).at("to_station_m"), 30);
    EXPECT_EQ(Ctl("interface get " + session + " 12").at("interface").at("left_edge"),
              paths.at(0).at("interfaces").at(11).at("left_edge"));
  }
  Run("trackctl zone delete s 1");
  EXPECT_EQ(Ctl("zone list s --revision 2").at("zones").at(0).at("name"), "wet");
}

TEST_F(ZoneCommands, AMaskMayNameOneFieldOfAnEdge) {
  const auto left_edge_after = [&](const std::string& rest) {
    Must(Edit("edits { update_interface { interface { id: 2 } " + rest + " } }"));
    return Decode(Must(Call<v1::GetInterfaceRequest>("interface_id: 2")).interface()).edges()[0];
  };
  left_edge_after("fields { left_edge { kerb_m: 1 kerb_grip: 0.7 runoff_m: 4 } }");
  EXPECT_TRUE(left_edge_after("fields { left_edge { kerb_m: 2 runoff_m: 9 } } mask { paths: "
                              "['left_edge.kerb_m', 'left_edge.kerb_grip'] }") ==
              (Edge{.kerb_m = 2, .runoff_m = 4}));
  EXPECT_TRUE(left_edge_after("mask { paths: 'left_edge' }") == Edge{});
}

// On a level circle, speed = sqrt(grip * lateral_grip_mps2 * radius). Each edit is seen by the very
// next batch of a stream that is already open.
TEST_F(ZoneCommands, AChangeOfGripReachesCarsThatAreDriving) {
  Import(BankedCircle(400, 100, 0));
  Must(Edit("edits { put_vehicle { name: 'plain' drag_per_m: 0 } }"));
  const v1::Path path = Must(FetchTrack(*client, "s", {})).paths(0);
  auto request = Make<v1::DriveRequest>("cars { ids: [1, 2] drivers { vehicle: 'plain' } }");
  for (const int index : {20, 200}) {
    const v1::Vec3& at = path.interfaces(index).position();
    for (const double value : {at.x(), at.y(), at.z()})
      request.mutable_cars()->add_positions(value);
  }
  const auto stream = client->OpenDrive();
  const auto expect_grips = [&](double first, double second) {
    v1::DriveResponse response;
    Must(stream->Ask(request, response));
    EXPECT_NEAR(response.cars().target_speed_mps(0), std::sqrt(first * 12 * 100), 0.1);
    EXPECT_NEAR(response.cars().target_speed_mps(1), std::sqrt(second * 12 * 100), 0.1);
  };
  expect_grips(1, 1);
  Run("trackctl zone add s --from-station 15 --to-station 50 --grip 0.5");
  expect_grips(0.5, 1);
  Run("trackctl weather s 0.8");
  expect_grips(0.4, 0.8);
  Run("trackctl zone set s 1 --to-t 0.3");  // The car covers t = 0.4 to 0.6.
  expect_grips(0.8, 0.8);
  Run("trackctl undo s");
  expect_grips(0.4, 0.8);
}

// With the longest names, the most zones take more than one part of each stream.
TEST_F(ZoneCommands, TheMostZonesReachAReplicaAndAFetchWhole) {
  Random random(1);
  Import(ClosedTrack(WindingLoop(random, 200, 2000)));
  const v1::GetTrackResponse bare = Must(FetchTrack(*client, "s", {}));
  const Replica early(*client, "s");
  Must(early.Await(bare.revision(), absl::Seconds(10)));
  std::string edits = "edits { set_weather { grip: 0.7 } }";
  std::uint64_t revision = 0;
  for (int i = 0; i < 10'000; ++i) {
    edits += fmt::format(
        "edits {{ create_zone {{ fields {{ name: '{:x<128}' first_interface {{ id: {} }} "
        "last_interface {{ id: {} }} grip: 0.5 }} }} }}",
        i, bare.paths(0).interfaces(i % 150).id(), bare.paths(0).interfaces(i % 150 + 1).id());
    if (i % 5000 == 4999) revision = Must(Edit(std::exchange(edits, ""))).revision();
  }
  const v1::GetTrackResponse fetched = Must(FetchTrack(*client, "s", {}));
  ASSERT_EQ(fetched.zones_size(), 10'000);
  EXPECT_EQ(fetched.zones(9999).id(), 10'000U);
  EXPECT_EQ(fetched.weather_grip(), 0.7);

  const Replica late(*client, "s");
  Must(late.Await(revision, absl::Seconds(10)));
  revision = Must(Edit("edits { update_zone { id: 21 fields { grip: 0.2 } } }")).revision();
  auto query = Make<v1::GetSpeedRequest>(fmt::format("min_revision: {}", revision));
  *query.mutable_position() = bare.paths(0).interfaces(19).position();
  for (const Replica* replica : {&early, &late}) {
    const Track track = Must(replica->Await(revision, absl::Seconds(10)))->workspace.track;
    EXPECT_EQ(track.zones().size(), 10'000U);
    EXPECT_EQ(track.weather_grip(), 0.7);
    EXPECT_EQ(Must(LocalQueries(*replica).Call(query)).SerializeAsString(),
              Must(client->Call(query)).SerializeAsString());
  }
}

}  // namespace
}  // namespace trackd
