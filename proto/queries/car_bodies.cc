#include "proto/queries/car_bodies.h"

#include "car_state.pb.h"
#include "core/base/capacity.h"
#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/road/locate/hint.h"
#include "proto/queries/body_codec.h"

namespace trackd {
namespace {

// A batch's vehicles count towards their session's memory only once all are made. So the batches
// that grow past this size take turns, however many streams send them.
constexpr size_t kLargeBatchBytes = 16 << 20;

Capacity& LargeBatchTurns() {
  static auto* const turns = new Capacity(4);
  return *turns;
}

BodyId IdOf(const CarBatch& batch, int car) {
  return BodyId{batch.message().ids().empty() ? car : batch.message().ids(car)};
}

// In place of the answers that went by the driver's own line.
void Resteer(const CarBatch& batch, int car, const TrafficVehicle& traffic_vehicle,
             v1::CarAnswers& answers) {
  const PlannedPath& planned_path = traffic_vehicle.planned_path();
  const DriverQueries& driver_queries = planned_path.driver_queries();
  const LocateQuery located{traffic_vehicle.stance().position, 0, planned_path.place()};
  const RoadFrame road_frame = RoadFrameAt(planned_path.route_view(), located.place, located.point);
  const double look_ahead_m = batch.LookAheadM(car);
  const Aim aim = planned_path.AimFrom(look_ahead_m);
  if (batch.Wants(v1::OUTPUT_LINE_OFFSET))
    answers.set_line_offset_m(car, Dot(planned_path.OffsetOf(located.point), road_frame.right));
  if (batch.Wants(v1::OUTPUT_AIM)) WriteAim(aim, car, answers);
  if (!batch.Wants(v1::OUTPUT_STEERING) || !batch.message().targets().empty()) return;
  const Vec3 target =
      look_ahead_m > 0 ? aim.point : planned_path.AimFrom(driver_queries.DefaultLookAheadM()).point;
  WriteSteering(driver_queries.Steer(located, road_frame, TripleAt(batch.message().forwards(), car),
                                     target, batch.straight_within_rad()),
                car, answers);
}

}  // namespace

void CarBodies::Forget(std::span<const std::uint64_t> ids) {
  if (!owner_) return;
  std::vector<BodyId> bodies;
  for (const std::uint64_t id : ids) {
    if (traffic_states_.erase(BodyId{id}) > 0) bodies.push_back(BodyId{id});
  }
  owner_->Remove(bodies);
}

absl::Status CarBodies::Add(const CarBatch& batch, int car, const DriverQueries& driver_queries,
                            std::uint64_t hint) {
  const v1::CarBatch& m = batch.message();
  const BodyId id = IdOf(batch, car);
  const double speed_mps = m.bodies().speeds_mps(car);
  if (id == kNoBody) return Invalid("its id is 0; give ids, from 1, to cars that are bodies");
  RETURN_IF_ERROR(CheckRange("speed_mps", speed_mps, 0, kMaxSpeedMps));
  internal::CarState state;
  if (!m.states().empty()) {
    if (!state.ParseFromString(m.states(car))) return DamagedState();
    std::optional<TrafficState> traffic_state =
        state.has_body() ? Decode(state.body()) : TrafficState{};
    if (!traffic_state) return DamagedState();
    traffic_states_[id] = *std::move(traffic_state);
  }
  RETURN_IF_ERROR(CheckTrafficBytes(batch_bytes_));
  traffic_vehicles_.emplace_back(
      id, driver_queries, *batch.KindOf(car),
      Stance{TripleAt(m.positions(), car), TripleAt(m.forwards(), car), speed_mps}, hint,
      traffic_states_[id]);
  traffic_vehicles_.back().resumes = state.has_body();
  batch_bytes_ += traffic_vehicles_.back().traffic_body.MemoryBytes();
  cars_.push_back(car);
  return absl::OkStatus();
}

void CarBodies::Step(const std::shared_ptr<Traffic>& traffic, const CarBatch& batch,
                     std::span<const std::optional<DriverQueries>> queries_by_driver, Fleet& fleet,
                     CarFaults& faults) {
  traffic_vehicles_.clear();
  cars_.clear();
  batch_bytes_ = 0;
  if (!batch.message().has_bodies() && traffic_states_.empty()) return;
  // The session may have been deleted and made anew.
  if (!owner_ || owner_->traffic() != traffic.get()) owner_.emplace(traffic, max_bodies_);
  std::vector<std::uint64_t> gone;
  Capacity::Share turn;
  traffic_vehicles_.reserve(batch.message().has_bodies() ? batch.size() : 0);
  for (int car = 0; std::cmp_less(car, batch.size()); ++car) {
    if (faults.contains(car)) continue;
    if (batch_bytes_ > kLargeBatchBytes && turn == nullptr) turn = LargeBatchTurns().Take();
    if (batch.KindOf(car) == nullptr) {
      gone.push_back(Number(IdOf(batch, car)));
    } else if (absl::Status status =
                   Add(batch, car, *queries_by_driver[batch.DriverOf(car)], fleet.hints()[car]);
               !status.ok()) {
      faults[car] = std::move(status);
    }
  }
  Forget(gone);
  if (traffic_vehicles_.empty()) return;
  owner_->Step(traffic_vehicles_[0].planned_path().driver_queries().pose(), traffic_vehicles_);
  for (size_t i = 0; i < traffic_vehicles_.size(); ++i) {
    const TrafficVehicle& traffic_vehicle = traffic_vehicles_[i];
    if (traffic_vehicle.status.ok()) {
      // So that the other answers find it on the arm that it has kept to.
      if (traffic_vehicle.planned_path().OverridesSwitch())
        fleet.hints()[cars_[i]] = HintFor(traffic_vehicle.planned_path().route_view().road(),
                                          traffic_vehicle.planned_path().place().step);
    } else {
      faults[cars_[i]] = traffic_vehicle.status;
      traffic_states_.erase(traffic_vehicle.id());
    }
  }
}

void CarBodies::WriteTrailers(const CarBatch& batch, v1::CarAnswers& answers) const {
  size_t next = 0;
  for (int car = 0; std::cmp_less(car, batch.size()); ++car) {
    const TrafficVehicle* traffic_vehicle =
        next < cars_.size() && cars_[next] == car ? &traffic_vehicles_[next++] : nullptr;
    const BodyKind* kind = batch.KindOf(car);
    for (int trailer = 1; kind != nullptr && trailer <= kind->trailers; ++trailer) {
      CarPlace place{{kNoValue, kNoValue, kNoValue}, {kNoValue, kNoValue, kNoValue}};
      if (traffic_vehicle != nullptr && traffic_vehicle->status.ok())
        place = InWorld(traffic_vehicle->cars()[trailer],
                        traffic_vehicle->planned_path().driver_queries().pose());
      AddTriple(answers.mutable_trailer_positions(), place.position);
      AddTriple(answers.mutable_trailer_forwards(), place.forward);
    }
  }
}

void CarBodies::Write(const CarBatch& batch, v1::CarAnswers& answers) {
  if (batch.Wants(v1::OUTPUT_TRAFFIC))
    *answers.mutable_traffic_speed_mps() = answers.target_speed_mps();
  if (batch.Wants(v1::OUTPUT_TRAILERS)) WriteTrailers(batch, answers);
  for (size_t i = 0; i < traffic_vehicles_.size(); ++i) {
    const TrafficVehicle& traffic_vehicle = traffic_vehicles_[i];
    const int car = cars_[i];
    if (!traffic_vehicle.status.ok()) continue;
    if (traffic_vehicle.planned_path().Departs()) Resteer(batch, car, traffic_vehicle, answers);
    if (batch.Wants(v1::OUTPUT_TRAFFIC)) {
      answers.set_traffic_speed_mps(
          car, std::min(traffic_vehicle.advice.speed_mps, answers.target_speed_mps(car)));
      answers.set_yields_to_ids(car, Number(traffic_vehicle.advice.yields_to));
      answers.set_hindrances(car, Encode(traffic_vehicle.advice.hindrance));
      answers.set_lanes(car, Encode(traffic_vehicle.traffic_state().plan.lane));
    }
    if (batch.Wants(v1::OUTPUT_STATE)) {
      internal::CarState state;
      Encode(traffic_vehicle.traffic_state(), state.mutable_body());
      // Messages in a row are read as one.
      std::ignore = state.AppendToString(answers.mutable_states(car));
    }
  }
  traffic_vehicles_.clear();
}

}  // namespace trackd
