#include "core/formats/rail/rail_paths.h"

#include <algorithm>

#include "core/base/errors.h"

namespace trackd {
namespace {

using Index = RailRun::Index;

// A path that has no id yet, though its interfaces have theirs.
struct Line {
  Path path;
  std::vector<Interface> interfaces;

  bool IsBranch() const { return path.from != kNoInterface || path.rejoin != kNoInterface; }
  bool Holds(InterfaceId id) const {
    return id >= interfaces.front().id && id <= interfaces.back().id;
  }
};

// A line is cut this many interfaces from its junction: within the diverging arm, clear of any
// fork.
constexpr std::ptrdiff_t kCutAt = 6;

// Each part gets a junction with the other, over the same step. A train goes on through its own
// path's junction, so it passes in both senses with nothing set.
void Couple(Line& before, Line& after) {
  before.path.rejoin = after.interfaces.front().id;
  after.path.from = before.interfaces.back().id;
}

Line CutHead(Line& line) {
  Line head{line.path, {line.interfaces.begin(), line.interfaces.begin() + kCutAt}};
  line.interfaces.erase(line.interfaces.begin(), line.interfaces.begin() + kCutAt);
  Couple(head, line);
  return head;
}

Line CutTail(Line& line) {
  Line tail{line.path, {line.interfaces.end() - kCutAt, line.interfaces.end()}};
  line.interfaces.erase(line.interfaces.end() - kCutAt, line.interfaces.end());
  Couple(line, tail);
  return tail;
}

class RailLayer {
 public:
  RailLayer(std::span<const RailRun> runs, const RailScale& scale, size_t max_interfaces)
      : runs_(runs), scale_(scale), max_interfaces_(max_interfaces), forks_(runs.size()) {}

  absl::StatusOr<Track> Lay(std::vector<std::string>& notes) {
    RETURN_IF_ERROR(FollowAll());
    ChooseMain(notes);
    RETURN_IF_ERROR(CheckInterfaceCount());
    // A path cannot join itself.
    for (size_t i = 1, count = lines_.size(); i < count; ++i) {
      if (lines_[i].Holds(lines_[i].path.from)) lines_.push_back(CutHead(lines_[i]));
      if (lines_[i].Holds(lines_[i].path.rejoin)) lines_.push_back(CutTail(lines_[i]));
    }
    if (lines_.size() > kMaxPaths)
      return Error(reason::kLimitExceeded, "its rails make {} paths; a track may have {}",
                   lines_.size(), kMaxPaths);
    lines_[0].path.name = "main";
    for (Line& line : lines_) {
      line.path.id = track_.NewPathId();
      track_.PutPath(line.path);
      InterfaceId previous = kNoInterface;
      for (Interface& iface : line.interfaces) {
        const InterfaceId after = std::exchange(previous, iface.id);
        track_.Insert(line.path.id, after, std::move(iface));
      }
    }
    return std::move(track_);
  }

 private:
  absl::Status CheckInterfaceCount() const {
    if (track_.next_ids().iface - 1 <= max_interfaces_) return absl::OkStatus();
    return Error(reason::kLimitExceeded,
                 "its rails make over {} interfaces, the most that a track may have",
                 max_interfaces_);
  }

  // Adds the line that begins with `first`, and returns its last run.
  absl::StatusOr<Index> Follow(Index first) {
    Line& line = lines_.emplace_back(Line{{.name = NameOf(runs_[first].place)}});
    for (Index index = first;;) {
      const RailRun& run = runs_[index];
      const RailRun& back = runs_[run.back];
      std::vector<Interface> along = InterfacesAlong(run, back.laid, scale_);
      for (Interface& iface : along) iface.id = track_.NewInterfaceId();
      RETURN_IF_ERROR(CheckInterfaceCount());
      forks_[index] = (run.from_toe ? along.front() : along.back()).id;
      std::ranges::move(along, std::back_inserter(line.interfaces));
      line.path.two_way = line.path.two_way || (back.reached && !back.laid);
      if (!run.next || (run.diverges && !run.from_toe)) return index;
      line.path.closed = *run.next == first;
      if (line.path.closed) return index;
      index = *run.next;
    }
  }

