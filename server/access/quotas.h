// How much of the server one client may take.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"

namespace trackd {

struct QuotaLimits {
  double requests_per_s = 50'000;  // For each client. It may spend a second's worth at once.
  int streams = 1024;
  int streams_per_client = 512;
  // Streaming calls that end by themselves, such as exports, have these places besides.
  int finite_streams = 256;
  int finite_streams_per_client = 64;
};

// A client is a token, or on a server without tokens an address. Thread-safe.
class Quotas {
 public:
  // Holds a stream's place until it goes.
  using Place = std::shared_ptr<void>;

  Quotas(QuotaLimits limits, std::function<absl::Time()> clock)
      : limits_(limits), clock_(std::move(clock)) {}

  // Each is RESOURCE_EXHAUSTED if the client has had its share.
  absl::Status AdmitRequest(const std::string& client);
  absl::StatusOr<Place> OpenStream(const std::string& client);

  // For a stream that ends by itself. It takes one of the places that are kept for those, so that
  // watchers and bots cannot shut it out, or else the place of any other stream.
  absl::StatusOr<Place> OpenFiniteStream(const std::string& client);

  // Forgets the clients that have their whole allowance back.
  void ForgetIdle();

  int open_streams() const;

 private:
  struct Use {
    double spent = 0;  // Requests that time has not yet made up for.
    absl::Time at;
    int streams = 0;
    int finite_streams = 0;
  };

  const QuotaLimits limits_;
  const std::function<absl::Time()> clock_;
  mutable absl::Mutex mutex_;
  absl::flat_hash_map<std::string, Use> clients_ ABSL_GUARDED_BY(mutex_);
  int streams_ ABSL_GUARDED_BY(mutex_) = 0;
  int finite_streams_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace trackd
