// Who owns which body, and for how long. traffic_step.cc has the vehicles' part.
#include "core/traffic/avoidance/traffic.h"

#include "core/base/errors.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

absl::Status TooMany(size_t max_bodies) {
  return Error(reason::kLimitExceeded,
               "a session has {} bodies at most; remove some, or raise the server's --max-batch",
               max_bodies);
}

// Unlike an assignment, this keeps the memory of `to` for any number of colliders.
void CopyBody(const Body& from, Body& to) {
  to.id = from.id;
  to.layer = from.layer;
  to.pose = from.pose;
  to.colliders.assign(from.colliders.begin(), from.colliders.end());
}

}  // namespace

Traffic::Owner::Owner(std::shared_ptr<Traffic> traffic, size_t max_bodies)
    : traffic_(std::move(traffic)), max_bodies_(max_bodies) {
  const absl::MutexLock lock(&traffic_->mutex_);
  owner_bodies_ =
      traffic_->bodies_by_owner_.insert(traffic_->bodies_by_owner_.end(), {.is_stream = true});
}

Traffic::Owner::~Owner() {
  const absl::MutexLock lock(&traffic_->mutex_);
  traffic_->Empty(*owner_bodies_);
  traffic_->bodies_by_owner_.erase(owner_bodies_);
}

size_t Traffic::Owner::Step(const Pose& track_pose,
                            std::span<TrafficVehicle* const> traffic_vehicles, Workers* workers) {
  Traffic& traffic = *traffic_;
  const absl::MutexLock lock(&traffic.mutex_);
  traffic.bodies_ = nullptr;
  traffic.Settle(track_pose);
  owner_bodies_->stepped_s = traffic.now_s_;
  owner_bodies_->reported = traffic_vehicles.size();
  return traffic.step_.Run(
      *owner_bodies_, traffic_vehicles, traffic.now_s_,
      [&](TrafficVehicle& vehicle) { return traffic.Admit(*owner_bodies_, vehicle, max_bodies_); },
      workers);
}

void Traffic::Owner::Remove(std::span<const BodyId> ids) {
  if (ids.empty()) return;
  const absl::MutexLock lock(&traffic_->mutex_);
  for (const BodyId id : ids) traffic_->Remove(*owner_bodies_, id);
}

void Traffic::Remove(const OwnerBodies& owner_bodies, BodyId id) {
  const std::uint32_t slot = table_.SlotOf(id);
  if (!table_.Holds(slot, owner_bodies, id)) return;
  table_.Remove(slot);
  bodies_ = nullptr;
}

void Traffic::Empty(OwnerBodies& owner_bodies) {
  if (!owner_bodies.slots.empty()) bodies_ = nullptr;
  while (!owner_bodies.slots.empty()) table_.Remove(owner_bodies.slots.back());
}

absl::Status Traffic::Taken(std::uint32_t slot) const {
  const TrafficBody& body = table_[slot];
  std::string what = "it was placed with UpdateBodies";
  if (body.is_vehicle)
    what = fmt::format("it is a {} of another stream", body.is_train ? "train" : "car");
  if (const double silent_s = now_s_ - table_.OwnerOf(slot)->stepped_s;
      body.is_vehicle && silent_s >= kSilentAfterS) {
    what += fmt::format(", which has been silent for {:.0f} s and loses it after {} s", silent_s,
                        kStreamLifetimeS);
  }
  return Error(reason::kBodyTaken, "body {} has another owner ({}); choose an id that is free",
               Number(body.id), what);
}

absl::Status Traffic::Admit(OwnerBodies& owner_bodies, TrafficVehicle& traffic_vehicle,
                            size_t max_bodies) {
  const BodyId id = traffic_vehicle.id();
  const size_t bytes = traffic_vehicle.MemoryBytes();
  std::uint32_t slot = table_.SlotOf(id);
  RETURN_IF_ERROR(
      CheckTrafficBytes(table_.bytes() - (slot != kNone ? table_.BytesOf(slot) : 0) + bytes));
  bool held = traffic_vehicle.traffic_state().held;
  if (slot == kNone) {
    if (table_.size() >= max_bodies) return TooMany(max_bodies);
  } else {
    held = table_[slot].held;
    if (table_.OwnerOf(slot) != &owner_bodies) {
      // A lost stream may linger for a while, and its vehicles must not be in their own way.
      if (!traffic_vehicle.resumes || !table_[slot].is_vehicle) return Taken(slot);
      table_.Remove(std::exchange(slot, kNone));
    }
  }
  if (slot == kNone) slot = table_.Add(owner_bodies, id);
  table_.SetBytes(slot, bytes);
  table_[slot].held = held;
  traffic_vehicle.slot = slot;
  return absl::OkStatus();
}

