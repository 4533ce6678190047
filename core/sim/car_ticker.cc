#include "core/sim/car_ticker.h"

#include <algorithm>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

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

void CarTicker::Forget(std::span<const std::uint64_t> ids) {
  fleet_.Forget(ids);
  race_.Forget(ids);
  bodies_.Forget(ids);
  racers_.Forget(ids);
  car_drivers_.Forget(ids);
}

absl::StatusOr<CarFaults> CarTicker::Tick(const TickScene& scene, const CarBatch& batch,
                                          const AnswerColumns& columns) {
  if (batch.inputs().bodies && scene.traffic == nullptr)
    return Invalid("bodies is given, and there is no traffic to put them in");
  RETURN_IF_ERROR(CheckLengths(batch, columns));
  RETURN_IF_ERROR(scene.guide.RouteViewFor({}).status());
  RETURN_IF_ERROR(fleet_.LineUp(batch.inputs().ids, batch.size()));
  // An idle ticker must not keep a revision's envelopes alive.
  const absl::Cleanup end_tick = [this] {
    bodies_.EndTick();
    drivers_.clear();
  };

  CarFaults faults = batch.Admit(fleet_);
  RETURN_IF_ERROR(car_drivers_.LineUp(batch, fleet_.repeats(), faults));
  RETURN_IF_ERROR(race_.LineUp(scene.race, scene.guide.road(), batch, fleet_.repeats(), faults));
  RETURN_IF_ERROR(racers_.LineUp(batch, fleet_.repeats(), faults));
  GroupByDriver(batch, faults);
  const size_t known_faults = faults.size();
  RETURN_IF_ERROR(PrepareDrivers(scene, batch, faults));
  bodies_.Place(scene.traffic, batch, drivers_, fleet_.hints(), faults);
  if (faults.size() != known_faults) GroupByDriver(batch, faults);
  CutIntoChunks(batch);
  samples_.resize(batch.Wants(Output::kPreview) ? batch.inputs().preview.count : 0);
  distances_m_.assign(batch.Wants(Output::kProgress) ? batch.size() : 0, kNoValue);

  // Traffic needs all cars at once. Without it no car depends on another, so a chunk goes through
  // every stage while its part of the road is in the cache.
  const AnswerWriter writer(batch, bodies_, columns, samples_);
  const auto finish = [&](const CarChunk& chunk) {
    Answer(writer, chunk);
    race_.Keep(batch, chunk);
    racers_.Advise(batch, bodies_, car_drivers_, chunk, columns);
    car_drivers_.Drive(batch, chunk, columns);
  };
  for (const CarChunk& chunk : chunks_) {
    Locate(batch, chunk);
    race_.Note(batch, fleet_.progress(), chunk);
    if (bodies_.empty()) {
      finish(chunk);
    } else {
      BriefBodies(chunk);
    }
  }
  if (!bodies_.empty()) {
    bodies_.Step(scene.workers, faults);
    for (const CarChunk& chunk : chunks_) finish(WithoutFaults(chunk, faults));
  }
  race_.Publish(batch, faults, columns);
  WriteBlanks(batch, faults, columns);
  if (batch.Wants(Output::kProgress)) Rank(distances_m_, columns.places, rank_order_);
  writer.WriteForAll(fleet_);
  if (batch.Wants(Output::kState)) {
    race_.Save(columns.states);
    racers_.Save(columns.states);
    car_drivers_.Save(columns.states);
  }
  return faults;
}

// A counting sort, which keeps each driver's cars in the batch's order.
void CarTicker::GroupByDriver(const CarBatch& batch, const CarFaults& faults) {
  cars_.resize(batch.size() - faults.size());
  if (faults.empty() && batch.inputs().driver_indexes.empty()) {
    std::iota(cars_.begin(), cars_.end(), 0);
    first_cars_.fill(cars_.size());
    first_cars_[0] = 0;
    return;
  }
  first_cars_.fill(0);
  for (size_t car = 0; car < batch.size(); ++car) {
    if (!faults.contains(car)) ++first_cars_[batch.DriverOf(car)];
  }
  std::partial_sum(first_cars_.begin(), first_cars_.end(), first_cars_.begin());
  for (size_t car = batch.size(); car-- > 0;) {
    if (!faults.contains(car)) cars_[--first_cars_[batch.DriverOf(car)]] = car;
  }
}

std::span<std::uint32_t> CarTicker::CarsOf(size_t driver) {
  return std::span(cars_).subspan(first_cars_[driver],
                                  first_cars_[driver + 1] - first_cars_[driver]);
}

