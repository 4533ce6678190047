// Commands on interfaces and their nodes.
#include "client/trackctl/grounding.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/station_range.h"
#include "client/trackctl/surface_text.h"
#include "core/base/errors.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

using Rows = std::vector<std::vector<std::string>>;

// For CreateInterface and UpdateInterface.
template <typename Edit>
absl::Status ReadInterfaceFields(const Invocation& call, Edit* edit) {
  v1::InterfaceFields* fields = edit->mutable_fields();
  MaskWriter mask(call, edit->mutable_mask());
  if (mask.Writes("--at", "position")) ReadVec3(call.Text("--at"), fields->mutable_position());
  v1::Quat rotation;
  ASSIGN_OR_RETURN(const bool rotates, ReadRotation(call, &rotation));
  if (rotates) {
    *fields->mutable_rotation() = rotation;
    edit->mutable_mask()->add_paths("rotation");
  }
  ReadShape(call, fields, edit->mutable_mask());
  RETURN_IF_ERROR(ReadEdges(call, fields, edit->mutable_mask()));
  return ReadGrounding(call, edit->mutable_snap());
}

// For AddNode and UpdateNode.
template <typename Edit>
void ReadNodeFields(const Invocation& call, Edit* edit) {
  edit->mutable_interface()->set_id(call.Whole("ID"));
  ReadNode(call, edit->mutable_fields(), edit->mutable_mask());
}

absl::Status SendInterfaceEdit(const Invocation& call, const v1::Edit& edit, const char* verb) {
  return SendEdit(call, edit, [&](const v1::EditResult& result) {
    const char* ground = result.snapped_count() > 0  ? ", on the ground"
                         : result.missed_count() > 0 ? ", with no ground to snap to"
                                                     : "";
    return fmt::format("{} interface {}{}", verb, result.interface_id(), ground);
  });
}

absl::Status SendNodeEdit(const Invocation& call, const v1::Edit& edit, const char* verb) {
  return SendEdit(call, edit, [&](const v1::EditResult& result) {
    return fmt::format("{} node {} of interface {}", verb, result.line(), result.interface_id());
  });
}

void AddAttributes(const google::protobuf::Map<std::string, std::string>& attributes, Rows& rows) {
  for (const auto& [key, value] :
       std::map<std::string, std::string>(attributes.begin(), attributes.end())) {
    rows.push_back({"  " + key, value});
  }
}

void AppendNodeRows(const v1::Node& node, Rows& rows) {
  const std::string speed =
      node.has_max_speed_mps() ? Rounded(node.max_speed_mps()) + " m/s" : "none";
  rows.push_back(
      {fmt::format("node {}", node.line()),
       fmt::format("t {}, at {}, max speed {}{}{}{}", Rounded(node.t()), Describe(node.position()),
                   speed, node.speed_is_baked() ? " (baked)" : "", node.hidden() ? ", hidden" : "",
                   node.pinned() ? ", pinned" : "")});
  AddAttributes(node.attributes(), rows);
}

absl::Status InterfaceCreate(const Invocation& call) {
  v1::Edit edit;
  v1::CreateInterface* create = edit.mutable_create_interface();
  if (call.values.count("--path") + call.values.count("--after") + call.values.count("--before") >
      1) {
    return Invalid("give only one of --path, --after and --before");
  }
  if (call.Has("--insert") && (call.Has("--after") || call.Has("--before") || !call.Has("--at")))
    return Invalid(
        "--insert finds the place from --at; give that, and neither --after nor --before");
  if (call.Has("--path")) create->mutable_at_end_of_path()->set_id(call.Whole("--path"));
  if (call.Has("--insert")) create->mutable_into_path()->set_id(call.Whole("--path"));
  if (call.Has("--after")) create->mutable_after_interface()->set_id(call.Whole("--after"));
  if (call.Has("--before")) create->mutable_before_interface()->set_id(call.Whole("--before"));
  if (call.Has("--spacing")) create->set_spacing_m(call.Number("--spacing"));
  RETURN_IF_ERROR(ReadInterfaceFields(call, create));
  return SendInterfaceEdit(call, edit, "created");
}

