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
  bytes_ += vehicle.traffic_body.MemoryBytes();
  by_car_[car] = &vehicle;
  return absl::OkStatus();
}

void CarBodies::Place(const std::shared_ptr<Traffic>& traffic, const CarBatch& batch,
                      std::span<const std::optional<DriverQueries>> drivers,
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
    } else if (absl::Status status = Add(batch, car, *drivers[batch.DriverOf(car)], hints[car]);
               !status.ok()) {
      faults[car] = std::move(status);
    }
  }
  Forget(gone_);
}

void CarBodies::Step(CarFaults& faults) {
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
