// Who owns which body. traffic_step.cc has the vehicles' part.
#include "core/traffic/traffic.h"

#include "absl/container/flat_hash_set.h"
#include "core/errors/errors.h"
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
  pack_ = traffic_->packs_.emplace(traffic_->packs_.end());
}

Traffic::Owner::~Owner() {
  const absl::MutexLock lock(&traffic_->mutex_);
  traffic_->Disband(pack_);
}

void Traffic::Owner::Step(const Pose& track_pose, std::span<Motorist> motorists) {
  const absl::MutexLock lock(&traffic_->mutex_);
  for (Motorist& motorist : motorists)
    motorist.status = traffic_->Admit(*pack_, motorist, max_bodies_);
  traffic_->Resolve(*pack_, track_pose, motorists);
}

void Traffic::Owner::Remove(std::span<const BodyId> ids) {
  if (ids.empty()) return;
  const absl::MutexLock lock(&traffic_->mutex_);
  for (const BodyId id : ids) traffic_->Remove(*pack_, id);
}

Mover* Traffic::Find(BodyId id) const {
  const auto seat = seats_.find(id);
  return seat != seats_.end() ? &(*seat->second.pack)[seat->second.index] : nullptr;
}

void Traffic::Put(Pack& pack, Mover mover) {
  const Seat last{&pack, static_cast<std::uint32_t>(pack.movers().size())};
  Seat& seat = seats_.try_emplace(mover.body.id, last).first->second;
  bytes_ -= std::exchange(seat.bytes, mover.MemoryBytes());
  bytes_ += seat.bytes;
  pack.Put(seat.index, std::move(mover));
  bodies_ = nullptr;
}

void Traffic::Remove(const Pack& pack, BodyId id) {
  const auto found = seats_.find(id);
  if (found == seats_.end() || found->second.pack != &pack) return;
  const Seat seat = found->second;
  bytes_ -= seat.bytes;
  seats_.at(pack.movers().back().body.id).index = seat.index;
  seats_.erase(found);
  seat.pack->Remove(seat.index);
  bodies_ = nullptr;
}

void Traffic::Disband(std::list<Pack>::iterator pack) {
  for (const Mover& mover : pack->movers()) bytes_ -= seats_.extract(mover.body.id).mapped().bytes;
  packs_.erase(pack);
  bodies_ = nullptr;
}

absl::Status Traffic::Admit(Pack& pack, Motorist& motorist, size_t max_bodies) {
  const BodyId id = motorist.id();
  const auto seat = seats_.find(id);
  const size_t replaced_bytes = seat != seats_.end() ? seat->second.bytes : 0;
  RETURN_IF_ERROR(CheckTrafficBytes(bytes_ - replaced_bytes + motorist.mover.MemoryBytes()));
  if (seat == seats_.end()) {
    if (seats_.size() >= max_bodies) return TooMany(max_bodies);
  } else {
    const Mover& before = *Find(id);
    const bool is_own = seat->second.pack == &pack;
    // A lost stream may linger for a while, and its vehicles must not be in their own way.
    if (!is_own && !(motorist.resumes && before.is_vehicle)) return Taken(id);
    motorist.mover.held = before.held;
    if (!is_own) Remove(*seat->second.pack, id);
  }
  last_seniority_ = std::max(last_seniority_, motorist.mover.seniority);
  Put(pack, std::move(motorist.mover));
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
  const Pack* const own = lease != leases_.end() ? &*lease->second.pack : nullptr;
  size_t count = seats_.size();
  size_t bytes = bytes_;
  for (const PlacedBody& placed : update.bodies) {
    const auto seat = seats_.find(placed.body.id);
    if (seat != seats_.end() && seat->second.pack != own) return Taken(placed.body.id);
    count += seat == seats_.end() ? 1 : 0;
    bytes += Mover::BytesOf(placed.body) - (seat == seats_.end() ? 0 : seat->second.bytes);
  }
  for (const BodyId id : update.removed) {
    const auto seat = seats_.find(id);
    if (seat == seats_.end() || seat->second.pack != own || !ids.insert(id).second) continue;
    --count;
    bytes -= seat->second.bytes;
  }
  if (count > update.max_bodies) return TooMany(update.max_bodies);
  RETURN_IF_ERROR(CheckTrafficBytes(bytes));

  if (own == nullptr)
    lease = leases_.emplace(update.owner, Lease{packs_.emplace(packs_.end())}).first;
  Pack& pack = *lease->second.pack;
  for (const BodyId id : update.removed) Remove(pack, id);
  for (PlacedBody& placed : update.bodies) {
    Put(pack, {.body = std::move(placed.body),
               .velocity_mps = placed.velocity_mps,
               .obstacle = placed.obstacle});
  }
  lease->second.expires_s = update.expires_s;
  next_expiry_s_ = std::min(next_expiry_s_, update.expires_s);
  const size_t kept = pack.movers().size();
  if (kept == 0) {
    Disband(lease->second.pack);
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
      Disband(lease->second.pack);
      lease = leases_.erase(lease);
    }
  }
}

absl::Status Traffic::Hold(std::span<const BodyId> ids, bool held) {
  const absl::MutexLock lock(&mutex_);
  for (const BodyId id : ids) {
    if (const Mover* mover = Find(id); mover == nullptr || !mover->is_vehicle) {
      return Error(reason::kUnknownBody,
                   "there is no car or train {}; list the bodies for current ids", Number(id));
    }
  }
  for (const BodyId id : ids) Find(id)->held = held;
  return absl::OkStatus();
}

bool Traffic::empty() const {
  const absl::MutexLock lock(&mutex_);
  return seats_.empty();
}

std::shared_ptr<const BodySet> Traffic::Bodies() {
  const absl::MutexLock lock(&mutex_);
  if (bodies_ != nullptr) return bodies_;
  std::vector<Body> bodies;
  bodies.reserve(seats_.size());
  for (const Pack& pack : packs_) {
    for (const Mover& mover : pack.movers()) {
      if (mover.present && !mover.body.colliders.empty()) bodies.push_back(mover.body);
    }
  }
  bodies_ = std::make_shared<BodySet>(std::move(bodies));
  return bodies_;
}

void Traffic::List(BodyId after, absl::FunctionRef<bool(const Mover&)> visit) const {
  const absl::MutexLock lock(&mutex_);
  std::vector<BodyId> ids;
  for (const auto& [id, seat] : seats_) {
    if (id > after) ids.push_back(id);
  }
  std::ranges::sort(ids);
  for (const BodyId id : ids) {
    if (const Mover& mover = *Find(id); mover.present && !visit(mover)) return;
  }
}

}  // namespace trackd
