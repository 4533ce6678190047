#include "core/sim/railway_ticker.h"

#include <algorithm>

#include "core/base/errors.h"

namespace trackd {

absl::StatusOr<std::vector<TrainEvent>> RailwayTicker::Tick(
    const Workspace& workspace, const std::shared_ptr<const Guide>& guide,
    const std::shared_ptr<Traffic>& traffic, double time_s, std::span<const SpawnRequest> spawns) {
  ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(vehicle_, workspace.vehicles));
  // The session may have been deleted and made anew.
  if (!owner_ || owner_->traffic() != traffic.get()) owner_.emplace(traffic, max_bodies_);
  return railway_.Run({guide, workspace.track.pose(), vehicle}, time_s, spawns, *owner_);
}

std::vector<const Train*> RailwayTicker::PresentTrains() const {
  std::vector<const Train*> trains;
  for (const Train& train : state().trains) {
    if (train.traffic_state.present) trains.push_back(&train);
  }
  std::ranges::sort(trains, {}, [](const Train* train) { return train->traffic_state.seniority; });
  return trains;
}

}  // namespace trackd
