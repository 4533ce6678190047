#include "core/traffic/rail/railway.h"

#include <random>

#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/geometry/checks.h"
#include "core/ground/layers.h"
#include "core/road/locate/hint.h"

namespace trackd {
namespace {

constexpr double kLongestStepS = 0.1;

}  // namespace

// One call of Run().
class Railway::Round {
 public:
  Round(Railway& railway, const Scene& scene, Traffic::Owner& owner)
      : railway_(railway), state_(railway.state_), scene_(scene), owner_(owner) {}

  // Call this first. Trains may run either way, so it gets the driver queries for both.
  absl::Status FindDriverQueries() {
    const std::array<Profile, 2> profiles = {
        {{scene_.vehicle}, {scene_.vehicle, 0, {.reversed = true}}}};
    std::optional<absl::StatusOr<Capacity::Share>> turn;
    for (size_t i = 0; i < profiles.size(); ++i) {
      ASSIGN_OR_RETURN(queries_by_driver_[i],
                       scene_.guide->QueriesFor(scene_.pose, profiles[i], [&] {
                         if (!turn) turn = scene_.guide->Admit(profiles);
                         return turn->status();
                       }));
      railway_.leases_[i] = queries_by_driver_[i]->Lease();
    }
    return absl::OkStatus();
  }

  absl::Status Check(const SpawnRequest& request) const {
    RETURN_IF_ERROR(CheckRange("cars", request.cars, 0, kMaxTrainCars));
    RETURN_IF_ERROR(road().track().GetLink(request.iface).status());
    if (Leaving({request.iface, RulesAt(request.iface)}) != kNone) return absl::OkStatus();
    return Invalid("no track leads on from interface {}; choose another, or set its {}",
                   Number(request.iface), kRailReversed);
  }

  void TakeUpEdits() {
    if (railway_.guide_.lock() == scene_.guide && railway_.signalled_ == scene_.vehicle) return;
    railway_.signalled_ = scene_.vehicle;
    railway_.guide_ = scene_.guide;
    railway_.spawns_.clear();
    for (const Section& section : road().sections()) {
      const RailMarks marks = ReadRailMarks(section.iface->attributes).value_or(RailMarks{});
      if (marks.spawn) railway_.spawns_.push_back({section.iface->id, *marks.spawn});
    }
    std::vector<RailRoutes::Leg> legs;
    legs.reserve(railway_.spawns_.size());
    for (const Spawn& spawn : railway_.spawns_)
      legs.push_back({Leaving(spawn), spawn.rules.reversed});
    railway_.signals_.emplace(road(), scene_.vehicle, railway_.options_.gap_m, legs);
    std::erase_if(state_.due_s, [&](const auto& due) { return road().SlotOf(due.first) == kNone; });
    EraseIf(TrainEvent::Kind::kRemoved,
            [&](Train& train) { return !train.Rerail(QueriesFor(train.reversed)); });
  }

  void Move(double seconds) {
    const double pitch_m = scene_.vehicle.length_m + railway_.options_.gap_m;
    for (Train& train : state_.trains)
      train.Move(QueriesFor(train.reversed), seconds, *state_.time_s, events_);
    EraseIf(TrainEvent::Kind::kVanished, [&](const Train& train) {
      return train.sinks && train.showing.sunk_m >= (train.cars - 1) * pitch_m;
    });
  }

  // The spawn that has been due the longest goes first, so that none is starved by the limit.
  void SendForDueTrains() {
    const double now_s = *state_.time_s;
    while (state_.trains.size() < railway_.options_.max_trains) {
      const Spawn* next = nullptr;
      double next_s = kInfinity;
      for (const Spawn& spawn : railway_.spawns_) {
        CheckInterruptionSometimes();
        const double due_s = state_.due_s.try_emplace(spawn.iface, now_s).first->second;
        if (due_s > now_s || due_s >= next_s || !IsReady(spawn)) continue;
        next = &spawn;
        next_s = due_s;
      }
      if (next == nullptr) return;
      state_.due_s[next->iface] = now_s + next->rules.every_s;
      SendFor(*next, 0);
    }
  }

  void SendFor(const SpawnRequest& request) {
    SendFor({request.iface, RulesAt(request.iface)}, request.cars);
  }

