#include "server/session/session.h"

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/race/race_control.h"
#include "core/track/history/change_summary.h"
#include "core/traffic/avoidance/traffic.h"
#include "proto/codec/model_codec.h"
#include "proto/codec/reasons.h"
#include "proto/codec/refusal.h"
#include "server/observability/log.h"
#include "server/session/prepared_write.h"
#include "server/store/sharing.h"

namespace trackd {
namespace {

// A digest is a list of alternatives, in a fixed order.
bool SameRequest(std::string_view first, std::string_view second) {
  const std::vector<absl::string_view> a = absl::StrSplit(ToAbsl(first), ' ');
  const std::vector<absl::string_view> b = absl::StrSplit(ToAbsl(second), ' ');
  return a[0] == b[0] || (a.size() > 1 && b.size() > 1 && a[1] == b[1]);
}

RejectedRequestCache::Request RequestOf(const Write& write) {
  return {write.author, write.request_id, write.digest};
}

NewCommit Record(const Write& write, const trackd::Commit& commit, const View& after) {
  v1::Commit info;
  info.set_revision(commit.revision);
  info.set_author(write.author);
  Encode(after.head.updated, info.mutable_time());
  info.set_kind(write.kind);
  info.set_summary(Summarise(commit.change, commit.inverse));
  info.set_request_id(write.request_id);
  info.set_gesture(write.gesture);
  NewCommit record{
      .author = write.author,
      .logged = {info.SerializeAsString(), EncodeRecord(commit.change),
                 EncodeRecord(commit.inverse)},
      .request_id = write.request_id,
      .receipt = {write.digest,
                  write.respond ? write.respond({after, commit.results, info.summary()}) : ""}};
  // What a commit writes, against what it overwrites, is how the session itself changes in size.
  record.grows = !commit.change.meshes.empty() ||
                 BytesOf(record.logged.change) >= BytesOf(record.logged.inverse);
  if (write.new_mesh != nullptr)
    record.meshes.push_back({write.new_mesh->scene->entry().content_hash, write.new_mesh->bytes});
  for (const Change* change : {&commit.change, &commit.inverse}) {
    for (const MeshEntry& mesh : change->meshes) record.meshes.push_back({mesh.content_hash});
  }
  return record;
}

bool IsMoved(const absl::Status& status) { return ReasonOf(status) == reason::kSessionMoved.name; }

// Fills in all of `view` but its guide.
absl::StatusOr<CompactionPolicy> ReadView(const SessionContext& context, const std::string& name,
                                          const Scenes& at_hand, View& view) {
  CompactionPolicy snapshots;
  bool first = true;
  view.workspace = {};
  ASSIGN_OR_RETURN(view.head, context.store.Load(name, [&](const Parts& record) {
    if (std::exchange(first, false)) {
      snapshots.NoteSnapshot(record);
    } else {
      snapshots.NoteCommit(record);
    }
    return ApplyRecord(record, view.workspace);
  }));
  if (const absl::Status status = view.workspace.track.Check(); !status.ok()) {
    return Error(reason::kStoreDamaged, "the stored track is damaged: {}", MessageOf(status));
  }
  ASSIGN_OR_RETURN(view.world, WorldOf(view.workspace, at_hand, context));
  return snapshots;
}

}  // namespace

Session::Session(const SessionContext& context, std::shared_ptr<const View> view,
                 CompactionPolicy compaction)
    : context_(context),
      sharing_(context.store.sharing()),
      traffic_(std::make_shared<Traffic>()),
      race_(std::make_shared<RaceControl>()),
      compaction_(compaction),
      view_(std::move(view)) {}

absl::StatusOr<std::shared_ptr<Session>> Session::Load(const SessionContext& context,
                                                       const std::string& name) {
  const Uninterruptible kept_for_later_callers;
  auto view = std::make_shared<View>();
  absl::StatusOr<CompactionPolicy> snapshots = ReadView(context, name, {}, *view);
  // Another server may have deleted a mesh between the reading of the records and of that.
  if (absl::IsDataLoss(snapshots.status()) && context.store.sharing() != nullptr)
    snapshots = ReadView(context, name, {}, *view);
  RETURN_IF_ERROR(snapshots.status());
  view->guide = std::make_shared<Guide>(view->workspace.track);
  return std::shared_ptr<Session>(new Session(context, std::move(view), *snapshots));
}

std::shared_ptr<const View> Session::Current() const {
  const absl::ReaderMutexLock lock(&view_mutex_);
  return view_;
}

absl::StatusOr<std::shared_ptr<const View>> Session::AtLeast(std::uint64_t min_revision) const {
  constexpr absl::Duration kPatience = absl::Seconds(1);
  const absl::ReaderMutexLock lock(&view_mutex_);
  const auto reached = [&]() ABSL_SHARED_LOCKS_REQUIRED(view_mutex_) {
    return view_->head.revision >= min_revision;
  };
  if (reached() || view_mutex_.AwaitWithTimeout(absl::Condition(&reached), kPatience)) return view_;
  return Error(reason::kRevisionNotReached,
               "min_revision is {}, but the session is at {}; check its epoch, or try again",
               min_revision, view_->head.revision);
}

absl::StatusOr<std::optional<std::string>> Session::Recall(const Write& write) {
  // The lock keeps a retry from being answered before the first try is visible.
  const absl::MutexLock lock(&write_mutex_);
  return FindAnswer(write);
}

absl::StatusOr<std::string> Session::Settle(const Write& write, const absl::Status& failure) {
  const absl::MutexLock lock(&write_mutex_);
  return Contend([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(std::optional<std::string> earlier, FindResponse(write));
    if (earlier) return *std::move(earlier);
    return Refuse(write, failure);
  });
}

absl::Status Session::Refuse(const Write& write, const absl::Status& failure) {
  if (sharing_ != nullptr && IsRefusal(failure)) {
    return sharing_->Refuse(Current()->head,
                            {write.author, write.request_id, write.digest, failure},
                            RejectedRequestCache::kLifetime);
  }
  refusals_.Note(RequestOf(write), failure, context_.clock());
  return failure;
}

absl::StatusOr<std::string> Session::Contend(
    absl::FunctionRef<absl::StatusOr<std::string>()> attempt) {
  absl::StatusOr<std::string> result = attempt();
  if (sharing_ == nullptr || !IsMoved(result.status())) return result;
  // Most of the catching up is done first, while nobody has to wait for it.
  RETURN_IF_ERROR(CatchUpLocked());
  const std::string name = Current()->head.name;
  RETURN_IF_ERROR(sharing_->TakeTurn(name, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_) {
    RETURN_IF_ERROR(CatchUpLocked());
    result = attempt();
    return absl::OkStatus();
  }));
  return result;
}

