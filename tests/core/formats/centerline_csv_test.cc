#include "absl/strings/str_join.h"
#include "core/track/model/layout.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// Anticlockwise from above, so it turns left.
constexpr const char* kLoop =
    "# "
    "x_m,y_m,w_tr_right_m,w_tr_left_m\n0,0,1.5,4.5\n50,0,3,3\n50,50.5,3,3\n-50,50.5,3,3\n-50,0,3,"
    "3\n";

TEST(CenterlineCsv, ARowIsCentredBetweenItsWallsWithNodeZeroOnTheFilesLine) {
  const Track track = Read(kLoop);
  const Interface& first = At(track, 1);
  EXPECT_TRUE(IsClosed(track));
  EXPECT_TRUE(Near(first.PointAt(0), {0, 0, 4.5}));
  EXPECT_TRUE(Near(first.PointAt(1), {0, 0, -1.5}));
  ASSERT_EQ(first.nodes.size(), 1U);
  EXPECT_EQ(first.nodes[0], (Node{.t = 0.75}));
  EXPECT_LT(Dot(At(track, 2).look(), first.right()), 0) << "a left turn must stay a left turn";
}

TEST(CenterlineCsv, TakesThreeAndFiveColumns) {
  EXPECT_EQ(At(Read("0,0,7\n10,0,7\n"), 2).width_m, 7);
  EXPECT_TRUE(Near(At(Read("0,0,2,1,1\n10,5,3,1,1\n"), 2).position, {10, 3, 5}));
}

TEST(CenterlineCsv, FilesAsPeopleSaveThemGiveTheSameTrack) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string(kLoop)) utf16 += {c, '\0'};
  const std::vector<std::string> variants = {
      utf16,
      std::string("\xEF\xBB\xBF") + kLoop + "0,0,1.5,4.5",
      "Test loop 2026, version "
      "2\r\n\r\nX_M;Y_M;W_TR_RIGHT_M;W_TR_LEFT_M\r\n0;0;1,5;4,5\r\n;;;\r\n50;0;3;3\r\n50;50,5;3;"
      "3\r\n-50;50,5;3;3\r\n-50;0;3;3\r\n",
      "0\t0\t1.5\t4.5\n50\t0\t3\t3\n# a note\n50\t5.05e1\t3\t3\n-50\t50.5\t3\t3\n-50\t0\t3\t3",
      "0  0 1.5 4.5\r+50 0 3 3\r50 50.5 3 3\r-50 50.5 3 3\r-50 0 3 3",
      "name,\"Width left (m)\",Width right (m),y,x\n\"a, "
      "b\",\"4,5\",\"1,5\",0,0\nc,3,3,0,50\nd,3,3,50.5,50\ne,3,3,50.5,-50\nf,3,3,0,-50\n"};
  for (const std::string& text : variants) EXPECT_TRUE(Read(text) == Read(kLoop)) << text;
}

TEST(CenterlineCsv, InfersOpenOrClosedSaysSoAndTakesAFlag) {
  constexpr const char* kCorner = "0,0,5,5\n0,100,5,5\n100,100,5,5\n";
  const ImportedTrack corner = Must(ImportTrack(kCorner, {}));
  EXPECT_FALSE(IsClosed(corner.edit.track));
  EXPECT_TRUE(Has(absl::StrJoin(corner.notes, "\n"), "taken to be open"));
  EXPECT_FALSE(IsClosed(Read("0,0,5,5\n0,10,5,5\n0,20,5,5\n")));
  EXPECT_TRUE(IsClosed(Read(kCorner, {.closed = true})));
  EXPECT_FALSE(IsClosed(Read(kLoop, {.closed = false})));
}

TEST(CenterlineCsv, AFoldedWallIsAWarning) {
  const ImportedTrack hairpin =
      Must(ImportTrack("0,0,3,3\n5,0,3,3\n6,1,3,3\n5,2,3,3\n-20,2,3,3\n", {.closed = false}));
  EXPECT_TRUE(Has(absl::StrJoin(hairpin.notes, "\n"), "folds back"));
}

