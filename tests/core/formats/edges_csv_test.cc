// Edge tables in and out, and NumPy's arrays.
#include "core/formats/base/bytes.h"
#include "tests/core/formats/table_text.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// A ring round (60, 60) that turns left, so its left edge is the inner one. In `cells`, {0} and {1}
// are x and y of the inner edge, {2} and {3} of the outer, and {4} and {5} of a line 2 m from the
// inner.
std::string EdgeRing(std::string_view header, std::string_view cells = "{0},{1},{2},{3}") {
  return std::string(header) + RingRows(1, 24, 24, [&](RingPoint p) {
           return fmt::format(fmt::runtime(cells), 60 + 45 * p.x, 60 + 45 * p.y, 60 + 55 * p.x,
                              60 + 55 * p.y, 60 + 47 * p.x, 60 + 47 * p.y);
         });
}

const std::string kEdgeHeader = "left_x,left_y,right_x,right_y\n";

void ExpectEdgeRing(const Track& track, double t = 0.5) {
  ASSERT_EQ(track.interfaces().size(), 24U);
  EXPECT_TRUE(IsClosed(track));
  EXPECT_NEAR(MainLengthM(track), RingLengthM(50, 24), 1e-6);  // 313.3 m.
  EXPECT_TRUE(Near(At(track, 1).PointAt(0), {105, 0, 60}));
  EXPECT_TRUE(Near(At(track, 1).PointAt(1), {115, 0, 60}));
  for (std::uint64_t id = 1; id <= 24; ++id) {
    EXPECT_NEAR(At(track, id).width_m, 10, 1e-9);
    EXPECT_TRUE(Near(At(track, id).up(), kUp));
    EXPECT_NEAR(At(track, id).MatchingT(0), t, 1e-9);
  }
}

TEST(EdgesCsv, IsDetectedUnderAnyOfItsNames) {
  for (const char* header :
       {"left_x,left_y,right_x,right_y\n", "InnerX,InnerY,OuterX,OuterY\n", "x1,y1,x2,y2\n",
        "x_in,y_in,x_out,y_out\n", "Left,,Right,\nx,y,x,y\n", "lx,ly,rx,ry\n", "XL,YL,XR,YR\n",
        "# x_left_m,y_left_m,x_right_m,y_right_m\n",
        "Left edge X (m),Left edge Y (m),Right edge X (m),Right edge Y (m)\n", ""}) {
    SCOPED_TRACE(header);
    EXPECT_EQ(Must(ImportTrack(EdgeRing(header), {})).format, "edges-csv");
    ExpectEdgeRing(Read(EdgeRing(header)));
    EXPECT_TRUE(IsRefused(EdgeRing(header), "--format edges-csv",
                          {.format = "centerline-csv", .width_m = 3}));
  }
  ExpectEdgeRing(Read(EdgeRing("x,y,x.1,y.1\n")));
  ExpectEdgeRing(Read(EdgeRing("", "{2},{3},0,{0},{1},0")));
  const std::string more = EdgeRing("id,right_y,left_x,right_x,left_y\n", "7,{3},{0},{2},{1}");
  ExpectEdgeRing(Read(more));
  EXPECT_TRUE(Has(NotesOn(more), "dropped: \"id\""));
  EXPECT_NEAR(At(Read(EdgeRing("lx_ft,ly_ft,rx_ft,ry_ft\n")), 1).width_m, 3.048, 1e-9);
}

TEST(EdgesCsv, GeometryDecidesWhichEdgeIsLeft) {
  const std::string misnamed = EdgeRing("right_x,right_y,left_x,left_y\n");
  ExpectEdgeRing(Read(misnamed));
  EXPECT_TRUE(Has(NotesOn(misnamed), "the edges were exchanged"));
  EXPECT_FALSE(Has(NotesOn(EdgeRing(kEdgeHeader)), "exchanged"));

  const auto exchanged_at = [](auto is_exchanged) {
    return kEdgeHeader + RingRows(1, 24, 24, [&](RingPoint p) {
             const double left = is_exchanged(p.index) ? 55 : 45;
             return fmt::format("{},{},{},{}", 60 + left * p.x, 60 + left * p.y,
                                60 + (100 - left) * p.x, 60 + (100 - left) * p.y);
           });
  };
  const std::string partly = exchanged_at([](int row) { return row < 5; });
  ExpectEdgeRing(Read(partly));
  EXPECT_TRUE(Has(NotesOn(partly), "change sides, first at line 7"));
  EXPECT_TRUE(
      IsRefused(exchanged_at([](int row) { return row % 4 < 2; }), "line 4: its two edges cross"));
}

TEST(EdgesCsv, AThirdPointIsTheLine) {
  const char* header = "left_border_x,left_border_y,right_border_x,right_border_y,pos_x,pos_y\n";
  ExpectEdgeRing(Read(EdgeRing(header, "{0},{1},{2},{3},{4},{5}")), 0.2);
  ExpectEdgeRing(Read(EdgeRing("", "{4},{5},{0},{1},{2},{3}")), 0.2);
  // This line's rows are a quarter of a lap ahead of the edges'.
  const Track unpaired = Read(header + RingRows(1, 24, 24, [](RingPoint p) {
                                return fmt::format("{},{},{},{},{},{}", 45 * p.x, 45 * p.y,
                                                   55 * p.x, 55 * p.y, -47 * p.y, 47 * p.x);
                              }));
  EXPECT_NEAR(At(unpaired, 9).MatchingT(0), 0.2, 0.01);
}

