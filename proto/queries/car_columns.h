// The answers to a batch of cars, written column by column.
#pragma once

#include "proto/queries/car_batch.h"

namespace trackd {

// Its arguments must outlive it.
class CarColumns {
 public:
  // RESOURCE_EXHAUSTED if the batch's answers would be too large for a stock client.
  static absl::Status CheckSize(const CarBatch& batch);

  // Gives `answers`, which must be clear, the columns that the batch asks for, all blank.
  CarColumns(const CarBatch& batch, Fleet& fleet, v1::CarAnswers& answers);

  // Answers the cars at these indexes, which all have this pilot and are sound.
  void Answer(const DriverQueries& driver_queries, std::span<const std::uint32_t> cars);

  // Writes what covers all cars, the unanswered too.
  void Finish();

 private:
  void AnswerChunk(const DriverQueries& driver_queries, std::span<const std::uint32_t> cars);
  void AddDetails(const DriverQueries& driver_queries, const LocateQuery& located, int car);
  void AddNearest(const Nearest& nearest, int car);
  void AddAimAndSteering(const DriverQueries& driver_queries, const LocateQuery& located,
                         const RoadFrame& road_frame, int car);
  void AddProgress(const DriverQueries& driver_queries, const LocateQuery& located,
                   const RoadFrame& road_frame, int car);

  // Few enough that their share of the road stays in the nearest cache from column to column.
  static constexpr size_t kChunk = 64;

  const CarBatch& batch_;
  Fleet& fleet_;
  v1::CarAnswers& answers_;
  bool wants_road_frame_;
  bool wants_details_;
  std::array<LocateQuery, kChunk> located_cars_;
  std::vector<PreviewSample> samples_;
};

}  // namespace trackd
