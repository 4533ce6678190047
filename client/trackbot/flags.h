// trackbot's flags. Only main.cc includes it, so that CLI11 is compiled once.
#pragma once

#include <CLI/CLI.hpp>

#include "client/cpp/connection_flags.h"
#include "client/trackbot/reports.h"
#include "core/base/text.h"

namespace trackd {

struct BotFlags {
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
inline CLI::Validator Between(double low, double high) {
  return {[=](const std::string& text) {
            char* end = nullptr;
            const double value = std::strtod(text.c_str(), &end);
            const bool fits = end != text.c_str() && *end == '\0' && value >= low && value <= high;
            return fits ? "" : fmt::format("it must be from {} to {}", low, high);
          },
          ""};
}

inline void AddTrafficFlags(CLI::App& app, BotFlags& flags) {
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
inline std::vector<CLI::Option*> AddCarFlags(CLI::App& app, BotFlags& flags) {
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

// Only cars with tyres have these.
inline std::vector<CLI::Option*> AddRacingFlags(CLI::App& app, RaceOptions& race) {
  const auto of_race = [](CLI::Option* option) {
    return option->group("Racing")->excludes("--trains", "--load");
  };
  const auto style = [&](const char* name, void (v1::DriverStyle::*set)(double), const char* unit,
                         double high, const char* help) {
    return of_race(app.add_option_function<double>(
                          name, [&race, set](double value) { (race.style.*set)(value); }, help)
                       ->type_name(unit)
                       ->check(Between(0, high)));
  };
  of_race(app.add_flag("--fastest-last", race.fastest_last, "The most skilful driver starts last"))
      ->needs("--skill");
  CLI::Option* racing =
      of_race(app.add_flag("--racing", race.racing, "The cars follow closely, pass and defend"))
          ->excludes("--no-traffic", "--passing-lines");
  CLI::Option* pit_lap = of_race(app.add_option("--pit-lap", race.pit_lap,
                                                "Call the cars in to the pit boxes on this lap"))
                             ->type_name("N")
                             ->check(CLI::Range(1, 1'000'000))
                             ->excludes("--no-traffic");
  of_race(app.add_option("--pit-wait", race.pit_wait_s, "How long each stands in its box"))
      ->type_name("SECONDS")
      ->check(Between(0, 3600))
      ->capture_default_str()
      ->needs(pit_lap);
  return {racing,
          pit_lap,
          style("--aggression", &v1::DriverStyle::set_aggression, "0-1", 1,
                "How readily racers attack and defend; the default is 0.5")
              ->needs(racing),
          style("--consistency", &v1::DriverStyle::set_consistency, "0-1", 1,
                "With less than 1, a driver's pace varies from bend to bend"),
          style("--mistakes", &v1::DriverStyle::set_mistakes_per_lap, "N", 100,
                "How many mistakes a driver makes in a lap, on average"),
          style("--target-lap", &v1::DriverStyle::set_target_lap_s, "SECONDS", 86'400,
                "The drivers ease their pace to lap in this time")};
}

inline void AddFlags(CLI::App& app, BotFlags& flags) {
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

}  // namespace trackd
