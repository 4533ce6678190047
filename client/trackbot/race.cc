#include "client/trackbot/race.h"

#include "client/cpp/vehicle_edit.h"
#include "client/trackbot/entries.h"
#include "client/trackbot/metronome.h"
#include "client/trackbot/pit_crew.h"
#include "client/trackbot/promised_laps.h"
#include "client/trackbot/race_monitor.h"
#include "client/trackbot/tyre_car/slipstream.h"
#include "core/base/errors.h"
#include "proto/codec/model_codec.h"
#include "proto/queries/drive_codec.h"

namespace trackd {
namespace {

// The controls move the cars. The rest is for the report and the telemetry.
void AskForControls(v1::CarBatch& batch) {
  for (const v1::Output output :
       {v1::OUTPUT_CONTROLS, v1::OUTPUT_STATION, v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_PATH,
        v1::OUTPUT_OFFSET, v1::OUTPUT_LINE_OFFSET, v1::OUTPUT_PROGRESS, v1::OUTPUT_STATE})
    batch.add_outputs(output);
}

class Race {
 public:
  Race(const Client& client, const RaceOptions& options, const RaceEvents& events)
      : options_(options),
        events_(events),
        connection_(client, options.session, options.patience, events.stopped) {}

  absl::StatusOr<std::vector<CarResult>> Run() {
    RETURN_IF_ERROR(connection_.Connect());
    ASSIGN_OR_RETURN(drivers_, ChooseDrivers(connection_, options_));
    scene_.pose = connection_.state().workspace.track.pose();
    TakeUpEdits();
    const double tick_s = 1 / options_.ticks_per_s;
    ASSIGN_OR_RETURN(pit_crew_, PitCrew::For(connection_.state().workspace.track, options_));
    for (Metronome metronome(tick_s); !events_.stopped() && finished_ < options_.cars;
         now_s_ += tick_s) {
      if (absl::Status status = Step(); !status.ok() && !events_.stopped()) {
        if (events_.failed && now_s_ > 0) events_.failed(Results());
        return status;
      }
      if (!options_.fast) metronome.Wait();
    }
    return Results();
  }

 private:
  const v1::Driver& DriverOf(size_t index) const {
    return drivers_.list[static_cast<int>(drivers_.indexes[index])];
  }

  bool MayRelease() const {
    if (!options_.traffic)
      return static_cast<double>(bots_.size()) * std::min(1.0, 60.0 / options_.cars) <= now_s_;
    // Each spot has one car waiting for it at most.
    return grid_.empty() || bots_.size() < grid_.size() ||
           bots_[bots_.size() - grid_.size()].present;
  }

  absl::Status Release() {
    const auto index = static_cast<int>(bots_.size());
    ASSIGN_OR_RETURN(const Vehicle vehicle, FindVehicle(DriverOf(index).vehicle(),
                                                        connection_.state().workspace.vehicles));
    bots_.push_back({MakeRaceCar(vehicle, options_, scene_, index)});
    return PutOnGrid(index);
  }

  absl::Status Step() {
    while (std::cmp_less(bots_.size(), options_.cars) && MayRelease()) {
      RETURN_IF_ERROR(Release());
    }
    RETURN_IF_ERROR(Ask());
    if (!answers().learned().empty()) learned_s_ = now_s_;
    if (options_.racing && options_.HasTyres()) SetWakes();
    for (int index = 0; std::cmp_less(index, bots_.size()); ++index) {
      bots_[index].state = answers().states(index);
      bots_[index].hint = 0;
      RETURN_IF_ERROR(Drive(index));
    }
    race_monitor_.CountContacts(bots_);
    race_monitor_.CountOvertakes(bots_);
    return absl::OkStatus();
  }

  void SetWakes() const {
    std::vector<TyreCar*> racers;
    for (const Bot& bot : bots_) {
      bot.car->tyre_car()->SetWake(0);
      if (bot.races()) racers.push_back(bot.car->tyre_car());
    }
    SetSlipstreams(racers);
  }

  void Put(Bot& bot, const v1::Spot& spot) const {
    bot.car->Put(Decode(spot.pose()));
    bot.hint = spot.hint();
    bot.present = false;
    bot.on_track_s = now_s_;
  }

