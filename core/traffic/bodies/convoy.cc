#include "core/traffic/bodies/convoy.h"

#include <algorithm>

namespace trackd {
namespace {

constexpr int kPointsForEachCar = 16;

// A trail as it is measured back from its leader. Beyond its oldest point it runs straight on.
class Wake {
 public:
  using Point = std::pair<double, Vec3>;

  Wake(const Stance& leader, std::span<const Vec3> trail, std::vector<Point>& points)
      : points_(points), backwards_(-leader.forward) {
    points_.clear();
    points_.emplace_back(0, leader.position);
    for (size_t i = trail.size(); i-- > 0;) {
      const Vec3 step = trail[i] - points_.back().second;
      backwards_ = DirectionOr(step, backwards_);
      points_.emplace_back(points_.back().first + Length(step), trail[i]);
    }
  }

  // How many of the trail's points it takes to reach this far back.
  size_t PointsTo(double back_m) const { return std::min(After(back_m), points_.size() - 1); }

  Vec3 At(double back_m) const {
    const size_t after = After(std::max(back_m, 0.0));
    const auto& [from_m, from] = points_[after - 1];
    if (after == points_.size()) return from + backwards_ * (back_m - from_m);
    return Lerp(from, points_[after].second, (back_m - from_m) / (points_[after].first - from_m));
  }

 private:
  size_t After(double back_m) const {
    return std::ranges::upper_bound(points_, back_m, {}, &Point::first) - points_.begin();
  }

  std::vector<Point>& points_;
  Vec3 backwards_;
};

void LayBack(const PlannedPath& planned_path, const Stance& leader, double spacing_m, size_t count,
             std::vector<Vec3>& trail) {
  const RouteView back = planned_path.route_view().TurnedRound();
  const Vec3 offset = leader.position - planned_path.PointAt(planned_path.place(), 0);
  for (RouteView::Arrival at = back.Advance(planned_path.place(), spacing_m);
       !at.at_end && trail.size() < count; at = back.Advance(at.place, spacing_m))
    trail.push_back(planned_path.PointAt(at.place, 0) + offset);
  if (trail.empty()) trail.push_back(leader.position - leader.forward * spacing_m);
  std::ranges::reverse(trail);
}

Stroke StrokeOf(const CarPlace& car, const Vehicle& vehicle, double back_m, double swing_m) {
  const Vec3 half = car.forward * (vehicle.length_m / 2);
  return {car.position - half,          car.position + half,        vehicle.width_m / 2 + swing_m,
          vehicle.width_m / 2,          -back_m - vehicle.length_m, -back_m,
          vehicle.length_m / 2 - back_m};
}

}  // namespace

size_t MostTrailPoints(const BodyKind& kind) {
  return kind.trailers > 0 ? (kind.trailers + 1) * kPointsForEachCar + 2 : 0;
}

void Follow(const PlannedPath& planned_path, const Stance& leader, const Showing& showing,
            std::vector<Vec3>& trail, Convoy& convoy) {
  const BodyKind& kind = planned_path.kind();
  const Vehicle& vehicle = planned_path.driver_queries().vehicle();
  // Unlike clear(), this keeps their memory.
  convoy.cars.resize(0);
  convoy.strokes.resize(0);
  convoy.first_car = 0;
  convoy.hidden_m = 0;
  if (kind.trailers == 0) {
    trail.clear();
    convoy.cars.push_back({leader.position, leader.forward});
    convoy.strokes.push_back(StrokeOf(convoy.cars[0], vehicle, 0, 0));
    return;
  }
  trail.reserve(MostTrailPoints(kind) + 1);
  convoy.wake.reserve(MostTrailPoints(kind) + 2);
  const double pitch_m = vehicle.length_m + kind.trailer_gap_m;
  const double spacing_m = pitch_m / kPointsForEachCar;
  // A leader that backs up pushes its cars back along the trail.
  while (!trail.empty() && Dot(trail.back() - leader.position, leader.forward) > spacing_m / 8)
    trail.pop_back();
  if (trail.empty()) LayBack(planned_path, leader, spacing_m, MostTrailPoints(kind) - 1, trail);
  if (Distance(trail.back(), leader.position) >= spacing_m) trail.push_back(leader.position);
  const Wake wake(leader, trail, convoy.wake);
  const size_t needed =
      std::min(wake.PointsTo((kind.trailers + 1) * pitch_m), MostTrailPoints(kind));
  trail.erase(trail.begin(), trail.end() - static_cast<std::ptrdiff_t>(needed));

  convoy.hidden_m = std::max(0.0, kind.trailers * pitch_m - showing.run_m);
  const double half_m = vehicle.length_m / 2;
  const auto add = [&](double back_m, bool is_car) {
    const Vec3 front = wake.At(back_m - half_m);
    const Vec3 rear = wake.At(back_m + half_m);
    const CarPlace car = back_m > 0
                             ? CarPlace{wake.At(back_m), DirectionOr(front - rear, leader.forward)}
                             : CarPlace{leader.position, leader.forward};
    const double swing_m = back_m >= half_m ? Distance(Lerp(front, rear, 0.5), car.position) : 0;
    convoy.strokes.push_back(StrokeOf(car, vehicle, back_m, swing_m));
    if (is_car) convoy.cars.push_back(car);
  };
  // The cars that are yet to appear keep their place at the spawn.
  if (convoy.hidden_m > 0) add(std::max(0.0, showing.run_m - showing.sunk_m), false);
  // Long gaps are filled, as nothing may pass between two cars.
  const int parts = std::clamp(static_cast<int>(pitch_m / vehicle.length_m + 0.75), 1, 16);
  convoy.first_car = kind.trailers + 1;
  for (int part = kind.trailers * parts; part >= 0; --part) {
    const double back_m = pitch_m * part / parts;
    if (back_m > showing.run_m || back_m < showing.sunk_m) continue;
    add(back_m - showing.sunk_m, part % parts == 0);
    if (part % parts == 0) convoy.first_car = part / parts;
  }
  std::ranges::reverse(convoy.cars);
}

}  // namespace trackd
