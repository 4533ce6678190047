// Tables through trackctl, trackbot and a server.
#include "tests/core/formats/table_text.h"
#include "tests/e2e/support/command_line.h"

namespace trackd {
namespace {

TEST_F(CommandLine, ADoubtfulTableLeavesTheSessionsTrackAsItIs) {
  const std::string room = kRoadHeader + RingTable(5, 24, ",1,1");
  folder.Put("room.csv", room);
  Ctl("import s @room.csv");
  const std::string before = Export();
  folder.Put("laps.csv", "Lap,Sector 1,Sector 2,Sector 3\n1,28.7,35.3,24.9\n2,28.4,35.6,24.8\n");
  ExpectFailure("trackctl import s @laps.csv", "Lap,Sector 1,Sector 2,Sector 3");
  folder.Put("half.csv", room.substr(0, room.find('\n', room.size() / 2) + 1));
  ExpectFailure("trackctl import s @half.csv", "seems cut off");
  folder.Put("xyv.csv", RingTable(5, 24, ",7"));
  ExpectFailure("trackctl import s @xyv.csv", "--format raceline-csv");
  EXPECT_EQ(Export(), before);

  EXPECT_EQ(Ctl("import s @xyv.csv --line 1").at("format"), "raceline-csv");
  EXPECT_EQ(Ctl("node get s 2 1").at("node").at("max_speed_mps"), 7);
  EXPECT_EQ(Ctl("import s @half.csv --open").at("closed"), false);
}

TEST_F(CommandLine, ARepeatedRowValidatesAndMapCoordinatesComeBack) {
  const std::string rows = RingRows(50, 24, 24, [](RingPoint p) {
    const std::string row = fmt::format("{:.3f},{:.3f},5,5", 691'200 + p.x, 5'334'500 + p.y);
    return p.index == 9 ? row + "\n" + row : row;
  });
  folder.Put("utm.csv", kRoadHeader + rows);
  EXPECT_EQ(Ctl("import s @utm.csv").at("interface_count"), 24);
  EXPECT_EQ(Ctl("validate s").at("errors"), 0);
  EXPECT_TRUE(Has(Run("trackctl export s - --format centerline-csv"), "\n691250,5334500,5,5\n"));
}

TEST_F(CommandLine, TrackbotsTelemetryIsImportedAsTheLineOfItsQuickestLap) {
  folder.Put("ring.csv", kRoadHeader + RingTable(30, 36, ",2,8"));
  Ctl("import s @ring.csv");
  Ctl("vehicle set s novice --skill 0.6");
  Run("trackbot s --cars 2 --laps 2 --vehicle novice,gt --no-traffic --fast --telemetry @t.csv");
  EXPECT_TRUE(Has(Run("trackctl import s @t.csv --line 1"), "of car 1"));
  for (const char* id : {"9", "27"}) {
    const Json node = Ctl(fmt::format("node get s {} 1", id)).at("node");
    EXPECT_NEAR(node.at("t"), 0.8, 0.05);
    EXPECT_TRUE(node.at("max_speed_mps").is_null());
  }
  const Json laid = Ctl("import new @t.csv");
  EXPECT_EQ(laid.at("closed"), true);
  EXPECT_NEAR(laid.at("length_m"), 2 * std::numbers::pi * 30, 3);

  const std::string log = ReadFile(folder / "t.csv");
  folder.Put("start.csv", log.substr(0, log.find('\n', log.size() / 10) + 1));
  ExpectFailure("trackctl import s @start.csv", "no car in it finishes a lap");
}

TEST_F(CommandLine, StandingsTakeCarNamesAndTheUnitsOfTheHeader) {
  folder.Put("ring.csv", kRoadHeader + RingTable(50, 24, ",5,5"));
  Ctl("import s @ring.csv");
  // Each car passes 24 points a lap, one every 500 or 400 ms.
  const auto race = [](const char* car, int gap_ms) {
    return RingRows(5000, 24, 60, [&](RingPoint p) {
      return fmt::format("{},{},{},0,{}", car, p.index * gap_ms, p.x, p.y);
    });
  };
  folder.Put("race.csv", "Driver,Time (ms),x_cm,y_cm,z_cm\n" + race("\"M\xC3\xBCller, A.\"", 500) +
                             race("#44", 400) + race("007", 450));
  const Json timed = Ctl("standings s @race.csv");
  EXPECT_EQ(timed.at("names"), Json::array({"M\xC3\xBCller, A.", "#44", "007"}));
  EXPECT_NEAR(timed.at("cars").at("best_lap_s").at(0), 12, 0.01);
  EXPECT_NEAR(timed.at("cars").at("best_lap_s").at(1), 9.6, 0.01);
  EXPECT_TRUE(Has(Run("trackctl standings s @race.csv"), "M\xC3\xBCller, A."));

  // A Mac may write the same name with the accent as a character of its own.
  folder.Put("accents.csv", "car,time_ms,x_cm,y_cm,z_cm\n" + race("Zo\u00EB", 500) +
                                "Zoe\u0308,30000,-5000,0,0\n");
  EXPECT_EQ(Ctl("standings s @accents.csv").at("names"), Json::array({"Zo\u00EB"}));

  const std::string alice = "car,time_ms,x_cm,y_cm,z_cm\n" + race("Alice", 500);
  folder.Put("typo.csv", alice + "Alcie,30000,-5000,0,0\n");
  ExpectFailure("trackctl standings s @typo.csv", "\"Alcie\" has only one row");
  folder.Put("twice.csv", alice + "Alice.,30000,-5000,0,0\nAlice.,30500,-4830,0,-1294\n");
  ExpectFailure("trackctl standings s @twice.csv", "seem to be one");
}

TEST_F(CommandLine, AFileOfPointsIsReadByItsHeaderOrNotAtAll) {
  folder.Put("road.csv", "0,0,5,5\n200,0,5,5\n");
  Ctl("import s @road.csv");
  folder.Put("feet.csv", "name,x_ft,y_ft,z_ft\nfirst,100,0,0\n");
  EXPECT_NEAR(Ctl("cars s --points @feet.csv").at("cars").at("station_m").at(0), 30.48, 1e-6);
  folder.Put("other.csv", "lap,fuel,time\n1,20,90\n");
  ExpectFailure("trackctl cars s --points @other.csv", "\"lap,fuel,time\" must name x, y, z");
}

}  // namespace
}  // namespace trackd
