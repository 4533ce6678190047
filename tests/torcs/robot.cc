// The TORCS robot "trackd". It reports the car's state, applies the controls that come back, and
// changes gear. It has no driving logic. race.py builds it against TORCS's headers, and sets:
//
//   TRACKD_TORCS_SOCKET   the descriptor of its socket to the bridge
//   TRACKD_TORCS_SETUP    the car's set-up file
//   TRACKD_TORCS_LAPS     the file to which it writes each lap's time, and 1 if TORCS counts it
#include <car.h>
#include <raceman.h>
#include <robot.h>
#include <tgf.h>
#include <track.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

#include "tests/torcs/messages.h"

namespace trackd::torcs {
namespace {

struct Robot {
  int socket = std::stoi(std::getenv("TRACKD_TORCS_SOCKET"));
  std::ofstream laps{std::getenv("TRACKD_TORCS_LAPS")};
  int lap = 0;
  bool lap_counts = true;
};

Robot& TheRobot() {
  static Robot robot;
  return robot;
}

// TORCS has z up.
Triple ToWire(double x, double y, double z) { return {x, z, y}; }
Triple ToWire(const float* v) { return ToWire(v[0], v[1], v[2]); }

CarReport ReportOf(const tCarElt& car) {
  const auto tread = [&](int wheel) { return car._wheelSpinVel(wheel) * car._wheelRadius(wheel); };
  const bool in_pit = (car._state & RM_CAR_STATE_PIT) != 0;
  return {.position = ToWire(car._pos_X, car._pos_Y, car._pos_Z),
          .forward = ToWire(car._posMat[0]),
          .up = ToWire(car._posMat[2]),
          .velocity = in_pit ? Triple{} : ToWire(&car.pub.DynGCg.vel.x),
          .yaw_rate_rps = -car._yaw_rate,
          .wheel_speeds_mps = {tread(FRNT_LFT), tread(FRNT_RGT), tread(REAR_LFT), tread(REAR_RGT)},
          .retired = (car._state & RM_CAR_STATE_NO_SIMU) != 0 && !in_pit};
}

// The situation lists the cars by their places. A car's index is its place on the grid.
RaceReport ReportOf(const tCarElt& car, const tSituation& situation) {
  const auto axle_m = [&](const char* axle) {
    return GfParmGetNum(car._carHandle, axle, PRM_XPOS, nullptr, 0);
  };
  static const double wheelbase_m = axle_m(SECT_FRNTAXLE) - axle_m(SECT_REARAXLE);
  const int count = situation._ncars;
  RaceReport report{.time_s = situation.currentTime,
                    .length_m = car._dimension_x,
                    .width_m = car._dimension_y,
                    .wheelbase_m = wheelbase_m,
                    .max_steer_rad = car._steerLock,
                    .car_count = static_cast<size_t>(count),
                    .cars = {}};
  for (int i = 0; i < count; ++i) {
    const tCarElt& other = *situation.cars[i];
    report.cars.at((other.index - car.index + count) % count) = ReportOf(other);
  }
  return report;
}

// It changes up near the red line, and down once the lower gear is well short of that.
int ForwardGear(const tCarElt& car) {
  const auto share_of_red_line = [&](int gear) {
    return car._speed_x / car._wheelRadius(REAR_RGT) * car._gearRatio[gear + car._gearOffset] /
           car._enginerpmRedLine;
  };
  const int gear = std::max(car._gear, 1);
  if (gear + 1 + car._gearOffset < MAX_GEARS && car._gearRatio[gear + 1 + car._gearOffset] > 0 &&
      share_of_red_line(gear) > 0.96)
    return gear + 1;
  return gear > 1 && share_of_red_line(gear - 1) < 0.86 ? gear - 1 : gear;
}

void NoteLap(Robot& robot, const tCarElt& car) {
  if (car._laps != robot.lap) {
    if (robot.lap > 0) robot.laps << car._lastLapTime << ' ' << robot.lap_counts << std::endl;
    robot.lap = car._laps;
    robot.lap_counts = true;
  }
  robot.lap_counts = robot.lap_counts && car._commitBestLapTime;
}

void Drive(int /*index*/, tCarElt* car, tSituation* situation) {
  Robot& robot = TheRobot();
  NoteLap(robot, *car);
  Controls controls{};
  if (!Send(robot.socket, ReportOf(*car, *situation)) || !Receive(robot.socket, controls))
    std::_Exit(1);
  car->ctrl = {.steer = static_cast<float>(-controls.wheel_angle_rad / car->_steerLock),
               .accelCmd = static_cast<float>(controls.throttle),
               .brakeCmd = static_cast<float>(controls.brake),
               .gear = controls.reverse ? -1 : ForwardGear(*car)};
}

// The tank is filled for the race, as the built-in robots fill theirs.
void NewTrack(int /*index*/, tTrack* track, void* car, void** setup, tSituation* situation) {
  constexpr float kLitresPerMetre = 0.0008F;
  *setup = GfParmReadFile(std::getenv("TRACKD_TORCS_SETUP"), GFPARM_RMODE_STD);
  const float litres = kLitresPerMetre * track->length *
                       static_cast<float>(situation->_totLaps + 1) *
                       GfParmGetNum(car, SECT_ENGINE, PRM_FUELCONS, nullptr, 1);
  GfParmSetNum(*setup, SECT_CAR, PRM_FUEL, nullptr,
               std::min(litres, GfParmGetNum(car, SECT_CAR, PRM_TANK, nullptr, litres)));
}

int Initialize(int index, void* functions) {
  static tCarElt* own = nullptr;
  *static_cast<tRobotItf*>(functions) = {
      .rbNewTrack = NewTrack,
      .rbNewRace = [](int, tCarElt* car, tSituation*) { own = car; },
      .rbEndRace = [](int, tCarElt*, tSituation*) {},
      .rbDrive = Drive,
      .rbPitCmd = [](int, tCarElt*, tSituation*) { return ROB_PIT_IM; },
      .rbShutdown = [](int) { NoteLap(TheRobot(), *own); },
      .index = index};
  return 0;
}

}  // namespace
}  // namespace trackd::torcs

// NOLINTNEXTLINE(readability-identifier-naming): TORCS looks for the module's own name.
extern "C" int trackd_robot(tModInfo* modules) {
  std::memset(modules, 0, MAX_MOD_ITF * sizeof(tModInfo));
  modules->name = strdup("trackd");
  modules->desc = strdup("Driven by trackd");
  modules->fctInit = trackd::torcs::Initialize;
  modules->gfId = ROB_IDENT;
  return 0;
}
