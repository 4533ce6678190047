// Heights, banking, kerbs and zones in the exports.
#include "core/formats/tables/column_table.h"
#include "tests/core/formats/table_text.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// A ring of 100 m that turns left, rises and falls by 5 m twice, and is banked by up to 0.4 rad.
Track BankedHills() {
  return Read("x_m,y_m,z_m,w_tr_right_m,w_tr_left_m,banking_rad\n" +
              RingRows(1, 120, 120, [](RingPoint p) {
                return fmt::format("{},{},{},7,3,{}", 100 * p.x, 100 * p.y, 10 * p.x * p.y,
                                   -0.2 - 0.2 * p.x);
              }));
}

std::vector<double> ExportedColumn(const std::string& text, std::string_view meaning) {
  const ColumnTable table = Must(ColumnTable::Parse(text, 10'000));
  const size_t column = Must(table.Find({meaning})).value();
  std::vector<double> values(table.numbers().rows());
  for (size_t row = 0; row < values.size(); ++row)
    values[row] = Must(table.numbers().Number(row, column, meaning));
  return values;
}

TEST(Centerline3d, BankedWallsAndTheLineComeBackInEveryFrame) {
  const Track track = BankedHills();
  for (const char* format : {"centerline-csv", "centerline-3d-csv"}) {
    for (const char* frame : kFrames) {
      const Track back =
          Read(Must(ExportTrack({track}, {.format = format, .frame = frame})), {.frame = frame});
      ASSERT_EQ(back.interfaces().size(), 120U) << format << frame;
      EXPECT_TRUE(IsClosed(back));
      for (std::uint64_t id = 1; id <= 120; ++id) {
        for (const double t : {0, 1})
          ASSERT_TRUE(Near(At(back, id).PointAt(t), At(track, id).PointAt(t), 1e-6))
              << format << frame;
        ASSERT_NEAR(At(back, id).MatchingT(0), 0.3, 1e-6);
      }
    }
  }
}

TEST(Centerline3d, ItsAnglesLeadToTheWallsAsTuMunichsToolsComputeThem) {
  const Track track = BankedHills();
  const std::string text = Must(ExportTrack({track}, {.format = "centerline-3d-csv"})).bytes;
  const auto column = [&](std::string_view meaning) { return ExportedColumn(text, meaning); };
  const std::vector<double> theta = column("theta"), mu = column("mu"), phi = column("phi");
  const std::vector<double> x = column("x"), y = column("y"), z = column("z");
  const std::vector<double> right = column("right");
  ASSERT_EQ(x.size(), 121U);
  EXPECT_NEAR(theta.back() - theta.front(), 2 * std::numbers::pi, 1e-8);
  EXPECT_NEAR(column("s").back(), RingLengthM(100, 120), 2);
  for (size_t i = 0; i < 120; ++i) {
    // The second column of Rz(theta) Ry(mu) Rx(phi). The wire has y and z exchanged.
    const double tilt = std::sin(mu[i]) * std::sin(phi[i]);
    const Vec3 left{std::cos(theta[i]) * tilt - std::sin(theta[i]) * std::cos(phi[i]),
                    std::cos(mu[i]) * std::sin(phi[i]),
                    std::sin(theta[i]) * tilt + std::cos(theta[i]) * std::cos(phi[i])};
    ASSERT_TRUE(Near(Vec3{x[i], z[i], y[i]} + left * right[i], At(track, i + 1).PointAt(1), 1e-6));
  }
  // On a level cone, the turn of 1 / radius is shared between the road's own z and y.
  const std::string cone =
      Must(ExportTrack({BankedCircle(360, 100, 0.3)}, {.format = "centerline-3d-csv"})).bytes;
  EXPECT_NEAR(ExportedColumn(cone, "omega z radpm")[0], std::cos(0.3) / 100, 1e-6);
  EXPECT_NEAR(ExportedColumn(cone, "omega y radpm")[9], -std::sin(0.3) / 100, 1e-6);
}

TEST(Raceline3d, HasTheRoadsHeightsInTheFilesOwnFrame) {
  const Track track = BankedHills();
  const std::string text = Must(ExportTrack({track}, {.format = "raceline-3d-csv"})).bytes;
  const std::vector<double> x = ExportedColumn(text, "x"), y = ExportedColumn(text, "y");
  const std::vector<double> z = ExportedColumn(text, "z");
  ASSERT_GE(z.size(), 121U);
  for (size_t i = 0; i < z.size(); ++i) {
    ASSERT_NEAR(std::hypot(x[i], y[i]), 100, 0.01);
    ASSERT_NEAR(z[i], x[i] * y[i] / 1000, 0.02);
  }
  EXPECT_NEAR(At(Read(text, {.line = 1, .onto = &track}), 7).MatchingT(1), 0.3, 1e-3);
}

TEST(ExportNotes, KerbsZonesAndWeatherAreNamedAndALineOnAKerbMovesNoWall) {
  Track track = BankedCircle(60, 100, 0);
  for (std::uint64_t id = 1; id <= 60; ++id) {
    Alter(track, id, [](Interface& iface) {
      iface.SetEdges({Edge{.kerb_m = 2}, Edge{}});
      iface.nodes = {{.t = -0.1}};
    });
  }
  const Zone wet{.id = track.NewZoneId(), .first = InterfaceId{2}, .last = InterfaceId{5}};
  track.WriteZones({&wet, 1});
  track.SetWeatherGrip(0.7);
  for (const char* format :
       {"centerline-csv", "centerline-3d-csv", "tum-centerline", "edges-csv", "assetto-corsa"}) {
    const ExportedTrack file = Must(ExportTrack({track}, {.format = format}));
    EXPECT_TRUE(Has(absl::StrJoin(file.notes, "\n"), "no kerbs or run-off, no weather, no zones"));
    const Track back = Read(file);
    for (const double t : {0, 1})
      EXPECT_TRUE(Near(At(back, 1).PointAt(t), At(track, 1).PointAt(t), 1e-3)) << format;
  }
}

}  // namespace
}  // namespace trackd
