// An editor of a generated circuit on a real server.
#pragma once

#include "client/cpp/client.h"
#include "client/cpp/messages.h"
#include "tests/support/shapes.h"

namespace trackd {

class Nudger {
 public:
  // Imports a loop of `count` interfaces, 5 m apart, into a session of its own.
  Nudger(const Client& client, size_t count);

  const Client& client() const { return client_; }
  const std::string& session() const { return session_; }
  Track track() const { return ClosedTrack(points_); }

  // Moves some interface a little, as a retry-safe edit, and returns where to.
  Vec3 Move();

 private:
  const Client& client_;
  Random random_{1};
  std::string session_;
  std::vector<Vec3> points_;
};

}  // namespace trackd
