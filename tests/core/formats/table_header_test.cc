// What a table's header, units and ways of spelling numbers mean.
#include "absl/strings/str_join.h"
#include "core/formats/tables/number_table.h"
#include "core/road/speed/lap.h"
#include "tests/core/formats/table_text.h"

namespace trackd {
namespace {

TEST(TableHeader, OneThatIsNotUnderstoodIsQuotedAndNeverReadByPosition) {
  for (const auto& [header, rest] : {std::pair("Lap,Sector 1,Sector 2,Sector 3", ",5,5"),
                                     {"# v_mps,ax_max_mps2,ay_max_mps2", ",5"},
                                     {"Rechtswert,Hochwert", ""},
                                     {"a,b,c,d,e,f,g", ",1,1,1,1,1"},
                                     {"x,speed,width", ",5"}}) {
    const std::string text = header + ("\n" + RingTable(50, 24, rest));
    for (const char* format : {"", "centerline-csv", "raceline-csv"}) {
      EXPECT_TRUE(IsRefused(text, header, {.format = format}));
      EXPECT_TRUE(IsRefused("My report\n\n" + text, header, {.format = format}));
    }
  }
  EXPECT_TRUE(IsRefused("Lap  S1  S2\n1 28.7 35.3\n2 28.4 35.6\n", "Lap  S1  S2"));
  EXPECT_TRUE(IsRefused("Lap,Fuel,Time\n-,-,s\n1,28.7,35.3\n2,28.4,35.6\n", "Lap,Fuel,Time"));
}

TEST(TableHeader, TitlesAndCommentsAboveRowsWithoutOneAreNotHeaders) {
  const std::string rows = RingTable(50, 24, ",5,5");
  for (const char* above : {"Test ring\n", "Test ring,,,\n,,,\n", "# Made by me, in May\n",
                            "sep=,\n", "```csv\n", "# The x and y of each point\n"})
    EXPECT_TRUE(Read(above + rows) == Read(rows)) << above;
}

TEST(TableHeader, OneWithFewerNamesThanTheRowsHaveCellsIsRefused) {
  // R writes its row names first, and gives them no heading.
  EXPECT_TRUE(IsRefused("x,y,width\n1,0,0,8\n2,50,0,8\n", "line 2: it has 4 columns"));
}

TEST(TableHeader, TheNumbersThatPandasWritesAreAHeader) {
  for (const char* rest : {",5,5", ",5.0,5.0", ",10", "", ",0,5,5"}) {
    const std::string rows = RingTable(50, 24, rest);
    const std::string header =
        std::string("0,1,2,3,4").substr(0, 3 + 2 * std::ranges::count(std::string(rest), ','));
    const std::string text = fmt::format("{}\n{}", header, rows);
    EXPECT_TRUE(Read(text) == Read(rows)) << header;
    EXPECT_TRUE(Has(NotesOn(text), "line 1 only numbers the columns"));
  }
  const std::string indexed = RingRows(50, 24, 24, [](RingPoint p) {
    return fmt::format("{},{:.4f},{:.4f},5,5", p.index, p.x, p.y);
  });
  EXPECT_TRUE(Read(",0,1,2,3\n" + indexed) == Read(RingTable(50, 24, ",5,5")));
  EXPECT_TRUE(Read("," + kRoadHeader + indexed) == Read(RingTable(50, 24, ",5,5")));
}

TEST(TableHeader, ARowOfDataThatHappensToCountUpIsKept) {
  EXPECT_EQ(Read("0,1,2,3\n10,1,2,3\n20,1,2,3\n").interfaces().size(), 3U);
  EXPECT_EQ(Read(kRoadHeader + "0,1,2,3\n10,9,5,5\n40,9,5,5\n").interfaces().size(), 3U);
}

TEST(TableUnits, AUnitInTheHeaderWinsInEveryFrame) {
  const std::string rows = RingTable(300, 36, ",30");
  for (const auto& [header, unit_m] : {std::pair("x [ft],y [ft],width [ft]", 0.3048),
                                       {"X (feet),Y (feet),Width", 0.3048},
                                       {"x,y,width\nft,ft,ft", 0.3048},
                                       {"# Units: feet\nx,y,width", 0.3048},
                                       {"Track map (yd),,\nx,y,width", 0.9144},
                                       {"x_m,y_m,width_m", 1.0},
                                       {"x in m,y in m,width in m", 1.0},
                                       {"x_cm,y_cm,width_cm", 0.01},
                                       {"PosX_mm,PosY_mm,TrackWidth_mm", 0.001},
                                       {"x_in,y_in,width_in", 0.0254},
                                       {"x_km,y_km,width_km", 1000.0}}) {
    for (const char* frame : kFrames) {
      const Track track = Read(header + ("\n" + rows), {.frame = frame});
      EXPECT_NEAR(MainLengthM(track) / unit_m, RingLengthM(300, 36), 0.01) << header << frame;
      EXPECT_NEAR(At(track, 1).width_m / unit_m, 30, 1e-6) << header << frame;
    }
  }
}

TEST(TableUnits, EachColumnHasItsOwnAndTheFrameGivesTheRest) {
  const Track mixed = Read("x,y,z_ft,width_m\n0,0,10,8\n5000,0,10,8\n", {.frame = "unreal"});
  EXPECT_NEAR(MainLengthM(mixed), 50, 1e-9);
  EXPECT_NEAR(At(mixed, 1).position.y, 3.048, 1e-9);
  EXPECT_EQ(At(mixed, 1).width_m, 8);
  EXPECT_NEAR(MainLengthM(Read("x [ft] y [ft] width [ft]\n0 0 9\n100 0 9\n")), 30.48, 1e-9);
}

TEST(TableUnits, OneThatIsUnknownMissingOrContradictedIsRefused) {
  EXPECT_TRUE(IsRefused("x,y,width\nrods,rods,m\n0,0,5\n9,0,5\n", "is in \"rods\""));
  EXPECT_TRUE(IsRefused("x_m,y_m,width\nft,ft,ft\n0,0,5\n9,0,5\n", "the unit \"ft\""));
  EXPECT_TRUE(IsRefused("x,y,width,banking\n0,0,5,1\n9,0,5,1\n", "rad, deg or percent"));
  EXPECT_TRUE(IsRefused("x_ft,y_ft,speed\n0,0,5\n9,0,5\n", "m/s, km/h or mph"));
  EXPECT_TRUE(IsRefused("x,y,speed (knots)\n0,0,5\n9,0,5\n", "m/s, km/h or mph"));
}

TEST(TableBanking, LeansIntoTheTurnInEachUnitAndRaisesTheSpeed) {
  const double angle = 20 * std::numbers::pi / 180;
  for (const auto& [name, value] : {std::pair("banking_rad", -angle),
                                    {"Bank angle (\xC2\xB0)", -20.0},
                                    {"banking %", -100 * std::tan(angle)}}) {
    const Track track = Read(fmt::format("x_m,y_m,w_tr_right_m,w_tr_left_m,{}\n{}", name,
                                         RingTable(100, 48, fmt::format(",6,6,{}", value))));
    // The ring turns left, so its right edge is the outer one.
    EXPECT_TRUE(
        Near(At(track, 1).PointAt(1), {100 + 6 * std::cos(angle), 6 * std::sin(angle), 0}, 1e-6))
        << name;
    const Road road(track);
    const RouteView route_view = RouteThrough(road, 0);
    const std::vector<LapPoint> lap = DriveLap(
        route_view, Envelope(route_view, Must(FindVehicle("gt", {})), 0), PlacesAlong(road, 0, 5));
    // v^2 = r (g sin a + grip cos a) / (cos a - grip / g sin a), so v is 53 m/s; 34.6 if level.
    EXPECT_NEAR(LapTimeS(lap), 2 * std::numbers::pi * 100 / 53, 0.3) << name;
  }
}

TEST(TableBanking, TuMunichs3dTracksHaveARollAndANegativeRightWidth) {
  const Track track = Read(
      "x_m,y_m,z_m,theta_rad,mu_rad,phi_rad,w_tr_right_m,w_tr_left_m\n"
      "0,0,1,0,0,0.1,-2,6\n50,0,1,0,0,0.1,-2,6\n");
  EXPECT_TRUE(Near(At(track, 1).PointAt(0), {0, 1 + 6 * std::sin(0.1), 6 * std::cos(0.1)}));
  EXPECT_EQ(At(track, 1).width_m, 8);
}

TEST(TableColumns, EveryDroppedOneIsNamed) {
  EXPECT_TRUE(Has(NotesOn(",x,y,Grip,right,left,width,vx_mps\n0,0,0,1,2,2,4,9\n1,9,0,1,2,2,4,9\n"),
                  R"(dropped: column 1, "Grip", "width", "vx_mps")"));
  EXPECT_TRUE(Has(NotesOn("0;0;0;0;0;5;0\n9;9;0;0;0;5;0\n"),
                  "dropped: column 1, column 4, column 5, column 7"));
  std::string header = "x,y,width";
  std::string cells;
  for (int i = 0; i < 100; ++i) {
    header += fmt::format(",c{}", i);
    cells += ",1";
  }
  EXPECT_TRUE(Has(NotesOn(header + "\n" + RingTable(50, 24, ",5" + cells)), "\"c99\""));
  const Track road = Read("0,0,5,5\n90,0,5,5\n");
  EXPECT_TRUE(Has(NotesOn("x,y,z\n0,0,3\n90,0,3\n", {.onto = &road}), "heights were dropped"));
}

TEST(TableColumns, TextMayHoldQuotesSeparatorsAndLineEnds) {
  EXPECT_TRUE(Read("a,b,c,d,x,y,width\n5\" kerb,\"two\nlines, \"\"quoted\"\"\",c,d,0,0,8\n"
                   "a,b,c,d,50,0,8\n") == Read("0,0,8\n50,0,8\n"));
  EXPECT_TRUE(Read("\"x,y,width\"\n\"0,0,8\"\n\"50,0,8\"\n") == Read("0,0,8\n50,0,8\n"));
}

TEST(TableNumbers, ThousandsSeparatorsAreToldFromDecimalMarks) {
  for (const auto& [text, first] : {std::pair("\"1,047.66\",0\n5,0\n", 1047.66),
                                    {"\"-1,047\",0\n950.5,0\n", -1047.0},
                                    {"\"1,047\",0.5\n950,0\n", 1047.0},
                                    {"\"5,400,000\",0\n5,0\n", 5.4e6},
                                    {"1.047,66;0\n5;0\n", 1047.66},
                                    {"1.047;0\n950,5;0\n", 1047.0},
                                    {"1,047;0\n2,5;0\n", 1.047},
                                    {"1,047;2,000\n2,500;3,125\n", 1.047},
                                    {"1.047;0\n2.500;0\n", 1.047},
                                    {"1 047,66;0\n5;0\n", 1047.66},
                                    {"1\xE2\x80\xAF"
                                     "047,66\t0\n5\t0\n",
                                     1047.66},
                                    {"1'047.66,0\n5,0\n", 1047.66}})
    EXPECT_EQ(Must(Must(NumberTable::Parse(text, 9)).Number(0, 0, "x")), first) << text;
  for (const char* text : {"\"1,047\",0\n950,0\n", "1.047;0\n950;0\n", "1,047\t0\n950\t0\n"}) {
    EXPECT_TRUE(FailsWith(Must(NumberTable::Parse(text, 9)).Number(0, 0, "x"), reason::kBadFile,
                          "may be 1.047 or 1047") ||
                FailsWith(Must(NumberTable::Parse(text, 9)).Number(0, 0, "x"), reason::kBadFile,
                          "may be 1047 or 1.047"))
        << text;
  }
  EXPECT_TRUE(IsRefused("x,y,width\n0,0,5\n\"1,04.66\",0,5\n", "line 3: x"));
  EXPECT_TRUE(IsRefused("x,y,width\n0,0,5\n1,047.66,0,5\n", "needs quotes"));
}

TEST(TableOrigin, MapCoordinatesGetOneThatIsReportedSharedAndAddedBack) {
  const auto in_utm = [](double radius_m, const char* rest) {
    return RingRows(radius_m, 48, 48, [&](RingPoint p) {
      return fmt::format("{:.3f},{:.3f}{}", 691'234 + p.x, 5'334'567 + p.y, rest);
    });
  };
  const ImportedTrack road =
      Must(ImportTrack("Easting,Northing,Elevation,Width\n" + in_utm(100, ",520,10"), {}));
  EXPECT_TRUE(Has(absl::StrJoin(road.notes, "\n"), "(691000, 5335000, 0)"));
  EXPECT_TRUE(Near(At(road.edit.track, 1).position, {334, 520, -433}, 1e-6));

  const ImportOptions into{.line = 1, .onto = &road.edit.track, .placement = *road.placement};
  EXPECT_NEAR(Must(At(Read("x_m,y_m\n" + in_utm(102.5, ""), into), 7).GetNode(1))->t, 0.75, 1e-3);

  Workspace workspace{.track = road.edit.track};
  workspace.settings.placement = *road.placement;
  for (const char* format : {"centerline-csv", "tum-centerline", "tum-laptime", "raceline-csv"}) {
    const std::string text = Must(ExportTrack(workspace, {format})).bytes;
    const NumberTable table = Must(NumberTable::Parse(text, 1000));
    const size_t x = format == std::string("raceline-csv") ? 1 : 0;
    EXPECT_NEAR(Must(table.Number(0, x, "x")), 691'334, 1e-6) << format;
    EXPECT_NEAR(Must(table.Number(0, x + 1, "y")), 5'334'567, 1e-6) << format;
  }
}

}  // namespace
}  // namespace trackd
