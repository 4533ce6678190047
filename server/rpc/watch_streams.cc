#include "server/rpc/watch_streams.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "proto/codec/reasons.h"
#include "server/session/watch.h"

namespace trackd {

// One watch. It has one owner at a time, so its steps never overlap: a task in a pool, the port
// while a message is on its way, or its own `asleep_` while it has nothing to say.
class WatchStreams::Stream {
 public:
  using Self = std::shared_ptr<Stream>;

  Stream(WatchStreams& all, std::shared_ptr<WatchPeer> peer) : all_(all), peer_(std::move(peer)) {}

  static void Open(Self self, const v1::WatchRequest& request) {
    const absl::Status status = Endpoint::CatchExceptions([&] { return self->Admit(request); });
    if (!status.ok()) return self->End(status);
    Schedule(std::move(self));
  }

 private:
  using Work = Watcher::Work;

  absl::Status Admit(const v1::WatchRequest& request) {
    ASSIGN_OR_RETURN(Endpoint::OpenStream opened,
                     all_.endpoint_.Open(*peer_, request.session(), !request.once()));
    Sessions& sessions = admitted_.emplace(std::move(opened)).call.backend.sessions;
    ASSIGN_OR_RETURN(std::shared_ptr<Session> session, sessions.Open(request.session()));
    // The cursor may come from a server that is ahead of this one.
    if (const SessionHead head = session->Current()->head;
        !request.epoch().empty() &&
        (request.epoch() != head.epoch || request.after_revision() > head.revision)) {
      ASSIGN_OR_RETURN(session, sessions.OpenLatest(request.session()));
    }
    watcher_.emplace(session, request);
    news_ = session->feed().Listen([this] { Wake(); });
    ticks_ = all_.tick_.Add([this] { Wake(); });
    return absl::OkStatus();
  }

  static void Schedule(Self self, Work work = Work::kSmallMessage) {
    WatchStreams& all = self->all_;
    WorkerPool& pool = work == Work::kSmallMessage   ? all.small_messages_
                       : work == Work::kLargeMessage ? all.large_messages_
                                                     : all.store_reads_;
    pool.Run([self = std::move(self), work]() mutable { Step(std::move(self), work); });
  }

  // Sends one message, or falls asleep, or ends the watch.
  static void Step(Self self, Work allowed) {
    self->woken_ = false;  // All news up to here is seen below.
    if (const Work work = self->watcher_->NextWork(); work > allowed)
      return Schedule(std::move(self), work);
    if (self->broken_) return self->End(Error(reason::kCancelled, "the client has gone"));
    if (self->watcher_->finished()) return self->End(absl::OkStatus());
    bool sending = false;
    const absl::Status status = Endpoint::CatchExceptions([&]() -> absl::Status {
      RETURN_IF_ERROR(self->GoOn());
      ASSIGN_OR_RETURN(const std::optional<v1::WatchResponse> message, self->watcher_->Next());
      sending = message.has_value();
      if (!sending) return absl::OkStatus();
      self->peer_->Send(*message, [self](bool sent) {
        self->broken_ = !sent;
        Schedule(self);
      });
      return absl::OkStatus();
    });
    if (!status.ok()) return self->End(status);
    if (sending) return;
    std::unique_lock lock(self->mutex_);
    if (!self->woken_) return void(self->asleep_ = self);
    lock.unlock();
    Schedule(std::move(self));
  }

  // It runs on the editor's thread after each commit, so it only queues a task.
  void Wake() noexcept {
    std::unique_lock lock(mutex_);
    woken_ = true;
    Self self = std::move(asleep_);
    lock.unlock();
    if (self != nullptr) Schedule(std::move(self));
  }

  absl::Status GoOn() const {
    const Call& call = admitted_->call;
    RETURN_IF_ERROR(call.CheckHome());
    if (!call.backend.stopping) return call.GoOn();
    return Error(reason::kStopping, "the server is stopping; watch again to resume");
  }

  // The stream's place is free by the time that the client hears of its end.
  void End(const absl::Status& status) {
    ticks_ = nullptr;
    news_ = nullptr;
    watcher_.reset();
    admitted_.reset();
    all_.endpoint_.Record(status, started_);
    peer_->Finish(status);
  }

  WatchStreams& all_;
  const std::shared_ptr<WatchPeer> peer_;
  const absl::Time started_ = absl::Now();
  std::optional<Endpoint::OpenStream> admitted_;
  std::optional<Watcher> watcher_;
  bool broken_ = false;
  std::mutex mutex_;  // Keeps news from slipping in between the last look and falling asleep.
  std::atomic<bool> woken_ = false;
  Self asleep_;
  Listeners::Subscription news_;
  Listeners::Subscription ticks_;
};

WatchStreams::WatchStreams(Backend& backend, Metrics& metrics, int max_opening)
    : endpoint_("Watch", Role::kViewer, backend, metrics),
      small_messages_(std::clamp(std::thread::hardware_concurrency(), 1U, 4U)),
      large_messages_(4),
      store_reads_(4),
      openings_(max_opening),
      ticker_([this] {
        while (!stop_.WaitForNotificationWithTimeout(absl::Milliseconds(250))) tick_.Notify();
      }) {}

void WatchStreams::Start(std::shared_ptr<WatchPeer> peer, const v1::WatchRequest& request) {
  openings_.Run([stream = std::make_shared<Stream>(*this, std::move(peer)), request]() mutable {
    Stream::Open(std::move(stream), request);
  });
}

}  // namespace trackd
