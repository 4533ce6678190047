// The requests that a session has lately refused.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace trackd {

// A try from a connection that was cut can arrive after its own retry. If the retry was refused,
// the client takes the request as not made, so the late try must be refused too, even though it
// might now succeed. No try outlasts the process, so nothing is stored. Not thread-safe.
class RejectedRequestCache {
 public:
  // Several times as long as the server's pings take to end a dead connection.
  static constexpr absl::Duration kLifetime = absl::Minutes(5);
  static constexpr size_t kCapacity = 4096;  // In digests. Beyond it, the oldest go early.

  struct Request {
    std::string_view author;
    std::string_view id;
    std::string_view digest;  // Alternatives, with spaces between. Any one identifies the content.
  };

  // Does nothing unless the request has an id and `status` passes IsRefusal().
  void Note(const Request& request, const absl::Status& status, absl::Time now);

  // What this same content was refused with under this id, or else OK.
  absl::Status Check(const Request& request, absl::Time now);

 private:
  using Statuses = std::map<std::tuple<std::string, std::string, std::string>, absl::Status>;

  void Expire(absl::Time now);

  Statuses statuses_;                                            // By author, id and one digest.
  std::deque<std::pair<absl::Time, Statuses::iterator>> noted_;  // The oldest first.
};

}  // namespace trackd
