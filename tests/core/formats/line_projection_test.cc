#include "core/formats/tables/line_projection.h"

#include <numbers>

#include "core/road/line/line_curve.h"
#include "core/road/speed/lap.h"
#include "tests/support/ribbons.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

double ProjectedLapS(const Track& track) {
  const Road road(track);
  const RouteView route = RouteThrough(road, 0);
  return LapTimeS(
      DriveLap(route, Envelope(route, Must(FindVehicle("gt")), 0), PlacesAlong(road, 0, 2)));
}

// It weaves 1.5 m over each wall of a ring that is 10 m wide.
double WeaveRadiusM(double angle_rad) { return 80 + 6.5 * std::sin(3 * angle_rad); }

Track WithWeave(const Track& ring, std::vector<std::string>& notes) {
  const DrivenLine line{
      PointsOf(300, 2 * std::numbers::pi,
               [](double a) { return Vec3{std::cos(a), 0, std::sin(a)} * WeaveRadiusM(a); }),
      {},
      true};
  return Must(ProjectLine(ring, line, 0, notes)).track;
}

TEST(LineProjection, ALineBeyondTheWallsKeepsItsShapeOnTheKerbThatItNeeds) {
  std::vector<std::string> notes;
  const Track track = WithWeave(BankedCircle(72, 80, 0), notes);
  Must(track.Check());
  EXPECT_TRUE(Has(notes.back(), "up to 1.50 m beyond"));
  const Road road(track);
  for (StepIndex step = 0; step < road.steps().size(); ++step) {
    const Vec3 point = LineCurve(RouteThrough(road, 0), step, 0).At(0.5);
    EXPECT_NEAR(Length(point), WeaveRadiusM(std::atan2(point.z, point.x)), 0.005) << step;
    for (const Edge& edge : road.sections()[step].iface->edges()) EXPECT_LT(edge.kerb_m, 2);
  }
  EXPECT_TRUE(WithWeave(track, notes) == track);
}

TEST(LineProjection, AKerbThatIsWideEnoughStaysAndANarrowOneGrowsIntoItsRunOff) {
  Track ring = BankedCircle(72, 80, 0);
  const Edges edges = {Edge{2, 0.8}, Edge{1, 0.7, 10}};
  for (std::uint64_t id = 1; id <= 72; ++id)
    Alter(ring, id, [&](Interface& iface) { iface.SetEdges(edges); });
  std::vector<std::string> notes;
  const Road road(WithWeave(ring, notes));
  double widest_m = 0;
  for (const Section& section : road.sections()) {
    const auto& [left, right] = section.iface->edges();
    EXPECT_EQ(left, edges[0]);
    EXPECT_NEAR(right.kerb_m + right.runoff_m, 11, 1e-9);
    EXPECT_EQ(right.kerb_grip, 0.7);
    widest_m = std::max(widest_m, right.kerb_m);
  }
  EXPECT_GT(widest_m, 1.5);
}

TEST(LineProjection, ARealLineThatIsOverTheEdgesIsNoSlower) {
  SKIP_WITHOUT_REAL_DATA();
  int circuits = 0;
  for (std::string path : FilesIn(RealData("tum/racelines"), {".csv"})) {
    const std::string text = ReadFile(path);
    ++circuits;
    const Track wide = Read(ReadFile(path.replace(path.rfind("racelines"), 9, "tracks")));
    // A published line keeps about 0.7 m from the walls, and so runs 1.5 m beyond these.
    Track narrow = wide;
    for (std::uint64_t id = 1; id <= wide.interfaces().size(); ++id)
      Alter(narrow, id, [](Interface& iface) { iface.width_m -= 2 * 2.2; });
    const double wide_s = ProjectedLapS(Read(text, {.onto = &wide}));
    const double narrow_s = ProjectedLapS(Read(text, {.onto = &narrow}));
    EXPECT_NEAR(narrow_s, wide_s, 0.002 * wide_s) << path;
  }
  EXPECT_GT(circuits, 0);
}

}  // namespace
}  // namespace trackd
