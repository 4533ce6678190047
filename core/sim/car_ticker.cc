#include "core/sim/car_ticker.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "core/road/locate/road_frames.h"

namespace trackd {
namespace {

// A helper that sleeps takes some tens of microseconds to wake, so less work than this is not worth
// sharing. And no more threads are woken than can each be given a fair task.
constexpr size_t kLeastSharedWorkNs = 60'000;
constexpr size_t kLeastTaskNs = 10'000;

// It decides only how the work is shared.
size_t RoughWorkNs(const CarBatch& batch, bool has_bodies) {
  using enum Output;
  const size_t each_ns = 20 + (batch.Wants(kAim, kSteering, kLineOffset, kProgress) ? 50 : 0) +
                         (batch.Wants(kWalls, kSurface, kNearest) ? 100 : 0) +
                         (batch.Wants(kControls) ? 200 : 0) + (has_bodies ? 2000 : 0) +
                         (batch.Wants(kPreview) ? 100 * batch.inputs().preview.count : 0);
  return each_ns * batch.size();
}

// The chunk with only the cars that have no fault.
CarChunk WithoutFaults(CarChunk chunk, const CarFaults& faults) {
  if (faults.empty()) return chunk;
  size_t kept = 0;
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    if (faults.contains(chunk.cars[i])) continue;
    if (!chunk.frames.empty()) chunk.frames[kept] = chunk.frames[i];
    if (!chunk.progress.empty()) chunk.progress[kept] = chunk.progress[i];
    if (!chunk.orders.empty()) chunk.orders[kept] = chunk.orders[i];
    chunk.located[kept] = chunk.located[i];
    chunk.cars[kept++] = chunk.cars[i];
  }
  const auto shorten = [&](auto& span) { span = span.first(std::min(kept, span.size())); };
  shorten(chunk.cars);
  shorten(chunk.located);
  shorten(chunk.frames);
  shorten(chunk.progress);
  shorten(chunk.orders);
  shorten(chunk.advice);
  return chunk;
}

}  // namespace

absl::StatusOr<CarFaults> CarTicker::Tick(const TickScene& scene, const CarBatch& batch,
                                          const AnswerColumns& columns) {
  const QueryFrame& frame = batch.inputs().frame;
  if (frame.is_wire() && restored_.empty()) return Run(scene, batch, columns);
  CarBatch ready = frame.is_wire() ? batch : batch.With(wire_inputs_.Convert(batch.inputs()));
  if (!restored_.empty()) ready = WithRestored(ready);
  ASSIGN_OR_RETURN(CarFaults faults, Run(scene, ready, columns));
  FromWire(frame, batch, columns);
  for (size_t car = 0; car < batch.size() && !restored_.empty(); ++car) {
    const auto restored = restored_.find(batch.Id(car));
    if (restored == restored_.end()) continue;
    // A car that has a fault has not got back into traffic. It may have had a pit call, though.
    if (faults.contains(car) && batch.inputs().states.empty()) {
      race_.SaveCar(restored->first, restored->second);
    } else {
      restored_.erase(restored);
    }
  }
  return faults;
}

