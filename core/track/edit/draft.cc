#include "core/track/edit/draft.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/track/model/zone_rules.h"

namespace trackd {
namespace {

template <typename Id, typename TempIds>
absl::StatusOr<Id> Resolve(const Ref<Id>& ref, const TempIds& temp_ids, std::string_view kind) {
  if (const Id* id = std::get_if<Id>(&ref)) return *id;
  const auto& name = std::get<std::string>(ref);
  const auto found = temp_ids.find(name);
  if (found != temp_ids.end() && std::holds_alternative<Id>(found->second)) {
    return std::get<Id>(found->second);
  }
  return Invalid("temp_id {} names no {} that an earlier edit of this batch created", Quote(name),
                 kind);
}

absl::Status IdsUsedUp() {
  return Error(reason::kLimitExceeded, "this session has used up its ids, which end at {}",
               kIdLimit - 1);
}

absl::Status TooManyAttributes(size_t bytes, const TrackLimits& limits) {
  constexpr size_t kMegabyte = 1 << 20;
  return Error(reason::kLimitExceeded,
               "the track's attributes would take {} MB, and this server's --max-attributes-mb is "
               "{}; give fewer or shorter ones, or give them to fewer interfaces",
               (bytes + kMegabyte - 1) / kMegabyte, limits.max_attribute_bytes / kMegabyte);
}

size_t NumbersInTables(const Vehicles& vehicles) {
  size_t count = 0;
  for (const auto& [name, vehicle] : vehicles) {
    if (vehicle.engine_curve) count += 2 * vehicle.engine_curve->speed_mps.size();
    if (vehicle.tyre_curve) count += 3 * vehicle.tyre_curve->speed_mps.size();
    if (const auto& table = vehicle.grip_table)
      count += table->speed_mps.size() + table->load_mps2.size() + 4 * table->exponent.size();
  }
  return count;
}

}  // namespace

absl::Status Draft::Finish(const Workspace& before) {
  // At 8 bytes each, these fit in a message of 4 MB, even after a full part of something else.
  constexpr size_t kMaxNumbersInTables = 350'000;
  if (const size_t count = NumbersInTables(workspace_.vehicles); count > kMaxNumbersInTables) {
    return Error(reason::kLimitExceeded,
                 "the session's vehicles would have {} numbers in their tables, and the most is "
                 "{}; use smaller tables, or delete a vehicle",
                 count, kMaxNumbersInTables);
  }
  zones_.Flush();
  if (track().next_ids().zone > kIdLimit) return IdsUsedUp();
  // A change of grip, which may come many times a second, leaves the counts as they were.
  const auto ends = [](const Zone& zone) { return std::pair(zone.first, zone.last); };
  const bool same_ends = track().zones().data() == before.track.zones().data() ||
                         std::ranges::equal(track().zones(), before.track.zones(), {}, ends, ends);
  return same_ends ? absl::OkStatus() : CheckZoneCounts(track());
}

void Draft::ReleaseTrack() {
  zones_.Flush();
  order_.Forget();
}

absl::StatusOr<const Link*> Draft::Find(const InterfaceRef& ref) {
  ASSIGN_OR_RETURN(const InterfaceId id, Resolve(ref, temp_ids_, "interface"));
  return track().GetLink(id);
}

absl::StatusOr<const Track::Chain*> Draft::Find(const PathRef& ref) {
  ASSIGN_OR_RETURN(const PathId id, Resolve(ref, temp_ids_, "path"));
  if (id != kNoPath) return track().GetPath(id);
  if (!track().paths().empty()) return &track().paths().begin()->second;
  return Error(reason::kUnknownPath, "the track has no main path yet; create a path first");
}

absl::Status Draft::NameTemporarily(const std::string& temp_id,
                                    std::variant<InterfaceId, PathId> id) {
  if (temp_id.empty() || temp_ids_.emplace(temp_id, id).second) return absl::OkStatus();
  return Invalid("temp_id {} is used twice; each must be unique in its batch", Quote(temp_id));
}

absl::Status Draft::CheckRoom(size_t paths, size_t interfaces) {
  if (interfaces > limits_.max_interfaces) {
    return Error(reason::kLimitExceeded,
                 "the track would have {} interfaces; this server's --max-interfaces is {}",
                 interfaces, limits_.max_interfaces);
  }
  if (paths > kMaxPaths) {
    return Error(reason::kLimitExceeded, "the track would have {} paths; the most is {}", paths,
                 kMaxPaths);
  }
  const NextIds& next = track().next_ids();
  if (next.path + paths > kIdLimit || next.iface + interfaces > kIdLimit) return IdsUsedUp();
  return absl::OkStatus();
}

absl::Status Draft::CheckAttributeRoom(size_t removed, size_t added) {
  const size_t bytes = track().attribute_bytes() - removed + added;
  if (added <= removed || bytes <= limits_.max_attribute_bytes) return absl::OkStatus();
  return TooManyAttributes(bytes, limits_);
}

absl::Status Draft::CountWork(size_t interfaces) {
  work_ += interfaces;
  const size_t whole_track = track().interfaces().size() + track().attribute_bytes() / kBytesAsWork;
  if (work_ <= 4 * whole_track + 1'000'000) return absl::OkStatus();
  return Error(reason::kLimitExceeded,
               "the batch goes over the whole track too often; send it in parts");
}

Draft::Result Draft::ApplyWithinLimits(const Edit& edit) {
  const size_t before = track().attribute_bytes();
  Result result = std::visit([&](const auto& kind) { return Apply(kind); }, edit);
  const size_t after = track().attribute_bytes();
  if (!result.ok() || after <= std::max(before, limits_.max_attribute_bytes)) return result;
  return TooManyAttributes(after, limits_);
}

}  // namespace trackd