TEST(CenterlineCsv, ABadFileIsRefusedWithItsLineAndCause) {
  const auto refused = [](std::string_view text, std::string_view words) {
    EXPECT_TRUE(FailsWith(ImportTrack(text, {}), reason::kBadFile, words)) << text;
  };
  refused("", "empty");
  refused("0,0,1,1\n#REF!,#REF!,1,1\n5,0,1,1\n", "line 2: x");
  refused(",0,1,1\n5,0,1,1\n", "line 1: x (column 1) is missing");
  refused("east,north,left,right\n0,0,1,2\n", "does not name the coordinates");
  refused("x_px,y_px,width_px\n0,0,900\n", R"("x_px" is in "px")");
  refused("# x_m,y_m,w_tr_right_m,w_tr_left_m\n", "no rows of numbers");
  refused(std::string("PK\3\4\0\0\0\0", 8), "not text");
  refused("0,0,1,1\n5,nan,1,1\n", "line 2: y (column 2) is \"nan\"");
  refused("0,0,1,1\n5,0,1\n", "line 2: the left width (column 4) is missing");
  refused("0,0,1,1\n5,5,0,1,1\n", "line 2: it has 5 columns");
  refused("0,0,1,1\n\n5,0,-1,3\n", "line 3: the widths are -1 (right)");
  refused("0,0,1,1\n5e9,0,1,1\n", "line 2: the point is");
  refused("# x_m,y_m,wr,wl\n0,0,1,1\n5,0,1,1\n", "does not name the widths");
  refused("x,y,right,left\nn/a,n/a,n/a,1\n0,0,1,1\n5,0,1,1\n", "line 2");
  EXPECT_TRUE(FailsWith(ImportTrack(kLoop, {.max_interfaces = 3}), reason::kLimitExceeded));
  EXPECT_TRUE(FailsWith(ImportTrack(kLoop, {.format = "xlsx"}), reason::kInvalidValue,
                        "one of json, centerline-csv"));
}

TEST(CenterlineCsv, AnExportInAFrameUndoesTheImportInThatFrame) {
  EXPECT_EQ(Must(ExportTrack({Read(kLoop)}, {"centerline-csv"})).bytes, kLoop);
  for (const Track& track : {Read(kLoop), Read("0,0,2,1,3\n10,5,3,1,1\n20,20,5,2,1\n")}) {
    for (const char* frame : {"unity", "gltf", "godot", "ros", "unreal"}) {
      const ExportedTrack file = Must(ExportTrack({track}, {"centerline-csv", frame}));
      EXPECT_TRUE(file.notes.empty());
      const Track back = Read(file.bytes, {.frame = frame});
      for (std::uint64_t id = 1; id <= 3; ++id)
        EXPECT_TRUE(Near(At(back, id).PointAt(0), At(track, id).PointAt(0), 1e-8)) << frame;
    }
  }
}

TEST(CenterlineCsv, AnExportSaysWhatItDrops) {
  Random random(1);
  const std::string notes =
      absl::StrJoin(Must(ExportTrack({RandomTrack(random)}, {"centerline-csv"})).notes, "\n");
  EXPECT_TRUE(Has(notes, "2 of the 3 paths were left out"));
  EXPECT_TRUE(Has(notes, "no skew"));
  EXPECT_TRUE(Has(notes, "no speed limits"));
  EXPECT_TRUE(FailsWith(ExportTrack({}, {"centerline-csv"}), reason::kEmptyTrack));
}

TEST(CenterlineCsv, HockenheimDoesNotTwist) {
  SKIP_WITHOUT_REAL_DATA();
  const Layout layout(Read(ReadFile(RealData("tum/tracks/Hockenheim.csv"))));
  EXPECT_EQ(layout.sections().size(), 914U);
  EXPECT_NEAR(layout.paths()[0].length_m, 4576.2, 0.05);
  for (const Step& step : layout.steps()) {
    ASSERT_TRUE(Near(layout.sections()[step.from].up, kUp));
    ASSERT_GT(Dot(layout.sections()[step.from].half, layout.sections()[step.to].half), 0);
  }
}

}  // namespace
}  // namespace trackd
