// What every RPC that makes a commit has in common.
#pragma once

#include "core/base/errors.h"
#include "server/rpc/backend.h"

namespace trackd {

inline constexpr size_t kMaxRequestIdBytes = 128;  // And the same for a gesture.

// A write with the caller's name and the request's options, and as yet no batch.
absl::StatusOr<Write> BeginWrite(const Call& call, v1::Commit::Kind kind,
                                 const google::protobuf::Message& request,
                                 const v1::WriteOptions& options);

std::string DigestOf(const google::protobuf::Message& request);

// BeginWrite() for an import. Its retry may name the same uploads, which are gone by then, or new
// ones of the same content, so it gets a second digest that goes by their checksums.
template <typename Request>
absl::StatusOr<Write> BeginImport(const Call& call, v1::Commit::Kind kind, const Request& request) {
  ASSIGN_OR_RETURN(Write write, BeginWrite(call, kind, request, request.write()));
  if (write.request_id.empty()) return write;
  Request by_content = request;
  for (auto& file : *by_content.mutable_files()) {
    if (!file.upload_id().empty())
      file.set_upload_id(call.backend.uploads.Checksum(request.session(), file.upload_id()));
  }
  write.digest += " " + DigestOf(by_content);
  return write;
}

// For a request whose preparation is costly, or may fail for a reason of the moment. `attempt`
// prepares and commits the write, and fills `response`; a retry gets the first answer in its place.
// If it fails while another try of the request is committed, that try's response is the answer.
absl::Status AttemptOnce(const Call& call, const std::string& session, const Write& write,
                         google::protobuf::Message& response,
                         absl::FunctionRef<absl::Status()> attempt);

absl::Status ParseResponse(const std::string& bytes, google::protobuf::Message& response);

// What is kept of a job is its last message, as that is what CancelWrite gives.
template <typename Response>
void MarkDone(Response& response) {
  if constexpr (requires { response.mutable_progress(); }) {
    auto& progress = *response.mutable_progress();
    progress.set_stage(progress.STAGE_DONE);
    progress.set_done(1);
  } else if constexpr (requires { Response::STAGE_DONE; }) {
    response.set_stage(Response::STAGE_DONE);
  }
}

// Commits a write. `describe` adds to the response what is not its revision and epoch; a retry gets
// the first response without it.
template <typename Response, typename Describe>
absl::Status Commit(const Call& call, const std::string& session, bool create, Write write,
                    Response& response, const Describe& describe) {
  write.respond = [&](const Outcome& outcome) {
    Response made;
    Stamp(outcome.view, made);
    describe(outcome, made);
    MarkDone(made);
    return made.SerializeAsString();
  };
  // The store would refuse a cancelled write too, but only after its session had been created.
  if (create && !call.backend.sessions.Open(session).ok())
    RETURN_IF_ERROR(
        call.backend.store.CheckNotCancelled({session, write.author, write.request_id}));
  ASSIGN_OR_RETURN(const std::string bytes, call.backend.sessions.Commit(session, create, write));
  return ParseResponse(bytes, response);
}

}  // namespace trackd
