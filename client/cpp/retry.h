// Trying a call again, safely.
#pragma once

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/cpp/client.h"
#include "proto/checksum.h"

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
// first. Once a try has been cut off, it also waits out a server that has no thread to spare, and
// any other error that leaves that try's outcome open says so in its message.
absl::Status Persist(absl::Duration patience, absl::FunctionRef<absl::Status()> attempt);

// Gives a request that makes a commit an id, unless it has one, so that repeating it is harmless.
template <typename Request>
void MakeRepeatable(Request& request) {
  if constexpr (requires { request.mutable_write(); }) {
    if (request.write().request_id().empty())
      request.mutable_write()->set_request_id(RandomToken());
  }
}

// Client::Call() with retries, for a request that makes a commit or changes nothing. After an
// error that passes IsRefusal(), the commit has not been made and will not be. After any other it
// may have been: send the request again with the same id to settle that.
template <typename Request>
auto CallPatiently(const Client& client, Request request, absl::Duration patience) {
  MakeRepeatable(request);
  decltype(client.Call(request)) response;
  Persist(patience, [&] { return (response = client.Call(request)).status(); }).IgnoreError();
  return response;
}

}  // namespace trackd
