#include "core/trace/surfaces/surface_tracer.h"

#include <numbers>

#include "core/road/locate/locate.h"
#include "core/road/locate/road_frame.h"
#include "core/road/speed/lap.h"
#include "core/trace/tracer.h"
#include "tests/support/ribbons.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// A hilly, banked ring 400 m long and 10 m wide. A place on it is `s` along, and `x` outwards.
constexpr double kRingM = 400;
constexpr double kRingRadiusM = kRingM / (2 * std::numbers::pi);

Vec3 OnRing(double s, double x, double rise_m = 0) {
  const double a = s / kRingRadiusM;
  return {(kRingRadiusM + x) * std::cos(a), 2 * std::sin(2 * a) + 0.1 * x + rise_m,
          (kRingRadiusM + x) * std::sin(a)};
}

struct RingBox {
  bool Holds(double s, double x) const { return s > s0 && s < s1 && x > x0 && x < x1; }

  double s0, s1, x0, x1;
};

// Adds the cells, half a metre square, whose middles `has` accepts.
void AddCells(Mesh& mesh, const std::string& layer, const RingBox& box, double rise_m = 0,
              const std::function<bool(double, double)>& has = {}) {
  const auto first = static_cast<std::uint32_t>(mesh.triangles.size());
  for (int row = 0; box.s0 + row * 0.5 < box.s1; ++row) {
    for (int column = 0; box.x0 + column * 0.5 < box.x1; ++column) {
      const double s = box.s0 + row * 0.5;
      const double x = box.x0 + column * 0.5;
      if (has && !has(s + 0.25, x + 0.25)) continue;
      const auto at = static_cast<std::uint32_t>(mesh.vertices.size());
      for (const int corner : {0, 1, 2, 3}) {
        const Vec3 p = OnRing(std::min(s + (corner > 1 ? 0.5 : 0), box.s1),
                              std::min(x + (corner % 2) * 0.5, box.x1), rise_m);
        mesh.vertices.push_back(
            {static_cast<float>(p.x), static_cast<float>(p.y), static_cast<float>(p.z)});
      }
      mesh.triangles.push_back({at, at + 1, at + 2});
      mesh.triangles.push_back({at + 1, at + 3, at + 2});
    }
  }
  mesh.objects.push_back(
      {.node_name = layer,
       .first_triangle = first,
       .triangle_count = static_cast<std::uint32_t>(mesh.triangles.size() - first)});
}

Mesh RingWithout(const std::vector<RingBox>& voids = {}) {
  Mesh mesh;
  AddCells(mesh, "road", {0, kRingM, -5, 5}, 0, [&](double s, double x) {
    return std::ranges::none_of(voids, [&](const RingBox& box) { return box.Holds(s, x); });
  });
  return mesh;
}

World RingWorld(const Mesh& mesh) { return WorldOf({mesh}, {"road", "kerb", "grass", "wet"}); }

SurfaceLayers RingLayers(SurfaceLayerRequest request = {}) {
  request.road = {"road"};
  return Must(request.Resolve({"default", "road", "kerb", "grass", "wet"}, LayerMask::All()));
}

// It runs the way that `s` grows, with `x` to its right.
Traced TraceRing(const Mesh& mesh, const SurfaceLayerRequest& request = {}, double max_gap_m = 1) {
  const SurfaceLayers layers = RingLayers(request);
  Traced traced = Must(Trace(RingWorld(mesh), {.layers = layers.road,
                                               .start = OnRing(0, 4),
                                               .direction = kLook,
                                               .max_gap_m = max_gap_m,
                                               .surfaces = layers}));
  Must(traced.track.Check());
  return traced;
}

Place PlaceOnRing(const Road& road, double s, double x = 0) {
  LocateQuery car{OnRing(s, x)};
  Locate(RouteThrough(road, 0), {&car, 1});
  return car.place;
}

Surface RingSurface(const Road& road, double s, double x) {
  const Place place = PlaceOnRing(road, s);
  const Vec3 half = road.HalfAt(place);
  const double t = 0.5 + Dot(OnRing(s, x) - road.MiddleAt(place), half) / (2 * SquaredLength(half));
  return road.SurfaceAt(place, t, 0.01);
}

Edges RingEdges(const Road& road, double s) {
  const Place place = PlaceOnRing(road, s);
  return EdgesAt(road, place.step, place.share);
}

