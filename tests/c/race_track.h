// The track on which the C library is tested.
#pragma once

#include "core/formats/samples/sample_circuit.h"
#include "core/track/edit/track_manager.h"
#include "tests/support/checks.h"

namespace trackd {

inline constexpr std::uint64_t kPitLaneId = 2;
inline constexpr std::uint64_t kPitBoxId = 1;

// The sample circuit with a pit box, three sectors, a wet patch and a vehicle of its own.
inline Workspace RaceWorkspace() {
  const Track track = MakeSampleCircuit().track;
  const auto at = [&](std::uint64_t path, double share) {
    std::vector<InterfaceId> ids;
    track.ForEachIn(track.paths().at(PathId{path}),
                    [&](const Link& link) { ids.push_back(link.iface.id); });
    return ids[static_cast<size_t>(share * static_cast<double>(ids.size() - 1))];
  };
  const auto zone = [&](const char* name, Zone::Kind kind, std::uint64_t path, double from,
                        double to) {
    return CreateZone{{.name = name, .kind = kind, .first = at(path, from), .last = at(path, to)}};
  };
  CreateZone wet = zone("wet", Zone::Kind::kSurface, 1, 0.2, 0.25);
  wet.fields.grip = 0.8;
  PutVehicle own{.name = "own", .base = "gt"};
  own.engine_curve = Shared(EngineCurve{{0, 30, 65}, {5, 4.5, 2.5}});
  TrackManager manager({.track = track}, 0, {});
  Must(manager.Apply({zone("box", Zone::Kind::kPitBox, kPitLaneId, 0.4, 0.6),
                      zone("second", Zone::Kind::kSector, 1, 0.33, 0.66),
                      zone("third", Zone::Kind::kSector, 1, 0.66, 1), wet, own},
                     Ground()));
  return manager.workspace();
}

}  // namespace trackd
