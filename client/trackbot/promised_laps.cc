#include "client/trackbot/promised_laps.h"

#include <algorithm>

#include "core/road/queries/path_laps.h"

namespace trackd {

double PromisedLaps::LapS(const Profile& profile) const {
  const absl::StatusOr<DriverQueries> queries = state_.guide->QueriesFor({}, profile);
  if (!queries.ok()) return 0;
  const Road& road = state_.guide->road();
  const double spacing_m = std::max(std::min(profile.vehicle.length_m, road.WidthM(0)) / 2,
                                    road.paths()[0].length_m / kMaxPointsBetweenInterfaces);
  std::vector<Place> places = PlacesAlong(road, 0, spacing_m);
  if (profile.route.reversed) {
    // A lap's shares count the way that the car drives, so only the steps change their order.
    const bool closed = road.paths()[0].path->closed;
    if (!closed) places.pop_back();
    std::ranges::stable_sort(places, std::greater(), &Place::step);
    if (!closed && !places.empty()) places.push_back({places.back().step, 1});
  }
  if (places.empty()) return 0;
  const double lap_s = LapTimeS(DriveLap(queries->route_view(), queries->envelope(), places));
  return std::isfinite(lap_s) ? lap_s : 0;
}

void PromisedLaps::Fill(const v1::Driver& driver, CarResult& result) {
  const absl::StatusOr<Vehicle> vehicle = FindVehicle(driver.vehicle(), state_.workspace.vehicles);
  if (!vehicle.ok()) return;
  const auto [entry, is_new] = known_.try_emplace(driver.SerializeAsString());
  if (is_new) {
    Profile stated{*vehicle,
                   static_cast<int>(driver.line()),
                   {.reversed = driver.route().reversed(), .ignores_switches = true}};
    stated.vehicle.skill = result.skill;
    Profile real = stated;
    real.vehicle = TrueVehicle(stated.vehicle, truth_);
    const double promised_s = LapS(stated);
    entry->second = {promised_s, real == stated ? promised_s : LapS(real)};
  }
  std::tie(result.promised_lap_s, result.possible_lap_s) = entry->second;
}

}  // namespace trackd