  void Reserve() {
    std::vector<Train*> trains;
    absl::flat_hash_set<InterfaceId> queues;
    for (Train& train : state_.trains) {
      // Trains leave a spawn in the order that they were sent for.
      if (train.traffic_state.present || queues.insert(train.mark).second) trains.push_back(&train);
    }
    railway_.signals_->Reserve(trains, {&QueriesFor(false), &QueriesFor(true)}, *state_.time_s);
  }

  absl::Status Advise() {
    std::vector<TrafficVehicle*> traffic_vehicles;
    std::vector<std::pair<Train*, bool>> reported;  // And whether each was present.
    traffic_vehicles.reserve(state_.trains.size());
    for (Train& train : state_.trains) {
      if (!train.MayRun()) continue;
      reported.emplace_back(&train, train.traffic_state.present);
      TrafficVehicle& traffic_vehicle =
          railway_.traffic_vehicles_.try_emplace(train.id, train.id).first->second;
      train.Report(QueriesFor(train.reversed), railway_.kinds_[train.cars - 1], *state_.time_s,
                   traffic_vehicle);
      traffic_vehicle.resumes = railway_.resumes_ && train.traffic_state.present;
      traffic_vehicles.push_back(&traffic_vehicle);
    }
    railway_.resumes_ = false;
    owner_.Step(scene_.pose, traffic_vehicles);

    absl::flat_hash_set<BodyId> lost;
    for (size_t i = 0; i < traffic_vehicles.size(); ++i) {
      Train& train = *reported[i].first;
      const bool was_present = reported[i].second;
      const TrafficVehicle& traffic_vehicle = *traffic_vehicles[i];
      if (absl::IsAlreadyExists(traffic_vehicle.status)) {
        railway_.traffic_vehicles_.erase(train.id);
        if (was_present) lost.insert(train.id);
        if (!was_present) train.id = BodyId{state_.next_id++};
        continue;
      }
      RETURN_IF_ERROR(traffic_vehicle.status);
      train.advice = traffic_vehicle.advice;
      train.first_car = traffic_vehicle.first_car();
      train.places.assign(traffic_vehicle.cars().begin(), traffic_vehicle.cars().end());
      if (train.traffic_state.present && !was_present)
        events_.push_back({TrainEvent::Kind::kSpawned, *state_.time_s, train.id, train.mark});
    }
    EraseIf(TrainEvent::Kind::kRemoved,
            [&](const Train& train) { return lost.contains(train.id); });
    ReportSignals(state_.trains, scene_.vehicle);
    return absl::OkStatus();
  }

  std::vector<TrainEvent> TakeEvents() { return std::move(events_); }

 private:
  const Road& road() const { return scene_.guide->road(); }

  const DriverQueries& QueriesFor(bool reversed) const {
    return *queries_by_driver_[reversed ? 1 : 0];
  }

  RailSpawn RulesAt(InterfaceId id) const {
    const Attributes& attributes = road().sections()[road().SlotOf(id)].iface->attributes;
    return ReadRailMarks(attributes).value_or(RailMarks{}).spawn.value_or(RailSpawn{});
  }

  StepIndex Leaving(const Spawn& spawn) const {
    return QueriesFor(spawn.rules.reversed).route_view().Leaving(road().SlotOf(spawn.iface));
  }

  bool IsReady(const Spawn& spawn) const {
    return spawn.rules.every_s > 0 && Leaving(spawn) != kNone &&
           std::ranges::none_of(state_.trains, [&](const Train& train) {
             return !train.traffic_state.present && train.mark == spawn.iface;
           });
  }

  // The engine's numbers are the same everywhere, which the standard distributions' are not.
  int DrawCars(const RailSpawn& rules) {
    const std::uint64_t seed = railway_.options_.seed;
    std::seed_seq sequence{seed, seed >> 32, state_.draws++};
    return rules.least_cars +
           static_cast<int>(std::mt19937_64(sequence)() % (rules.most_cars - rules.least_cars + 1));
  }

  void SendFor(const Spawn& spawn, int cars) {
    const Place place{Leaving(spawn), spawn.rules.reversed ? 1.0 : 0.0};
    state_.trains.push_back({.id = BodyId{state_.next_id++},
                             .cars = cars > 0 ? cars : DrawCars(spawn.rules),
                             .reversed = spawn.rules.reversed,
                             .hint = HintFor(road(), place.step),
                             .place = place,
                             .mark = spawn.iface});
  }

