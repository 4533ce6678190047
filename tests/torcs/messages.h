// What the TORCS robot and the bridge say to each other, once a tick, over a socket pair. They are
// two processes so that nothing built against TORCS, which is GPL, is linked with trackd.
#pragma once

#include <unistd.h>

#include <array>

namespace trackd::torcs {

using Triple = std::array<double, 3>;  // In trackd's wire frame.

struct Rival {
  Triple position;
  Triple velocity;
  double heading_rad;  // From +Z towards +X.
  double length_m;
  double width_m;
};

struct CarReport {
  double time_s;
  Triple position;
  Triple forward;
  Triple up;
  Triple velocity;
  double yaw_rate_rps;
  std::array<double, 4> wheel_speeds_mps;

  double length_m;
  double width_m;
  double wheelbase_m;
  double max_steer_rad;

  int rival_count;  // That many Rivals follow.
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
