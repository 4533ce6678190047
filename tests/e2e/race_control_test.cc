// Race control through a server: several streams, the standings, poses and the race's zones.
#include "proto/queries/drive_codec.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/eventually.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class ServedRace : public CommandLine {
 protected:
  // A square of 400 m. Interface n is at station 10 (n - 1).
  ServedRace() {
    std::vector<Vec3> points;
    Vec3 point;
    for (const Vec3& step : {Vec3{0, 0, 10}, Vec3{10, 0, 0}, Vec3{0, 0, -10}, Vec3{-10, 0, 0}}) {
      for (int i = 0; i < 10; ++i) points.push_back(std::exchange(point, point + step));
    }
    Import(ClosedTrack(points));
  }

  // Reports cars that are on the centreline, at these stations.
  v1::CarAnswers Report(DriveStream& stream, double time_s, const std::vector<double>& stations_m,
                        const std::string& more = "") const {
    auto places = Make<v1::GetPosesRequest>("");
    for (const double station_m : stations_m)
      places.add_places()->mutable_station()->set_station_m(station_m);
    auto request = Make<v1::DriveRequest>("cars { outputs: OUTPUT_RACE " + more + "}");
    request.mutable_cars()->set_time_s(time_s);
    const v1::GetPosesResponse poses = Must(client->Call(places));
    for (const v1::Spot& spot : poses.spots())
      AddTriple(request.mutable_cars()->mutable_positions(), Decode(spot.pose().position()));
    v1::DriveResponse response;
    Must(stream.Ask(request, response));
    return response.cars();
  }
};

TEST_F(ServedRace, TwoStreamsShareOneTimingTable) {
  EXPECT_TRUE(Has(Run("trackctl timing s"), "no car is in the race"));
  Run("trackctl zone add s --kind sector --from 11 --to 1");
  Run("trackctl zone add s --kind yellow-flag --from 5 --to 8");
  const std::uint64_t box = Ctl("zone add s --kind pit_box --from 31 --to 33").at("zone_id");
  std::unique_ptr<DriveStream> first = client->OpenDrive();
  const std::unique_ptr<DriveStream> second = client->OpenDrive();
  for (int time_s = 0; time_s <= 24; ++time_s) {
    Report(*first, time_s, {20.0 * time_s, 20.0 * time_s - 70});
    Report(*second, 1000 + time_s, {20.0 * time_s - 30});
  }
  const v1::CarAnswers answers =
      Report(*second, 1024, {450}, fmt::format("pit_calls {{ box_zone_id: {} }}", box));
  EXPECT_EQ(answers.race_places(0), 2U);
  EXPECT_NEAR(answers.gap_s(0), 1.5, 1e-3);
  EXPECT_EQ(answers.flags(0), v1::RACE_FLAG_YELLOW);
  EXPECT_EQ(answers.pit_states(0), v1::PIT_STATE_CALLED);

  const v1::GetStandingsResponse page = Must(Call<v1::GetStandingsRequest>("page_size: 2"));
  ASSERT_EQ(page.entries_size(), 2);
  EXPECT_EQ(page.entries(1).stream(), 2U);
  EXPECT_NEAR(page.entries(0).best_sectors_s(0), 5, 1e-6);
  const v1::GetStandingsResponse rest =
      Must(Call<v1::GetStandingsRequest>("page_token: '" + page.next_page_token() + "'"));
  ASSERT_EQ(rest.entries_size(), 1);
  EXPECT_NEAR(rest.entries(0).interval_s(), 2, 1e-3);
  EXPECT_EQ(rest.next_page_token(), "");
  EXPECT_TRUE(FailsWith(Call<v1::GetStandingsRequest>("page_token: 'x'"), reason::kInvalidValue));
  const std::string table = Run("trackctl timing s");
  EXPECT_TRUE(Has(table, "5.000 15.000"));
  EXPECT_TRUE(Has(table, "yellow flag, called in"));

  first = nullptr;
  EXPECT_TRUE(Eventually([&] { return Ctl("timing s").at("entries").size() == 1; }));
}

TEST_F(ServedRace, APoseIsGivenInAnyFrame) {
  EXPECT_TRUE(Has(Run("trackctl spot s --station 450 --lateral 2"),
                  "(2, 0, 50) facing (0, 0, 1), at station 50 m"));
  EXPECT_TRUE(Has(Run("trackctl spot s --station 150 --reversed"), "facing (-1, 0, 0)"));
  for (const std::string frame : {"godot", "unreal", "ros"}) {
    const Json at = Ctl("spot s --station 55 --lateral 2 --frame " + frame)
                        .at("spots")
                        .at(0)
                        .at("pose")
                        .at("position");
    const Json found = Ctl(fmt::format("speed s --at={},{},{} --frame {}", at.at("x").dump(),
                                       at.at("y").dump(), at.at("z").dump(), frame));
    EXPECT_NEAR(found.at("station_m"), 55, 1e-6) << frame;
    EXPECT_NEAR(found.at("lateral_m"), 2, 1e-6) << frame;
  }
  ExpectFailure("trackctl spot s", "--station");
  ExpectFailure("trackctl spot s --station 5 --path 9", "places[0]");
}

TEST_F(ServedRace, ItsZonesStayOnTheirRoadThroughEditsAndFiles) {
  for (const std::string kind : {"sector", "pit_box", "no_overtaking", "yellow_flag"})
    Run("trackctl zone add s --from 3 --to 5 --to-t 0.4 --kind " + kind);
  ExpectFailure("trackctl zone add s --from 3 --to 5 --kind sector --grip 0.5", "only a surface");
  const Json before = Ctl("zone list s").at("zones");
  Run("trackctl track resample s 7");
  Run("trackctl track reverse s");
  const Json after = Ctl("zone list s").at("zones");
  ASSERT_EQ(after.size(), 4U);
  for (size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(after[i].at("kind"), before[i].at("kind"));
    EXPECT_EQ(after[i].at("first_interface_id"), 5);
    EXPECT_NEAR(after[i].at("from_t"), 0.6, 1e-9);
  }
  Run("trackctl undo s");
  Run("trackctl undo s");
  Restart();
  Run("trackctl export s @race.json");
  Run("trackctl import t @race.json");
  EXPECT_EQ(Ctl("zone list t").at("zones"), before);
}

}  // namespace
}  // namespace trackd
