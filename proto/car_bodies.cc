#include "proto/car_bodies.h"

#include "car_state.pb.h"
#include "core/drive/hint.h"
#include "core/errors/capacity.h"
#include "core/errors/errors.h"
#include "core/geometry/checks.h"
#include "proto/body_codec.h"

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
void Resteer(const CarBatch& batch, int car, const Motorist& motorist, v1::CarAnswers& answers) {
  const Itinerary& itinerary = motorist.itinerary();
  const Pilot& pilot = itinerary.pilot();
  const Fix fix{motorist.stance().position, 0, itinerary.place()};
  const Bearings bearings = BearingsAt(itinerary.way(), fix.place, fix.point);
  const double look_ahead_m = batch.LookAheadM(car);
  const Aim aim = itinerary.AimFrom(look_ahead_m);
  if (batch.Wants(v1::OUTPUT_LINE_OFFSET))
    answers.set_line_offset_m(car, Dot(itinerary.OffsetOf(fix.point), bearings.right));
  if (batch.Wants(v1::OUTPUT_AIM)) WriteAim(aim, car, answers);
  if (!batch.Wants(v1::OUTPUT_STEERING) || !batch.message().targets().empty()) return;
  const Vec3 target =
      look_ahead_m > 0 ? aim.point : itinerary.AimFrom(pilot.DefaultLookAheadM()).point;
  WriteSteering(pilot.Steer(fix, bearings, TripleAt(batch.message().forwards(), car), target,
                            batch.straight_within_rad()),
                car, answers);
}

}  // namespace

void CarBodies::Forget(std::span<const std::uint64_t> ids) {
  if (!owner_) return;
  std::vector<BodyId> bodies;
  for (const std::uint64_t id : ids) {
    if (conducts_.erase(BodyId{id}) > 0) bodies.push_back(BodyId{id});
  }
  owner_->Remove(bodies);
}

absl::Status CarBodies::Add(const CarBatch& batch, int car, const Pilot& pilot,
                            std::uint64_t hint) {
  const v1::CarBatch& m = batch.message();
  const BodyId id = IdOf(batch, car);
  const double speed_mps = m.bodies().speeds_mps(car);
  if (id == kNoBody) return Invalid("its id is 0; give ids, from 1, to cars that are bodies");
  RETURN_IF_ERROR(CheckRange("speed_mps", speed_mps, 0, kMaxSpeedMps));
  internal::CarState state;
  if (!m.states().empty()) {
    if (!state.ParseFromString(m.states(car))) return DamagedState();
    std::optional<Conduct> conduct = state.has_body() ? Decode(state.body()) : Conduct{};
    if (!conduct) return DamagedState();
    conducts_[id] = *std::move(conduct);
  }
  RETURN_IF_ERROR(CheckTrafficBytes(batch_bytes_));
  motorists_.emplace_back(
      id, pilot, *batch.KindOf(car),
      Stance{TripleAt(m.positions(), car), TripleAt(m.forwards(), car), speed_mps}, hint,
      conducts_[id]);
  motorists_.back().resumes = state.has_body();
  batch_bytes_ += motorists_.back().mover.MemoryBytes();
  cars_.push_back(car);
  return absl::OkStatus();
}

void CarBodies::Step(const std::shared_ptr<Traffic>& traffic, const CarBatch& batch,
                     std::span<const std::optional<Pilot>> pilots, Fleet& fleet,
                     CarFaults& faults) {
  motorists_.clear();
  cars_.clear();
  batch_bytes_ = 0;
  if (!batch.message().has_bodies() && conducts_.empty()) return;
  // The session may have been deleted and made anew.
  if (!owner_ || owner_->traffic() != traffic.get()) owner_.emplace(traffic, max_bodies_);
  std::vector<std::uint64_t> gone;
  Capacity::Share turn;
  motorists_.reserve(batch.message().has_bodies() ? batch.size() : 0);
  for (int car = 0; std::cmp_less(car, batch.size()); ++car) {
    if (faults.contains(car)) continue;
    if (batch_bytes_ > kLargeBatchBytes && turn == nullptr) turn = LargeBatchTurns().Take();
    if (batch.KindOf(car) == nullptr) {
      gone.push_back(Number(IdOf(batch, car)));
    } else if (absl::Status status =
                   Add(batch, car, *pilots[batch.DriverOf(car)], fleet.hints()[car]);
               !status.ok()) {
      faults[car] = std::move(status);
    }
  }
  Forget(gone);
  if (motorists_.empty()) return;
  owner_->Step(motorists_[0].itinerary().pilot().pose(), motorists_);
  for (size_t i = 0; i < motorists_.size(); ++i) {
    const Motorist& motorist = motorists_[i];
    if (motorist.status.ok()) {
      // So that the other answers find it on the arm that it has kept to.
      if (motorist.itinerary().OverridesSwitch())
        fleet.hints()[cars_[i]] =
            HintFor(motorist.itinerary().way().road(), motorist.itinerary().place().step);
    } else {
      faults[cars_[i]] = motorist.status;
      conducts_.erase(motorist.id());
    }
  }
}

void CarBodies::WriteTrailers(const CarBatch& batch, v1::CarAnswers& answers) const {
  size_t next = 0;
  for (int car = 0; std::cmp_less(car, batch.size()); ++car) {
    const Motorist* motorist =
        next < cars_.size() && cars_[next] == car ? &motorists_[next++] : nullptr;
    const BodyKind* kind = batch.KindOf(car);
    for (int trailer = 1; kind != nullptr && trailer <= kind->trailers; ++trailer) {
      CarPlace place{{kNoValue, kNoValue, kNoValue}, {kNoValue, kNoValue, kNoValue}};
      if (motorist != nullptr && motorist->status.ok())
        place = InWorld(motorist->cars()[trailer], motorist->itinerary().pilot().pose());
      AddTriple(answers.mutable_trailer_positions(), place.position);
      AddTriple(answers.mutable_trailer_forwards(), place.forward);
    }
  }
}

void CarBodies::Write(const CarBatch& batch, v1::CarAnswers& answers) {
  if (batch.Wants(v1::OUTPUT_TRAFFIC))
    *answers.mutable_traffic_speed_mps() = answers.target_speed_mps();
  if (batch.Wants(v1::OUTPUT_TRAILERS)) WriteTrailers(batch, answers);
  for (size_t i = 0; i < motorists_.size(); ++i) {
    const Motorist& motorist = motorists_[i];
    const int car = cars_[i];
    if (!motorist.status.ok()) continue;
    if (motorist.itinerary().Departs()) Resteer(batch, car, motorist, answers);
    if (batch.Wants(v1::OUTPUT_TRAFFIC)) {
      answers.set_traffic_speed_mps(
          car, std::min(motorist.advice.speed_mps, answers.target_speed_mps(car)));
      answers.set_yields_to_ids(car, Number(motorist.advice.yields_to));
      answers.set_hindrances(car, Encode(motorist.advice.hindrance));
      answers.set_lanes(car, Encode(motorist.conduct().plan.lane));
    }
    if (batch.Wants(v1::OUTPUT_STATE)) {
      internal::CarState state;
      Encode(motorist.conduct(), state.mutable_body());
      // Messages in a row are read as one.
      std::ignore = state.AppendToString(answers.mutable_states(car));
    }
  }
  motorists_.clear();
}

}  // namespace trackd
