#include "client/trackctl/surface_text.h"

#include "absl/strings/str_join.h"
#include "client/trackctl/output.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {

std::vector<Parameter> EdgeParameters() {
  return {{"--kerb", Takes::kNumber, "W", "The width of the kerb beyond the wall; 0 for none"},
          {"--kerb-grip", Takes::kNumber, "G", "Its grip, as a share of the road's; 0.9 at first"},
          {"--runoff", Takes::kNumber, "W", "The width of the run-off beyond the kerb; 0 for none"},
          {"--runoff-grip", Takes::kNumber, "G", "Its grip; 0.5 at first"},
          {"--side", Takes::kText, "left|right|both", "Where those four apply; both by default"}};
}

absl::Status ReadEdges(const Invocation& call, v1::InterfaceFields* fields,
                       google::protobuf::FieldMask* mask) {
  v1::EdgeFields edge;
  if (call.Has("--kerb")) edge.set_kerb_m(call.Number("--kerb"));
  if (call.Has("--kerb-grip")) edge.set_kerb_grip(call.Number("--kerb-grip"));
  if (call.Has("--runoff")) edge.set_runoff_m(call.Number("--runoff"));
  if (call.Has("--runoff-grip")) edge.set_runoff_grip(call.Number("--runoff-grip"));
  if (edge.ByteSizeLong() == 0) {
    return call.Has("--side") ? Invalid("--side needs --kerb, --runoff or one of their grips")
                              : absl::OkStatus();
  }
  const std::string side = call.Has("--side") ? call.Text("--side") : "both";
  if (side != "left" && side != "right" && side != "both")
    return Invalid("--side is {}; it must be left, right or both", Quote(side));
  if (side != "right") {
    *fields->mutable_left_edge() = edge;
    mask->add_paths("left_edge");
  }
  if (side != "left") {
    *fields->mutable_right_edge() = edge;
    mask->add_paths("right_edge");
  }
  return absl::OkStatus();
}

std::string DescribeEdge(const Edge& edge) {
  std::vector<std::string> parts;
  const auto add = [&](const char* name, double width_m, double grip, double first_grip) {
    if (width_m > 0 || grip != first_grip)
      parts.push_back(fmt::format("{} {} m with grip {}", name, Rounded(width_m), Rounded(grip)));
  };
  add("kerb", edge.kerb_m, edge.kerb_grip, Edge().kerb_grip);
  add("run-off", edge.runoff_m, edge.runoff_grip, Edge().runoff_grip);
  return parts.empty() ? "none" : absl::StrJoin(parts, ", ");
}

std::string ZoneKindName(v1::Zone::Kind kind) {
  const std::string name = LowerCase(v1::Zone::Kind_Name(kind));
  return name.empty() ? "unknown" : name.substr(name.find('_') + 1);
}

std::string DescribeZone(const v1::Zone& zone) {
  std::string text = ZoneKindName(zone.kind());
  if (!zone.name().empty()) text += " " + Quote(zone.name());
  if (zone.kind() == v1::Zone::KIND_SURFACE) text += " with grip " + Rounded(zone.grip());
  text +=
      fmt::format(", from interface {} to {}", zone.first_interface_id(), zone.last_interface_id());
  if (zone.from_t() != 0 || zone.to_t() != 1)
    text += fmt::format(", t {} to {}", Rounded(zone.from_t()), Rounded(zone.to_t()));
  return zone.layer().empty() ? text : text + ", from layer " + Quote(zone.layer());
}

}  // namespace trackd
