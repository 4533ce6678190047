// Sets up a race: each car's vehicle, skill and route, its body id, and its place on the grid.
#pragma once

#include "client/trackbot/bot_connection.h"
#include "client/trackbot/race.h"

namespace trackd {

struct Drivers {
  google::protobuf::RepeatedPtrField<v1::Driver> list;  // No two are alike.
  std::vector<std::uint32_t> indexes;                   // Into `list`, by car.
};

absl::StatusOr<Drivers> ChooseDrivers(const BotConnection& connection, const RaceOptions& options);

// The first of a block of ids, after the block at `first_id`, that has no bodies now.
absl::StatusOr<std::uint64_t> FreeBlockOfIds(const BotConnection& connection,
                                             std::uint64_t first_id);

// Spots for the longest of the vehicles. If there are fewer than cars, those share them in turn.
absl::StatusOr<std::vector<v1::Spot>> FetchGrid(const BotConnection& connection,
                                                const RaceOptions& options);

}  // namespace trackd
