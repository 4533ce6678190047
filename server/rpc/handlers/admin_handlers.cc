#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "proto/codec/checksum.h"
#include "proto/codec/model_codec.h"
#include "proto/codec/reasons.h"
#include "server/observability/log.h"
#include "server/rpc/handlers.h"
#include "trackd/v1/admin_service.pb.h"

namespace trackd {

absl::Status Handle(const Call& call, const v1::CreateTokenRequest& request,
                    v1::CreateTokenResponse& response) {
  v1::Token& token = *response.mutable_token() = request.token();
  token.DiscardUnknownFields();
  Encode(call.backend.sessions.context().clock(), token.mutable_create_time());
  ASSIGN_OR_RETURN(*response.mutable_secret(), call.backend.tokens.Create(token));
  Log(LogLevel::kInfo, "token_created",
      {{"id", token.id()}, {"name", token.name()}, {"by", call.caller.author}});
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListTokensRequest& request,
                    v1::ListTokensResponse& response) {
  for (v1::Token& token : call.backend.tokens.List()) {
    if (token.id() <= request.page_token()) continue;
    if (std::cmp_equal(response.tokens_size(), PageSize(request.page_size(), 100))) {
      response.set_next_page_token(response.tokens().rbegin()->id());
      break;
    }
    *response.add_tokens() = std::move(token);
  }
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::RevokeTokenRequest& request,
                    v1::RevokeTokenResponse& /*response*/) {
  RETURN_IF_ERROR(call.backend.tokens.Revoke(request.id()));
  Log(LogLevel::kInfo, "token_revoked", {{"id", request.id()}, {"by", call.caller.author}});
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ConfirmTokenRequest& request,
                    v1::ConfirmTokenResponse& /*response*/) {
  RETURN_IF_ERROR(call.backend.tokens.Confirm(request.id()));
  Log(LogLevel::kInfo, "token_confirmed", {{"id", request.id()}, {"by", call.caller.author}});
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::BackupRequest& /*request*/,
                    Send<v1::BackupResponse> send) {
  if (call.backend.backing_up.exchange(true))
    return Error(reason::kRateLimited, "another backup is under way; try again later");
  const absl::Cleanup done = [&] { call.backend.backing_up = false; };
  Sha256 sum;
  v1::BackupResponse part;
  RETURN_IF_ERROR(call.backend.store.Backup([&](std::string_view data) {
    sum.Add(data);
    part.set_data(std::string(data));
    return send(part);
  }));
  part.clear_data();
  part.set_sha256(sum.Finish());
  Log(LogLevel::kInfo, "backed_up", {{"by", call.caller.author}});
  return send(part);
}

}  // namespace trackd
