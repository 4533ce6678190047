#include "absl/strings/str_join.h"
#include "core/race/timing/progress.h"
#include "core/road/queries/guide.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// Quad n runs from z = 10 n to z = 10 n + 10.
std::string Quads(int count) {
  std::string text =
      "<quads>\n<height-testing min='-1' max='5'/>\n<quad p0='-4 0 0' p1='4 0 0' p2='4 0 10' "
      "p3='-4 0 10'/>\n";
  for (int i = 1; i < count; ++i)
    text += fmt::format("<quad p0='{0}:3' p1='{0}:2' p2='4 0 {1}' p3='-4 0 {1}'/>\n", i - 1,
                        10 * i + 10);
  return text + "</quads>";
}

ImportOptions WithGraph(const std::string& edges) {
  return {.side_files = {{"graph.xml", "<graph>\n" + edges + "</graph>"}}};
}

// Each path as from>count>rejoin, with an o if it is closed.
std::string Shape(const Track& track) {
  const Layout layout(track);
  std::string shape;
  for (const PathLayout& one : layout.paths()) {
    shape += fmt::format("{}>{}{}>{} ", Number(one.path->from), one.end - one.first,
                         one.path->closed ? "o" : "", Number(one.path->rejoin));
  }
  return shape;
}

TEST(Stk, AQuadBecomesItsEntryEdgeAndAnOpenRunGetsItsLastExit) {
  const Track loop = Read(Quads(3));
  EXPECT_EQ(Shape(loop), "0>3o>0 ");
  EXPECT_TRUE(Near(At(loop, 2).PointAt(0), {-4, 0, 10}));
  EXPECT_TRUE(Near(At(loop, 2).up(), kUp));
  EXPECT_TRUE(Near(At(Read(Quads(3), {.closed = false}), 4).PointAt(1), {4, 0, 30}));
  EXPECT_TRUE(Has(NotesOn(Quads(3), {.frame = "gltf"}), "left and right were swapped"));
}

TEST(Stk, AnyGraphBecomesPathsWithNoEdgeLost) {
  const auto shape = [](const std::string& edges) {
    return Shape(Read(Quads(10), WithGraph(edges)));
  };
  EXPECT_EQ(shape("<edge-loop from='0' to='4'/> <edge from='1' to='5'/> <edge-line from='5' "
                  "to='6'/> <edge from='6' to='8'/>"
                  "<edge from='2' to='7'/> <edge-line from='7' to='9'/> <edge from='9' to='4'/>"),
            "0>5o>0 2>3>10 3>4>5 ");
  EXPECT_EQ(shape("<edge-line from='0' to='4'/> <edge from='4' to='5'/> <edge-line from='5' "
                  "to='9'/> <edge from='9' to='0'/>"),
            "0>10o>0 ");
  EXPECT_EQ(shape("<edge-loop from='0' to='9'/> <edge from='2' to='7'/>"), "0>10o>0 3>1>8 ");
  EXPECT_EQ(shape("<edge-line from='0' to='3'/> <edge from='1' to='4'/> <edge from='4' to='5'/> "
                  "<edge-loop from='7' to='9'/>"),
            "0>5>0 2>3>0 0>3o>0 ");
  EXPECT_TRUE(
      Has(NotesOn(Quads(10),
                  WithGraph("<node-list from-quad='2' to-quad='5'/><edge-loop from='0' to='3'/>")),
          "does not reach 6 of the quads"));
}

TEST(Stk, FilesAsPeopleSaveThemGiveTheSameTrack) {
  constexpr const char* kLoose =
      "\r\n<!-- a note -->\r\n<QUADS><Quad P1=\" 4,0  0 0\" P0=\"-4\t0 0\" p2='4 0 1e1' p3='-4 0 "
      "10' Invisible='NO' x='1'/>\r"
      "<quad p0='0 : 3' p1='0:2' p2='4 0 20' p3='-4 0 20'></quad></QUADS>";
  for (const std::string& text :
       {std::string(kLoose), AsUtf16(Quads(2)), "\xEF\xBB\xBF" + Quads(2)})
    EXPECT_TRUE(Read(text) == Read(Quads(2))) << text;
  EXPECT_EQ(Shape(Read("<graph><edge-line from='0' to='1'/></graph>",
                       {.side_files = {{"quads.xml", Quads(2)}}})),
            "0>2o>0 ");
}

TEST(Stk, AnErrorNamesTheSameLineInEveryEncoding) {
  const std::string wide(40, '\xFC');  // Each takes two bytes once it is UTF-8.
  const std::string text = "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<!-- " + wide +
                           " -->\r<quads>\n<quad p0='1'/>\n\n\n</quads>";
  for (const std::string& bytes : {text, AsUtf16(text), AsUtf16(text).substr(2)})
    EXPECT_TRUE(FailsWith(ImportTrack(bytes, {}), reason::kBadFile, "line 4:"));
}

