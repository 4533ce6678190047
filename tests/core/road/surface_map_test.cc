#include "core/road/locate/surface_map.h"

#include <set>

#include "core/road/locate/road.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// Its sides are at whole twentieths of the width, so that zones often meet exactly.
Zone RandomZoneOn(const Layout& layout, Random& random, ZoneId id) {
  const PathLayout& path = layout.paths()[random.Below(layout.paths().size())];
  const size_t count = path.end - path.first;
  const size_t first = random.Below(count - 1);
  const size_t last =
      path.path->closed ? random.Below(count) : first + 1 + random.Below(count - 1 - first);
  const size_t from = random.Below(20);
  return {.id = id,
          .kind = random.Chance(0.8) ? Zone::Kind::kSurface
                                     : static_cast<Zone::Kind>(2 + random.Below(2)),
          .first = layout.sections()[path.first + first].iface->id,
          .last = layout.sections()[path.first + last].iface->id,
          .from_t = static_cast<double>(from) / 20,
          .to_t = static_cast<double>(from + 1 + random.Below(20 - from)) / 20,
          .grip = random.Chance(0.8) ? random.Between(1, 2) : random.Between(0.2, 1)};
}

Track WithZonesAndEdges(Random& random) {
  Track track = RandomTrack(random);
  const Layout layout(track);
  std::vector<Zone> zones(25);
  for (Zone& zone : zones) zone = RandomZoneOn(layout, random, track.NewZoneId());
  track.WriteZones(zones);
  const auto width = [&] { return random.Chance(0.4) ? 0 : random.Between(0.5, 3); };
  const auto edge = [&] {
    return Edge{width(), random.Between(0.3, 1.5), width(), random.Between(0.3, 1.5)};
  };
  for (const Section& section : layout.sections()) {
    Alter(track, Number(section.iface->id), [&](Interface& iface) {
      if (random.Chance(0.7)) iface.SetEdges({edge(), edge()});
    });
  }
  Must(track.Check());
  return track;
}

std::vector<Zone> ZonesFoundByWalking(const Layout& layout, StepIndex index) {
  std::vector<Zone> found;
  const Step& step = layout.steps()[index];
  for (const Zone& zone : layout.track().zones()) {
    const Link* link = Must(layout.track().GetLink(zone.first));
    do {
      if (!step.junction && link->iface.id == layout.sections()[step.from].iface->id)
        found.push_back(zone);
      link = Must(layout.track().GetLink(layout.track().After(*link)->id));
    } while (link->iface.id != zone.last);
  }
  return found;
}

// One point, without the weather.
Surface SurfaceOfPoint(const std::vector<Zone>& zones, const Interface& from, const Interface& to,
                       double share, double t) {
  Surface surface{.grip = kInfinity};
  const double road_t = std::clamp(t, 0.0, 1.0);
  for (const Zone& zone : zones) {
    if (road_t < zone.from_t || road_t > zone.to_t) continue;
    if (zone.kind == Zone::Kind::kSurface) surface.grip = std::min(surface.grip, zone.grip);
    surface.jump |= zone.kind == Zone::Kind::kJump;
    surface.hole |= zone.kind == Zone::Kind::kHole;
  }
  if (surface.grip == kInfinity) surface.grip = 1;
  double beyond_m = std::abs(t - road_t) * std::lerp(from.width_m, to.width_m, share);
  const Edge& a = from.edges()[t > 1];
  const Edge& b = to.edges()[t > 1];
  for (const auto& [width, grip] : {std::pair(&Edge::kerb_m, &Edge::kerb_grip),
                                    std::pair(&Edge::runoff_m, &Edge::runoff_grip)}) {
    if (beyond_m <= 0 || a.*width + b.*width == 0) continue;
    surface.grip = std::lerp(a.*grip, b.*grip, a.*width == 0 ? 1 : b.*width == 0 ? 0 : share);
    surface.hole = false;
    beyond_m -= std::lerp(a.*width, b.*width, share);
  }
  return surface;
}