absl::Status InterfaceSet(const Invocation& call) {
  v1::Edit edit;
  v1::UpdateInterface* update = edit.mutable_update_interface();
  update->mutable_interface()->set_id(call.Whole("ID"));
  RETURN_IF_ERROR(ReadInterfaceFields(call, update));
  if (!call.Has("--walls")) RETURN_IF_ERROR(CheckAnyChange(update->mask()));
  return SendInterfaceEdit(call, edit, "changed");
}

absl::Status InterfaceDelete(const Invocation& call) {
  v1::Edit edit;
  edit.mutable_delete_interface()->mutable_interface()->set_id(call.Whole("ID"));
  return SendInterfaceEdit(call, edit, "deleted");
}

absl::Status SnapAll(const Invocation& call) {
  v1::Edit edit;
  RETURN_IF_ERROR(ReadStationRange(call, edit.mutable_snap_interfaces()->mutable_range()));
  v1::SnapInterfaces* snap = edit.mutable_snap_interfaces();
  for (const std::string& id : call.All("--id"))
    snap->add_interfaces()->set_id(ParseWhole(id).value_or(0));
  RETURN_IF_ERROR(ReadGrounding(call, snap->mutable_snap()));
  return SendEdit(call, edit, [](const v1::EditResult& result) {
    std::string text = "snapped " + Count(result.snapped_count(), "interface");
    if (result.missed_count() == 0) return text;
    return text + fmt::format("; no ground for {}, first for interface {}", result.missed_count(),
                              result.missed_interface_ids(0));
  });
}

absl::Status Align(const Invocation& call) {
  v1::Edit edit;
  RETURN_IF_ERROR(ReadStationRange(call, edit.mutable_align_interfaces()->mutable_range()));
  v1::AlignInterfaces* align = edit.mutable_align_interfaces();
  for (const std::string& id : call.All("--id"))
    align->add_interfaces()->set_id(ParseWhole(id).value_or(0));
  return SendEdit(call, edit,
                  [](const v1::EditResult& /*result*/) { return "aligned with the road"; });
}

absl::Status InterfaceGet(const Invocation& call) {
  auto request = ForSession<v1::GetInterfaceRequest>(call);
  request.set_interface_id(call.Whole("ID"));
  ASSIGN_OR_RETURN(const v1::GetInterfaceResponse response, call.client.Call(request));
  const v1::Interface& i = response.interface();
  const auto id_or_none = [](std::uint64_t id) { return id != 0 ? std::to_string(id) : "none"; };
  Rows rows = {{"interface", fmt::format("{}, on path {}, changed in revision {}{}", i.id(),
                                         i.path_id(), i.revision(), i.hidden() ? ", hidden" : "")}};
  AddAttributes(i.attributes(), rows);
  rows.insert(
      rows.end(),
      {{"previous, next",
        id_or_none(response.previous_id()) + ", " + id_or_none(response.next_id())},
       {"station", fmt::format("{} m, {} m from the previous", Rounded(i.station_m()),
                               Rounded(i.track_distance_m()))},
       {"position", Describe(i.position())},
       {"look, up", Describe(i.look()) + ", " + Describe(i.up())},
       {"width", fmt::format("{} m, from {} to {}", Rounded(i.width_m()), Describe(i.left_wall()),
                             Describe(i.right_wall()))},
       {"radius", Rounded(i.effective_radius_m()) + (i.has_radius_m() ? " m" : " m, by default")}});
  const Edges edges = Decode(i).edges();
  if (i.has_left_edge()) rows.push_back({"left edge", DescribeEdge(edges[0])});
  if (i.has_right_edge()) rows.push_back({"right edge", DescribeEdge(edges[1])});
  for (const v1::Node& node : i.nodes()) AppendNodeRows(node, rows);
  return Print(call, response, Table(rows));
}

