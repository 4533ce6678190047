#include "core/formats/vehicles/drive_csv.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/foreign_file.h"
#include "core/formats/base/reading.h"
#include "core/formats/tables/bot_telemetry.h"
#include "core/formats/vehicles/drive_columns.h"
#include "core/recording/noisy_series.h"

namespace trackd {
namespace {

constexpr size_t kMaxDriveRows = 2'000'000;

// In the file's own units. The point has the table's x, its y, and its z or height.
struct DriveRow {
  size_t row = 0;
  double time = 0;
  Vec3 point;
};

// A logger leaves a channel so while it has no value for it.
bool IsUnlogged(std::string_view cell) {
  const std::string word = LowerCase(cell);
  return word.empty() || word == "nan" || word == "-nan" || word == "na" || word == "n/a" ||
         word == "null" || word == "none";
}

absl::StatusOr<double> DriveNumber(const NumberTable& table, size_t row, size_t column,
                                   std::string_view name) {
  ASSIGN_OR_RETURN(const double value, table.Number(row, column, name));
  if (std::abs(value) < 1e20) return value;
  return BadFile("line {}: {} is {}, which is too large", table.LineNumber(row), name, value);
}

// The seconds of a time such as "1:23.5" or "2024-05-01T14:03:07.25Z", without its date.
std::optional<double> ClockSeconds(std::string_view cell) {
  const size_t colon = cell.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  cell.remove_prefix(cell.find_last_of("T ", colon) + 1);
  double seconds = 0;
  for (const absl::string_view part :
       absl::StrSplit(ToAbsl(cell.substr(0, cell.find_first_of("Z+- "))), ':')) {
    const std::optional<double> number = ParseDecimal(ToStd(part));
    if (!number || !(*number < 1e6) || seconds > 1e6) return std::nullopt;
    seconds = 60 * seconds + *number;
  }
  return seconds;
}

using DriveRowsByCar = std::map<std::string_view, std::vector<DriveRow>>;

absl::StatusOr<DriveRowsByCar> ReadDriveRows(const NumberTable& table, const DriveColumns& columns,
                                             std::vector<std::string>& notes) {
  const PointColumns& point = columns.point;
  const std::optional<size_t> third = point.z ? point.z : point.height;
  DriveRowsByCar cars;
  size_t skipped = 0;
  for (size_t row = 0; row < table.rows(); ++row) {
    const auto is_unlogged = [&](size_t column) { return IsUnlogged(table.Cell(row, column)); };
    if (is_unlogged(columns.time) || is_unlogged(point.x) || is_unlogged(point.y) ||
        (third && is_unlogged(*third)) || (row + 1 == table.rows() && table.EndsWithinNumber())) {
      ++skipped;
      continue;
    }
    DriveRow read{row};
    const std::optional<double> clock_s = ClockSeconds(table.Cell(row, columns.time));
    ASSIGN_OR_RETURN(read.time,
                     clock_s ? *clock_s : DriveNumber(table, row, columns.time, "the time"));
    ASSIGN_OR_RETURN(read.point.x, DriveNumber(table, row, point.x, "x"));
    ASSIGN_OR_RETURN(read.point.y, DriveNumber(table, row, point.y, "y"));
    if (third) {
      ASSIGN_OR_RETURN(read.point.z, DriveNumber(table, row, *third, "z"));
    }
    cars[columns.car ? table.Cell(row, *columns.car) : ""].push_back(read);
  }
  if (cars.empty()) return BadFile("none of its rows has both a time and a position");
  if (skipped > 0)
    notes.push_back(
        fmt::format("rows without a whole time and position were dropped: {}", skipped));
  return cars;
}

absl::StatusOr<std::vector<DriveRow>> ChooseDrivenCar(DriveRowsByCar cars,
                                                      const std::string& wanted,
                                                      std::vector<std::string>& notes) {
  if (!wanted.empty()) {
    for (auto& [name, rows] : cars) {
      if (LowerCase(name) == LowerCase(wanted)) return std::move(rows);
    }
    return Invalid("it has no car {}; {}", Quote(wanted),
                   cars.begin()->first.empty() ? "it has no column of cars"
                                               : "its first is " + Quote(cars.begin()->first));
  }
  const auto mean_speed = [](const DriveRowsByCar::value_type& car) {
    double distance = 0;
    double time = 1e-9;
    for (size_t i = 1; i < car.second.size(); ++i) {
      distance += Distance(car.second[i - 1].point, car.second[i].point);
      time += std::abs(car.second[i].time - car.second[i - 1].time);
    }
    return distance / time;
  };
  auto best = cars.begin();
  double most = 0;
  for (auto car = cars.begin(); car != cars.end(); ++car) {
    const double speed = mean_speed(*car);
    if (speed > most) best = car;
    most = std::max(most, speed);
  }
  if (cars.size() > 1) {
    notes.push_back(
        fmt::format("it has {} cars, of which car {} is the fastest; --car picks another",
                    cars.size(), Quote(best->first)));
  }
  return std::move(best->second);
}

// Leaves the times in seconds from 0, and rising. A clock that starts again, as a lap's does,
// becomes a gap. A row that only repeats a position, as between two fixes of a GPS, is dropped.
absl::Status OrderDriveRows(const ColumnTable& table, size_t column, std::vector<DriveRow>& rows,
                            std::vector<std::string>& notes) {
  size_t falls = 0;
  for (size_t i = 1; i < rows.size(); ++i) falls += rows[i].time < rows[i - 1].time ? 1 : 0;
  if (10 * falls > rows.size()) std::ranges::stable_sort(rows, {}, &DriveRow::time);
  std::vector<double> steps;
  for (size_t i = 1; i < rows.size(); ++i)
    steps.push_back(std::abs(rows[i].time - rows[i - 1].time));
  const double step = Quantile(std::move(steps), 0.5);
  const std::string& unit = table.headings()[column].unit;
  const bool is_clock = ClockSeconds(table.numbers().Cell(rows[0].row, column)).has_value();
  const char* likely = step < 2 ? "s" : step < 2e3 ? "ms" : step < 2e6 ? "us" : "ns";
  const std::optional<double> unit_s = is_clock ? 1 : SecondsPer(unit.empty() ? likely : unit);
  if (!unit_s) return table.BadUnit(column, "s, ms, us, ns, min or h");
  if (unit.empty() && *unit_s != 1)
    notes.push_back(fmt::format("its times were taken to be in {}", likely));
  rows.erase(std::ranges::unique(rows, {}, &DriveRow::point).begin(), rows.end());
  std::vector<DriveRow> kept = {{rows[0].row, 0, rows[0].point}};
  for (size_t i = 1; i < rows.size(); ++i) {
    constexpr double kGapS = 10;
    const double step_s = (rows[i].time - rows[i - 1].time) * *unit_s;
    if (std::abs(step_s) < 1e-6) continue;
    kept.push_back({rows[i].row, kept.back().time + (step_s < 0 ? kGapS : std::min(step_s, kGapS)),
                    rows[i].point});
  }
  if (3 * kept.size() < 2 * rows.size()) {
    return BadFile(
        "many of its rows have one time but different positions; give the times more digits, or if "
        "it has several cars, name them in a column called car");
  }
  rows = std::move(kept);
  return absl::OkStatus();
}

// To metres east and north of the first row, on WGS 84.
absl::Status ProjectDriveRows(const NumberTable& table, std::span<DriveRow> rows) {
  constexpr double kRadians = std::numbers::pi / 180;
  constexpr double kEquatorM = 6'378'137;
  constexpr double kSquaredEccentricity = 0.00669438;
  std::vector<double> latitudes;
  for (const DriveRow& row : rows) {
    if (std::abs(row.point.y) > 90)
      return BadFile("line {}: the latitude is {}; it must be in degrees",
                     table.LineNumber(row.row), row.point.y);
    latitudes.push_back(row.point.y);
  }
  const double latitude = Quantile(std::move(latitudes), 0.5);
  const double longitude = rows[rows.size() / 2].point.x;
  const double w = 1 - kSquaredEccentricity * std::pow(std::sin(latitude * kRadians), 2);
  const double degree_m = kRadians * kEquatorM / std::sqrt(w);
  for (DriveRow& row : rows) {
    row.point.x =
        std::remainder(row.point.x - longitude, 360) * degree_m * std::cos(latitude * kRadians);
    row.point.y = (row.point.y - latitude) * degree_m * (1 - kSquaredEccentricity) / w;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Vec3>> DrivePointsIn(Frame frame, const ColumnTable& table,
                                                const DriveColumns& columns,
                                                std::span<const DriveRow> rows) {
  const PointColumns& point = columns.point;
  Vec3 unit_m{1, 1, 1};
  if (!columns.in_degrees) {
    ASSIGN_OR_RETURN(unit_m.x, point.UnitM(table, point.x, frame));
    ASSIGN_OR_RETURN(unit_m.y, point.UnitM(table, point.y, frame));
    ASSIGN_OR_RETURN(unit_m.z,
                     point.UnitM(table, point.z.value_or(point.height.value_or(point.x)), frame));
  } else if (point.height) {
    ASSIGN_OR_RETURN(const std::optional<double> stated_m, table.LengthUnitM(*point.height));
    unit_m.z = stated_m.value_or(1);
  }
  frame.units_per_m = 1;
  std::vector<Vec3> points;
  points.reserve(rows.size());
  for (const DriveRow& row : rows) {
    Vec3 own{row.point.x * unit_m.x, row.point.y * unit_m.y, row.point.z * unit_m.z};
    if (!point.z && !frame.z_is_up()) std::swap(own.y, own.z);
    points.push_back(frame.ToWire(own));
  }
  return points;
}

// The frames that the log may be in, the likeliest first. "" is the session's own coordinates. Of
// three axes, the one that is up is that in which the car moves less.
std::vector<std::string> DriveFrames(const ColumnTable& table, const DriveColumns& columns,
                                     std::span<const DriveRow> rows, const std::string& named) {
  if (IsBotTelemetry(table)) return {""};
  if (!named.empty()) return {named};
  if (!columns.point.z) return {"ros", "", "unity", "gltf", "unreal"};
  Box bounds;
  for (const DriveRow& row : rows) bounds.Add(row.point);
  const Vec3 size = bounds.high - bounds.low;
  if (size.z <= size.y) return {"ros", "unreal"};
  return {"", "unity", "gltf", "stk"};
}

absl::Status PlaceDrive(const ColumnTable& table, const DriveColumns& columns,
                        std::span<const DriveRow> rows, const DriveCsvOptions& options,
                        DriveCsv& drive) {
  const std::vector<std::string> frames = DriveFrames(table, columns, rows, options.frame);
  std::string chosen = frames[0];
  double most = 0.7;
  for (const std::string& name : frames) {
    ASSIGN_OR_RETURN(const Frame frame,
                     FindFrame(name, "unity", name.empty() ? Placement() : options.placement));
    ASSIGN_OR_RETURN(std::vector<Vec3> points, DrivePointsIn(frame, table, columns, rows));
    const double share =
        options.road != nullptr && !columns.in_degrees ? options.road->ShareOnRoad(points) : 0;
    if (share > most || name == frames[0]) drive.recording.points = std::move(points);
    if (share <= most) continue;
    most = share + 0.02;
    chosen = name;
    drive.is_on_road = true;
  }
  drive.recording.has_heights = columns.point.z || columns.point.height;
  if (drive.is_on_road) {
    drive.notes.push_back(fmt::format(
        "it lies on the session's road{}, whose banking, zones and weather were allowed for",
        chosen.empty() ? "" : " in frame " + chosen));
  } else {
    drive.notes.emplace_back(
        "it does not lie on the session's road, so its own was taken to be dry and not banked");
  }
  return absl::OkStatus();
}

// A value for each row, in which a cell that was not logged repeats the one before. It is empty if
// there is no such column, or it holds nothing but zeros.
absl::StatusOr<std::vector<double>> DriveChannel(const ColumnTable& table,
                                                 std::optional<size_t> column,
                                                 std::span<const DriveRow> rows) {
  std::vector<double> values;
  if (!column) return values;
  const std::string name = Quote(table.headings()[*column].text);
  double value = 0;
  for (const DriveRow& row : rows) {
    const std::string cell = LowerCase(table.numbers().Cell(row.row, *column));
    if (cell == "true" || cell == "false") {
      value = cell == "true" ? 1 : 0;
    } else if (!IsUnlogged(cell)) {
      ASSIGN_OR_RETURN(value, DriveNumber(table.numbers(), row.row, *column, name));
    }
    values.push_back(value);
  }
  if (std::ranges::all_of(values, [](double one) { return one == 0; })) values.clear();
  return values;
}

absl::Status ReadDriveSpeed(const ColumnTable& table, std::span<const size_t> columns,
                            std::span<const DriveRow> rows, Recording& recording) {
  for (const size_t column : columns) {
    ASSIGN_OR_RETURN(const std::vector<double> part, DriveChannel(table, column, rows));
    const std::optional<double> unit_mps = MetresASecondPer(table.headings()[column].unit);
    recording.speed_is_mps = unit_mps.has_value();
    recording.speed.resize(std::max(recording.speed.size(), part.size()));
    for (size_t i = 0; i < part.size(); ++i)
      recording.speed[i] = std::hypot(recording.speed[i], part[i] * unit_mps.value_or(1));
  }
  return absl::OkStatus();
}

// In the headings' own unit. They are degrees if they go beyond a turn in radians.
std::vector<double> RatesOfHeadings(std::span<const double> headings,
                                    std::span<const double> time_s) {
  if (headings.size() < 2) return {};
  const auto [least, most] = std::ranges::minmax(headings);
  const double turn = most - least > 7 ? 360 : 2 * std::numbers::pi;
  std::vector<double> rates;
  for (size_t i = 0; i < headings.size(); ++i) {
    const size_t from = std::max<size_t>(i, 1) - 1;
    const size_t to = std::min(i + 1, headings.size() - 1);
    rates.push_back(std::remainder(headings[to] - headings[from], turn) /
                    (time_s[to] - time_s[from]));
  }
  return rates;
}

absl::Status ReadDriveChannels(const ColumnTable& table, const DriveColumns& columns,
                               std::span<const DriveRow> rows, Recording& recording) {
  RETURN_IF_ERROR(ReadDriveSpeed(table, columns.speed, rows, recording));
  ASSIGN_OR_RETURN(recording.yaw_rate, DriveChannel(table, columns.yaw_rate, rows));
  ASSIGN_OR_RETURN(const std::vector<double> headings, DriveChannel(table, columns.heading, rows));
  if (!headings.empty()) recording.yaw_rate = RatesOfHeadings(headings, recording.time_s);
  ASSIGN_OR_RETURN(recording.steering, DriveChannel(table, columns.steering, rows));
  ASSIGN_OR_RETURN(recording.brake, DriveChannel(table, columns.brake, rows));
  ASSIGN_OR_RETURN(recording.throttle, DriveChannel(table, columns.throttle, rows));
  // A pedal runs up to 1, to 100 or to 255.
  for (std::vector<double>* pedal : {&recording.throttle, &recording.brake}) {
    const double most = Quantile(*pedal, 0.999);
    for (double& value : *pedal) value /= most < 2 ? 1 : most < 110 ? 100 : 255;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DriveCsv> ReadDriveCsv(std::string_view bytes, const DriveCsvOptions& options) {
  ASSIGN_OR_RETURN(const std::string text, TextOfTable(bytes));
  const absl::StatusOr<ColumnTable> table = ColumnTable::Parse(text, kMaxDriveRows);
  if (absl::IsResourceExhausted(table.status())) {
    return Error(
        reason::kLimitExceeded,
        "it has too many rows or columns; a log may have {} rows, and a few laps are enough",
        kMaxDriveRows);
  }
  RETURN_IF_ERROR(table.status());
  ASSIGN_OR_RETURN(const DriveColumns columns, DriveColumns::Named(*table));
  DriveCsv drive;
  if (!IsBotTelemetry(*table)) table->NoteDropped(columns.All(), drive.notes);
  ASSIGN_OR_RETURN(DriveRowsByCar cars, ReadDriveRows(table->numbers(), columns, drive.notes));
  ASSIGN_OR_RETURN(std::vector<DriveRow> rows,
                   ChooseDrivenCar(std::move(cars), options.car, drive.notes));
  RETURN_IF_ERROR(OrderDriveRows(*table, columns.time, rows, drive.notes));
  if (columns.in_degrees) RETURN_IF_ERROR(ProjectDriveRows(table->numbers(), rows));
  for (const DriveRow& row : rows) drive.recording.time_s.push_back(row.time);
  RETURN_IF_ERROR(PlaceDrive(*table, columns, rows, options, drive));
  RETURN_IF_ERROR(ReadDriveChannels(*table, columns, rows, drive.recording));
  return drive;
}

}  // namespace trackd
