#include "tests/support/traffic_rig.h"

#include "core/road/locate/hint.h"
#include "tests/support/checks.h"

namespace trackd {

bool BoxesOverlap(const Vehicle& vehicle, const CarPlace& a, const CarPlace& b) {
  const auto reach = [&](const CarPlace& car, const Vec3& axis) {
    return std::abs(Dot(car.forward, axis)) * vehicle.length_m / 2 +
           std::abs(Dot(Cross(kUp, car.forward), axis)) * vehicle.width_m / 2;
  };
  for (const Vec3& axis : {a.forward, b.forward, Cross(kUp, a.forward), Cross(kUp, b.forward)}) {
    if (std::abs(Dot(a.position - b.position, axis)) > reach(a, axis) + reach(b, axis))
      return false;
  }
  return std::abs(a.position.y - b.position.y) < vehicle.width_m;
}

TrafficRig::TrafficRig(const Track& track, size_t owners) {
  SetTrack(track);
  while (owners_.size() < owners) owners_.emplace_back(traffic, 1 << 20);
}

RigCar& TrafficRig::Add(const Vec3& position, const Vec3& forward, double speed_mps, size_t owner) {
  RigCar& car = cars.emplace_back();
  car.id = BodyId{cars.size()};
  car.stance = {position, forward, speed_mps};
  car.owner = owner;
  traffic_vehicles_.emplace_back(car.id);
  car.traffic_state.seniority = cars.size();
  return car;
}

void TrafficRig::Advise() {
  std::deque<std::pair<Profile, DriverQueries>> queries_by_driver;
  const auto queries_for = [&](const Profile& profile) -> const DriverQueries& {
    for (const auto& [known, driver_queries] : queries_by_driver) {
      if (known == profile) return driver_queries;
    }
    return queries_by_driver.emplace_back(profile, Must(guide_->QueriesFor({}, profile))).second;
  };
  for (size_t owner = 0; owner < owners_.size(); ++owner) {
    std::vector<TrafficVehicle*> traffic_vehicles;
    for (RigCar& car : cars) {
      if (car.owner != owner || car.is_silent) continue;
      const DriverQueries& queries = queries_for(car.profile);
      LocateQuery located{car.stance.position, car.hint};
      Locate(KeptRoute(queries, car.traffic_state.kept), {&located, 1});
      TrafficVehicle& traffic_vehicle = traffic_vehicles_[Number(car.id) - 1];
      traffic_vehicle.orders = car.orders;
      traffic_vehicle.Report(queries, car.kind,
                             {located, car.stance.forward, car.stance.speed_mps, {}, now_s_},
                             car.traffic_state);
      traffic_vehicles.push_back(&traffic_vehicle);
    }
    if (!traffic_vehicles.empty()) owners_[owner].Step({}, traffic_vehicles);
    for (const TrafficVehicle* stepped : traffic_vehicles) {
      const TrafficVehicle& traffic_vehicle = *stepped;
      Must(traffic_vehicle.status);
      RigCar& car = cars[Number(traffic_vehicle.id()) - 1];
      car.advice = traffic_vehicle.advice;
      car.rivals = traffic_vehicle.rivals;
      car.hint = HintFor(guide_->road(), traffic_vehicle.planned_path().place().step);
      car.cars.assign(traffic_vehicle.cars().begin(), traffic_vehicle.cars().end());
      car.aim = traffic_vehicle.planned_path()
                    .AimFrom(0.6 * car.profile.vehicle.length_m + 0.2 * car.stance.speed_mps)
                    .point;
    }
  }
}

void TrafficRig::Move() {
  now_s_ += kTickS;
  for (RigCar& car : cars) {
    if (car.is_silent) continue;
    const Vehicle& vehicle = car.profile.vehicle;
    Stance& stance = car.stance;
    stance.speed_mps = std::clamp(std::min(car.advice.speed_mps, car.most_mps),
                                  stance.speed_mps - vehicle.braking_mps2 * kTickS,
                                  stance.speed_mps + vehicle.drive_mps2 * kTickS);
    const Vec3 to_aim = Horizontal(car.aim - stance.position);
    const double distance_m = stance.speed_mps * kTickS;
    const double turn_rad = distance_m * 2 * Dot(to_aim, Cross(kUp, stance.forward)) /
                            std::max(SquaredLength(to_aim), 1e-9);
    const Quat half_turn = AboutAxis(kUp, turn_rad / 2);
    stance.forward = Rotate(half_turn, stance.forward);
    stance.position = stance.position + stance.forward * distance_m;
    stance.forward = Rotate(half_turn, stance.forward);
  }
}

bool TrafficRig::AnyTouch() const {
  for (const RigCar& a : cars) {
    for (const RigCar& b : cars) {
      if (a.id >= b.id || !a.traffic_state.present || !b.traffic_state.present) continue;
      for (const CarPlace& one : a.cars) {
        if (std::ranges::any_of(b.cars, [&](const CarPlace& other) {
              return BoxesOverlap(a.profile.vehicle, one, other);
            }))
          return true;
      }
    }
  }
  return false;
}

int TrafficRig::Run(double seconds, const std::function<void()>& each) {
  int touches = 0;
  for (int tick = 0; tick * kTickS < seconds; ++tick) {
    Advise();
    touches += AnyTouch() ? 1 : 0;
    Move();
    each();
  }
  return touches;
}

}  // namespace trackd
