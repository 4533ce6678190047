#include "core/track/edit/track_manager.h"
#include "core/track/model/layout.h"
#include "core/world/world.h"
#include "tests/core/track/reference_model.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// Mostly valid edits of the model as it stands, with some bad values and unknown ids.
class EditMaker {
 public:
  EditMaker(Random& random, const ReferenceModel& model) : random_(random), model_(model) {}

  Edit Next() {
    const int line = static_cast<int>(random_.Below(3));
    switch (random_.Below(20)) {
      case 0:
        return CreatePath{.fields = PathFields()};
      case 1:
        return UpdatePath{SomePath(), PathFields()};
      case 2:
        return random_.Chance(0.4) ? Edit(DeletePath{SomePath()})
                                   : Edit(DeleteNode{SomeInterface(), line});
      case 3:
      case 4:
      case 5:
        return Create(CreateInterface::AtEndOf{SomePath()});
      case 6:
      case 7:
        return Create(CreateInterface::After{SomeInterface()});
      case 8:
      case 9:
        return Create(CreateInterface::Before{SomeInterface()});
      case 10:
      case 11:
        return UpdateInterface{SomeInterface(), InterfaceFields()};
      case 12:
      case 13:
      case 14:
        return DeleteInterface{SomeInterface()};
      case 15:
        return UpdateNode{SomeInterface(), line, NodeFields()};
      default:
        return AddNode{SomeInterface(), NodeFields()};
    }
  }

 private:
  template <typename T>
  std::optional<T> Maybe(T value) {
    return random_.Chance(0.3) ? std::optional(value) : std::nullopt;
  }
  double Amount(double high) { return random_.Chance(0.04) ? -1 : random_.Between(0.01, high); }
  Clearable<double> MaybeClearable(double high) {
    return random_.Chance(0.1) ? Clearable<double>(std::in_place)
                               : Maybe(std::optional(Amount(high)));
  }

  PathId SomePath() {
    if (model_.paths.empty() || random_.Chance(0.1))
      return PathId{random_.Below(model_.next.path + 1)};
    return model_.paths[random_.Below(model_.paths.size())].path.id;
  }

  InterfaceId SomeInterface() {
    const auto* path =
        model_.paths.empty() ? nullptr : &model_.paths[random_.Below(model_.paths.size())];
    if (path == nullptr || path->interfaces.empty() || random_.Chance(0.03))
      return InterfaceId{random_.Below(model_.next.iface + 2)};
    return path->interfaces[random_.Below(path->interfaces.size())].id;
  }

  AttributePatch SomeAttributes() {
    if (random_.Chance(0.7)) return {};
    return {{std::to_string(random_.Below(3)), Maybe(std::to_string(random_.Below(100)))}};
  }

  PathPatch PathFields() {
    return {Maybe(std::string("named")),
            Maybe(random_.Chance(0.5)),
            MaybeClearable(50),
            Maybe(true),
            Maybe(true),
            Maybe(InterfaceRef(SomeInterface())),
            Maybe(InterfaceRef(SomeInterface()))};
  }

  InterfacePatch InterfaceFields() {
    return {Maybe(random_.Chance(0.04) ? Vec3{std::nan(""), 0, 0} : random_.Within(300)),
            Maybe(random_.Chance(0.04) ? Quat{0, 0, 0, 0}
                                       : LookAlong(random_.Within(1), random_.Within(1))),
            Maybe(Amount(20)),
            MaybeClearable(30),
            Maybe(random_.Chance(0.5)),
            SomeAttributes()};
  }

  NodePatch NodeFields() {
    return {Maybe(Amount(1.05)), MaybeClearable(60), Maybe(true), Maybe(true), SomeAttributes()};
  }

  template <typename Place>
  Edit Create(Place place) {
    return CreateInterface{"", place, InterfaceFields(), Maybe(random_.Between(1, 30))};
  }

  Random& random_;
  const ReferenceModel& model_;
};

void ExpectSamePath(const Layout& layout, const PathLayout& path,
                    const ReferenceModel::ListedPath& listed) {
  ASSERT_TRUE(*path.path == listed.path);
  ASSERT_EQ(path.end - path.first, listed.interfaces.size());
  double station_m = 0;
  for (size_t i = 0; i < listed.interfaces.size(); ++i) {
    const Section& section = layout.sections()[path.first + i];
    const Interface& actual = *section.iface;
    Interface expected = listed.interfaces[i];
    ASSERT_TRUE(Near(actual.position, expected.position));
    ASSERT_TRUE(Near(actual.look(), expected.look()));
    ASSERT_TRUE(Near(actual.up(), expected.up()));
    const double step_m =
        i > 0 ? Distance(listed.interfaces[i - 1].position, expected.position) : 0;
    ASSERT_NEAR(layout.TrackDistanceM(path.first + i), step_m, 1e-8);
    ASSERT_NEAR(section.station_m, station_m += step_m, 1e-7);
    expected.position = actual.position;
    expected.rotation = actual.rotation;
    ASSERT_TRUE(actual == expected) << "interface " << Number(expected.id);
  }
  if (listed.path.closed && !listed.interfaces.empty()) {
    station_m += Distance(listed.interfaces.back().position, listed.interfaces.front().position);
  }
  ASSERT_NEAR(path.length_m, station_m, 1e-7);
}