TEST(EdgesCsv, WhatIsNoRoadIsRefusedWithItsPlace) {
  EXPECT_TRUE(IsRefused(kEdgeHeader + "0,5,0,-5\n9,1,9,1\n20,5,20,-5\n", "line 3: both edges"));
  EXPECT_TRUE(IsRefused(kEdgeHeader + "0,5,0,-5\n9,5,,\n20,5,20,-5\n", "line 3: x (column 3)"));
  EXPECT_TRUE(
      IsRefused(kEdgeHeader + "0,1,30,-1\n9,1,39,-1\n20,1,50,-1\n", "line 2: its two points"));
  EXPECT_TRUE(IsRefused(kEdgeHeader + RingRows(1, 24, 24,
                                               [](RingPoint p) {
                                                 return fmt::format("{},{},{},{}", 45 * p.x,
                                                                    45 * p.y, 55 * p.x, -55 * p.y);
                                               }),
                        "opposite directions"));
  EXPECT_TRUE(IsRefused(kRoadHeader + RingTable(50, 24, ",5,5"), "both of a road's edges",
                        {.format = "edges-csv"}));
  EXPECT_TRUE(IsRefused(EdgeRing("lx,ly,rx,ry,rz\n", "{0},{1},{2},{3},9"), "two for the other"));
  const std::string whole = EdgeRing(kEdgeHeader);
  const Track ring = Read(whole);
  EXPECT_TRUE(IsRefused(whole.substr(0, whole.find('\n', whole.size() / 2) + 1), "seems cut off",
                        {.onto = &ring}));
}

TEST(EdgesCsv, SkewedAndBankedWallsComeBackInEveryFrame) {
  Random random(3);
  const Track track = RandomTrack(random);
  for (const char* frame : kFrames) {
    const ExportedTrack file = Must(ExportTrack({track}, {.format = "edges-csv", .frame = frame}));
    const Track back = Read(file, {.frame = frame, .closed = true});
    std::uint64_t id = 0;
    track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
      const Interface placed = InWorld(link.iface, track.pose());
      ++id;
      for (const double t : {0, 1})
        ASSERT_TRUE(Near(At(back, id).PointAt(t), placed.PointAt(t), 1e-7));
    });
    EXPECT_EQ(back.interfaces().size(), id);
  }
}

std::string NumpyFile(std::string_view type, std::string_view shape, std::string_view data) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}\n", type, shape);
  std::string bytes("\x93NUMPY\1\0", 8);
  AppendAs<std::uint16_t>(bytes, header.size());
  return bytes + header + std::string(data);
}

TEST(NumpyArray, IsADeepRacerTrackOrARaceLine) {
  std::string road;
  std::string line;
  for (int row = 0; row <= 24; ++row) {
    const double angle = std::numbers::pi * (row % 24) / 12;
    for (int copy = 0; copy < (row == 9 ? 2 : 1); ++copy) {
      for (const double radius : {50, 55, 45})
        AppendAs<double>(road, 60 + radius * std::cos(angle), 60 + radius * std::sin(angle));
    }
    AppendAs<float>(line, 60 + 47 * std::cos(angle), 60 + 47 * std::sin(angle));
  }
  const Track track = Read(NumpyFile("<f8", "26, 6", road));
  ExpectEdgeRing(track);
  EXPECT_NEAR(At(Read(NumpyFile("<f4", "25, 2", line), {.onto = &track}), 5).MatchingT(0), 0.2,
              1e-3);
  EXPECT_TRUE(IsRefused(NumpyFile("<f8", "27, 6", road), "cut off"));
  EXPECT_TRUE(IsRefused(NumpyFile("|O", "26, 6", road), "of type \"|O\""));
  EXPECT_TRUE(IsRefused(NumpyFile("<f8", "156,", road), "of shape"));
  EXPECT_TRUE(FailsWith(ImportTrack(NumpyFile("<f8", "4611686018427387904, 4", road), {}),
                        reason::kLimitExceeded));
}

TEST(EdgesCsv, RealCircuitsHaveTheirPublishedLengths) {
  SKIP_WITHOUT_REAL_DATA();
  for (const auto& [name, length_m] : {std::pair("tum3d/mount_panorama_edges.csv", 6250.0),
                                       {"edges/assetto_corsa_gym/monza.csv", 5789.0},
                                       {"deepracer/reinvent_base.npy", 17.71},
                                       {"deepracer/2022_april_pro.npy", 67.46}}) {
    const Track track = Read(ReadFile(RealData(name)));
    EXPECT_TRUE(IsClosed(track)) << name;
    EXPECT_NEAR(MainLengthM(track), length_m, length_m / 2000) << name;
  }
  // The first row's pos_x and pos_y.
  const Interface first = At(Read(ReadFile(RealData("edges/assetto_corsa_gym/monza.csv"))), 1);
  EXPECT_TRUE(Near(first.PointAt(first.MatchingT(0)), {414.00296, 0, -206.92940}, 1e-4));
}

}  // namespace
}  // namespace trackd