  void EraseIf(TrainEvent::Kind why, absl::FunctionRef<bool(Train&)> goes) {
    std::vector<BodyId> ids;
    for (Train& train : state_.trains) {
      if (!goes(train)) continue;
      if (train.traffic_state.present)
        events_.push_back({why, *state_.time_s, train.id, train.mark});
      railway_.traffic_vehicles_.erase(train.id);
      ids.push_back(std::exchange(train.id, kNoBody));
    }
    std::erase_if(state_.trains, [](const Train& train) { return train.id == kNoBody; });
    owner_.Remove(ids);
  }

  Railway& railway_;
  RailwayState& state_;
  const Scene& scene_;
  Traffic::Owner& owner_;
  std::array<std::optional<DriverQueries>, 2> queries_by_driver_;
  std::vector<TrainEvent> events_;
};

absl::Status CheckRailwayOptions(const RailwayOptions& options) {
  RETURN_IF_ERROR(CheckRange("gap_m", options.gap_m, 0, 1000));
  RETURN_IF_ERROR(CheckRange("layer", options.layer, 0, kLayerCount - 1));
  return CheckRange("max_trains", options.max_trains, 0, Railway::kMaxTrains);
}

bool RailwayState::IsSound() const {
  absl::flat_hash_set<BodyId> ids;
  return trains.size() <= Railway::kMaxTrains && std::isfinite(time_s.value_or(0)) && next_id > 0 &&
         next_id < kIdLimit &&
         std::ranges::all_of(
             trains,
             [&](const Train& train) {
               return train.IsSound() && Number(train.id) < next_id && ids.insert(train.id).second;
             });
}

Railway::Railway(const RailwayOptions& options, RailwayState state)
    : options_(options), state_(std::move(state)), resumes_(!state_.trains.empty()) {
  kinds_.reserve(kMaxTrainCars);
  for (int trailers = 0; trailers < kMaxTrainCars; ++trailers) {
    kinds_.push_back({.layer = options.layer,
                      .waits_for_room = true,
                      .reaction_s = 3 * kLongestStepS,
                      .trailers = trailers,
                      .trailer_gap_m = options.gap_m});
  }
}

absl::StatusOr<std::vector<TrainEvent>> Railway::Run(const Scene& scene, double time_s,
                                                     std::span<const SpawnRequest> spawns,
                                                     Traffic::Owner& owner) {
  RETURN_IF_ERROR(scene.guide->RouteViewFor({}).status());
  const double from_s = state_.time_s.value_or(time_s);
  if (!std::isfinite(time_s)) return Invalid("time_s is {}; it must be finite", time_s);
  if (time_s < from_s || time_s - from_s > kMaxLeapS) {
    return Invalid("time_s is {}, and was {} before; it must rise by 0 to {}", time_s, from_s,
                   kMaxLeapS);
  }
  if (state_.trains.size() + spawns.size() > kMaxTrains)
    return Error(reason::kLimitExceeded, "a stream runs {} trains at most", kMaxTrains);
  Round round(*this, scene, owner);
  RETURN_IF_ERROR(round.FindDriverQueries());
  for (size_t i = 0; i < spawns.size(); ++i)
    RETURN_IF_ERROR(Within(fmt::format("spawns[{}]", i), round.Check(spawns[i])));

  state_.time_s = from_s;
  round.TakeUpEdits();
  if (resumes_) RETURN_IF_ERROR(round.Advise());
  const int steps =
      std::max(1, static_cast<int>(std::ceil((time_s - from_s) / kLongestStepS - 1e-6)));
  for (int step = 1; step <= steps; ++step) {
    CheckInterruption();
    state_.time_s = std::lerp(from_s, time_s, static_cast<double>(step) / steps);
    round.Move((time_s - from_s) / steps);
    for (size_t i = 0; i < spawns.size() && step == steps; ++i) round.SendFor(spawns[i]);
    round.SendForDueTrains();
    round.Reserve();
    RETURN_IF_ERROR(round.Advise());
  }
  return round.TakeEvents();
}

}  // namespace trackd