// An edit may take away a driver's branch or vehicle, and that must not stop the others. The whole
// batch is refused, with nothing built, if its envelopes are over their budget.
absl::Status CarTicker::PrepareDrivers(const TickScene& scene, const CarBatch& batch,
                                       CarFaults& faults) {
  const std::span<const absl::StatusOr<Profile>> profiles = batch.inputs().drivers;
  std::optional<absl::StatusOr<Capacity::Share>> turn;
  const auto admit = [&] {
    if (turn) return turn->status();
    std::vector<Profile> in_use;
    for (size_t driver = 0; driver < profiles.size(); ++driver) {
      const absl::StatusOr<Profile>& profile = profiles[driver];
      if (!CarsOf(driver).empty() && profile.ok() && CheckLine(profile->line).ok() &&
          scene.guide.RouteViewFor(profile->route).ok())
        in_use.push_back(*profile);
    }
    turn = scene.guide.Admit(in_use);
    return turn->status();
  };
  drivers_.resize(profiles.size());
  for (size_t driver = 0; driver < profiles.size(); ++driver) {
    if (CarsOf(driver).empty()) continue;
    absl::StatusOr<DriverQueries> queries =
        profiles[driver].ok() ? scene.guide.QueriesFor(scene.track_pose, *profiles[driver], admit)
                              : profiles[driver].status();
    if (queries.ok()) {
      drivers_[driver] = *std::move(queries);
    } else {
      if (turn) RETURN_IF_ERROR(turn->status());
      for (const std::uint32_t car : CarsOf(driver)) faults[car] = queries.status();
    }
  }
  return absl::OkStatus();
}

// With bodies, every chunk's results must last until traffic has run. Without, each is answered
// before the next is located, so all share the same memory.
void CarTicker::CutIntoChunks(const CarBatch& batch) {
  using enum Output;
  const bool shared = bodies_.empty();
  const size_t room = shared ? std::min(cars_.size(), CarChunk::kMaxCars) : cars_.size();
  const bool needs_frames = batch.Wants(kOffset, kLineOffset, kWalls, kDirection, kSteering,
                                        kProgress, kSurface, kControls) ||
                            race_.active();
  located_.resize(room);
  frames_.resize(needs_frames ? room : 0);
  progress_.resize(batch.Wants(kProgress) ? room : 0);
  orders_.resize(race_.active() ? room : 0);
  advice_.resize(batch.Wants(kControls) && (race_.active() || !shared) ? room : 0);
  chunks_.clear();
  for (size_t driver = 0; driver < drivers_.size(); ++driver) {
    const size_t end = first_cars_[driver + 1];
    for (size_t first = first_cars_[driver]; first < end; first += CarChunk::kMaxCars) {
      const size_t count = std::min(CarChunk::kMaxCars, end - first);
      const auto part = [&]<typename T>(std::vector<T>& all) {
        return all.empty() ? std::span<T>() : std::span(all).subspan(shared ? 0 : first, count);
      };
      chunks_.push_back({&*drivers_[driver], std::span(cars_).subspan(first, count), part(located_),
                         part(frames_), part(progress_), part(orders_), part(advice_)});
    }
  }
}

void CarTicker::Locate(const CarBatch& batch, const CarChunk& chunk) {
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
  for (size_t i = 0; i < chunk.frames.size(); ++i) {
    chunk.frames[i] =
        RoadFrameAt(chunk.driver->route_view(), chunk.located[i].place, chunk.located[i].point);
  }
}

void CarTicker::BriefBodies(const CarChunk& chunk) {
  for (size_t i = 0; i < chunk.cars.size(); ++i) {
    const size_t car = chunk.cars[i];
    bodies_.Brief(car, chunk.orders.empty() ? RaceOrders() : chunk.orders[i],
                  racers_.IntentOf(car));
  }
}

// Writes the cars' answers, and remembers their hints and progress for the next tick.
void CarTicker::Answer(const AnswerWriter& writer, const CarChunk& chunk) {
  const std::span<std::uint64_t> hints = fleet_.hints();
  writer.Write(chunk, hints);
  for (size_t i = 0; i < chunk.cars.size(); ++i) hints[chunk.cars[i]] = chunk.located[i].hint;
  for (size_t i = 0; i < chunk.progress.size(); ++i) {
    fleet_.progress()[chunk.cars[i]] = chunk.progress[i];
    distances_m_[chunk.cars[i]] = chunk.progress[i].DistanceM();
  }
}

}  // namespace trackd
