#include "client/cpp/client.h"

#include "client/cpp/channel.h"
#include "client/cpp/messages.h"
#include "client/cpp/outcome.h"
#include "client/cpp/resuming_streams.h"
#include "client/cpp/retry.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

template <typename Request>
std::string SessionNamedIn(const Request& request) {
  if constexpr (requires { request.session(); }) return request.session();
  return "";
}

// Calls `send(request)`, and sees to it that the result says what became of any change. A commit
// whose answer was lost succeeds, with that answer given to `recovered`.
template <typename Request, typename Send>
absl::Status SendAndSettle(const Client& client, const CallOptions& call, const Request& request,
                           const Send& send, ResponseTaker recovered) {
  if constexpr (requires { request.write(); }) {
    std::optional<Request> with_id;
    if (request.write().request_id().empty()) MakeRepeatable(with_id.emplace(request));
    const Request& sent = with_id ? *with_id : request;
    absl::Status status = send(sent);
    // A caller that chose the id may want to send the request again over a new connection.
    if (!MayHaveCommitted(status) || !(with_id || IsGivenUp(status))) return status;
    return SettleWrite(client, {sent.session(), sent.write().request_id()}, status, recovered);
  } else {
    absl::Status status = send(request);
    if (call.rpc.effect == Effect::kNone || !MayHaveCommitted(status)) return status;
    return LeftOpen(status, "the change may have been made, so look before you repeat it");
  }
}

// Only a stream can carry an answer that is over 4 MB. A batch that is over some other limit is
// refused there as well.
absl::Status QueryInParts(const Channel& channel, const CallOptions& call,
                          const v1::QueryCarsRequest& request, v1::QueryCarsResponse& response) {
  v1::DriveRequest query;
  query.set_session(request.session());
  query.set_min_revision(request.min_revision());
  query.set_as_query(true);
  *query.mutable_cars() = request.cars();
  v1::DriveResponse answer;
  RETURN_IF_ERROR(OpenResumingDrive({channel.shared_from_this(), call.timeout, {}, call.canceller})
                      ->Ask(query, answer));
  response.set_revision(answer.revision());
  response.set_epoch(answer.epoch());
  response.mutable_cars()->Swap(answer.mutable_cars());
  return absl::OkStatus();
}

template <typename Response, typename Request>
absl::StatusOr<Response> CallUnary(const Client& client, const Channel& channel,
                                   const CallOptions& call, const Request& request) {
  Response response;
  absl::Status status = SendAndSettle(
      client, call, request,
      [&](const Request& sent) { return channel.Unary(call, sent, response); },
      [&](const std::string& bytes) { return response.ParseFromString(bytes); });
  if constexpr (std::is_same_v<Request, v1::QueryCarsRequest>) {
    if (!status.ok() && ReasonOf(status) == reason::kLimitExceeded.name)
      status = QueryInParts(channel, call, request, response);
  }
  RETURN_IF_ERROR(status);
  return response;
}

template <typename Response, typename Request>
absl::Status CallStream(const Client& client, const Channel& channel, const CallOptions& call,
                        const Request& request, Client::Reader<Response> read) {
  Response response;
  bool has_result = false;
  const auto pass_on = [&] {
    // Of a job's messages, only the last has a revision.
    if constexpr (requires { request.write(); }) has_result = response.revision() != 0;
    read(response);
  };
  return SendAndSettle(
      client, call, request,
      [&](const Request& sent) {
        absl::Status status = channel.Stream(call, sent, response, pass_on);
        return has_result ? absl::OkStatus() : status;
      },
      [&](const std::string& bytes) {
        if (!response.ParseFromString(bytes)) return false;
        pass_on();
        return true;
      });
}

}  // namespace

void Canceller::Cancel() {
  const absl::MutexLock lock(&mutex_);
  cancelled_ = true;
  if (end_) end_();
}

bool Canceller::cancelled() const {
  const absl::MutexLock lock(&mutex_);
  return cancelled_;
}

void Canceller::Attach(std::function<void()> end) {
  const absl::MutexLock lock(&mutex_);
  end_ = std::move(end);
  if (cancelled_ && end_) end_();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): callers may move their options in.
Client::Client(ClientOptions options)
    : channel_(std::make_shared<Channel>(options)),
      timeout_(options.timeout),
      reconnect_patience_(options.reconnect_patience) {}

Client Client::WithTimeout(absl::Duration timeout) const {
  Client copy = *this;
  copy.timeout_ = timeout;
  return copy;
}

absl::Status Client::CheckHealth(absl::Duration timeout, const std::string& service) const {
  ASSIGN_OR_RETURN(const bool serving, channel_->IsServing({.timeout = timeout}, service));
  if (serving) return absl::OkStatus();
  return Error(reason::kStopping, "trackd at {} is stopping", channel_->address());
}

std::unique_ptr<DriveStream> Client::OpenDrive() const {
  return OpenResumingDrive({channel_, timeout_, reconnect_patience_});
}

std::unique_ptr<TrainStream> Client::OpenTrains() const {
  return OpenResumingTrains({channel_, timeout_, reconnect_patience_});
}

std::unique_ptr<DriveStream> Client::OpenCancellableDrive(Canceller& canceller) const {
  return OpenResumingDrive({channel_, timeout_, reconnect_patience_, &canceller});
}

std::unique_ptr<TrainStream> Client::OpenCancellableTrains(Canceller& canceller) const {
  return OpenResumingTrains({channel_, timeout_, reconnect_patience_, &canceller});
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define TRACKD_CALL_OPTIONS(Service, Name, pace, effect)                                  \
  CallOptions({{"/trackd.v1." #Service "Service/" #Name, CallPace::pace, Effect::effect}, \
               SessionNamedIn(request),                                                   \
               timeout_,                                                                  \
               canceller})

#define TRACKD_DEFINE_UNARY(Service, Name, pace, effect)                              \
  absl::StatusOr<v1::Name##Response> Client::Call(const v1::Name##Request& request,   \
                                                  Canceller* canceller) const {       \
    return CallUnary<v1::Name##Response>(                                             \
        *this, *channel_, TRACKD_CALL_OPTIONS(Service, Name, pace, effect), request); \
  }

#define TRACKD_DEFINE_STREAM(Service, Name, pace, effect)                                          \
  absl::Status Client::Call(const v1::Name##Request& request, Reader<v1::Name##Response> read,     \
                            Canceller* canceller) const {                                          \
    return CallStream(*this, *channel_, TRACKD_CALL_OPTIONS(Service, Name, pace, effect), request, \
                      read);                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

TRACKD_CLIENT_RPCS(TRACKD_DEFINE_UNARY, TRACKD_DEFINE_STREAM)

}  // namespace trackd
