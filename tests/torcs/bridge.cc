// Passes the TORCS robot's reports to trackd's public API, and the controls back.
//
//   torcs_bridge SOCKET describe      prints the car's size and where it starts, as JSON
//   torcs_bridge SOCKET drive STATE LEARNT [TELEMETRY]
//
// It drives the vehicle `car` of the session `torcs` on TRACKD_SERVER. The file STATE carries what
// the driver has learnt from one race to the next, and at the end that is stored as the vehicle
// LEARNT. Alone, it asks a local replica. Among rivals it asks the server, which sees them.
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "client/cpp/local_queries.h"
#include "client/cpp/messages.h"
#include "client/cpp/vehicle_edit.h"
#include "core/base/errors.h"
#include "proto/codec/model_codec.h"
#include "tests/torcs/messages.h"

namespace trackd::torcs {
namespace {

constexpr const char* kSession = "torcs";

void Set(const Triple& value, v1::Vec3* message) {
  message->set_x(value[0]);
  message->set_y(value[1]);
  message->set_z(value[2]);
}

void Fill(const CarReport& car, v1::CarBatch& batch) {
  const auto assign = [](auto* column, const auto& values) {
    column->Clear();
    column->Add(values.begin(), values.end());
  };
  batch.set_time_s(car.time_s);
  assign(batch.mutable_positions(), car.position);
  assign(batch.mutable_forwards(), car.forward);
  assign(batch.mutable_ups(), car.up);
  assign(batch.mutable_velocities(), car.velocity);
  assign(batch.mutable_yaw_rates_rps(), std::array{car.yaw_rate_rps});
  assign(batch.mutable_wheel_speeds_mps(), car.wheel_speeds_mps);
  if (car.rival_count == 0) return;
  assign(batch.mutable_bodies()->mutable_speeds_mps(),
         std::array{std::hypot(car.velocity[0], car.velocity[1], car.velocity[2])});
  if (batch.bodies().kinds().empty()) batch.mutable_bodies()->add_kinds()->set_passes(true);
}

absl::Status ReportRivals(int socket, int count, const Client& client) {
  if (count == 0) return absl::OkStatus();
  v1::UpdateBodiesRequest request;
  request.set_session(kSession);
  request.set_owner("rivals");
  for (Rival rival{}; request.bodies_size() < count && Receive(socket, rival);) {
    v1::Body* body = request.add_bodies();
    body->set_id(request.bodies_size() + 1);
    body->set_obstacle(true);
    Set(rival.position, body->mutable_pose()->mutable_position());
    body->mutable_pose()->mutable_rotation()->set_y(std::sin(rival.heading_rad / 2));
    body->mutable_pose()->mutable_rotation()->set_w(std::cos(rival.heading_rad / 2));
    Set(rival.velocity, body->mutable_velocity_mps());
    Set({rival.width_m, 1, rival.length_m}, body->add_colliders()->mutable_box_size_m());
  }
  return client.Call(request).status();
}

absl::Status SaveVehicle(const Client& client, const std::string& name, const v1::Vehicle& learnt) {
  v1::EditTrackRequest request;
  request.set_session(kSession);
  *request.add_edits()->mutable_put_vehicle() = PutVehicleNumbers(name, Decode(learnt));
  return client.Call(request).status();
}

void WriteRow(std::ofstream& file, const CarReport& car, const v1::CarAnswers& answers) {
  if (file.tellp() == 0) {
    file << "time_s,x_m,y_m,z_m,station_m,speed_mps,sideways_mps,yaw_rate_rps,front_mps,rear_mps,"
            "line_offset_m,left_wall_m,right_wall_m,height_m,curvature_per_m,wheel_angle_rad,"
            "throttle,brake,reverse,mode\n";
  }
  const auto& [vx, vy, vz] = car.velocity;
  const auto& [fx, fy, fz] = car.forward;
  const auto& wheels = car.wheel_speeds_mps;
  for (const double value :
       {car.time_s, car.position[0], car.position[1], car.position[2], answers.station_m(0),
        vx * fx + vy * fy + vz * fz, vx * fz - vz * fx, car.yaw_rate_rps,
        (wheels[0] + wheels[1]) / 2, (wheels[2] + wheels[3]) / 2, answers.line_offset_m(0),
        answers.left_wall_m(0), answers.right_wall_m(0), answers.height_m(0),
        answers.curvature_per_m(0), answers.wheel_angle_rad(0), answers.throttle(0),
        answers.brake(0)})
    file << fmt::format("{:.4f},", value);
  file << answers.reverse(0) << ',' << answers.drive_modes(0) << '\n';
}

absl::Status DriveRace(int socket, CarReport car, const std::vector<std::string>& args) {
  // TORCS cannot respawn a car, so the race of one that has asked for this long is over.
  constexpr int kMostTicksStuck = 60 * 50;
  const Client client({.address = std::getenv("TRACKD_SERVER")});
  const Replica replica(client, kSession);
  const LocalQueries local(replica, absl::Seconds(60));
  const auto stream = car.rival_count > 0 ? client.OpenDrive() : local.OpenDrive();
  std::ofstream telemetry;
  if (args.size() > 4) telemetry.open(args[4]);

  v1::DriveRequest request;
  v1::DriveResponse response;
  request.set_session(kSession);
  v1::CarBatch& batch = *request.mutable_cars();
  batch.add_ids(1);
  batch.add_drivers()->set_vehicle("car");
  batch.add_outputs(v1::OUTPUT_CONTROLS);
  if (telemetry.is_open()) {
    for (const v1::Output more : {v1::OUTPUT_STATION, v1::OUTPUT_LINE_OFFSET, v1::OUTPUT_WALLS,
                                  v1::OUTPUT_OFFSET, v1::OUTPUT_CURVATURE})
      batch.add_outputs(more);
  }
  std::ostringstream state;
  if (state << std::ifstream(args[2], std::ios::binary).rdbuf()) batch.add_states(state.str());

  const auto ask = [&]() -> absl::Status {
    RETURN_IF_ERROR(stream->Ask(request, response));
    batch.clear_states();
    if (response.cars().errors().empty()) return absl::OkStatus();
    return Invalid("{}", response.cars().errors(0).message());
  };
  int ticks_stuck = 0;
  do {
    RETURN_IF_ERROR(ReportRivals(socket, car.rival_count, client));
    Fill(car, batch);
    RETURN_IF_ERROR(ask());
    const v1::CarAnswers& now = response.cars();
    if (telemetry.is_open()) WriteRow(telemetry, car, now);
    ticks_stuck = now.drive_modes(0) == v1::DRIVE_MODE_DRIVING ? 0 : ticks_stuck + 1;
    Send(socket, Controls{now.wheel_angle_rad(0), now.throttle(0), now.brake(0), now.reverse(0)});
  } while (ticks_stuck < kMostTicksStuck && Receive(socket, car));

  batch.add_outputs(v1::OUTPUT_STATE);
  batch.add_outputs(v1::OUTPUT_LEARNED);
  RETURN_IF_ERROR(ask());
  std::ofstream(args[2], std::ios::binary) << response.cars().states(0);
  return SaveVehicle(client, args[3], response.cars().learned(0).vehicle());
}

}  // namespace
}  // namespace trackd::torcs

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  const int socket = std::stoi(args.at(0));
  trackd::torcs::CarReport car{};
  if (!trackd::torcs::Receive(socket, car)) return 1;
  if (args.at(1) == "describe") {
    fmt::print(R"({{"length": {}, "width": {}, "wheelbase": {}, "max-steer": {}, )"
               R"("start": "{},{},{}", "direction": "{},0,{}"}})",
               car.length_m, car.width_m, car.wheelbase_m, car.max_steer_rad, car.position[0],
               car.position[1], car.position[2], car.forward[0], car.forward[2]);
    return 0;
  }
  const absl::Status status = trackd::torcs::DriveRace(socket, car, args);
  if (!status.ok()) fmt::print(stderr, "torcs_bridge: {}\n", trackd::MessageOf(status));
  return status.ok() ? 0 : 1;
}
