// What a race's cars are entered with: a vehicle, a route and a place on the grid.
#pragma once

#include "client/trackbot/pit_wall.h"
#include "client/trackbot/race.h"

namespace trackd {

struct Drivers {
  google::protobuf::RepeatedPtrField<v1::Driver> list;  // No two are alike.
  std::vector<std::uint32_t> indexes;                   // Into `list`, by car.
};

absl::StatusOr<Drivers> ChooseDrivers(const PitWall& pit_wall, const RaceOptions& options);

// Spots for the longest of the vehicles. If there are fewer than cars, those share them in turn.
absl::StatusOr<std::vector<v1::Spot>> FetchGrid(const PitWall& pit_wall,
                                                const RaceOptions& options);

}  // namespace trackd
