#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "proto/codec/reasons.h"
#include "tests/e2e/support/served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using Durability = Served;

// Sends numbered batches until one fails, and begins with that one the next time. Each makes two
// interfaces that carry its number, so that half a batch or a doubled one shows.
struct Writer {
  void WriteUntilFailure(const Client& client, std::atomic<int>& acknowledged, int most) {
    for (; most > 0 && client.Call(Batch()).ok(); --most, ++next) ++acknowledged;
    acknowledged += 1'000'000;  // Nobody need wait for more.
  }

  std::string Mark(int number) const { return fmt::format("{}-{}", name, number); }

  v1::EditTrackRequest Batch() const {
    const std::string edit = fmt::format(
        "edits {{ create_interface {{ fields {{ attributes {{ key: 'mark' value: '{}' }} }} "
        "spacing_m: 1 snap {{ skip: true }} }} }} ",
        Mark(next));
    return Parse<v1::EditTrackRequest>(
        fmt::format("session: 's' {0} {0} write {{ request_id: '{1}' }}", edit, Mark(next)));
  }

  std::string name;
  int next = 0;
};

TEST_F(Durability, KillNineUnderWriteLoadLosesNoAcknowledgedEditAndAppliesNoneTwice) {
  const char* asked = std::getenv("TRACKD_KILL_ROUNDS");
  const int rounds = asked != nullptr ? std::stoi(asked) : 200;
  const Words flags = {"--keep-commits", "40"};  // So that some kills fall in a compaction.
  Restart(flags);
  Must(Call<v1::CreateSessionRequest>());
  Random random(1);
  std::vector<Writer> writers = {{"a"}, {"b"}, {"c"}};
  for (int round = 0; round < rounds; ++round) {
    std::atomic<int> acknowledged = 0;
    {
      std::vector<std::jthread> threads;
      threads.reserve(writers.size());
      for (Writer& writer : writers)
        threads.emplace_back([&] { writer.WriteUntilFailure(*client, acknowledged, 1000); });
      if (round % 10 == 0) Must(AddMesh({{fmt::format("m{}.obj", round), PlaneObj(round)}}));
      for (const int enough = acknowledged + 1 + static_cast<int>(random.Below(12));
           acknowledged < std::min(enough, 1'000'000);)
        std::this_thread::yield();
      server->process().Signal(SIGKILL);
    }
    Restart(flags);

    std::map<std::string, int> marks;
    const v1::GetTrackResponse track = Must(FetchTrack(*client, "s"));
    for (const v1::Interface& iface : track.paths(0).interfaces())
      ++marks[iface.attributes().at("mark")];
    for (const auto& [mark, count] : marks) ASSERT_EQ(count, 2) << mark << " in round " << round;
    for (const Writer& writer : writers) {
      for (int number = 0; number < writer.next; ++number)
        ASSERT_TRUE(marks.contains(writer.Mark(number))) << round;
    }
    for (int added = 0; added <= round; added += 10)
      ASSERT_EQ(Snap({0, added + 0.2, 0}).mesh(), fmt::format("m{}.obj", added));
  }
  EXPECT_GT(writers[0].next + writers[1].next + writers[2].next, rounds);
}

std::string LargeEdit(int number) {
  std::string edit = "edits { create_interface { fields { ";
  for (int key = 0; key < 50; ++key)
    edit += fmt::format("attributes {{ key: '{}' value: '{:>1000}' }} ", key, number);
  return edit + "} } }";
}

class Filling : public Served {
 protected:
  // Edits until that fails, checks that reads still work and nothing changed, and gives the error.
  absl::Status Fill() {
    for (int i = 0; i < 500; ++i) {
      const std::uint64_t revision = Must(Call<v1::GetSpeedRequest>("position { }")).revision();
      const auto response = Edit(LargeEdit(i));
      if (response.ok()) continue;
      EXPECT_EQ(Must(Call<v1::GetSpeedRequest>("position { }")).revision(), revision);
      EXPECT_EQ(Must(Call<v1::ListCommitsRequest>()).commits(0).revision(), revision);
      return response.status();
    }
    return absl::OkStatus();
  }

  void ExpectRecovered() {
    Must(Edit(LargeEdit(0)));
    const std::string before = Export();
    Restart();
    EXPECT_TRUE(Export() == before);
  }
};

TEST_F(Filling, AFailingWriteIsAnErrorAndTheServerRecovers) {
  Import(SquareTrack());
  rlimit limit{600'000, RLIM_INFINITY};
  ASSERT_EQ(prlimit(server->process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  EXPECT_TRUE(FailsWith(Fill(), reason::kStoreUnavailable, "disk"));
  EXPECT_FALSE(Edit(LargeEdit(0)).ok());
  limit.rlim_cur = RLIM_INFINITY;
  ASSERT_EQ(prlimit(server->process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  ExpectRecovered();
}

TEST_F(Filling, AFullStoreIsAnErrorUntilRoomIsMade) {
  Restart({"--max-store-mb", "2"});
  Import(SquareTrack());
  Must(Call<v1::CopySessionRequest>("new_session: 'spare'"));
  for (int i = 0; i < 8; ++i) Must(Edit("session: 'spare' " + LargeEdit(i)));
  EXPECT_TRUE(FailsWith(Fill(), reason::kStoreFull, "--max-store-mb"));
  Must(Call<v1::DeleteSessionRequest>("session: 'spare'"));
  ExpectRecovered();
}

TEST_F(Filling, ASessionOverItsSizeCanStillShrink) {
  Restart({"--max-session-mb", "1"});
  Import(SquareTrack());
  EXPECT_TRUE(FailsWith(Fill(), reason::kLimitExceeded, "--max-session-mb"));
  Must(Call<v1::UndoRequest>());
  for (int id = 5; id < 9; ++id)
    Must(Edit(fmt::format("edits {{ delete_interface {{ interface {{ id: {} }} }} }}", id)));
  Must(Call<v1::TrimHistoryRequest>());
  ExpectRecovered();
}

}  // namespace
}  // namespace trackd
