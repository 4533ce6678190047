// A whole drive as bytes, for rollback networking, replays and reconnecting.
//
// What is restored goes on bit for bit, on the same track. A restored car is back in traffic and in
// the race once it has been in a batch. So the first batch afterwards should have every car that
// the others are to see.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/sim/car_ticker.h"

namespace trackd {

// Every car that `ticker` remembers, with its part in the race, and the bodies that are placed in
// `traffic`. It replaces `bytes`. Equal drives give equal bytes.
void SaveDrive(const CarTicker& ticker, const Traffic& traffic, std::string& bytes);

// Replaces all of that. `traffic` must have no vehicles but the ticker's. For damaged bytes, or
// more cars than the ticker keeps, it changes nothing.
absl::Status RestoreDrive(std::string_view bytes, CarTicker& ticker, Traffic& traffic);

// Only the cars, for a ticker that shares its traffic with others. There is one piece at least, and
// each ends with the car that takes it over `piece_bytes`.
std::vector<std::string> SaveCars(const CarTicker& ticker, size_t piece_bytes);

// Adds the cars of one such piece, or changes nothing.
absl::Status RestoreCars(std::string_view piece, CarTicker& ticker);

}  // namespace trackd
