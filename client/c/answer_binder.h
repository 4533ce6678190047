// Lends the columns of a trackd_answers to the tick. The tick fills whole groups of columns, so
// those of a group that the caller has left out get memory of the library's own.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "client/c/batch_reader.h"
#include "core/sim/batch/answer_columns.h"

namespace trackd {

// The TRACKD_OUTPUT_... bits of the columns that are given.
std::uint32_t OutputsOfColumns(const trackd_answers& answers);

// It keeps its memory for the next tick. A tick calls Bind() and then Finish().
class AnswerBinder {
 public:
  // An error if a column that is given is too short.
  absl::Status Bind(const CarBatch& batch, const trackd_answers& answers, AnswerColumns& columns);

  // Writes what the tick does not write in place: states, learnt cars and errors.
  void Finish(const CarBatch& batch, const BatchReader& reader, const CarFaults& faults,
              const trackd_answers& answers);

 private:
  void* SpareColumn(size_t index, size_t bytes);

  std::vector<std::vector<std::byte>> spare_columns_;
  std::vector<CarState> states_;
  std::vector<std::string> state_bytes_;
  std::vector<LearnedCar> learned_;
  StructsOut<trackd_vehicle> learned_out_;
  StructsOut<trackd_car_error> errors_out_;
};

}  // namespace trackd
