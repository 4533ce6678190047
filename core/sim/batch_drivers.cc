#include "core/sim/batch_drivers.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

constexpr std::uint32_t kNoGroup = ~std::uint32_t{0};

}  // namespace

absl::Status BatchDrivers::LineUp(const Guide& guide, const Pose& track_pose, const CarBatch& batch,
                                  std::span<const PathId> pit_lanes, CarFaults& faults) {
  const CarInputs& inputs = batch.inputs();
  const bool stamped = inputs.drivers_stamp != 0 && inputs.drivers_stamp == stamp_;
  if (!stamped && !std::ranges::equal(inputs.drivers, profiles_)) GroupDrivers(inputs);
  stamp_ = inputs.drivers_stamp;
  const bool usual = faults.empty() && pit_lanes.empty();
  const bool sorts = !sorted_ || !usual || by_car_.size() != batch.size() ||
                     !std::ranges::equal(inputs.driver_indexes, driver_indexes_);
  if (sorts) {
    sorted_ = false;
    SortCars(guide, batch, pit_lanes, faults);
  }
  const size_t known_faults = faults.size();
  RETURN_IF_ERROR(LookUp(guide, track_pose, faults));
  sorted_ = usual;
  if (faults.size() != known_faults) Drop(faults);
  if (sorts) PointCarsToQueries(batch);
  return absl::OkStatus();
}

void BatchDrivers::GroupDrivers(const CarInputs& inputs) {
  profiles_.assign(inputs.drivers.begin(), inputs.drivers.end());
  groups_.clear();
  group_of_driver_.resize(profiles_.size());
  own_.assign(profiles_.size(), std::nullopt);
  sorted_ = false;
  // Groups whose hashes clash are not found again, and that costs only speed.
  absl::flat_hash_map<size_t, std::uint32_t> by_hash;
  std::uint32_t group = 0;
  for (std::uint32_t driver = 0; driver < profiles_.size(); ++driver) {
    const absl::StatusOr<Profile>& profile = profiles_[driver];
    const auto fits = [&] {
      return profile.ok() && group < groups_.size() && groups_[group].profile.ok() &&
             SharesEnvelope(*profile, *groups_[group].profile);
    };
    if (profile.ok() && profiles_.size() > 1 && !fits())
      group = by_hash.try_emplace(EnvelopeHash(*profile), groups_.size()).first->second;
    if (!fits()) {
      group = groups_.size();
      groups_.push_back({.profile = profile});
    } else if (profile->vehicle.skill != groups_[group].profile->vehicle.skill) {
      groups_[group].mixed = true;
      groups_[group].profile->more_skills.Add(profile->vehicle.skill);
    }
    group_of_driver_[driver] = group;
    groups_[group].drivers.push_back(driver);
  }
}

// A car whose pit lane an edit has taken away keeps to its own route.
std::uint32_t BatchDrivers::PitGroupFor(const Guide& guide, std::uint32_t base, PathId pit_lane) {
  if (!groups_[base].profile.ok()) return base;
  auto group = std::ranges::find_if(groups_, [&](const Group& other) {
    return other.pit_lane == pit_lane && other.base == base;
  });
  if (group == groups_.end()) {
    Profile profile = *groups_[base].profile;
    // Of two branches that fork at one interface, the first is taken.
    std::erase(profile.route.branches, pit_lane);
    profile.route.branches.insert(profile.route.branches.begin(), pit_lane);
    group = groups_.insert(group, {.profile = std::move(profile),
                                   .mixed = groups_[base].mixed,
                                   .base = base,
                                   .pit_lane = pit_lane});
  }
  return guide.RouteViewFor(group->profile->route).ok() ? group - groups_.begin() : base;
}

