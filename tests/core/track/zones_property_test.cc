// Random edits of every kind on tracks with zones and kerbs, undone by one author and by two.
#include <set>

#include "core/track/edit/track_manager.h"
#include "core/world/world.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// The interfaces of a zone in order, with both ends.
std::vector<const Interface*> WalkZone(const Track& track, const Zone& zone) {
  const Link* link = Must(track.GetLink(zone.first));
  std::vector<const Interface*> passed = {&link->iface};
  do {
    const InterfaceId start = track.paths().at(link->path).first;
    link = Must(track.GetLink(link->next != kNoInterface ? link->next : start));
    passed.push_back(&link->iface);
  } while (link->iface.id != zone.last);
  return passed;
}

// Each zone has the same corners in the world, and holds the same of the interfaces that remain.
void ExpectZonesOnSameRoad(const Track& before, const Track& after) {
  ASSERT_EQ(before.zones().size(), after.zones().size());
  const auto shared_ids = [](const std::vector<const Interface*>& passed, const Track& other) {
    std::set<InterfaceId> ids;
    for (const Interface* one : passed) {
      if (other.GetLink(one->id).ok()) ids.insert(one->id);
    }
    return ids;
  };
  const auto sum_of_corners = [](const std::vector<const Interface*>& passed, const Zone& zone) {
    Vec3 sum;
    for (const Interface* end : {passed.front(), passed.back()})
      sum = sum + end->PointAt(zone.from_t) + end->PointAt(zone.to_t);
    return sum;
  };
  for (size_t i = 0; i < before.zones().size(); ++i) {
    const auto was = WalkZone(before, before.zones()[i]);
    const auto is = WalkZone(after, after.zones()[i]);
    EXPECT_TRUE(shared_ids(was, after) == shared_ids(is, before));
    EXPECT_TRUE(
        Near(sum_of_corners(is, after.zones()[i]), sum_of_corners(was, before.zones()[i]), 1e-6));
  }
}

class ZoneEditor {
 public:
  explicit ZoneEditor(std::uint64_t seed) : random(seed) {
    Track start = ClosedTrack(WindingLoop(random, 24, 600));
    AddPath(start, {.from = InterfaceId{3}},
            {{0, 0, 900}, {0, 0, 920}, {5, 0, 950}, {15, 0, 960}, {30, 0, 980}, {50, 0, 990}});
    manager_ = {{start}, 0, {.max_interfaces = 150}};
    past_.push_back(manager_.workspace());
  }

  const Track& track() const { return manager_.workspace().track; }

  Commit Step() {
    while (true) {
      const bool keeps_road = random.Chance(0.25);
      EditBatch batch;
      for (size_t left = 1 + random.Below(2); left > 0; --left)
        batch.push_back(keeps_road ? EditThatKeepsTheRoad() : AnyEdit());
      const Track before = track();
      absl::StatusOr<Commit> commit = manager_.Apply(batch, World());
      // Only a node's own `t` can be refused for lying beyond the kerb.
      const bool sets_t = std::ranges::any_of(
          batch, [](const Edit& edit) { return std::holds_alternative<UpdateNodes>(edit); });
      EXPECT_TRUE(sets_t || !Has(std::string(commit.status().message()), ": t is"))
          << commit.status();
      if (!commit.ok()) continue;
      if (keeps_road) ExpectZonesOnSameRoad(before, track());
      return Checked(*std::move(commit));
    }
  }

  Commit Undo(const Commit& commit) {
    manager_ = {manager_.workspace(), manager_.revision(), {}};
    Commit undo = Must(manager_.Apply({Revert{commit.change, commit.inverse}}, World()));
    manager_ = {manager_.workspace(), manager_.revision(), {.max_interfaces = 150}};
    return Checked(std::move(undo));
  }

  Random random;

