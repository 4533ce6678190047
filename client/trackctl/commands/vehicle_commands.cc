#include <filesystem>

#include "client/cpp/vehicle_edit.h"
#include "client/trackctl/local_files.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/track_file.h"
#include "core/formats/vehicles/drive_csv.h"
#include "core/formats/vehicles/vehicle_csv.h"
#include "core/recording/vehicle_fit.h"
#include "core/track/edit/vehicle_patch.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

// In the order of kVehicleFields.
std::vector<Parameter> FieldParameters() {
  return {
      {"--top-speed", Takes::kNumber, "M/S", "Its top speed"},
      {"--grip", Takes::kNumber, "M/S2", "The hardest that it corners"},
      {"--braking", Takes::kNumber, "M/S2", "The hardest that it brakes"},
      {"--drive", Takes::kNumber, "M/S2", "The hardest that it accelerates"},
      {"--power", Takes::kNumber, "W/KG", "Its power over its mass"},
      {"--drag", Takes::kNumber, "1/M", "Slows it by this times its speed squared"},
      {"--length", Takes::kNumber, "M", "Of its body"},
      {"--width", Takes::kNumber, "M", "Of its body"},
      {"--wheelbase", Takes::kNumber, "M", "For the steering angle"},
      {"--skill", Takes::kNumber, "SHARE",
       "How much of its grip and braking its driver uses, up to 1"},
      {"--downforce", Takes::kNumber, "1/M", "Adds this times its speed squared to its load"},
      {"--load-sensitivity", Takes::kNumber, "SHARE",
       "Grip grows with the load to the power of 1 less this"},
      {"--driven-share", Takes::kNumber, "SHARE", "How much of its grip the driven wheels have"},
      {"--max-steer", Takes::kNumber, "RAD", "Its steering lock; 0 for none"}};
}

// Such as "an engine curve of 18 speeds up to 72 m/s". Empty if it has no table.
std::string DescribeTables(const Vehicle& vehicle) {
  std::string text;
  const auto add = [&](const auto& table, const char* name) {
    if (!table) return;
    text += fmt::format("{}{} of {} up to {:.4g} m/s", text.empty() ? "" : " and ", name,
                        Count(table->speed_mps.size(), "speed"), table->speed_mps.back());
  };
  add(vehicle.tyre_curve, "a tyre curve");
  add(vehicle.engine_curve, "an engine curve");
  add(vehicle.grip_table, "a grip table");
  if (vehicle.grip_table) text += " by " + Count(vehicle.grip_table->load_mps2.size(), "load");
  return text;
}

std::vector<Parameter> TableParameters() {
  return {
      {"--grip-table", Takes::kText, "FILE",
       "All of its limits by speed and load, as CSV; it also takes the next two kinds", true, true},
      {"--ggv", Takes::kText, "FILE", "Its tyres' limits by speed, as in TU Munich's ggv.csv",
       false, true},
      {"--engine", Takes::kText, "FILE",
       "Its acceleration by speed, as in TU Munich's ax_max_machines.csv", false, true}};
}

// The server reads the tables that it stores. They are read here too, so that an error or a note
// can name the file.
struct TableFiles {
  absl::Status Add(const std::string& option, const std::filesystem::path& path) {
    ASSIGN_OR_RETURN(const std::string content, ReadLocalFile(path));
    const std::string file = "file " + Quote(path.filename().string());
    const absl::StatusOr<VehicleCsv> read = ReadVehicleCsv(content);
    RETURN_IF_ERROR(Within(file, read.status()));
    const Vehicle own{.engine_curve = read->engine_curve,
                      .tyre_curve = read->tyre_curve,
                      .grip_table = read->grip_table};
    if ((option == "--ggv" && !own.tyre_curve) || (option == "--engine" && !own.engine_curve)) {
      return Invalid("{} holds {}, which {} does not take; give it with --grip-table", file,
                     DescribeTables(own), option);
    }
    if (own.engine_curve) tables.engine_curve = own.engine_curve;
    if (own.tyre_curve) tables.tyre_curve = own.tyre_curve;
    if (own.grip_table) tables.grip_table = own.grip_table;
    put.add_table_files(content);
    notes += fmt::format("\n{} holds {}", file, DescribeTables(own));
    for (const std::string& note : read->notes) notes += "\n" + note;
    if (own.tyre_curve) beside_tyres = path.parent_path() / "ax_max_machines.csv";
    return absl::OkStatus();
  }

