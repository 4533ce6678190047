// The fuzzers of what libtrackd reads: a shipping file, and a saved drive. Each gives its input a
// right checksum first, as no mutation would.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trackd {

void FuzzShippedTrack(std::string_view input);
std::vector<std::string> ShippedTrackSeeds();

void FuzzSavedDrive(std::string_view input);
std::vector<std::string> SavedDriveSeeds();

}  // namespace trackd
