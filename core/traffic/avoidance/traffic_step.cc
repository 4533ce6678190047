#include "core/traffic/avoidance/traffic_step.h"

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/traffic/avoidance/right_of_way.h"
#include "core/traffic/avoidance/rivals.h"

namespace trackd {
namespace {

constexpr size_t kVehiclesInTask = 16;

// Bounds the work on a heap of vehicles. One that has this many is told to stand.
constexpr size_t kMaxNeighbours = 512;

constexpr size_t kCrowd = 32;

// A step holds the session's traffic lock, and its time goes by this: for each vehicle in a crowd,
// its neighbours times what it costs to compare two ghosts like its own.
absl::Status CheckCrowding(size_t crowding) {
  constexpr size_t kMaxCrowding = 200'000'000;
  if (crowding <= kMaxCrowding) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "too many vehicles are in each other's way to be advised in one step; spread them "
               "out, or give them lower speeds or fewer colliders");
}

template <typename Work>
void ForEachVehicle(Workers* workers, size_t vehicles, const Work& work) {
  RunTasks(workers, (vehicles + kVehiclesInTask - 1) / kVehiclesInTask,
           [&](size_t task, size_t thread) {
             const size_t end = std::min(vehicles, (task + 1) * kVehiclesInTask);
             for (size_t index = task * kVehiclesInTask; index < end; ++index) work(index, thread);
           });
}

}  // namespace

size_t TrafficStep::Run(const OwnerBodies& owner, std::span<TrafficVehicle* const> vehicles,
                        double now_s, Admission admit, Workers* workers) {
  ++steps_;
  crowding_ = 0;
  marks_.resize(vehicles.size());
  if (plans_.size() < vehicles.size()) plans_.resize(vehicles.size());
  standstills_.Reserve(bodies_.size());
  while (memories_.size() < (workers != nullptr ? workers->count() : 1)) {
    ThreadMemory& memory = memories_.emplace_back();
    memory.neighbours.reserve(kMaxNeighbours);
    memory.trial.Reserve();
  }
  const auto for_marked = [&](Mark mark, const auto& work) {
    for (size_t index = 0; index < vehicles.size(); ++index) {
      if ((marks_[index] & mark) != 0) work(index, *vehicles[index]);
    }
  };

  ForEachVehicle(workers, vehicles.size(), [&](size_t index, size_t /*thread*/) {
    TrafficVehicle& vehicle = *vehicles[index];
    const bool has_slot = bodies_.Holds(vehicle.slot, owner, vehicle.id()) &&
                          vehicle.MemoryBytes() == bodies_.BytesOf(vehicle.slot);
    vehicle.status = absl::OkStatus();
    marks_[index] = has_slot ? Publish(vehicle, now_s) : std::uint8_t{kToAdmit};
  });
  for_marked(kToAdmit, [&](size_t index, TrafficVehicle& vehicle) {
    vehicle.status = admit(vehicle);
    marks_[index] = vehicle.status.ok() ? Publish(vehicle, now_s) : std::uint8_t{kRefused};
  });
  for_marked(kToLink,
             [&](size_t /*index*/, TrafficVehicle& vehicle) { bodies_.Link(vehicle.slot); });
  for_marked(kToAppear, [&](size_t /*index*/, TrafficVehicle& vehicle) {
    last_seniority = std::max(last_seniority, bodies_[vehicle.slot].seniority);
  });
  for_marked(kToAppear,
             [&](size_t /*index*/, TrafficVehicle& vehicle) { Appear(bodies_[vehicle.slot]); });

  ForEachVehicle(workers, vehicles.size(), [&](size_t index, size_t thread) {
    if (marks_[index] != kRefused)
      marks_[index] = Resolve(index, *vehicles[index], memories_[thread]);
  });
  InterruptUnless([&] { return CheckCrowding(crowding_); });
  for_marked(kChangesLane,
             [&](size_t index, TrafficVehicle& vehicle) { ChangeLane(vehicle, plans_[index]); });
  standstills_.Start();
  for_marked(kWaits, [&](size_t /*index*/, TrafficVehicle& vehicle) {
    standstills_.Follow(bodies_[vehicle.slot], bodies_);
  });
  for_marked(kWaits, [&](size_t /*index*/, TrafficVehicle& vehicle) { EndWaiting(vehicle); });
  return std::ranges::count(marks_, kRefused);
}

