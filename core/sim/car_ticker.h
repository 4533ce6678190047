// One tick for a field of cars: their positions go in, and what each driver needs comes out.
//
// The tick moves no car; the caller's physics does that. It runs five stages, one way:
//
//   1. Locate      finds each car's place on the road, starting from where it last was.
//   2. Race state  counts its progress, laps and lap times.
//   3. Traffic     chooses a speed and a lane for each body, among the session's other bodies.
//   4. Answer      works out the aim point and steering for that lane, and fills the columns.
//   5. Drive       turns all that into wheel and pedals, for the cars that ask for controls.
//
// The server and the replica both run this code, so they give the same bits.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/race/fleet.h"
#include "core/road/queries/guide.h"
#include "core/sim/answer_writer.h"
#include "core/sim/car_race.h"
#include "core/sim/car_racers.h"

namespace trackd {

// The track and the traffic that a tick runs on. Each tick may have another revision of the track.
struct TickScene {
  const Guide& guide;
  const Pose& track_pose;
  const std::shared_ptr<Traffic>& traffic;  // It may be null if the batch has no bodies.
  std::shared_ptr<RaceControl> race;        // With none, a race is among one batch's cars.
  Workers* workers = nullptr;               // With none, the tick runs on the caller's thread.
};

// Remembers each car's hint, progress, state in traffic and driver from one tick to the next, by
// its id.
//
// It also keeps its working memory. A tick with the same cars as the last allocates nothing, unless
// it has bodies, a fault, or a route of more than two branches. Not thread-safe.
class CarTicker {
 public:
  // It remembers up to four times `max_batch` cars, and the drivers of `max_batch` of them.
  explicit CarTicker(size_t max_batch)
      : fleet_(4 * max_batch),
        race_(max_batch),
        bodies_(MaxBodies(max_batch)),
        racers_(max_batch),
        car_drivers_(max_batch) {}

  // Whether any car has a driver, whose memory is then part of its state.
  bool has_drivers() const { return !car_drivers_.empty(); }

  // These cars start afresh if they come again, and their bodies leave traffic.
  void Forget(std::span<const std::uint64_t> ids);

  // Fills `columns`, and returns the errors of the cars that it could not answer. Such a car does
  // not advance, and does not hold up the others. If the whole tick fails, no column is written:
  // the track is empty, a column has the wrong length, or there are too many cars or envelopes.
  absl::StatusOr<CarFaults> Tick(const TickScene& scene, const CarBatch& batch,
                                 const AnswerColumns& columns);

 private:
  void GroupByDriver(const CarBatch& batch, const CarFaults& faults);
  std::span<std::uint32_t> CarsOf(size_t driver);
  absl::Status PrepareDrivers(const TickScene& scene, const CarBatch& batch, CarFaults& faults);
  void CutIntoChunks(const CarBatch& batch);

  void Locate(const CarBatch& batch, const CarChunk& chunk);
  void BriefBodies(const CarChunk& chunk);
  void Answer(const AnswerWriter& writer, const CarChunk& chunk);

  Fleet fleet_;
  CarRace race_;
  CarBodies bodies_;
  CarRacers racers_;
  CarDrivers car_drivers_;

  // Working memory. Nothing in it carries over to the next tick.
  std::vector<std::optional<DriverQueries>> drivers_;  // Unset for one that has no cars.
  std::vector<std::uint32_t> cars_;                    // Those without a fault, driver by driver.
  std::array<std::uint32_t, CarBatch::kMaxDrivers + 1> first_cars_{};  // By driver, into `cars_`.
  std::vector<CarChunk> chunks_;
  std::vector<LocateQuery> located_;
  std::vector<RoadFrame> frames_;
  std::vector<Progress> progress_;
  std::vector<RaceOrders> orders_;
  std::vector<DrivingAdvice> advice_;
  std::vector<PreviewSample> samples_;
  std::vector<double> distances_m_;  // By car, for the places.
  RankOrder rank_order_;             // The next tick starts from it, which changes only its speed.
};

}  // namespace trackd
