#include "core/driver/estimate/corner_table.h"

namespace trackd {

void CornerTable::FitTo(const DriverQueries& queries) {
  const PathLayout& main = queries.road().paths()[0];
  const double car_m = queries.vehicle().length_m;
  const double length_m = std::max(main.length_m, car_m);
  const double signed_m = queries.route_view().reversed() ? -length_m : length_m;
  if (std::abs(signed_m - length_m_) > 0.05 * length_m) {
    *this = {};
    length_m_ = signed_m;
    entries_ = std::clamp<double>(std::floor(length_m / (3 * car_m)), 2, kMostEntries);
  }
  // The ends of an open road must not share an entry.
  entries_per_m_ = (entries_ - (main.path->closed ? 0 : 1)) / length_m;
}

double CornerTable::PositionOf(const Road& road, const Place& place) const {
  const Step& step = road.steps()[place.step];
  double station_m = step.station_m + place.share * step.length_m;
  if (step.path != 0)
    station_m = road.station_map().MainStationM(step.path, station_m).value_or(station_m);
  const double position = station_m * entries_per_m_;
  return length_m_ < 0 ? entries_ - 1 - position : position;
}

void CornerTable::Add(double position, double cornering, double braking) {
  const Between between = Find(position);
  const auto add = [&](std::int16_t& entry, double change) {
    constexpr double kLeast = -0.6 / kUnit;
    constexpr double kMost = 0.3 / kUnit;
    entry = static_cast<std::int16_t>(std::clamp(std::rint(entry + change / kUnit), kLeast, kMost));
    least_ = std::min<double>(least_, 1 + kUnit * entry);
  };
  add(cornering_[between.first], cornering * (1 - between.share));
  add(cornering_[between.second], cornering * between.share);
  add(braking_[between.first], braking * (1 - between.share));
  add(braking_[between.second], braking * between.share);
}

void CornerTable::AddBefore(double position, double distance_m, double cornering, double braking) {
  const int count =
      1 + static_cast<int>(std::min<double>(distance_m * entries_per_m_ + 0.5, entries_ / 4));
  for (int i = 0; i < count; ++i) Add(position - i, cornering, braking);
}

}  // namespace trackd
