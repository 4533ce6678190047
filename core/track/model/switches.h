// The forks of a track, seen as railway switches that can be thrown.
//
// A switch is not stored. It exists wherever a branch gives a vehicle a choice, and its setting is
// the `from_switched` or `rejoin_switched` flag of one of those branches. The editor repeats this
// rule in client/web/src/track/switches.ts; tests/core/track/preview_vectors.json tests both.
#pragma once

#include <vector>

#include "core/track/model/track.h"

namespace trackd {

struct Switch {
  // The setting that follows this one: each branch in turn, and then straight on.
  PathId NextSetting() const;

  InterfaceId at{};
  bool reversed = false;         // It faces cars that drive against the order of the interfaces.
  std::vector<PathId> branches;  // In order of id.
  PathId set_to{};               // kNoPath means straight on.
};

// In order of interface. A rejoin is a switch if its branch is two_way, or it has been set.
std::vector<Switch> SwitchesOf(const Track& track);

}  // namespace trackd