// Whether `marks` holds all over the box, and nowhere that is over 1.3 m before or after it, or
// over 0.4 m beside it.
testing::AssertionResult IsMarked(const Road& road, const RingBox& box,
                                  const std::function<bool(const Surface&)>& marks) {
  const RingBox around{box.s0 - 1.3, box.s1 + 1.3, box.x0 - 0.4, box.x1 + 0.4};
  for (int row = 0; row * 0.2 < box.s1 - box.s0 + 6; ++row) {
    for (int column = 0; column < 49; ++column) {
      const double s = box.s0 - 2.95 + row * 0.2;
      const double x = -4.85 + column * 0.2;
      if (marks(RingSurface(road, s, x)) ? !around.Holds(s, x) : box.Holds(s, x))
        return testing::AssertionFailure() << "it is wrong at " << s << ", " << x;
    }
  }
  return testing::AssertionSuccess();
}

bool IsHoled(const Surface& surface) { return surface.hole; }

double RingLapS(const Road& road) {
  const RouteView route = RouteThrough(road, 0);
  return LapTimeS(
      DriveLap(route, Envelope(route, Must(FindVehicle("gt")), 0), PlacesAlong(road, 0, 2)));
}

TEST(TracedHoles, AreZonesInARoadOfFullWidth) {
  const std::vector<RingBox> holes = {
      {-1, 2, -1, 1},       {30, 30.5, 2, 2.5},  {60, 62, -1, 1},
      {90, 96, -2.5, 2.5},  {130, 134, -3.5, 0}, {160, 220, -1, 1.5},
      {250, 253, -3.5, -2}, {250, 253, 1, 3},    {399, 400, -1, 1}};
  Mesh mesh = RingWithout(holes);
  // One has a bottom on the road's own layer, and another shows the ground beneath the road.
  AddCells(mesh, "road", {60, 62, -1, 1}, -1);
  AddCells(mesh, "grass", {80, 110, -8, 8}, -0.05);
  const Traced traced = TraceRing(mesh);
  const Road road(traced.track);
  EXPECT_TRUE(IsClosed(traced.track));
  EXPECT_EQ(traced.track.zones().size(), 8U);
  for (const Section& section : road.sections())
    EXPECT_NEAR(section.iface->width_m, 9.95, 0.1) << section.station_m;
  for (const RingBox& hole : std::span(holes).first(6))
    EXPECT_TRUE(IsMarked(road, hole, IsHoled)) << hole.s0;
  EXPECT_TRUE(RingSurface(road, 251, -3).hole && RingSurface(road, 251, 2).hole);
  EXPECT_FALSE(RingSurface(road, 251, -0.5).hole);
  for (const TraceWarning& warning : traced.warnings)
    EXPECT_EQ(warning.kind, TraceWarning::Kind::kGap) << warning.message;
  // The new interfaces put no kinks in the line.
  EXPECT_NEAR(RingLapS(road) / RingLapS(Road(TraceRing(RingWithout()).track)), 1, 0.005);
}

TEST(TracedHoles, ABiteOutOfTheEdgeIsOutsideTheWallsOrAHole) {
  for (const RingBox& bite : {RingBox{100, 101, 2, 5}, {100, 108, -5, -2}, {100, 104, -1, 5}}) {
    const Road road(TraceRing(RingWithout({bite})).track);
    EXPECT_TRUE(IsClosed(road.track()));
    const double s = (bite.s0 + bite.s1) / 2;
    for (const double x : {bite.x0 + 0.2, bite.x1 - 0.2}) {
      EXPECT_TRUE(RingSurface(road, s, x).hole ||
                  !road.Covers(PlaceOnRing(road, s, x).step, kUp, OnRing(s, x)))
          << bite.s1 << " " << x;
    }
  }
}

