#include "core/race/timing/replay.h"

#include <vector>

#include "core/base/errors.h"

namespace trackd {

absl::Status ReplayRace(const PositionLog& log, ReplayTick tick) {
  std::vector<std::uint64_t> ids;
  std::vector<double> positions;
  const auto run = [&](double time_s, const std::map<std::uint64_t, Vec3>& cars) {
    ids.clear();
    positions.clear();
    for (const auto& [id, position] : cars) {
      ids.push_back(id);
      positions.insert(positions.end(), {position.x, position.y, position.z});
    }
    return tick(time_s, ids, positions);
  };
  std::map<std::uint64_t, Vec3> last_seen;
  for (const auto& [time_s, cars] : log) {
    RETURN_IF_ERROR(run(time_s, cars));
    for (const auto& [id, position] : cars) last_seen[id] = position;
  }
  return run(log.empty() ? 0 : log.rbegin()->first, last_seen);
}

}  // namespace trackd
