// A listening TCP socket, and the thread that accepts its connections.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "server/posix/descriptor.h"

namespace trackd {

class Listener {
 public:
  // Is given each connection's socket, which does not block. It must not wait.
  using Take = std::function<void(Descriptor)>;

  // Port 0 takes any free one.
  static absl::StatusOr<std::unique_ptr<Listener>> Start(const std::string& host, int port,
                                                         Take take);

  ~Listener();

  int port() const { return port_; }

 private:
  Listener(Descriptor socket, Take take);

  void AcceptAll(const Take& take) const;

  Descriptor socket_;
  int port_;
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace trackd
