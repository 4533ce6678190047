#include "core/track/edit/track_manager.h"
#include "core/track/model/attributes.h"
#include "core/world/world.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// A key of one byte and this value make an attribute of 1,000 bytes.
const std::string kThousandBytes(1000 - 1 - kAttributeOverheadBytes, 'x');

class SizeLimits : public testing::Test {
 protected:
  absl::Status Try(const EditBatch& batch) { return manager.Apply(batch, World()).status(); }
  void Limit(size_t bytes) {
    manager = TrackManager(manager.workspace(), manager.revision(), {.max_attribute_bytes = bytes});
  }
  size_t Bytes() const { return manager.workspace().track.attribute_bytes(); }

  TrackManager manager{{.track = SquareTrack()}, 0, {}};
};

TEST_F(SizeLimits, EachEditThatAddsAttributesIsTakenAtTheLimitAndRefusedPastIt) {
  Must(Try({UpdateInterfaces{{}, {.attributes = {{"a", kThousandBytes}}}}}));
  const TrackManager start = manager;
  ASSERT_EQ(Bytes(), 4000U);
  const AttributePatch more = {{"b", kThousandBytes}};
  const Commit doubling =
      Must(manager.Apply({UpdateInterfaces{{}, {.attributes = more}}}, World()));
  const Workspace doubled = manager.workspace();
  const std::vector<std::pair<Edit, size_t>> edits = {
      {UpdateInterfaces{{}, {.attributes = more}}, 8000},
      {UpdateInterfaces{{}, {.attributes = {{"a", {}}, {"b", kThousandBytes + "y"}}}}, 4004},
      {UpdateNodes{{}, 3, {.attributes = more}}, 8000},
      {UpdateInterface{InterfaceId{1}, {.attributes = more}}, 5000},
      {CreateInterface{.fields = {.attributes = more}}, 5000},
      {AddNode{InterfaceId{1}, {.attributes = more}}, 5000},
      {UpdateNode{InterfaceId{1}, 0, {.attributes = more}}, 5000},
      {MoveStartLine{50.0}, 5000},
      {ResampleInterfaces{.spacing_m = 10}, 40'000},  // 400 m of road.
      {ReplaceTrack{doubled.track}, 8000},
      {Restore{doubled}, 8000},
      {Revert{doubling.inverse, doubling.change}, 8000}};
  for (const auto& [edit, bytes] : edits) {
    SCOPED_TRACE(edit.index());
    manager = start;
    Limit(bytes - 1);
    EXPECT_TRUE(FailsWith(Try({edit}), reason::kLimitExceeded, "--max-attributes-mb"));
    EXPECT_TRUE(manager.workspace() == start.workspace());
    Limit(bytes);
    Must(Try({edit}));
    EXPECT_EQ(Bytes(), bytes);
  }
}

TEST_F(SizeLimits, ATrackThatIsOverTheLimitCanStillBeEditedAndShrunk) {
  Must(Try({UpdateInterfaces{{}, {.attributes = {{"a", kThousandBytes}, {"b", kThousandBytes}}}}}));
  Limit(1000);
  Must(Try({UpdateInterfaces{{}, {.width_m = 3}}}));
  Must(Try({UpdateInterfaces{{}, {.attributes = {{"a", {}}}}}}));
  Must(Try({DeleteInterface{InterfaceId{2}}}));
  EXPECT_EQ(Bytes(), 3000U);
}

TEST_F(SizeLimits, TheCountedSizeIsThatOfTheTrackHoweverItWasReached) {
  Random random(3);
  Workspace replayed = manager.workspace();
  for (int round = 0; round < 300; ++round) {
    const InterfaceId id{1 + random.Below(manager.workspace().track.next_ids().iface)};
    const AttributePatch patch = {{std::to_string(random.Below(3)), std::string(round, 'v')},
                                  {std::to_string(3 - random.Below(3)), std::nullopt}};
    const std::array<Edit, 7> edits = {UpdateInterfaces{{.first = id}, {.attributes = patch}},
                                       UpdateNodes{{}, round % 5, {.attributes = patch}},
                                       CreateInterface{.fields = {.attributes = patch}},
                                       DeleteInterface{id},
                                       DeleteNode{id, round % 5},
                                       ResampleInterfaces{.spacing_m = random.Between(10, 60)},
                                       ReversePaths{}};
    const absl::StatusOr<Commit> commit = manager.Apply({edits[random.Below(7)]}, World());
    if (!commit.ok()) continue;
    replayed.Apply(commit->change);
    size_t bytes = 0;
    for (const Link& link : manager.workspace().Snapshot().track.links) {
      std::vector<Attributes> all = {link.iface.attributes};
      for (const Node& node : link.iface.nodes) all.push_back(node.attributes);
      for (const Attributes& attributes : all) {
        for (const auto& [key, value] : attributes.map()) bytes += 128 + key.size() + value.size();
      }
    }
    ASSERT_EQ(Bytes(), bytes) << round;
    ASSERT_EQ(replayed.track.attribute_bytes(), bytes) << round;
  }
  EXPECT_GT(manager.revision(), 150U);
}

TEST_F(SizeLimits, AttributesThatOneEditGivesToManyAreKeptOnce) {
  Must(Try({UpdateInterfaces{{}, {.attributes = {{"a", "1"}}}},
            UpdateInterfaces{{}, {.attributes = {{"b", "2"}}}}}));
  const Track& track = manager.workspace().track;
  EXPECT_EQ(At(track, 4).attributes.map(), (Attributes::Map{{"a", "1"}, {"b", "2"}}));
  EXPECT_EQ(&At(track, 1).attributes.map(), &At(track, 4).attributes.map());
}

TEST_F(SizeLimits, ABatchThatCopiesLargeAttributesAgainAndAgainIsRefused) {
  AttributePatch full;
  for (int key = 0; key < 100; ++key) full[std::to_string(key)] = std::string(1024, 'x');
  Must(Try({ResampleInterfaces{.spacing_m = 4}, UpdateInterfaces{{}, {.attributes = full}}}));
  // Each pass over 100 interfaces of 112 KB counts as 11,300 of the million that are allowed.
  Must(Try(EditBatch(80, UpdateInterfaces{{}, {.width_m = 3}})));
  EXPECT_TRUE(FailsWith(Try(EditBatch(100, UpdateInterfaces{{}, {.width_m = 4}})),
                        reason::kLimitExceeded, "too often"));
}

}  // namespace
}  // namespace trackd