 private:
  // The track is valid, no id is given again, and the commit leads there and back.
  Commit Checked(Commit commit) {
    Must(track().Check());
    EXPECT_GE(track().next_ids().zone, past_.back().track.next_ids().zone);
    Workspace replica = past_.back();
    replica.Apply(commit.change);
    EXPECT_TRUE(replica == manager_.workspace());
    replica.Apply(commit.inverse);
    EXPECT_TRUE(replica == past_.back());
    Must(replica.track.Check());
    past_.push_back(manager_.workspace());
    return commit;
  }

  template <typename T>
  std::optional<T> Maybe(T value) {
    return random.Chance(0.5) ? std::optional(value) : std::nullopt;
  }

  PathId SomePath() {
    if (track().paths().empty() || random.Chance(0.6)) return kNoPath;
    return track().paths().rbegin()->first;
  }

  InterfaceId On(PathId path) {
    std::vector<InterfaceId> ids = {};
    for (const auto& [id, chain] : track().paths()) {
      if (id == path || (path == kNoPath && id == track().paths().begin()->first))
        track().ForEachIn(chain, [&](const Link& link) { ids.push_back(link.iface.id); });
    }
    return ids.empty() ? kNoInterface : ids[random.Below(ids.size())];
  }

  Zone SomeZone() {
    return track().zones().empty() ? Zone{} : track().zones()[random.Below(track().zones().size())];
  }

  Range SomeRange() {
    const PathId path = SomePath();
    return random.Chance(0.3) ? Range{} : Range{.first = On(path), .last = On(path)};
  }

  Clearable<EdgePatch> SomeEdge() {
    if (random.Chance(0.15)) return Clearable<EdgePatch>(std::in_place);
    return Maybe(std::optional(EdgePatch{Maybe(random.Between(0, 4)), Maybe(random.Between(0.5, 1)),
                                         Maybe(random.Between(0, 9))}));
  }

  ZonePatch SomeFields(bool with_ends) {
    ZonePatch fields{.kind = Maybe(static_cast<Zone::Kind>(1 + random.Below(3))),
                     .from_t = Maybe(random.Between(0, 0.7)),
                     .to_t = Maybe(random.Between(0.3, 1)),
                     .grip = Maybe(random.Between(0.2, 1.5))};
    if (fields.kind.value_or(Zone::Kind::kSurface) != Zone::Kind::kSurface) fields.grip.reset();
    const PathId path = SomePath();
    if (with_ends) std::tie(fields.first, fields.last) = std::pair(On(path), On(path));
    return fields;
  }

  Edit EditThatKeepsTheRoad() {
    switch (random.Below(7)) {
      case 0:
        return ReversePaths{Maybe(PathRef(SomePath()))};
      case 1:
        return MoveStartLine{InterfaceRef(On(SomePath()))};
      case 2:
        return MoveStartLine{random.Between(-200, 200)};
      case 3:
        return ResampleInterfaces{SomeRange(), random.Between(10, 60), random.Chance(0.5)};
      case 4:
        return SimplifyInterfaces{SomeRange(), random.Between(0.1, 8)};
      case 5:
        return CreateInterface{.place = CreateInterface::Before{On(SomePath())}};
      default:
        return UpdatePath{SomePath(), {.closed = true}};
    }
  }

