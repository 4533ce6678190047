// A vehicle's TrafficState as bytes, for the state of its car.
#pragma once

#include <string>
#include <string_view>

#include "core/traffic/bodies/traffic_state.h"

namespace trackd {

// Appends to `bytes`.
void Save(const TrafficState& state, std::string& bytes);

// False for bytes that Save() cannot have made. `state` is then of no use.
bool Restore(std::string_view bytes, TrafficState& state);

// What Save() appends for a vehicle of this kind that keeps to two forks. Few keep to more.
size_t MostSavedBytes(const BodyKind& kind);

}  // namespace trackd