absl::StatusOr<CarFaults> CarTicker::Run(const TickScene& scene, const CarBatch& batch,
                                         const AnswerColumns& columns) {
  if (batch.inputs().bodies && scene.traffic == nullptr)
    return Invalid("bodies is given, and there is no traffic to put them in");
  RETURN_IF_ERROR(CheckLengths(batch, columns));
  RETURN_IF_ERROR(scene.guide.RouteViewFor({}).status());
  RETURN_IF_ERROR(fleet_.LineUp(batch.inputs().ids, batch.size()));
  const absl::Cleanup end_tick = [this] {
    bodies_.EndTick();
    drivers_.EndTick();
  };
  CarFaults faults = batch.Admit(fleet_);
  RETURN_IF_ERROR(LineUp(scene, batch, faults));
  const size_t work_ns = RoughWorkNs(batch, !bodies_.empty());
  Workers* const workers = work_ns >= kLeastSharedWorkNs ? scene.workers : nullptr;
  CutIntoChunks(batch, workers != nullptr ? workers->count() : 1);
  const size_t tasks = std::min(cuts_.size(), 1 + work_ns / kLeastTaskNs);
  const auto for_each_chunk = [&](const auto& work) {
    RunTasks(workers, tasks, [&](size_t task, size_t thread) {
      const size_t end = cuts_.size() * (task + 1) / tasks;
      for (size_t index = cuts_.size() * task / tasks; index < end; ++index)
        work(ChunkAt(index, thread));
    });
  };

  // Traffic needs all cars at once. Without it no car depends on another, so a chunk goes through
  // every stage while its part of the road is in the cache.
  for_each_chunk([&](const CarChunk& chunk) {
    Begin(batch, chunk);
    if (bodies_.empty()) Finish(batch, chunk, columns);
  });
  if (!bodies_.empty()) {
    bodies_.Step(workers, faults);
    if (!faults.empty()) drivers_.Unsort();
    for_each_chunk(
        [&](const CarChunk& chunk) { Finish(batch, WithoutFaults(chunk, faults), columns); });
  }
  race_.Publish(batch, faults, columns);
  WriteBlanks(batch, faults, columns);
  if (batch.Wants(Output::kProgress)) {
    for (const auto& [car, status] : faults) distances_m_[car] = kNoValue;
    Rank(distances_m_, columns.places, rank_order_);
  }
  AnswerWriter(batch, bodies_, columns, {}).WriteForAll(fleet_);
  if (batch.Wants(Output::kState)) {
    race_.Save(columns.states);
    racers_.Save(columns.states);
    car_drivers_.Save(columns.states);
  }
  return faults;
}

// Gives each stage the batch's cars, and each car its driver.
absl::Status CarTicker::LineUp(const TickScene& scene, const CarBatch& batch, CarFaults& faults) {
  RETURN_IF_ERROR(car_drivers_.LineUp(batch, fleet_.repeats(), faults));
  RETURN_IF_ERROR(race_.LineUp(scene.race, scene.guide.road(), batch, fleet_.repeats(), faults));
  RETURN_IF_ERROR(racers_.LineUp(batch, fleet_.repeats(), faults));
  state_parts_ = StatePartsAfter(batch);
  pit_lanes_.clear();
  for (size_t car = 0; race_.active() && car < batch.size(); ++car) {
    const PathId pit_lane = race_.PitLaneOf(car);
    if (pit_lane == kNoPath) continue;
    pit_lanes_.resize(batch.size(), kNoPath);
    pit_lanes_[car] = pit_lane;
  }
  RETURN_IF_ERROR(drivers_.LineUp(scene.guide, scene.track_pose, batch, pit_lanes_, faults));
  const size_t known_faults = faults.size();
  bodies_.Place(scene.traffic, batch, drivers_.by_car(), faults);
  if (faults.size() != known_faults) drivers_.Drop(faults);
  return absl::OkStatus();
}

// With bodies, every chunk's results must last until traffic has run. Without, each is answered
// before its thread locates the next, so a thread's chunks share the same memory.
void CarTicker::CutIntoChunks(const CarBatch& batch, size_t threads) {
  using enum Output;
  // Threads end together only if each has several chunks.
  const size_t most =
      threads == 1 ? CarChunk::kMaxCars
                   : std::clamp<size_t>(batch.size() / (64 * threads) * 16, 16, CarChunk::kMaxCars);
  cuts_.clear();
  std::uint32_t first = 0;
  for (std::uint32_t group = 0; group < drivers_.group_count(); ++group) {
    for (std::span<std::uint32_t> left = drivers_.CarsOf(group); !left.empty();) {
      const size_t count = std::min(most, left.size());
      cuts_.push_back({left.first(count), group, first});
      first += count;
      left = left.subspan(count);
    }
  }
  const bool shared = bodies_.empty();
  const size_t room = !shared        ? first
                      : threads == 1 ? std::min<size_t>(first, CarChunk::kMaxCars)
                                     : threads * CarChunk::kMaxCars;
  const bool needs_frames = batch.Wants(kOffset, kLineOffset, kWalls, kDirection, kSteering,
                                        kProgress, kSurface, kControls) ||
                            race_.active();
  located_.resize(room);
  frames_.resize(needs_frames ? room : 0);
  progress_.resize(batch.Wants(kProgress) ? room : 0);
  orders_.resize(race_.active() ? room : 0);
  advice_.resize(batch.Wants(kControls) && (race_.active() || !shared) ? room : 0);
  samples_.resize(batch.Wants(kPreview) ? threads * batch.inputs().preview.count : 0);
  distances_m_.resize(batch.Wants(kProgress) ? batch.size() : 0);
}

