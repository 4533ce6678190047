#include "core/road/speed/envelope_cache.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <tuple>

#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"
#include "core/base/interruption.h"

namespace trackd {
namespace {

// Edits may come faster than queries. A profile or a band of skills is dropped after this many go
// by without one. A patch is cheap enough to keep it for longer.
constexpr int kMaxIdleBuilds = 16;
constexpr int kMaxIdlePatches = 1024;

// A request that builds less than this does not wait for a turn.
constexpr size_t kSmallBuildBytes = 2 << 20;

// Beside the bits of a SkillSet: the envelope was asked for, at any skill.
constexpr int kAnySkill = kSkillBands;

Capacity& BuildTurns() {
  static auto* const turns = new Capacity(2);
  return *turns;
}

size_t EstimateFor(const Road& road, const Profile& profile, SkillSet skills) {
  return SharedEnvelope::EstimateBytes(road, profile.vehicle, profile.line, skills);
}

// The most that patching an envelope for these slots can add to it.
size_t EstimateGrowth(const Road& road, const Profile& profile, SkillSet skills,
                      std::span<const Slot> changed) {
  size_t bytes = 0;
  for (const Slot slot : changed) {
    road.ForEachStepAt(slot, [&](StepIndex step) {
      bytes += SpeedTable::EstimateStepBytes(road, profile.vehicle, profile.line, step,
                                             SharedEnvelope::BytesInPiece(skills));
    });
  }
  return bytes;
}

bool AreAlikeButForSkill(const Vehicle& a, const Vehicle& b) {
  if (a.skill == b.skill) return a == b;
  Vehicle other = b;
  other.skill = a.skill;
  return a == other;
}

void BuildBands(const RouteView& route_view, const SharedEnvelope& envelope, SkillSet skills) {
  const SkillSet missing = skills.Without(envelope.skills());
  for (int band = 0; band < kSkillBands; ++band) {
    if (!missing.Has(band)) continue;
    CheckInterruption();
    envelope.Band(route_view, band);
  }
}

// The profiles of a request that share an envelope.
struct ProfileGroup {
  const Profile* first;
  SkillSet skills;
};

std::vector<ProfileGroup> GroupProfiles(std::span<const Profile> profiles) {
  std::vector<ProfileGroup> groups;
  std::unordered_multimap<size_t, size_t> by_hash;
  for (const Profile& profile : profiles) {
    const size_t hash = EnvelopeHash(profile);
    auto [found, end] = by_hash.equal_range(hash);
    while (found != end && !SharesEnvelope(*groups[found->second].first, profile)) ++found;
    if (found == end) {
      found = by_hash.emplace(hash, groups.size());
      groups.push_back({&profile, {}});
    }
    groups[found->second].skills = groups[found->second].skills.With(profile.skills());
  }
  return groups;
}

}  // namespace

bool SharesEnvelope(const Profile& a, const Profile& b) {
  return a.line == b.line && a.route == b.route && AreAlikeButForSkill(a.vehicle, b.vehicle);
}

size_t EnvelopeHash(const Profile& profile) {
  std::uint64_t hash = 4 * profile.line + (profile.route.reversed ? 2 : 0) +
                       (profile.route.ignores_switches ? 1 : 0);
  const auto add = [&](std::uint64_t bits) {
    hash = (std::rotl(hash, 23) ^ bits) * 0x9e3779b97f4a7c15;
  };
  for (const VehicleField& field : kVehicleFields) {
    // Adding zero turns minus zero into the zero that it equals.
    if (field.value != &Vehicle::skill)
      add(std::bit_cast<std::uint64_t>(profile.vehicle.*field.value + 0.0));
  }
  for (const PathId branch : profile.route.branches) add(Number(branch));
  return hash ^ (hash >> 32);
}

struct EnvelopeCache::Entry : CachedEnvelope {
  Entry(const Profile& asked, std::shared_ptr<const EnvelopeLease> kept_lease)
      : profile{asked.vehicle, asked.line, asked.route} {
    static std::atomic<std::uint64_t> serials = 0;
    profile.vehicle.skill = 1;
    serial = ++serials;
    lease = kept_lease != nullptr ? std::move(kept_lease)
                                  : std::make_shared<EnvelopeLease>(std::make_shared<char>());
  }

