#include "client/trackbot/trains.h"

#include <random>

#include "absl/cleanup/cleanup.h"
#include "client/cpp/switch_edit.h"
#include "client/trackbot/bot_connection.h"
#include "client/trackbot/metronome.h"
#include "core/base/errors.h"
#include "core/base/random.h"
#include "core/track/model/rail_marks.h"

namespace trackd {
namespace {

constexpr double kTrainTickS = 1.0 / 20;
constexpr double kGapM = 1;

absl::Status CheckForSpawn(const Road& road, const std::string& session) {
  for (const Section& section : road.sections()) {
    if (section.iface->attributes.map().contains(kRailSpawn)) return absl::OkStatus();
  }
  return absl::FailedPreconditionError(fmt::format(
      "session {} has no spawn; import a tile map that has one, or give an interface the "
      "attribute {}, such as 3",
      session, kRailSpawn));
}

// Returns the revision that has it thrown, or zero if there is no switch.
absl::StatusOr<std::uint64_t> ThrowASwitch(const BotConnection& connection, std::uint64_t draw) {
  const std::vector<Switch> switches = SwitchesOf(connection.state().workspace.track);
  if (switches.empty()) return 0;
  const Switch& chosen = switches[draw % switches.size()];
  v1::EditTrackRequest request;
  *request.add_edits() = SwitchEdit(chosen, chosen.NextSetting());
  const absl::StatusOr<v1::EditTrackResponse> response = connection.Call(request);
  // An editor may just have deleted it.
  if (ReasonOf(response.status()) == reason::kUnknownPath.name) return 0;
  if (!response.ok()) return Within("throwing a switch", response.status());
  return response->revision();
}

}  // namespace

absl::StatusOr<TrainsResult> RunTrains(const Client& client, const RaceOptions& race,
                                       const TrainOptions& options, const TrainEvents& events) {
  BotConnection connection(client, race.session, race.patience, events.stopped);
  RETURN_IF_ERROR(connection.Connect());
  RETURN_IF_ERROR(CheckForSpawn(connection.state().guide->road(), race.session));
  const std::string vehicle = race.vehicles.empty() ? "train" : race.vehicles[0];
  v1::RunTrainsRequest request;
  request.set_wants_state(true);
  request.mutable_options()->set_seed(race.seed);
  request.mutable_options()->set_vehicle(vehicle);
  request.mutable_options()->set_gap_m(kGapM);
  request.mutable_options()->set_max_trains(options.max_trains);

  v1::RunTrainsResponse response;
  TrainJudge judge(kGapM);
  std::mt19937_64 random(race.seed);
  std::uint64_t throws = 0;
  std::string state;
  const auto result = [&] {
    TrainsResult so_far = judge.result();
    so_far.switch_throws = throws;
    return so_far;
  };
  absl::Cleanup report_failure = [&] {
    if (events.failed && !state.empty()) events.failed(result());
  };
  Metronome metronome(kTrainTickS);
  for (std::uint64_t tick = 0; !events.stopped(); ++tick) {
    const double now_s = static_cast<double>(tick) * kTrainTickS;
    request.set_time_s(now_s);
    const absl::Status status =
        connection.Ask(request, response, [&] { request.set_state(state); });
    if (!status.ok() && events.stopped()) break;
    RETURN_IF_ERROR(status);
    request.clear_state();
    request.clear_min_revision();
    state = response.state();
    ASSIGN_OR_RETURN(const Vehicle car,
                     FindVehicle(vehicle, connection.state().workspace.vehicles));
    judge.Note(now_s, response, car, connection.state());
    if (events.tick) events.tick(response);
    if (options.seconds > 0 && now_s >= options.seconds) break;
    if (options.throw_every_s > 0 &&
        UniformFromBits(random()) < kTrainTickS / options.throw_every_s) {
      ASSIGN_OR_RETURN(const std::uint64_t revision, ThrowASwitch(connection, random()));
      request.set_min_revision(revision);
      throws += revision > 0 ? 1 : 0;
    }
    if (!race.fast) metronome.Wait();
  }
  std::move(report_failure).Cancel();
  return result();
}

}  // namespace trackd
