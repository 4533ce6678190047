#include <numbers>

#include "core/road/line/line_curve.h"
#include "core/road/speed/lap.h"
#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// A ring of radius 60 m and width 10 m, in cells of 1 m by 1 degree. The fastest line runs along
// its inner wall, and the hole is in its way.
std::string RingWithSurfaces() {
  std::string obj;
  const auto add = [&](const char* name, int from_deg, int to_deg, int from_m, int to_m, double y) {
    obj += fmt::format("o {}\n", name);
    for (int degree = from_deg; degree < to_deg; ++degree) {
      for (int radius_m = from_m; radius_m < to_m; ++radius_m) {
        if (degree >= 90 && degree < 94 && radius_m >= 56 && radius_m < 59) continue;
        for (const auto& [on, out] : {std::pair(0, 0), {0, 1}, {1, 1}, {1, 0}}) {
          const double a = (degree + on) * std::numbers::pi / 180;
          obj += fmt::format("v {:.4f} {} {:.4f}\n", (radius_m + out) * std::cos(a), y,
                             (radius_m + out) * std::sin(a));
        }
        obj += "f -4 -3 -2 -1\n";
      }
    }
  };
  add("road", 0, 360, 55, 65, 0);
  add("kerb", 200, 240, 65, 67, 0.05);
  add("grass", 0, 360, 65, 70, 0);
  add("wet", 300, 320, 60, 65, 0.01);
  return obj;
}

class TracingSurfaces : public CommandLine {
 protected:
  void AddRing() {
    Must(AddMesh({{"ring.obj", RingWithSurfaces()}},
                 "layers {layer: 'road' glob: 'road'} layers {layer: 'kerb' glob: 'kerb'} "
                 "layers {layer: 'grass' glob: 'grass'} layers {layer: 'wet' glob: 'wet'}"));
  }

  Track Stored() {
    Run("trackctl export s @track.json");
    return Read(ReadFile(folder / "track.json"));
  }
};

TEST_F(TracingSurfaces, OneCommandTracesAllAndOneUndoTakesItBack) {
  AddRing();
  const Json traced = Ctl("trace s --layers road --kerbs kerb --runoff grass=0.4 --zone wet=0.6");
  EXPECT_EQ(traced.at("hole_count"), 1);
  EXPECT_EQ(traced.at("zone_count"), 1);
  EXPECT_NEAR(traced.at("kerb_length_m"), 65 * 40 * std::numbers::pi / 180, 3);
  EXPECT_NEAR(traced.at("runoff_length_m"), 65 * 2 * std::numbers::pi, 3);
  const Track track = Stored();
  ASSERT_EQ(track.zones().size(), 2U);
  EXPECT_EQ(track.zones()[1].grip, 0.6);

  EXPECT_TRUE(Has(Run("trackctl trace-surfaces s --zone wet=0.3"), "1 surface zone"));
  const Track again = Stored();
  ASSERT_EQ(again.zones().size(), 2U);
  EXPECT_EQ(again.zones()[0], track.zones()[0]);
  EXPECT_EQ(again.zones()[1].grip, 0.3);
  Ctl("undo s");
  EXPECT_TRUE(std::ranges::equal(Stored().zones(), track.zones()));

  ExpectFailure("trackctl trace-surfaces s --zone wet", "has no grip");
  ExpectFailure("trackctl trace-surfaces s --zone wet=damp", "must be a number");
  ExpectFailure("trackctl trace s --kerbs curb", "curb");
}

TEST_F(TracingSurfaces, TheLineGoesRoundAHoleOnATracedTrackAndOnAnImportedOne) {
  AddRing();
  const auto expect_clear = [&] {
    Ctl("optimize s");
    const Road road(Stored());
    const RouteView route = RouteThrough(road, 0);
    for (const Place& place : PlacesAlong(road, 0, 0.25)) {
      const Vec3 point = LineCurve(route, place.step, 0).AtShare(place.share);
      // A glTF's X is mirrored. The car is 2 m wide, and so cannot pass on the inside.
      const double degrees = std::atan2(point.z, -point.x) * 180 / std::numbers::pi;
      EXPECT_TRUE(degrees < 90 || degrees > 94 || Length(point) > 59.9) << Length(point);
    }
  };
  Ctl("trace s --layers road");
  expect_clear();

  Import(BankedCircle(60, 60, 0));
  EXPECT_EQ(Ctl("trace-surfaces s").at("hole_count"), 1);
  expect_clear();
}

}  // namespace
}  // namespace trackd
