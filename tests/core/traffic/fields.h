// The seeded fields that traffic's properties are tested on.
#pragma once

#include "tests/core/traffic/tangled_tracks.h"
#include "tests/support/field_rig.h"
#include "tests/support/tracks.h"

namespace trackd {

// A car for each 25 m of the loop or so, of mixed sizes and brakes. Every third field has tyres.
inline FieldOptions TangledField(const Track& track, std::uint64_t seed) {
  const double lap_m = Road(track).paths()[0].length_m;
  const bool has_tyres = seed % 3 == 2;
  return {.cars = std::min<size_t>(static_cast<size_t>(lap_m / 25), 32),
          .seed = seed,
          .vehicles = {"gt", "kart", "road", "rally"},
          .least_skill = 0.6,
          .has_tyres = has_tyres,
          .convoy_every = has_tyres ? 0U : 7U,
          .is_spread = true};
}

// Holds a car now and then, so that queues reach back over junctions, and then lets all go.
inline void MakeJams(FieldRig& rig, std::uint64_t seed) {
  Random random(seed);
  rig.Tick();
  for (int jam = 0; jam < 3; ++jam) {
    const std::array held{BodyId{1 + random.Below(rig.cars().size())},
                          BodyId{1 + random.Below(rig.cars().size())}};
    for (const bool holds : {false, true}) {
      Must(rig.traffic->Hold(held, holds));
      for (const double end_s = rig.now_s() + random.Between(4, 16); rig.now_s() < end_s;)
        rig.Tick();
    }
    Must(rig.traffic->Hold(held, false));
  }
}

// Whether every car that is on the track now covers this distance, within five minutes.
inline bool AllGetOn(FieldRig& rig, double distance_m) {
  std::vector<double> goals_m;
  for (const FieldCar& car : rig.cars())
    goals_m.push_back(car.present ? car.covered_m + distance_m : 0);
  for (const double end_s = rig.now_s() + 300; rig.now_s() < end_s; rig.Tick()) {
    if (std::ranges::equal(rig.cars(), goals_m, std::greater_equal(), &FieldCar::covered_m))
      return true;
  }
  return false;
}

struct RealRace {
  std::string name;
  Track track;
  FieldOptions options;
};

// The circuits take turns. Those with forks, and Norisring with its hairpins, come first.
inline RealRace RealRaceOf(std::uint64_t seed) {
  static constexpr std::array kNames{"xr591",     "Norisring",   "hacienda", "Suzuka",
                                     "city",      "BrandsHatch", "Monza",    "Spa",
                                     "Budapest",  "Hockenheim",  "IMS",      "Silverstone",
                                     "Spielberg", "YasMarina",   "Austin"};
  const std::string name = kNames[seed % kNames.size()];
  const bool is_for_karts = std::islower(name[0]) != 0;
  const std::uint64_t round = seed / kNames.size();
  FieldOptions options{
      .cars = 20 + Random(seed).Below(21), .seed = seed, .has_tyres = round % 3 != 1};
  if (is_for_karts) {
    options.vehicles = {"kart"};
    return {name, RealStkTrack(name), options};
  }
  if (round % 4 == 3) options.vehicles = {"gt", "rally", "road", "formula"};
  Track track = Read(ReadFile(RealData("tum/tracks/" + name + ".csv")));
  if (round % 2 == 1)
    track = Read(ReadFile(RealData("tum/racelines/" + name + ".csv")), {.onto = &track});
  return {name, track, options};
}

}  // namespace trackd