  absl::Status FollowAll() {
    std::vector<std::pair<Index, Index>> ends;  // By line.
    // Whatever is left after the lines that have a beginning is a loop.
    for (const bool loops : {false, true}) {
      for (Index first = 0; first < runs_.size(); ++first) {
        const RailRun& run = runs_[first];
        const bool begins = run.entry == TileSide::kMiddle || (run.diverges && run.from_toe);
        if (!run.laid || forks_[first] != kNoInterface || !(begins || loops)) continue;
        ASSIGN_OR_RETURN(const Index last, Follow(first));
        ends.emplace_back(first, last);
      }
    }
    const auto fork_of = [&](const RailRun& run) {
      return run.diverges && run.other_arm ? forks_[*run.other_arm] : kNoInterface;
    };
    for (size_t i = 0; i < lines_.size(); ++i) {
      lines_[i].path.from = fork_of(runs_[ends[i].first]);
      lines_[i].path.rejoin = fork_of(runs_[ends[i].second]);
    }
    return absl::OkStatus();
  }

  // Puts first a line with no junction of its own, which it makes if there is none.
  void ChooseMain(std::vector<std::string>& notes) {
    const auto best = std::ranges::max_element(lines_, {}, [](const Line& line) {
      const bool has_end = line.path.from == kNoInterface || line.path.rejoin == kNoInterface;
      return std::tuple(!line.IsBranch(), has_end, line.interfaces.size());
    });
    std::rotate(lines_.begin(), best, best + 1);
    if (!lines_[0].IsBranch()) return;
    if (lines_[0].path.from == kNoInterface || lines_[0].path.rejoin == kNoInterface) {
      lines_.insert(lines_.begin(), StubBeyondEnd(lines_[0]));
      notes.emplace_back(
          "every line begins or ends at a switch, so the main path is a stub beyond a line's end");
      return;
    }
    // Only a set junction leads on from the main path's ends.
    Line head = CutHead(lines_[0]);
    Line tail = CutTail(lines_[0]);
    lines_[0].path.from = lines_[0].path.rejoin = kNoInterface;
    head.path.rejoin_switched = tail.path.from_switched = true;
    lines_.push_back(std::move(head));
    lines_.push_back(std::move(tail));
    notes.emplace_back(
        "every line begins and ends at a switch, so the main path is part of one; leave the "
        "junctions at its ends set");
  }

  // No train needs to leave such a stub, so it can be a main path with nothing set.
  Line StubBeyondEnd(Line& line) {
    const bool behind = line.path.from == kNoInterface;
    const Interface& end = behind ? line.interfaces.front() : line.interfaces.back();
    Line stub{{.two_way = line.path.two_way}};
    for (const int tenths : {behind ? -2 : 1, behind ? -1 : 2}) {
      Interface& added = stub.interfaces.emplace_back(end);
      added.id = track_.NewInterfaceId();
      added.position = end.position + end.look() * (scale_.tile_m * tenths / 10);
      added.attributes = {};
    }
    if (behind) line.path.from = stub.interfaces.back().id;
    if (!behind) line.path.rejoin = stub.interfaces.front().id;
    return stub;
  }

  std::span<const RailRun> runs_;
  RailScale scale_;
  size_t max_interfaces_;
  // By run, once it is followed: its interface at a switch's toe, or else its last.
  std::vector<InterfaceId> forks_;
  std::vector<Line> lines_;
  Track track_;
};

}  // namespace

absl::StatusOr<Track> LayRails(std::span<const RailRun> runs, const RailScale& scale,
                               size_t max_interfaces, std::vector<std::string>& notes) {
  return RailLayer(runs, scale, max_interfaces).Lay(notes);
}

}  // namespace trackd
