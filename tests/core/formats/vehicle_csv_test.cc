#include "core/formats/vehicles/vehicle_csv.h"

#include "core/track/edit/vehicle_patch.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

const std::string kGridHeader = "v_mps,load_mps2,drive_mps2,braking_mps2,lateral_mps2,exponent\n";
const std::string kGridRows = "10,5,4,6,7,2\n10,20,5,16,17,2\n50,5,-1,8,9,1\n50,20,2,18,19,1.5\n";
const std::string kGgvFile = "# v_mps,ax_max_mps2,ay_max_mps2\n0,11,12\n60,15,16\n";
const std::string kMachinesFile = "# v_mps,ax_max_machines_mps2\n0,5\n55,2\n";

testing::AssertionResult IsNoVehicleTable(const std::string& text, std::string_view words) {
  return FailsWith(ReadVehicleCsv(text), reason::kBadFile, words);
}

absl::StatusOr<Vehicle> WithTableFiles(const Vehicle& base,
                                       const std::vector<std::string_view>& files,
                                       PutVehicle edit = {"car"}) {
  RETURN_IF_ERROR(AddVehicleTables(files, edit));
  return PatchedVehicle(base, edit);
}

PutVehicle SettingNumber(std::string_view name, double value) {
  PutVehicle edit{"car"};
  edit.fields.at(std::ranges::find(kVehicleFields, name, &VehicleField::name) -
                 kVehicleFields.begin()) = value;
  return edit;
}

TEST(VehicleCsv, AGripTablesRowsAndColumnsMayComeInAnyOrder) {
  const GripTable expected{{10, 50},       {5, 20},        {4, 5, -1, 2},
                           {6, 16, 8, 18}, {7, 17, 9, 19}, {2, 2, 1, 1.5}};
  for (const std::string& text :
       {kGridHeader + kGridRows, kGridRows, AsUtf16(kGridHeader + kGridRows),
        kGridHeader + "50,20,2,18,19,1.5\n10,5,4,6,7,2\n50,5,-1,8,9,1\n10,20,5,16,17,2\n",
        std::string(
            "Exponent;Load [m/s\xC2\xB2];Speed (m/s);Drive (m/s^2);Braking;Lateral\r\n"
            "2;5;10;4;-6;7\r\n2;20;10;5;-16;17\r\n1;5;50;-1;-8;9\r\n1,5;20;50;2;-18;19\r\n")})
    EXPECT_TRUE(*Must(ReadVehicleCsv(text)).grip_table == expected) << text;
}

TEST(VehicleCsv, CurvesAreToldApartByTheirColumns) {
  EXPECT_TRUE(*Must(ReadVehicleCsv(kGgvFile)).tyre_curve ==
              (TyreCurve{{0, 60}, {11, 15}, {12, 16}}));
  EXPECT_FALSE(Must(ReadVehicleCsv(kGgvFile)).engine_curve);
  EXPECT_TRUE(*Must(ReadVehicleCsv(kMachinesFile)).engine_curve == (EngineCurve{{0, 55}, {5, 2}}));
  const VehicleCsv both =
      Must(ReadVehicleCsv("speed_kmh,drive_g,braking_g,lateral_g,gear\n72,0.5,1,2,3\n0,1,1,1,1\n"));
  EXPECT_NEAR(both.engine_curve->speed_mps[1], 20, 1e-12);
  EXPECT_NEAR(both.tyre_curve->lateral_mps2[1], 19.62, 1e-12);
  EXPECT_TRUE(Has(both.notes.at(0), "dropped: \"gear\""));
}

