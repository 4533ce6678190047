#include "client/trackbot/tyre_car/terrain.h"

#include "core/road/locate/road.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST(Terrain, APointIsOnTheTrackWhereAScanOfEveryStepSaysSo) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const Road road(Flattened(RandomTrack(random)));
    const Terrain terrain(road.track());
    std::uint32_t cell = GroundPoint::kNoCell;
    int on = 0;
    for (int i = 0; i < 1000; ++i) {
      const Place place{static_cast<StepIndex>(random.Below(road.steps().size())),
                        random.Between(0, 1)};
      const Vec3 point = Horizontal(SomewhereOn(road, place, random, 1));
      bool covered = false;
      for (StepIndex step = 0; step < road.steps().size(); ++step)
        covered |= road.Covers(step, kUp, point);
      const GroundPoint ground = terrain.Under(point, cell);
      cell = ground.cell;
      ASSERT_EQ(ground.on_track, covered) << seed << " " << i;
      on += covered ? 1 : 0;
    }
    EXPECT_GT(on, 300);
    EXPECT_LT(on, 800);
  }
}

TEST(Terrain, AHillIsSmoothBetweenItsInterfaces) {
  std::vector<Vec3> points;
  for (int z = 0; z <= 300; z += 10) points.push_back({0, 3 * std::sin(z / 30.0), 1.0 * z});
  const Terrain terrain(OpenTrack(points));
  for (int z = 20; z < 280; ++z) {
    const GroundPoint ground = terrain.Under({2, 3 * std::sin(z / 30.0), 1.0 * z});
    EXPECT_NEAR(ground.height_m, 0, 0.003);  // The chords are up to 0.04 m below it.
    EXPECT_NEAR(-ground.normal.z / ground.normal.y, 0.1 * std::cos(z / 30.0), 0.003);
  }
}

TEST(Terrain, GripComesFromZonesEdgesAndTheWeather) {
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 100}, {0, 0, 200}, {0, 0, 300}});
  for (const std::uint64_t id : {1, 2}) {
    Alter(track, id,
          [](Interface& one) { one.SetEdges({Edge{}, Edge{.kerb_m = 1, .runoff_m = 4}}); });
  }
  const auto zone = [&](Zone::Kind kind, std::uint64_t first) {
    return Zone{track.NewZoneId(),      "", kind, InterfaceId{first},
                InterfaceId{first + 1}, 0,  0.5,  0.4};
  };
  track.WriteZones(std::array{zone(Zone::Kind::kSurface, 2), zone(Zone::Kind::kHole, 3)});
  track.SetWeatherGrip(0.5);
  const Terrain terrain(track, 0.6);
  for (const auto& [point, grip, on_track] : {std::tuple(Vec3{0, 0, 50}, 1.0, true),
                                              {{5.5, 0, 50}, 0.9, true},
                                              {{8, 0, 50}, 0.5, false},
                                              {{-6, 0, 50}, 0.6, false},
                                              {{-2, 0, 150}, 0.4, true},
                                              {{2, 0, 150}, 1.0, true},
                                              {{-2, 0, 250}, 1.0, false}}) {
    const GroundPoint ground = terrain.Under(point);
    EXPECT_NEAR(ground.grip, 0.5 * grip, 1e-9) << point.x << " " << point.z;
    EXPECT_EQ(ground.on_track, on_track) << point.x << " " << point.z;
  }
  EXPECT_NEAR(terrain.Under({0, 0, 150}, 0, 2).grip, 0.5 * (0.4 + 1) / 2, 1e-9);
  EXPECT_NEAR(terrain.Under({8, 0, 50}).barrier_m, 2, 1e-9);
}

}  // namespace
}  // namespace trackd
