// Cars that drive by traffic's advice, in process, for tests and benchmarks.
#pragma once

#include <deque>

#include "core/road/queries/guide.h"
#include "core/traffic/avoidance/traffic.h"

namespace trackd {

// Whether two boxes of this vehicle's length and width overlap, as seen from above.
bool BoxesOverlap(const Vehicle& vehicle, const CarPlace& a, const CarPlace& b);

struct RigCar {
  BodyId id{};
  Stance stance;
  Profile profile{.vehicle = *FindVehicle("gt")};
  BodyKind kind;
  size_t owner = 0;
  double most_mps = kInfinity;  // It chooses to go no faster.
  VehicleOrders orders;
  bool is_silent = false;  // It is neither reported nor moved.

  TrafficState traffic_state;
  std::uint64_t hint = 0;
  Advice advice;
  std::vector<Rival> rivals;
  std::vector<CarPlace> cars;  // Itself and its trailers.
  Vec3 aim;
};

class TrafficRig {
 public:
  static constexpr double kTickS = 1.0 / 30;

  explicit TrafficRig(const Track& track, size_t owners = 1);

  void SetTrack(const Track& track) { guide_ = std::make_unique<Guide>(track); }

  // It is older than those that are added after it.
  RigCar& Add(const Vec3& position, const Vec3& forward, double speed_mps = 0, size_t owner = 0);

  // One step of traffic for each owner, which moves nothing.
  void Advise();

  // Each car pursues its aim point, as fast as its advice and its engine allow.
  void Move();

  // Both, with `each` after each tick. Returns the number of ticks in which two cars touched.
  int Run(double seconds, const std::function<void()>& each = [] {});

  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
  std::deque<RigCar> cars;

 private:
  bool AnyTouch() const;

  std::unique_ptr<Guide> guide_;
  std::deque<Traffic::Owner> owners_;
  std::deque<TrafficVehicle> traffic_vehicles_;  // By car.
  double now_s_ = 0;
};

}  // namespace trackd
