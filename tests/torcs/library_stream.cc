#include "tests/torcs/library_stream.h"

#include <fstream>
#include <sstream>
#include <vector>

#include "client/c/trackd.h"
#include "core/base/errors.h"

namespace trackd::torcs {
namespace {

absl::Status StatusOf(trackd_code code) {
  return code == TRACKD_OK ? absl::OkStatus() : Invalid("libtrackd: {}", trackd_last_error());
}

template <typename Array, typename Column>
void Lend(const Column& column, Array& array) {
  array = {column.data(), static_cast<size_t>(column.size())};
}

void CopyNumbers(const trackd_vehicle& from, v1::Vehicle& to) {
  to.set_top_speed_mps(from.top_speed_mps);
  to.set_lateral_grip_mps2(from.lateral_grip_mps2);
  to.set_braking_mps2(from.braking_mps2);
  to.set_drive_mps2(from.drive_mps2);
  to.set_power_w_per_kg(from.power_w_per_kg);
  to.set_drag_per_m(from.drag_per_m);
  to.set_length_m(from.length_m);
  to.set_width_m(from.width_m);
  to.set_wheelbase_m(from.wheelbase_m);
  to.set_skill(from.skill);
  to.set_downforce_per_m(from.downforce_per_m);
  to.set_load_sensitivity(from.load_sensitivity);
  to.set_driven_share(from.driven_share);
  to.set_max_steer_rad(from.max_steer_rad);
}

// Points the library's columns at the message's.
trackd_answers ColumnsOf(int count, v1::CarAnswers& message) {
  trackd_answers answers{.struct_size = sizeof answers};
  const auto give = [&](auto* column, auto& array) {
    column->Resize(count, {});
    array = {column->mutable_data(), static_cast<size_t>(count)};
  };
  give(message.mutable_wheel_angle_rad(), answers.wheel_angle_rad);
  give(message.mutable_throttle(), answers.throttle);
  give(message.mutable_brake(), answers.brake);
  give(message.mutable_reverse(), answers.reverse);
  give(message.mutable_drive_modes(), answers.drive_modes);
  give(message.mutable_manoeuvres(), answers.manoeuvres);
  give(message.mutable_station_m(), answers.station_m);
  give(message.mutable_line_offset_m(), answers.line_offset_m);
  give(message.mutable_left_wall_m(), answers.left_wall_m);
  give(message.mutable_right_wall_m(), answers.right_wall_m);
  give(message.mutable_height_m(), answers.height_m);
  give(message.mutable_curvature_per_m(), answers.curvature_per_m);
  return answers;
}

class LibraryStream final : public DriveStream {
 public:
  explicit LibraryStream(trackd_drive* drive) : drive_(drive, trackd_drive_free) {}

  absl::Status Ask(const v1::DriveRequest& request, v1::DriveResponse& response) override {
    const v1::CarBatch& cars = request.cars();
    const v1::DriverStyle& style = cars.drivers(0).style();
    const trackd_driver driver{
        .struct_size = sizeof driver,
        .vehicle = cars.drivers(0).vehicle().c_str(),
        .style = {.aggression = {style.aggression(), style.has_aggression()}}};
    trackd_batch batch{
        .struct_size = sizeof batch, .time_s = cars.time_s(), .drivers = {&driver, 1}};
    Lend(cars.positions(), batch.positions);
    Lend(cars.ids(), batch.ids);
    Lend(cars.forwards(), batch.forwards);
    Lend(cars.ups(), batch.ups);
    Lend(cars.velocities(), batch.velocities);
    Lend(cars.yaw_rates_rps(), batch.yaw_rates_rps);
    Lend(cars.wheel_speeds_mps(), batch.wheel_speeds_mps);
    Lend(cars.bodies().speeds_mps(), batch.bodies.speeds_mps);
    Lend(cars.bodies().kind_indexes(), batch.bodies.kind_indexes);
    std::vector<trackd_body_kind> kinds(cars.bodies().kinds().size());
    std::ranges::transform(cars.bodies().kinds(), kinds.begin(), [](const v1::BodyKind& kind) {
      return trackd_body_kind{.struct_size = sizeof(trackd_body_kind),
                              .behaviour = kind.behaviour()};
    });
    Lend(kinds, batch.bodies.kinds);
    std::vector<trackd_bytes> states(cars.states().size());
    for (int i = 0; i < cars.states_size(); ++i) Lend(cars.states(i), states[i]);
    Lend(states, batch.states);

    v1::CarAnswers& message = *response.mutable_cars();
    trackd_answers answers = ColumnsOf(cars.ids_size(), message);
    const bool is_last = std::ranges::count(cars.outputs(), v1::OUTPUT_STATE) > 0;
    std::vector<trackd_bytes> saved(is_last ? cars.ids_size() : 0);
    std::vector<trackd_vehicle> learned(saved.size(), {.struct_size = sizeof(trackd_vehicle)});
    answers.states = {saved.data(), saved.size()};
    answers.learned = {learned.data(), learned.size()};
    RETURN_IF_ERROR(StatusOf(trackd_drive_tick(drive_.get(), &batch, &answers)));
    if (is_last) {
      message.add_states(static_cast<const char*>(saved[0].data), saved[0].count);
      CopyNumbers(learned[0], *message.add_learned()->mutable_vehicle());
    }
    return absl::OkStatus();
  }

 private:
  std::unique_ptr<trackd_drive, void (*)(trackd_drive*)> drive_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DriveStream>> OpenLibraryStream(const std::string& shipping_file) {
  std::ostringstream file;
  file << std::ifstream(shipping_file, std::ios::binary).rdbuf();
  const std::string bytes = file.str();
  trackd_track* track = nullptr;
  RETURN_IF_ERROR(StatusOf(trackd_track_load(bytes.data(), bytes.size(), nullptr, &track)));
  trackd_drive* drive = nullptr;
  absl::Status status = StatusOf(trackd_drive_create(track, nullptr, &drive));
  trackd_track_free(track);
  if (!status.ok()) return status;
  return std::make_unique<LibraryStream>(drive);
}

}  // namespace trackd::torcs