TEST(TracedHoles, NoVoidOfAnyShapeIsLeftInTheRoad) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    // A slanted ellipse every 50 m: the middle's x, the half length and width, and the slant.
    std::array<std::array<double, 4>, 8> shapes{};
    for (auto& shape : shapes) {
      shape = {random.Between(-4, 4), random.Between(0.5, 6), random.Between(0.5, 2),
               random.Between(-0.3, 0.3)};
    }
    const auto is_void = [&](double s, double x) {
      const auto& [middle, length, width, slant] = shapes.at(static_cast<size_t>(s / 50));
      const double along = std::fmod(s, 50) - 25;
      return std::hypot(along / length, (x - middle - slant * along) / width) < 1;
    };
    Mesh mesh;
    AddCells(mesh, "road", {0, kRingM, -5, 5}, 0, std::not_fn(is_void));
    const Road road(TraceRing(mesh).track);
    EXPECT_TRUE(IsClosed(road.track())) << seed;
    EXPECT_LE(road.track().zones().size(), 3 * shapes.size());
    for (int row = 0; row < 2 * kRingM; ++row) {
      for (int column = 0; column < 20; ++column) {
        const double s = 0.25 + row * 0.5;
        const double x = -4.75 + column * 0.5;
        if (!is_void(s, x) || RingSurface(road, s, x).hole) continue;
        // A wall may overhang the road by as much as a crack is wide.
        const RouteView route = RouteThrough(road, 0);
        const Place place = PlaceOnRing(road, s, x);
        const WallGaps gaps =
            GapsToWalls(route, place, RoadFrameAt(route, place, OnRing(s, x)), OnRing(s, x));
        EXPECT_LT(std::min(gaps.left_m, gaps.right_m), 0.3) << seed << ": " << s << ", " << x;
      }
    }
  }
}

TEST(TracedHoles, CracksAndMarkingsAreNone) {
  const std::vector<RingBox> markings = {{50, 58, 0, 0.5}, {100, 101, -3, 3}, {150, 150.5, -5, 5}};
  Mesh mesh = RingWithout(markings);
  for (const RingBox& marking : markings) AddCells(mesh, "paint", marking);
  EXPECT_TRUE(TraceRing(mesh).track.zones().empty());

  const std::vector<Vec3> middles = PointsOf(130, kRingM, [](double s) { return OnRing(s, 0); });
  Mesh cracked;
  AddRibbon(cracked, middles, {.crack_m = 0.14});
  // The crack down the middle lies under a column of probes.
  const Road road(ClosedTrack(PointsOf(40, kRingM, [](double s) { return OnRing(s, 0.39); }), 8));
  EXPECT_TRUE(Must(TraceSurfaces(RingWorld(cracked), road, {})).track == road.track());
}

TEST(TracedHoles, AGapFromWallToWallIsAJumpUnlessItIsShortOrHasGround) {
  Mesh mesh = RingWithout({{100, 104, -5, 5}, {200, 200.5, -5, 5}, {300, 304, -5, 5}});
  AddCells(mesh, "planks", {300, 304, -5, 5});
  const Traced traced = TraceRing(mesh, {}, 5);
  ASSERT_EQ(traced.track.zones().size(), 1U);
  EXPECT_TRUE(IsMarked(Road(traced.track), {100, 104, -5, 5},
                       [](const Surface& surface) { return surface.jump; }));
}

TEST(TracedSurfaces, ZonesFollowPatchesOnTheRoadAndInIt) {
  const RingBox inset{100, 120, -5, 5};
  const RingBox decal{50, 57, -5, -1};
  const RingBox coplanar{150, 200, 1, 3};
  Mesh mesh = RingWithout({inset});
  AddCells(mesh, "wet", inset);
  AddCells(mesh, "wet", decal, 0.02);
  AddCells(mesh, "wet", coplanar);
  AddCells(mesh, "wet", {220, 230, -5, 5}, -0.03);  // The road hides it.
  const auto on_diagonal = [](double s, double x) { return std::abs(x - (s - 300) / 10) < 1; };
  AddCells(mesh, "wet", {260, 340, -5, 5}, 0.01, on_diagonal);
  const Traced traced = TraceRing(mesh, {.zones = {{"wet", 0.6}}});
  const Road road(traced.track);
  for (const RingBox& box : {inset, decal, coplanar})
    EXPECT_TRUE(IsMarked(road, box, [](const Surface& one) { return one.grip == 0.6; })) << box.s0;
  EXPECT_EQ(RingSurface(road, 225, 0).grip, 1);
  for (int s = 261; s < 340; ++s) {
    const double x = (s - 300) / 10.0;
    EXPECT_EQ(RingSurface(road, s, x).grip, 0.6) << s;
    EXPECT_EQ(RingSurface(road, s, x > 0 ? x - 3 : x + 3).grip, 1) << s;
  }
  EXPECT_LE(traced.surfaces.zone_count, 3U + 9);
  EXPECT_TRUE(traced.surfaces.holes.empty());
}

