#include "client/cpp/local_queries.h"

#include "core/base/errors.h"
#include "core/base/thread_pool.h"
#include "proto/queries/drive_queries.h"

namespace trackd {
namespace {

// In process there is nobody else to protect.
constexpr size_t kMaxBatch = 1 << 20;
constexpr size_t kMaxLocalAnswerBytes = 1 << 30;

}  // namespace

LocalQueries::LocalQueries(const Replica& replica, absl::Duration patience, size_t threads)
    : replica_(&replica),
      patience_(patience),
      traffic_(std::make_shared<Traffic>()),
      race_(std::make_shared<RaceControl>()) {
  if (threads != 1)
    workers_ = std::make_shared<ThreadPool>(threads > 0 ? threads : ThreadPool::Cores());
}

template <typename Request, typename Response, typename... More>
absl::Status LocalQueries::Serve(const Request& request, Response& response,
                                 const std::shared_ptr<RaceControl>& race, More&... more) const {
  ASSIGN_OR_RETURN(const auto state, replica_->Await(request.min_revision(), patience_));
  response.set_revision(state->revision);
  response.set_epoch(state->epoch);
  return Answer(
      {state->workspace, *state->guide, kMaxBatch, race, workers_.get(), kMaxLocalAnswerBytes},
      request, more..., response);
}

#define TRACKD_LOCAL(Rpc)                                                                       \
  absl::StatusOr<v1::Rpc##Response> LocalQueries::Call(const v1::Rpc##Request& request) const { \
    v1::Rpc##Response response;                                                                 \
    RETURN_IF_ERROR(Serve(request, response, nullptr));                                         \
    return response;                                                                            \
  }

TRACKD_LOCAL(GetSpeed)
TRACKD_LOCAL(QueryCars)
TRACKD_LOCAL(FollowWaypoints)
TRACKD_LOCAL(ChooseRoute)
TRACKD_LOCAL(ListVehicles)

class LocalQueries::Stream final : public DriveStream {
 public:
  explicit Stream(const LocalQueries& queries) : queries_(queries) {}

  absl::Status Ask(const v1::DriveRequest& request, v1::DriveResponse& response) override {
    if (ended_.ok())
      ended_ = queries_.Serve(request, response, queries_.race_, queries_.traffic_, memory_);
    return ended_;
  }

 private:
  LocalQueries queries_;
  DriveMemory memory_{kMaxBatch};
  absl::Status ended_;
};

std::unique_ptr<DriveStream> LocalQueries::OpenDrive() const {
  return std::make_unique<Stream>(*this);
}

}  // namespace trackd
