#include "core/formats/base/reading.h"

#include "core/base/text.h"

namespace trackd {

std::optional<Vec3> ParsePoint(std::span<const std::string_view> words) {
  if (words.size() < 3) return std::nullopt;
  const std::optional<double> x = ParseDecimal(words[0]);
  const std::optional<double> y = ParseDecimal(words[1]);
  const std::optional<double> z = ParseDecimal(words[2]);
  return x && y && z ? std::optional(Vec3{*x, *y, *z}) : std::nullopt;
}

absl::Status CheckCount(std::uint64_t count, const char* what, const ImportOptions& options) {
  // One more may be the repeated closing point.
  if (count <= options.max_interfaces + 1) return absl::OkStatus();
  return Error(reason::kLimitExceeded, "it has over {} {}, the most that a track may have",
               options.max_interfaces, what);
}

bool DecideClosed(std::vector<CenterlineRow>& rows, std::optional<bool> told,
                  std::vector<std::string>& notes, std::optional<bool> suggested) {
  const double gap_m = Distance(rows.front().point, rows.back().point);
  const bool repeats = rows.size() > 3 && gap_m <= 0.01 * Distance(rows[0].point, rows[1].point);
  const bool closed = told ? *told : repeats || (suggested ? *suggested : LooksClosed(rows));
  if (closed && repeats) {
    rows.pop_back();
    notes.emplace_back("the last point repeats the first; it was dropped, and the track is closed");
  } else if (!told) {
    notes.push_back(fmt::format("the track was taken to be {}: its ends are {:.2f} m apart",
                                closed ? "closed" : "open", gap_m));
  }
  return closed;
}

PathId AddNewPath(Track& track, Path path, std::vector<Interface> interfaces) {
  path.id = track.NewPathId();
  track.PutPath(path);
  InterfaceId previous = kNoInterface;
  for (Interface& iface : interfaces) {
    iface.id = track.NewInterfaceId();
    const InterfaceId after = std::exchange(previous, iface.id);
    track.Insert(path.id, after, std::move(iface));
  }
  return path.id;
}

std::vector<Interface> InterfacesOfRows(std::span<const CenterlineRow> rows, bool closed) {
  std::vector<Interface> interfaces;
  interfaces.reserve(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) interfaces.push_back(InterfaceOfRow(rows, i, closed));
  return interfaces;
}

double AssumeWidthM(const ImportOptions& options, std::vector<std::string>& notes) {
  if (!options.width_m)
    notes.push_back(fmt::format(
        "the file gives no width, so the road is {} m wide; --width sets another", kDefaultWidthM));
  return options.width_m.value_or(kDefaultWidthM);
}

void NoteFolds(const Track& track, absl::FunctionRef<std::string(size_t)> place_of,
               std::vector<std::string>& notes) {
  std::vector<size_t> folded;
  size_t index = 0;
  track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
    const Interface& here = link.iface;
    if (const Interface* next = track.After(link)) {
      const auto folds = [&](double t) {
        return Dot(next->PointAt(t) - here.PointAt(t), next->position - here.position) < 0;
      };
      if (folds(0) || folds(1)) folded.push_back(index);
    }
    ++index;
  });
  if (folded.empty()) return;
  notes.push_back(
      fmt::format("warning: a wall folds back on itself in {} of the steps, first after {}",
                  folded.size(), place_of(folded[0])));
}

ReplaceTrack Keeping(Track track) {
  const NextIds ids = track.next_ids();
  return {std::move(track), ids};
}

Track InWorld(const Track& track) {
  Track placed = track;
  if (track.pose() == Pose{}) return placed;
  placed.SetPose({});
  for (const auto& [id, chain] : track.paths())
    track.ForEachIn(chain,
                    [&](const Link& link) { placed.Replace(InWorld(link.iface, track.pose())); });
  return placed;
}

}  // namespace trackd
