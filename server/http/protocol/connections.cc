#include "server/http/protocol/connections.h"

#include <sys/socket.h>

#include <algorithm>

#include "absl/time/clock.h"
#include "server/observability/log.h"

namespace trackd {

bool Connections::Connection::Enter(Phase phase) {
  const absl::MutexLock lock(&all_.mutex_);
  phase_ = phase;
  since_ = std::chrono::steady_clock::now();
  if (all_.stopping_ && phase == Phase::kIdle) all_.Close(*this);
  return !closed_;
}

Connections::~Connections() {
  const absl::MutexLock lock(&mutex_);
  const absl::Condition none_run(
      +[](std::list<Connection>* running) { return running->empty(); }, &running_);
  mutex_.AwaitWithDeadline(none_run, grace_ends_);
  for (Connection& connection : running_) Close(connection);
  mutex_.Await(none_run);
  JoinFinished();
}

bool Connections::Add(Descriptor& socket) {
  const absl::MutexLock lock(&mutex_);
  JoinFinished();
  if (stopping_ || (open_ >= most_ && !MakeRoom())) return false;
  Connection& added = running_.emplace_back(*this, std::move(socket));
  try {
    added.thread_ = std::thread([this, &added] { Run(added); });
  } catch (const std::system_error&) {
    socket = std::move(added.socket_);
    running_.pop_back();
    return false;
  }
  ++open_;
  return true;
}

void Connections::Stop(absl::Duration grace) {
  const absl::MutexLock lock(&mutex_);
  if (std::exchange(stopping_, true)) return;
  grace_ends_ = absl::Now() + grace;
  for (Connection& connection : running_) {
    if (connection.phase_ == Phase::kIdle) Close(connection);
  }
}

void Connections::Run(Connection& connection) {
  try {
    serve_(connection);
  } catch (const std::exception& error) {
    Log(LogLevel::kError, "http_failed", {{"error", std::string(error.what())}});
  }
  const absl::MutexLock lock(&mutex_);
  Close(connection);
  connection.socket_ = Descriptor();
  finished_.splice(finished_.end(), running_,
                   std::find_if(running_.begin(), running_.end(),
                                [&](const Connection& other) { return &other == &connection; }));
}

void Connections::Close(Connection& connection) {
  if (std::exchange(connection.closed_, true)) return;
  shutdown(connection.fd(), SHUT_RDWR);
  --open_;
}

bool Connections::MakeRoom() {
  Connection* oldest = nullptr;
  for (Connection& connection : running_) {
    if (connection.closed_ || connection.phase_ == Phase::kCalling) continue;
    if (oldest == nullptr || connection.since_ < oldest->since_) oldest = &connection;
  }
  if (oldest != nullptr) Close(*oldest);
  return oldest != nullptr;
}

void Connections::JoinFinished() {
  for (Connection& connection : finished_) connection.thread_.join();
  finished_.clear();
}

}  // namespace trackd
