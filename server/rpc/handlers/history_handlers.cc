#include <set>

#include "absl/strings/numbers.h"
#include "core/base/interruption.h"
#include "core/base/text.h"
#include "core/track/history/change_summary.h"
#include "proto/codec/change_codec.h"
#include "proto/codec/model_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/writes.h"
#include "server/session/history.h"
#include "trackd/v1/history_service.pb.h"

namespace trackd {
namespace {

template <typename Request, typename Response>
absl::Status TakeBack(const Call& call, const Request& request, Response& response,
                      v1::Commit::Kind kind) {
  ASSIGN_OR_RETURN(Write write, BeginWrite(call, kind, request, request.write()));
  write.slow_plan = [&](const View& view) {
    return (kind == v1::Commit::KIND_UNDO ? PlanUndo : PlanRedo)(call.backend.store, view.head,
                                                                 call.caller.author);
  };
  return Commit(call, request.session(), false, std::move(write), response,
                [](const Outcome& outcome, Response& made) {
                  constexpr int kMostListed = 1000;
                  std::set<Skipped> skipped;
                  for (const EditResult& result : outcome.results)
                    skipped.insert(result.skipped.begin(), result.skipped.end());
                  made.set_summary(outcome.summary);
                  made.set_skipped_count(skipped.size());
                  for (auto one = skipped.begin();
                       one != skipped.end() && made.skipped_size() < kMostListed; ++one) {
                    v1::Skipped* listed = made.add_skipped();
                    listed->set_interface_id(Number(one->iface));
                    listed->set_path_id(Number(one->path));
                    listed->set_field(one->field);
                  }
                });
}

void EncodeCheckpoint(const Checkpoint& checkpoint, v1::Checkpoint* message) {
  message->set_name(checkpoint.name);
  message->set_revision(checkpoint.revision);
  message->set_author(checkpoint.author);
  Encode(checkpoint.created, message->mutable_create_time());
}

}  // namespace

absl::Status Handle(const Call& call, const v1::UndoRequest& request, v1::UndoResponse& response) {
  return TakeBack(call, request, response, v1::Commit::KIND_UNDO);
}

absl::Status Handle(const Call& call, const v1::RedoRequest& request, v1::RedoResponse& response) {
  return TakeBack(call, request, response, v1::Commit::KIND_REDO);
}

absl::Status Handle(const Call& call, const v1::ListCommitsRequest& request,
                    v1::ListCommitsResponse& response) {
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.ReadLatest(request.session()));
  Stamp(*view, response);
  // A page token is the revision to go on from.
  SessionHead from = view->head;
  if (!request.page_token().empty() && !absl::SimpleAtoi(request.page_token(), &from.revision)) {
    return Invalid("page_token is {}; it must come from the previous page",
                   Quote(request.page_token()));
  }
  from.revision = std::min(from.revision, view->head.revision);
  return call.backend.store.ScanCommits(from, request.author(), [&](std::string_view info) {
    if (std::cmp_equal(response.commits_size(), PageSize(request.page_size(), 1000))) {
      response.set_next_page_token(std::to_string(response.commits().rbegin()->revision() - 1));
      return false;
    }
    return response.add_commits()->ParseFromArray(info.data(), static_cast<int>(info.size()));
  });
}

absl::Status Handle(const Call& call, const v1::DiffRequest& request, Send<v1::DiffResponse> send) {
  if (request.from().kind_case() == v1::Version::KIND_NOT_SET)
    return Invalid("from is missing; give a revision or a checkpoint");
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.ReadLatest(request.session()));
  ASSIGN_OR_RETURN(const Capacity::Share memory, call.ReserveCopies(view->workspace, 2));
  ASSIGN_OR_RETURN(const PastWorkspace from,
                   WorkspaceAt(call.backend.store, *view, request.from()));
  ASSIGN_OR_RETURN(const PastWorkspace to, WorkspaceAt(call.backend.store, *view, request.to()));
  const Change change = to.workspace.ChangeFrom(from.workspace);
  const Change inverse = from.workspace.ChangeFrom(to.workspace);
  v1::DiffResponse message;
  message.set_from_revision(from.revision);
  message.set_to_revision(to.revision);
  message.set_epoch(view->head.epoch);
  message.set_summary(Summarise(change, inverse));
  absl::Status status;
  const auto send_in = [&](v1::Change* field) {
    return [&, field](const v1::Change& part) {
      CheckInterruption();
      *field = part;
      if (status.ok()) status = send(message);
    };
  };
  EncodeInParts(change, send_in(message.mutable_change()));
  message.clear_change();
  EncodeInParts(inverse, send_in(message.mutable_inverse()));
  return status;
}

