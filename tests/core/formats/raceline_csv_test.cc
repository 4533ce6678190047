#include <numbers>

#include "core/formats/tables/number_table.h"
#include "core/geometry/triangle.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// Along the file's +y, climbing.
Track Ramp() { return OpenTrack({{0, 0, 0}, {0, 10, 50}, {0, 20, 100}, {0, 30, 150}}); }

TEST(RacelineCsv, IsProjectedOntoItsLineWithItsSpeedsAndLeavesAllElse) {
  const Track road = Ramp();
  for (const std::string& text :
       {std::string("# s_m; x_m; y_m; psi_rad; kappa_radpm; vx_mps; "
                    "ax_mps2\r\n0;-4;-10;0;0;10;0\n0;8;110;0;0;22;0\n"),
        std::string("0;-4;-10;9;9;10;9\n1;8;110;9;9;22;9\n"),
        AsUtf16("My line\nSpeed (km/h)\tY\tX\tnote\n36\t-10\t-4\ta\n\n79,2\t110\t8\tb\n")}) {
    const Track track = Read(text, {.line = 2, .onto = &road});
    EXPECT_NEAR(Must(At(track, 2).GetNode(2))->t, 0.7, 1e-9) << text;
    EXPECT_NEAR(Must(At(track, 2).GetNode(2))->max_speed_mps.value(), 16, 1e-9);
    EXPECT_NEAR(At(track, 3).MatchingT(2), 1.2, 1e-9);
    EXPECT_EQ(At(track, 2).nodes[0], At(road, 2).nodes[0]);
    EXPECT_EQ(At(track, 4), At(road, 4));
    EXPECT_TRUE(Has(NotesOn(text, {.line = 2, .onto = &road}),
                    "a kerb was laid under it at 1 interfaces, first at interface 3"));
  }
  EXPECT_EQ(At(Read("1,0,7\n1,150,7\n", {.format = "raceline-csv", .onto = &road}), 4)
                .nodes[0]
                .max_speed_mps,
            7);
}

TEST(RacelineCsv, ALineThatIsBrokenOrElsewhereIsRefused) {
  const Track road = Ramp();
  const auto refused = [&](std::string_view text, std::string_view words) {
    EXPECT_TRUE(FailsWith(ImportTrack(text, {.onto = &road}), reason::kBadFile, words)) << text;
  };
  refused("x,y\n500,0\n500,90\n", "does not lie on the session's track");
  refused("x,y,v\n0,0,5\n0,9,-5\n", "line 3: the speed is -5");
  refused("x,y,v,speed\n0,0,5,5\n", "two columns for the speed");
  refused("x,y\n0,0\n", "the only row");
  refused("x,y,vx,vy\n0,0,5,5\n", "two columns for the speed");
  refused("x,y,speed_ft_s\n0,0,5\n", "m/s, km/h or mph");
  for (const char* header : {"x,y,SpeedKmh\n", "x,y,speed\nm,m,km/h\n"})
    EXPECT_TRUE(Has(NotesOn(header + std::string("0,150,72\n0,0,36\n"), {.onto = &road}),
                    "up to 20.0 m/s"));
  EXPECT_TRUE(
      Has(NotesOn("x,y,other\n0,150,1\n0,0,1\n", {.onto = &road}), "runs against the track"));
  EXPECT_TRUE(Has(NotesOn("x,y,other\n0,0,1\n0,150,1\n", {.onto = &road}), "dropped: \"other\""));
}

TEST(RacelineCsv, AnExportHasF1tenthsHeadingsAndComesBackInEachFrame) {
  std::vector<Vec3> points;
  points.reserve(60);
  for (int i = 0; i < 60; ++i)
    points.push_back({50 * std::sin(i * std::numbers::pi / 30), 0,
                      50 - 50 * std::cos(i * std::numbers::pi / 30)});
  const std::string text = Must(ExportTrack({ClosedTrack(points)}, {"raceline-csv"})).bytes;
  const NumberTable table = Must(NumberTable::Parse(text, 100));
  ASSERT_EQ(table.rows(), 61U);
  const std::array<double, 7> quarter = {
      25 * std::numbers::pi, 50, 50, std::numbers::pi / 2, 0.02, 24.49, 0};
  for (size_t column = 0; column < 7; ++column)
    EXPECT_NEAR(Must(table.Number(15, column, "")), quarter.at(column), column == 4 ? 1e-4 : 0.4);
  EXPECT_EQ(Must(table.Number(60, 1, "")), 0);

  for (size_t seed = 0; seed < kFrames.size(); ++seed) {
    Random random(seed);
    Track track = RandomTrack(random);
    track.SetPose({{9, 9, 9}, AboutAxis(kUp, 1)});
    const Track back = Read(Must(ExportTrack({track}, {"raceline-csv", kFrames.at(seed), 2})),
                            {.frame = kFrames.at(seed), .line = 4, .onto = &track});
    track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
      EXPECT_NEAR(Must(At(back, Number(link.iface.id)).GetNode(4))->t, link.iface.MatchingT(2),
                  1e-4)
          << seed;
    });
  }
}

TEST(RacelineCsv, WithNoTrackARoadIsLaidAlongItsDistinctPoints) {
  SKIP_WITHOUT_REAL_DATA();
  const Track track = Read(ReadFile(RealData("f1tenth/Spa_raceline.csv")), {.width_m = 1});
  EXPECT_EQ(track.interfaces().size(), 2710U);
  EXPECT_TRUE(IsClosed(track));
  EXPECT_EQ(At(track, 1).nodes[0].max_speed_mps, 8);
}

TEST(RacelineCsv, EveryRealLineLandsOnItsCircuitWhereAScanFindsIt) {
  SKIP_WITHOUT_REAL_DATA();
  int lines = 0;
  for (std::string path : FilesIn(RealData(), {".csv"})) {
    const size_t at = path.rfind("raceline");
    if (at == std::string::npos) continue;
    const std::string text = ReadFile(path);
    const Track road = Read(ReadFile(path[at + 8] == 's' ? path.replace(at, 9, "tracks")
                                                         : path.replace(at, 8, "centerline")));
    const Track track = Read(text, {.line = 1, .onto = &road});
    const Road line(Read(text));
    for (std::uint64_t id = 1; id <= track.interfaces().size(); id += 3) {
      const Interface& iface = At(track, id);
      const double t = Must(iface.GetNode(1))->t;
      // In a folded hairpin no line can follow a published one.
      if (Dot(iface.look(), At(track, std::max<std::uint64_t>(id, 3) - 2).look()) *
              Dot(iface.look(), At(track, std::min(id + 2, track.interfaces().size())).look()) <
          0.9)
        continue;
      double least = kInfinity;
      for (const Step& step : line.steps())
        least =
            std::min(least, SquaredDistanceToSegment(line.middles()[step.from],
                                                     line.middles()[step.to], iface.PointAt(t)));
      ASSERT_LT(std::sqrt(least), 0.04 * iface.width_m) << path << ", " << id;
    }
    ++lines;
  }
  EXPECT_GT(lines, 0);
}

}  // namespace
}  // namespace trackd
