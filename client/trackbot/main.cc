// trackbot's command line.
#include <unistd.h>

#include <CLI/CLI.hpp>

#include <csignal>
#include <cstring>

#include "client/cpp/connection_flags.h"
#include "client/cpp/train_events.h"
#include "client/trackbot/reports.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

std::atomic<bool> interrupted = false;

struct Flags {
  ClientOptions server;
  RaceOptions race;
  LoadOptions load;
  TrainOptions trains;
  bool json = false;
  std::string telemetry;
  std::string saved_vehicle;
  double patience_s = absl::ToDoubleSeconds(race.patience);
};

// CLI::Range lets NaN through.
CLI::Validator Between(double low, double high) {
  return {[=](const std::string& text) {
            char* end = nullptr;
            const double value = std::strtod(text.c_str(), &end);
            const bool fits = end != text.c_str() && *end == '\0' && value >= low && value <= high;
            return fits ? "" : fmt::format("it must be from {} to {}", low, high);
          },
          ""};
}

void AddTrafficFlags(CLI::App& app, Flags& flags) {
  RaceOptions& race = flags.race;
  app.add_option("--skill", race.skills, "Each driver's is drawn from this range, within 0.01 to 1")
      ->type_name("LEAST,MOST")
      ->delimiter(',')
      ->expected(1, 2)
      ->allow_extra_args(false)
      ->check(Between(0.01, 1));
  CLI::Option* alone = app.add_flag_callback(
      "--no-traffic", [&] { race.traffic = false; },
      "The cars are no bodies, and drive through each other");
  app.add_option("--passing-lines", race.passing_lines,
                 "The race lines to pass on, in place of lanes")
      ->type_name("LEFT,RIGHT")
      ->delimiter(',')
      ->expected(2)
      ->allow_extra_args(false)
      ->check(CLI::Range(0, 4))
      ->excludes(alone);
  CLI::Option* trains =
      app.add_option("--trains", flags.trains.seconds,
                     "Do not race: run trains for this long; 0 means until Ctrl-C")
          ->type_name("SECONDS")
          ->check(Between(0, 1e9));
  for (const char* name : {"--cars", "--laps", "--line", "--reversed", "--branch-chance",
                           "--telemetry", "--load", "--skill", "--no-traffic", "--passing-lines"})
    trains->excludes(name);
  app.add_option("--max-trains", flags.trains.max_trains, "How many trains run at once, at most")
      ->check(CLI::Range(1, 4096))
      ->capture_default_str()
      ->needs(trains);
  app.add_option("--throw-every", flags.trains.throw_every_s,
                 "Throw a switch at random this often, on average")
      ->type_name("SECONDS")
      ->check(Between(0.05, 1e9))
      ->needs(trains);
}

