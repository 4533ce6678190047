#include "server/access/quotas.h"

#include "core/base/errors.h"
#include "proto/codec/reasons.h"

namespace trackd {

absl::Status Quotas::AdmitRequest(const std::string& client) {
  const absl::Time now = clock_();
  const absl::MutexLock lock(&mutex_);
  Use& use = clients_[client];
  const double passed_s = std::max(0.0, absl::ToDoubleSeconds(now - std::exchange(use.at, now)));
  use.spent = std::max(0.0, use.spent - passed_s * limits_.requests_per_s);
  if (use.spent + 1 > limits_.requests_per_s) {
    return Error(reason::kRateLimited,
                 "this client is over the server's --max-request-rate of {} a second; slow down",
                 limits_.requests_per_s);
  }
  ++use.spent;
  return absl::OkStatus();
}

absl::StatusOr<Quotas::Place> Quotas::OpenStream(const std::string& client) {
  const absl::MutexLock lock(&mutex_);
  if (streams_ >= limits_.streams) {
    return Error(reason::kRateLimited,
                 "the server has {} streams open, its --max-streams; try again later", streams_);
  }
  int& own = clients_[client].streams;
  if (own >= limits_.streams_per_client) {
    return Error(reason::kRateLimited,
                 "this client has {} streams open, the server's --max-client-streams; close some",
                 own);
  }
  ++own;
  ++streams_;
  return Place(nullptr, [this, client](void* /*unused*/) {
    const absl::MutexLock closing(&mutex_);
    --clients_[client].streams;
    --streams_;
  });
}

absl::StatusOr<Quotas::Place> Quotas::OpenFiniteStream(const std::string& client) {
  {
    const absl::MutexLock lock(&mutex_);
    int& own = clients_[client].finite_streams;
    if (own < limits_.finite_streams_per_client && finite_streams_ < limits_.finite_streams) {
      ++own;
      ++finite_streams_;
      return Place(nullptr, [this, client](void* /*unused*/) {
        const absl::MutexLock closing(&mutex_);
        --clients_[client].finite_streams;
        --finite_streams_;
      });
    }
  }
  return OpenStream(client);
}

void Quotas::ForgetIdle() {
  const absl::Time oldest = clock_() - absl::Seconds(1);
  const absl::MutexLock lock(&mutex_);
  absl::erase_if(clients_, [&](const auto& entry) {
    return entry.second.streams + entry.second.finite_streams == 0 && entry.second.at < oldest;
  });
}

int Quotas::open_streams() const {
  const absl::MutexLock lock(&mutex_);
  return streams_ + finite_streams_;
}

}  // namespace trackd