absl::Status Handle(const Call& call, const v1::RestoreRequest& request,
                    v1::RestoreResponse& response) {
  if (request.to().kind_case() == v1::Version::KIND_NOT_SET)
    return Invalid("to is missing; give a revision or a checkpoint");
  ASSIGN_OR_RETURN(const Write write,
                   BeginWrite(call, v1::Commit::KIND_RESTORE, request, request.write()));
  return AttemptOnce(call, request.session(), write, response, [&]() -> absl::Status {
    // The earlier revision is the same whatever is committed meanwhile, so it is read beforehand.
    ASSIGN_OR_RETURN(const auto then, call.backend.sessions.ReadLatest(request.session()));
    ASSIGN_OR_RETURN(const Capacity::Share memory, call.ReserveCopies(then->workspace, 2));
    ASSIGN_OR_RETURN(PastWorkspace past, WorkspaceAt(call.backend.store, *then, request.to()));
    Write restore = write;
    restore.batch = {Restore{std::move(past.workspace)}};
    if (restore.expected_epoch.empty()) restore.expected_epoch = then->head.epoch;
    return Commit(call, request.session(), false, std::move(restore), response,
                  [](const Outcome& outcome, v1::RestoreResponse& made) {
                    made.set_summary(outcome.summary);
                  });
  });
}

absl::Status Handle(const Call& call, const v1::CreateCheckpointRequest& request,
                    v1::CreateCheckpointResponse& response) {
  constexpr size_t kMaxCheckpoints = 1000;
  // Wherever a checkpoint can be named, so can a revision.
  if (!IsPlainName(request.name()) ||
      request.name().find_first_not_of("0123456789") == std::string::npos) {
    return Invalid("name is {}; it must be {}, and not only digits", Quote(request.name()),
                   kPlainNameRule);
  }
  Store& store = call.backend.store;
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.ReadLatest(request.session()));
  ASSIGN_OR_RETURN(const std::vector<Checkpoint> existing, store.ListCheckpoints(view->head));
  if (existing.size() >= kMaxCheckpoints)
    return Error(reason::kLimitExceeded, "the session has {} checkpoints, the most; delete some",
                 kMaxCheckpoints);
  ASSIGN_OR_RETURN(const Capacity::Share memory, call.ReserveCopies(view->workspace, 2));
  ASSIGN_OR_RETURN(const PastWorkspace past, WorkspaceAt(store, *view, request.at()));
  const Checkpoint checkpoint{request.name(), past.revision, call.caller.author,
                              call.backend.sessions.context().clock()};
  RETURN_IF_ERROR(store.PutCheckpoint(view->head, checkpoint, EncodeSnapshot(past.workspace)));
  EncodeCheckpoint(checkpoint, response.mutable_checkpoint());
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListCheckpointsRequest& request,
                    v1::ListCheckpointsResponse& response) {
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.ReadLatest(request.session()));
  ASSIGN_OR_RETURN(const std::vector<Checkpoint> checkpoints,
                   call.backend.store.ListCheckpoints(view->head));
  for (const Checkpoint& checkpoint : checkpoints) {
    if (checkpoint.name <= request.page_token()) continue;
    if (std::cmp_equal(response.checkpoints_size(), PageSize(request.page_size(), 1000))) {
      response.set_next_page_token(response.checkpoints().rbegin()->name());
      break;
    }
    EncodeCheckpoint(checkpoint, response.add_checkpoints());
  }
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DeleteCheckpointRequest& request,
                    v1::DeleteCheckpointResponse& /*response*/) {
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.ReadLatest(request.session()));
  return call.backend.store.DeleteCheckpoint(view->head, request.name());
}

absl::Status Handle(const Call& call, const v1::TrimHistoryRequest& request,
                    v1::TrimHistoryResponse& /*response*/) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Session> session,
                   call.backend.sessions.OpenLatest(request.session()));
  return session->TrimHistory(request.keep_commits());
}

}  // namespace trackd
