// One caller's trains in a session. Unlike cars, trains are moved by trackd itself: each tick runs
// them on to a later time, on the track as it then is, and among the session's other bodies.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/traffic/rail/railway.h"

namespace trackd {

// Its trains leave traffic when it is destroyed. Not thread-safe.
class RailwayTicker {
 public:
  // `options` must have passed CheckRailwayOptions(). An empty `vehicle` means the preset "train".
  RailwayTicker(const RailwayOptions& options, const std::string& vehicle, RailwayState state,
                size_t max_bodies)
      : vehicle_(vehicle.empty() ? "train" : vehicle),
        max_bodies_(max_bodies),
        railway_(options, std::move(state)) {}

  // See Railway::Run(). The vehicle is looked up each time, so an edit of it takes effect at once.
  absl::StatusOr<std::vector<TrainEvent>> Tick(const Workspace& workspace,
                                               const std::shared_ptr<const Guide>& guide,
                                               const std::shared_ptr<Traffic>& traffic,
                                               double time_s, std::span<const SpawnRequest> spawns);

  // The trains that have come out of their spawns, oldest first. They last until the next tick.
  std::vector<const Train*> PresentTrains() const;

  const RailwayState& state() const { return railway_.state(); }

 private:
  std::string vehicle_;
  size_t max_bodies_;
  Railway railway_;
  std::optional<Traffic::Owner> owner_;
};

}  // namespace trackd