TEST(SurfaceMap, MatchesALookAtEveryPointUnderTheCar) {
  int on_rubber = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    Random random(seed);
    Track track = WithZonesAndEdges(random);
    track.SetWeatherGrip(0.5);
    const Road road(track);
    for (int i = 0; i < 300; ++i) {
      const Place place{static_cast<StepIndex>(random.Below(road.steps().size())),
                        random.Between(0.1, 0.9)};
      const Interface& from = *road.sections()[road.steps()[place.step].from].iface;
      const Interface& to = *road.sections()[road.steps()[place.step].to].iface;
      const double t = random.Between(-0.5, 1.5);
      const double width_m = random.Chance(0.2) ? 0 : random.Between(0.3, 4);
      // The outermost millimetre of the car does not count.
      const double half_t =
          std::max(0.0, width_m / 2 - 1e-3) / std::lerp(from.width_m, to.width_m, place.share);
      const std::vector<Zone> zones = ZonesFoundByWalking(road, place.step);
      Surface expected{.grip = kInfinity};
      for (int k = -100; k <= 100; ++k) {
        const Surface one = SurfaceOfPoint(zones, from, to, place.share, t + half_t * k / 100);
        expected = {std::min(expected.grip, one.grip), kNoZone, expected.jump || one.jump,
                    expected.hole || one.hole};
      }
      const Surface actual = road.SurfaceAt(place, t, width_m);
      ASSERT_NEAR(actual.grip, 0.5 * expected.grip, 1e-12) << seed << ", " << i;
      ASSERT_EQ(actual.jump, expected.jump) << seed << ", " << i;
      ASSERT_EQ(actual.hole, expected.hole) << seed << ", " << i;
      on_rubber += expected.grip > 1 ? 1 : 0;
    }
  }
  EXPECT_GT(on_rubber, 300);
}

TEST(SurfaceMap, TwoZonesSideBySideCoverACarAndTheLowerIsNamed) {
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 10}, {0, 0, 20}});
  const auto zone = [&](double from_t, double to_t, double grip, Zone::Kind kind) {
    return Zone{track.NewZoneId(), "", kind, InterfaceId{1}, InterfaceId{2}, from_t, to_t, grip};
  };
  const std::vector zones = {zone(0.2, 0.5, 1.3, Zone::Kind::kSurface),
                             zone(0.5, 0.8, 1.2, Zone::Kind::kSurface),
                             zone(0, 1, 1, Zone::Kind::kJump), zone(0.9, 1, 1, Zone::Kind::kHole)};
  track.WriteZones(zones);
  const Road road(track);
  const auto at = [&](StepIndex step, double t, double width_m) {
    const Surface surface = road.SurfaceAt({step, 0.5}, t, width_m);
    return std::pair(surface.grip, Number(surface.zone));
  };
  using Found = std::pair<double, std::uint64_t>;
  EXPECT_EQ(at(0, 0.5, 2), Found(1.2, 2));
  EXPECT_EQ(at(0, 0.4, 2), Found(1.3, 1));  // It only touches the second.
  EXPECT_EQ(at(0, 0.25, 2), Found(1, 1));
  EXPECT_EQ(at(0, 0, 0), Found(1, 3));
  EXPECT_EQ(at(0, 0.85, 2), Found(1, 4));
  EXPECT_EQ(at(1, 0.5, 2), Found(1, 0));
}

TEST(SurfaceMap, AZoneEditNamesExactlyTheSlotsThatItCoversAndPatchesTheMap) {
  Random random(3);
  Track track = WithZonesAndEdges(random);
  for (int round = 0; round < 12; ++round) {
    const Road earlier(track);
    const ZoneId id = round % 3 == 0 ? track.NewZoneId() : track.zones()[0].id;
    const Zone zone = RandomZoneOn(earlier, random, id);
    if (round % 3 == 2) {
      track.WriteZones({}, {&id, 1});
    } else {
      track.WriteZones({&zone, 1});
    }
    LayoutChange made;
    const Road patched(track, earlier, track.ChangeFrom(earlier.track()), made);
    std::set<Slot> expected;
    for (StepIndex step = 0; step < patched.steps().size(); ++step) {
      const std::vector<Zone> walked = ZonesFoundByWalking(patched, step);
      std::vector<Zone> listed;
      patched.surfaces().ForEachZoneOn(step, [&](const Zone& one) { listed.push_back(one); });
      std::ranges::sort(listed, {}, &Zone::id);
      ASSERT_TRUE(listed == walked);
      if (walked != ZonesFoundByWalking(earlier, step))
        expected.insert({patched.steps()[step].from, patched.steps()[step].to});
    }
    EXPECT_TRUE(std::ranges::equal(made.changed, expected)) << round;
  }
}

}  // namespace
}  // namespace trackd