  v1::PutVehicle& put;
  Vehicle tables;
  std::filesystem::path beside_tyres;  // Where TU Munich keeps the engine of a ggv.csv.
  std::string notes;
};

absl::Status ReadTableOptions(const Invocation& call, TableFiles& files) {
  for (const Parameter& parameter : TableParameters()) {
    for (const std::string& path : call.All(parameter.name)) {
      if (path != "none") RETURN_IF_ERROR(files.Add(parameter.name, path));
    }
  }
  std::error_code error;
  if (!files.tables.engine_curve && !call.Has("--engine") && !call.Has("--drive") &&
      !call.Has("--power") && std::filesystem::is_regular_file(files.beside_tyres, error)) {
    RETURN_IF_ERROR(files.Add("--engine", std::filesystem::path(files.beside_tyres)));
    files.notes += "\nthat file lies beside the tyres'; --engine none leaves it out";
  }
  // --grip-table takes each kind of table, and so it removes each.
  const bool clears_all = call.Clears("--grip-table");
  if (clears_all) files.put.mutable_grip_table();
  if (clears_all || call.Clears("--ggv")) files.put.mutable_tyre_curve();
  if (clears_all || call.Clears("--engine")) files.put.mutable_engine_curve();
  return absl::OkStatus();
}

absl::Status VehicleSet(const Invocation& call) {
  v1::Edit edit;
  v1::PutVehicle* put = edit.mutable_put_vehicle();
  put->set_name(call.Text("NAME"));
  put->set_base(call.Text("--base"));
  TableFiles files{*put};
  RETURN_IF_ERROR(ReadTableOptions(call, files));
  const std::vector<Parameter> parameters = FieldParameters();
  for (size_t i = 0; i < kVehicleFields.size(); ++i) {
    if (!call.Has(parameters.at(i).name)) continue;
    SetVehicleNumber(kVehicleFields[i], call.Number(parameters[i].name), put);
    if (const char* table = TableInPlaceOf(kVehicleFields[i], files.tables)) {
      files.notes += fmt::format("\nwarning: {} is stored, but the {} is used in its place",
                                 parameters[i].name, table);
    }
  }
  return SendEdit(call, edit, [&](const v1::EditResult& /*result*/) {
    return "set vehicle " + put->name() + files.notes;
  });
}

absl::Status VehicleList(const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::ListVehiclesResponse response,
                   call.client.Call(ForSession<v1::ListVehiclesRequest>(call)));
  std::vector<std::vector<std::string>> rows = {{"NAME", "TOP SPEED", "GRIP", "BRAKING", "DRIVE",
                                                 "POWER", "DOWNFORCE", "LENGTH", "WIDTH", "SKILL"}};
  for (const v1::Vehicle& message : response.vehicles()) {
    const Vehicle v = Decode(message);
    rows.push_back({message.name()});
    for (const double value : {v.top_speed_mps, v.lateral_grip_mps2, v.braking_mps2, v.drive_mps2,
                               v.power_w_per_kg, v.downforce_per_m, v.length_m, v.width_m, v.skill})
      rows.back().push_back(fmt::format("{:.4g}", value));
    const bool has_tables = v.engine_curve || v.tyre_curve || v.grip_table;
    if (message.preset() || has_tables)
      rows.back().emplace_back(message.preset() ? "preset" : "tables");
  }
  return Print(call, response, Table(rows));
}

