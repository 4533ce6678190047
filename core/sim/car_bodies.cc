#include "core/sim/car_bodies.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

// A batch's vehicles count towards their session's memory only once all are made. So the batches
// that bring this many new ones take turns, however many streams send them.
constexpr size_t kManyNewVehicles = 1024;

// In a batch up to this size, each car is given all the memory that it will need at once.
constexpr size_t kMostReserved = 4096;

Capacity& LargeBatchTurns() {
  static auto* const turns = new Capacity(4);
  return *turns;
}

}  // namespace

void CarBodies::Forget(std::span<const std::uint64_t> ids) {
  if (!owner_) return;
  forgotten_.clear();
  for (const std::uint64_t id : ids) {
    if (cars_.erase(BodyId{id}) > 0) forgotten_.push_back(BodyId{id});
  }
  if (!forgotten_.empty()) std::ranges::fill(ids_, Number(kNoBody));
  owner_->Remove(forgotten_);
}

absl::Status CarBodies::CheckCar(size_t car) const {
  const CarInputs& inputs = batch_->inputs();
  if (BodyId{batch_->Id(car)} == kNoBody)
    return Invalid("its id is 0; give ids, from 1, to cars that are bodies");
  RETURN_IF_ERROR(CheckRange("speed_mps", inputs.bodies->speeds_mps[car], 0, kMaxSpeedMps));
  if (!inputs.states.empty() && inputs.states[car].body && !inputs.states[car].body->IsSound())
    return DamagedState();
  return absl::OkStatus();
}

CarBodies::Car& CarBodies::CarFor(size_t car) {
  const std::uint64_t id = batch_->Id(car);
  if (std::exchange(ids_[car], id) == id && by_car_[car] != nullptr) return *by_car_[car];
  const auto [entry, is_new] = cars_.try_emplace(BodyId{id}, BodyId{id});
  if (is_new && batch_->size() <= kMostReserved) entry->second.vehicle.Reserve();
  return entry->second;
}

CarBodies::Car* CarBodies::PlaceCar(size_t car, CarFaults& faults) {
  if (batch_->KindOf(car) == nullptr) {
    gone_.push_back(batch_->Id(car));
    return nullptr;
  }
  if (absl::Status status = CheckCar(car); !status.ok()) {
    faults[car] = std::move(status);
    return nullptr;
  }
  Car& placed = CarFor(car);
  if (const std::span<const CarState> states = batch_->inputs().states; !states.empty()) {
    static const TrafficState kFresh;
    placed.state = states[car].body ? *states[car].body : kFresh;
  }
  return &placed;
}

void CarBodies::Place(const std::shared_ptr<Traffic>& traffic, const CarBatch& batch,
                      std::span<const DriverQueries* const> drivers, CarFaults& faults) {
  if (traffic == nullptr || (!batch.inputs().bodies && cars_.empty())) return;
  // The session may have been deleted and made anew.
  if (!owner_ || owner_->traffic() != traffic.get()) owner_.emplace(traffic, max_bodies_);
  batch_ = &batch;
  drivers_ = drivers;
  by_car_.resize(batch.size());
  ids_.resize(batch.size());
  const size_t known = cars_.size();
  for (size_t car = 0; car < batch.size(); ++car) {
    by_car_[car] = faults.contains(car) ? nullptr : PlaceCar(car, faults);
    if (by_car_[car] != nullptr) vehicles_.push_back(&by_car_[car]->vehicle);
  }
  if (cars_.size() > known + kManyNewVehicles) large_batch_turn_ = LargeBatchTurns().Take();
  Forget(gone_);
}

std::uint64_t CarBodies::StartingHint(size_t car, std::uint64_t hint) const {
  if (VehicleOf(car) == nullptr) return hint;
  PrefetchBytes(by_car_[car], sizeof(Car));  // For Brief(), which comes next.
  if (drivers_[car]->road().paths().size() == 1 || by_car_[car]->state.kept.empty()) return hint;
  const DriverQueries& driver = *drivers_[car];
  const RouteView kept = KeptRoute(driver, by_car_[car]->state.kept);
  if (kept.turning_count() == driver.route_view().turning_count()) return hint;
  LocateQuery located{driver.pose().ToLocal(batch_->Position(car)), hint};
  Locate(kept, {&located, 1});
  return located.hint;
}

void CarBodies::Brief(size_t car, const LocateQuery& located, double target_mps,
                      const RaceOrders& orders, const RacerIntent& intent) {
  if (VehicleOf(car) == nullptr) return;
  const CarInputs& inputs = batch_->inputs();
  const BodyKind& kind = *batch_->KindOf(car);
  TrafficVehicle& vehicle = by_car_[car]->vehicle;
  vehicle.resumes = !inputs.states.empty() && inputs.states[car].body;
  vehicle.orders = {.halt_m = orders.halt_m,
                    .halt_t = orders.halt_t,
                    .most_speed_mps = orders.most_speed_mps,
                    .may_overtake = orders.may_overtake};
  vehicle.intent = &intent;
  CarSighting sighting{located,      batch_->Forward(car), inputs.bodies->speeds_mps[car],
                       std::nullopt, inputs.time_s,        target_mps};
  if (kind.behaviour != Behaviour::kCareful) sighting.velocity_mps = batch_->Report(car).velocity;
  vehicle.Report(*drivers_[car], kind, sighting, by_car_[car]->state);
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

void CarBodies::Step(Workers* workers, CarFaults& faults) {
  if (empty()) return;
  const size_t refused =
      owner_->Step(vehicles_[0]->planned_path().driver_queries().pose(), vehicles_, workers);
  large_batch_turn_ = nullptr;
  if (refused == 0) return;
  gone_.clear();
  for (size_t car = 0; car < by_car_.size(); ++car) {
    if (by_car_[car] == nullptr || by_car_[car]->vehicle.status.ok()) continue;
    faults[car] = std::exchange(by_car_[car], nullptr)->vehicle.status;
    gone_.push_back(batch_->Id(car));
  }
  Forget(gone_);
}

void CarBodies::SaveCar(std::uint64_t id, CarState& state) const {
  const auto found = cars_.find(BodyId{id});
  if (found == cars_.end()) return state.body.reset();
  state.body = found->second.state;
  state.body->held = owner_->traffic()->IsHeld(BodyId{id}, state.body->held);
}

void CarBodies::EndTick() {
  vehicles_.clear();
  gone_.clear();
  batch_ = nullptr;
  large_batch_turn_ = nullptr;
}

}  // namespace trackd
