// Who owns which body. traffic_step.cc has the vehicles' part.
#include "core/traffic/avoidance/traffic.h"

#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

absl::Status Taken(BodyId id) {
  return Error(reason::kBodyTaken, "body {} has another owner; choose an id that is free",
               Number(id));
}

absl::Status TooMany(size_t max_bodies) {
  return Error(reason::kLimitExceeded,
               "a session has {} bodies at most; remove some, or raise the server's --max-batch",
               max_bodies);
}

absl::Status Check(PlacedBody& placed, absl::flat_hash_set<BodyId>& ids) {
  RETURN_IF_ERROR(Normalize(placed.body));
  RETURN_IF_ERROR(
      CheckRange("the speed of velocity_mps", Length(placed.velocity_mps), 0, kMaxSpeedMps));
  if (ids.insert(placed.body.id).second) return absl::OkStatus();
  return Invalid("its id is {}, as an earlier body's is", Number(placed.body.id));
}

}  // namespace

absl::Status CheckTrafficBytes(size_t bytes) {
  if (bytes <= kMaxTrafficBytes) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "the session's bodies would take over {} MB, which is the most; use fewer bodies or "
               "colliders, or lower speeds",
               kMaxTrafficBytes >> 20);
}

Traffic::Owner::Owner(std::shared_ptr<Traffic> traffic, size_t max_bodies)
    : traffic_(std::move(traffic)), max_bodies_(max_bodies) {
  const absl::MutexLock lock(&traffic_->mutex_);
  owner_bodies_ = traffic_->bodies_by_owner_.emplace(traffic_->bodies_by_owner_.end());
}

Traffic::Owner::~Owner() {
  const absl::MutexLock lock(&traffic_->mutex_);
  traffic_->RemoveOwner(owner_bodies_);
}

void Traffic::Owner::Step(const Pose& track_pose, std::span<TrafficVehicle> traffic_vehicles) {
  const absl::MutexLock lock(&traffic_->mutex_);
  for (TrafficVehicle& traffic_vehicle : traffic_vehicles)
    traffic_vehicle.status = traffic_->Admit(*owner_bodies_, traffic_vehicle, max_bodies_);
  traffic_->Resolve(*owner_bodies_, track_pose, traffic_vehicles);
}

void Traffic::Owner::Remove(std::span<const BodyId> ids) {
  if (ids.empty()) return;
  const absl::MutexLock lock(&traffic_->mutex_);
  for (const BodyId id : ids) traffic_->Remove(*owner_bodies_, id);
}

TrafficBody* Traffic::Find(BodyId id) const {
  const auto location = locations_.find(id);
  return location != locations_.end() ? &(*location->second.owner_bodies)[location->second.index]
                                      : nullptr;
}

void Traffic::Put(OwnerBodies& owner_bodies, TrafficBody traffic_body) {
  const BodyLocation last{&owner_bodies,
                          static_cast<std::uint32_t>(owner_bodies.traffic_bodies().size())};
  BodyLocation& location = locations_.try_emplace(traffic_body.body.id, last).first->second;
  bytes_ -= std::exchange(location.bytes, traffic_body.MemoryBytes());
  bytes_ += location.bytes;
  owner_bodies.Put(location.index, std::move(traffic_body));
  bodies_ = nullptr;
}

void Traffic::Remove(const OwnerBodies& owner_bodies, BodyId id) {
  const auto found = locations_.find(id);
  if (found == locations_.end() || found->second.owner_bodies != &owner_bodies) return;
  const BodyLocation location = found->second;
  bytes_ -= location.bytes;
  locations_.at(owner_bodies.traffic_bodies().back().body.id).index = location.index;
  locations_.erase(found);
  location.owner_bodies->Remove(location.index);
  bodies_ = nullptr;
}

void Traffic::RemoveOwner(std::list<OwnerBodies>::iterator owner_bodies) {
  for (const TrafficBody& traffic_body : owner_bodies->traffic_bodies())
    bytes_ -= locations_.extract(traffic_body.body.id).mapped().bytes;
  bodies_by_owner_.erase(owner_bodies);
  bodies_ = nullptr;
}

absl::Status Traffic::Admit(OwnerBodies& owner_bodies, TrafficVehicle& traffic_vehicle,
                            size_t max_bodies) {
  const BodyId id = traffic_vehicle.id();
  const auto location = locations_.find(id);
  const size_t replaced_bytes = location != locations_.end() ? location->second.bytes : 0;
  RETURN_IF_ERROR(
      CheckTrafficBytes(bytes_ - replaced_bytes + traffic_vehicle.traffic_body.MemoryBytes()));
  if (location == locations_.end()) {
    if (locations_.size() >= max_bodies) return TooMany(max_bodies);
  } else {
    const TrafficBody& before = *Find(id);
    const bool is_own = location->second.owner_bodies == &owner_bodies;
    // A lost stream may linger for a while, and its vehicles must not be in their own way.
    if (!is_own && !(traffic_vehicle.resumes && before.is_vehicle)) return Taken(id);
    traffic_vehicle.traffic_body.held = before.held;
    if (!is_own) Remove(*location->second.owner_bodies, id);
  }
  last_seniority_ = std::max(last_seniority_, traffic_vehicle.traffic_body.seniority);
  Put(owner_bodies, std::move(traffic_vehicle.traffic_body));
  return absl::OkStatus();
}

