// Clients that only wait, or that are slow, hold none of the server's threads.
#include <filesystem>

#include "tests/e2e/support/web_served.h"
#include "tests/support/eventually.h"

namespace trackd {
namespace {

class WaitingClients : public WebServed {
 protected:
  static constexpr size_t kMany = 200;
  // The pools, gRPC's among them, keep a few threads for a while after any work.
  static constexpr std::ptrdiff_t kSpareThreads = 16;

  std::ptrdiff_t Threads() const {
    const std::string tasks = fmt::format("/proc/{}/task", server->process().pid());
    return std::distance(std::filesystem::directory_iterator(tasks), {});
  }
};

TEST_F(WaitingClients, IdleAndSlowConnectionsAddNoThreads) {
  Must(Call<v1::CreateSessionRequest>());
  for (const bool tls : {false, true}) {
    if (tls) RestartWithTls();
    const std::ptrdiff_t before = Threads();
    // In turn: silent, halfway through the head, and waiting to send the body.
    const std::string request = RawCall(kGetSession);
    const std::array<size_t, 3> sent = {0, 20, request.size() - 1};
    std::vector<RawConnection> connections;
    for (size_t i = 0; i < kMany; ++i) {
      connections.push_back(Connect());
      connections.back().Send(request.substr(0, sent[i % 3]));
    }
    Must(Post(kGetSession).status);  // The others were accepted before this one.
    EXPECT_LE(Threads(), before + kSpareThreads);
    for (size_t i = 0; i < kMany; ++i) {
      connections[i].Send(request.substr(sent[i % 3]));
      ASSERT_TRUE(connections[i].ReadThrough("grpc-status:0").ends_with("grpc-status:0")) << i;
    }
    EXPECT_LE(Threads(), before + kSpareThreads);
  }
}

}  // namespace
}  // namespace trackd
