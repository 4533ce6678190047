#include "server/session/watch.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/track/model/attributes.h"
#include "proto/codec/model_codec.h"
#include "proto/codec/reasons.h"
#include "server/session/journal.h"

namespace trackd {
namespace {

// The snapshot of all but the interfaces.
Change SnapshotWithoutLinks(Workspace workspace) {
  Track bare;
  bare.SetPose(workspace.track.pose());
  bare.ReserveIds(workspace.track.next_ids());
  for (const auto& [id, chain] : workspace.track.paths()) bare.PutPath(chain.path);
  bare.WriteZones(workspace.track.zones());
  bare.SetWeatherGrip(workspace.track.weather_grip());
  workspace.track = std::move(bare);
  return workspace.Snapshot();
}

}  // namespace

Watcher::Watcher(std::shared_ptr<Session> session, const v1::WatchRequest& request)
    : session_(std::move(session)),
      head_(session_->Current()->head),
      once_(request.once()),
      needs_snapshot_(request.epoch() != head_.epoch || request.after_revision() > head_.revision),
      revision_(request.after_revision()) {}

absl::StatusOr<std::optional<v1::WatchResponse>> Watcher::Next() {
  while (!HasPart()) {
    parts_ = nullptr;
    commit_ = nullptr;
    next_part_ = 0;
    if (std::exchange(needs_snapshot_, false)) BeginSnapshot();
    if (snapshot_) {
      EncodeSlice();
      continue;
    }
    const bool goal_is_latest = !goal_;
    if (goal_is_latest) goal_ = session_->Current()->head.revision;
    if (revision_ < *goal_) {
      RETURN_IF_ERROR(BeginCommit());
      continue;
    }
    goal_.reset();
    if (session_->ended())
      return Error(reason::kSessionMoved, "session {} was deleted or replaced", Quote(head_.name));
    const auto present = session_->presence().List(session_->context().clock());
    if (std::exchange(presences_, present) != present) {
      v1::WatchResponse message = Stamped();
      *message.mutable_presences() = *present;
      return message;
    }
    if (goal_is_latest) return std::nullopt;
  }
  return TakePart();
}

Watcher::Work Watcher::NextWork() const {
  constexpr size_t kSmallBytes = 32 << 10;
  const auto by_size = [](const Parts& parts) {
    return BytesOf(parts) <= kSmallBytes ? Work::kSmallMessage : Work::kLargeMessage;
  };
  if (needs_snapshot_ || snapshot_) return Work::kLargeMessage;
  if (HasPart()) return by_size(*parts_);
  if (revision_ >= session_->Current()->head.revision) return Work::kSmallMessage;
  const std::shared_ptr<const LoggedCommit> commit = session_->feed().Find(revision_ + 1);
  return commit != nullptr ? by_size(commit->change) : Work::kStoreRead;
}

absl::StatusOr<v1::WatchResponse> Watcher::TakePart() {
  v1::WatchResponse message = Stamped();
  if (commit_ != nullptr && !message.mutable_commit()->ParseFromString(commit_->info))
    return Error(reason::kStoreDamaged, "the record of revision {} is damaged", revision_);
  v1::Change* const into =
      commit_ != nullptr ? message.mutable_change() : message.mutable_snapshot();
  if (!into->ParseFromString((*parts_)[next_part_++]))
    return Error(reason::kStoreDamaged, "a stored record cannot be parsed");
  message.set_more(HasPart() || snapshot_.has_value());
  return message;
}

v1::WatchResponse Watcher::Stamped() const {
  v1::WatchResponse message;
  message.set_epoch(head_.epoch);
  message.set_revision(revision_);
  return message;
}

void Watcher::BeginSnapshot() {
  constexpr std::uint64_t kMaxGap = 64;  // Ids this near share a range, which keeps the list short.
  const std::shared_ptr<const View> view = session_->Current();
  revision_ = view->head.revision;
  snapshot_ = Unsent{SnapshotWithoutLinks(view->workspace), view->workspace.track.interfaces()};
  auto& ranges = snapshot_->id_ranges;
  InterfaceTable::Compare({}, snapshot_->interfaces, [&](const Link* /*none*/, const Link* link) {
    const auto id = static_cast<std::uint64_t>(link->iface.id);
    if (ranges.empty() || id - ranges.back().second > kMaxGap) ranges.emplace_back(id, id);
    ranges.back().second = id;
  });
}

void Watcher::EncodeSlice() {
  constexpr size_t kLinkBytes = 128;  // Roughly, without attributes.
  // A slice takes nine times this as objects. A watcher that stops reading holds its bytes.
  constexpr size_t kSliceBytes = kPartBytes / 4;
  Change slice = std::exchange(snapshot_->rest, {});
  auto& ranges = snapshot_->id_ranges;
  for (size_t bytes = 0; bytes < kSliceBytes && !ranges.empty();) {
    auto& [id, last] = ranges.front();
    if (const Link* link = snapshot_->interfaces.Find(InterfaceId{id})) {
      slice.track.links.push_back(*link);
      bytes += kLinkBytes + AttributeBytes(link->iface);
    }
    if (id++ == last) ranges.pop_front();
  }
  if (ranges.empty()) snapshot_.reset();
  parts_ = std::make_shared<const Parts>(EncodeRecord(slice));
}

// Brings the watcher on by one commit if that is kept, and else by a snapshot.
absl::Status Watcher::BeginCommit() {
  const std::uint64_t next = revision_ + 1;
  commit_ = session_->feed().Find(next);
  if (commit_ == nullptr) {
    auto stored = session_->feed().ReadShared(
        next, [&] { return session_->context().store.ReadCommit(head_, next); });
    needs_snapshot_ = absl::IsOutOfRange(stored.status());
    if (!stored.ok()) return needs_snapshot_ ? absl::OkStatus() : stored.status();
    commit_ = *std::move(stored);
  }
  revision_ = next;
  parts_ = {commit_, &commit_->change};
  return absl::OkStatus();
}

}  // namespace trackd
