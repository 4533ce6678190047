#include <numbers>

#include "core/base/text.h"
#include "core/formats/assetto_corsa/assetto_corsa.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/file_frame.h"
#include "core/formats/base/reading.h"
#include "core/geometry/checks.h"
#include "core/road/locate/locate.h"
#include "core/road/locate/road_frame.h"

namespace trackd {
namespace {

bool IsPitLane(std::string_view name) {
  return LowerCase(name).find("pit_lane") != std::string::npos;
}

struct Lane {
  std::vector<CenterlineRow> rows;
  std::vector<double> speeds_mps;  // By row. Zero if there is none.
};

// Rows with no edges take those of the row before, or of the first that has some.
void FillWidths(std::vector<CenterlineRow>& rows, const ImportOptions& options,
                std::vector<std::string>& notes) {
  const auto has_edges = [](const CenterlineRow& row) { return row.left_m + row.right_m > 0; };
  const auto first = std::ranges::find_if(rows, has_edges);
  const double half_m = first == rows.end() ? AssumeWidthM(options, notes) / 2 : 0;
  const size_t missing = rows.size() - std::ranges::count_if(rows, has_edges);
  if (missing > 0 && first != rows.end())
    notes.push_back(fmt::format("{} points have no edges, and took a neighbour's", missing));
  CenterlineRow model = first != rows.end() ? *first : CenterlineRow{{}, half_m, half_m};
  for (CenterlineRow& row : rows) {
    if (has_edges(row)) model = row;
    row.left_m = model.left_m;
    row.right_m = model.right_m;
  }
}

// Banks a row that has no normal by its roll, which is positive where the right is higher.
void BankByRoll(std::vector<CenterlineRow>& rows, size_t index, double roll_rad) {
  if (!(std::abs(roll_rad) > 0 && std::abs(roll_rad) < std::numbers::pi / 2)) return;
  const Interface level = InterfaceOfRow(rows, index, false);
  rows[index].up = level.up() * std::cos(roll_rad) - level.right() * std::sin(roll_rad);
}

absl::StatusOr<Lane> ReadLane(std::string_view bytes, const Frame& frame,
                              const ImportOptions& options, std::vector<std::string>& notes) {
  using namespace ai_spline;  // NOLINT(google-build-using-namespace)
  if (const auto version = NumberAt<std::int32_t>(bytes, 0); version != kVersion)
    return BadFile(
        "it is an AI spline of version {}, and trackd reads {}; save it again from the game",
        version, kVersion);
  const size_t count = NumberAt<std::uint32_t>(bytes, 4);
  const size_t extras = kHeaderBytes + count * kPointBytes + 4;
  if (bytes.size() < extras + count * kExtras * sizeof(float))
    return BadFile("it ends after {} bytes, too soon for its {} points; it is truncated",
                   bytes.size(), count);
  RETURN_IF_ERROR(CheckCount(count, "points", options));
  if (count < 2) return BadFile("it has {} points; a lane needs two", count);
  if (const size_t again = NumberAt<std::uint32_t>(bytes, extras - 4); again != count)
    return BadFile("it has {} points but edges for {}; it is damaged", count, again);

  Lane lane;
  std::vector<double> rolls_rad(count);  // Of the points that have no normal.
  for (size_t i = 0; i < count; ++i) {
    const auto floats = [&](size_t offset) {
      return Vec3{NumberAt<float>(bytes, offset), NumberAt<float>(bytes, offset + 4),
                  NumberAt<float>(bytes, offset + 8)};
    };
    const auto extra = [&](Extra which) {
      return floats(extras + (i * kExtras + which) * sizeof(float));
    };
    const Vec3 normal = frame.AxesToWire(extra(kNormal));
    const bool has_normal = std::abs(Length(normal) - 1) < 0.1 && normal.y > 0;
    if (!has_normal) rolls_rad[i] = extra(kCamber).x * extra(kDirection).x;
    const CenterlineRow row{frame.ToWire(floats(kHeaderBytes + i * kPointBytes)),
                            extra(Extra::kRight).x / frame.units_per_m,
                            extra(kLeft).x / frame.units_per_m, has_normal ? normal : kUp};
    absl::Status status = CheckPoint("its position", row.point);
    status.Update(CheckRange("its distance to the left edge", row.left_m, -1000, kMaxCoordinateM));
    status.Update(
        CheckRange("its distance to the right edge", row.right_m, -1000, kMaxCoordinateM));
    if (!status.ok()) return BadFile("point {}: {}", i, MessageOf(status));
    lane.rows.push_back(row);
    lane.speeds_mps.push_back(
        extra(kSpeed).x > 0 && extra(kSpeed).x <= kMaxSpeedMps ? extra(kSpeed).x : 0);
  }
  FillWidths(lane.rows, options, notes);
  for (size_t i = 0; i < count; ++i) BankByRoll(lane.rows, i, rolls_rad[i]);
  return lane;
}

std::vector<Interface> InterfacesOf(const Lane& lane, bool closed) {
  std::vector<Interface> interfaces = InterfacesOfRows(lane.rows, closed);
  for (size_t i = 0; i < interfaces.size(); ++i) {
    if (lane.speeds_mps[i] == 0) continue;
    interfaces[i].nodes[0].max_speed_mps = lane.speeds_mps[i];
    interfaces[i].nodes[0].speed_is_baked = true;
  }
  return interfaces;
}

// The game's pit lane may run all the way round. Its longest stretch off the road is then the lane.
void KeepWhatLeavesTheRoad(const RouteView& route, std::vector<Interface>& pit,
                           std::vector<std::string>& notes) {
  std::vector<bool> off;
  LocateQuery located;
  double length_m = 0;
  for (size_t i = 0; i < pit.size(); ++i) {
    located.point = pit[i].PointAt(pit[i].nodes[0].t);
    Locate(route, {&located, 1});
    off.push_back(!BetweenWalls(route, located.place, kUp, located.point));
    length_m += i > 0 ? Distance(pit[i - 1].position, pit[i].position) : 0;
  }
  const size_t count = pit.size();
  const bool loop =
      Distance(pit.front().position, pit.back().position) < ai_spline::kLongestClosingM;
  std::pair<size_t, size_t> longest;  // Its length, and one past its end.
  for (size_t i = 0, run = 0; i < (loop ? 2 : 1) * count; ++i) {
    run = off[i % count] ? run + 1 : 0;
    if (run > longest.first) longest = {run, i + 1};
  }
  if (length_m < 0.75 * route.road().paths()[0].length_m || longest.first == 0 ||
      longest.first >= count)
    return;
  std::rotate(pit.begin(),
              pit.begin() + static_cast<std::ptrdiff_t>((longest.second - longest.first) % count),
              pit.end());
  pit.resize(longest.first);
  notes.push_back(
      fmt::format("the pit lane's {} points on the main road were dropped", count - pit.size()));
}

// That of an earlier import, unless another path joins it.
void DropPitLane(Track& track, std::vector<std::string>& notes) {
  const auto pit = std::find_if(std::next(track.paths().begin()), track.paths().end(),
                                [](const auto& entry) { return entry.second.path.name == "pit"; });
  if (pit == track.paths().end()) return;
  for (const auto& [id, chain] : track.paths()) {
    for (const InterfaceId end : {chain.path.from, chain.path.rejoin}) {
      if (end != kNoInterface && track.interfaces().Find(end)->path == pit->first) return;
    }
  }
  notes.push_back(fmt::format("it replaces the pit lane that was path {}", Number(pit->first)));
  while (pit->second.last != kNoInterface) track.Erase(pit->second.last);
  track.ErasePath(PathId{pit->first});
}

absl::Status AddPitLane(const Lane& lane, Track& track, std::vector<std::string>& notes) {
  if (track.paths().empty() || track.paths().begin()->second.first == kNoInterface)
    return Error(reason::kEmptyTrack,
                 "a pit lane needs a track to join; import fast_lane.ai first, or with it");
  Track main_only;
  std::vector<Interface> main;
  std::vector<InterfaceId> ids;
  track.ForEachIn(track.paths().begin()->second, [&](const Link& link) {
    main.push_back(InWorld(link.iface, track.pose()));
    ids.push_back(link.iface.id);
  });
  AddNewPath(main_only, {.closed = track.paths().begin()->second.path.closed}, std::move(main));
  const Road road(main_only);
  const RouteView route = *RouteView::Along(road, {.ignores_switches = true});
  std::vector<Interface> pit = InterfacesOf(lane, false);
  const Slot nearest = road.NearestInterface(pit.front().position);
  if (const double apart_m = Distance(road.middles()[nearest], pit.front().position);
      apart_m > 200 + road.RadiusM(nearest))
    return BadFile("the pit lane starts {:.0f} m from the track; check that it is of this circuit",
                   apart_m);
  KeepWhatLeavesTheRoad(route, pit, notes);

  // A junction slants in over a few times its offset, so that a car can drive it.
  const auto junction = [&](const Vec3& end, const RouteView& away) {
    LocateQuery located{end};
    Locate(route, {&located, 1});
    const double offset_m =
        std::min(Distance(road.MiddleAt(located.place), end), road.WidthM(located.place.step));
    return ids[away.Exit(away.Advance(located.place, 2 * offset_m + 0.01).place.step)];
  };
  const Path path{.name = "pit",
                  .ai_avoid = true,
                  .from = junction(pit.front().position, route.TurnedRound()),
                  .rejoin = junction(pit.back().position, route)};
  for (Interface& iface : pit) {
    iface.position = track.pose().ToLocal(iface.position);
    iface.rotation = track.pose().ToLocal(iface.rotation);
  }
  DropPitLane(track, notes);
  AddNewPath(track, path, std::move(pit));
  notes.emplace_back(
      "the pit lane is a branch that bots avoid, joined where its ends are; the file gives no "
      "speed limit");
  return absl::OkStatus();
}

}  // namespace

bool LooksLikeAssettoCorsa(std::string_view bytes, std::string_view name) {
  // No text starts with a small number in four bytes.
  const auto version = NumberAt<std::int32_t>(bytes, 0);
  return version == ai_spline::kVersion ||
         (ExtensionOf(name) == "ai" && version >= -1 && version < 32 && !bytes.empty());
}

bool IsLonePitLane(const ImportOptions& options) {
  return options.side_files.empty() && IsPitLane(options.name);
}

absl::StatusOr<ImportedTrack> ReadAssettoCorsa(std::string_view bytes,
                                               const ImportOptions& options) {
  if (options.side_files.size() > 1)
    return Invalid("it has {} side files; only {} goes with it", options.side_files.size(),
                   kPitLaneFile);
  ImportedTrack imported;
  const FileRole role = IsLonePitLane(options) ? FileRole::kAddsToTrack : FileRole::kReplacesTrack;
  ASSIGN_OR_RETURN(const Frame frame, PlaceGameFile("gltf", role, options, imported));
  ASSIGN_OR_RETURN(Lane lane, ReadLane(bytes, frame, options, imported.notes));
  if (IsLonePitLane(options)) {
    Track track = options.onto != nullptr ? *options.onto : Track();
    RETURN_IF_ERROR(AddPitLane(lane, track, imported.notes));
    imported.edit = Keeping(std::move(track));
    return imported;
  }
  absl::StatusOr<Lane> pit = Lane();
  if (!options.side_files.empty()) {
    pit = ReadLane(options.side_files[0].bytes, frame, options, imported.notes);
    RETURN_IF_ERROR(Within(Quote(options.side_files[0].name), pit.status()));
    if (IsPitLane(options.name)) std::swap(lane, *pit);
  }
  const bool ends_meet =
      lane.rows.size() > 2 &&
      Distance(lane.rows.front().point, lane.rows.back().point) <= ai_spline::kLongestClosingM;
  const bool closed = DecideClosed(lane.rows, options.closed, imported.notes, ends_meet);
  Track& track = imported.edit.track;
  AddNewPath(track, {.name = "main", .closed = closed}, InterfacesOf(lane, closed));
  imported.notes.emplace_back(
      "its points are line 0, and its speeds are kept as baked ones, which limit no bot; gas, "
      "brake and the look-up grid were dropped");
  NoteFolds(track, [](size_t index) { return fmt::format("point {}", index); }, imported.notes);
  if (!pit->rows.empty()) RETURN_IF_ERROR(AddPitLane(*pit, track, imported.notes));
  return imported;
}

}  // namespace trackd
