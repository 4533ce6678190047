#include "client/trackbot/bot_connection.h"

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "trackd/v1/session_service.pb.h"

namespace trackd {

BotConnection::BotConnection(const Client& client, std::string session, absl::Duration patience,
                             std::function<bool()> stopped)
    : client_(client),
      session_(std::move(session)),
      patience_(patience),
      stopped_(std::move(stopped)),
      replica_(client, session_) {}

absl::Status BotConnection::Connect() {
  v1::GetSessionRequest request;
  request.set_session(session_);
  RETURN_IF_ERROR(client_.Call(request).status());
  ASSIGN_OR_RETURN(state_, replica_.Await(0, std::max(patience_, absl::Seconds(30))));
  if (!state_->guide->road().empty() && state_->guide->road().paths()[0].length_m > 0)
    return absl::OkStatus();
  return Error(reason::kEmptyTrack,
               "the main path of session {} has no length; it needs two interfaces that are apart",
               session_);
}

template <typename Request, typename Response, typename Open>
absl::Status BotConnection::AskOn(std::unique_ptr<Exchange<Request, Response>>& stream, Open open,
                                  Request& request, Response& response,
                                  absl::FunctionRef<void()> add_states) {
  request.set_session(session_);
  return Persist(patience_, [&]() -> absl::Status {
    if (stream == nullptr) {
      if (stopped_()) return Error(reason::kCancelled, "stopped while the server was away");
      stream = (client_.*open)();
      add_states();
    }
    absl::Status status = stream->Ask(request, response);
    if (status.ok()) status = CatchUp(response.epoch(), response.revision());
    if (!status.ok()) stream = nullptr;
    // An editor may be about to undo that.
    if (ReasonOf(status) == reason::kEmptyTrack.name)
      return absl::UnavailableError(MessageOf(status));
    return status;
  });
}

absl::Status BotConnection::Ask(v1::DriveRequest& request, v1::DriveResponse& response,
                                absl::FunctionRef<void()> add_states) {
  return AskOn(drive_, &Client::OpenDrive, request, response, add_states);
}

absl::Status BotConnection::Ask(v1::RunTrainsRequest& request, v1::RunTrainsResponse& response,
                                absl::FunctionRef<void()> add_states) {
  return AskOn(trains_, &Client::OpenTrains, request, response, add_states);
}

absl::Status BotConnection::CatchUp(const std::string& epoch, std::uint64_t revision) {
  const absl::Time deadline = absl::Now() + std::max(patience_, absl::Seconds(30));
  while (state_->epoch != epoch || state_->revision < revision || state_->guide->road().empty()) {
    if (absl::Now() > deadline || stopped_())
      return absl::UnavailableError("the session's watch has not caught up");
    auto state = replica_.Await(revision, absl::Milliseconds(100));
    if (absl::IsDeadlineExceeded(state.status())) continue;
    ASSIGN_OR_RETURN(state_, std::move(state));
    // Neither of these has a revision to wait for.
    if (state_->epoch != epoch || state_->guide->road().empty())
      absl::SleepFor(absl::Milliseconds(10));
  }
  return absl::OkStatus();
}

}  // namespace trackd
