#include "core/sim/car_racers.h"

namespace trackd {

const size_t CarRacers::kMaxStateBytes = sizeof(Racer) + kSealBytes;

void CarRacers::Memory::Save(std::string& bytes) const {
  bytes.clear();
  AppendBytes(racer, bytes);
}

bool CarRacers::Memory::Restore(std::string_view bytes) {
  return TakeLast(bytes, racer) && bytes.empty();
}

absl::Status CarRacers::LineUp(const CarBatch& batch, std::span<const std::uint32_t> repeats,
                               CarFaults& faults) {
  if (!batch.inputs().bodies && batch.inputs().states.empty() && !batch.Wants(Output::kState))
    return absl::OkStatus();
  RETURN_IF_ERROR(memories_.LineUp(batch, repeats, false, faults));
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
    const RaceOrders& orders = chunk.orders.empty() ? kNoOrders : chunk.orders[i];
    DrivingAdvice& advice = chunk.advice[i];
    advice = bodies.AdviceFor(car);
    advice.pace = orders.pace;
    advice.held = advice.held || orders.halt_m == 0;
    if (const Rival* self = bodies.RacerOf(car)) {
      std::array<Rival, kMaxRivals> room;
      memories_[car]->racer.Advise(
          {chunk.DriverOf(i), drivers.DriverOf(car), batch.StyleOf(car), orders, *self,
           bodies.RivalsOf(car, room), batch.inputs().time_s},
          advice);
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
