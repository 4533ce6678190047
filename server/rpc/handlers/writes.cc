#include "server/rpc/handlers/writes.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "proto/codec/checksum.h"
#include "proto/codec/model_codec.h"
#include "proto/codec/reasons.h"

namespace trackd {

// Maps come in any order on the wire, so the request is written again in a fixed one.
std::string DigestOf(const google::protobuf::Message& request) {
  std::string bytes(request.GetDescriptor()->name());
  {
    google::protobuf::io::StringOutputStream output(&bytes);
    google::protobuf::io::CodedOutputStream coded(&output);
    coded.SetSerializationDeterministic(true);
    std::ignore = request.SerializeToCodedStream(&coded);
  }
  return Sha256::Of(bytes);
}

absl::StatusOr<Write> BeginWrite(const Call& call, v1::Commit::Kind kind,
                                 const google::protobuf::Message& request,
                                 const v1::WriteOptions& options) {
  if (options.request_id().size() > kMaxRequestIdBytes ||
      options.gesture().size() > kMaxRequestIdBytes) {
    return Invalid("request_id has {} bytes and gesture {}; each may have {}",
                   options.request_id().size(), options.gesture().size(), kMaxRequestIdBytes);
  }
  const bool is_step = kind != v1::Commit::KIND_UNDO && kind != v1::Commit::KIND_REDO;
  return Write{.author = call.caller.author,
               .kind = kind,
               .gesture = is_step ? options.gesture() : "",
               .expected = {If(options.has_expected_revision(), options.expected_revision())},
               .expected_epoch = options.expected_epoch(),
               .request_id = options.request_id(),
               .digest = options.request_id().empty() ? "" : DigestOf(request)};
}

absl::Status AttemptOnce(const Call& call, const std::string& session, const Write& write,
                         google::protobuf::Message& response,
                         absl::FunctionRef<absl::Status()> attempt) {
  if (write.request_id.empty()) return attempt();
  // A session that does not open may be one to create. If not, the attempt will say why.
  if (const auto opened = call.backend.sessions.Open(session); opened.ok()) {
    ASSIGN_OR_RETURN(const std::optional<std::string> bytes, (*opened)->Recall(write));
    if (bytes) return ParseResponse(*bytes, response);
  }
  absl::Status status =
      call.backend.store.CheckNotCancelled({session, write.author, write.request_id});
  if (status.ok()) status = attempt();
  if (status.ok()) return status;
  const auto opened = call.backend.sessions.Open(session);
  if (!opened.ok()) return status;
  ASSIGN_OR_RETURN(const std::string bytes, (*opened)->Settle(write, status));
  return ParseResponse(bytes, response);
}

absl::Status ParseResponse(const std::string& bytes, google::protobuf::Message& response) {
  return response.ParseFromString(bytes)
             ? absl::OkStatus()
             : Error(reason::kStoreDamaged, "the stored response cannot be parsed");
}

}  // namespace trackd
