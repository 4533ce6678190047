// Clients that only wait, or that are slow, hold none of the server's threads.
#include <algorithm>
#include <atomic>
#include <filesystem>
#include <thread>

#include "proto/codec/reasons.h"
#include "tests/e2e/support/web_served.h"
#include "tests/support/eventually.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

class WaitingClients : public WebServed {
 protected:
  static constexpr size_t kMany = 200;
  // The pools, gRPC's among them, keep a few threads for a while after any work.
  static constexpr std::ptrdiff_t kSpareThreads = 16;

  // An edit whose commit has `text` in it.
  static std::string Note(const std::string& text) {
    return "edits { update_interface { interface { id: 1 } fields { attributes { key: 'note' "
           "value: '" +
           text + "' } } } }";
  }

  std::ptrdiff_t Threads() const { return Count("task"); }
  std::ptrdiff_t Descriptors() const { return Count("fd"); }

 private:
  std::ptrdiff_t Count(const char* kind) const {
    const std::string listing = fmt::format("/proc/{}/{}", server->process().pid(), kind);
    return std::distance(std::filesystem::directory_iterator(listing), {});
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

TEST_F(WaitingClients, WatchesOnBothPortsAddNoThreadsAndGetEveryCommitOnce) {
  constexpr std::uint64_t kEdits = 20;
  Import(SquareTrack());
  const std::ptrdiff_t before = Threads();
  std::vector<RawConnection> web;
  while (web.size() < kMany) web.push_back(Watch());
  std::vector<std::vector<std::uint64_t>> revisions(kMany);
  std::atomic<size_t> begun = 0;
  std::atomic<size_t> caught_up = 0;
  std::vector<std::jthread> watchers;
  watchers.reserve(kMany);
  for (std::vector<std::uint64_t>& seen : revisions) {
    watchers.emplace_back([&] {
      const auto take = [&](const v1::WatchResponse& message) {
        if (message.has_presences()) return void(++begun);
        seen.push_back(message.revision());
        if (message.revision() == 1 + kEdits) ++caught_up;
      };
      EXPECT_TRUE(FailsWith(client->Call(Make<v1::WatchRequest>(""), take), reason::kSessionMoved));
    });
  }
  EXPECT_TRUE(Eventually([&] { return begun == kMany; }));
  EXPECT_TRUE(Eventually([&] { return Threads() <= before + kSpareThreads; })) << Threads();

  std::vector<std::uint64_t> expected = {1};  // The snapshot.
  for (std::uint64_t i = 1; i <= kEdits; ++i) {
    EXPECT_TRUE(Edit(Note(fmt::format("<{}>", i))).ok());
    expected.push_back(1 + i);
  }
  EXPECT_TRUE(Eventually([&] { return caught_up == kMany; }));
  EXPECT_LE(Threads(), before + kSpareThreads);
  for (RawConnection& watch : web) {
    const std::string all = watch.ReadThrough(fmt::format("<{}>", kEdits));
    for (std::uint64_t i = 1; i <= kEdits; ++i) EXPECT_TRUE(Has(all, fmt::format("<{}>", i)));
  }
  Must(Call<v1::DeleteSessionRequest>());
  watchers.clear();
  EXPECT_EQ(std::ranges::count(revisions, expected), kMany);
}

TEST_F(WaitingClients, WatchersThatStopReadingHoldUpNoOtherAndLoseNothing) {
  // The snapshot has 10 MB, which is more than a connection's buffers hold.
  Import(BankedCircle(10'000, 10'000, 0));
  Must(
      Edit(fmt::format("edits {{ update_interfaces {{ fields {{ attributes {{ key: 'a' value: "
                       "'{:a>1000}' }} }} }} }}",
                       "")));
  const std::ptrdiff_t before = Threads();
  const std::ptrdiff_t descriptors = Descriptors();
  std::vector<RawConnection> stalled;
  while (stalled.size() < 2 * kSpareThreads) stalled.push_back(Watch());
  Must(Edit(Note("<later>")));
  const WebReply other =
      Post(kWatch, Frame(Make<v1::WatchRequest>("once: true").SerializeAsString()));
  Must(other.status);
  EXPECT_GT(other.messages.size(), 30U);
  EXPECT_LE(Threads(), before + kSpareThreads);
  const std::string resumed = stalled[0].ReadThrough("<later>");
  EXPECT_TRUE(resumed.ends_with("<later>"));
  EXPECT_GT(resumed.size(), 10'000'000U);
  stalled.clear();  // They hang up in the middle of a write.
  EXPECT_TRUE(Eventually([&] { return Descriptors() < descriptors + 8; })) << Descriptors();
}

}  // namespace
}  // namespace trackd
