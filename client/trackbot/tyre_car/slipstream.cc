#include "client/trackbot/tyre_car/slipstream.h"

#include <algorithm>

namespace trackd {

double WakeBehind(const TyreCar& other, const TyreCar& car) {
  constexpr double kLongestWakeLengths = 30;
  const double length_m = other.vehicle().length_m;
  const Vec3 apart = other.position() - car.position();
  const double reach_m = kLongestWakeLengths * length_m;
  if (SquaredLength(apart) > reach_m * reach_m || Dot(apart, other.velocity()) <= 0) return 0;
  const Vec3 its_way = DirectionOr(other.velocity(), {});
  const Vec3 own_way = DirectionOr(car.velocity(), {});
  if (Dot(its_way, own_way) < 0.7) return 0;
  // In a bend, the chord from one car to the other lies halfway between their two ways.
  const Vec3 way = DirectionOr(its_way + own_way, its_way);
  const double behind_m = Dot(apart, way);
  const double gap = (behind_m - (length_m + car.vehicle().length_m) / 2) / length_m;
  if (gap < 0) return 0;
  const double aside = Length(apart - way * behind_m) / (other.vehicle().width_m * (1 + gap / 25));
  // A slow car moves little air, and the follower's own speed is what its drag is reckoned by.
  const double pulled = std::min(1.0, Length(other.velocity()) / Length(car.velocity()));
  return pulled * std::max(0.0, 1 - aside * aside) / (1 + gap * gap / 36);
}

void SetSlipstreams(std::span<TyreCar* const> cars) {
  for (TyreCar* car : cars) {
    double wake = 0;
    for (const TyreCar* other : cars) wake = std::max(wake, WakeBehind(*other, *car));
    car->SetWake(wake);
  }
}

}  // namespace trackd