  bool IsLeased() const { return lease->use_count() > 1; }
  size_t Bytes() const {
    return std::max<size_t>(reserved_bytes, built ? envelope->MemoryBytes() : 0);
  }

  void NoteUse(SkillSet skills, std::uint64_t now) {
    const std::uint32_t bits = skills.bands | 1U << kAnySkill;
    if ((asked_for.load(std::memory_order_relaxed) & bits) != bits)
      asked_for.fetch_or(bits, std::memory_order_relaxed);
    if (used_at.load(std::memory_order_relaxed) != now)
      used_at.store(now, std::memory_order_relaxed);
  }

  Profile profile;  // At full skill.
  std::once_flag once;
  std::atomic<bool> built = false;  // Only then may `envelope` be read.
  std::atomic<size_t> reserved_bytes = 0;
  std::atomic<std::uint64_t> used_at = 0;
  std::atomic<std::uint32_t> asked_for = 0;  // On this road.

  // For each bit of that, how many roads in a row have inherited it unused.
  std::array<int, kAnySkill + 1> idle_roads{};
};

const std::shared_ptr<EnvelopeCache::Entry>* EnvelopeCache::Lookup(const Profile& profile) const {
  const size_t hash = EnvelopeHash(profile);
  for (auto [found, end] = entries_.equal_range(hash); found != end; ++found) {
    if (SharesEnvelope(found->second->profile, profile)) return &found->second;
  }
  return nullptr;
}

std::shared_ptr<const CachedEnvelope> EnvelopeCache::Find(const Profile& profile) const {
  const SkillSet skills = profile.skills();
  const absl::ReaderMutexLock lock(&mutex_);
  const std::shared_ptr<Entry>* const found = Lookup(profile);
  if (found == nullptr || !(*found)->built) return nullptr;
  Entry& entry = **found;
  if (skills.Without(entry.envelope->skills()) != SkillSet()) return nullptr;
  entry.NoteUse(skills, clock_.load(std::memory_order_relaxed));
  return *found;
}

absl::StatusOr<size_t> EnvelopeCache::CheckRoom(const Road& road,
                                                std::span<const Profile> profiles) const {
  const std::uint64_t now = ++clock_;
  const std::vector<ProfileGroup> groups = GroupProfiles(profiles);
  absl::flat_hash_set<const Entry*> own;
  size_t all_bytes = 0;
  size_t new_bytes = 0;
  size_t leased_bytes = 0;  // Beyond those.
  for (const auto& [profile, skills] : groups) {
    CheckInterruption();
    std::shared_ptr<Entry> entry;
    if (const absl::ReaderMutexLock lock(&mutex_); const auto* found = Lookup(*profile))
      entry = *found;
    const SharedEnvelope* kept = entry != nullptr && entry->built ? entry->envelope.get() : nullptr;
    const size_t bytes =
        kept != nullptr ? kept->BytesWith(skills) : EstimateFor(road, *profile, skills);
    if (bytes > Envelope::kBudgetBytes && kept == nullptr)
      RETURN_IF_ERROR(Envelope::CheckBudget(profile->vehicle, EstimateFor(road, *profile, {})));
    all_bytes += bytes;
    new_bytes += bytes;
    own.insert(entry.get());
    if (kept != nullptr) {
      entry->NoteUse(skills, now);
      new_bytes -= kept->BytesWith({skills.bands & kept->skills().bands});
      if (entry->IsLeased()) leased_bytes += kept->BytesWith(skills.With(kept->skills())) - bytes;
    }
    if (all_bytes <= Envelope::kBudgetBytes) continue;
    return Error(reason::kLimitExceeded,
                 "the speed envelopes of the {} drivers would take over {} MB on this track, which "
                 "is the most; the first {} fit, so use fewer vehicles, lines or routes, or a "
                 "narrower range of skills",
                 profiles.size(), Envelope::kBudgetBytes >> 20, profile - profiles.data());
  }
  size_t leased = 0;
  const absl::ReaderMutexLock lock(&mutex_);
  for (const auto& [hash, entry] : entries_) {
    if (!entry->IsLeased() || own.contains(entry.get())) continue;
    ++leased;
    leased_bytes += entry->Bytes();
  }
  if (new_bytes == 0 ||
      (all_bytes + leased_bytes <= Envelope::kBudgetBytes && groups.size() + leased <= kCapacity))
    return new_bytes;
  return Error(
      reason::kLimitExceeded,
      "this needs {} speed envelopes of {} MB in all, and open streams are using {} others "
      "of {} MB; the most is {} of {} MB, so use fewer vehicles, lines or routes at once",
      groups.size(), (all_bytes >> 20) + 1, leased, leased_bytes >> 20, kCapacity,
      Envelope::kBudgetBytes >> 20);
}

absl::StatusOr<Capacity::Share> EnvelopeCache::Admit(const Road& road,
                                                     std::span<const Profile> profiles) const {
  ASSIGN_OR_RETURN(const size_t new_bytes, CheckRoom(road, profiles));
  if (new_bytes < kSmallBuildBytes) return Capacity::Share();
  Capacity::Share turn = BuildTurns().Take();
  // Others may have taken the room while this one waited.
  RETURN_IF_ERROR(CheckRoom(road, profiles).status());
  return turn;
}

EnvelopeCache::Entries EnvelopeCache::ByPriority() const {
  // Leases come and go meanwhile, so each is read once.
  std::vector<std::pair<std::tuple<bool, std::uint64_t, std::uint64_t>, std::shared_ptr<Entry>>>
      ranked;
  ranked.reserve(entries_.size());
  for (const auto& [hash, entry] : entries_)
    ranked.emplace_back(std::tuple(entry->IsLeased(), entry->used_at.load(), entry->serial), entry);
  std::ranges::sort(ranked, [](const auto& a, const auto& b) { return a.first > b.first; });
  Entries entries;
  entries.reserve(ranked.size());
  for (auto& [rank, entry] : ranked) entries.push_back(std::move(entry));
  return entries;
}

EnvelopeCache::Entries EnvelopeCache::Snapshot() const {
  const absl::ReaderMutexLock lock(&mutex_);
  return ByPriority();
}

std::shared_ptr<EnvelopeCache::Entry> EnvelopeCache::Reserve(const Road& road,
                                                             const Profile& profile) const {
  const SkillSet skills = profile.skills();
  size_t bytes = EstimateFor(road, profile, skills);
  Entries entries;  // Those that are dropped are freed outside the lock.
  const absl::MutexLock lock(&mutex_);
  const auto drop = [&](const Entry& entry) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    auto found = entries_.equal_range(EnvelopeHash(entry.profile)).first;
    while (found->second.get() != &entry) ++found;
    entries_.erase(found);
  };
  const std::shared_ptr<Entry>* const found = Lookup(profile);
  std::shared_ptr<Entry> entry = found != nullptr ? *found : nullptr;
  if (entry != nullptr && entry->built) {
    const size_t grown = entry->envelope->BytesWith(skills.With(entry->envelope->skills()));
    // It starts again without the skills of earlier requests, if there is no room for those too.
    if (grown > Envelope::kBudgetBytes && !entry->IsLeased()) {
      drop(*std::exchange(entry, nullptr));
    } else {
      bytes = grown;
    }
  }
  if (entry == nullptr) {
    entry = std::make_shared<Entry>(profile, nullptr);
    entries_.emplace(EnvelopeHash(profile), entry);
  }
  entry->reserved_bytes = bytes;
  entry->NoteUse(skills, ++clock_);
  size_t total = 0;
  for (const auto& [hash, kept] : entries_) total += kept->Bytes();
  const auto fits = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return total <= Envelope::kBudgetBytes && entries_.size() <= kCapacity;
  };
  if (!fits()) entries = ByPriority();
  for (auto oldest = entries.rbegin(); oldest != entries.rend() && !fits(); ++oldest) {
    if (*oldest == entry || (*oldest)->IsLeased()) continue;
    total -= std::min(total, (*oldest)->Bytes());
    drop(**oldest);
  }
  return entry;
}