TEST(TracedSurfaces, KerbsAndRunOffAreMeasuredWhereTheyAre) {
  Mesh mesh = RingWithout();
  AddCells(mesh, "grass", {0, kRingM, -9, 17}, -0.02);  // Under the road and the kerbs too.
  AddCells(mesh, "kerb", {52, 83, 5, 6.5});
  AddCells(mesh, "kerb", {120, 150, -6.2, -5.2}, 0.12);  // Raised, and behind a thin gap.
  AddCells(mesh, "kerb", {200, 230, 5, 7}, 5);           // On a bridge.
  AddCells(mesh, "kerb", {250, 280, 9, 10});             // Far from the wall.
  AddCells(mesh, "fence", {300, 330, 11, 11.5}, 0.01);
  for (size_t i = mesh.vertices.size() - 4 * 60 + 1; i < mesh.vertices.size(); i += 2)
    mesh.vertices[i][1] += 10;
  const Traced traced = TraceRing(mesh, {.kerbs = {{"kerb", 0.8}}, .runoff = {{"grass"}}});
  const Road road(traced.track);
  // The walls stand 5 cm inside the road's edges.
  for (int s = 1; s < kRingM; s += 2) {
    const auto [left, right] = RingEdges(road, s);
    const auto expect = [&](double kerb_m, double from, double to, double width_m) {
      if (std::min(std::abs(s - from), std::abs(s - to)) < 3) return;
      EXPECT_NEAR(kerb_m, s > from && s < to ? width_m : 0, 0.08) << s;
    };
    expect(right.kerb_m, 52, 83, 1.55);
    expect(left.kerb_m, 120, 150, 1.25);
    EXPECT_NEAR(left.kerb_m + left.runoff_m, 4.07, 0.1) << s;
  }
  EXPECT_NEAR(RingEdges(road, 70)[1].runoff_m, 10.55, 0.1);
  EXPECT_NEAR(RingEdges(road, 315)[1].runoff_m, 6.1, 0.1);
  EXPECT_DOUBLE_EQ(RingEdges(road, 70)[1].kerb_grip, 0.8);
  EXPECT_DOUBLE_EQ(RingEdges(road, 70)[1].runoff_grip, Edge().runoff_grip);
  EXPECT_NEAR(traced.surfaces.kerb_length_m, 31 * 1.08 + 30 * 0.92, 5);
}

TEST(TracedSurfaces, TwoStretchesShareAKerbAndRunOffEndsAtTheOtherRoad) {
  for (const char* between : {"kerb", "grass"}) {
    Mesh mesh;
    Track track;
    for (const double x : {0, 13}) {
      AddRibbon(mesh, {{x, 0, 0}, {x, 0, 100}}, {.closed = false});
      AddPath(track, {}, {{x, 0, 10}, {x, 0, 90}});
    }
    AddRibbon(mesh, {{6.5, 0, 0}, {6.5, 0, 100}}, {.closed = false, .width_m = 3}, between);
    AddRibbon(mesh, {{20, -0.01, 0}, {20, -0.01, 100}}, {.closed = false, .width_m = 28}, "grass");
    const SurfaceLayers layers = RingLayers({.kerbs = {{"kerb"}}, .runoff = {{"grass"}}});
    const Edge edge =
        At(Must(TraceSurfaces(RingWorld(mesh), Road(track), {layers})).track, 1).edges()[1];
    EXPECT_NEAR(edge.kerb_m, between[0] == 'k' ? 1.5 : 0, 0.01);
    EXPECT_NEAR(edge.kerb_m + edge.runoff_m, 3, 0.02);
  }
}

TEST(TracedSurfaces, AHandLaidTrackKeepsWhatItHasAndASecondRunChangesNoShape) {
  Mesh mesh = RingWithout({{100, 103, -1, 1}});
  AddCells(mesh, "wet", {200, 210, 0, 5}, 0.01);
  AddCells(mesh, "kerb", {300, 320, 5, 6});
  // It is narrower than the road, floats above it, is not banked, and has a pose.
  const Pose pose{{7, 1, -9}, AboutAxis(kUp, 1)};
  Track track =
      ClosedTrack(PointsOf(50, kRingM, [&](double s) { return pose.ToLocal(OnRing(s, 0, 1)); }), 9);
  track.SetPose(pose);
  const Zone own{.id = track.NewZoneId(), .first = InterfaceId{3}, .last = InterfaceId{5}};
  track.WriteZones({&own, 1});
  const World world = RingWorld(mesh);
  const SurfaceOptions options{RingLayers({.zones = {{"wet", 0.6}}, .kerbs = {{"kerb"}}})};
  const TracedSurfaces first = Must(TraceSurfaces(world, Road(track), options));
  Must(first.track.Check());
  ASSERT_EQ(first.track.zones().size(), 3U);
  EXPECT_EQ(first.track.zones()[0], own);
  EXPECT_EQ(At(first.track, 20), At(track, 20));
  EXPECT_NEAR(At(first.track, 40).edges()[1].kerb_m, 1.5, 0.05);
  EXPECT_TRUE(Near(first.summary.holes.at(0).position, OnRing(101.5, 0, 1), 0.5));
  const TracedSurfaces second = Must(TraceSurfaces(world, Road(first.track), options));
  EXPECT_EQ(second.track.zones().size(), 3U);
  EXPECT_EQ(second.track.interfaces().size(), first.track.interfaces().size());
}