std::uint8_t TrafficStep::Publish(const TrafficVehicle& vehicle, double now_s) {
  TrafficBody& body = bodies_[vehicle.slot];
  vehicle.Publish(body);
  body.reported_s = now_s;
  const bool is_known = body.present && body.seniority != 0 && body.seniority <= last_seniority;
  return (bodies_.Index(vehicle.slot) ? kToLink : 0) | (is_known ? 0 : kToAppear);
}

// One that finds no room is told of the body in its way that has the lowest id.
void TrafficStep::Appear(TrafficBody& body) {
  if (!body.present) {
    size_t count = 0;
    body.limit = {};
    bodies_.ForEachIn(body.surroundings, [&](const TrafficBody& other) {
      ++count;
      if (other.present && (body.limit.by == kNoBody || other.body.id < body.limit.by) &&
          !LeavesRoomFor(body, other))
        body.limit.by = other.body.id;
      return true;
    });
    NoteCrowd(count, body);
    body.present = body.limit.by == kNoBody;
  }
  if (body.present && body.seniority == 0) body.seniority = ++last_seniority;
}

void TrafficStep::NoteCrowd(size_t neighbours, const TrafficBody& body) {
  if (neighbours < kCrowd) return;
  const size_t strokes = body.outline.strokes().size() + body.ghost.strokes().size();
  const size_t crowding = crowding_ += neighbours * strokes * std::max<size_t>(1, strokes / 6);
  // An interrupted stream ends, and its vehicles go with it. A crowd is what takes long.
  InterruptUnless([&] { return CheckCrowding(crowding); });
  CheckInterruption();
}

std::uint8_t TrafficStep::Resolve(size_t index, TrafficVehicle& vehicle, ThreadMemory& memory) {
  TrafficBody& body = bodies_[vehicle.slot];
  std::vector<const TrafficBody*>& neighbours = memory.neighbours;
  neighbours.clear();
  if (body.present && body.behaviour != Behaviour::kPlayer) {
    bodies_.ForEachIn(body.surroundings, [&](const TrafficBody& other) {
      if (&other != &body && other.present) neighbours.push_back(&other);
      return neighbours.size() < kMaxNeighbours;
    });
    NoteCrowd(neighbours.size(), body);
  }
  if (body.present && body.behaviour == Behaviour::kRacing) {
    NoteCrowd(FindRivals(vehicle, body, bodies_) / 8, body);
  } else {
    vehicle.rivals.clear();
  }
  std::uint8_t marks = 0;
  if (neighbours.size() == kMaxNeighbours) {
    neighbours.clear();
    body.limit = {0, 0};
  } else if (body.present && body.behaviour == Behaviour::kCareful) {
    body.limit = LeastLimit(vehicle, body, neighbours);
    const std::optional<LanePlan> plan =
        body.is_train ? std::nullopt : ChooseLane(vehicle, body, neighbours, bodies_, memory.trial);
    if (plan) {
      plans_[index] = *plan;
      marks = kChangesLane;
    }
  } else if (body.present) {
    body.limit = LeastLimitOfRacer(vehicle, body, neighbours);
  }
  body.advice = Advise(vehicle, body, neighbours);
  vehicle.Heed(body);
  return marks | (body.advice.hindrance == Hindrance::kYielding && Waits(body) ? kWaits : 0);
}

// Each was judged against the lanes that its neighbours had, so two of them must not change at
// once.
void TrafficStep::ChangeLane(TrafficVehicle& vehicle, const LanePlan& plan) {
  TrafficBody& body = bodies_[vehicle.slot];
  bool is_first = true;
  bodies_.ForEachIn(body.surroundings, [&](const TrafficBody& other) {
    is_first = other.changed_lane_in != steps_;
    return is_first;
  });
  vehicle.traffic_state().ticks = is_first ? 1 : 0;
  if (!is_first) return;
  body.changed_lane_in = steps_;
  vehicle.Adopt(plan);
  vehicle.Publish(vehicle.ghost(), plan, body);
  if (bodies_.Index(vehicle.slot)) bodies_.Link(vehicle.slot);
}

void TrafficStep::EndWaiting(TrafficVehicle& vehicle) {
  constexpr double kFirstLengths = 2;
  TrafficBody& body = bodies_[vehicle.slot];
  if (body.stuck) body.advice.hindrance = vehicle.advice.hindrance = Hindrance::kStandstill;
  if (body.chosen) vehicle.traffic_state().first_m = kFirstLengths * body.length_m;
}

}  // namespace trackd