  Edit AnyEdit() {
    const Workspace& earlier = past_[random.Below(past_.size())];
    switch (random.Below(18)) {
      case 0:
      case 1:
      case 2:
        return CreateZone{SomeFields(true)};
      case 3:
      case 4:
        return UpdateZone{SomeZone().id, SomeFields(random.Chance(0.4))};
      case 5:
        return DeleteZone{SomeZone().id};
      case 6:
        return DeleteInterface{SomeZone().first};
      case 7:
        return DeleteInterface{random.Chance(0.7) ? SomeZone().last : On(SomePath())};
      case 8:
        return SetWeather{random.Between(0.3, 1.2)};
      case 9:
        return UpdatePath{SomePath(), {.closed = random.Chance(0.3)}};
      case 10:
      case 11:
        return UpdateInterfaces{
            SomeRange(),
            {.width_m = Maybe(random.Between(5, 15)), .edges = {SomeEdge(), SomeEdge()}}};
      case 12:
        return UpdateNodes{{.first = SomeZone().first, .last = SomeZone().last},
                           static_cast<int>(random.Below(2)),
                           {.t = random.Chance(0.5) ? -0.08 : 1.08}};
      case 13:
        return random.Chance(0.5) ? Edit(SmoothInterfaces{SomeRange(), 50})
                                  : Edit(AddNode{On(SomePath())});
      case 14:
        return TransformInterfaces{.scale = random.Between(0.9, 1.1),
                                   .keep_widths = random.Chance(0.3)};
      case 15:
        if (random.Chance(0.5)) return Restore{earlier};
        return ReplaceTrack{.track = earlier.track,
                            .named_ids = random.Chance(0.5) ? earlier.track.next_ids() : NextIds{},
                            .weather_grip = Maybe(0.5)};
      case 16:
        if (track().paths().size() > 1) return DeletePath{track().paths().rbegin()->first};
        return CreateBranch{.fields = {.from = On(kNoPath), .rejoin = On(kNoPath)}};
      default:
        return EditThatKeepsTheRoad();
    }
  }

  TrackManager manager_;
  std::vector<Workspace> past_;
};

TEST(ZonesProperty, ALoneAuthorUndoesAndRedoesEveryStepExactly) {
  for (std::uint64_t seed = 1; seed <= 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    ZoneEditor editor(seed);
    std::vector<Track> states;
    std::vector<Commit> commits;
    for (int i = 0; i < 60; ++i) {
      states.push_back(editor.track());
      commits.push_back(editor.Step());
    }
    states.push_back(editor.track());
    const auto is_at = [&](Track state) {
      state.ReserveIds(editor.track().next_ids());
      return state == editor.track();
    };
    for (size_t i = commits.size(); i-- > 0;) {
      commits[i] = editor.Undo(commits[i]);
      ASSERT_TRUE(commits[i].results[0].skipped.empty())
          << i << ": " << commits[i].results[0].skipped[0].field;
      ASSERT_TRUE(is_at(states[i])) << i;
    }
    for (size_t i = 0; i < commits.size(); ++i) {
      editor.Undo(commits[i]);
      ASSERT_TRUE(is_at(states[i + 1])) << i;
    }
  }
}

TEST(ZonesProperty, TwoAuthorsUndoAndRedoInAnyOrderAndTheTrackStaysValid) {
  size_t zones_written = 0;
  size_t zones_skipped = 0;
  for (std::uint64_t seed = 1; seed <= 40 && !HasFailure(); ++seed) {
    ZoneEditor editor(seed);
    struct Author {
      std::vector<Commit> done;
      std::vector<Commit> undone;
    };
    std::array<Author, 2> authors;
    for (int i = 0; i < 200; ++i) {
      SCOPED_TRACE(fmt::format("seed {}, round {}", seed, i));
      Author& author = authors[editor.random.Below(2)];
      const bool redoes = editor.random.Chance(0.3);
      std::vector<Commit>& from = redoes ? author.undone : author.done;
      if (from.empty() || editor.random.Chance(0.55)) {
        author.done.push_back(editor.Step());
        author.undone.clear();
        continue;
      }
      const Commit undo = editor.Undo(from.back());
      from.pop_back();
      (redoes ? author.done : author.undone).push_back(undo);
      zones_written += undo.change.track.zones.size();
      zones_skipped += std::ranges::count_if(undo.results[0].skipped, [](const Skipped& one) {
        return one.field.starts_with("zones");
      });
    }
  }
  EXPECT_GT(zones_written, 300U);
  EXPECT_GT(zones_skipped, 20U);
}

}  // namespace
}  // namespace trackd