TEST(TracedSurfaces, AnAwkwardTrackOverScatteredGroundStaysValid) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Road road(Flattened(AwkwardTrack(random, seed)));
    Mesh mesh;
    for (size_t i = 0; i < 120; ++i) {
      const Vec3 middle = road.middles()[random.Below(road.middles().size())];
      AddRibbon(mesh, {middle + Horizontal(random.Within(40)), middle},
                {.closed = false, .width_m = random.Between(1, 30)},
                std::array{"road", "road", "kerb", "grass", "wet"}[i % 5]);
    }
    const TracedSurfaces traced = Must(TraceSurfaces(
        RingWorld(mesh), road,
        {RingLayers({.zones = {{"wet", 1.2}}, .kerbs = {{"kerb"}}, .runoff = {{"grass"}}})}));
    Must(traced.track.Check());
    EXPECT_GT(traced.summary.zone_count, 0U);
    EXPECT_NEAR(Road(traced.track).paths()[0].length_m, road.paths()[0].length_m, 1e-3);
  }
}

TEST(TracedSurfaces, SaysWhatIsWrong) {
  const World world = RingWorld(RingWithout({{100, 103, -1, 1}}));
  const auto ring = [](double rise_m) {
    return ClosedTrack(PointsOf(50, kRingM, [&](double s) { return OnRing(s, 0, rise_m); }), 9);
  };
  const Road road(ring(0));
  EXPECT_TRUE(FailsWith(TraceSurfaces(world, Road(ring(30)), {}), reason::kNoRoad, "snap"));
  EXPECT_TRUE(FailsWith(TraceSurfaces(World(), road, {}), reason::kNoRoad, "no mesh"));
  EXPECT_TRUE(FailsWith(TraceSurfaces(world, Road(Track()), {}), reason::kEmptyTrack));
  EXPECT_TRUE(FailsWith(TraceSurfaces(world, road, {.holes = false}), reason::kInvalidValue));
  EXPECT_TRUE(
      FailsWith(TraceSurfaces(world, road, {.max_interfaces = 50}), reason::kLimitExceeded));
  EXPECT_TRUE(FailsWith(TraceSurfaces(world, Road(OpenTrack({{}, {0, 0, 9e5}}, 0.01)), {}),
                        reason::kLimitExceeded, "times as long as it is wide"));
  EXPECT_TRUE(absl::IsCancelled(
      TraceSurfaces(world, road, {}, [](double) { return absl::CancelledError(); }).status()));
  EXPECT_TRUE(
      Has(Must(TraceSurfaces(world, road, {RingLayers({.zones = {{"wet", 1}}})})).notes.at(0),
          "\"wet\" lies nowhere on the road"));

  const auto resolve = [](const SurfaceLayerRequest& request) {
    return request.Resolve({"default", "kerb"}, LayerMask::All());
  };
  EXPECT_EQ(Must(resolve({.kerbs = {{"kerb"}}})).road.bits, ~2U);
  EXPECT_TRUE(absl::IsNotFound(resolve({.kerbs = {{"curb"}}}).status()));
  EXPECT_TRUE(FailsWith(resolve({.zones = {{"kerb"}}}), reason::kInvalidValue, "no grip"));
  EXPECT_TRUE(FailsWith(resolve({.zones = {{"kerb", 0}}}), reason::kInvalidValue, "grip is 0"));
  EXPECT_TRUE(
      FailsWith(resolve({.road = {"kerb"}, .kerbs = {{"kerb"}}}), reason::kInvalidValue, "twice"));
}

}  // namespace
}  // namespace trackd
