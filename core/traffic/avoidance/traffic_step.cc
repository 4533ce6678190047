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

Box InAnyLane(const TrafficBody& body) { return Widened(body.surroundings, body.road_width_m); }

// Vehicles that are worked on one after another then have the same neighbours, which stay in the
// processor's cache. No result depends on the order.
void OrderAlongRoad(std::span<TrafficVehicle* const> vehicles, OwnerBodies& owner) {
  constexpr std::uint32_t kMostAge = 60;
  if (owner.order.size() == vehicles.size() && ++owner.order_age < kMostAge) return;
  owner.order_age = 0;
  owner.order.resize(vehicles.size());
  for (std::uint32_t index = 0; index < vehicles.size(); ++index)
    owner.order[index] = {vehicles[index]->planned_path().place().step, index};
  std::ranges::sort(owner.order);
}

}  // namespace

// Sets each vehicle's mark to `work(index, thread)`. Most of the time would go on waiting for
// memory, so it fetches that of the next two vehicles meanwhile.
template <typename Work>
void TrafficStep::MarkEach(const OwnerBodies& owner, std::span<TrafficVehicle* const> vehicles,
                           Workers* workers, const Work& work) {
  const size_t count = vehicles.size();
  const auto vehicle_at = [&](size_t i) -> const TrafficVehicle& {
    return *vehicles[owner.order[i].second];
  };
  const auto body_at = [&](size_t i) {
    const TrafficVehicle& vehicle = vehicle_at(i);
    return bodies_.Holds(vehicle.slot, owner, vehicle.id()) ? &bodies_[vehicle.slot] : nullptr;
  };
  RunTasks(workers, (count + kVehiclesInTask - 1) / kVehiclesInTask,
           [&](size_t task, size_t thread) {
             const size_t end = std::min(count, (task + 1) * kVehiclesInTask);
             for (size_t i = task * kVehiclesInTask; i < end; ++i) {
               if (i + 3 < count) {
                 vehicle_at(i + 3).PrefetchSelf();
                 if (const TrafficBody* body = body_at(i + 2))
                   PrefetchBytes(body, sizeof(*body) - sizeof(RacerIntent));
                 vehicle_at(i + 1).PrefetchRest();
               }
               // Another thread may be writing the outlines of another task.
               if (const TrafficBody* body = i + 1 < end ? body_at(i + 1) : nullptr) {
                 body->outline.Prefetch();
                 body->ghost.Prefetch();
               }
               const size_t index = owner.order[i].second;
               const std::uint8_t mark = work(index, thread);
               // Most stay as they are, and a write would take the cache line from the other
               // threads.
               if (marks_[index] != mark) marks_[index] = mark;
             }
           });
}

size_t TrafficStep::Run(OwnerBodies& owner, std::span<TrafficVehicle* const> vehicles, double now_s,
                        Admission admit, Workers* workers) {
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

  OrderAlongRoad(vehicles, owner);
  MarkEach(owner, vehicles, workers, [&](size_t index, size_t /*thread*/) {
    TrafficVehicle& vehicle = *vehicles[index];
    const bool has_slot = bodies_.Holds(vehicle.slot, owner, vehicle.id()) &&
                          vehicle.MemoryBytes() == bodies_.BytesOf(vehicle.slot);
    if (!vehicle.status.ok()) vehicle.status = absl::OkStatus();
    return has_slot ? Publish(vehicle, now_s) : std::uint8_t{kToAdmit};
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

  MarkEach(owner, vehicles, workers, [&](size_t index, size_t thread) {
    return marks_[index] == kRefused ? marks_[index]
                                     : Resolve(index, *vehicles[index], memories_[thread]);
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
      if (other.present && (body.limit.by == kNoBody || other.id < body.limit.by) &&
          !LeavesRoomFor(body, other))
        body.limit.by = other.id;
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
    const bool sees_all_lanes = !vehicle.orders.may_overtake || LooksRound(vehicle, body);
    bodies_.ForEachIn(sees_all_lanes ? InAnyLane(body) : body.surroundings,
                      [&](const TrafficBody& other) {
                        if (&other == &body || !other.present) return true;
                        neighbours.push_back(&other);
                        // It is likely to set the limit again, which spares most of the work on the
                        // others.
                        if (other.id == body.limit.by)
                          std::swap(neighbours.front(), neighbours.back());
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
  bodies_.ForEachIn(InAnyLane(body), [&](const TrafficBody& other) {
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
