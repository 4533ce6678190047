#include "core/sim/batch_drivers.h"

#include <algorithm>
#include <numeric>

#include "core/base/errors.h"

namespace trackd {
namespace {

constexpr std::uint32_t kNoGroup = ~std::uint32_t{0};

bool DifferOnlyInSkill(const Profile& a, const Profile& b) {
  Vehicle vehicle = a.vehicle;
  vehicle.skill = b.vehicle.skill;
  return a.line == b.line && vehicle == b.vehicle && a.route == b.route;
}

}  // namespace

absl::Status BatchDrivers::LineUp(const Guide& guide, const Pose& track_pose, const CarBatch& batch,
                                  std::span<const PathId> pit_lanes, CarFaults& faults) {
  const CarInputs& inputs = batch.inputs();
  const bool stamped = inputs.drivers_stamp != 0 && inputs.drivers_stamp == stamp_;
  if (!stamped && !std::ranges::equal(inputs.drivers, profiles_)) GroupDrivers(inputs);
  stamp_ = inputs.drivers_stamp;
  const bool usual = faults.empty() && pit_lanes.empty();
  if (!sorted_ || !usual || by_car_.size() != batch.size() ||
      !std::ranges::equal(inputs.driver_indexes, driver_indexes_)) {
    SortCars(guide, batch, pit_lanes, faults);
    sorted_ = usual;
  }
  const size_t known_faults = faults.size();
  RETURN_IF_ERROR(LookUp(guide, track_pose, faults));
  if (faults.size() != known_faults) Drop(faults);
  return GiveSkills(guide, track_pose, batch);
}

void BatchDrivers::GroupDrivers(const CarInputs& inputs) {
  profiles_.assign(inputs.drivers.begin(), inputs.drivers.end());
  groups_.clear();
  group_of_driver_.resize(profiles_.size());
  own_.assign(profiles_.size(), std::nullopt);
  sorted_ = false;
  for (std::uint32_t driver = 0; driver < profiles_.size(); ++driver) {
    const absl::StatusOr<Profile>& profile = profiles_[driver];
    auto group = std::ranges::find_if(groups_, [&](const Group& other) {
      return profile.ok() && other.profile.ok() && DifferOnlyInSkill(*profile, *other.profile);
    });
    if (group == groups_.end()) {
      group = groups_.insert(group, {.profile = profile});
    } else if (profile->vehicle.skill != group->profile->vehicle.skill) {
      group->mixed = true;
    }
    group->drivers.push_back(driver);
    group_of_driver_[driver] = group - groups_.begin();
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
      group.queries = *std::move(queries);
    } else {
      if (turn) RETURN_IF_ERROR(turn->status());
      for (const std::uint32_t car : CarsOf(index)) faults[car] = queries.status();
    }
  }
  return absl::OkStatus();
}

absl::Status BatchDrivers::GiveSkills(const Guide& guide, const Pose& track_pose,
                                      const CarBatch& batch) {
  for (size_t index = 0; index < groups_.size(); ++index) {
    const Group& group = groups_[index];
    if (group.mixed && group.pit_lane != kNoPath) pit_queries_.reserve(batch.size());
    for (const std::uint32_t car : CarsOf(index)) {
      const size_t driver = batch.DriverOf(car);
      skills_[car] = profiles_[driver]->vehicle.skill;
      if (!group.mixed) {
        by_car_[car] = &*group.queries;
      } else if (group.pit_lane != kNoPath) {
        Profile profile = *group.profile;
        profile.vehicle.skill = skills_[car];
        ASSIGN_OR_RETURN(DriverQueries queries, guide.QueriesFor(track_pose, profile));
        by_car_[car] = &pit_queries_.emplace_back(std::move(queries));
      } else {
        if (!own_[driver]) {
          ASSIGN_OR_RETURN(own_[driver], guide.QueriesFor(track_pose, *profiles_[driver]));
        }
        by_car_[car] = &*own_[driver];
      }
    }
  }
  return absl::OkStatus();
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
  for (std::optional<DriverQueries>& own : own_) own.reset();
  pit_queries_.clear();
}

}  // namespace trackd
