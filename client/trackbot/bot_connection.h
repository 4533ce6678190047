// The bots' link to the server, which outlasts edits and restarts.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/cpp/replica.h"
#include "client/cpp/retry.h"

namespace trackd {

// One stream, and a replica that keeps up with its answers.
class BotConnection {
 public:
  // `client` must outlive it. It waits for `patience` for a server that has gone, unless `stopped`.
  BotConnection(const Client& client, std::string session, absl::Duration patience,
                std::function<bool()> stopped);

  // Fails at once if the server or the session is not there.
  absl::Status Connect();

  // The revision of the last answer, or a later one.
  const Replica::State& state() const { return *state_; }

  // `add_states` gives the request its cars' states, which a new stream needs.
  absl::Status Ask(v1::DriveRequest& request, v1::DriveResponse& response,
                   absl::FunctionRef<void()> add_states);
  absl::Status Ask(v1::RunTrainsRequest& request, v1::RunTrainsResponse& response,
                   absl::FunctionRef<void()> add_states);

  template <typename Request>
  auto Call(Request request) const {
    request.set_session(session_);
    return CallPatiently(client_, std::move(request), patience_);
  }

 private:
  template <typename Request, typename Response, typename Open>
  absl::Status AskOn(std::unique_ptr<Exchange<Request, Response>>& stream, Open open,
                     Request& request, Response& response, absl::FunctionRef<void()> add_states);
  absl::Status CatchUp(const std::string& epoch, std::uint64_t revision);

  const Client& client_;
  std::string session_;
  absl::Duration patience_;
  std::function<bool()> stopped_;
  Replica replica_;
  std::shared_ptr<const Replica::State> state_;
  std::unique_ptr<DriveStream> drive_;
  std::unique_ptr<TrainStream> trains_;
};

}  // namespace trackd