absl::StatusOr<size_t> Traffic::Update(BodyUpdate update) {
  absl::flat_hash_set<BodyId> ids;
  for (size_t i = 0; i < update.bodies.size(); ++i) {
    if (const absl::Status status = Check(update.bodies[i], ids); !status.ok())
      return Within(fmt::format("bodies[{}]", i), status);
  }
  const absl::MutexLock lock(&mutex_);
  auto lease = leases_.find(update.owner);
  const OwnerBodies* const own = lease != leases_.end() ? &*lease->second.owner_bodies : nullptr;
  size_t count = locations_.size();
  size_t bytes = bytes_;
  for (const PlacedBody& placed : update.bodies) {
    const auto location = locations_.find(placed.body.id);
    if (location != locations_.end() && location->second.owner_bodies != own)
      return Taken(placed.body.id);
    count += location == locations_.end() ? 1 : 0;
    bytes += TrafficBody::BytesOf(placed.body) -
             (location == locations_.end() ? 0 : location->second.bytes);
  }
  for (const BodyId id : update.removed) {
    const auto location = locations_.find(id);
    if (location == locations_.end() || location->second.owner_bodies != own ||
        !ids.insert(id).second)
      continue;
    --count;
    bytes -= location->second.bytes;
  }
  if (count > update.max_bodies) return TooMany(update.max_bodies);
  RETURN_IF_ERROR(CheckTrafficBytes(bytes));

  if (own == nullptr)
    lease = leases_.emplace(update.owner, Lease{bodies_by_owner_.emplace(bodies_by_owner_.end())})
                .first;
  OwnerBodies& owner_bodies = *lease->second.owner_bodies;
  for (const BodyId id : update.removed) Remove(owner_bodies, id);
  for (PlacedBody& placed : update.bodies) {
    Put(owner_bodies, {.body = std::move(placed.body),
                       .velocity_mps = placed.velocity_mps,
                       .obstacle = placed.obstacle});
  }
  lease->second.expires_s = update.expires_s;
  next_expiry_s_ = std::min(next_expiry_s_, update.expires_s);
  const size_t kept = owner_bodies.traffic_bodies().size();
  if (kept == 0) {
    RemoveOwner(lease->second.owner_bodies);
    leases_.erase(lease);
  }
  return kept;
}

void Traffic::Expire(double now_s) {
  const absl::MutexLock lock(&mutex_);
  if (now_s < next_expiry_s_) return;
  next_expiry_s_ = kInfinity;
  for (auto lease = leases_.begin(); lease != leases_.end();) {
    if (now_s < lease->second.expires_s) {
      next_expiry_s_ = std::min(next_expiry_s_, (lease++)->second.expires_s);
    } else {
      RemoveOwner(lease->second.owner_bodies);
      lease = leases_.erase(lease);
    }
  }
}

absl::Status Traffic::Hold(std::span<const BodyId> ids, bool held) {
  const absl::MutexLock lock(&mutex_);
  for (const BodyId id : ids) {
    if (const TrafficBody* traffic_body = Find(id);
        traffic_body == nullptr || !traffic_body->is_vehicle) {
      return Error(reason::kUnknownBody,
                   "there is no car or train {}; list the bodies for current ids", Number(id));
    }
  }
  for (const BodyId id : ids) Find(id)->held = held;
  return absl::OkStatus();
}

bool Traffic::IsHeld(BodyId id) const {
  const absl::MutexLock lock(&mutex_);
  const TrafficBody* traffic_body = Find(id);
  return traffic_body != nullptr && traffic_body->held;
}

SavedTraffic Traffic::Save() const {
  const absl::MutexLock lock(&mutex_);
  SavedTraffic saved{.last_seniority = last_seniority_};
  saved.placed.reserve(leases_.size());
  for (const auto& [owner, lease] : leases_) {
    BodyUpdate update{.owner = owner, .expires_s = lease.expires_s};
    for (const TrafficBody& placed : lease.owner_bodies->traffic_bodies())
      update.bodies.push_back({placed.body, placed.obstacle, placed.velocity_mps});
    saved.placed.push_back(std::move(update));
  }
  return saved;
}

void Traffic::Restore(SavedTraffic saved) {
  {
    const absl::MutexLock lock(&mutex_);
    for (const auto& [owner, lease] : leases_) RemoveOwner(lease.owner_bodies);
    leases_.clear();
    last_seniority_ = saved.last_seniority;
  }
  for (BodyUpdate& update : saved.placed) {
    update.max_bodies = SIZE_MAX;
    Update(std::move(update)).IgnoreError();
  }
}

bool Traffic::empty() const {
  const absl::MutexLock lock(&mutex_);
  return locations_.empty();
}

std::shared_ptr<const BodySet> Traffic::Bodies() {
  const absl::MutexLock lock(&mutex_);
  if (bodies_ != nullptr) return bodies_;
  std::vector<Body> bodies;
  bodies.reserve(locations_.size());
  for (const OwnerBodies& owner_bodies : bodies_by_owner_) {
    for (const TrafficBody& traffic_body : owner_bodies.traffic_bodies()) {
      if (traffic_body.present && !traffic_body.body.colliders.empty())
        bodies.push_back(traffic_body.body);
    }
  }
  bodies_ = std::make_shared<BodySet>(std::move(bodies));
  return bodies_;
}

void Traffic::List(BodyId after, absl::FunctionRef<bool(const TrafficBody&)> visit) const {
  const absl::MutexLock lock(&mutex_);
  std::vector<BodyId> ids;
  for (const auto& [id, location] : locations_) {
    if (id > after) ids.push_back(id);
  }
  std::ranges::sort(ids);
  for (const BodyId id : ids) {
    if (const TrafficBody& traffic_body = *Find(id); traffic_body.present && !visit(traffic_body))
      return;
  }
}

}  // namespace trackd
