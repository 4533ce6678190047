// What the C library adds to the core's tick, and how long it takes to load a circuit.
#include <ctime>
#include <numeric>

#include "core/formats/track_file.h"
#include "core/numerics/median.h"
#include "core/ship/shipped_track.h"
#include "core/sim/car_ticker.h"
#include "proto/queries/drive_codec.h"
#include "tests/bench/bench.h"
#include "tests/bench/recorded_race.h"
#include "tests/c/c_race.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr size_t kLibraryCars = 1024;

// Both sides write here.
struct LibraryColumns {
  template <typename T>
  using Column = std::array<T, kLibraryCars>;

  double Sum() const {
    return std::accumulate(station_m.begin(), station_m.end(), throttle[0] + wheel_angle_rad[1]);
  }

  Column<double> station_m, target_speed_mps, wheel_angle_rad, throttle, brake;
  Column<bool> reverse;
  Column<std::int32_t> drive_modes;
};

void CompareTicks(Report& report, const char* name, const Track& track,
                  const std::vector<v1::DriveRequest>& requests, bool controls) {
  const auto room = std::make_unique<LibraryColumns>();
  const CTrack loaded = LoadC(WriteShippedTrack({track}));
  const CDrive drive = CreateDrive(loaded.get());
  trackd_answers answers{.struct_size = sizeof(answers),
                         .station_m = {room->station_m.data(), kLibraryCars},
                         .target_speed_mps = {room->target_speed_mps.data(), kLibraryCars}};
  if (controls) {
    answers.wheel_angle_rad = {room->wheel_angle_rad.data(), kLibraryCars};
    answers.throttle = {room->throttle.data(), kLibraryCars};
    answers.brake = {room->brake.data(), kLibraryCars};
  }
  const auto lend = [](const auto& field) {
    return trackd_f64s{field.data(), static_cast<size_t>(field.size())};
  };
  // Each round starts from the first request's states.
  std::vector<trackd_bytes> state_bytes;
  std::vector<CarState> states;
  if (controls) {
    for (const std::string& bytes : requests[0].cars().states()) {
      state_bytes.push_back({bytes.data(), bytes.size()});
      RestoreCarState(bytes, states.emplace_back());
    }
  }
  const auto through_c = [&] {
    for (const v1::DriveRequest& request : requests) {
      const v1::CarBatch& cars = request.cars();
      const trackd_batch batch{
          .struct_size = sizeof(batch),
          .positions = lend(cars.positions()),
          .time_s = cars.time_s(),
          .forwards = lend(cars.forwards()),
          .velocities = lend(cars.velocities()),
          .yaw_rates_rps = lend(cars.yaw_rates_rps()),
          .states = {state_bytes.data(), cars.states().empty() ? 0 : state_bytes.size()}};
      MustC(trackd_drive_tick(drive.get(), &batch, &answers));
    }
    return room->Sum();
  };

  const Guide guide(track);
  CarTicker ticker(kLibraryCars);
  const std::array<absl::StatusOr<Profile>, 1> drivers = {Profile{Must(FindVehicle(""))}};
  std::vector outputs = {static_cast<std::int32_t>(Output::kStation),
                         static_cast<std::int32_t>(Output::kTargetSpeed)};
  if (controls) outputs.push_back(static_cast<std::int32_t>(Output::kControls));
  const AnswerColumns columns{.station_m = room->station_m,
                              .target_speed_mps = room->target_speed_mps,
                              .wheel_angle_rad = room->wheel_angle_rad,
                              .throttle = room->throttle,
                              .brake = room->brake,
                              .reverse = room->reverse,
                              .drive_modes = room->drive_modes};
  const auto in_core = [&] {
    for (const v1::DriveRequest& request : requests) {
      const v1::CarBatch& cars = request.cars();
      CarInputs inputs{.positions = ValuesOf(cars.positions()),
                       .outputs = outputs,
                       .drivers = drivers,
                       .forwards = ValuesOf(cars.forwards()),
                       .time_s = cars.time_s(),
                       .velocities = ValuesOf(cars.velocities()),
                       .yaw_rates_rps = ValuesOf(cars.yaw_rates_rps())};
      inputs.drivers_stamp = 1;
      if (!cars.states().empty()) inputs.states = states;
      Must(ticker.Tick({guide, track.pose(), nullptr}, Must(CarBatch::Check(inputs, kLibraryCars)),
                       columns));
    }
    return room->Sum();
  };
  report.Compare(name, kLibraryCars * requests.size(), 1 / 1.05, through_c, in_core, 31);
}

// In processor time.
double LoadMicroseconds(const Track& track) {
  const std::string file = WriteShippedTrack({track});
  std::vector<double> times(Report::kRounds);
  for (double& time : times) {
    const std::clock_t start = std::clock();
    const CTrack loaded = LoadC(file);
    time = 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  return Median(times);
}

}  // namespace

void BenchLibrary(Report& report) {
  Random random(10'000);
  const Track track = ClosedTrack(WindingLoop(random, 10'000, 50'000));
  const std::vector<v1::DriveRequest> requests = RecordRace(track, kLibraryCars, 120);
  Report::Heading("The C library, for each of 1024 cars", "core's tick");
  CompareTicks(report, "Station and target speed", track, requests, false);
  CompareTicks(report, "Those and controls", track, requests, true);

  Report::Heading("Loading a shipping file", "limit", "share");
  const bool real = !RealData().empty();
  const Track circuit =
      real ? Must(ImportTrack(ReadFile(RealData("tum/tracks/Monza.csv")), {})).edit.track
           : ClosedTrack(WindingLoop(random, 1159, 5790));
  report.Bound(real ? "Monza" : "A circuit of Monza's size", LoadMicroseconds(circuit), 10'000,
               "us", 1);
}

}  // namespace trackd