absl::Status Traffic::CheckUpdate(const BodyUpdate& update, const OwnerBodies* own) {
  const auto within = [](size_t index, const absl::Status& status) {
    return Within(fmt::format("bodies[{}]", index), status);
  };
  updated_ids_.clear();
  for (const PlacedBody& placed : update.bodies) {
    CopyBody(placed.body, checked_);
    absl::Status status = Normalize(checked_);
    if (status.ok())
      status =
          CheckRange("the speed of velocity_mps", Length(placed.velocity_mps), 0, kMaxSpeedMps);
    if (!status.ok()) return within(updated_ids_.size(), status);
    updated_ids_.emplace_back(placed.body.id, updated_ids_.size());
  }
  for (const BodyId id : update.removed) updated_ids_.emplace_back(id, updated_ids_.size());
  std::ranges::sort(updated_ids_);

  size_t count = table_.size();
  size_t bytes = table_.bytes();
  absl::Status taken;
  for (size_t i = 0; i < updated_ids_.size(); ++i) {
    const auto [id, index] = updated_ids_[i];
    const bool is_placed = index < update.bodies.size();
    if (i > 0 && updated_ids_[i - 1].first == id) {
      if (!is_placed) continue;
      return within(index, Invalid("its id is {}, as an earlier body's is", Number(id)));
    }
    if (const std::uint32_t slot = table_.SlotOf(id);
        slot != kNone && table_.OwnerOf(slot) == own) {
      --count;
      bytes -= table_.BytesOf(slot);
    } else if (slot != kNone && is_placed && taken.ok()) {
      taken = Taken(slot);
    }
    if (!is_placed) continue;
    ++count;
    bytes += TrafficBody::BytesOf(update.bodies[index].body.colliders.size());
  }
  RETURN_IF_ERROR(taken);
  return count > update.max_bodies ? TooMany(update.max_bodies) : CheckTrafficBytes(bytes);
}

absl::StatusOr<size_t> Traffic::Update(const BodyUpdate& update) {
  const absl::MutexLock lock(&mutex_);
  auto lease = leases_.find(update.owner);
  const OwnerBodies* const own = lease != leases_.end() ? &*lease->second.owner_bodies : nullptr;
  RETURN_IF_ERROR(CheckUpdate(update, own));
  if (own == nullptr)
    lease = leases_.emplace(update.owner, Lease{bodies_by_owner_.emplace(bodies_by_owner_.end())})
                .first;
  OwnerBodies& owner_bodies = *lease->second.owner_bodies;
  for (const BodyId id : update.removed) Remove(owner_bodies, id);
  for (const PlacedBody& placed : update.bodies) {
    std::uint32_t slot = table_.SlotOf(placed.body.id);
    if (slot == kNone) slot = table_.Add(owner_bodies, placed.body.id);
    table_.SetBytes(slot, TrafficBody::BytesOf(placed.body.colliders.size()));
    table_.Unlink(slot);
    TrafficBody& body = table_[slot];
    CopyBody(placed.body, body.body);
    Normalize(body.body).IgnoreError();
    body.given_velocity_mps = placed.velocity_mps;
    body.obstacle = placed.obstacle;
    owner_bodies.unsettled = unsettled_ = true;
    bodies_ = nullptr;
  }
  lease->second.expires_s = update.expires_s;
  next_expiry_s_ = std::min(next_expiry_s_, update.expires_s);
  const size_t kept = owner_bodies.slots.size();
  if (kept == 0) {
    bodies_by_owner_.erase(lease->second.owner_bodies);
    leases_.erase(lease);
  }
  return kept;
}

// Placed bodies are in world space, and the track's pose is known only in a step.
void Traffic::Settle(const Pose& track_pose) {
  const bool has_moved = std::exchange(settled_for_, track_pose) != track_pose;
  if (!std::exchange(unsettled_, false) && !has_moved) return;
  for (OwnerBodies& owner_bodies : bodies_by_owner_) {
    if (owner_bodies.is_stream || (!std::exchange(owner_bodies.unsettled, false) && !has_moved))
      continue;
    for (const std::uint32_t slot : owner_bodies.slots) {
      if (!table_[slot].obstacle) continue;
      table_[slot].Settle(track_pose);
      if (table_.Index(slot)) table_.Link(slot);
    }
  }
}

