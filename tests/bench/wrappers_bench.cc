// What Python and C# add to the core's tick, and how fast the Gymnasium environment runs. The other
// half of each is a process that takes turns with this one: python_bench.py, and
// tests/client/csharp/Bench.cs.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <optional>

#include "core/formats/track_file.h"
#include "core/numerics/median.h"
#include "core/ship/shipped_track.h"
#include "core/sim/batch/car_state.h"
#include "core/sim/car_ticker.h"
#include "proto/queries/drive_codec.h"
#include "tests/bench/bench.h"
#include "tests/bench/recorded_race.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr size_t kWrapperCars = 1024;

std::string InBuildFolder(const char* name) {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / name;
}

std::string PythonBench(const std::string& interpreter) {
  return fmt::format("PYTHONPATH='{}' '{}' -B tests/bench/python_bench.py", InBuildFolder("python"),
                     interpreter);
}

// The other half, `program FOLDER`, which answers each line that it is sent with a number.
class WrapperProcess {
 public:
  WrapperProcess(const std::string& program, const std::string& folder) {
    const std::string pipe = folder + "/commands";
    mkfifo(pipe.c_str(), 0600);
    commands_ = open(pipe.c_str(), O_RDWR | O_CLOEXEC);
    const std::string command = fmt::format("{} '{}'", program, folder);
    answers_ = popen(command.c_str(), "r");  // NOLINT(cert-env33-c, bugprone-command-processor)
  }
  WrapperProcess(const WrapperProcess&) = delete;
  WrapperProcess& operator=(const WrapperProcess&) = delete;
  ~WrapperProcess() {
    close(commands_);
    if (answers_ != nullptr) pclose(answers_);
  }

  // NaN if it has failed, and has said why.
  double Ask(const std::string& command) {
    std::array<char, 64> line{};
    const bool answered = answers_ != nullptr &&
                          write(commands_, (command + "\n").data(), command.size() + 1) > 0 &&
                          std::fgets(line.data(), line.size(), answers_) != nullptr;
    return answered ? std::strtod(line.data(), nullptr) : kNoValue;
  }

 private:
  int commands_ = -1;
  std::FILE* answers_ = nullptr;
};

// Each tick's time and columns as doubles, and each of the first tick's states after its length.
void WriteRaceForWrapper(const std::vector<v1::DriveRequest>& requests, const std::string& folder) {
  const auto put = [](std::ofstream& file, const auto* values, size_t count) {
    file.write(reinterpret_cast<const char*>(values),
               static_cast<std::streamsize>(count * sizeof(*values)));
  };
  std::ofstream ticks(folder + "/ticks", std::ios::binary);
  for (const v1::DriveRequest& request : requests) {
    const v1::CarBatch& cars = request.cars();
    const double time_s = cars.time_s();
    put(ticks, &time_s, 1);
    for (const auto* column :
         {&cars.positions(), &cars.forwards(), &cars.velocities(), &cars.yaw_rates_rps()})
      put(ticks, column->data(), column->size());
  }
  std::ofstream states(folder + "/states", std::ios::binary);
  for (const std::string& state : requests[0].cars().states()) {
    const std::uint64_t size = state.size();
    put(states, &size, 1);
    put(states, state.data(), size);
  }
}

void CompareWrapperTicks(Report& report, WrapperProcess& wrapper, const Track& track,
                         const std::vector<v1::DriveRequest>& requests, bool controls,
                         double most_ratio) {
  const Guide guide(track);
  CarTicker ticker(kWrapperCars);
  const std::array<absl::StatusOr<Profile>, 1> drivers = {Profile{Must(FindVehicle(""))}};
  std::vector outputs = {static_cast<std::int32_t>(Output::kStation),
                         static_cast<std::int32_t>(Output::kTargetSpeed)};
  std::vector<CarState> states;
  if (controls) {
    outputs.push_back(static_cast<std::int32_t>(Output::kControls));
    for (const std::string& bytes : requests[0].cars().states())
      RestoreCarState(bytes, states.emplace_back());
  }
  std::vector<double> numbers(5 * kWrapperCars);
  std::array<bool, kWrapperCars> reverse{};
  std::array<std::int32_t, kWrapperCars> drive_modes{};
  const auto column = [&](size_t n) {
    return std::span(numbers).subspan(n * kWrapperCars, kWrapperCars);
  };
  const AnswerColumns columns{.station_m = column(0),
                              .target_speed_mps = column(1),
                              .wheel_angle_rad = column(2),
                              .throttle = column(3),
                              .brake = column(4),
                              .reverse = reverse,
                              .drive_modes = drive_modes};
  const auto in_core = [&] {
    for (const v1::DriveRequest& request : requests) {
      const v1::CarBatch& cars = request.cars();
      CarInputs inputs{
          .positions = ValuesOf(cars.positions()), .outputs = outputs, .drivers = drivers};
      inputs.drivers_stamp = 1;
      if (controls) {
        inputs.forwards = ValuesOf(cars.forwards());
        inputs.time_s = cars.time_s();
        inputs.velocities = ValuesOf(cars.velocities());
        inputs.yaw_rates_rps = ValuesOf(cars.yaw_rates_rps());
        if (!cars.states().empty()) inputs.states = states;
      }
      Must(ticker.Tick({guide, track.pose(), nullptr}, Must(CarBatch::Check(inputs, kWrapperCars)),
                       columns));
    }
    return std::accumulate(numbers.begin() + kWrapperCars, numbers.end(), numbers[0]);
  };
  // Each side takes its own processor time, so that the wait for the other is not counted.
  std::vector<double> wrapper_ns(31);
  std::vector<double> core_ns(wrapper_ns.size());
  const auto cars = static_cast<double>(kWrapperCars * requests.size());
  for (size_t round = 0; round < core_ns.size(); ++round) {
    const std::clock_t start = std::clock();
    const double sum = in_core();
    core_ns[round] = 1e9 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / cars;
    wrapper_ns[round] =
        wrapper.Ask(fmt::format("{} {}", controls ? "controls" : "speeds", sum)) / cars;
  }
  report.Bound(controls ? "Those and controls" : "Station and target speed", Median(wrapper_ns),
               Median(core_ns), "ns", most_ratio);
}

