#include "tests/bench/recorded_race.h"

#include <algorithm>

#include "client/trackbot/tyre_car/tyre_car.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"
#include "proto/queries/drive_queries.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr double kRecordedTickS = 1.0 / 60;

v1::DriveRequest ReportOf(std::span<const TyreCar> cars, double time_s) {
  v1::DriveRequest request;
  v1::CarBatch& batch = *request.mutable_cars();
  batch.set_time_s(time_s);
  batch.add_look_ahead_m(15);
  for (const TyreCar& car : cars) {
    AddTriple(batch.mutable_positions(), car.position());
    AddTriple(batch.mutable_forwards(), car.forward());
    AddTriple(batch.mutable_velocities(), car.velocity());
    batch.add_yaw_rates_rps(car.yaw_rate_rps());
  }
  return request;
}

}  // namespace

std::vector<v1::DriveRequest> RecordRace(const Track& track, size_t cars, size_t ticks) {
  constexpr size_t kTicksToGetUnderWay = 600;
  const Workspace workspace{track};
  const Guide guide(track);
  const Terrain terrain(track);
  const Road& road = guide.road();
  Random random(cars);
  std::vector<TyreCar> field(cars, TyreCar(Must(FindVehicle("gt"))));
  for (TyreCar& car : field) {
    const Step& step = road.steps()[random.Below(road.steps().size())];
    const Vec3& from = road.middles()[step.from];
    car.Place(terrain, from, DirectionOr(road.middles()[step.to] - from, kLook), 10);
  }
  DriveMemory memory(cars);
  v1::DriveResponse response;
  std::vector<v1::DriveRequest> requests;
  for (size_t tick = 0; requests.size() < ticks; ++tick) {
    v1::DriveRequest request = ReportOf(field, static_cast<double>(tick) * kRecordedTickS);
    if (tick >= kTicksToGetUnderWay) requests.push_back(request);
    if (tick == kTicksToGetUnderWay)
      *requests[0].mutable_cars()->mutable_states() = response.cars().states();
    request.mutable_cars()->add_outputs(v1::OUTPUT_CONTROLS);
    request.mutable_cars()->add_outputs(v1::OUTPUT_PROGRESS);
    if (tick + 1 == kTicksToGetUnderWay) request.mutable_cars()->add_outputs(v1::OUTPUT_STATE);
    Must(Answer({workspace, guide, cars}, request, nullptr, memory, response));
    const v1::CarAnswers& got = response.cars();
    for (int i = 0; i < got.throttle_size(); ++i) {
      field[i].Advance(terrain,
                       {got.wheel_angle_rad(i), got.throttle(i), got.brake(i), got.reverse(i)},
                       kRecordedTickS);
    }
  }
  return requests;
}

void AskFor(std::initializer_list<v1::Output> outputs, std::vector<v1::DriveRequest>& requests) {
  for (v1::DriveRequest& request : requests)
    request.mutable_cars()->mutable_outputs()->Assign(outputs.begin(), outputs.end());
}

double CountDriving(const v1::DriveResponse& response) {
  return static_cast<double>(
      std::ranges::count(response.cars().drive_modes(), v1::DRIVE_MODE_DRIVING));
}

}  // namespace trackd
