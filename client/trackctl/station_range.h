// Lets a command take a range of road by stations, where the API takes interface ids.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/messages.h"
#include "client/trackctl/command.h"

namespace trackd {

// RangeParameters(), with --from-station and --to-station.
std::vector<Parameter> StationRangeParameters();

bool HasStations(const Invocation& call);

// The path of --path, or else the main one. Fails if it has no interfaces.
absl::StatusOr<const v1::Path*> ChosenPath(const Invocation& call,
                                           const v1::GetTrackResponse& track);

// Indexes into a path's interfaces. They are the same for a whole lap.
struct RangeEnds {
  int first = 0;
  int last = 0;
};

// The shortest run of steps that covers the stations of the two options, though an end may fall
// short by a tenth of a step. `from_m` and `to_m` stand in for an option that is absent. On a
// closed path the run may cross the start line, and a negative station counts back from there.
absl::StatusOr<RangeEnds> ReadStations(const Invocation& call, const v1::Path& path, double from_m,
                                       double to_m);

// ReadRange() for StationRangeParameters(). It reads the track if stations are given.
absl::Status ReadStationRange(const Invocation& call, v1::Range* range);

}  // namespace trackd