  absl::Status PutOnGrid(int index) {
    if (grid_.empty()) {
      ASSIGN_OR_RETURN(grid_, FetchGrid(connection_, options_));
    }
    Bot& bot = bots_[index];
    Put(bot, grid_[index % grid_.size()]);
    if (!std::exchange(bot.state, {}).empty()) request_.add_forget_ids(first_id_ + index);
    bot.laps_heard = 0;
    bot.furthest_m = -kInfinity;
    return absl::OkStatus();
  }

  absl::Status Respawn(int index) {
    Bot& bot = bots_[index];
    v1::GetRespawnRequest request;
    Encode(bot.car->body().position, request.mutable_position());
    *request.mutable_driver() = DriverOf(index);
    request.mutable_ground()->set_ignore_meshes(true);
    ASSIGN_OR_RETURN(const v1::GetRespawnResponse response, connection_.Call(request));
    Put(bot, response.spot());
    ++bot.result.respawns;
    return absl::OkStatus();
  }

  // A car that has finished is out of the others' way.
  void WriteBodies(v1::CarBatch& batch) const {
    batch.add_outputs(v1::OUTPUT_TRAFFIC);
    batch.add_outputs(v1::OUTPUT_RACE);
    if (options_.racing) batch.add_outputs(v1::OUTPUT_RACECRAFT);
    pit_crew_.Call(bots_, first_id_, batch);
    v1::CarBodies& bodies = *batch.mutable_bodies();
    v1::BodyKind& kind = *bodies.add_kinds();
    kind.set_passes(true);
    if (options_.racing) kind.set_behaviour(v1::BEHAVIOUR_RACING);
    kind.set_waits_for_room(true);
    const double delay_s = options_.HasTyres() ? options_.chassis.delay_s : 0;
    kind.set_reaction_s(delay_s + std::max(0.2, 2 / options_.ticks_per_s));
    kind.mutable_passing_lines()->Add(options_.passing_lines.begin(), options_.passing_lines.end());
    for (const Bot& bot : bots_) {
      bodies.add_kind_indexes(bot.finished_s == kInfinity ? 0 : -1);
      bodies.add_speeds_mps(bot.car->body().speed_mps);
    }
  }

  void WriteBatch() {
    v1::CarBatch& batch = *request_.mutable_cars();
    batch.Clear();
    if (options_.HasTyres()) {
      AskForControls(batch);
      batch.set_no_learning(!options_.learns);
      if (now_s_ >= learned_s_ + 1) batch.add_outputs(v1::OUTPUT_LEARNED);
    } else {
      AskForRacing(batch);
    }
    batch.set_time_s(now_s_);
    *batch.mutable_drivers() = drivers_.list;
    for (size_t index = 0; index < bots_.size(); ++index) {
      bots_[index].car->Report(batch);
      batch.add_ids(first_id_ + index);
      batch.add_driver_indexes(drivers_.indexes[index]);
      batch.add_hints(bots_[index].hint);
    }
    if (options_.traffic) WriteBodies(batch);
  }

  // Asks again if an edit has overtaken the question, from the states before it.
  absl::Status Ask() {
    constexpr int kMaxTries = 16;
    const auto add_states = [&] {
      request_.mutable_cars()->clear_states();
      for (const Bot& bot : bots_) request_.mutable_cars()->add_states(bot.state);
    };
    for (int tries = 1;; ++tries) {
      WriteBatch();
      if (tries > 1) add_states();
      RETURN_IF_ERROR(connection_.Ask(request_, response_, add_states));
      request_.clear_forget_ids();
      const bool carried = TakeUpEdits();
      if (answers().errors().empty()) {
        if (!carried || tries == kMaxTries) return absl::OkStatus();
        continue;
      }
      RETURN_IF_ERROR(Replace(answers().errors(0), tries < kMaxTries));
    }
  }