// A counting sort.
void BatchDrivers::SortCars(const Guide& guide, const CarBatch& batch,
                            std::span<const PathId> pit_lanes, const CarFaults& faults) {
  const std::span<const std::uint32_t> indexes = batch.inputs().driver_indexes;
  driver_indexes_.assign(indexes.begin(), indexes.end());
  group_of_car_.resize(batch.size());
  for (size_t car = 0; car < batch.size(); ++car) {
    std::uint32_t& group = group_of_car_[car];
    group = faults.contains(car) ? kNoGroup : group_of_driver_[batch.DriverOf(car)];
    if (group != kNoGroup && !pit_lanes.empty() && pit_lanes[car] != kNoPath)
      group = PitGroupFor(guide, group, pit_lanes[car]);
  }
  firsts_.assign(groups_.size() + 1, 0);
  for (const std::uint32_t group : group_of_car_) {
    if (group != kNoGroup) ++firsts_[group];
  }
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
  cars_.resize(firsts_.back());
  by_car_.assign(batch.size(), nullptr);
  skills_.resize(batch.size());
  for (size_t car = batch.size(); car-- > 0;) {
    if (group_of_car_[car] != kNoGroup) cars_[--firsts_[group_of_car_[car]]] = car;
  }
  // An envelope that is not in use must not stand in the way of one that is.
  for (size_t group = 0; group < groups_.size(); ++group) {
    if (CarsOf(group).empty()) groups_[group].lease = nullptr;
  }
}

absl::Status BatchDrivers::LookUp(const Guide& guide, const Pose& track_pose, CarFaults& faults) {
  std::optional<absl::StatusOr<Capacity::Share>> turn;
  const auto admit = [&] {
    if (turn) return turn->status();
    std::vector<Profile> in_use;
    for (size_t group = 0; group < groups_.size(); ++group) {
      const absl::StatusOr<Profile>& profile = groups_[group].profile;
      if (!CarsOf(group).empty() && profile.ok() && CheckLine(profile->line).ok() &&
          guide.RouteViewFor(profile->route).ok())
        in_use.push_back(*profile);
    }
    turn = guide.Admit(in_use);
    return turn->status();
  };
  for (size_t index = 0; index < groups_.size(); ++index) {
    if (CarsOf(index).empty()) continue;
    Group& group = groups_[index];
    absl::StatusOr<DriverQueries> queries =
        group.profile.ok() ? guide.QueriesFor(track_pose, *group.profile, admit)
                           : group.profile.status();
    if (queries.ok()) {
      Keep(group, *std::move(queries));
    } else {
      if (turn) RETURN_IF_ERROR(turn->status());
      for (const std::uint32_t car : CarsOf(index)) faults[car] = queries.status();
    }
  }
  return absl::OkStatus();
}

void BatchDrivers::Keep(Group& group, DriverQueries queries) {
  if (group.lease == nullptr || queries.serial() != group.serial || queries.pose() != group.pose) {
    group.lease = queries.Lease();
    group.serial = queries.serial();
    group.pose = queries.pose();
    for (size_t i = 0; group.mixed && i < group.drivers.size(); ++i)
      own_[group.drivers[i]] = queries.AtSkill(profiles_[group.drivers[i]]->vehicle.skill);
  }
  group.queries = std::move(queries);
}

// But for those in the pits, they are at the same addresses in each tick.
void BatchDrivers::PointCarsToQueries(const CarBatch& batch) {
  size_t in_pits = 0;
  for (size_t index = 0; index < groups_.size(); ++index)
    in_pits += groups_[index].pit_lane != kNoPath ? CarsOf(index).size() : 0;
  pit_queries_.reserve(in_pits);
  for (size_t index = 0; index < groups_.size(); ++index) {
    const Group& group = groups_[index];
    for (const std::uint32_t car : CarsOf(index)) {
      if (!group.mixed) {
        by_car_[car] = &*group.queries;
        continue;
      }
      const size_t driver = batch.DriverOf(car);
      skills_[car] = profiles_[driver]->vehicle.skill;
      by_car_[car] = group.pit_lane == kNoPath
                         ? &*own_[driver]
                         : &pit_queries_.emplace_back(group.queries->AtSkill(skills_[car]));
    }
  }
}

void BatchDrivers::Drop(const CarFaults& faults) {
  sorted_ = false;
  for (const auto& [car, status] : faults) by_car_[car] = nullptr;
  std::uint32_t kept = 0;
  for (size_t group = 0; group < groups_.size(); ++group) {
    const std::span<const std::uint32_t> cars = CarsOf(group);
    firsts_[group] = kept;
    for (const std::uint32_t car : cars) {
      if (!faults.contains(car)) cars_[kept++] = car;
    }
  }
  firsts_.back() = kept;
}

void BatchDrivers::EndTick() {
  for (Group& group : groups_) group.queries.reset();
  pit_queries_.clear();
}

}  // namespace trackd
