// The answer stage of a tick: it turns what the earlier stages found into each car's answers, and
// works out the aim point and the steering, which depend on the lane that traffic chose.
#pragma once

#include <cstdint>
#include <span>

#include "core/sim/batch/answer_columns.h"
#include "core/sim/batch/car_chunk.h"
#include "core/sim/car_bodies.h"

namespace trackd {

// It sets each value once, and reads none back. Its arguments must outlive it.
class AnswerWriter {
 public:
  // `samples` is working space for one car's preview, if the batch asks for that.
  AnswerWriter(const CarBatch& batch, const CarBodies& bodies, const AnswerColumns& columns,
               std::span<PreviewSample> samples)
      : batch_(batch), bodies_(bodies), out_(columns), samples_(samples) {}

  // The answers of cars that have no fault. `hints` are the whole batch's from before this tick.
  void Write(const CarChunk& chunk, std::span<const std::uint64_t> hints) const;

  // The answers that every car gets, with a fault or without: hints, states and trailers.
  void WriteForAll(Fleet& fleet) const;

 private:
  void WriteSpeeds(const CarChunk& chunk) const;
  void WriteRoad(const CarChunk& chunk) const;
  void WriteNearest(size_t car, const Nearest& nearest) const;
  void WritePreview(size_t car, const DriverQueries& driver, const Place& place) const;
  void WriteProgress(const CarChunk& chunk) const;
  void WriteAimAndSteering(size_t car, const DriverQueries& driver, const LocateQuery& located,
                           const RoadFrame& frame) const;
  void WriteTrailers() const;

  const CarBatch& batch_;
  const CarBodies& bodies_;
  const AnswerColumns& out_;
  std::span<PreviewSample> samples_;
};

}  // namespace trackd