absl::Status VehicleShow(const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::ListVehiclesResponse response,
                   call.client.Call(ForSession<v1::ListVehiclesRequest>(call)));
  const auto found = std::ranges::find(response.vehicles(), call.Text("NAME"), &v1::Vehicle::name);
  if (found == response.vehicles().end()) {
    return Error(reason::kUnknownVehicle,
                 "the session has no vehicle {}; `vehicle list` names them",
                 Quote(call.Text("NAME")));
  }
  const Vehicle vehicle = Decode(*found);
  const std::vector<Parameter> parameters = FieldParameters();
  std::vector<std::vector<std::string>> rows;
  for (size_t i = 0; i < kVehicleFields.size(); ++i) {
    const VehicleField& field = kVehicleFields.at(i);
    rows.push_back(
        {field.name, fmt::format("{:.6g}", vehicle.*field.value), parameters.at(i).name});
    if (const char* table = TableInPlaceOf(field, vehicle))
      rows.back().push_back(fmt::format("the {} is used in its place", table));
  }
  const std::string tables = DescribeTables(vehicle);
  return Print(call, *found,
               fmt::format("{} is {}{}\n{}", found->name(),
                           found->preset() ? "a preset" : "stored in the session",
                           tables.empty() ? "" : ", with " + tables, Table(rows)));
}