// Returns those that only a car with tyres has.
std::vector<CLI::Option*> AddCarFlags(CLI::App& app, Flags& flags) {
  RaceOptions& race = flags.race;
  const auto of_race = [](CLI::Option* option) {
    return option->group("Cars")->excludes("--trains", "--load");
  };
  const auto number = [&](const char* name, auto& value, const char* unit, double low, double high,
                          const std::string& help) {
    return of_race(app.add_option(name, value, help)->type_name(unit)->check(Between(low, high)));
  };
  of_race(app.add_flag(
      "--point-mass", race.point_mass,
      fmt::format("Point masses in place of cars with tyres, as for over {} cars", kMaxTyreCars)));
  number("--tick-rate", race.ticks_per_s, "HZ", 10, 1000, "Ticks in a simulated second")
      ->capture_default_str();
  number("--true-grip", race.truth.grip, "FACTOR", 0.1, 10, "The cars' grip over the stated one");
  number("--true-power", race.truth.power, "FACTOR", 0.1, 10, "The same for their engines");
  number("--true-drag", race.truth.drag, "FACTOR", 0, 10, "The same for their drag");
  number("--true-downforce", race.truth.downforce, "FACTOR", 0, 10, "The same for their downforce");
  const CLI::Validator vehicle_name(
      [](const std::string& name) {
        return IsPlainName(name) ? "" : fmt::format("it must be {}", kPlainNameRule);
      },
      "");
  return {
      number("--delay", race.chassis.delay_s, "SECONDS", 0, 1, "Until the controls take effect")
          ->capture_default_str(),
      number("--steer-rate", race.chassis.steer_rate_rps, "RAD/S", 0.05, 100,
             "How fast the front wheels turn; the default goes by the wheelbase"),
      number("--rear-grip", race.chassis.rear_grip, "FACTOR", 0.5, 2,
             "The rear tyres' grip over the front's; below 1 the cars oversteer")
          ->capture_default_str(),
      number("--noise", race.noise, "LEVEL", 0, 100,
             "Errors in what the cars report; 1 is that of fair sensors"),
      of_race(app.add_flag("--barriers", race.chassis.barriers, "The road's edges are solid")),
      of_race(app.add_flag_callback(
          "--no-wheel-speeds", [&] { race.sends_wheel_speeds = false; },
          "The cars do not report their wheels' speeds")),
      of_race(app.add_flag_callback(
          "--no-learning", [&] { race.learns = false; }, "The drivers trust the stated vehicles")),
      of_race(app.add_option("--save-vehicle", flags.saved_vehicle,
                             "Store what the winner's driver has learnt as this vehicle")
                  ->type_name("NAME")
                  ->check(vehicle_name)
                  ->excludes("--no-learning"))};
}

