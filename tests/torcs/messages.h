// What the TORCS robot and the bridge say to each other, once a tick, over a socket pair. They are
// two processes so that nothing built against TORCS, which is GPL, is linked with trackd.
#pragma once

#include <unistd.h>

#include <array>

namespace trackd::torcs {

using Triple = std::array<double, 3>;  // In trackd's wire frame.

inline constexpr size_t kMostCars = 10;

struct CarReport {
  Triple position;
  Triple forward;
  Triple up;
  Triple velocity;
  double yaw_rate_rps;
  std::array<double, 4> wheel_speeds_mps;
  bool retired;  // It has been taken off the track.
};

struct RaceReport {
  double time_s;

  // Of our car. The others are of its class, and about its size.
  double length_m;
  double width_m;
  double wheelbase_m;
  double max_steer_rad;

  size_t car_count;
  std::array<CarReport, kMostCars> cars;  // Ours is the first, and the order never changes.
};

struct Controls {
  double wheel_angle_rad;
  double throttle;
  double brake;
  bool reverse;
};

// Each is false if the other side has gone. The socket keeps messages whole.
template <typename Message>
bool Send(int socket, const Message& message) {
  return write(socket, &message, sizeof message) == sizeof message;
}

template <typename Message>
bool Receive(int socket, Message& message) {
  return read(socket, &message, sizeof message) == sizeof message;
}

}  // namespace trackd::torcs
