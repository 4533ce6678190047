#include "client/cpp/resuming_streams.h"

#include <span>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "client/cpp/retry.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {
namespace {

// What differs between the two kinds of stream is in these two classes. A request is kept in binary
// form, in which a field is added by appending it.
class DriveResumption {
 public:
  using Request = v1::DriveRequest;
  using Response = v1::DriveResponse;
  static constexpr const char* kPath = "/trackd.v1.DriveService/Drive";

  explicit DriveResumption(const Request& /*first*/) {}

  static void AddToEach(std::string& request) {
    Request more;
    more.set_accepts_parts(true);
    std::ignore = more.AppendToString(&request);
  }

  static void AskForCheckpoint(std::string& request) {
    Request more;
    more.set_wants_checkpoint(true);
    std::ignore = more.AppendToString(&request);
  }

  static absl::Status Ask(Channel::ByteStream& stream, const std::string& request,
                          Response& response, absl::Time deadline) {
    RETURN_IF_ERROR(stream.Ask(request, response, deadline));
    if (response.part().empty()) return absl::OkStatus();
    std::string whole = response.part();
    while (response.parts_left() > 0) {
      RETURN_IF_ERROR(stream.Ask("", response, deadline));
      whole += response.part();
    }
    if (response.ParseFromString(whole)) return absl::OkStatus();
    return Error(reason::kInternal, "the parts of the server's answer do not make a message");
  }

  static void Note(const Response& /*response*/) {}

  // False if the answer has none. It is left there only if the caller has asked for it too.
  bool TakeCheckpoint(const Request& request, Response& response) {
    pieces_.Clear();
    pieces_.Swap(response.mutable_checkpoint());
    if (request.wants_checkpoint()) *response.mutable_checkpoint() = pieces_;
    return !pieces_.empty();
  }

  // The requests that bring a new stream to the checkpoint. `next` is the one that follows them.
  std::vector<std::string> Resume(const std::string& session, std::string& /*next*/) const {
    std::vector<std::string> requests;
    requests.reserve(pieces_.size());
    Request request;
    request.set_session(session);
    for (const std::string& piece : pieces_) {
      request.set_checkpoint(piece);
      requests.push_back(request.SerializeAsString());
    }
    return requests;
  }

 private:
  google::protobuf::RepeatedPtrField<std::string> pieces_;
};

class TrainsResumption {
 public:
  using Request = v1::RunTrainsRequest;
  using Response = v1::RunTrainsResponse;
  static constexpr const char* kPath = "/trackd.v1.TrafficService/RunTrains";

  explicit TrainsResumption(const Request& first) : options_(first.options()) {}

  static void AddToEach(std::string& /*request*/) {}

  void AskForCheckpoint(std::string& request) const {
    // The state of more might take an answer over 4 MB, which would end the stream.
    constexpr size_t kMostCars = 7000;
    Request more;
    more.set_wants_state(cars_ <= kMostCars);
    std::ignore = more.AppendToString(&request);
  }

  static absl::Status Ask(Channel::ByteStream& stream, const std::string& request,
                          Response& response, absl::Time deadline) {
    return stream.Ask(request, response, deadline);
  }

  void Note(const Response& response) {
    cars_ = 0;
    for (const v1::Train& train : response.trains()) cars_ += train.cars();
  }

  bool TakeCheckpoint(const Request& request, Response& response) {
    state_ = response.state();
    if (!request.wants_state()) response.clear_state();
    return !state_.empty();
  }

  std::vector<std::string> Resume(const std::string& session, std::string& next) const {
    Request request;
    std::ignore = request.ParseFromString(next);
    request.set_session(session);
    *request.mutable_options() = options_;
    request.set_state(state_);
    next = request.SerializeAsString();
    return {};
  }