std::shared_ptr<const CachedEnvelope> EnvelopeCache::Get(const RouteView& route_view,
                                                         const Profile& profile) const {
  if (std::shared_ptr<const CachedEnvelope> kept = Find(profile)) return kept;
  CheckInterruption();
  std::shared_ptr<Entry> entry = Reserve(route_view.road(), profile);
  std::call_once(entry->once, [&] {
    if (entry->built) return;
    const Uninterruptible kept_for_later_callers;
    entry->envelope =
        std::make_shared<SharedEnvelope>(route_view, entry->profile.vehicle, profile.line);
    entry->built = true;
  });
  BuildBands(route_view, *entry->envelope, profile.skills());
  entry->reserved_bytes = 0;
  return entry;
}

void EnvelopeCache::Prepare(const Road& road, const Profile& profile,
                            size_t& allowance_bytes) const {
  const absl::StatusOr<RouteView> route_view = RouteView::Along(road, profile.route);
  if (!route_view.ok() || Find(profile) != nullptr) return;
  const absl::StatusOr<size_t> bytes = CheckRoom(road, {&profile, 1});
  if (!bytes.ok() || *bytes > allowance_bytes) return;
  allowance_bytes -= *bytes;
  Get(*route_view, profile);
}

void EnvelopeCache::Convert(const Road& road, const Vehicle& was, const Vehicle& is,
                            size_t& allowance_bytes) const {
  for (const std::shared_ptr<Entry>& entry : Snapshot()) {
    CheckInterruption();
    const Profile& profile = entry->profile;
    if (entry->built && AreAlikeButForSkill(profile.vehicle, was) &&
        entry->Bytes() <= allowance_bytes)
      Prepare(road, {is, profile.line, profile.route, entry->envelope->skills()}, allowance_bytes);
  }
}

