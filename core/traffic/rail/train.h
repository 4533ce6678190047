// One train. Unlike a car, which its client moves, a train is moved by the server: it stays exactly
// on its line, and follows traffic's advice as closely as its engine and brakes allow.
#pragma once

#include "core/traffic/bodies/traffic_vehicle.h"
#include "core/traffic/rail/reservation.h"

namespace trackd {

// traffic_service.proto describes the kinds.
struct TrainEvent {
  enum class Kind : std::uint8_t { kSpawned = 1, kHalted, kDeparted, kVanished, kRemoved };

  Kind kind = Kind::kSpawned;
  double time_s = 0;
  BodyId train{};
  InterfaceId iface{};
};

// In every call, `driver_queries` is for the train's vehicle and direction.
struct Train {
  // False for values that a railway cannot have made.
  bool IsSound() const;

  // Finds its place again on a road that may have been edited. False if its track is gone.
  bool Rerail(const DriverQueries& driver_queries);

  // Drives on by its advice for `seconds`, until `now_s`.
  void Move(const DriverQueries& driver_queries, double seconds, double now_s,
            std::vector<TrainEvent>& events);

  // Whether it has come out of its spawn, or the signals have let it.
  bool MayRun() const { return traffic_state.present || reservation.ahead_m > 0; }

  // Generously, as slopes and bends take from its brakes.
  double StoppingM(const DriverQueries& driver_queries) const;

  // How far its way must be clear for it to run freely, or to reach its next station.
  double WantedWayM(const DriverQueries& driver_queries) const;

  // Makes `traffic_vehicle` ready for a step. It then refers to this train.
  void Report(const DriverQueries& driver_queries, const BodyKind& kind, double now_s,
              TrafficVehicle& traffic_vehicle);

  BodyId id{};
  int cars = 1;
  bool reversed = false;
  std::uint64_t hint = 0;  // Names the step of `place`, through edits.
  Place place;             // Of its leader's middle.
  double speed_mps = 0;
  Showing showing{.run_m = 0};
  InterfaceId mark{};              // The spawn, station or sink that it is at.
  std::optional<double> leaves_s;  // While it halts there.
  bool sinks = false;
  TrafficState traffic_state;
  Reservation reservation;

  // From its last step of traffic.
  Advice advice;
  int first_car = 0;
  std::vector<CarPlace> places;  // In track space.
};

}  // namespace trackd
