// trackbot's command line and report.
#include <CLI/CLI.hpp>

#include <csignal>

#include "client/cpp/connection_flags.h"
#include "client/trackbot/race.h"
#include "core/errors/errors.h"
#include "core/text/text.h"

namespace trackd {
namespace {

volatile std::sig_atomic_t interrupted = 0;

void PrintJson(const std::vector<CarResult>& results) {
  std::vector<std::string> cars;
  cars.reserve(results.size());
  for (const CarResult& car : results) {
    cars.push_back(fmt::format(
        R"({{"laps":{},"best_lap_s":{:.3f},"ticks":{},"off_track_ticks":{},"contacts":{}}})",
        car.laps_s.size(), car.BestLapS(), car.ticks, car.off_track_ticks, car.contacts));
  }
  fmt::print("{{\"cars\":[{}]}}\n", Join(cars, ","));
}

void PrintTable(const std::vector<CarResult>& results) {
  fmt::print("CAR  LAPS  BEST LAP  OFF-TRACK TICKS  CONTACTS\n");
  for (size_t i = 0; i < results.size(); ++i) {
    const CarResult& car = results[i];
    fmt::print("{:>3}  {:>4}  {:>8}  {:>15}  {:>8}\n", i, car.laps_s.size(),
               car.laps_s.empty() ? "-" : fmt::format("{:.2f} s", car.BestLapS()),
               car.off_track_ticks, car.contacts);
  }
}

int Main(int argc, char** argv) {
  CLI::App app("Drives headless cars round a session's track, steered by a trackd server.",
               "trackbot");
  app.set_version_flag("--version", "trackbot " TRACKD_VERSION);
  ClientOptions server;
  bool json = false;
  RaceOptions options;
  AddConnectionFlags(app, server);
  app.add_flag("--json", json, "Print one JSON object at the end");
  app.add_option("SESSION", options.session, "The session's name")->required();
  app.add_option("--cars", options.cars, "How many cars")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  app.add_option("--laps", options.laps, "How many laps each drives; 0 means until Ctrl-C")
      ->check(CLI::Range(0, 1'000'000))
      ->capture_default_str();
  app.add_option("--vehicle", options.vehicle, "gt (the default), kart or f1tenth")->type_name("V");
  app.add_option("--line", options.line, "The race line to follow")
      ->check(CLI::Range(0, 4))
      ->capture_default_str();
  app.add_flag("--fast", options.fast, "Run simulated time as fast as possible");
  CLI11_PARSE(app, argc, argv);

  // The first signal ends the race with its report. A second one ends a call that hangs.
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int caught) {
      interrupted = 1;
      std::signal(caught, SIG_DFL);
    });
  }
  RaceEvents events{.stopped = [] { return interrupted != 0; }};
  if (!json) {
    events.lap = [](int car, const CarResult& result) {
      fmt::print("car {}: lap {} in {:.2f} s\n", car, result.laps_s.size(), result.laps_s.back());
      std::fflush(stdout);
    };
  }
  const absl::StatusOr<std::vector<CarResult>> results = RunRace(Client(server), options, events);
  if (!results.ok()) {
    fmt::print(stderr, "trackbot: {}\n", MessageOf(results.status()));
    return 1;
  }
  (json ? PrintJson : PrintTable)(*results);
  return 0;
}

}  // namespace
}  // namespace trackd

int main(int argc, char** argv) { return trackd::Main(argc, argv); }