absl::Status Session::CatchUp() {
  if (sharing_ == nullptr) return absl::OkStatus();
  const absl::MutexLock lock(&write_mutex_);
  return CatchUpLocked();
}

absl::Status Session::CatchUpLocked() {
  if (sharing_ == nullptr) return absl::OkStatus();
  absl::Status status = TakeInMissed();
  if (IsMoved(status)) End();
  return status;
}

absl::Status Session::TakeInMissed() {
  const Uninterruptible kept_for_later_callers;
  const std::shared_ptr<const View> before = Current();
  const std::string& name = before->head.name;
  absl::StatusOr<MissedCommits> missed = sharing_->ReadSince(before->head);
  auto after = std::make_shared<View>();
  if (absl::IsOutOfRange(missed.status())) {
    // It is read afresh, but stays the same object, with its bodies and its watchers.
    const absl::StatusOr<CompactionPolicy> snapshots =
        ReadView(context_, name, before->world.meshes(), *after);
    if (!snapshots.ok())
      return absl::IsNotFound(snapshots.status()) ? SessionMoved(name) : snapshots.status();
    if (after->head.epoch != before->head.epoch) return SessionMoved(name);
    compaction_ = *snapshots;
    missed = MissedCommits();
  } else {
    if (!missed.ok() || missed->commits.empty()) return missed.status();
    *after = {missed->head, before->workspace};
    for (const LoggedCommit& commit : missed->commits)
      RETURN_IF_ERROR(ApplyRecord(commit.change, after->workspace));
    ASSIGN_OR_RETURN(after->world, WorldOf(after->workspace, before->world.meshes(), context_));
  }
  after->guide = Guide::After(before->guide, before->workspace.vehicles, after->workspace,
                              after->workspace.ChangeFrom(before->workspace));
  std::uint64_t revision = before->head.revision;
  for (LoggedCommit& commit : missed->commits) {
    compaction_.NoteCommit(commit.change);
    feed_.Push(++revision, std::move(commit));
  }
  Show(std::move(after));
  return absl::OkStatus();
}

absl::StatusOr<std::optional<std::string>> Session::FindAnswer(const Write& write) {
  ASSIGN_OR_RETURN(std::optional<std::string> response, FindResponse(write));
  if (!response) RETURN_IF_ERROR(refusals_.Check(RequestOf(write), context_.clock()));
  return response;
}

absl::StatusOr<std::optional<std::string>> Session::FindResponse(const Write& write) {
  if (write.request_id.empty()) return std::nullopt;
  ASSIGN_OR_RETURN(std::optional<Receipt> receipt,
                   context_.store.FindReceipt(Current()->head, write.author, write.request_id));
  if (!receipt) return std::nullopt;
  if (SameRequest(receipt->digest, write.digest)) {
    // The commit may be another server's, and must be visible here before it is acknowledged.
    RETURN_IF_ERROR(CatchUpLocked());
    return std::move(receipt->response);
  }
  return Error(reason::kRequestIdReused,
               "request_id {} was used for another request; give each its own",
               Quote(write.request_id));
}

