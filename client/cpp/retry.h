// Trying a call again, safely.
#pragma once

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/cpp/client.h"
#include "client/cpp/outcome.h"
#include "proto/codec/checksum.h"

namespace trackd {

// Whether the same call may well succeed if it is only tried again.
bool IsTransient(const absl::Status& status);

// Pauses that double up to two seconds, each cut by a random share so that clients spread out.
class BackOff {
 public:
  absl::Duration Next();
  void Reset() { *this = {}; }

 private:
  absl::Duration longest_ = absl::Milliseconds(20);
};

// Runs `attempt` until it ends in anything but a transient error, or for `patience` after the
// first. A try that times out has used up as much patience as it took. Once a try has been cut off,
// it also waits out a server that has no thread to spare, and any other error that leaves that
// try's outcome open says so in its message.
absl::Status Persist(absl::Duration patience, absl::FunctionRef<absl::Status()> attempt);

// Gives a request that makes a commit an id, unless it has one, so that repeating it is harmless.
template <typename Request>
void MakeRepeatable(Request& request) {
  if constexpr (requires { request.mutable_write(); }) {
    if (request.write().request_id().empty())
      request.mutable_write()->set_request_id(RandomToken());
  }
}

// Persist() for the tries of one write. If they leave its outcome open, it is settled as by
// SettleWrite(), unless `resendable` says that the caller knows the id and may want to go on.
absl::Status PersistWrite(const Client& client, const WriteId& write, bool resendable,
                          absl::Duration patience, absl::FunctionRef<absl::Status()> attempt,
                          ResponseTaker take);

// Client::Call() with retries, for a request that makes a commit or changes nothing. After an error
// the commit has not been made and will not be, unless that error passes MayHaveCommitted().
template <typename Request>
auto CallPatiently(const Client& client, Request request, absl::Duration patience,
                   Canceller* canceller = nullptr) {
  using Result = decltype(client.Call(request));
  Result result;
  const auto attempt = [&] { return (result = client.Call(request, canceller)).status(); };
  absl::Status status;
  if constexpr (requires { request.write(); }) {
    const bool resendable = !request.write().request_id().empty();
    MakeRepeatable(request);
    status = PersistWrite(
        client, {request.session(), request.write().request_id()}, resendable, patience, attempt,
        [&](const std::string& bytes) { return result.emplace().ParseFromString(bytes); });
  } else {
    status = Persist(patience, attempt);
  }
  return status.ok() ? std::move(result) : Result(status);
}

// The same for a job, which streams its progress. It gives the last message, which has the result.
template <typename Response, typename Request>
absl::StatusOr<Response> RunPatiently(const Client& client, Request request,
                                      Client::Reader<Response> show, absl::Duration patience,
                                      Canceller* canceller = nullptr) {
  const bool resendable = !request.write().request_id().empty();
  MakeRepeatable(request);
  Response last;
  const auto keep = [&](const Response& message) { show(last = message); };
  absl::Status status = PersistWrite(
      client, {request.session(), request.write().request_id()}, resendable, patience,
      [&] { return client.Call(request, keep, canceller); },
      [&](const std::string& bytes) { return last.ParseFromString(bytes); });
  if (!status.ok()) return status;
  return last;
}

}  // namespace trackd
