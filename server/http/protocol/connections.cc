#include "server/http/protocol/connections.h"

#include <algorithm>
#include <utility>

#include "absl/time/clock.h"

namespace trackd {

Connections::Place::~Place() {
  const absl::MutexLock lock(&all_.mutex_);
  if (close_) --all_.open_;
  all_.places_.erase(position_);
}

bool Connections::Place::Enter(Phase phase) {
  const absl::MutexLock lock(&all_.mutex_);
  phase_ = phase;
  all_.places_.splice(all_.places_.end(), all_.places_, position_);
  if (all_.stopping_ && phase == Phase::kIdle) all_.Close(*this);
  return close_ != nullptr;
}

Connections::~Connections() {
  const absl::MutexLock lock(&mutex_);
  const absl::Condition all_gone(
      +[](std::list<Place*>* places) { return places->empty(); }, &places_);
  mutex_.AwaitWithDeadline(all_gone, grace_ends_);
  for (Place* place : places_) Close(*place);
  mutex_.Await(all_gone);
}

std::unique_ptr<Connections::Place> Connections::Add(std::function<void()> close) {
  const absl::MutexLock lock(&mutex_);
  if (stopping_) return nullptr;
  if (open_ >= most_) {
    const auto oldest = std::find_if(places_.begin(), places_.end(), [](const Place* place) {
      return place->close_ && place->phase_ != Phase::kCalling;
    });
    if (oldest == places_.end()) return nullptr;
    Close(**oldest);
  }
  std::list<Place*> added = {new Place(*this, std::move(close))};
  added.front()->position_ = added.begin();
  places_.splice(places_.end(), added);
  ++open_;
  return std::unique_ptr<Place>(places_.back());
}

void Connections::Stop(absl::Duration grace) {
  const absl::MutexLock lock(&mutex_);
  if (std::exchange(stopping_, true)) return;
  grace_ends_ = absl::Now() + grace;
  for (Place* place : places_) {
    if (place->phase_ == Phase::kIdle) Close(*place);
  }
}

void Connections::Close(Place& place) {
  if (!place.close_) return;
  std::exchange(place.close_, nullptr)();
  --open_;
}

}  // namespace trackd
