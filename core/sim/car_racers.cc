#include "core/sim/car_racers.h"

#include "core/traffic/bodies/prefetch.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// It stops for its box with half of its braking, so that it has grip left to turn in with.
void FollowOrders(const RaceOrders& orders, const Vehicle& vehicle, DrivingAdvice& advice) {
  advice.pace = orders.pace;
  advice.held = advice.held || orders.halt_m <= 0;
  advice.speed_mps = std::min(advice.speed_mps, orders.most_speed_mps);
  if (orders.halt_m == kInfinity) return;
  const double braking_mps2 = vehicle.skill * BrakingLimitMps2(vehicle, {}, 0) / 2;
  advice.speed_mps =
      std::min(advice.speed_mps, std::sqrt(2 * braking_mps2 * std::max(orders.halt_m, 0.0)));
}

// It looks only for a racer that is slow, so the search of the batch is rare.
bool YieldsToRacer(const CarBatch& batch, const Advice& advice, const Rival& self,
                   std::span<const Rival> rivals) {
  if (SquaredLength(self.velocity_mps) > 9 * self.length_m) return false;
  if (const auto rival = std::ranges::find(rivals, advice.yields_to, &Rival::id);
      rival != rivals.end())
    return rival->behaviour == Behaviour::kRacing;
  const std::span<const std::uint64_t> ids = batch.inputs().ids;
  const auto found = std::ranges::find(ids, Number(advice.yields_to));
  const BodyKind* kind = found == ids.end() ? nullptr : batch.KindOf(found - ids.begin());
  return kind != nullptr && kind->behaviour == Behaviour::kRacing;
}

bool IsCarefulBody(const CarBatch& batch, size_t car) {
  const BodyKind* kind = batch.KindOf(car);
  return kind != nullptr && kind->behaviour == Behaviour::kCareful;
}

// A car that traffic does not treat as a racer, as a racer would see itself.
Rival LoneRacer(const CarBatch& batch, size_t car, const DriverQueries& queries,
                const LocateQuery& located, const Racer& racer) {
  const Quat to_track = Inverse(queries.pose().rotation);
  const CarReport report = batch.Report(car);
  const bool has_velocity = report.velocity && Length(*report.velocity) < kMaxSpeedMps;
  return {.id = BodyId{batch.Id(car)},
          .position = located.point,
          .forward = Rotate(to_track, DirectionOr(report.forward, kLook)),
          .velocity_mps = has_velocity ? Rotate(to_track, *report.velocity)
                                       : racer.VelocityTo(located.point, report.time_s),
          .length_m = queries.vehicle().length_m,
          .width_m = queries.vehicle().width_m,
          .place = located.place};
}

}  // namespace

const size_t CarRacers::kMaxStateBytes = sizeof(Racer) + kSealBytes;

void CarRacers::Memory::Save(std::string& bytes) const {
  bytes.clear();
  AppendBytes(racer, bytes);
}

bool CarRacers::Memory::Restore(std::string_view bytes) {
  return TakeLast(bytes, racer) && bytes.empty() && racer.IsSound();
}

absl::Status CarRacers::LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                               CarFaults& faults) {
  if (!batch.inputs().bodies && batch.inputs().states.empty() &&
      !batch.Wants(Output::kControls, Output::kState))
    return absl::OkStatus();
  RETURN_IF_ERROR(memories_.LineUp(batch, repeats, false, faults));
  // Any car that is called to its box needs a path there.
  if (!batch.inputs().pit_calls.empty() && batch.Wants(Output::kControls)) {
    called_.clear();
    for (const PitCall& call : batch.inputs().pit_calls) called_.push_back(call.car_id);
    std::ranges::sort(called_);
    for (size_t car = 0; car < batch.size(); ++car) {
      if (!faults.contains(car) && std::ranges::binary_search(called_, batch.Id(car)))
        RETURN_IF_ERROR(memories_.Add(batch, car));
    }
  }
  for (size_t car = 0; batch.inputs().bodies && car < batch.size(); ++car) {
    const BodyKind* kind = batch.KindOf(car);
    if (kind == nullptr || kind->behaviour != Behaviour::kRacing || faults.contains(car)) continue;
    if (!batch.Wants(Output::kControls))
      return Invalid("a body's behaviour is RACING, which needs CONTROLS in outputs");
    RETURN_IF_ERROR(memories_.Add(batch, car));
  }
  return absl::OkStatus();
}

const RacerIntent& CarRacers::IntentOf(size_t car) const {
  static constexpr RacerIntent kNoIntent;
  return memories_[car] == nullptr ? kNoIntent : memories_[car]->racer.intent();
}

void CarRacers::Advise(const CarBatch& batch, const CarBodies& bodies, const CarDrivers& drivers,
                       const CarChunk& chunk, const AnswerColumns& columns) {
  static constexpr RaceOrders kNoOrders;
  for (size_t i = 0; i < chunk.advice.size(); ++i) {
    const size_t car = chunk.cars[i];
    if (const size_t next = chunk.cars[std::min(i + 1, chunk.cars.size() - 1)];
        bodies.RacerOf(next) != nullptr) {
      for (const Rival& rival : bodies.VehicleOf(next)->rivals) PrefetchMemory(&rival);
      if (memories_[next] != nullptr) PrefetchBytes(&memories_[next]->racer, sizeof(Racer));
    }
    const RaceOrders& orders = chunk.orders.empty() ? kNoOrders : chunk.orders[i];
    const DriverQueries& queries = chunk.DriverOf(i);
    DrivingAdvice& advice = chunk.advice[i];
    advice = bodies.AdviceFor(car);
    FollowOrders(orders, queries.vehicle(), advice);
    Memory* const memory = memories_[car];
    if (memory == nullptr) continue;
    const auto advise = [&](const Rival& self, std::span<const Rival> rivals, bool yields,
                            bool goes_first) {
      memory->racer.Advise(
          {queries, drivers.DriverOf(car), batch.StyleOf(car), orders, chunk.frames[i], self,
           rivals, batch.inputs().time_s, yields, goes_first},
          memory->path, advice);
    };
    if (const Rival* self = bodies.RacerOf(car)) {
      std::array<Rival, kMaxRivals> room;
      const std::span<const Rival> rivals = bodies.RivalsOf(car, room);
      const bool is_traffics =
          advice.speed_mps < kInfinity && advice.speed_mps == bodies.AdviceFor(car).speed_mps;
      advise(*self, rivals,
             is_traffics && orders.halt_m == kInfinity &&
                 YieldsToRacer(batch, bodies.VehicleOf(car)->advice, *self, rivals),
             bodies.VehicleOf(car)->traffic_state().first_m > 0);
    } else if ((orders.halt_t || memory->racer.intent().off_line) && !IsCarefulBody(batch, car)) {
      // On its way into its box or out of it. A careful body must keep to the lane that traffic has
      // found free, which takes it there too.
      advise(LoneRacer(batch, car, queries, chunk.located[i], memory->racer), {}, false, false);
    }
  }
  if (!batch.Wants(Output::kRacecraft)) return;
  for (const size_t car : chunk.cars) {
    const bool races = bodies.RacerOf(car) != nullptr;
    columns.manoeuvres[car] = races ? static_cast<std::int32_t>(IntentOf(car).manoeuvre) : 0;
    columns.rival_ids[car] = races ? Number(IntentOf(car).rival) : 0;
  }
}

}  // namespace trackd