 private:
  v1::RailwayOptions options_;
  std::string state_;
  size_t cars_ = 0;  // Of all trains in the last answer.
};

// It opens with its first request, as that names the session.
template <typename Resumption>
class ResumingStream final
    : public Exchange<typename Resumption::Request, typename Resumption::Response> {
 public:
  using Request = Resumption::Request;
  using Response = Resumption::Response;

  explicit ResumingStream(StreamOptions options)
      : channel_(std::move(options.channel)),
        call_{.rpc = {Resumption::kPath, CallPace::kQuick, Effect::kNone},
              .timeout = options.timeout,
              .canceller = options.canceller},
        patience_(options.patience) {}

  absl::Status Ask(const Request& request, Response& response) override {
    RETURN_IF_ERROR(ended_);
    const absl::Time deadline = absl::Now() + call_.timeout.value_or(kQuickTimeout);
    const bool is_first = !resumption_;
    if (is_first) {
      resumption_.emplace(request);
      call_.session = request.session();
      stream_ = channel_->Open(call_);
    }
    const bool resumes = patience_ > absl::ZeroDuration();
    const bool is_due =
        resumes && (is_first || answered_ + 1 >= kMostRequests || log_bytes_ >= kMostLogBytes);
    log_.resize(std::max(log_.size(), logged() + 1));
    std::string& bytes = log_[logged()];
    std::ignore = request.SerializeToString(&bytes);
    resumption_->AddToEach(bytes);
    if (is_due) resumption_->AskForCheckpoint(bytes);

    ended_ = Resumption::Ask(*stream_, bytes, response, deadline);
    if (!ended_.ok() && has_checkpoint_) Reconnect(response, deadline);
    RETURN_IF_ERROR(ended_);
    resumption_->Note(response);
    ++answered_;
    log_bytes_ += has_checkpoint_ ? bytes.capacity() : 0;
    if (is_due) {
      log_.resize(logged() + 1);
      has_checkpoint_ = resumption_->TakeCheckpoint(request, response);
      answered_ = log_bytes_ = 0;
    }
    return absl::OkStatus();
  }

 private:
  // A checkpoint is due when the log has either.
  static constexpr size_t kMostRequests = 128;
  static constexpr size_t kMostLogBytes = 16 << 20;

  // How many of `log_` have been answered. The request under way is the next.
  size_t logged() const { return has_checkpoint_ ? answered_ : 0; }

  // Leaves the outcome in `ended_`.
  void Reconnect(Response& response, absl::Time deadline) {
    // To send its last requests again would only take a client further over its rate.
    if (ReasonOf(ended_) == reason::kRateLimited.name) return;
    const absl::Time give_up = std::min(deadline, absl::Now() + patience_);
    for (BackOff back_off; !ended_.ok() && IsTransient(ended_) && !IsGivenUp(ended_);) {
      const absl::Duration pause = std::min(back_off.Next(), absl::Milliseconds(250));
      if (absl::Now() + pause >= give_up) return;
      absl::SleepFor(pause);
      ended_ = Replay(response, deadline);
    }
  }

  absl::Status Replay(Response& response, absl::Time deadline) {
    stream_ = nullptr;  // A canceller serves one call at a time.
    stream_ = channel_->Open(call_);
    std::string next = log_[0];
    for (const std::string& request : resumption_->Resume(call_.session, next))
      RETURN_IF_ERROR(Resumption::Ask(*stream_, request, response, deadline));
    for (size_t i = 0; i <= logged(); ++i)
      RETURN_IF_ERROR(Resumption::Ask(*stream_, i == 0 ? next : log_[i], response, deadline));
    return absl::OkStatus();
  }

  std::shared_ptr<const Channel> channel_;
  CallOptions call_;
  absl::Duration patience_;
  std::unique_ptr<Channel::ByteStream> stream_;
  absl::Status ended_;

  std::optional<Resumption> resumption_;  // Made from the first request.
  bool has_checkpoint_ = false;
  size_t answered_ = 0;  // Since one was last asked for.
  std::vector<std::string> log_;
  size_t log_bytes_ = 0;
};

}  // namespace

std::unique_ptr<DriveStream> OpenResumingDrive(StreamOptions options) {
  return std::make_unique<ResumingStream<DriveResumption>>(std::move(options));
}

std::unique_ptr<TrainStream> OpenResumingTrains(StreamOptions options) {
  return std::make_unique<ResumingStream<TrainsResumption>>(std::move(options));
}

}  // namespace trackd
