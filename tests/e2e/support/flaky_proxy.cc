#include "tests/e2e/support/flaky_proxy.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <algorithm>
#include <string_view>

#include "tests/support/shapes.h"

namespace trackd {
namespace {

sockaddr_in Loopback(int port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

Descriptor NewSocket() {
  Descriptor made(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(made.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  return made;
}

}  // namespace

FlakyProxy::FlakyProxy(const std::string& server_address, double cut_chance, std::uint64_t seed)
    : listener_(NewSocket()) {
  sockaddr_in own = Loopback(0);
  socklen_t size = sizeof(own);
  auto* name = reinterpret_cast<sockaddr*>(&own);
  if (bind(listener_.get(), name, size) != 0 || listen(listener_.get(), 64) != 0 ||
      getsockname(listener_.get(), name, &size) != 0) {
    throw std::runtime_error("the proxy cannot listen: " + LastError());
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(own.sin_port));
  const int port = std::stoi(server_address.substr(server_address.rfind(':') + 1));
  thread_ =
      std::jthread([=, this](const std::stop_token& stop) { Run(stop, port, cut_chance, seed); });
}

void FlakyProxy::Run(const std::stop_token& stop, int server_port, double cut_chance,
                     std::uint64_t seed) {
  Random random(seed);
  std::vector<Descriptor> ends;  // Each connection's two ends are side by side, the client's first.
  std::vector<char> buffer(1 << 16);
  while (!stop.stop_requested()) {
    if (stalled_) {
      poll(nullptr, 0, 20);
      continue;
    }
    std::vector<pollfd> waiting;
    waiting.reserve(ends.size() + 1);
    for (const Descriptor& end : ends) {
      const bool is_held = holds_answers_ && waiting.size() % 2 == 1;
      waiting.push_back({end.get(), static_cast<short>(is_held ? POLLRDHUP : POLLIN)});
    }
    waiting.push_back({listener_.get(), POLLIN});
    poll(waiting.data(), waiting.size(), 20);
    if (stalled_) continue;  // What was sent after Stall() must not slip through.
    for (size_t i = 0; i < ends.size(); ++i) {
      if (waiting[i].revents == 0 || !ends[i].valid()) continue;
      const ssize_t got = recv(ends[i].get(), buffer.data(), buffer.size(), 0);
      const std::string_view data(buffer.data(), std::max<ssize_t>(got, 0));
      if (i % 2 == 0 && data.find(kHoldAnswers) != std::string_view::npos)
        holds_answers_ = !holds_answers_;
      if (i % 2 == 1 && holds_answers_ && (waiting[i].revents & POLLRDHUP) != 0) {
        // The server has gone, and what was held is lost with it.
        ends[i] = Descriptor();
        ends[i ^ 1] = Descriptor();
        continue;
      }
      const bool cut = got > 0 && random.Chance(cut_chance);
      cuts_ += cut ? 1 : 0;
      if (got > 0 && !cut && send(ends[i ^ 1].get(), buffer.data(), got, MSG_NOSIGNAL) == got)
        continue;
      ends[i] = Descriptor();
      ends[i ^ 1] = Descriptor();
    }
    std::erase_if(ends, [](const Descriptor& end) { return !end.valid(); });
    if (waiting.back().revents == 0) continue;
    Descriptor client(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    Descriptor server = NewSocket();
    const sockaddr_in target = Loopback(server_port);
    if (!client.valid() ||
        connect(server.get(), reinterpret_cast<const sockaddr*>(&target), sizeof(target)) != 0)
      continue;
    ends.push_back(std::move(client));
    ends.push_back(std::move(server));
  }
}

}  // namespace trackd
