// Tables that are not what they seem, or that must not replace a session's track.
#include <algorithm>
#include <random>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/formats/base/foreign_file.h"
#include "tests/core/formats/table_text.h"

namespace trackd {
namespace {

TEST(ThreeColumns, AreALineWithSpeedsIfALineIsNamed) {
  const Track room = Read(kRoadHeader + RingTable(5, 24, ",1,1"));
  const Track track = Read(RingTable(5.5, 24, ",7"), {.line = 1, .onto = &room});
  EXPECT_EQ(At(track, 3).width_m, 2);
  EXPECT_NEAR(Must(At(track, 3).GetNode(1))->t, 0.75, 1e-3);
  EXPECT_EQ(Must(At(track, 3).GetNode(1))->max_speed_mps, 7);
  EXPECT_TRUE(IsRefused(RingTable(5, 24, ",0"), "is 0", {.line = 1, .onto = &room}));
}

TEST(ThreeColumns, AreHeightsIfAWidthIsGiven) {
  const Track track = Read(RingTable(50, 24, ",-7"), {.width_m = 4});
  EXPECT_TRUE(Near(At(track, 1).position, {50, -7, 0}));
  EXPECT_EQ(At(track, 1).width_m, 4);
}

TEST(ThreeColumns, ReplaceATrackOnlyIfTheThirdIsPlainlyAWidth) {
  const Track room = Read(kRoadHeader + RingTable(5, 24, ",1,1"));
  const ImportOptions over{.onto = &room};
  EXPECT_TRUE(IsRefused(RingTable(5, 24, ",7"), "--format raceline-csv", over));
  EXPECT_TRUE(IsRefused(RingTable(5, 24, ",0.5,7"), "speeds or heights", over));
  const std::string elsewhere = RingRows(
      90, 24, 24, [](RingPoint p) { return fmt::format("{},{},{}", p.x, p.y, 20 + p.x / 20); });
  EXPECT_TRUE(IsRefused(elsewhere, "speeds or heights", over));
  EXPECT_EQ(Read(RingTable(5, 36, ",2"), over).interfaces().size(), 36U);
  EXPECT_EQ(At(Read(RingTable(90, 24, ",7"), over), 1).width_m, 7);
  EXPECT_EQ(
      At(Read(RingTable(5, 24, ",7"), {.format = "centerline-csv", .onto = &room}), 1).width_m, 7);
}

TEST(DoubtfulTable, ACentreLineGivenWithALineDoesNotReplaceItsTrack) {
  const Track room = Read(RingTable(5, 24, ",1,1"));
  EXPECT_TRUE(IsRefused(kRoadHeader + RingTable(5, 24, ",2,2"), "not add line 2",
                        {.line = 2, .onto = &room}));
}

TEST(DoubtfulTable, NumbersWithoutAHeaderMustMakeARoad) {
  EXPECT_TRUE(IsRefused(RingRows(1, 20, 20,
                                 [](RingPoint p) {
                                   return fmt::format("{},28.{},35.3,24.9", p.index + 1,
                                                      p.index % 3);
                                 }),
                        "wider than it is long"));
  EXPECT_TRUE(IsRefused(
      RingRows(50, 24, 24,
               [](RingPoint p) { return fmt::format("{},{},{}", p.index, p.x, 60 + p.y); }),
      "jumps about"));
}

TEST(DoubtfulTable, RowsInNoOrderOrOnTheirEdgeAreRefused) {
  const std::string ring = RingTable(50, 60, ",5,5");
  std::vector<std::string> rows = absl::StrSplit(ring, '\n', absl::SkipEmpty());
  std::ranges::shuffle(rows, std::mt19937(1));
  EXPECT_TRUE(IsRefused(kRoadHeader + absl::StrJoin(rows, "\n") + "\n", "driving order"));
  const std::string y_up = "x,y,z,width\n" + RingRows(50, 24, 24, [](RingPoint p) {
                             return fmt::format("{},3,{},8", p.x, p.y);
                           });
  EXPECT_TRUE(IsRefused(y_up, "--frame unity"));
  EXPECT_TRUE(IsClosed(Read(y_up, {.frame = "unity"})));
}

TEST(CutOffTable, GetsAWarningAndIsRefusedOverATrackUnlessItIsMeant) {
  const std::string road_text = kRoadHeader + RingTable(100, 60, ",5.125,5.125");
  const Track road = Read(road_text);
  const Track other = Read(RingTable(900, 24, ",5,5"));
  for (const std::string& whole : {road_text, "x_m,y_m\n" + RingTable(102, 80)}) {
    const size_t line_end = whole.find('\n', whole.size() * 2 / 5);
    for (size_t lost = 1; lost <= 4; ++lost) {
      const std::string cut = whole.substr(0, line_end - lost);
      EXPECT_TRUE(Has(NotesOn(cut), "warning: the file seems cut off")) << lost;
      EXPECT_TRUE(IsRefused(cut, "seems cut off", {.onto = &road}));
      EXPECT_TRUE(IsRefused(cut, "seems cut off", {.closed = true, .onto = &other}));
      EXPECT_TRUE(Has(NotesOn(cut, {.closed = false, .onto = &road}), "that row was dropped"));
    }
    EXPECT_FALSE(
        Has(NotesOn(ToStd(absl::StripAsciiWhitespace(whole)), {.onto = &road}), "cut off"));
  }
}

TEST(CutOffTable, IsNeverTakenOverItsOwnLoopWhereverItIsCut) {
  const std::string road_text = kRoadHeader + RingTable(100, 60, ",5,5");
  const Track road = Read(road_text);
  for (const std::string& whole : {road_text, "x_m,y_m\n" + RingTable(102, 80)}) {
    for (size_t size = whole.size() / 2; size < whole.size() / 2 + 60; ++size)
      EXPECT_TRUE(IsRefused(whole.substr(0, size), "cut off", {.onto = &road})) << size;
    const std::string half = whole.substr(0, whole.find('\n', whole.size() / 2) + 1);
    EXPECT_TRUE(IsRefused(half, "cut off", {.closed = true, .onto = &road}));
    EXPECT_FALSE(Has(NotesOn(whole, {.closed = true, .onto = &road}), "cut off"));
  }
}

TEST(CutOffTable, AStretchOfALineThatIsMeantChangesOnlyThatStretch) {
  const Track road = Read(RingTable(100, 60, ",5,5"));
  const std::string stretch =
      RingRows(102.5, 60, 15, [](RingPoint p) { return fmt::format("{},{}", p.x, p.y); });
  const Track track = Read(stretch, {.closed = false, .onto = &road});
  EXPECT_NEAR(At(track, 8).nodes[0].t, 0.75, 1e-3);
  EXPECT_EQ(At(track, 40), At(road, 40));
  EXPECT_FALSE(IsClosed(Read("500,0,5,5\n500,90,5,5\n", {.onto = &road})))
      << "a whole file of another, open road is no doubt";
}

TEST(WidthsWithNoUnit, AreRefusedWhereTheCoordinatesUnitLeavesNoRoad) {
  EXPECT_TRUE(IsRefused("x_mm,y_mm,width\n0,0,10\n90000,0,10\n", "gives the widths no unit"));
  EXPECT_EQ(At(Read("x_mm,y_mm,width\n0,0,2000\n90000,0,2000\n"), 1).width_m, 2);
}

TEST(RepeatedRows, AreDroppedWhereverTheyAre) {
  for (const char* rest : {",5,5", ""}) {
    const std::string clean = RingTable(50, 24, rest);
    const std::vector<std::string> rows = absl::StrSplit(clean, '\n', absl::SkipEmpty());
    for (const size_t repeated : {0, 9, 23}) {
      std::string text;
      for (size_t i = 0; i < rows.size(); ++i)
        text += fmt::format(fmt::runtime(i == repeated ? "{0}\n{0}\n{0}\n" : "{0}\n"), rows[i]);
      EXPECT_TRUE(Read(text) == Read(clean)) << repeated;
      EXPECT_TRUE(Has(NotesOn(text), fmt::format("dropped: 2, first at line {}", repeated + 2)));
    }
    EXPECT_TRUE(Read(fmt::format("{}{}\n{}\n{}\n", clean, rows[0], rows[1], rows[2])) ==
                Read(clean));
  }
  EXPECT_EQ(Read("0,0,5,5\n9,0,5,5\n9.0004,0,5,5\n20,0,5,5\n").interfaces().size(), 3U);
  EXPECT_EQ(At(Read("x,y,v\n0,0,1\n0,0,1\n9,0,2\n20,0,3\n"), 2).nodes[0].max_speed_mps, 2);
}

// With no track and over one, and whichever reader is asked for.
void ExpectAlwaysRefused(const std::string& text, std::string_view cause) {
  const Track road = Read(RingTable(50, 24, ",5,5"));
  for (const char* format : {"", "centerline-csv", "raceline-csv"}) {
    EXPECT_TRUE(IsRefused(text, cause, {.format = format, .width_m = 3})) << format;
    EXPECT_TRUE(IsRefused(text, cause, {.format = format, .width_m = 3, .onto = &road})) << format;
  }
}

TEST(OtherTables, OneEdgeIsRefusedAsSuch) {
  const std::string rows = RingRows(45, 24, 24, [](RingPoint p) {
    return fmt::format("{},{},{},{}", 60 + p.x, 60 + p.y, 60 + 1.2 * p.x, 60 + 1.2 * p.y);
  });
  const std::string with_line = "pos_x,pos_y,left_border_x,left_border_y\n" + rows;
  EXPECT_TRUE(IsRefused(with_line, "a road's edges"));
  EXPECT_TRUE(Has(NotesOn(with_line, {.format = "raceline-csv"}), "dropped: \"left_border_x\""));
}

TEST(OtherTables, LatitudesAndLongitudesAreRefusedAsSuch) {
  const std::string rows = RingRows(0.001, 24, 24, [](RingPoint p) {
    return fmt::format("{:.7f},{:.7f}", -33.45 + p.y, 149.55 + p.x);
  });
  for (const char* header :
       {"latitude,longitude\n", "GPS Lat,GPS Lng\n", "x,y\n", "x_deg,y_deg\n", ""})
    ExpectAlwaysRefused(header + rows, "latitude and longitude");
}

TEST(OtherTables, ConeMapsAreRefusedAsSuch) {
  for (const auto& [header, rest] : {std::pair("tag,x,y\n", ""), {"", ""}, {"", ",0,0,0,0"}}) {
    const auto side = [&, rest = rest](const char* tag, double radius_m) {
      return RingRows(radius_m, 12, 12,
                      [&](RingPoint p) { return fmt::format("{},{},{}{}", tag, p.x, p.y, rest); });
    };
    ExpectAlwaysRefused(header + side("Blue", 10) + side("yellow", 13), "cone map");
  }
}

TEST(OtherTables, ATelemetryLogIsRefusedAsSuchButAPlannedLineWithTimesIsRead) {
  const std::string rows = RingRows(
      50, 24, 24, [](RingPoint p) { return fmt::format("{},{},{},90", p.index / 2.0, p.x, p.y); });
  const std::string log = "Time,PositionX,PositionY,Speed\n" + rows;
  EXPECT_TRUE(IsRefused(log, "telemetry log"));
  EXPECT_TRUE(IsRefused("timestamp,x,y,speed_kmh\n" + rows, "telemetry log"));
  EXPECT_TRUE(Has(NotesOn(log, {.format = "raceline-csv"}), R"(dropped: "Time", "Speed")"));
  EXPECT_EQ(At(Read("t_s,x_m,y_m,vx_mps\n" + rows), 1).nodes[0].max_speed_mps, 90);
}

TEST(OtherTables, SeveralLapsAreRefusedAsSuch) {
  for (const int rows : {90, 120, 180}) {
    // After an out lap from the pits, no two laps are quite alike.
    const std::string laps = RingRows(200, 60, rows, [](RingPoint p) {
      return fmt::format("{},{}", p.x + 1.5 * std::sin(p.index * 0.37), p.y);
    });
    ExpectAlwaysRefused("x,y\n230,-90\n215,-40\n" + laps, "several laps");
  }
  EXPECT_TRUE(IsRefused(kRoadHeader + RingTable(50, 24, ",5,5") + RingTable(50, 24, ",5,5"),
                        "several laps"));
}

TEST(OtherTables, ARampThatWindsUpwardsAndAFigureOfEightAreOneLap) {
  const Track ramp = Read("x,y,z,width\n" + RingRows(20, 24, 72, [](RingPoint p) {
                            return fmt::format("{},{},{},6", p.x, p.y, p.index / 8.0);
                          }));
  EXPECT_EQ(ramp.interfaces().size(), 72U);
  EXPECT_TRUE(IsClosed(Read(RingRows(
      90, 60, 60, [](RingPoint p) { return fmt::format("{},{}", p.x, p.x * p.y / 90); }))));
}

TEST(ForeignFiles, AreNamedWhateverFormatIsAskedFor) {
  for (const auto& [bytes, cause] :
       {std::pair<std::string, const char*>(
            "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
            "Git LFS pointer"),
        {"image: a.pgm\nresolution: 0.05\norigin: [-7.5, -4.0, 0.0]\n", "ROS occupancy map"},
        {"free_thresh: 0.2\r\nimage: a.png\r\norigin:\r\n- 1\r\nresolution: 1\r\n", "ROS"},
        {"track:\n  left:\n  - position: [0.5, 1.5, 0.0]\n", "cone map"},
        {R"({"type": "Feature", "geometry": {"type": "LineString", "coordinates": [[9, 45]]}})",
         "GeoJSON"},
        {"<?xml version=\"1.0\"?>\n<!-- <a> -->\n<kml:kml xmlns:kml=\"k\"/>", "KML"},
        {AsUtf16("<gpx version=\"1.1\"><trk/></gpx>"), "GPX"},
        {"<?xml version=\"1.0\"?><OpenDRIVE><road/></OpenDRIVE>", "OpenDRIVE"},
        {"<!DOCTYPE html>\n<html lang=\"en\">", "web page"},
        {std::string("\x93NUMPY\1\0v\0{'descr': '<f8'", 25), "NumPy"},
        {std::string("PK\3\4\0\0", 6), ".xlsx"},
        {"\x89PNG\r\n", "PNG"}})
    ExpectAlwaysRefused(bytes, cause);
}

TEST(ForeignFiles, NoExportIsTakenForOne) {
  Track track = Read(RingTable(50, 24, ",5,5"));
  for (const char* format :
       {"json", "centerline-csv", "raceline-csv", "stk", "assetto-corsa", "obj", "gltf", "glb"})
    EXPECT_TRUE(RefuseForeignFile(Must(ExportTrack({track}, {format})).bytes).ok()) << format;
}

}  // namespace
}  // namespace trackd
