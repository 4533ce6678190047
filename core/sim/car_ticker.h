// One tick for a field of cars: their positions go in, and what each driver needs comes out.
//
// The tick moves no car; the caller's physics does that. It runs six stages, one way:
//
//   1. Locate      finds each car's place on the road, starting from where it last was.
//   2. Race state  counts its progress, laps and lap times, and gives it race control's orders.
//   3. Traffic     chooses a speed and a lane for each body, among the session's other bodies.
//   4. Answer      works out the aim point and steering for that lane, and fills the columns.
//   5. Racecraft   chooses a path and a speed for each racer, among its rivals.
//   6. Drive       turns all that into wheel and pedals, for the cars that ask for controls.
//
// The server, the replica and the C library all run this code, so they give the same bits. So does
// any number of threads.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/race/timing/fleet.h"
#include "core/road/queries/guide.h"
#include "core/sim/answer_writer.h"
#include "core/sim/batch/framed.h"
#include "core/sim/batch_drivers.h"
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

struct SavedCar {
  std::uint64_t id = 0;
  CarState state;
};

// Remembers each car's hint, progress, race, state in traffic and driver from one tick to the next,
// by its id.
//
// It also keeps its working memory. A tick with the same cars and drivers as the last allocates
// nothing, unless a car has a fault. Not thread-safe.
class CarTicker {
 public:
  // It remembers up to four times `max_batch` cars, and the drivers of `max_batch` of them.
  explicit CarTicker(size_t max_batch)
      : fleet_(4 * max_batch),
        race_(max_batch),
        bodies_(MaxBodies(max_batch)),
        racers_(max_batch),
        car_drivers_(max_batch) {}

  // These cars start afresh if they come again, and their bodies leave traffic.
  void Forget(std::span<const std::uint64_t> ids);

  // Fills `columns`, and returns the errors of the cars that it could not answer. Such a car does
  // not advance, and does not hold up the others. If the whole tick fails, no column is written:
  // the track is empty, a column has the wrong length, or there are too many cars or envelopes.
  absl::StatusOr<CarFaults> Tick(const TickScene& scene, const CarBatch& batch,
                                 const AnswerColumns& columns);

  // The most that SaveCarState() would write for all of the batch's cars, if it were the next.
  size_t MostStateBytes(const CarBatch& batch) const;

  // The rest is for saved_drive.h.
  std::vector<std::uint64_t> RememberedIds() const;  // In rising order.
  void SaveCar(std::uint64_t id, CarState& state) const;

  // Whether Restore() would take these, beside so many others.
  absl::Status CheckRestorable(std::span<const SavedCar> saved, size_t others) const;

  // Each car goes on from its state when it is next in a batch. All or nothing.
  absl::Status Restore(std::vector<SavedCar> cars);

 private:
  // Which of these a car's state may have.
  struct StateParts {
    bool race = false;
    bool racer = false;
  };

  StateParts StatePartsAfter(const CarBatch& batch) const;

  // The batch with the states of the restored cars that are in it.
  CarBatch WithRestored(const CarBatch& batch);

  // For a batch in the wire's frame.
  absl::StatusOr<CarFaults> Run(const TickScene& scene, const CarBatch& batch,
                                const AnswerColumns& columns);
  absl::Status LineUp(const TickScene& scene, const CarBatch& batch, CarFaults& faults);
  void CutIntoChunks(const CarBatch& batch, size_t threads);
  CarChunk ChunkAt(size_t index, size_t thread);

  void Begin(const CarBatch& batch, const CarChunk& chunk);
  void Finish(const CarBatch& batch, const CarChunk& chunk, const AnswerColumns& columns);

  Fleet fleet_;
  CarRace race_;
  CarBodies bodies_;
  CarRacers racers_;
  CarDrivers car_drivers_;
  absl::flat_hash_map<std::uint64_t, CarState> restored_;  // Until each has been in a batch.
  StateParts state_parts_;                                 // Of all the cars so far.

  // Working memory. What carries over to the next tick changes only its speed.
  struct Cut {
    std::span<std::uint32_t> cars;
    std::uint32_t group;
    std::uint32_t first;  // How many cars the earlier chunks have.
  };
  WireInputs wire_inputs_;
  std::vector<CarState> given_states_;
  BatchDrivers drivers_;
  std::vector<PathId> pit_lanes_;
  std::vector<Cut> cuts_;
  std::vector<LocateQuery> located_;
  std::vector<RoadFrame> frames_;
  std::vector<Progress> progress_;
  std::vector<RaceOrders> orders_;
  std::vector<DrivingAdvice> advice_;
  std::vector<PreviewSample> samples_;  // One car's for each thread.
  std::vector<double> distances_m_;     // By car, for the places.
  RankOrder rank_order_;
};

}  // namespace trackd
