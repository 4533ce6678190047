#include "core/road/queries/guide.h"

#include <bit>
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

void AlterAtRandom(Random& random, Track& track) {
  Alter(track, 1 + random.Below(track.interfaces().size()), [&](Interface& iface) {
    switch (random.Below(5)) {
      case 0:
        iface.position = iface.position + random.Within(random.Chance(0.1) ? 300 : 2);
        break;
      case 1:
        iface.width_m = random.Between(3, 15);
        break;
      case 2:
        iface.nodes[0].t = random.Between(0, 1);
        break;
      case 3:
        iface.radius_m = random.Chance(0.5) ? std::optional(random.Between(0, 30)) : std::nullopt;
        break;
      default:
        iface.nodes[0].max_speed_mps =
            random.Chance(0.5) ? std::optional(random.Between(0, 30)) : std::nullopt;
    }
  });
}

TEST(Guide, OneThatIsPatchedEditByEditAnswersBitForBitAsOneBuiltAfresh) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    Track track = RandomTrack(random);
    AddPath(track, {.closed = true}, WindingLoop(random, 700, seed % 2 == 0 ? 3000 : 500));
    AddPath(track, {}, {{0, 50, 0}});
    const std::vector<Profile> profiles = {
        {Must(FindVehicle("gt"))},
        {Must(FindVehicle("kart")), 2, {{PathId{2}, PathId{3}}, seed % 4 < 2}}};
    auto patched = std::make_shared<const Guide>(track);
    for (int round = 0; round < 25; ++round) {
      for (int commit = 0; commit < 4; ++commit) {
        const Track before = track;
        for (size_t left = 1 + random.Below(2); left > 0; --left) AlterAtRandom(random, track);
        patched = Guide::After(patched, track, track.ChangeFrom(before));
      }
      const Guide fresh(track);
      for (StepIndex step = 0; step < fresh.road().steps().size(); ++step) {
        const Cell& a = fresh.road().cells()[step];
        const Cell& b = patched->road().cells()[step];
        ASSERT_EQ(std::tie(a.from, a.along, a.hint, a.calm_m),
                  std::tie(b.from, b.along, b.hint, b.calm_m));
        const auto bits = [](const Cell& cell) {
          return std::bit_cast<std::array<std::uint32_t, 12>>(cell.planes);
        };
        ASSERT_EQ(bits(a), bits(b)) << seed << ", " << round << ", " << step;
      }
      for (size_t i = round % 2; i < fresh.road().middles().size(); i += 2) {
        const SpeedQuery query{fresh.road().middles()[i] + random.Within(2),
                               profiles[random.Below(2)]};
        const SpeedAnswer expected = Must(fresh.Answer({}, query));
        const SpeedAnswer actual = Must(patched->Answer({}, query));
        ASSERT_EQ(actual.nearest.interface, expected.nearest.interface) << seed << ", " << round;
        ASSERT_EQ(actual.nearest.node_max_speed_mps, expected.nearest.node_max_speed_mps);
        ASSERT_EQ(actual.station_m, expected.station_m);
        ASSERT_EQ(actual.aim.point, expected.aim.point);
        ASSERT_EQ(actual.curvature_per_m, expected.curvature_per_m);
        ASSERT_EQ(actual.target_speed_mps, expected.target_speed_mps)
            << seed << ", " << round << ", " << i;
      }
    }
  }
}

}  // namespace
}  // namespace trackd