absl::StatusOr<std::string> Session::Commit(const Write& write) {
  // After this many, the others wait, so that a slow write is not put off for ever.
  constexpr int kTriesOutsideLock = 3;
  if (!IsSlow(write)) return CommitInTurn(write, nullptr);
  const Capacity::Share turn = slow_write_turns_.Take();
  for (int tries = 0; tries < kTriesOutsideLock; ++tries) {
    ASSIGN_OR_RETURN(std::optional<std::string> earlier, Recall(write));
    if (earlier) return *std::move(earlier);
    RETURN_IF_ERROR(CatchUp());
    const absl::StatusOr<PreparedWrite> prepared = PrepareWrite(context_, write, Current());
    absl::StatusOr<std::string> response = CommitInTurn(write, &prepared);
    if (ReasonOf(response.status()) != kPreparedTooEarly.name) return response;
  }
  return CommitInTurn(write, nullptr);
}

absl::StatusOr<std::string> Session::CommitInTurn(const Write& write,
                                                  const absl::StatusOr<PreparedWrite>* prepared) {
  const absl::MutexLock lock(&write_mutex_);
  const absl::Time started = absl::Now();
  LetQueriesPass();
  return Contend([&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_) -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(std::optional<std::string> earlier, FindAnswer(write));
    if (earlier) return *std::move(earlier);
    absl::StatusOr<std::string> response = CommitAfresh(write, prepared, started);
    if (!response.ok()) return Refuse(write, response.status());
    return response;
  });
}

absl::StatusOr<std::string> Session::CommitAfresh(const Write& write,
                                                  const absl::StatusOr<PreparedWrite>* prepared,
                                                  absl::Time started) {
  LetQueriesPass();
  if (prepared != nullptr) RETURN_IF_ERROR(prepared->status());
  const std::shared_ptr<const View> before = Current();
  const bool still_fits = prepared != nullptr && (*prepared)->before == before;
  absl::StatusOr<PreparedWrite> afresh;
  if (!still_fits) {
    RETURN_IF_ERROR(CatchInterruption([&] {
      afresh = prepared != nullptr ? RebaseWrite(context_, write, **prepared, before)
                                   : PrepareWrite(context_, write, before);
      return afresh.status();
    }));
  }
  const PreparedWrite& ready = still_fits ? **prepared : *afresh;

  // All that can fail comes before the commit is durable.
  const Uninterruptible about_to_be_stored;
  ready.after->head.updated = context_.clock();
  LetQueriesPass();
  NewCommit record = Record(write, ready.commit, *ready.after);
  std::string response = record.receipt.response;
  LetQueriesPass();
  RETURN_IF_ERROR(Publish(ready.after, std::move(record)));
  context_.metrics.RecordCommit(absl::Now() - started);

  // The log is whole without it, so after a failure the next try waits its usual turn.
  if (const absl::Status status =
          compaction_.Due(context_.retention) ? Compact(context_.retention) : absl::OkStatus();
      !status.ok()) {
    Log(LogLevel::kWarning, "snapshot_failed",
        {{"session", before->head.name}, {"error", MessageOf(status)}});
  }
  return response;
}

absl::Status Session::Publish(std::shared_ptr<const View> view, NewCommit commit) {
  if (absl::Status status = context_.store.Append(view->head, commit); !status.ok()) {
    if (sharing_ == nullptr && IsMoved(status)) End();
    return status;
  }
  compaction_.NoteCommit(commit.logged.change,
                         commit.meshes.empty() ? 0 : commit.meshes[0].bytes.size());
  feed_.Push(view->head.revision, std::move(commit.logged));
  Show(std::move(view));
  return absl::OkStatus();
}

void Session::Show(std::shared_ptr<const View> view) {
  {
    const absl::MutexLock lock(&view_mutex_);
    view_.swap(view);
  }
  feed_.Ring();
}

absl::Status Session::Compact(const Retention& keep) {
  const std::shared_ptr<const View> view = Current();
  const Snapshot snapshot = EncodeSnapshot(view->workspace);
  compaction_.NoteSnapshot(snapshot.parts);
  // Finding old receipts means reading them all, so it is not done every time.
  const absl::Time now = context_.clock();
  const bool expire = now - receipts_expired_ > kReceiptLifetime / 10;
  if (expire) receipts_expired_ = now;
  return context_.store.Compact(view->head, snapshot, keep, If(expire, now - kReceiptLifetime));
}

absl::Status Session::TrimHistory(std::uint64_t keep_commits) {
  const absl::MutexLock lock(&write_mutex_);
  return Compact({keep_commits, context_.retention.bytes});
}

double Session::NowS() const { return absl::ToDoubleSeconds(context_.clock() - absl::UnixEpoch()); }

const std::shared_ptr<Traffic>& Session::LiveTraffic() const {
  traffic_->Expire(NowS());
  return traffic_;
}

const std::shared_ptr<RaceControl>& Session::LiveRace() const {
  race_->Expire(NowS());
  return race_;
}

void Session::End() {
  ended_ = true;
  feed_.Ring();
}

}  // namespace trackd
