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

OrderedJson ToJson(const Interface& interface, const Frame& frame) {
  OrderedJson json = {{"id", Number(interface.id)},
                      {"position", ToJson(frame.FromWire(interface.position))},
                      {"rotation", ToJson(frame.FacingFromWire(interface.rotation))},
                      {"width_m", interface.width_m}};
  if (interface.radius_m) json["radius_m"] = *interface.radius_m;
  if (interface.hidden) json["hidden"] = true;
  for (const Node& node : interface.nodes) json["nodes"].push_back(ToJson(node));
  if (!interface.attributes.map().empty()) json["attributes"] = interface.attributes.map();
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

std::string VehiclesMember(const Vehicles& vehicles) {
  std::vector<std::string> lines;
  for (const auto& [name, vehicle] : vehicles) {
    OrderedJson json = {{"name", name}};
    for (const VehicleField& field : kVehicleFields) json[field.name] = vehicle.*field.value;
    lines.push_back("    " + OneLine(json));
  }
  return lines.empty() ? "" : "  \"vehicles\": [\n" + absl::StrJoin(lines, ",\n") + "\n  ],\n";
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
  ExportedTrack exported;
  std::string& text = exported.bytes;
  text = "{\n" + Members(head, "  ");
  text += VehiclesMember(workspace.vehicles) + "  \"paths\": [";
  const char* before_path = "\n";
  for (const auto& [id, chain] : track.paths()) {
    text += std::exchange(before_path, ",\n");
    text += "    {\n" + Members(ToJson(chain.path), "      ") + "      \"interfaces\": [";
    track.ForEachIn(chain, [&](const Link& link) {
      text += link.previous == kNoInterface ? "\n        " : ",\n        ";
      text += OneLine(ToJson(link.interface, frame));
    });
    text += "\n      ]\n    }";
  }
  text += "\n  ]\n}\n";
  if (!workspace.meshes.empty()) exported.notes.emplace_back("meshes are not part of a track file");
  return exported;
}

}  // namespace trackd