CarChunk CarTicker::ChunkAt(size_t index, size_t thread) {
  const Cut& cut = cuts_[index];
  const size_t first = bodies_.empty() ? thread * CarChunk::kMaxCars : cut.first;
  const auto part = [&]<typename T>(std::vector<T>& all) {
    return all.empty() ? std::span<T>() : std::span(all).subspan(first, cut.cars.size());
  };
  CarChunk chunk{.driver = &drivers_.QueriesOf(cut.group),
                 .cars = cut.cars,
                 .located = part(located_),
                 .frames = part(frames_),
                 .progress = part(progress_),
                 .orders = part(orders_),
                 .advice = part(advice_),
                 .thread = thread};
  if (drivers_.HasMixedSkills(cut.group)) {
    chunk.drivers_by_car = drivers_.by_car();
    chunk.skills_by_car = drivers_.skills();
  }
  return chunk;
}

// The stages before traffic.
void CarTicker::Begin(const CarBatch& batch, const CarChunk& chunk) {
  const std::span<const std::uint64_t> hints = fleet_.hints();
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    chunk.located[i].point = batch.Position(chunk.cars[i]);
    chunk.located[i].hint = hints[chunk.cars[i]];
  }
  if (!bodies_.empty()) {
    for (size_t i = 0; i < chunk.cars.size(); ++i)
      chunk.located[i].hint = bodies_.StartingHint(chunk.cars[i], chunk.located[i].hint);
  }
  chunk.driver->Locate(chunk.located);
  if (!chunk.frames.empty()) RoadFramesAt(chunk.driver->route_view(), chunk.located, chunk.frames);
  race_.Note(batch, fleet_.progress(), chunk);
  if (bodies_.empty()) return;
  const std::array<double, CarChunk::kMaxCars> targets_mps = chunk.TargetSpeedsMps();
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    const size_t car = chunk.cars[i];
    if (i + 1 < chunk.cars.size()) bodies_.Foresee(chunk.cars[i + 1]);
    bodies_.Brief(car, chunk.located[i], targets_mps[i],
                  chunk.orders.empty() ? RaceOrders() : chunk.orders[i], racers_.IntentOf(car));
  }
}

// The stages after it. Only these change what is remembered about a car.
void CarTicker::Finish(const CarBatch& batch, const CarChunk& chunk, const AnswerColumns& columns) {
  const std::span<std::uint64_t> hints = fleet_.hints();
  const size_t samples = samples_.empty() ? 0 : batch.inputs().preview.count;
  AnswerWriter(batch, bodies_, columns,
               std::span(samples_).subspan(chunk.thread * samples, samples))
      .Write(chunk, hints);
  for (size_t i = 0; i < chunk.cars.size(); ++i) hints[chunk.cars[i]] = chunk.located[i].hint;
  for (size_t i = 0; i < chunk.progress.size(); ++i) {
    fleet_.progress()[chunk.cars[i]] = chunk.progress[i];
    distances_m_[chunk.cars[i]] = chunk.progress[i].DistanceM();
  }
  race_.Keep(batch, chunk);
  racers_.Advise(batch, bodies_, car_drivers_, chunk, columns);
  car_drivers_.Drive(batch, chunk, columns);
}

}  // namespace trackd
