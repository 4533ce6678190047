#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "server/posix/descriptor.h"

namespace trackd {

// Forwards loopback connections to a test's server, and cuts one now and then: at each piece of
// data, in either direction, with the given chance.
class FlakyProxy {
 public:
  FlakyProxy(const std::string& server_address, double cut_chance, std::uint64_t seed);

  const std::string& address() const { return address_; }
  int cuts() const { return cuts_; }

  // While it is stalled it reads nothing, as a client that has frozen.
  void Stall(bool stalled) { stalled_ = stalled; }

  // A request with this text in it reaches the server, but the answers are then held back until the
  // text is sent again. As a request id, it makes a write's answer come after its CancelWrite.
  static constexpr const char* kHoldAnswers = "hold-the-answers";
  bool holds_answers() const { return holds_answers_; }

 private:
  void Run(const std::stop_token& stop, int server_port, double cut_chance, std::uint64_t seed);

  Descriptor listener_;
  std::string address_;
  std::atomic<int> cuts_ = 0;
  std::atomic<bool> stalled_ = false;
  std::atomic<bool> holds_answers_ = false;
  std::jthread thread_;
};

}  // namespace trackd
