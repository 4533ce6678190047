#include <csignal>
#include <set>
#include <thread>

#include "tests/e2e/support/served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using Durability = Served;

TEST_F(Durability, EveryAcknowledgedEditAndMeshSurvivesKillNine) {
  Must(Call<v1::CreateSessionRequest>());
  const std::string epoch = Must(Call<v1::GetSessionRequest>()).session().epoch();
  Random random(1);
  std::set<std::uint64_t> acknowledged;
  int meshes = 0;
  for (int round = 0; round < 12; ++round) {
    std::atomic<size_t> edits = 0;
    // Batches are large enough to bring snapshots, and make two interfaces so that half of one
    // shows.
    const std::string batch =
        "edits { create_interface { fields { attributes { key: 'k' value: '" +
        std::string(1000, 'v') +
        "' } } snap { skip: true } } } edits { create_interface { snap { skip: true } } }";
    std::thread editor([&] {
      for (auto response = Edit(batch); response.ok() && edits < 5000; response = Edit(batch)) {
        for (const v1::EditResult& result : response->results())
          acknowledged.insert(result.interface_id());
        ++edits;
      }
      edits = 5000;
    });
    EXPECT_TRUE(AddMesh({{fmt::format("m{}.obj", meshes), PlaneObj(meshes)}}).ok());
    ++meshes;
    for (const size_t more = edits + random.Below(40); edits < std::min<size_t>(more, 5000);)
      std::this_thread::yield();
    server->process().Signal(SIGKILL);
    editor.join();
    Restart();

    const v1::GetTrackResponse track = Must(FetchTrack(*client, "s"));
    std::set<std::uint64_t> stored;
    for (const v1::Path& path : track.paths()) {
      for (const v1::Interface& interface : path.interfaces()) stored.insert(interface.id());
    }
    ASSERT_EQ(track.epoch(), epoch);
    ASSERT_TRUE(
        std::includes(stored.begin(), stored.end(), acknowledged.begin(), acknowledged.end()));
    ASSERT_EQ(stored.size(), 2 * (track.revision() - meshes));
    ASSERT_LE(stored.size(), acknowledged.size() + 2);  // One batch may have been in flight.
    acknowledged = stored;
    for (int i = 0; i < meshes; ++i)
      ASSERT_EQ(Snap({0, i + 0.2, 0}).mesh(), fmt::format("m{}.obj", i));
  }
  EXPECT_GT(acknowledged.size(), 200U);
}

}  // namespace
}  // namespace trackd