// The session's track, settings and vehicles, as its JSON export has them.
absl::StatusOr<ReplaceTrack> FetchTrackAndVehicles(const Invocation& call) {
  std::string json;
  RETURN_IF_ERROR(
      call.client.Call(ForSession<v1::ExportTrackRequest>(call),
                       [&](const v1::ExportTrackResponse& part) { json += part.data(); }));
  ASSIGN_OR_RETURN(ImportedTrack imported,
                   ImportTrack(json, {.max_interfaces = std::max<size_t>(json.size(), 10'000)}));
  return std::move(imported.edit);
}

absl::StatusOr<VehicleFit> FitToFile(const Invocation& call, const ReplaceTrack& session,
                                     const Vehicle& stated, std::string_view content) {
  std::optional<RoadFromAbove> road;
  if (session.track.interfaces().size() > 1) road.emplace(InWorld(session.track));
  ASSIGN_OR_RETURN(
      const DriveCsv drive,
      ReadDriveCsv(content, {.frame = call.Text("--frame"),
                             .car = call.Text("--car"),
                             .placement = session.settings.value_or(Settings()).placement,
                             .road = road ? &*road : nullptr}));
  ASSIGN_OR_RETURN(VehicleFit fit,
                   FitVehicle(drive.recording, drive.is_on_road ? &*road : nullptr, stated));
  fit.notes.insert(fit.notes.begin(), drive.notes.begin(), drive.notes.end());
  return fit;
}

absl::Status PrintFit(const Invocation& call, const v1::EditTrackResponse& response,
                      const Vehicle& stated, const VehicleFit& fit) {
  std::vector<std::vector<std::string>> rows = {{"NUMBER", "STATED", "STORED"}};
  std::vector<std::string> fitted;
  std::vector<std::string> unseen;
  for (const VehicleField& field : kVehicleFields) {
    const auto number = std::ranges::find(fit.numbers, field.value, &FittedNumber::value);
    if (number == fit.numbers.end()) continue;
    const double was = stated.*field.value;
    const double is = fit.vehicle.*field.value;
    (number->unseen == nullptr ? fitted : unseen).emplace_back(field.name);
    rows.push_back(
        {field.name, fmt::format("{:.4g}", was), fmt::format("{:.4g}", is),
         number->unseen == nullptr
             ? "fitted"
             : fmt::format("{}: {}", is == was ? "kept" : "moved only as far as the log needs",
                           number->unseen)});
  }
  if (call.json) {
    v1::Vehicle vehicle;
    Encode(call.Text("NAME"), fit.vehicle, &vehicle);
    JsonObject extras = {{"vehicle", &vehicle},
                         {"fitted", fitted},
                         {"not_shown", unseen},
                         {"driven_s", fit.driven_s},
                         {"notes", fit.notes}};
    if (fit.delay_s) extras["delay_s"] = *fit.delay_s;
    return PrintLine(ToJson({&response}, extras));
  }
  std::string text =
      fmt::format("revision {}: fitted vehicle {} to {:.0f} s of driving\n{}\n{}",
                  response.revision(), call.Text("NAME"), fit.driven_s, Table(rows),
                  fit.delay_s ? fmt::format("its controls take about {:.3f} s to act", *fit.delay_s)
                              : "the log does not show how long its controls take to act");
  for (const std::string& note : fit.notes) text += "\n" + note;
  return PrintLine(text);
}

absl::Status VehicleFitCommand(const Invocation& call) {
  const std::string name = call.Text("NAME");
  const std::filesystem::path path = call.Text("RECORDING");
  ASSIGN_OR_RETURN(const std::string content, ReadLocalFile(path));
  ASSIGN_OR_RETURN(const ReplaceTrack session, FetchTrackAndVehicles(call));
  const bool changes = !call.Has("--base") && FindVehicle(name, session.vehicles).ok();
  const std::string base = changes ? name : call.Text("--base");
  ASSIGN_OR_RETURN(const Vehicle stated, FindVehicle(base, session.vehicles));
  const std::string tables = DescribeTables(stated);
  if (changes && !tables.empty()) {
    return Invalid(
        "vehicle {0} has {1}, which a fit would replace; fit to a new name with --base {0}", name,
        tables);
  }
  absl::StatusOr<VehicleFit> fit = FitToFile(call, session, stated, content);
  RETURN_IF_ERROR(Within("file " + Quote(path.filename().string()), fit.status()));
  if (!tables.empty()) fit->notes.push_back(fmt::format("the tables of {} were left out", base));

  auto request = ForSession<v1::EditTrackRequest>(call);
  *request.add_edits()->mutable_put_vehicle() = PutVehicleNumbers(name, fit->vehicle);
  ASSIGN_OR_RETURN(const v1::EditTrackResponse response, SendWrite(call, request));
  return PrintFit(call, response, stated, *fit);
}

absl::Status VehicleDelete(const Invocation& call) {
  v1::Edit edit;
  edit.mutable_delete_vehicle()->set_name(call.Text("NAME"));
  return SendEdit(call, edit, [&](const v1::EditResult& /*result*/) {
    return "deleted vehicle " + call.Text("NAME");
  });
}

}  // namespace

std::vector<Command> VehicleCommands() {
  const Parameter name{"NAME", Takes::kText, "", "The vehicle's name"};
  return {
      {"vehicle set", "Store a vehicle, or change one",
       Writing({name,
                {"--base", Takes::kText, "V",
                 "Start from a copy of this one; of itself, or gt, by default"}},
               Concat({FieldParameters(), TableParameters()})),
       VehicleSet},
      {"vehicle fit", "Store a vehicle whose numbers are worked out from a recorded drive",
       Writing({name,
                {"RECORDING", Takes::kText, "FILE",
                 "A CSV log with times and positions, such as trackbot's --telemetry"},
                {"--base", Takes::kText, "V",
                 "Take what the log does not show from this one; from itself, or gt, by default"},
                {"--car", Takes::kText, "CAR", "Which of the log's cars; the fastest by default"},
                {"--frame", Takes::kText, "F",
                 "The log's axes; by default, those that put it on the session's road"}}),
       VehicleFitCommand},
      {"vehicle list", "List the presets and the session's own vehicles", InSession(), VehicleList},
      {"vehicle show", "Show all of one vehicle's numbers", InSession({name}), VehicleShow},
      {"vehicle delete", "Remove a stored vehicle", Writing({name}), VehicleDelete}};
}

}  // namespace trackd
