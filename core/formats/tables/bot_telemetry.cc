#include "core/formats/tables/bot_telemetry.h"

#include <array>
#include <map>
#include <span>

#include "core/formats/base/reading.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

constexpr std::array<std::string_view, 7> kTickColumns = {"time", "car",      "x",   "y",
                                                          "z",    "progress", "laps"};

struct LoggedTick {
  double time_s = 0;
  Vec3 point;
  double progress_m = 0;
  double laps = 0;
};

// The ticks of one car up to the one that ends a lap, which is the last.
struct LoggedLap {
  double car = 0;
  std::span<const LoggedTick> ticks;

  double TimeS() const { return ticks.back().time_s - ticks.front().time_s; }
  double LengthM() const { return ticks.back().progress_m - ticks.front().progress_m; }
};

absl::StatusOr<std::map<double, std::vector<LoggedTick>>> TicksByCar(
    const ColumnTable& table, std::vector<std::string>& notes) {
  std::vector<std::optional<size_t>> columns;
  for (const std::string_view meaning : kTickColumns) {
    ASSIGN_OR_RETURN(columns.emplace_back(), table.Find({meaning}));
  }
  table.NoteDropped(columns, notes);
  const NumberTable& numbers = table.numbers();
  std::map<double, std::vector<LoggedTick>> cars;
  for (size_t row = 0; row < numbers.rows(); ++row) {
    std::array<double, kTickColumns.size()> cells{};
    for (size_t i = 0; i < cells.size(); ++i) {
      ASSIGN_OR_RETURN(cells.at(i), numbers.Number(row, *columns[i], kTickColumns.at(i)));
    }
    const auto [time_s, car, x, y, z, progress_m, laps] = cells;
    if (const absl::Status status = CheckPoint("the point", {x, y, z}); !status.ok())
      return BadFile("line {}: {}", numbers.LineNumber(row), MessageOf(status));
    cars[car].push_back({time_s, {x, y, z}, progress_m, laps});
  }
  return cars;
}

// A lap starts afresh at the start line, and wherever the car was put back on the road.
void AddLoggedLaps(double car, std::span<const LoggedTick> ticks, std::vector<LoggedLap>& laps) {
  constexpr double kFastestMps = 200;
  for (size_t first = 0, i = 1; i < ticks.size(); ++i) {
    const LoggedTick& before = ticks[i - 1];
    const bool jumped =
        Distance(before.point, ticks[i].point) > kFastestMps * (ticks[i].time_s - before.time_s);
    const bool lapped = ticks[i].laps > before.laps;
    if (lapped && !jumped) laps.push_back({car, ticks.subspan(first, i + 1 - first)});
    if (lapped || jumped || before.progress_m < 0) first = i;
  }
}

}  // namespace

bool IsBotTelemetry(const ColumnTable& table) {
  return table.Has({"target speed"}) && table.Has({"station"}) &&
         std::ranges::all_of(kTickColumns,
                             [&](std::string_view meaning) { return table.Has({meaning}); });
}

absl::StatusOr<DrivenLine> QuickestLap(const ColumnTable& table, std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const auto cars, TicksByCar(table, notes));
  std::vector<LoggedLap> laps;
  for (const auto& [car, ticks] : cars) AddLoggedLaps(car, ticks, laps);
  double longest_m = 0;
  for (const LoggedLap& lap : laps) longest_m = std::max(longest_m, lap.LengthM());
  std::erase_if(laps, [&](const LoggedLap& lap) { return !(lap.LengthM() > 0.95 * longest_m); });
  if (laps.empty()) {
    return BadFile(
        "it is trackbot's telemetry, but no car in it finishes a lap; let the race run to its end");
  }
  const LoggedLap& best = *std::ranges::min_element(laps, {}, &LoggedLap::TimeS);

  // The file rounds to a millimetre, which would show as wiggles between the ticks of a slow car.
  const double spacing_m = std::clamp(best.LengthM() / 500, 0.05, 1.0);
  DrivenLine line;
  line.closed = Distance(best.ticks.front().point, best.ticks.back().point) < 0.05 * best.LengthM();
  for (const LoggedTick& tick : best.ticks.first(best.ticks.size() - (line.closed ? 1 : 0))) {
    if (line.points.empty() || Distance(line.points.back(), tick.point) >= spacing_m)
      line.points.push_back(tick.point);
  }
  if (!line.closed && line.points.size() > 1) line.points.back() = best.ticks.back().point;
  if (line.points.size() < 2) return BadFile("it is trackbot's telemetry, but no car in it moves");
  notes.push_back(fmt::format(
      "it is trackbot's telemetry, in the session's own coordinates; the line is its quickest lap, "
      "which is lap {} of car {}, in {:.1f} s",
      best.ticks.back().laps, best.car, best.TimeS()));
  return line;
}

}  // namespace trackd
