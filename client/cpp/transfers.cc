#include "client/cpp/transfers.h"

#include "client/cpp/retry.h"
#include "proto/codec/checksum.h"
#include "proto/codec/model_codec.h"
#include "trackd/v1/upload_service.pb.h"

namespace trackd {
namespace {

constexpr absl::Duration kPatience = absl::Seconds(15);

absl::Status Send(const Client& client, const std::string& session, const std::string& upload_id,
                  std::string_view content, const std::function<void(std::uint64_t)>& progress) {
  v1::WriteUploadRequest write;
  write.set_session(session);
  write.set_upload_id(upload_id);
  while (write.offset_bytes() < content.size()) {
    write.set_data(std::string(content.substr(write.offset_bytes(), kPartBytes)));
    ASSIGN_OR_RETURN(const v1::WriteUploadResponse written,
                     CallPatiently(client, write, kPatience));
    write.set_offset_bytes(written.received_bytes());
    if (progress) progress(written.received_bytes());
  }
  v1::FinishUploadRequest finish;
  finish.set_session(session);
  finish.set_upload_id(upload_id);
  finish.set_sha256(Sha256::Of(content));
  return CallPatiently(client, finish, kPatience).status();
}

}  // namespace

absl::StatusOr<std::string> Upload(const Client& client, const std::string& session,
                                   std::string_view content,
                                   const std::function<void(std::uint64_t)>& progress) {
  v1::StartUploadRequest start;
  start.set_session(session);
  start.set_size_bytes(content.size());
  ASSIGN_OR_RETURN(const v1::StartUploadResponse started, client.Call(start));
  if (absl::Status status = Send(client, session, started.upload_id(), content, progress);
      !status.ok()) {
    DiscardUpload(client, session, started.upload_id());
    return status;
  }
  return started.upload_id();
}

void DiscardUpload(const Client& client, const std::string& session, const std::string& upload_id) {
  v1::DeleteUploadRequest request;
  request.set_session(session);
  request.set_upload_id(upload_id);
  // It often follows a failure, whose report should not wait long for a server that is silent.
  client.WithTimeout(absl::Seconds(2)).Call(request).IgnoreError();
}

absl::StatusOr<v1::GetTrackResponse> FetchTrack(const Client& client, const std::string& session,
                                                const v1::Version& at) {
  v1::GetTrackRequest request;
  *request.mutable_at() = at;
  request.set_session(session);
  v1::GetTrackResponse whole;
  RETURN_IF_ERROR(client.Call(request, [&](const v1::GetTrackResponse& part) {
    if (whole.epoch().empty()) {
      whole = part;
      return;
    }
    whole.mutable_zones()->MergeFrom(part.zones());
    for (const v1::Path& path : part.paths()) {
      const bool continues = !whole.paths().empty() && whole.paths().rbegin()->id() == path.id();
      (continues ? &*whole.mutable_paths()->rbegin() : whole.add_paths())->MergeFrom(path);
    }
  }));
  return whole;
}

}  // namespace trackd