  // An edit may take away a car's branch, or its vehicle, and another bot may have its id.
  absl::Status Replace(const v1::CarError& error, bool may) {
    if (may && error.reason() == reason::kBodyTaken.name) {
      for (size_t index = 0; index < bots_.size(); ++index)
        request_.add_forget_ids(first_id_ + index);
      ASSIGN_OR_RETURN(first_id_, FreeBlockOfIds(connection_, first_id_));
      return absl::OkStatus();
    }
    const bool lost_vehicle = error.reason() == reason::kUnknownVehicle.name;
    if (!may || (!lost_vehicle && error.reason() != reason::kUnknownPath.name))
      return absl::FailedPreconditionError(
          fmt::format("car {}: {}", error.index(), error.message()));
    if (lost_vehicle)
      std::ranges::replace(options_.vehicles, DriverOf(error.index()).vehicle(), "gt");
    ASSIGN_OR_RETURN(drivers_, ChooseDrivers(connection_, options_));
    return absl::OkStatus();
  }

  // Returns whether the track has moved. The cars then ride along, as they stand on it.
  bool TakeUpEdits() {
    const Replica::State& state = connection_.state();
    if (std::exchange(taken_up_, {state.epoch, state.revision}) ==
        std::pair(state.epoch, state.revision))
      return false;
    grid_.clear();
    const bool reshaped = std::exchange(guide_, state.guide) != state.guide;
    if (reshaped) scene_.terrain = Terrain(state.workspace.track);
    const Pose before = std::exchange(scene_.pose, state.workspace.track.pose());
    for (size_t index = 0; index < bots_.size(); ++index) {
      Bot& bot = bots_[index];
      const auto vehicle = FindVehicle(DriverOf(index).vehicle(), state.workspace.vehicles);
      if (vehicle.ok()) bot.car->SetVehicle(*vehicle);
      // Progress is by the lap's new length now.
      if (reshaped) bot.furthest_m = -kInfinity;
      if (reshaped) bot.car->RoadChanged();
      if (scene_.pose != before) bot.car->TrackMoved(before);
    }
    return scene_.pose != before;
  }

  absl::Status Drive(int index) {
    Bot& bot = bots_[index];
    RaceCar& car = *bot.car;
    if (!answers().pit_states().empty()) bot.pit_state = answers().pit_states(index);
    bot.present = HindranceOf(answers(), index) != v1::HINDRANCE_NO_ROOM;
    const bool on_track = car.Sense(answers(), index);
    if (on_track) bot.on_track_s = now_s_;
    const bool lapped =
        std::exchange(bot.laps_heard, answers().laps(index)) < answers().laps(index);
    const PathLayout& main = guide_->road().paths()[0];
    const bool at_end = !main.path->closed && answers().path_ids(index) == Number(main.path->id) &&
                        answers().station_m(index) == (options_.reversed ? 0 : main.length_m);
    if (bot.finished_s == kInfinity) {
      CountTick(index, on_track || at_end);
      if (lapped && !std::isnan(answers().last_lap_s(index))) CountLap(index);
      RETURN_IF_ERROR(race_monitor_.CheckProgress(bot, answers(), index, first_id_, now_s_));
    }
    if (at_end) return PutOnGrid(index);
    if (car.NeedsRespawn(answers(), index, now_s_ - bot.on_track_s)) return Respawn(index);
    if (bot.present) car.Drive(answers(), index);
    return absl::OkStatus();
  }

  void CountTick(int index, bool on_track) {
    Bot& bot = bots_[index];
    CarResult& result = bot.result;
    ++result.ticks;
    result.off_track_ticks += on_track ? 0 : 1;
    if (!answers().pit_stops().empty()) result.pit_stops = answers().pit_stops(index);
    result.spins = bot.car->Spins();
    const bool recovering =
        options_.HasTyres() && answers().drive_modes(index) == v1::DRIVE_MODE_RECOVERING;
    if (!std::exchange(bot.recovering, recovering) && recovering) ++result.recoveries;
    if (!answers().learned().empty()) result.learned = answers().learned(index);
    if (events_.tick) {
      events_.tick({now_s_, index, bot.car->body(), answers(), on_track, bot.car->Velocity(),
                    bot.car->YawRateRps()});
    }
  }

  void CountLap(int index) {
    Bot& bot = bots_[index];
    bot.result.laps_s.push_back(answers().last_lap_s(index));
    if (!answers().last_lap_valid().empty() && !answers().last_lap_valid(index))
      bot.result.invalid_laps.push_back(static_cast<int>(bot.result.laps_s.size()));
    if (std::cmp_equal(bot.result.laps_s.size(), options_.laps)) {
      bot.finished_s = now_s_ - answers().this_lap_s(index);
      ++finished_;
      bot.car->LineMoved();
    }
    if (events_.lap) events_.lap(index, bot.result);
  }