void AddFlags(CLI::App& app, Flags& flags) {
  RaceOptions& race = flags.race;
  AddConnectionFlags(app, flags.server);
  app.add_flag("--json", flags.json, "Print one JSON object at the end");
  app.add_option("SESSION", race.session, "The session's name")->required();
  app.add_option("--cars", race.cars, "How many cars")
      ->check(CLI::Range(1, 16'384))
      ->capture_default_str();
  CLI::Option* laps =
      app.add_option("--laps", race.laps, "How many laps each drives; 0 means until Ctrl-C")
          ->check(CLI::Range(0, 1'000'000))
          ->capture_default_str();
  app.add_option("--vehicle", race.vehicles,
                 "gt (the default), road, rally, formula, formula-student, kart, f1tenth, train or "
                 "a stored one. The cars take several in turn")
      ->type_name("V,V")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option("--line", race.line, "The race line to follow")
      ->check(CLI::Range(0, 4))
      ->capture_default_str();
  app.add_flag("--reversed", race.reversed, "Race against the order of the interfaces");
  app.add_option("--branch-chance", race.branch_chance,
                 "How likely a car takes a branch that is not ai_avoid, 0 to 1")
      ->check(Between(0, 1))
      ->capture_default_str();
  app.add_option("--seed", race.seed, "Of all that is left to chance")->capture_default_str();
  app.add_flag("--fast", race.fast, "Run simulated time as fast as possible");
  CLI::Option* patience =
      app.add_option("--patience", flags.patience_s, "How long to wait for a server that has gone")
          ->type_name("SECONDS")
          ->check(Between(0, 1e6))
          ->capture_default_str();
  CLI::Option* telemetry =
      app.add_option("--telemetry", flags.telemetry, "Write a CSV row for each car and tick")
          ->type_name("FILE");
  CLI::Option* load =
      app.add_option("--load", flags.load.seconds,
                     "Do not race: send batches for this long, and print their rate and latency")
          ->type_name("SECONDS")
          ->check(Between(0.01, 86'400))
          ->excludes(laps, patience, telemetry);
  app.add_option("--streams", flags.load.streams,
                 "How many streams a load has, each with all the cars")
      ->check(CLI::Range(1, 256))
      ->needs(load);
  app.add_flag("--full", flags.load.full,
               "A load asks for all that a point mass does, not only station and target speed")
      ->needs(load);
}

absl::StatusOr<std::string> Race(const Flags& flags) {
  RaceEvents events{.stopped = [] { return interrupted.load(); }};
  if (!flags.json) {
    events.lap = [](int car, const CarResult& result) {
      fmt::print("car {}: lap {} in {:.2f} s\n", car, result.laps_s.size(), result.laps_s.back());
      std::fflush(stdout);
    };
  }
  std::ofstream telemetry;
  const auto check_telemetry = [&] {
    if (flags.telemetry.empty() || telemetry.flush()) return absl::OkStatus();
    return Invalid("--telemetry: cannot write {}: {}", flags.telemetry, std::strerror(errno));
  };
  if (!flags.telemetry.empty()) {
    telemetry.open(flags.telemetry);
    telemetry << TelemetryHeader();
    events.tick = [&](const Tick& tick) { telemetry << TelemetryRow(tick); };
  }
  RETURN_IF_ERROR(check_telemetry());
  ASSIGN_OR_RETURN(const std::vector<CarResult> results,
                   RunRace(Client(flags.server), flags.race, events));
  RETURN_IF_ERROR(check_telemetry());
  if (flags.saved_vehicle.empty()) return RaceReport(results, flags.json);
  // The report comes first, so that a caller who may not edit still gets it.
  fmt::print("{}", RaceReport(results, flags.json));
  const CarResult& winner = *std::ranges::min_element(results, {}, &CarResult::place);
  RETURN_IF_ERROR(Within("--save-vehicle", SaveLearned(Client(flags.server), flags.race, winner,
                                                       flags.saved_vehicle)));
  return flags.json ? "" : fmt::format("stored vehicle {}\n", flags.saved_vehicle);
}

absl::StatusOr<std::string> Trains(const Flags& flags) {
  TrainEvents events{.stopped = [] { return interrupted.load(); }};
  if (!flags.json) {
    events.tick = [](const v1::RunTrainsResponse& response) {
      for (const v1::TrainEvent& event : response.events()) fmt::print("{}\n", Describe(event));
      std::fflush(stdout);
    };
  }
  ASSIGN_OR_RETURN(const TrainsResult result,
                   RunTrains(Client(flags.server), flags.race, flags.trains, events));
  return TrainsReport(result, flags.json);
}

absl::StatusOr<std::string> Load(const Flags& flags) {
  ASSIGN_OR_RETURN(const LoadResult result, RunLoad(flags.server, flags.race, flags.load,
                                                    [] { return interrupted.load(); }));
  return LoadReport(result, flags.race.cars, flags.json);
}

int Main(int argc, char** argv) {
  // Debian builds Abseil with its deadlock search on, which takes one global lock for every other.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  CLI::App app(
      "Races headless cars round a session's track, or runs its trains, on a trackd server.",
      "trackbot");
  app.set_version_flag("--version", "trackbot " TRACKD_VERSION);
  Flags flags;
  AddFlags(app, flags);
  AddTrafficFlags(app, flags);
  const std::vector<CLI::Option*> tyre_flags = AddCarFlags(app, flags);
  CLI11_PARSE(app, argc, argv);
  for (const CLI::Option* flag : tyre_flags) {
    if (flag->count() == 0 || flags.race.HasTyres()) continue;
    fmt::print(stderr, "trackbot: {} needs cars with tyres: at most {}, and no --point-mass\n",
               flag->get_name(), kMaxTyreCars);
    return 1;
  }
  flags.race.patience = absl::Seconds(flags.patience_s);

  // The first signal ends the race with its report. A second one ends a call that hangs, but only
  // after a moment: `timeout` sends its signal twice.
  std::signal(SIGALRM, [](int) { _exit(1); });
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int) {
      if (interrupted.exchange(true)) alarm(1);
    });
  }
  const absl::StatusOr<std::string> report = app.count("--trains") > 0 ? Trains(flags)
                                             : flags.load.seconds > 0  ? Load(flags)
                                                                       : Race(flags);
  if (!report.ok()) {
    fmt::print(stderr, "trackbot: {}\n", MessageOf(report.status()));
    return 1;
  }
  fmt::print("{}", *report);
  return 0;
}

}  // namespace
}  // namespace trackd

int main(int argc, char** argv) { return trackd::Main(argc, argv); }
