// bot SESSION: drives one car for a lap, with answers from a local replica of the session.
#include <trackd/client.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <utility>

namespace {

namespace v1 = trackd::v1;

constexpr double kTickS = 1.0 / 60;
constexpr int kMostTicks = 60 * 60 * 60;

struct Car {
  double x = 0;
  double y = 0;
  double z = 0;
  double heading_rad = 0;  // From +Z towards +X.
  double speed_mps = 0;
};

Car CarAt(const v1::Pose& pose) {
  const auto& at = pose.position();
  const auto& turn = pose.rotation();
  return {at.x(), at.y(), at.z(),
          std::atan2(2 * (turn.x() * turn.z() + turn.w() * turn.y()),
                     1 - 2 * (turn.x() * turn.x() + turn.y() * turn.y()))};
}

void Describe(const Car& car, double time_s, v1::CarBatch& batch) {
  batch.Clear();
  batch.set_time_s(time_s);
  for (const double value : {car.x, car.y, car.z}) batch.add_positions(value);
  for (const double value : {std::sin(car.heading_rad), 0.0, std::cos(car.heading_rad)})
    batch.add_forwards(value);
  batch.add_look_ahead_m(3 + 0.2 * car.speed_mps);
  for (const v1::Output output : {v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_STEERING, v1::OUTPUT_OFFSET,
                                  v1::OUTPUT_WALLS, v1::OUTPUT_PROGRESS})
    batch.add_outputs(output);
}

// Your game's physics go here.
void Move(Car& car, const v1::CarAnswers& answers) {
  const double wish_mps2 = (0.9 * answers.target_speed_mps(0) - car.speed_mps) / kTickS;
  car.speed_mps += std::clamp(wish_mps2, -12.0, 5.0) * kTickS;
  const double step_m = car.speed_mps * kTickS;
  car.heading_rad += answers.steer_curvature_per_m(0) * step_m;
  car.x += std::sin(car.heading_rad) * step_m;
  car.y -= answers.height_m(0);
  car.z += std::cos(car.heading_rad) * step_m;
}

absl::Status Lap(const trackd::Client& client, const std::string& session) {
  v1::GetGridRequest place;
  place.set_session(session);
  place.set_count(1);
  const auto grid = trackd::CallPatiently(client, place, absl::Seconds(10));
  if (!grid.ok()) return grid.status();
  Car car = CarAt(grid->spots(0).pose());

  const trackd::Replica replica(client, session);
  const trackd::LocalQueries local(replica, absl::Seconds(10));
  const auto stream = local.OpenDrive();  // client.OpenDrive() would ask the server.
  v1::DriveRequest request;
  v1::DriveResponse response;
  request.set_session(session);
  int off_track = 0;
  for (int tick = 0; tick < kMostTicks; ++tick) {
    Describe(car, tick * kTickS, *request.mutable_cars());
    if (absl::Status status = stream->Ask(request, response); !status.ok()) return status;
    const v1::CarAnswers& answers = response.cars();
    if (!answers.errors().empty()) return absl::AbortedError(answers.errors(0).message());
    if (answers.laps(0) > 0) {
      std::cout << "a lap in " << answers.last_lap_s(0) << " s, " << off_track << " ticks off\n";
      return absl::OkStatus();
    }
    off_track += answers.on_track(0) ? 0 : 1;
    Move(car, answers);
  }
  return absl::DeadlineExceededError("no lap in an hour");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bot SESSION\n";
    return 2;
  }
  trackd::ClientOptions options;
  if (const char* address = std::getenv("TRACKD_SERVER")) options.address = address;
  if (const char* token = std::getenv("TRACKD_TOKEN")) options.token = token;
  const absl::Status status = Lap(trackd::Client(std::move(options)), argv[1]);
  if (status.ok()) return 0;
  std::cerr << "bot: " << trackd::MessageOf(status) << '\n';
  return 1;
}