  // Those that have finished, by when; and then the others, by how far they have got.
  std::vector<CarResult> Results() const {
    const Bot unreleased{.progress_m = -kInfinity};
    PromisedLaps promises(connection_.state(), options_.truth);
    std::vector<CarResult> results(options_.cars);
    std::vector<std::tuple<double, double, double, size_t>> order;
    for (size_t index = 0; index < results.size(); ++index) {
      const Bot& bot = index < bots_.size() ? bots_[index] : unreleased;
      results[index] = bot.result;
      results[index].vehicle = DriverOf(index).vehicle().empty() ? "gt" : DriverOf(index).vehicle();
      if (bot.car != nullptr) results[index].skill = bot.car->body().vehicle.skill;
      if (DriverOf(index).has_skill()) results[index].skill = DriverOf(index).skill();
      if (!bot.result.laps_s.empty()) promises.Fill(DriverOf(index), results[index]);
      order.emplace_back(bot.finished_s, -static_cast<double>(bot.result.laps_s.size()),
                         -bot.progress_m, index);
    }
    std::sort(order.begin(), order.end());
    for (size_t i = 0; i < order.size(); ++i)
      results[std::get<3>(order[i])].place = static_cast<int>(i) + 1;
    return results;
  }

  const v1::CarAnswers& answers() const { return response_.cars(); }

  RaceOptions options_;
  const RaceEvents& events_;
  BotConnection connection_;
  Drivers drivers_;
  v1::DriveRequest request_;
  v1::DriveResponse response_;

  // The track as the cars know it.
  std::pair<std::string, std::uint64_t> taken_up_;  // Its epoch and revision.
  std::shared_ptr<const Guide> guide_;
  RaceScene scene_;
  std::vector<v1::Spot> grid_;  // Empty until it is needed.

  std::vector<Bot> bots_;  // Those that have left the grid. A finished one drives on, uncounted.
  std::uint64_t first_id_ = 1;
  RaceMonitor race_monitor_;
  PitCrew pit_crew_;
  int finished_ = 0;
  double now_s_ = 0;
  double learned_s_ = -kInfinity;  // When the drivers last said what they have learnt.
};

}  // namespace

void AskForRacing(v1::CarBatch& batch) {
  for (const v1::Output output : {v1::OUTPUT_STATION, v1::OUTPUT_TARGET_SPEED, v1::OUTPUT_PATH,
                                  v1::OUTPUT_OFFSET, v1::OUTPUT_LINE_OFFSET, v1::OUTPUT_AIM,
                                  v1::OUTPUT_STEERING, v1::OUTPUT_PROGRESS, v1::OUTPUT_STATE})
    batch.add_outputs(output);
}

double CarResult::BestLapS() const {
  double best_s = kInfinity;
  for (int lap = 1; std::cmp_less_equal(lap, laps_s.size()); ++lap) {
    if (!std::ranges::binary_search(invalid_laps, lap)) best_s = std::min(best_s, laps_s[lap - 1]);
  }
  return best_s < kInfinity ? best_s : 0;
}

absl::StatusOr<std::vector<CarResult>> RunRace(const Client& client, const RaceOptions& options,
                                               const RaceEvents& events) {
  return Race(client, options, events).Run();
}

absl::Status SaveLearned(const Client& client, const RaceOptions& options, const CarResult& car,
                         const std::string& name) {
  if (!car.learned) return absl::FailedPreconditionError("the race ended before a car had started");
  v1::EditTrackRequest request;
  request.set_session(options.session);
  v1::PutVehicle& put = *request.add_edits()->mutable_put_vehicle();
  const v1::Vehicle& learned = car.learned->vehicle();
  put = PutVehicleNumbers(name, Decode(learned));
  put.set_base(car.vehicle);
  put.clear_skill();  // The one that was drawn for this race is no part of the car.
  *put.mutable_engine_curve() = learned.engine_curve();
  *put.mutable_tyre_curve() = learned.tyre_curve();
  *put.mutable_grip_table() = learned.grip_table();
  return CallPatiently(client, std::move(request), options.patience).status();
}

}  // namespace trackd