TEST(Stk, ABadFileIsRefusedWithItsLineAndCause) {
  const auto refused = [](const std::string& quads, const ImportOptions& options,
                          std::string_view words) {
    EXPECT_TRUE(FailsWith(ImportTrack(quads, options), reason::kBadFile, words)) << quads;
  };
  refused(Quads(3).substr(0, 130), {}, "line 4: it is not valid XML");
  refused("<quads>\n\n<quad p0='1:3'/></quads>", {}, "line 3: p0 of quad 0 is \"1:3\"");
  refused("<quads><quad p0='0 0 0' p1='1 0 nan'/></quads>", {}, "p1 of quad 0");
  refused("<quads><quad p0='0 0 0' p1='1 0 0' p2='1 0 1'/></quads>", {}, "p3 of quad 0 is missing");
  refused("<svg/>", {}, "quads.xml");
  refused(Quads(3), WithGraph("<edge-loop from='0' to='3'/>"),
          "line 2: to is \"3\"; it must be a whole number under 3");
  refused(Quads(3), WithGraph(""), "no edges");
  EXPECT_TRUE(FailsWith(ImportTrack(Quads(9), {.max_interfaces = 5}), reason::kLimitExceeded));
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "<quads>";
  EXPECT_TRUE(FailsWith(ImportTrack(deep, {}), reason::kBadFile));
}

void ExpectRoundTrip(const Track& track) {
  const Layout before(track);
  for (const char* frame : kFrames) {
    const Track back = Read(Must(ExportTrack({track}, {"stk", frame})), {.frame = frame});
    ASSERT_EQ(Shape(back), Shape(track));
    for (std::uint64_t id = 1; id <= track.interfaces().size(); ++id) {
      for (const double t : {0, 1})
        ASSERT_TRUE(
            Near(At(back, id).PointAt(t), track.pose().ToWorld(At(track, id).PointAt(t)), 1e-4));
    }
    for (const auto& [id, chain] : track.paths())
      ASSERT_EQ(PathAt(back, Number(id)).ai_avoid, chain.path.ai_avoid);
  }
}

TEST(Stk, AnExportKeepsWallsBranchesFlagsAndNamesInEachFrame) {
  Random random(3);
  Track track = RandomTrack(random);
  track.SetPose({{5, 6, 7}, AboutAxis(kUp, 2)});
  AddPath(track,
          {.name = "a <b> & \"c\" -->\x01",
           .ai_avoid = true,
           .from = InterfaceId{3},
           .rejoin = InterfaceId{9}},
          {{0, 0, 0}});
  Alter(track, 4, [](Interface& iface) { iface.hidden = true; });
  ExpectRoundTrip(track);
  ExpectRoundTrip(FoldedTrack(random));
  const ExportedTrack exported = Must(ExportTrack({track}, {"stk"}));
  EXPECT_EQ(PathAt(Read(exported), 4).name, "a <b> & \"c\" -->?");
  EXPECT_TRUE(At(Read(exported), 4).hidden);
  EXPECT_TRUE(Has(absl::StrJoin(exported.notes, ""), "no speed limits"));
}

TEST(Stk, TheGamesOwnTracksComeInWholeAndGoOutAgain) {
  SKIP_WITHOUT_REAL_DATA();
  const Track city = RealStkTrack("city");
  EXPECT_EQ(Shape(city), "0>542o>0 236>28>588 348>65>406 ");
  EXPECT_TRUE(PathAt(city, 2).ai_avoid);
  for (const char* name : {"city", "hacienda", "xr591"}) ExpectRoundTrip(RealStkTrack(name));
}

TEST(Stk, HaciendasBridgeIsNotTheRoadUnderIt) {
  SKIP_WITHOUT_REAL_DATA();
  const Road road(RealStkTrack("hacienda"));
  std::array<LocateQuery, 2> located_cars = {{{{226.53, -0.5, 98.46}}, {{226.53, 9.5, 98.46}}}};
  Locate(Must(RouteView::Along(road, {})), located_cars);
  EXPECT_EQ(located_cars[0].place.step, 22U);
  EXPECT_EQ(located_cars[1].place.step, 46U);
}

TEST(Stk, OnXr591QuadZeroFollowsTheMainLoopsLastAndALapCountsOffTheTrack) {
  SKIP_WITHOUT_REAL_DATA();
  const Road road(RealStkTrack("xr591"));
  const RouteView route_view = Must(RouteView::Along(road, {}));
  EXPECT_EQ(road.steps()[193].to, 0U);
  LocateQuery located;
  const Vehicle kart = Must(FindVehicle("kart"));
  Progress progress;
  for (StepIndex step = 0; step <= 194; ++step) {
    const Place place{step % 194, 0.5};
    const Vec3 half = road.HalfAt(place);
    located.point = road.MiddleAt(place) + (step >= 193 ? half + DirectionOr(half, {}) : Vec3{});
    Locate(route_view, {&located, 1});
    progress.Note(route_view, {located.place, located.point, 1.0 * step, kart});
  }
  EXPECT_EQ(progress.laps, 1U);
  EXPECT_FALSE(BetweenWalls(route_view, located.place, kUp, located.point));
}

}  // namespace
}  // namespace trackd