void EnvelopeCache::Inherit(const Road& road, const EnvelopeCache& earlier,
                            const LayoutChange* change, size_t& allowance_bytes) {
  clock_ = earlier.clock_ + 1;
  size_t total = 0;
  size_t unleased = 0;
  for (const std::shared_ptr<Entry>& entry : earlier.Snapshot()) {
    CheckInterruption();
    const Profile& profile = entry->profile;
    const absl::StatusOr<RouteView> route_view = RouteView::Along(road, profile.route);
    if (!route_view.ok() || (!entry->IsLeased() && ++unleased > kMostInherited)) continue;
    const bool built = entry->built;
    const bool patches = change != nullptr && built;
    const auto made = std::make_shared<Entry>(profile, entry->lease);
    const SkillSet asked_for{entry->asked_for};
    const SkillSet kept{(built ? entry->envelope->skills().bands : 0) | 1U << kAnySkill};
    SkillSet wanted;
    for (int bit = 0; bit <= kAnySkill; ++bit) {
      if (!kept.Has(bit)) continue;
      made->idle_roads[bit] = asked_for.Has(bit) ? 0 : entry->idle_roads[bit] + 1;
      if (made->idle_roads[bit] < (patches ? kMaxIdlePatches : kMaxIdleBuilds))
        wanted.bands |= 1U << bit;
    }
    if (!wanted.Has(kAnySkill)) continue;
    wanted = wanted.Without({1U << kAnySkill});
    const size_t bytes = patches ? entry->envelope->BytesWith(wanted) +
                                       EstimateGrowth(road, profile, wanted, change->changed)
                                 : EstimateFor(road, profile, wanted);
    if (total + bytes > Envelope::kBudgetBytes || (!patches && bytes > allowance_bytes)) continue;
    if (!patches) {
      allowance_bytes -= bytes;
      made->envelope = std::make_shared<SharedEnvelope>(*route_view, profile.vehicle, profile.line);
      BuildBands(*route_view, *made->envelope, wanted);
    } else if (change->changed.empty() && !change->renumbered) {
      made->envelope = entry->envelope;
    } else {
      made->envelope =
          std::make_shared<SharedEnvelope>(*route_view, *entry->envelope, *change, wanted);
    }
    made->built = true;
    made->used_at = entry->used_at.load();
    total += made->Bytes();
    const absl::MutexLock lock(&mutex_);
    entries_.emplace(EnvelopeHash(profile), made);
  }
}

}  // namespace trackd
