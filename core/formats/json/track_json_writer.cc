#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/formats/json/json_frame.h"
#include "core/formats/json/track_json.h"

namespace trackd {
namespace {

using OrderedJson = nlohmann::ordered_json;

// Adding zero drops the minus sign of a zero, which would show in diffs.
OrderedJson ToJson(const Vec3& v) { return {{"x", v.x + 0.0}, {"y", v.y + 0.0}, {"z", v.z + 0.0}}; }
OrderedJson ToJson(const Quat& q) {
  return {{"x", q.x + 0.0}, {"y", q.y + 0.0}, {"z", q.z + 0.0}, {"w", q.w + 0.0}};
}
OrderedJson ToJson(const Colour& c) { return {{"r", c.r}, {"g", c.g}, {"b", c.b}, {"a", c.a}}; }

OrderedJson ToJson(const Node& node) {
  OrderedJson json = {{"line", node.line}, {"t", node.t}};
  if (node.max_speed_mps) json["max_speed_mps"] = *node.max_speed_mps;
  if (node.speed_is_baked) json["speed_is_baked"] = true;
  if (node.hidden) json["hidden"] = true;
  if (node.pinned) json["pinned"] = true;
  if (!node.attributes.map().empty()) json["attributes"] = node.attributes.map();
  return json;
}

OrderedJson ToJson(const Edge& edge) {
  return {{"kerb_m", edge.kerb_m},
          {"kerb_grip", edge.kerb_grip},
          {"runoff_m", edge.runoff_m},
          {"runoff_grip", edge.runoff_grip}};
}

// Left and right are the driver's in every frame, like `t`.
OrderedJson ToJson(const Interface& iface, const Frame& frame) {
  OrderedJson json = {{"id", Number(iface.id)},
                      {"position", ToJson(frame.FromWire(iface.position))},
                      {"rotation", ToJson(frame.FacingFromWire(iface.rotation))},
                      {"width_m", iface.width_m}};
  if (iface.radius_m) json["radius_m"] = *iface.radius_m;
  if (iface.hidden) json["hidden"] = true;
  if (iface.edges()[0] != Edge{}) json["left_edge"] = ToJson(iface.edges()[0]);
  if (iface.edges()[1] != Edge{}) json["right_edge"] = ToJson(iface.edges()[1]);
  for (const Node& node : iface.nodes) json["nodes"].push_back(ToJson(node));
  if (!iface.attributes.map().empty()) json["attributes"] = iface.attributes.map();
  return json;
}

OrderedJson ToJson(const Path& path) {
  OrderedJson json = {{"id", Number(path.id)}, {"name", path.name}, {"closed", path.closed}};
  if (path.speed_limit_mps) json["speed_limit_mps"] = *path.speed_limit_mps;
  if (path.ai_avoid) json["ai_avoid"] = true;
  if (path.two_way) json["two_way"] = true;
  if (path.from_switched) json["from_switched"] = true;
  if (path.rejoin_switched) json["rejoin_switched"] = true;
  if (path.from != kNoInterface) json["from_interface_id"] = Number(path.from);
  if (path.rejoin != kNoInterface) json["rejoin_interface_id"] = Number(path.rejoin);
  return json;
}

OrderedJson ToJson(const Settings& settings, const Placement& placement) {
  std::vector<std::string> layers(settings.layer_names.begin(), settings.layer_names.end());
  while (layers.back().empty()) layers.pop_back();
  OrderedJson json = {{"spacing_m", settings.spacing_m},
                      {"layer_names", layers},
                      {"cast_layer_mask", settings.cast_layers.bits},
                      {"wall_colour", ToJson(settings.wall_colour)},
                      {"node_colour", ToJson(settings.node_colour)},
                      {"gizmo_mask", settings.gizmo_mask}};
  if (placement.has_frame())
    json["placement"] = {{"frame", placement.frame}, {"origin", ToJson(placement.origin)}};
  return json;
}

OrderedJson ToJson(const Zone& zone) {
  OrderedJson json = {{"id", Number(zone.id)},
                      {"name", zone.name},
                      {"kind", kJsonZoneKinds.at(static_cast<size_t>(zone.kind) - 1)},
                      {"first_interface_id", Number(zone.first)},
                      {"last_interface_id", Number(zone.last)},
                      {"from_t", zone.from_t},
                      {"to_t", zone.to_t},
                      {"grip", zone.grip}};
  if (!zone.layer.empty()) json["layer"] = zone.layer;
  return json;
}

OrderedJson ToJson(const std::string& name, const Vehicle& vehicle) {
  OrderedJson json = {{"name", name}};
  for (size_t i = 0; i < kVehicleFields.size(); ++i) {
    const VehicleField& field = kVehicleFields.at(i);
    if (i < kBasicVehicleFields || vehicle.*field.value != Vehicle{}.*field.value)
      json[field.name] = vehicle.*field.value;
  }
  if (const auto& curve = vehicle.engine_curve)
    json["engine_curve"] = {{"speed_mps", curve->speed_mps}, {"drive_mps2", curve->drive_mps2}};
  if (const auto& curve = vehicle.tyre_curve) {
    json["tyre_curve"] = {{"speed_mps", curve->speed_mps},
                          {"braking_mps2", curve->braking_mps2},
                          {"lateral_mps2", curve->lateral_mps2}};
  }
  if (const auto& table = vehicle.grip_table) {
    json["grip_table"] = {
        {"speed_mps", table->speed_mps},       {"load_mps2", table->load_mps2},
        {"drive_mps2", table->drive_mps2},     {"braking_mps2", table->braking_mps2},
        {"lateral_mps2", table->lateral_mps2}, {"exponent", table->exponent}};
  }
  return json;
}

std::string OneLine(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

// An object's members, one to a line, each followed by a comma.
std::string Members(const OrderedJson& object, std::string_view indent) {
  std::string text;
  for (const auto& member : object.items()) {
    text += fmt::format("{}\"{}\": {},\n", indent, member.key(), OneLine(member.value()));
  }
  return text;
}

// A list with one item to a line, or nothing if it is empty.
std::string ListMember(std::string_view key, std::span<const OrderedJson> items) {
  std::vector<std::string> lines;
  for (const OrderedJson& item : items) lines.push_back("    " + OneLine(item));
  return lines.empty() ? ""
                       : fmt::format("  \"{}\": [\n{}\n  ],\n", key, absl::StrJoin(lines, ",\n"));
}

}  // namespace

absl::StatusOr<ExportedTrack> WriteTrackJson(const Workspace& workspace,
                                             const ExportOptions& options) {
  const Placement placement = workspace.settings.placement;
  const bool named = !options.frame.empty();
  ASSIGN_OR_RETURN(Frame frame, FindFrame(options.frame, "unity", named ? placement : Placement()));
  frame.units_per_m = 1;
  const Track& track = workspace.track;
  const Pose pose = PoseFor(track.pose(), frame.origin);
  OrderedJson head = {
      {"format", kTrackJsonMark}, {"version", kTrackJsonVersion}, {"frame", frame.name}};
  if (named) head["forward"] = NameOfAxis(frame.forward);
  head["pose"] = {{"position", ToJson(frame.AxesFromWire(pose.position))},
                  {"rotation", ToJson(frame.FromWire(pose.rotation))}};
  head["settings"] = ToJson(workspace.settings, placement);
  if (track.weather_grip() != 1) head["weather_grip"] = track.weather_grip();
  ExportedTrack exported;
  std::string& text = exported.bytes;
  text = "{\n" + Members(head, "  ");
  std::vector<OrderedJson> vehicles;
  for (const auto& [name, vehicle] : workspace.vehicles) vehicles.push_back(ToJson(name, vehicle));
  std::vector<OrderedJson> zones;
  for (const Zone& zone : track.zones()) zones.push_back(ToJson(zone));
  text += ListMember("vehicles", vehicles) + ListMember("zones", zones) + "  \"paths\": [";
  const char* before_path = "\n";
  for (const auto& [id, chain] : track.paths()) {
    text += std::exchange(before_path, ",\n");
    text += "    {\n" + Members(ToJson(chain.path), "      ") + "      \"interfaces\": [";
    track.ForEachIn(chain, [&](const Link& link) {
      text += link.previous == kNoInterface ? "\n        " : ",\n        ";
      text += OneLine(ToJson(link.iface, frame));
    });
    text += "\n      ]\n    }";
  }
  text += "\n  ]\n}\n";
  if (!workspace.meshes.empty()) exported.notes.emplace_back("meshes are not part of a track file");
  return exported;
}

}  // namespace trackd
