#include "core/race/flag_zones.h"

#include <algorithm>
#include <cmath>

#include "core/geometry/scalar.h"

namespace trackd {
namespace {

double YellowFlagMps(const DriverQueries& driver, const Place& place) {
  return std::min(0.75 * driver.TargetSpeedMps(place), 0.5 * driver.vehicle().top_speed_mps);
}

bool HasZoneOfKind(const Road& road, StepIndex step, Zone::Kind kind) {
  bool found = false;
  road.surfaces().ForEachZoneOn(step,
                                [&](const Zone& zone) { found = found || zone.kind == kind; });
  return found;
}

}  // namespace

void FlagZones::Read(const Road& road) {
  empty_ = true;
  forwards_.clear();
  backwards_.clear();
  for (const Zone& zone : road.track().zones()) {
    if (zone.kind == Zone::Kind::kNoOvertaking) empty_ = false;
    if (zone.kind != Zone::Kind::kYellowFlag) continue;
    empty_ = false;
    const Section& first = road.sections()[road.SlotOf(zone.first)];
    const Section& last = road.sections()[road.SlotOf(zone.last)];
    if (first.out == kNone || last.in == kNone) continue;
    forwards_.push_back({first.path, first.station_m, first.out});
    backwards_.push_back({last.path, -last.station_m, last.in});
  }
  std::sort(forwards_.begin(), forwards_.end());
  std::sort(backwards_.begin(), backwards_.end());
}

bool FlagZones::IsYellow(const Road& road, const Place& place) const {
  return !forwards_.empty() && HasZoneOfKind(road, place.step, Zone::Kind::kYellowFlag);
}

void FlagZones::Order(const DriverQueries& driver, const Place& place, RaceOrders& orders) const {
  if (empty_) return;
  const Road& road = driver.road();
  const bool yellow = IsYellow(road, place);
  if (yellow || HasZoneOfKind(road, place.step, Zone::Kind::kNoOvertaking))
    orders.may_overtake = false;
  if (yellow) {
    orders.most_speed_mps = std::min(orders.most_speed_mps, YellowFlagMps(driver, place));
    return;
  }

  const bool reversed = driver.route_view().reversed();
  const std::vector<Entrance>& entrances = reversed ? backwards_ : forwards_;
  const std::uint32_t path = road.steps()[place.step].path;
  const auto next_from = [&](double along_m) -> const Entrance* {
    const auto next = std::lower_bound(entrances.begin(), entrances.end(), Entrance{path, along_m});
    return next != entrances.end() && next->path == path ? &*next : nullptr;
  };
  double along_m = reversed ? -road.StationAt(place) : road.StationAt(place);
  if (next_from(along_m) == nullptr && road.PathAt(place).closed)
    along_m -= road.paths()[path].length_m;
  const Entrance* next = next_from(along_m);
  if (next == nullptr) return;
  const Vehicle& vehicle = driver.vehicle();
  const double braking_mps2 =
      0.4 * vehicle.braking_mps2 * vehicle.skill * road.track().weather_grip();
  const double limit_mps =
      std::sqrt(Square(YellowFlagMps(driver, {next->step, reversed ? 1.0 : 0.0})) +
                2 * braking_mps2 * (next->along_m - along_m));
  if (limit_mps < 2 * vehicle.top_speed_mps)
    orders.most_speed_mps = std::min(orders.most_speed_mps, limit_mps);
}

}  // namespace trackd
