// Formats the results of races, load tests and train runs as text or JSON, and telemetry as CSV.
#pragma once

#include <string>

#include "client/trackbot/load.h"
#include "client/trackbot/race.h"
#include "client/trackbot/trains.h"

namespace trackd {

// Each is for people, or else one JSON object.
std::string RaceReport(const std::vector<CarResult>& results, bool json);
std::string LoadReport(const LoadResult& result, int cars, bool json);
std::string TrainsReport(const TrainsResult& result, bool json);

// The telemetry CSV's header, and its row for one car in one tick.
std::string TelemetryHeader();
std::string TelemetryRow(const Tick& tick);

}  // namespace trackd
