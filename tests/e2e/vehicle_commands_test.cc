// Vehicles' tables and fits through trackctl and a server.
#include "tests/core/formats/table_text.h"
#include "tests/core/recording/scripted_drive.h"
#include "tests/e2e/support/command_line.h"

namespace trackd {
namespace {

TEST_F(CommandLine, AVehicleTakesTablesAndLosesThemAgain) {
  Ctl("session create s");
  folder.Put("ggv.csv", "# v_mps,ax_max_mps2,ay_max_mps2\n60,15,16\n0,11,12\n");
  folder.Put("ax_max_machines.csv", "# v_mps,ax_max_machines_mps2\n0,5\n55,2\n");
  EXPECT_TRUE(Has(Run("trackctl vehicle set s car --grip-table @ggv.csv"), "ax_max_machines.csv"));
  const Json curves = Ctl("vehicle show s car");
  EXPECT_EQ(curves.at("tyre_curve").at("lateral_mps2"), Json::array({12, 16}));
  EXPECT_EQ(curves.at("engine_curve").at("drive_mps2"), Json::array({5, 2}));
  EXPECT_EQ(curves.at("top_speed_mps"), 55);
  ExpectFailure("trackctl vehicle set s car --power 90", "would have no effect");
  ExpectFailure("trackctl vehicle set s car --engine @ggv.csv", "holds a tyre curve");
  ExpectFailure("trackctl vehicle fit s car @ggv.csv", "which a fit would replace");
  Ctl("vehicle set s car --engine none --power 90");
  EXPECT_TRUE(Ctl("vehicle show s car").at("engine_curve").is_null());

  folder.Put("grid.csv", "10,5,4,6,7,2\n10,20,5,16,17,2\n50,5,1,8,9,1\n");
  ExpectFailure("trackctl vehicle set s car --grip-table @grid.csv",
                "file \"grid.csv\": it has no row");
  Ctl("vehicle set s car --grip-table none");
  EXPECT_TRUE(Ctl("vehicle show s car").at("tyre_curve").is_null());
  Ctl("undo s");
  EXPECT_EQ(Ctl("vehicle show s car").at("tyre_curve"), curves.at("tyre_curve"));
}

TEST_F(CommandLine, AVehicleIsFittedToALogAndStored) {
  Ctl("session create s");
  ScriptedCar car;
  car.Lap();
  folder.Put("drive.csv", car.PlainLog());
  const Json fit = Ctl("vehicle fit s mine @drive.csv --base kart");
  const Json stored = Ctl("vehicle show s mine");
  EXPECT_EQ(fit.at("vehicle"), stored);
  EXPECT_NEAR(stored.at("lateral_grip_mps2"), car.grip, 0.6);
  EXPECT_NEAR(stored.at("power_w_per_kg"), car.power, 12);
  EXPECT_EQ(stored.at("width_m"), 1.3);
  EXPECT_TRUE(Has(Run("trackctl vehicle fit s mine @drive.csv"), "does not show how long"));
}

TEST_F(CommandLine, TrackbotsTelemetryGivesTheGripThatItsCarUsed) {
  folder.Put("ring.csv", kRoadHeader + RingTable(30, 72, ",6,6"));
  Ctl("import s @ring.csv");
  Ctl("vehicle set s slippery --grip 7");
  Run("trackbot s --vehicle slippery --laps 3 --fast --telemetry @log.csv");
  const Json fit = Ctl("vehicle fit s mine @log.csv");
  EXPECT_NEAR(fit.at("vehicle").at("lateral_grip_mps2"), 7, 1);
  EXPECT_TRUE(Has(fit.at("notes").dump(), "it lies on the session's road"));
}

}  // namespace
}  // namespace trackd
