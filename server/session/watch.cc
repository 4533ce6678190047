#include "server/session/watch.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/track/model/attributes.h"
#include "proto/codec/model_codec.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

using Send = absl::FunctionRef<absl::Status(const v1::WatchResponse&)>;

constexpr absl::Duration kCheckEvery = absl::Milliseconds(250);

v1::WatchResponse Stamped(const std::string& epoch, std::uint64_t revision) {
  v1::WatchResponse message;
  message.set_epoch(epoch);
  message.set_revision(revision);
  return message;
}

// Sends `message` once for each part, with that part in `into`. `more` says that others follow.
absl::Status SendParts(const Parts& parts, bool more, v1::WatchResponse& message, v1::Change* into,
                       Send send) {
  for (size_t i = 0; i < parts.size(); ++i) {
    if (!into->ParseFromString(parts[i]))
      return Error(reason::kStoreDamaged, "a stored record cannot be parsed");
    message.set_more(more || i + 1 < parts.size());
    RETURN_IF_ERROR(send(message));
  }
  return absl::OkStatus();
}

// The snapshot of all but the interfaces.
Change SnapshotWithoutLinks(Workspace workspace) {
  Track bare;
  bare.SetPose(workspace.track.pose());
  bare.ReserveIds(workspace.track.next_ids());
  for (const auto& [id, chain] : workspace.track.paths()) bare.PutPath(chain.path);
  workspace.track = std::move(bare);
  return workspace.Snapshot();
}

// Returns the revision that it sent. Hundreds may join at once, so the interfaces are encoded a
// part at a time, from pages that the session shares. Sending may take for ever, so no view is
// held.
absl::StatusOr<std::uint64_t> SendSnapshot(Session& session, Send send) {
  constexpr size_t kLinkBytes = 128;  // Roughly, without attributes.
  // A watcher that stops reading holds one slice, which takes nine times this as objects.
  constexpr size_t kSliceBytes = kPartBytes / 4;
  std::shared_ptr<const View> view = session.Current();
  v1::WatchResponse message = Stamped(view->head.epoch, view->head.revision);
  const InterfaceTable interfaces = view->workspace.track.interfaces();
  Change slice = SnapshotWithoutLinks(std::exchange(view, nullptr)->workspace);
  size_t bytes = 0;
  absl::Status status;
  InterfaceTable::Compare({}, interfaces, [&](const Link* /*none*/, const Link* link) {
    if (!status.ok()) return;
    if (bytes >= kSliceBytes) {
      status = SendParts(EncodeRecord(std::exchange(slice, {})), true, message,
                         message.mutable_snapshot(), send);
      bytes = 0;
    }
    slice.track.links.push_back(*link);
    bytes += kLinkBytes + AttributeBytes(link->interface);
  });
  RETURN_IF_ERROR(status);
  RETURN_IF_ERROR(SendParts(EncodeRecord(slice), false, message, message.mutable_snapshot(), send));
  return message.revision();
}

// Brings the watcher on from `revision`: by one commit if that is kept, and else by a snapshot.
absl::StatusOr<std::uint64_t> SendNext(Session& session, const SessionHead& head,
                                       std::uint64_t revision, Send send) {
  std::shared_ptr<const LoggedCommit> commit = session.feed().Find(revision + 1);
  if (commit == nullptr) {
    auto stored = session.feed().ReadShared(
        revision + 1, [&] { return session.context().store.ReadCommit(head, revision + 1); });
    if (absl::IsOutOfRange(stored.status())) return SendSnapshot(session, send);
    if (!stored.ok()) return stored.status();
    commit = *std::move(stored);
  }
  v1::WatchResponse message = Stamped(head.epoch, revision + 1);
  if (!message.mutable_commit()->ParseFromString(commit->info))
    return Error(reason::kStoreDamaged, "the record of revision {} is damaged", revision + 1);
  RETURN_IF_ERROR(SendParts(commit->change, false, message, message.mutable_change(), send));
  return revision + 1;
}

}  // namespace

absl::Status Follow(Session& session, const v1::WatchRequest& request, Send send,
                    absl::FunctionRef<absl::Status()> go_on) {
  const SessionHead head = session.Current()->head;
  std::uint64_t revision = request.after_revision();
  if (request.epoch() != head.epoch || revision > head.revision) {
    ASSIGN_OR_RETURN(revision, SendSnapshot(session, send));
  }
  std::shared_ptr<const v1::Presences> told;
  for (std::uint64_t heard = 0;; heard = session.feed().Await(heard, kCheckEvery)) {
    for (const std::uint64_t latest = session.Current()->head.revision; revision < latest;) {
      RETURN_IF_ERROR(go_on());
      ASSIGN_OR_RETURN(revision, SendNext(session, head, revision, send));
    }
    RETURN_IF_ERROR(go_on());
    if (session.ended())
      return Error(reason::kSessionMoved, "session {} was deleted or replaced", Quote(head.name));
    if (auto present = session.presence().List(session.context().clock()); present != told) {
      told = std::move(present);
      v1::WatchResponse message = Stamped(head.epoch, revision);
      *message.mutable_presences() = *told;
      RETURN_IF_ERROR(send(message));
      if (request.once()) return absl::OkStatus();
    }
  }
}

}  // namespace trackd
