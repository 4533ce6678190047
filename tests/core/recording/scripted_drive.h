// A drive for tests to fit. Its car is a point mass that is written out here, and shares nothing
// with the vehicle model or the fit.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

namespace trackd {

// With z up. The heading turns from x to y.
struct ScriptedState {
  double time_s = 0;
  double x = 0;
  double y = 0;
  double heading = 0;
  double speed = 0;
  double throttle = 0;
  double brake = 0;
};

struct ScriptedCar {
  // Drives until `done`. `turn` is the share of the grip that it corners with.
  void Drive(double throttle, double brake, double turn, const std::function<bool()>& done) {
    constexpr double kStepS = 0.001;
    now.throttle = throttle;
    now.brake = brake;
    while (!done()) {
      const double v = now.speed;
      const double load = 1 + downforce * v * v / 9.81;
      const double engine = std::min(drive, power / std::max(v, 0.1));
      // In a bend it holds its speed.
      const double gain = turn != 0 ? 0 : throttle * engine - brake * braking * load - drag * v * v;
      now.speed = std::clamp(v + gain * kStepS, 0.0, top_speed);
      now.heading += turn * grip * load / std::max(v, 1.0) * kStepS;
      now.x += (v + now.speed) / 2 * std::cos(now.heading) * kStepS;
      now.y += (v + now.speed) / 2 * std::sin(now.heading) * kStepS;
      now.time_s += kStepS;
      states.push_back(now);
    }
  }

  void DriveFor(double seconds, double throttle, double brake, double turn) {
    const double end_s = now.time_s + seconds;
    Drive(throttle, brake, turn, [&] { return now.time_s >= end_s; });
  }

  // Straights and bends, at this share of every limit. The last straight is a long one.
  void Lap(double effort = 1) {
    const double straight_s = 0.6 * top_speed / drive;
    double way = effort;
    for (const double share : {0.2, 0.45, 0.3, 0.65, 0.25, 0.55}) {
      DriveFor(straight_s, effort, 0, 0);
      Drive(0, effort, 0, [&] { return now.speed <= share * top_speed; });
      DriveFor(straight_s / 3, 0.3, 0, way = -way);
    }
    DriveFor(4 * straight_s, effort, 0, 0);
  }

  // `row` gives a line of text for every so many milliseconds.
  std::string Log(std::string header, size_t step_ms,
                  const std::function<std::string(const ScriptedState&)>& row) const {
    for (size_t i = 0; i < states.size(); i += step_ms) header += "\n" + row(states[i]);
    return header + "\n";
  }

  std::string PlainLog(size_t step_ms = 20) const {
    return Log("time_s,x_m,y_m", step_ms, [](const ScriptedState& s) {
      return fmt::format("{:.3f},{:.4f},{:.4f}", s.time_s, s.x, s.y);
    });
  }

  double grip = 15;
  double braking = 14;
  double drive = 8;
  double power = 300;
  double drag = 0.0009;
  double downforce = 0.002;
  double top_speed = 62;
  ScriptedState now;
  std::vector<ScriptedState> states;
};

}  // namespace trackd
