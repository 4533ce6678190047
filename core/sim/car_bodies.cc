#include "core/sim/car_bodies.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"
#include "core/road/locate/hint.h"

namespace trackd {
namespace {

// A batch's vehicles count towards their session's memory only once all are made. So the batches
// that grow past this size take turns, however many streams send them.
constexpr size_t kLargeBatchBytes = 16 << 20;

Capacity& LargeBatchTurns() {
  static auto* const turns = new Capacity(4);
  return *turns;
}

}  // namespace

void CarBodies::Forget(std::span<const std::uint64_t> ids) {
  if (!owner_) return;
  std::vector<BodyId> bodies;
  for (const std::uint64_t id : ids) {
    if (states_.erase(BodyId{id}) > 0) bodies.push_back(BodyId{id});
  }
  owner_->Remove(bodies);
}

absl::Status CarBodies::Add(const CarBatch& batch, size_t car, const DriverQueries& driver,
                            std::uint64_t hint) {
  const BodyId id{batch.Id(car)};
  const double speed_mps = batch.inputs().bodies->speeds_mps[car];
  if (id == kNoBody) return Invalid("its id is 0; give ids, from 1, to cars that are bodies");
  RETURN_IF_ERROR(CheckRange("speed_mps", speed_mps, 0, kMaxSpeedMps));
  bool resumes = false;
  if (!batch.inputs().states.empty()) {
    const std::optional<TrafficState>& given = batch.inputs().states[car].body;
    if (given && !given->IsSound()) return DamagedState();
    states_[id] = given.value_or(TrafficState{});
    resumes = given.has_value();
  }
  RETURN_IF_ERROR(CheckTrafficBytes(bytes_));
  TrafficVehicle& vehicle = vehicles_.emplace_back(
      id, driver, *batch.KindOf(car), Stance{batch.Position(car), batch.Forward(car), speed_mps},
      hint, states_[id]);
  vehicle.resumes = resumes;
  if (batch.KindOf(car)->behaviour != Behaviour::kCareful) {
    if (const std::optional<Vec3> velocity = batch.Report(car).velocity)
      vehicle.traffic_body.velocity_mps = *velocity;
  }
  bytes_ += vehicle.traffic_body.MemoryBytes();
  by_car_[car] = &vehicle;
  return absl::OkStatus();
}

void CarBodies::Place(const std::shared_ptr<Traffic>& traffic, const CarBatch& batch,
                      std::span<const DriverQueries* const> drivers,
                      std::span<const std::uint64_t> hints, CarFaults& faults) {
  if (traffic == nullptr || (!batch.inputs().bodies && states_.empty())) return;
  // The session may have been deleted and made anew.
  if (!owner_ || owner_->traffic() != traffic.get()) owner_.emplace(traffic, max_bodies_);
  // With room for all, no vehicle moves, so `by_car_` may point to them.
  vehicles_.reserve(batch.inputs().bodies ? batch.size() : 0);
  by_car_.assign(batch.size(), nullptr);
  for (size_t car = 0; car < batch.size(); ++car) {
    if (faults.contains(car)) continue;
    if (bytes_ > kLargeBatchBytes && large_batch_turn_ == nullptr)
      large_batch_turn_ = LargeBatchTurns().Take();
    if (batch.KindOf(car) == nullptr) {
      gone_.push_back(batch.Id(car));
    } else if (absl::Status status = Add(batch, car, *drivers[car], hints[car]); !status.ok()) {
      faults[car] = std::move(status);
    }
  }
  Forget(gone_);
}

void CarBodies::Brief(size_t car, const RaceOrders& orders, const RacerIntent& intent) {
  if (VehicleOf(car) == nullptr) return;
  by_car_[car]->traffic_body.halt_m = orders.halt_m;
  by_car_[car]->traffic_body.intent = intent;
}

// Traffic's speed includes the stated vehicle's envelope, which must not hold back a car that has
// been found to be faster. So it counts only in a lane, whose bends the driver has not planned for.
DrivingAdvice CarBodies::AdviceFor(size_t car) const {
  const TrafficVehicle* body = VehicleOf(car);
  if (body == nullptr) return {};
  const bool departs = body->planned_path().Departs();
  const Advice& advice = body->advice;
  return {.speed_mps = departs ? advice.speed_mps : advice.clear_speed_mps,
          .lane = departs ? &body->planned_path() : nullptr,
          .held = advice.hindrance == Hindrance::kHeld || advice.hindrance == Hindrance::kNoRoom};
}

const Rival* CarBodies::RacerOf(size_t car) const {
  const TrafficVehicle* body = VehicleOf(car);
  return body == nullptr || body->rivals.empty() ? nullptr : body->rivals.data();
}

std::span<const Rival> CarBodies::RivalsOf(size_t car,
                                           std::array<Rival, kMaxRivals>& /*room*/) const {
  return std::span(VehicleOf(car)->rivals).subspan(1);
}

void CarBodies::Step(Workers* /*workers*/, CarFaults& faults) {
  if (empty()) return;
  owner_->Step(vehicles_[0].planned_path().driver_queries().pose(), vehicles_);
  large_batch_turn_ = nullptr;
  for (size_t car = 0; car < by_car_.size(); ++car) {
    const TrafficVehicle* vehicle = by_car_[car];
    if (vehicle == nullptr || vehicle->status.ok()) continue;
    faults[car] = vehicle->status;
    states_.erase(vehicle->id());
  }
}

void CarBodies::SaveCar(std::uint64_t id, CarState& state) const {
  const auto found = states_.find(BodyId{id});
  if (found == states_.end()) return state.body.reset();
  state.body = found->second;
  state.body->held = owner_->traffic()->IsHeld(BodyId{id});
}

void CarBodies::EndTick() {
  vehicles_.clear();
  gone_.clear();
  bytes_ = 0;
  large_batch_turn_ = nullptr;
}

std::uint64_t CarBodies::StartingHint(size_t car, std::uint64_t hint) const {
  const TrafficVehicle* vehicle = VehicleOf(car);
  if (vehicle == nullptr || !vehicle->planned_path().OverridesSwitch()) return hint;
  const PlannedPath& path = vehicle->planned_path();
  return HintFor(path.route_view().road(), path.place().step);
}

}  // namespace trackd
