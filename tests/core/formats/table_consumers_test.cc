// Exports against the rules of the programs that they are for. The files are loaded here as NumPy's
// loadtxt() loads them there, with none of the project's own readers.
#include <sstream>

#include "absl/strings/str_join.h"
#include "tests/core/formats/table_text.h"

namespace trackd {
namespace {

using Matrix = std::vector<std::vector<double>>;

// Throws where loadtxt() would: on a cell that is no number, or on rows of unequal length.
Matrix LoadTxt(const std::string& text, char delimiter, int skip_rows) {
  Matrix rows;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    line = line.substr(0, line.find('#'));
    if (skip_rows-- > 0 || line.empty()) continue;
    std::istringstream cells(line);
    std::vector<double>& row = rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, delimiter);) {
      size_t used = 0;
      row.push_back(std::stod(cell, &used));
      if (used != cell.size() || !std::isfinite(row.back())) throw std::runtime_error(line);
    }
    if (row.size() != rows[0].size()) throw std::runtime_error(line);
  }
  return rows;
}

// An anticlockwise ring of radius 50 m that is hilly and 10 m wide. Its line is 2 m further out.
Workspace HillyRing() {
  return {Read("x,y,z,right,left\n" + RingRows(52, 60, 60, [](RingPoint p) {
                 return fmt::format("{},{},{},3,7", p.x, p.y, p.x / 20);
               }))};
}

// The consumers fit a closed spline by the distance along the points, which must always grow.
void ExpectDistinctRoundTheLoop(const Matrix& rows, size_t x) {
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::vector<double>& next = rows[(i + 1) % rows.size()];
    ASSERT_GT(std::hypot(next[x] - rows[i][x], next[x + 1] - rows[i][x + 1]), 1e-4) << i;
  }
}

// `zero_rad` is the direction of heading 0, anticlockwise from +x.
void ExpectTrajectoryOfTheRing(Matrix rows, double zero_rad, double least_rad) {
  ASSERT_EQ(rows[0].size(), 7U);
  EXPECT_EQ(rows[0][0], 0) << "no row may be lost with the header";
  EXPECT_NEAR(rows.back()[0], 2 * std::numbers::pi * 52, 1);
  for (const size_t column : {1, 2}) EXPECT_EQ(rows.back()[column], rows[0][column]);
  for (size_t i = 0; i + 1 < rows.size(); ++i) {
    const std::vector<double>& row = rows[i];
    const double tangent_rad = std::atan2(row[2], row[1]) + std::numbers::pi / 2;
    ASSERT_NEAR(std::remainder(row[3] + zero_rad - tangent_rad, 2 * std::numbers::pi), 0, 0.01)
        << i;
    ASSERT_NEAR(row[3], least_rad + std::numbers::pi, std::numbers::pi + 1e-7) << i;
    ASSERT_NEAR(row[4], 1 / 52.0, 1e-3) << "a left turn is positive";
    const double gap_m = rows[i + 1][0] - row[0];
    ASSERT_NEAR(row[6], (std::pow(rows[i + 1][5], 2) - std::pow(row[5], 2)) / (2 * gap_m), 0.01);
  }
  rows.pop_back();
  ExpectDistinctRoundTheLoop(rows, 1);
}

TEST(F1tenthGym, SkipsThreeLinesOfARaceLineAndHasHeadingZeroAlongX) {
  for (const char* format : {"raceline-csv", "f1tenth-raceline"})
    ExpectTrajectoryOfTheRing(LoadTxt(Must(ExportTrack(HillyRing(), {format})).bytes, ';', 3), 0,
                              0);
}

TEST(TumTools, HaveHeadingZeroAlongYFromMinusPiToPi) {
  const std::string text = Must(ExportTrack(HillyRing(), {"tum-raceline"})).bytes;
  ExpectTrajectoryOfTheRing(LoadTxt(text, ';', 0), std::numbers::pi / 2, -std::numbers::pi);
  EXPECT_EQ(LoadTxt(text, ';', 3), LoadTxt(text, ';', 0));
}

TEST(TumTools, TheLapTimeSimulationTakesOnlyXAndYOfAnUnclosedLine) {
  const Matrix rows = LoadTxt(Must(ExportTrack(HillyRing(), {"tum-laptime"})).bytes, ',', 0);
  ASSERT_EQ(rows[0].size(), 2U);
  ExpectDistinctRoundTheLoop(rows, 0);
  for (const std::vector<double>& row : rows) ASSERT_NEAR(std::hypot(row[0], row[1]), 52, 0.01);
}

TEST(FlatExports, ACentreLineHasFourColumnsAndRunsAlongTheMiddleEvenOverHills) {
  Workspace ring = HillyRing();
  Interface twin = At(ring.track, 9);
  twin.id = ring.track.NewInterfaceId();
  ring.track.Insert(PathId{1}, InterfaceId{9}, twin);
  for (const char* format : {"f1tenth-centerline", "tum-centerline"}) {
    const ExportedTrack file = Must(ExportTrack(ring, {format}));
    EXPECT_TRUE(Has(absl::StrJoin(file.notes, "\n"), "no heights"));
    const Matrix rows = LoadTxt(file.bytes, ',', 0);
    ASSERT_EQ(rows[0].size(), 4U);
    ExpectDistinctRoundTheLoop(rows, 0);
    for (const std::vector<double>& row : rows) {
      ASSERT_NEAR(std::hypot(row[0], row[1]), 50, 0.1);
      ASSERT_NEAR(row[2], 5, 0.05);
      ASSERT_NEAR(row[3], 5, 0.05);
    }
  }
}

TEST(FlatExports, ComeBackWarnOfAnOpenTrackAndRefuseAFrameThatWouldMirror) {
  const Workspace ring = HillyRing();
  for (const char* format : {"f1tenth-centerline", "f1tenth-raceline", "tum-centerline",
                             "tum-raceline", "tum-laptime"}) {
    EXPECT_TRUE(IsClosed(Read(Must(ExportTrack(ring, {format})).bytes, {.onto = &ring.track})));
    EXPECT_TRUE(
        Has(absl::StrJoin(Must(ExportTrack({Read("0,0,5\n90,0,5\n")}, {format})).notes, "\n"),
            "the track is open"));
    for (const char* frame : {"unreal", "gltf", "godot"})
      EXPECT_TRUE(FailsWith(ExportTrack(ring, {format, frame}), reason::kInvalidValue, "mirrored"));
  }
}

}  // namespace
}  // namespace trackd