struct WrapperRace {
  WrapperRace() {
    WriteRaceForWrapper(requests, folder);
    scratch.Put("long.trackd", WriteShippedTrack({track}));
  }

  void Compare(Report& report, const char* name, WrapperProcess& wrapper, double most_ratio) const {
    Report::Heading(fmt::format("{}, for each of 1024 cars", name), "core's tick", "time");
    for (const bool controls : {false, true})
      CompareWrapperTicks(report, wrapper, track, requests, controls, most_ratio);
  }

  Random random{10'000};
  Track track = ClosedTrack(WindingLoop(random, 10'000, 50'000));
  std::vector<v1::DriveRequest> requests = RecordRace(track, kWrapperCars, 120);
  ScratchFolder scratch;
  std::string folder = scratch / "";
};

}  // namespace

void BenchCSharp(Report& report) {
  if (!std::filesystem::exists(InBuildFolder("tools/csharp/dotnet"))) {
    fmt::print("\nC# is not timed, as .NET is not installed.\n");
    return;
  }
  const WrapperRace race;
  for (const auto& [runtime, name] : {std::pair("dotnet", "C# on .NET"), {"mono", "C# on Mono"}}) {
    WrapperProcess csharp(fmt::format("python3 -B tests/client/csharp/toolchain.py '{}' {}",
                                      InBuildFolder(""), runtime),
                          race.folder);
    race.Compare(report, name, csharp, 1.1);
  }
}

void BenchPython(Report& report) {
  WrapperRace race;
  const bool real = !RealData().empty();
  const Track circuit =
      real ? Must(ImportTrack(ReadFile(RealData("tum/tracks/Monza.csv")), {})).edit.track
           : ClosedTrack(WindingLoop(race.random, 1159, 5790));
  race.scratch.Put("circuit.trackd", WriteShippedTrack({circuit}));
  std::optional<WrapperProcess> python(std::in_place, PythonBench("/usr/bin/python3"), race.folder);
  race.Compare(report, "Python in process", *python, 1.25);

  Report::Heading(fmt::format("A step with a 1080-beam lidar, on {}", real ? "Monza" : "a loop"),
                  "15000/s", "share");
  const auto time_steps = [&](const char* name, const char* command) {
    const double step_ns = python->Ask(command);
    report.Bound(fmt::format("{}: {:.0f}/s", name, 1e9 / step_ns), step_ns, 1e9 / 15'000, "ns", 1);
  };
  time_steps("Simulation, 1 car", "simulation 1");
  time_steps("Simulation, 8 cars with lidars", "simulation 8");
  const std::string with_gymnasium = InBuildFolder("gymnasium/bin/python");
  if (!std::filesystem::exists(with_gymnasium)) {
    fmt::print("  Gymnasium is not installed.\n");
    return;
  }
  python.emplace(PythonBench(with_gymnasium), race.folder);
  time_steps("Gymnasium, 1 environment", "gymnasium 1 0");
  time_steps("Gymnasium, 64 environments", "gymnasium 64 0");
  const double race_ns = python->Ask("gymnasium 64 7");
  fmt::print("  With 7 opponents each: {:.0f} agents' steps and {:.0f} cars' steps a second\n",
             1e9 / race_ns, 8e9 / race_ns);
}

}  // namespace trackd
