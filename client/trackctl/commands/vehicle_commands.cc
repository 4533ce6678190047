#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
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

absl::Status VehicleSet(const Invocation& call) {
  v1::Edit edit;
  v1::PutVehicle* put = edit.mutable_put_vehicle();
  put->set_name(call.Text("NAME"));
  put->set_base(call.Text("--base"));
  const std::vector<Parameter> parameters = FieldParameters();
  for (size_t i = 0; i < kVehicleFields.size(); ++i) {
    if (!call.Has(parameters.at(i).name)) continue;
    v1::PutVehicle::GetReflection()->SetDouble(
        put, v1::PutVehicle::descriptor()->FindFieldByName(kVehicleFields[i].name),
        call.Number(parameters[i].name));
  }
  return SendEdit(call, edit,
                  [&](const v1::EditResult& /*result*/) { return "set vehicle " + put->name(); });
}

absl::Status VehicleList(const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::ListVehiclesResponse response,
                   call.client.Call(ForSession<v1::ListVehiclesRequest>(call)));
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "TOP SPEED", "GRIP", "BRAKING", "DRIVE", "POWER", "DRAG", "LENGTH", "WIDTH",
       "WHEELBASE", "SKILL", "DOWNFORCE", "LOAD SENS.", "DRIVEN", "LOCK"}};
  for (const v1::Vehicle& message : response.vehicles()) {
    const Vehicle vehicle = Decode(message);
    rows.push_back({message.name()});
    for (const VehicleField& field : kVehicleFields)
      rows.back().push_back(fmt::format("{:.4g}", vehicle.*field.value));
    if (message.preset()) rows.back().emplace_back("preset");
  }
  return Print(call, response, Table(rows));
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
               FieldParameters()),
       VehicleSet},
      {"vehicle list", "List the presets and the session's own vehicles", InSession(), VehicleList},
      {"vehicle delete", "Remove a stored vehicle", Writing({name}), VehicleDelete}};
}

}  // namespace trackd
