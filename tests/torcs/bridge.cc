// Passes the TORCS robot's reports to trackd's public API, and the controls back.
//
//   torcs_bridge SOCKET describe      prints the car's size and where it starts, as JSON
//   torcs_bridge SOCKET drive HOW STATE LEARNT [TELEMETRY]
//
// It drives the vehicle `car` of the session `torcs` on TRACKD_SERVER. The file STATE carries what
// the driver has learnt from one race to the next, and at the end that is stored as the vehicle
// LEARNT. HOW is one of:
//
//   replica     It asks a local replica. The rivals are players' cars in the same batch.
//   obstacles   It asks the server, and reports the rivals with UpdateBodies.
//   FILE        As for a replica, but it asks libtrackd, which loads that shipping file.
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "client/cpp/local_queries.h"
#include "client/cpp/messages.h"
#include "client/cpp/vehicle_edit.h"
#include "core/base/errors.h"
#include "proto/codec/model_codec.h"
#include "tests/torcs/library_stream.h"
#include "tests/torcs/messages.h"

namespace trackd::torcs {
namespace {

constexpr const char* kSession = "torcs";
constexpr double kAggression = 1;  // It starts last.

void Set(const Triple& value, v1::Vec3* message) {
  message->set_x(value[0]);
  message->set_y(value[1]);
  message->set_z(value[2]);
}

// With the first `count` cars of the report.
void Fill(const RaceReport& report, size_t count, v1::CarBatch& batch) {
  const auto fill = [&](auto* column, auto CarReport::* values) {
    column->Clear();
    for (const CarReport& car : std::span(report.cars).first(count))
      column->Add((car.*values).begin(), (car.*values).end());
  };
  batch.set_time_s(report.time_s);
  fill(batch.mutable_positions(), &CarReport::position);
  fill(batch.mutable_forwards(), &CarReport::forward);
  fill(batch.mutable_ups(), &CarReport::up);
  fill(batch.mutable_velocities(), &CarReport::velocity);
  fill(batch.mutable_wheel_speeds_mps(), &CarReport::wheel_speeds_mps);
  batch.clear_ids();
  batch.clear_yaw_rates_rps();
  for (size_t i = 0; i < count; ++i) {
    batch.add_ids(i + 1);
    batch.add_yaw_rates_rps(report.cars[i].yaw_rate_rps);
  }
  if (report.car_count == 1) return;
  v1::CarBodies& bodies = *batch.mutable_bodies();
  bodies.Clear();
  bodies.add_kinds()->set_behaviour(v1::BEHAVIOUR_RACING);
  bodies.add_kinds()->set_behaviour(v1::BEHAVIOUR_PLAYER);
  for (size_t i = 0; i < count; ++i) {
    const auto& [vx, vy, vz] = report.cars[i].velocity;
    bodies.add_speeds_mps(std::hypot(vx, vy, vz));
    bodies.add_kind_indexes(report.cars[i].retired ? -1 : static_cast<int>(i > 0));
  }
}

absl::Status ReportObstacles(const RaceReport& report, const Client& client) {
  v1::UpdateBodiesRequest request;
  request.set_session(kSession);
  request.set_owner("rivals");
  for (size_t i = 1; i < report.car_count; ++i) {
    const CarReport& rival = report.cars[i];
    const double heading_rad = std::atan2(rival.forward[0], rival.forward[2]);
    v1::Body* body = request.add_bodies();
    body->set_id(i + 1);
    body->set_obstacle(!rival.retired);
    Set(rival.position, body->mutable_pose()->mutable_position());
    body->mutable_pose()->mutable_rotation()->set_y(std::sin(heading_rad / 2));
    body->mutable_pose()->mutable_rotation()->set_w(std::cos(heading_rad / 2));
    Set(rival.velocity, body->mutable_velocity_mps());
    Set({report.width_m, 1, report.length_m}, body->add_colliders()->mutable_box_size_m());
  }
  return client.Call(request).status();
}

absl::Status SaveVehicle(const Client& client, const std::string& name, const v1::Vehicle& learnt) {
  v1::EditTrackRequest request;
  request.set_session(kSession);
  *request.add_edits()->mutable_put_vehicle() = PutVehicleNumbers(name, Decode(learnt));
  return client.Call(request).status();
}

void WriteRow(std::ofstream& file, const RaceReport& report, const v1::CarAnswers& answers) {
  const CarReport& car = report.cars[0];
  if (file.tellp() == 0) {
    file << "time_s,x_m,y_m,z_m,station_m,speed_mps,sideways_mps,yaw_rate_rps,front_mps,rear_mps,"
            "line_offset_m,left_wall_m,right_wall_m,height_m,curvature_per_m,wheel_angle_rad,"
            "throttle,brake,reverse,mode,manoeuvre\n";
  }
  const auto& [vx, vy, vz] = car.velocity;
  const auto& [fx, fy, fz] = car.forward;
  const auto& wheels = car.wheel_speeds_mps;
  for (const double value :
       {report.time_s, car.position[0], car.position[1], car.position[2], answers.station_m(0),
        vx * fx + vy * fy + vz * fz, vx * fz - vz * fx, car.yaw_rate_rps,
        (wheels[0] + wheels[1]) / 2, (wheels[2] + wheels[3]) / 2, answers.line_offset_m(0),
        answers.left_wall_m(0), answers.right_wall_m(0), answers.height_m(0),
        answers.curvature_per_m(0), answers.wheel_angle_rad(0), answers.throttle(0),
        answers.brake(0)})
    file << fmt::format("{:.4f},", value);
  file << answers.reverse(0) << ',' << answers.drive_modes(0) << ',' << answers.manoeuvres(0)
       << '\n';
}

absl::Status DriveRace(int socket, RaceReport report, const std::vector<std::string>& args) {
  // TORCS cannot respawn a car, so the race of one that has asked for this long is over.
  constexpr int kMostTicksStuck = 60 * 50;
  const Client client({.address = std::getenv("TRACKD_SERVER")});
  const Replica replica(client, kSession);
  const LocalQueries local(replica, absl::Seconds(60));
  const bool obstacles = args[2] == "obstacles";
  const size_t count = obstacles ? 1 : report.car_count;
  std::unique_ptr<DriveStream> stream = obstacles ? client.OpenDrive() : local.OpenDrive();
  if (!obstacles && args[2] != "replica") {
    ASSIGN_OR_RETURN(stream, OpenLibraryStream(args[2]));
  }
  std::ofstream telemetry;
  if (args.size() > 5) telemetry.open(args[5]);

  v1::DriveRequest request;
  v1::DriveResponse response;
  request.set_session(kSession);
  v1::CarBatch& batch = *request.mutable_cars();
  v1::Driver& driver = *batch.add_drivers();
  driver.set_vehicle("car");
  if (report.car_count > 1) driver.mutable_style()->set_aggression(kAggression);
  batch.add_outputs(v1::OUTPUT_CONTROLS);
  if (telemetry.is_open()) {
    for (const v1::Output more : {v1::OUTPUT_STATION, v1::OUTPUT_LINE_OFFSET, v1::OUTPUT_WALLS,
                                  v1::OUTPUT_OFFSET, v1::OUTPUT_CURVATURE, v1::OUTPUT_RACECRAFT})
      batch.add_outputs(more);
  }
  std::ostringstream state;
  if (state << std::ifstream(args[3], std::ios::binary).rdbuf()) {
    for (size_t i = 0; i < count; ++i) batch.add_states(i == 0 ? state.str() : "");
  }

  const auto ask = [&]() -> absl::Status {
    RETURN_IF_ERROR(stream->Ask(request, response));
    batch.clear_states();
    if (response.cars().errors().empty()) return absl::OkStatus();
    return Invalid("{}", response.cars().errors(0).message());
  };
  int ticks_stuck = 0;
  do {
    if (obstacles) RETURN_IF_ERROR(ReportObstacles(report, client));
    Fill(report, count, batch);
    RETURN_IF_ERROR(ask());
    const v1::CarAnswers& now = response.cars();
    if (telemetry.is_open()) WriteRow(telemetry, report, now);
    ticks_stuck = now.drive_modes(0) == v1::DRIVE_MODE_DRIVING ? 0 : ticks_stuck + 1;
    Send(socket, Controls{now.wheel_angle_rad(0), now.throttle(0), now.brake(0), now.reverse(0)});
  } while (ticks_stuck < kMostTicksStuck && Receive(socket, report));

  batch.add_outputs(v1::OUTPUT_STATE);
  batch.add_outputs(v1::OUTPUT_LEARNED);
  RETURN_IF_ERROR(ask());
  std::ofstream(args[3], std::ios::binary) << response.cars().states(0);
  return SaveVehicle(client, args[4], response.cars().learned(0).vehicle());
}

}  // namespace
}  // namespace trackd::torcs

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  const int socket = std::stoi(args.at(0));
  trackd::torcs::RaceReport report{};
  if (!trackd::torcs::Receive(socket, report)) return 1;
  if (args.at(1) == "describe") {
    const trackd::torcs::CarReport& car = report.cars[0];
    fmt::print(R"({{"length": {}, "width": {}, "wheelbase": {}, "max-steer": {}, )"
               R"("start": "{},{},{}", "direction": "{},0,{}"}})",
               report.length_m, report.width_m, report.wheelbase_m, report.max_steer_rad,
               car.position[0], car.position[1], car.position[2], car.forward[0], car.forward[2]);
    return 0;
  }
  const absl::Status status = trackd::torcs::DriveRace(socket, report, args);
  if (!status.ok()) fmt::print(stderr, "torcs_bridge: {}\n", trackd::MessageOf(status));
  return status.ok() ? 0 : 1;
}
