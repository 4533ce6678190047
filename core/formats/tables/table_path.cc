#include "core/formats/tables/table_path.h"

#include <algorithm>
#include <numeric>

#include "core/base/text.h"
#include "core/formats/base/reading.h"

namespace trackd {
namespace {

constexpr double kSamePointM = 1e-3;  // The shortest step that validation allows.
constexpr size_t kProbes = 48;

double RowWidthM(const CenterlineRow& row) { return row.left_m + row.right_m; }

void KeepFirstRows(size_t count, TablePath& path) {
  path.rows.resize(count);
  path.sources.resize(count);
}

void DropRepeatedRows(const NumberTable& table, TablePath& path, std::vector<std::string>& notes) {
  size_t kept = 1;
  size_t first_repeat = 0;
  for (size_t i = 1; i < path.rows.size(); ++i) {
    if (Distance(path.rows[kept - 1].point, path.rows[i].point) < kSamePointM) {
      if (first_repeat == 0) first_repeat = i;
      continue;
    }
    path.rows[kept] = path.rows[i];
    path.sources[kept++] = i;
  }
  if (first_repeat == 0) return;
  notes.push_back(
      fmt::format("rows that repeat the point before them were dropped: {}, first at line {}",
                  path.rows.size() - kept, table.LineNumber(first_repeat)));
  KeepFirstRows(kept, path);
}

// Some files close a loop by repeating several of their first rows. This keeps one of those.
void DropOverlap(TablePath& path, std::vector<std::string>& notes) {
  const std::vector<CenterlineRow>& rows = path.rows;
  const auto same = [](const CenterlineRow& a, const CenterlineRow& b) {
    return Distance(a.point, b.point) < kSamePointM;
  };
  for (size_t count = 2; count <= std::min<size_t>(rows.size() / 6, 256); ++count) {
    if (!std::ranges::equal(std::span(rows).first(count), std::span(rows).last(count), same))
      continue;
    notes.push_back(fmt::format("the last {} rows repeat the first ones, and were dropped", count));
    KeepFirstRows(rows.size() - count + 1, path);
    return;
  }
}

// Whether the path doubles back at so many rows that they cannot be in driving order.
bool IsInNoOrder(std::span<const CenterlineRow> rows) {
  constexpr double kDoublingBackCosine = -0.5;  // A turn of 120 degrees.
  size_t turns = 0;
  for (size_t i = 2; i < rows.size(); ++i) {
    const Vec3 before = DirectionOr(rows[i - 1].point - rows[i - 2].point, {});
    const Vec3 after = DirectionOr(rows[i].point - rows[i - 1].point, {});
    turns += Dot(before, after) < kDoublingBackCosine ? 1 : 0;
  }
  return rows.size() >= 10 && 3 * turns > rows.size();
}

// The share of the path's length along which another part of it runs, in the same direction.
double RetracedShare(std::span<const CenterlineRow> rows) {
  std::vector<double> stations_m = {0};
  Box bounds;
  for (const CenterlineRow& row : rows) bounds.Add(row.point);
  for (size_t i = 1; i < rows.size(); ++i)
    stations_m.push_back(stations_m.back() + Distance(rows[i - 1].point, rows[i].point));
  const auto step_at = [&](double station_m) -> size_t {
    return std::ranges::upper_bound(stations_m, station_m) - stations_m.begin() - 1;
  };
  const auto direction = [&](size_t i) {
    return DirectionOr(rows[i + 1].point - rows[i].point, {});
  };
  // Two laps of a line differ by a part of the road's width, which goes with the circuit's size.
  const double usual_reach_m = std::min(Distance(bounds.low, bounds.high) / 50, 6.0);
  constexpr double kHeadroomM = 2;  // A road that is further above another is a bridge or a ramp.
  size_t retraced = 0;
  for (size_t probe = 0; probe < kProbes; ++probe) {
    const double station_m = stations_m.back() * (probe + 0.5) / kProbes;
    const size_t own = std::min(step_at(station_m), rows.size() - 2);
    const Vec3 point = rows[own].point + direction(own) * (station_m - stations_m[own]);
    const double width_m = RowWidthM(rows[own]);
    const double reach_m = width_m > 0 ? std::min(width_m / 2, usual_reach_m) : usual_reach_m;
    for (size_t i = 0; i + 1 < rows.size();) {
      const Vec3 &from = rows[i].point, &to = rows[i + 1].point;
      const double share = ClosestShare(from, to, point);
      const Vec3 off = Lerp(from, to, share) - point;
      const double along_m =
          std::abs(std::lerp(stations_m[i], stations_m[i + 1], share) - station_m);
      if (Length(off) < reach_m && std::abs(off.y) < kHeadroomM &&
          std::min(along_m, stations_m.back() - along_m) > 5 * reach_m &&
          Dot(direction(i), direction(own)) > 0.9) {
        ++retraced;
        break;
      }
      // The path cannot come within reach any sooner than in a straight line.
      i = std::max(i + 1, step_at(stations_m[i] + std::max(0.0, Distance(from, point) - reach_m)));
    }
  }
  return 1.0 * retraced / kProbes;
}

absl::Status CheckIsOneLap(std::span<const CenterlineRow> rows, const ImportOptions& options) {
  const bool is_named_road = !options.format.empty() && RowWidthM(rows[0]) > 0;
  if (is_named_road) return absl::OkStatus();
  if (IsInNoOrder(rows)) {
    return BadFile(
        "its rows are not in driving order: the path doubles back at over a third of them; sort "
        "them along the road");
  }
  if (RetracedShare(rows) < 0.3) return absl::OkStatus();
  if (HasTrack(options)) {
    // The track itself may pass over the same ground twice.
    const TrackLikeness likeness = CompareWithTrack(rows, *options.onto);
    if (likeness.lies_on_it && std::abs(PathLengthM(rows) / likeness.length_m - 1) < 0.1)
      return absl::OkStatus();
  }
  return BadFile(
      "it goes over the same ground more than once, so it seems to hold several laps, {:.0f} m in "
      "all; cut it to one lap",
      PathLengthM(rows));
}

// The last number may have lost digits before its decimal mark, so its row cannot be trusted.
absl::Status CheckIsWhole(const NumberTable& table, const ImportOptions& options, TablePath& path,
                          std::vector<std::string>& notes) {
  if (!table.EndsWithinNumber()) return absl::OkStatus();
  const std::string fault = fmt::format(
      "the file seems cut off: its last number, on line {}, is shorter than the others and has no "
      "line end after it",
      table.LineNumber(table.rows() - 1));
  if (LooksClosed(path.rows)) {
    notes.push_back("warning: " + fault);
    return absl::OkStatus();
  }
  if (HasTrack(options) && options.closed.value_or(true))
    return BadFile("{}; get the whole file, or give --open to use this part", fault);
  notes.push_back("warning: " + fault + "; that row was dropped");
  KeepFirstRows(path.rows.size() - 1, path);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TablePath> MakeTablePath(const NumberTable& table, std::vector<CenterlineRow> rows,
                                        const ImportOptions& options,
                                        std::vector<std::string>& notes) {
  TablePath path{.rows = std::move(rows), .sources = std::vector<size_t>(table.rows())};
  std::iota(path.sources.begin(), path.sources.end(), 0);
  RETURN_IF_ERROR(CheckIsWhole(table, options, path, notes));
  DropRepeatedRows(table, path, notes);
  if (path.rows.size() < 2) {
    return BadFile("line {}: {}; a line needs two points", table.LineNumber(0),
                   table.rows() == 1 ? "it is the only row" : "every row has this point");
  }
  DropOverlap(path, notes);
  RETURN_IF_ERROR(CheckIsOneLap(path.rows, options));
  // DecideClosed() looks for a repeat only within a hundredth of the first step.
  if (path.rows.size() > 3 && Distance(path.rows[0].point, path.rows.back().point) < kSamePointM)
    path.rows.back().point = path.rows[0].point;
  path.closed = DecideClosed(path.rows, options.closed, notes);
  path.sources.resize(path.rows.size());
  return path;
}

absl::Status CheckReplacement(const TablePath& path, const ImportOptions& options,
                              const char* format) {
  const bool names_a_line = options.line != 0 && options.format.empty() && HasTrack(options);
  const bool opens_the_loop = options.closed.value_or(!path.closed) && HasClosedTrack(options) &&
                              (!options.closed || !LooksClosed(path.rows));
  if (!names_a_line && !opens_the_loop) return absl::OkStatus();
  const TrackLikeness likeness = CompareWithTrack(path.rows, *options.onto);
  if (!likeness.lies_on_it) return absl::OkStatus();
  // A whole loop may need --closed, if its last step is a long one.
  if (!names_a_line && path.closed &&
      PathLengthM(path.rows) + Distance(path.rows.back().point, path.rows[0].point) >
          0.97 * likeness.length_m)
    return absl::OkStatus();
  if (names_a_line) {
    return BadFile(
        "it has widths, so it would replace the track and not add line {}; give --format "
        "raceline-csv to add its points as that line, or --format {} to replace the "
        "track",
        options.line, format);
  }
  return BadFile(
      "the file seems cut off: it covers {:.0f} m of the session's loop of {:.0f} m; get the whole "
      "file, or give --open to replace the loop with this part",
      PathLengthM(path.rows), likeness.length_m);
}

double PathLengthM(std::span<const CenterlineRow> rows) {
  double length_m = 0;
  for (size_t i = 1; i < rows.size(); ++i) length_m += Distance(rows[i - 1].point, rows[i].point);
  return length_m;
}

bool HasTrack(const ImportOptions& options) {
  return options.onto != nullptr && options.onto->interfaces().size() > 0;
}

bool HasClosedTrack(const ImportOptions& options) {
  return HasTrack(options) && options.onto->paths().begin()->second.path.closed;
}

TrackLikeness CompareWithTrack(std::span<const CenterlineRow> rows, const Track& track) {
  std::vector<CenterlineRow> road;  // Its middles, with the whole width on the left.
  const Track::Chain& main = track.paths().begin()->second;
  track.ForEachIn(main, [&](const Link& link) {
    const Interface placed = InWorld(link.iface, track.pose());
    road.push_back({.point = Horizontal(placed.position), .left_m = placed.width_m});
  });
  if (road.empty()) return {};
  road.push_back(main.path.closed ? road.front() : road.back());
  const size_t probes = std::min(kProbes, rows.size());
  size_t on_it = 0;
  size_t as_wide = 0;
  for (size_t probe = 0; probe < probes; ++probe) {
    const CenterlineRow& row = rows[probe * rows.size() / probes];
    const Vec3 point = Horizontal(row.point);
    double least = kInfinity;
    double width_m = 0;
    for (size_t i = 1; i < road.size(); ++i) {
      const double share = ClosestShare(road[i - 1].point, road[i].point, point);
      const double squared = SquaredLength(Lerp(road[i - 1].point, road[i].point, share) - point);
      if (squared >= least) continue;
      least = squared;
      width_m = std::lerp(road[i - 1].left_m, road[i].left_m, share);
    }
    if (std::sqrt(least) > width_m) continue;
    ++on_it;
    as_wide += std::abs(RowWidthM(row) - width_m) < 0.05 * width_m ? 1 : 0;
  }
  return {5 * on_it >= 4 * probes, 5 * as_wide >= 4 * probes, PathLengthM(road)};
}

}  // namespace trackd
