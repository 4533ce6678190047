// Converts between the messages of a batch of cars and the columns of core's tick. Columns of
// numbers are not copied: the tick reads the request's arrays, and writes into the response's.
#pragma once

#include <vector>

#include "core/sim/car_ticker.h"
#include "core/track/model/workspace.h"
#include "proto/queries/driver_cache.h"
#include "trackd/v1/cars.pb.h"

namespace trackd {

// Holds the parts of a batch that have to be decoded or encoded. A stream keeps one, so that its
// memory is used again. Not thread-safe.
class CarCodec {
 public:
  // The batch lasts until Finish(), and `message` must last as long.
  absl::StatusOr<CarBatch> Read(const v1::CarBatch& message, const Workspace& workspace,
                                size_t max_cars);

  // Leaves `answers` with only the columns that the batch asks for.
  AnswerColumns Prepare(const CarBatch& batch, v1::CarAnswers& answers);

  // After the tick, adds the states, what has been learnt, and the errors.
  void Finish(const v1::CarBatch& message, const CarFaults& faults, v1::CarAnswers& answers);

 private:
  absl::Status ReadKinds(const v1::CarBodies& message);

  DriverCache drivers_;
  std::vector<PitCall> pit_calls_;
  std::vector<BodyKind> kinds_;
  std::vector<std::string> kind_bytes_;  // What each was decoded from. Empty is the default kind.
  std::string scratch_;
  std::vector<CarState> given_states_;
  std::vector<CarState> answered_states_;
  std::vector<LearnedCar> learned_;
};

// The most that the answers to `batch` take in binary form, if it is the ticker's next.
size_t MostAnswerBytes(const CarBatch& batch, const CarTicker& ticker);

}  // namespace trackd