void ExpectSame(const Track& track, const ReferenceModel& model) {
  Must(track.Check());
  ASSERT_TRUE(track.next_ids() == model.next);
  const Layout layout(track);
  ASSERT_EQ(layout.paths().size(), model.paths.size());
  for (size_t i = 0; i < model.paths.size(); ++i)
    ExpectSamePath(layout, layout.paths()[i], model.paths[i]);
}

TEST(TrackManagerProperty, MatchesThePlainModelAndSoDoesAReplayOfItsCommits) {
  int accepted = 0;
  int refused = 0;
  for (std::uint64_t seed = 1; seed <= 25; ++seed) {
    Random random(seed);
    TrackManager manager;
    ReferenceModel model;
    Workspace replica;
    Workspace earlier;
    ReferenceModel earlier_model;
    for (int round = 0; round < 400; ++round) {
      SCOPED_TRACE(fmt::format("seed {}, round {}", seed, round));
      EditBatch batch;
      for (size_t left = 1 + random.Below(4); left > 0; --left)
        batch.push_back(EditMaker(random, model).Next());
      const absl::StatusOr<Commit> commit = manager.Apply(batch, World());
      ASSERT_EQ(commit.ok(), model.Apply(batch)) << commit.status();
      ++(commit.ok() ? accepted : refused);
      if (commit.ok()) replica.Apply(commit->change);
      ExpectSame(manager.workspace().track, model);
      ExpectSame(replica.track, model);
      if (round % 50 == 49) {
        // Copies share pages, so an old one must be unharmed; and a change can lead back to it.
        ExpectSame(earlier.track, earlier_model);
        Workspace rewound = replica;
        rewound.Apply(earlier.ChangeFrom(replica));
        ExpectSame(rewound.track, earlier_model);
        earlier = manager.workspace();
        earlier_model = model;
      }
      if (HasFailure()) return;
    }
  }
  EXPECT_GT(accepted, 3000);
  EXPECT_GT(refused, 1000);
}

// Makes random valid commits, with the model following along.
struct RandomEditor {
  explicit RandomEditor(std::uint64_t seed) : random(seed) {}

  Commit Step() {
    while (true) {
      EditBatch batch;
      for (size_t left = 1 + random.Below(4); left > 0; --left)
        batch.push_back(EditMaker(random, model).Next());
      absl::StatusOr<Commit> commit = manager.Apply(batch, World());
      if (model.Apply(batch)) return Must(std::move(commit));
    }
  }

  Commit Undo(const Commit& commit) {
    Commit undo = Must(manager.Apply({Revert{commit.change, commit.inverse}}, World()));
    const Track& track = manager.workspace().track;
    Must(track.Check());
    model.paths.clear();
    for (const auto& [id, chain] : track.paths()) {
      model.paths.push_back({chain.path});
      track.ForEachIn(
          chain, [&](const Link& link) { model.paths.back().interfaces.push_back(link.iface); });
    }
    return undo;
  }

  Random random;
  TrackManager manager;
  ReferenceModel model;
};

bool SameButForNextIds(Track a, Track b) {
  a.ReserveIds(b.next_ids());
  b.ReserveIds(a.next_ids());
  return a == b;
}

TEST(RevertProperty, ALoneEditorUndoesAndRedoesEveryStepExactly) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    RandomEditor editor(seed);
    std::vector<Track> states;
    std::vector<Commit> commits;
    for (int i = 0; i < 120; ++i) {
      states.push_back(editor.manager.workspace().track);
      commits.push_back(editor.Step());
    }
    states.push_back(editor.manager.workspace().track);
    for (size_t i = commits.size(); i-- > 0;) {
      commits[i] = editor.Undo(commits[i]);
      ASSERT_TRUE(commits[i].results[0].skipped.empty()) << seed << ", " << i;
      ASSERT_TRUE(SameButForNextIds(editor.manager.workspace().track, states[i]))
          << seed << ", " << i;
    }
    for (size_t i = 0; i < commits.size(); ++i) {
      editor.Undo(commits[i]);
      ASSERT_TRUE(SameButForNextIds(editor.manager.workspace().track, states[i + 1]))
          << seed << ", " << i;
    }
  }
}

TEST(RevertProperty, AnyEarlierCommitCanBeTakenBackAndTheTrackStaysValid) {
  size_t skipped = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    RandomEditor editor(seed);
    Workspace replica;
    std::vector<Commit> commits = {editor.Step()};
    for (int i = 0; i < 300; ++i) {
      replica.Apply(commits.back().change);
      ASSERT_TRUE(replica == editor.manager.workspace()) << seed << ", " << i;
      const Commit& earlier =
          commits[commits.size() - 1 - editor.random.Below(std::min<size_t>(commits.size(), 30))];
      commits.push_back(editor.random.Chance(0.4) ? editor.Undo(earlier) : editor.Step());
      skipped += commits.back().results[0].skipped.size();
    }
  }
  EXPECT_GT(skipped, 100U);
}

}  // namespace
}  // namespace trackd