absl::Status NodeAdd(const Invocation& call) {
  v1::Edit edit;
  ReadNodeFields(call, edit.mutable_add_node());
  return SendNodeEdit(call, edit, "added");
}

absl::Status NodeSet(const Invocation& call) {
  v1::Edit edit;
  ReadNodeFields(call, edit.mutable_update_node());
  edit.mutable_update_node()->set_line(call.Whole("LINE"));
  RETURN_IF_ERROR(CheckAnyChange(edit.update_node().mask()));
  return SendNodeEdit(call, edit, "changed");
}

absl::Status NodeDelete(const Invocation& call) {
  v1::Edit edit;
  edit.mutable_delete_node()->mutable_interface()->set_id(call.Whole("ID"));
  edit.mutable_delete_node()->set_line(call.Whole("LINE"));
  return SendNodeEdit(call, edit, "deleted");
}

absl::Status NodeGet(const Invocation& call) {
  auto request = ForSession<v1::GetNodeRequest>(call);
  request.set_interface_id(call.Whole("ID"));
  request.set_line(call.Whole("LINE"));
  request.set_matching(call.Has("--matching"));
  ASSIGN_OR_RETURN(const v1::GetNodeResponse response, call.client.Call(request));
  if (!response.has_node())
    return Print(call, response,
                 "no nodes; the line takes the middle, " + Describe(response.position()));
  Rows rows;
  AppendNodeRows(response.node(), rows);
  return Print(call, response, Table(rows));
}

}  // namespace

std::vector<Command> InterfaceCommands() {
  const Parameter id{"ID", Takes::kWhole, "", "The interface's id"};
  const Parameter unchanged{"--if-unchanged-since", Takes::kWhole, "N",
                            "Only if the interface has not changed since this revision"};
  const Parameter only{"--id", Takes::kWhole, "ID", "Only this interface", true};
  const Parameter line{"LINE", Takes::kLine, "", "The node's line, 0 to 4"};
  const std::vector<Parameter> fields =
      Concat({{{"--at", Takes::kTriple, "X,Y,Z", "The position of its middle"}},
              RotationParameters(),
              ShapeParameters(),
              EdgeParameters(),
              GroundingParameters()});
  return {{"interface create",
           "Add an interface: by default at the end of the main path, one spacing on",
           Writing({{"--path", Takes::kWhole, "ID", "At the end of this path"},
                    {"--after", Takes::kWhole, "ID", "Between this interface and the next"},
                    {"--before", Takes::kWhole, "ID", "Between the previous interface and this"},
                    {"--insert", Takes::kNothing, "",
                     "Not at the path's end, but where --at makes the smallest detour"},
                    {"--spacing", Takes::kNumber, "M", "This far along its neighbour's look"}},
                   fields),
           InterfaceCreate},
          {"interface get", "Show one interface", InSession({id}), InterfaceGet},
          {"interface set", "Move, rotate or reshape an interface",
           Writing({id, unchanged}, fields), InterfaceSet},
          {"interface delete", "Delete an interface", Writing({id, unchanged}), InterfaceDelete},
          {"interface snap", "Put every interface on the ground",
           Writing({only, WallsParameter()}, Concat({StationRangeParameters(), SnapParameters()})),
           SnapAll},
          {"interface align", "Turn every interface to face along the road",
           Writing({only}, StationRangeParameters()), Align},
          {"node add", "Add a node on an interface's lowest free line",
           Writing({id, unchanged}, NodeParameters()), NodeAdd},
          {"node get", "Show one node",
           InSession({id,
                      line,
                      {"--matching", Takes::kNothing, "",
                       "If that line has no node, the one that stands in for it"}}),
           NodeGet},
          {"node set", "Change a node", Writing({id, line, unchanged}, NodeParameters()), NodeSet},
          {"node delete", "Delete a node", Writing({id, line, unchanged}), NodeDelete}};
}

}  // namespace trackd
