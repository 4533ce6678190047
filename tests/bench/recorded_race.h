// A few seconds of a race between trackbot's tyre cars, kept as a stream's requests. The driver is
// deterministic, so playing them again makes it do just what it did, with no physics in between.
#pragma once

#include <vector>

#include "core/track/model/track.h"
#include "trackd/v1/drive_service.pb.h"

namespace trackd {

// The cars are spread over the main path in no order, and are well under way. The first request has
// their states. None has outputs.
std::vector<v1::DriveRequest> RecordRace(const Track& track, size_t cars, size_t ticks);

void AskFor(std::initializer_list<v1::Output> outputs, std::vector<v1::DriveRequest>& requests);

// What a racer that is driven by controls asks on each tick.
inline constexpr std::initializer_list<v1::Output> kWholeAnswerWithControls = {
    v1::OUTPUT_STATION, v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_PATH,
    v1::OUTPUT_OFFSET,  v1::OUTPUT_PROGRESS,     v1::OUTPUT_CONTROLS};

// How many of the cars are following their line.
double CountDriving(const v1::DriveResponse& response);

}  // namespace trackd
