// Commands on sessions and their settings.
#include "absl/strings/str_join.h"
#include "client/cpp/transfers.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/track/model/workspace.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

// By bit.
const std::vector<std::string>& GizmoNames() {
  static const std::vector<std::string> kNames = {"interface", "creation", "editing", "nodes"};
  return kNames;
}

std::string DescribeColour(const v1::Colour& c) {
  return fmt::format("{},{},{},{}", Rounded(c.r()), Rounded(c.g()), Rounded(c.b()), Rounded(c.a()));
}

std::string NamesIn(std::uint32_t mask, const std::vector<std::string>& names) {
  std::vector<std::string> chosen;
  for (size_t bit = 0; bit < names.size(); ++bit) {
    if ((mask >> bit & 1) != 0 && !names[bit].empty()) chosen.push_back(names[bit]);
  }
  return chosen.empty() ? "none" : absl::StrJoin(chosen, ",");
}

absl::StatusOr<std::uint32_t> MaskOf(const Invocation& call, const std::string& option,
                                     const std::vector<std::string>& names, std::uint32_t all) {
  if (call.Text(option) == "all") return all;
  std::uint32_t mask = 0;
  if (call.Clears(option)) return mask;
  for (const std::string& name : call.List(option)) {
    const auto found = std::find(names.begin(), names.end(), name);
    if (name.empty() || found == names.end()) {
      return Invalid("{} has {}; it must be all, none, or some of {}", option, Quote(name),
                     NamesIn(all, names));
    }
    mask |= 1U << (found - names.begin());
  }
  return mask;
}

absl::Status SessionCreate(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto response,
                   call.client.Call(ForSession<v1::CreateSessionRequest>(call)));
  return Print(call, response, "created session " + call.Session());
}

absl::Status SessionList(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto response, FetchAllPages(call.client, v1::ListSessionsRequest()));
  std::vector<std::vector<std::string>> rows = {{"NAME", "REVISION", "CHANGED"}};
  for (const v1::Session& session : response.sessions()) {
    rows.push_back(
        {session.name(), std::to_string(session.revision()), Describe(session.update_time())});
  }
  return Print(call, response, Table(rows));
}

absl::Status SessionGet(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto r, call.client.Call(ForSession<v1::GetSessionRequest>(call)));
  const v1::Settings& settings = r.settings();
  const std::vector<std::string> layers(settings.layer_names().begin(),
                                        settings.layer_names().end());
  const std::string& frame = settings.placement().frame();
  const Vec3 origin = Decode(settings.placement().origin());
  return Print(
      call, r,
      Table({{"session", r.session().name()},
             {"revision",
              fmt::format("{}, of epoch {}", r.session().revision(), r.session().epoch())},
             {"created", Describe(r.session().create_time())},
             {"changed", Describe(r.session().update_time())},
             {"holds", fmt::format("{} on {}, {}", Count(r.interface_count(), "interface"),
                                   Count(r.path_count(), "path"), Count(r.mesh_count(), "mesh"))},
             {"length", fmt::format("{:.1f} m", r.length_m())},
             {"frame", frame.empty() ? "none" : frame},
             {"origin", fmt::format("{:.12g},{:.12g},{:.12g}", origin.x, origin.y, origin.z)},
             {"spacing", Rounded(settings.spacing_m()) + " m"},
             {"layers", NamesIn(LayerMask::All().bits, layers)},
             {"cast layers", NamesIn(settings.cast_layer_mask(), layers)},
             {"wall colour", DescribeColour(settings.wall_colour())},
             {"node colour", DescribeColour(settings.node_colour())},
             {"gizmos", NamesIn(settings.gizmo_mask(), GizmoNames())}}));
}

absl::Status SessionSet(const Invocation& call) {
  v1::Edit edit;
  v1::UpdateSettings* update = edit.mutable_update_settings();
  if (call.Has("--spacing")) update->set_spacing_m(call.Number("--spacing"));
  if (call.Has("--wall-colour"))
    ReadColour(call.Text("--wall-colour"), update->mutable_wall_colour());
  if (call.Has("--node-colour"))
    ReadColour(call.Text("--node-colour"), update->mutable_node_colour());
  if (call.Has("--frame"))
    update->set_placement_frame(call.Clears("--frame") ? "" : call.Text("--frame"));
  if (call.Has("--origin")) ReadVec3(call.Text("--origin"), update->mutable_placement_origin());
  if (call.Has("--gizmos")) {
    ASSIGN_OR_RETURN(const std::uint32_t mask, MaskOf(call, "--gizmos", GizmoNames(), kAllGizmos));
    update->set_gizmo_mask(mask);
  }
  if (call.Has("--cast-layers")) {
    ASSIGN_OR_RETURN(const auto session, call.client.Call(ForSession<v1::GetSessionRequest>(call)));
    const auto& names = session.settings().layer_names();
    ASSIGN_OR_RETURN(
        const std::uint32_t mask,
        MaskOf(call, "--cast-layers", {names.begin(), names.end()}, LayerMask::All().bits));
    update->set_cast_layer_mask(mask);
  }
  if (update->ByteSizeLong() == 0) return CheckAnyChange({});
  return SendEdit(call, edit,
                  [](const v1::EditResult& /*result*/) { return "changed the settings"; });
}

absl::Status Copy(const Invocation& call) {
  auto request = ForSession<v1::CopySessionRequest>(call);
  request.set_new_session(call.Text("NEW"));
  ASSIGN_OR_RETURN(const auto response, call.client.Call(request));
  return Print(call, response,
               fmt::format("copied session {} to {}", call.Session(), call.Text("NEW")));
}

absl::Status SessionDelete(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto response,
                   call.client.Call(ForSession<v1::DeleteSessionRequest>(call)));
  return Print(call, response, "deleted session " + call.Session());
}

}  // namespace

std::vector<Command> SessionCommands() {
  return {
      {"session create", "Create an empty session", InSession(), SessionCreate},
      {"session list", "List the sessions", {}, SessionList},
      {"session get", "Show a session's size and settings", InSession(), SessionGet},
      {"session set", "Change a session's settings",
       Writing({{"--spacing", Takes::kNumber, "M", "How far apart appended interfaces are"},
                {"--cast-layers", Takes::kText, "A,B|all|none",
                 "The layers that snaps land on by default"},
                {"--wall-colour", Takes::kQuadruple, "R,G,B,A", "Each from 0 to 1"},
                {"--node-colour", Takes::kQuadruple, "R,G,B,A", "Each from 0 to 1"},
                {"--gizmos", Takes::kText, "A,B|all|none",
                 "Which of interface, creation, editing and nodes editors show"},
                {"--frame", Takes::kText, "F|none",
                 "The frame that files are turned to agree with; it moves nothing in the session"},
                {"--origin", Takes::kTriple, "X,Y,Z",
                 "The point of that frame, in metres, that lies at the session's 0,0,0"}}),
       SessionSet},
      {"session copy", "Copy a session", InSession({{"NEW", Takes::kText, "", "The copy's name"}}),
       Copy},
      {"session delete", "Delete a session for good", InSession(), SessionDelete}};
}

}  // namespace trackd
