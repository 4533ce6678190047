// Which queries each car of a batch drives by, and which cars can share their look-ups.
//
// Drivers that differ only in skill are one group, and so are those of its cars that are bound for
// one pit lane. A tick looks up each group once. All that follows from the batch's drivers is kept
// for as long as they stay the same, so a steady tick does next to nothing for each.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/road/queries/guide.h"
#include "core/sim/batch/car_batch.h"

namespace trackd {

// Not thread-safe.
class BatchDrivers {
 public:
  // `pit_lanes` is empty, or has for each car the branch to add to its route, or kNoPath. It passes
  // over the cars in `faults`, and adds those whose driver cannot drive: an edit may take away a
  // branch or a vehicle, and that must not stop the others. It fails, with nothing built, if the
  // envelopes would be over their budget. All below lasts until EndTick().
  absl::Status LineUp(const Guide& guide, const Pose& track_pose, const CarBatch& batch,
                      std::span<const PathId> pit_lanes, CarFaults& faults);

  // Takes cars that have got a fault out of their groups.
  void Drop(const CarFaults& faults);

  // For a caller that overwrites what CarsOf() gave.
  void Unsort() { sorted_ = false; }

  // An idle ticker must not keep a revision's envelopes alive.
  void EndTick();

  size_t group_count() const { return groups_.size(); }

  // In the batch's order.
  std::span<std::uint32_t> CarsOf(size_t group) {
    return std::span(cars_).subspan(firsts_[group], firsts_[group + 1] - firsts_[group]);
  }

  // For a group that has cars. Its skill is that of one of its drivers.
  const DriverQueries& QueriesOf(size_t group) const { return *groups_[group].queries; }
  bool HasMixedSkills(size_t group) const { return groups_[group].mixed; }

  // By car: its own queries, which are null if it has a fault, and its skill if its group is
  // mixed.
  std::span<const DriverQueries* const> by_car() const { return by_car_; }
  std::span<const double> skills() const { return skills_; }

 private:
  struct Group {
    absl::StatusOr<Profile> profile;
    bool mixed = false;
    std::vector<std::uint32_t> drivers;  // Empty for a group that is bound for the pits.
    std::uint32_t base = 0;              // For such a one, the group that its cars are from,
    PathId pit_lane = kNoPath;           // and their way there.
    std::optional<DriverQueries> queries;
    EnvelopeLease lease;
    std::uint64_t serial = 0;  // Of the queries that `lease` and its drivers' own are from,
    Pose pose;                 // and their pose.
  };

  void GroupDrivers(const CarInputs& inputs);
  std::uint32_t PitGroupFor(const Guide& guide, std::uint32_t base, PathId pit_lane);
  void SortCars(const Guide& guide, const CarBatch& batch, std::span<const PathId> pit_lanes,
                const CarFaults& faults);
  absl::Status LookUp(const Guide& guide, const Pose& track_pose, CarFaults& faults);
  void Keep(Group& group, DriverQueries queries);
  void PointCarsToQueries(const CarBatch& batch);

  // These change with the batch's drivers.
  std::vector<absl::StatusOr<Profile>> profiles_;
  std::uint64_t stamp_ = 0;
  std::vector<Group> groups_;
  std::vector<std::uint32_t> group_of_driver_;
  std::vector<std::optional<DriverQueries>>
      own_;  // By driver, in a mixed group. They own no envelope.

  // These change with its cars too.
  bool sorted_ = false;  // They hold for `driver_indexes_`, with no fault and nobody in the pits.
  std::vector<std::uint32_t> driver_indexes_;
  std::vector<std::uint32_t> group_of_car_;
  std::vector<std::uint32_t> cars_;    // Group by group.
  std::vector<std::uint32_t> firsts_;  // By group, into `cars_`; and then its size.
  std::vector<const DriverQueries*> by_car_;
  std::vector<double> skills_;
  std::vector<DriverQueries> pit_queries_;  // Of the cars of mixed groups that are bound there.
};

}  // namespace trackd
