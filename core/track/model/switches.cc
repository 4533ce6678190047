#include "core/track/model/switches.h"

#include <algorithm>

#include "core/track/model/rail_marks.h"

namespace trackd {

PathId Switch::NextSetting() const {
  const auto next = std::ranges::upper_bound(branches, set_to);
  return next != branches.end() ? *next : kNoPath;
}

std::vector<Switch> SwitchesOf(const Track& track) {
  std::map<std::pair<InterfaceId, bool>, Switch> found;
  const auto add = [&](PathId branch, InterfaceId end, InterfaceId at, bool reversed, bool is_set) {
    const Link* fork = track.interfaces().Find(at);
    if (fork == nullptr || end == kNoInterface) return;
    // Where one path only carries on as another, there is nothing to choose.
    const Interface* straight = reversed ? track.Before(*fork) : track.After(*fork);
    if (straight != nullptr && straight->id == end) return;
    // Nor is there beyond a line's end, where no train comes.
    if (straight == nullptr && IsLineEnd(track.interfaces().Find(end)->iface)) return;
    Switch& entry = found.try_emplace({at, reversed}, Switch{at, reversed}).first->second;
    entry.branches.push_back(branch);
    if (is_set && entry.set_to == kNoPath) entry.set_to = branch;
  };
  for (const auto& [id, chain] : track.paths()) {
    const Path& path = chain.path;
    add(id, chain.first, path.from, false, path.from_switched);
    if (path.two_way || path.rejoin_switched)
      add(id, chain.last, path.rejoin, true, path.rejoin_switched);
  }
  std::vector<Switch> switches;
  switches.reserve(found.size());
  for (auto& [key, one] : found) switches.push_back(std::move(one));
  return switches;
}

}  // namespace trackd