TEST(VehicleCsv, HolesRepeatsAndImpossibleValuesAreNamed) {
  const std::string grid = kGridHeader + kGridRows;
  EXPECT_TRUE(IsNoVehicleTable(grid + "30,5,1,8,9,1\n",
                               "no row for a speed of 30 m/s (as on line 6) and a load of 20"));
  EXPECT_TRUE(
      IsNoVehicleTable(grid + "10,20,1,8,9,1\n", "lines 3 and 6 are both for a speed of 10"));
  EXPECT_TRUE(IsNoVehicleTable(grid + "30,5,1,8,0,1\n", "line 6: the lateral grip is 0"));
  EXPECT_TRUE(IsNoVehicleTable(grid + "30,5,1,-8,9,1\n", "line 6: the braking is -8"));
  EXPECT_TRUE(IsNoVehicleTable(grid + "30,5,1,8,9,0\n", "line 6: the exponent is 0"));
  EXPECT_TRUE(IsNoVehicleTable(grid + "-3,5,1,8,9,1\n", "line 6: the speed is -3"));
  EXPECT_TRUE(IsNoVehicleTable(grid + "30,5,nan,8,9,1\n", "line 6: the drive (column 3)"));
  EXPECT_TRUE(
      IsNoVehicleTable(grid + "30,5,1,,9,1\n", "line 6: the braking (column 4) is missing"));
  EXPECT_TRUE(IsNoVehicleTable(kMachinesFile + "60,-1\n", "line 4: the drive is -1"));
  EXPECT_TRUE(
      IsNoVehicleTable("v,load,drive,braking,lateral\n1,2,3,4,5\n", "not name the exponent"));
  EXPECT_TRUE(IsNoVehicleTable("v_mps,ax_max_mps2\n0,12\n", "and ay_max_mps2"));
  EXPECT_TRUE(IsNoVehicleTable("rpm,torque\n1000,200\n", "force over mass"));
  EXPECT_TRUE(IsNoVehicleTable("v_knots,drive\n1,2\n", "m/s, km/h or mph"));
  EXPECT_TRUE(IsNoVehicleTable("PK\3\4", "workbook"));
  EXPECT_TRUE(IsNoVehicleTable("", "no rows"));
}

TEST(VehiclePatch, ATableSetsTheTopSpeedUnlessTheEditDoes) {
  const Vehicle gt = Must(FindVehicle("gt"));
  const std::string grid = kGridHeader + kGridRows;
  EXPECT_EQ(Must(WithTableFiles(gt, {grid})).top_speed_mps, 50);
  EXPECT_EQ(Must(WithTableFiles(gt, {kGgvFile, kMachinesFile})).top_speed_mps, 55);
  EXPECT_EQ(Must(WithTableFiles(gt, {"0,9,8\n"})).lateral_grip_mps2, 8);
  EXPECT_EQ(Must(WithTableFiles(gt, {"0,9,9\n"})).top_speed_mps, gt.top_speed_mps);
  EXPECT_EQ(Must(WithTableFiles(gt, {grid}, SettingNumber("top_speed_mps", 40))).top_speed_mps, 40);
}

TEST(VehiclePatch, NothingThatATableOverridesIsChangedInVain) {
  const Vehicle gt = Must(FindVehicle("gt"));
  const std::string grid = kGridHeader + kGridRows;
  const Vehicle curves = Must(WithTableFiles(gt, {kGgvFile, kMachinesFile}));
  EXPECT_TRUE(FailsWith(PatchedVehicle(curves, SettingNumber("power_w_per_kg", 9)),
                        reason::kInvalidValue, "power_w_per_kg would have no effect"));
  EXPECT_EQ(Must(PatchedVehicle(curves, SettingNumber("drag_per_m", 0.01))).drag_per_m, 0.01);
  PutVehicle removal = SettingNumber("power_w_per_kg", 9);
  removal.engine_curve.emplace();
  const Vehicle no_engine = Must(PatchedVehicle(curves, removal));
  EXPECT_TRUE(no_engine.tyre_curve && !no_engine.engine_curve && no_engine.power_w_per_kg == 9);

  const Vehicle gridded = Must(WithTableFiles(curves, {grid}));
  EXPECT_FALSE(gridded.engine_curve || gridded.tyre_curve);
  EXPECT_TRUE(
      FailsWith(WithTableFiles(gridded, {kMachinesFile}), reason::kInvalidValue, "no effect"));
  EXPECT_FALSE(Must(WithTableFiles(gridded, {kGgvFile})).grip_table);
  EXPECT_TRUE(FailsWith(WithTableFiles(gt, {grid, grid}), reason::kInvalidValue,
                        "table_files[1]: it is a second grip table"));
}

}  // namespace
}  // namespace trackd