void Traffic::Expire(double now_s) {
  const absl::MutexLock lock(&mutex_);
  now_s_ = now_s;
  if (std::abs(now_s - silence_noted_s_) >= kSilentAfterS / 8) NoteSilence();
  if (now_s < next_expiry_s_) return;
  next_expiry_s_ = kInfinity;
  for (auto lease = leases_.begin(); lease != leases_.end();) {
    if (now_s < lease->second.expires_s) {
      next_expiry_s_ = std::min(next_expiry_s_, (lease++)->second.expires_s);
    } else {
      Empty(*lease->second.owner_bodies);
      bodies_by_owner_.erase(lease->second.owner_bodies);
      lease = leases_.erase(lease);
    }
  }
}

void Traffic::NoteSilence() {
  silence_noted_s_ = now_s_;
  for (OwnerBodies& owner_bodies : bodies_by_owner_) {
    const double silent_s = now_s_ - owner_bodies.stepped_s;
    if (!owner_bodies.is_stream ||
        (silent_s < kSilentAfterS && owner_bodies.reported == owner_bodies.slots.size()))
      continue;
    if (silent_s >= kStreamLifetimeS) Empty(owner_bodies);
    for (const std::uint32_t slot : owner_bodies.slots) {
      TrafficBody& body = table_[slot];
      if (!body.silent && now_s_ - body.reported_s >= kSilentAfterS) body.FallSilent();
    }
  }
}

absl::Status Traffic::Hold(std::span<const BodyId> ids, bool held) {
  const absl::MutexLock lock(&mutex_);
  for (const BodyId id : ids) {
    if (const TrafficBody* traffic_body = table_.Find(id);
        traffic_body == nullptr || !traffic_body->is_vehicle) {
      return Error(reason::kUnknownBody,
                   "there is no car or train {}; list the bodies for current ids", Number(id));
    }
  }
  for (const BodyId id : ids) table_.Find(id)->held = held;
  return absl::OkStatus();
}

bool Traffic::IsHeld(BodyId id, bool if_gone) const {
  const absl::MutexLock lock(&mutex_);
  const TrafficBody* traffic_body = table_.Find(id);
  return traffic_body != nullptr ? traffic_body->held : if_gone;
}

SavedTraffic Traffic::Save() const {
  const absl::MutexLock lock(&mutex_);
  SavedTraffic saved{.last_seniority = step_.last_seniority};
  saved.placed.reserve(leases_.size());
  for (const auto& [owner, lease] : leases_) {
    BodyUpdate update{.owner = owner, .expires_s = lease.expires_s};
    update.bodies.reserve(lease.owner_bodies->slots.size());
    for (const std::uint32_t slot : lease.owner_bodies->slots) {
      const TrafficBody& placed = table_[slot];
      update.bodies.push_back({placed.body, placed.obstacle, placed.given_velocity_mps});
    }
    saved.placed.push_back(std::move(update));
  }
  return saved;
}

void Traffic::Restore(SavedTraffic saved) {
  {
    const absl::MutexLock lock(&mutex_);
    for (const auto& [owner, lease] : leases_) {
      Empty(*lease.owner_bodies);
      bodies_by_owner_.erase(lease.owner_bodies);
    }
    leases_.clear();
    step_.last_seniority = saved.last_seniority;
  }
  for (BodyUpdate& update : saved.placed) {
    update.max_bodies = SIZE_MAX;
    Update(update).IgnoreError();
  }
}

bool Traffic::empty() const {
  const absl::MutexLock lock(&mutex_);
  return table_.size() == 0;
}

std::shared_ptr<const BodySet> Traffic::Bodies() {
  const absl::MutexLock lock(&mutex_);
  if (bodies_ != nullptr) return bodies_;
  std::vector<Body> bodies;
  bodies.reserve(table_.size());
  for (const OwnerBodies& owner_bodies : bodies_by_owner_) {
    for (const std::uint32_t slot : owner_bodies.slots) {
      if (!table_[slot].present) continue;
      if (Body body = table_[slot].AsBody(); !body.colliders.empty())
        bodies.push_back(std::move(body));
    }
  }
  bodies_ = std::make_shared<BodySet>(std::move(bodies));
  return bodies_;
}

void Traffic::List(BodyId after, absl::FunctionRef<bool(const TrafficBody&)> visit) const {
  const absl::MutexLock lock(&mutex_);
  std::vector<std::pair<BodyId, const TrafficBody*>> listed;
  for (const OwnerBodies& owner_bodies : bodies_by_owner_) {
    for (const std::uint32_t slot : owner_bodies.slots) {
      const TrafficBody& body = table_[slot];
      if (body.present && body.id > after) listed.emplace_back(body.id, &body);
    }
  }
  std::ranges::sort(listed);
  for (const auto& [id, body] : listed) {
    if (!visit(*body)) return;
  }
}

}  // namespace trackd
