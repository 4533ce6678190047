// trackbot: it runs the race, the trains or the load that its flags ask for, and prints the report.
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "client/cpp/train_events.h"
#include "client/trackbot/flags.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

std::atomic<bool> interrupted = false;

absl::StatusOr<std::string> Race(const BotFlags& flags) {
  RaceEvents events{.stopped = [] { return interrupted.load(); }};
  if (!flags.json) {
    events.lap = [](int car, const CarResult& result) {
      fmt::print("car {}: lap {} in {:.2f} s\n", car, result.laps_s.size(), result.laps_s.back());
      std::fflush(stdout);
    };
  }
  events.failed = [&](const std::vector<CarResult>& results) {
    fmt::print("{}", RaceReport(results, flags.json));
  };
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

absl::StatusOr<std::string> Trains(const BotFlags& flags) {
  TrainEvents events{.stopped = [] { return interrupted.load(); }};
  if (!flags.json) {
    events.tick = [](const v1::RunTrainsResponse& response) {
      for (const v1::TrainEvent& event : response.events()) fmt::print("{}\n", Describe(event));
      std::fflush(stdout);
    };
  }
  events.failed = [&](const TrainsResult& result) {
    fmt::print("{}", TrainsReport(result, flags.json));
  };
  ASSIGN_OR_RETURN(const TrainsResult result,
                   RunTrains(Client(flags.server), flags.race, flags.trains, events));
  return TrainsReport(result, flags.json);
}

absl::StatusOr<std::string> Load(const BotFlags& flags) {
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
  BotFlags flags;
  AddFlags(app, flags);
  AddTrafficFlags(app, flags);
  std::vector<CLI::Option*> tyre_flags = AddCarFlags(app, flags);
  std::ranges::copy(AddRacingFlags(app, flags.race), std::back_inserter(tyre_flags));
  CLI11_PARSE(app, argc, argv);
  for (const CLI::Option* flag : tyre_flags) {
    if (flag->count() == 0 || flags.race.HasTyres()) continue;
    fmt::print(stderr, "trackbot: {} needs cars with tyres: at most {}, and no --point-mass\n",
               flag->get_name(), kMaxTyreCars);
    return 1;
  }
  flags.race.patience = absl::Seconds(flags.patience_s);
  // BotConnection reconnects by itself, as it also outlasts a track that has been emptied.
  flags.server.reconnect_patience = absl::ZeroDuration();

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
    std::fflush(stdout);
    fmt::print(stderr, "trackbot: {}\n", MessageOf(report.status()));
    return 1;
  }
  fmt::print("{}", *report);
  return 0;
}

}  // namespace
}  // namespace trackd

int main(int argc, char** argv) { return trackd::Main(argc, argv); }
