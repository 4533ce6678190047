// The live link: a track that follows a server's session through a Replica.
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <mutex>

#include "client/c/boundary.h"
#include "client/c/shared_track.h"
#include "client/c/values.h"
#include "client/cpp/replica.h"
#include "core/geometry/checks.h"
#include "proto/codec/model_codec.h"
#include "trackd/v1/mesh_service.pb.h"

namespace trackd {
namespace {

std::string GivenOrVariable(const char* given, const char* variable) {
  return std::string(TextOf(TextOf(given).empty() ? std::getenv(variable) : given));
}

absl::StatusOr<ClientOptions> ClientOptionsOf(const trackd_connect_options& given) {
  ClientOptions options{.token = GivenOrVariable(given.token, "TRACKD_TOKEN"), .tls = given.tls};
  if (std::string server = GivenOrVariable(given.server, "TRACKD_SERVER"); !server.empty())
    options.address = std::move(server);
  if (TextOf(given.ca_file).empty()) return options;
  std::ifstream file(given.ca_file);
  if (!std::getline(file, options.trusted_certificates, '\0'))
    return Invalid("ca_file is {}, which cannot be read", given.ca_file);
  options.tls = true;
  return options;
}

GroundPatch PatchOfTriangles(const v1::GetTrianglesResponse& part) {
  GroundPatch patch{SmallOf(part.layer()), Decode(part.origin())};
  patch.vertices.reserve(part.vertices_size() / 3);
  for (int i = 0; i + 2 < part.vertices_size(); i += 3)
    patch.vertices.push_back({part.vertices(i), part.vertices(i + 1), part.vertices(i + 2)});
  patch.triangles.reserve(part.corners_size() / 3);
  for (int i = 0; i + 2 < part.corners_size(); i += 3)
    patch.triangles.push_back({part.corners(i), part.corners(i + 1), part.corners(i + 2)});
  return patch;
}

// The replica's thread hands each revision to a thread of the link's own, which may take long over
// a new mesh, and tries again if it cannot get it.
class SessionLink final : public SharedTrack::Link {
 public:
  SessionLink(SharedTrack& track, ClientOptions options, std::string session)
      : track_(track), session_(std::move(session)), client_(std::move(options)) {}

  SessionLink(const SessionLink&) = delete;
  SessionLink& operator=(const SessionLink&) = delete;

  ~SessionLink() override {
    Signal([&] { stopping_ = true; });
    canceller_.Cancel();
    follower_.join();
  }

  bool connected() const override { return connected_; }

  // Waits until the track has its first revision.
  absl::Status AwaitFirst(absl::Duration timeout) {
    const absl::Time deadline = absl::Now() + timeout;
    const absl::Status replica = replica_.Await(0, timeout).status();
    if (absl::IsDeadlineExceeded(replica)) {
      // The replica keeps trying in silence, so the cause has to be asked for.
      const absl::Status health = client_.CheckHealth(absl::Seconds(1));
      return health.ok() ? replica : health;
    }
    RETURN_IF_ERROR(replica);
    std::unique_lock lock(mutex_);
    const auto is_ready = [&] { return first_.has_value() && has_connected_; };
    if (signal_.wait_until(lock, absl::ToChronoTime(deadline), is_ready)) return *first_;
    return absl::DeadlineExceededError("the session's meshes did not come within timeout_s");
  }

 private:
  template <typename Change>
  void Signal(const Change& change) {
    const std::lock_guard lock(mutex_);
    change();
    signal_.notify_all();
  }

  absl::Status FetchGround(const Replica::State& state) {
    if (state.workspace.meshes == meshes_) return absl::OkStatus();
    std::vector<GroundPatch> patches;
    for (const auto& [name, entry] : state.workspace.meshes) {
      v1::GetTrianglesRequest request;
      request.set_session(session_);
      request.set_min_revision(state.revision);
      request.set_mesh(name);
      const auto take = [&](const v1::GetTrianglesResponse& part) {
        patches.push_back(PatchOfTriangles(part));
      };
      RETURN_IF_ERROR(client_.Call(request, take, &canceller_));
    }
    for (const GroundPatch& patch : patches) RETURN_IF_ERROR(CheckPatch(patch));
    meshes_ = state.workspace.meshes;
    ground_ = meshes_.empty() ? nullptr : std::make_shared<TriangleGround>(std::move(patches));
    return absl::OkStatus();
  }

  absl::Status TakeLatest() {
    const std::shared_ptr<const Replica::State> state = replica_.Current();
    try {
      RETURN_IF_ERROR(FetchGround(*state));
      return track_.Follow(state->workspace, state->revision, ground_);
    } catch (const std::bad_alloc&) {
      return Error(reason::kLimitExceeded, "there is not enough memory for the session");
    }
  }

  void Follow() {
    constexpr std::chrono::seconds kRetryAfter(1);
    for (bool failed = false;;) {
      std::unique_lock lock(mutex_);
      const auto has_work = [&] { return due_ || stopping_; };
      if (failed) {
        signal_.wait_for(lock, kRetryAfter, has_work);
      } else {
        signal_.wait(lock, has_work);
      }
      if (stopping_) return;
      due_ = false;
      lock.unlock();
      const absl::Status status = TakeLatest();
      failed = !status.ok();
      Signal([&] { first_ = first_.value_or(status); });
    }
  }

  SharedTrack& track_;
  const std::string session_;
  const Client client_;
  Canceller canceller_;
  std::atomic<bool> connected_ = false;

  std::mutex mutex_;
  std::condition_variable signal_;
  bool due_ = false;
  bool has_connected_ = false;
  bool stopping_ = false;
  std::optional<absl::Status> first_;

  // The follower's own.
  std::map<std::string, MeshEntry> meshes_;
  std::shared_ptr<const TriangleGround> ground_;

  Replica replica_{client_,
                   session_,
                   {.changed = [this](const Replica::State&,
                                      const v1::Commit*) { Signal([&] { due_ = true; }); },
                    .connection =
                        [this](const absl::Status& status) {
                          connected_ = status.ok();
                          Signal([&] { has_connected_ = true; });
                        }}};
  std::thread follower_{[this] { Follow(); }};
};

absl::StatusOr<std::shared_ptr<SharedTrack>> ConnectTrack(const trackd_connect_options& given) {
  const double timeout_s = UnlessZero(given.timeout_s).value_or(10);
  RETURN_IF_ERROR(CheckPositive("timeout_s", timeout_s));
  if (TextOf(given.session).empty()) return Invalid("session is missing; give its name");
  RETURN_IF_ERROR(QueryFrame::Find(TextOf(given.frame), {}).status());
  ASSIGN_OR_RETURN(ClientOptions options, ClientOptionsOf(given));
  auto track = std::make_shared<SharedTrack>(std::string(TextOf(given.frame)));
  auto link = std::make_unique<SessionLink>(*track, std::move(options), given.session);
  RETURN_IF_ERROR(link->AwaitFirst(absl::Seconds(timeout_s)));
  track->set_link(std::move(link));
  return track;
}

}  // namespace
}  // namespace trackd

trackd_code trackd_track_connect(const trackd_connect_options* options, trackd_track** track) {
  return trackd::AtBoundary([&]() -> absl::Status {
    if (track == nullptr) return trackd::NullArgument("track");
    *track = nullptr;
    ASSIGN_OR_RETURN(const trackd_connect_options given, trackd::ReadStruct(options, "options"));
    ASSIGN_OR_RETURN(auto shared, trackd::ConnectTrack(given));
    *track = new trackd_track{std::move(shared)};
    return absl::OkStatus();
  });
}
