#include "client/trackctl/requests.h"

#include "client/trackctl/columns_file.h"
#include "client/trackctl/output.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "proto/codec/model_codec.h"
#include "proto/codec/reasons.h"
#include "proto/codec/refusal.h"

namespace trackd {
namespace {

std::string HowToSettle(const WriteId& write) {
  return fmt::format("`trackctl cancel {} {}` says for certain whether it was committed",
                     write.session, write.request_id);
}

}  // namespace

WriteId BeginWrite(const Invocation& call, v1::WriteOptions* options) {
  if (call.Has("--if-revision")) options->set_expected_revision(call.Whole("--if-revision"));
  if (call.Has("--request-id")) options->set_request_id(call.Text("--request-id"));
  if (call.Has("--gesture")) options->set_gesture(call.Text("--gesture"));
  if (options->request_id().empty()) options->set_request_id(RandomToken());
  WriteId write{call.Session(), options->request_id()};
  HoldInterrupts("the change may have been made; " + HowToSettle(write));
  return write;
}

absl::Status EndWrite(const Invocation& call, const WriteId& write, const absl::Status& status) {
  if (!MayHaveCommitted(status)) {
    HoldInterrupts(status.ok() ? "the change was committed" : "nothing was changed");
    const bool says_so = ReasonOf(status) == reason::kWriteCancelled.name;
    if (!IsGivenUp(status) || says_so) return status;
    return Error({status.code(), ReasonOf(status)}, "{}; nothing was changed", MessageOf(status));
  }
  call.exit_status = kOutcomeUnknown;
  return LeftOpen(status, HowToSettle(write));
}

void ReadVersion(const std::string& text, v1::Version* version) {
  if (const std::optional<std::uint64_t> revision = ParseWhole(text)) {
    version->set_revision(*revision);
  } else if (!text.empty()) {
    version->set_checkpoint(text);
  }
}

Parameter VersionParameter() {
  return {"--revision", Takes::kText, "VERSION",
          "An earlier revision, or a checkpoint; the latest by default"};
}

void ReadColour(const std::string& text, v1::Colour* colour) {
  const std::vector<double> n = ParseNumbers(text);
  Encode(Colour{n[0], n[1], n[2], n[3]}, colour);
}

void ReadVec3(const std::string& text, v1::Vec3* point) {
  const std::vector<double> n = ParseNumbers(text);
  Encode(Vec3{n[0], n[1], n[2]}, point);
}

std::vector<Parameter> RotationParameters() {
  return {
      {"--rotation", Takes::kQuadruple, "X,Y,Z,W", "The rotation, as a quaternion"},
      {"--look", Takes::kTriple, "X,Y,Z", "The rotation, as a direction to face without banking"}};
}

absl::StatusOr<bool> ReadRotation(const Invocation& call, v1::Quat* rotation) {
  if (call.Has("--rotation") && call.Has("--look"))
    return Invalid("give --rotation or --look, not both");
  if (call.Has("--rotation")) {
    const std::vector<double> n = ParseNumbers(call.Text("--rotation"));
    Encode(Quat{n[0], n[1], n[2], n[3]}, rotation);
  } else if (call.Has("--look")) {
    const std::vector<double> n = ParseNumbers(call.Text("--look"));
    const Vec3 look{n[0], n[1], n[2]};
    if (!std::isnormal(Length(look)))
      return Invalid("--look is {}; it must be finite and not zero", call.Text("--look"));
    Encode(LookAlong(look / Length(look)), rotation);
  }
  return call.Has("--rotation") || call.Has("--look");
}

absl::Status ReadPose(const Invocation& call, v1::Pose* pose) {
  if (call.Has("--at")) ReadVec3(call.Text("--at"), pose->mutable_position());
  pose->mutable_rotation()->set_w(1);
  return ReadRotation(call, pose->mutable_rotation()).status();
}

absl::StatusOr<int> ReadLayer(const Invocation& call, const std::string& text) {
  if (const std::optional<std::uint64_t> number = ParseWhole(text)) {
    if (*number < kLayerCount) return static_cast<int>(*number);
    return Invalid("layer is {}; it must be from 0 to {}, or a name", *number, kLayerCount - 1);
  }
  ASSIGN_OR_RETURN(const auto session, call.client.Call(ForSession<v1::GetSessionRequest>(call)));
  ASSIGN_OR_RETURN(const LayerMask mask,
                   MaskOfLayers(Decode(session.settings()).layer_names, {text}));
  return std::countr_zero(mask.bits);
}

std::vector<Parameter> PointParameters() {
  return {{"--at", Takes::kTriple, "X,Y,Z", "A point", true},
          {"--points", Takes::kText, "FILE", "A CSV file of points, or - for standard input"}};
}

absl::StatusOr<std::vector<Vec3>> ReadPoints(const Invocation& call) {
  std::vector<Vec3> points;
  const auto add = [&](const std::vector<double>& xyz) {
    for (size_t at = 0; at < xyz.size(); at += 3)
      points.push_back({xyz[at], xyz[at + 1], xyz[at + 2]});
  };
  for (const std::string& point : call.All("--at")) add(ParseNumbers(point));
  if (call.Has("--points")) {
    const absl::StatusOr<std::vector<double>> numbers =
        ReadColumns(call.Text("--points"), {"x", "y", "z"});
    RETURN_IF_ERROR(Within("--points", numbers.status()));
    add(*numbers);
  }
  if (points.empty()) return Invalid("give a point with --at=X,Y,Z, or several with --points FILE");
  return points;
}

Parameter VehicleParameter() {
  return {"--vehicle", Takes::kText, "V", "gt (the default), or another that `vehicle list` names"};
}

Parameter LineParameter() { return {"--line", Takes::kLine, "K", "The race line; 0 by default"}; }

Parameter ReversedParameter() {
  return {"--reversed", Takes::kNothing, "", "Drive against the order of the interfaces"};
}

std::vector<Parameter> RouteParameters() {
  return {{"--route", Takes::kText, "ID,ID", "The branches to take", true}, ReversedParameter()};
}

std::vector<Parameter> DriverParameters() {
  return Concat({{VehicleParameter(), LineParameter()}, RouteParameters()});
}

absl::StatusOr<v1::Driver> ReadDriver(const Invocation& call) {
  v1::Driver driver;
  driver.set_vehicle(call.Text("--vehicle"));
  driver.set_line(call.Whole("--line"));
  driver.mutable_route()->set_reversed(call.Has("--reversed"));
  for (const std::string& branch : call.List("--route")) {
    const std::optional<std::uint64_t> id = ParseWhole(branch);
    if (!id) return Invalid("--route has {}; it must be a list of path ids", Quote(branch));
    driver.mutable_route()->add_branch_ids(*id);
  }
  return driver;
}

std::vector<Parameter> GroundParameters() {
  return {
      {"--layers", Takes::kText, "A,B",
       "The ground's layers; by default, the session's cast layers", true},
      {"--tolerance", Takes::kNumber, "M", "How far from the road the mesh may be; 2 by default"},
      {"--ignore-meshes", Takes::kNothing, "", "Take the interfaces as the ground"}};
}

void ReadGround(const Invocation& call, v1::Ground* ground) {
  for (const std::string& layer : call.List("--layers")) ground->add_layers(layer);
  if (call.Has("--tolerance")) ground->set_tolerance_m(call.Number("--tolerance"));
  ground->set_ignore_meshes(call.Has("--ignore-meshes"));
}

std::vector<Parameter> RangeParameters() {
  return {{"--path", Takes::kWhole, "ID", "Only this path; by default, the whole track"},
          {"--from", Takes::kWhole, "ID", "Only from this interface on, along its path"},
          {"--to", Takes::kWhole, "ID", "Only up to this interface"}};
}

void ReadRange(const Invocation& call, v1::Range* range) {
  if (call.Has("--path")) range->mutable_path()->set_id(call.Whole("--path"));
  if (call.Has("--from")) range->mutable_first()->set_id(call.Whole("--from"));
  if (call.Has("--to")) range->mutable_last()->set_id(call.Whole("--to"));
}

std::vector<Parameter> SnapParameters() {
  return {{"--layers", Takes::kText, "A,B",
           "The layers to snap to; by default, the session's cast layers", true},
          {"--mode", Takes::kText, "nearest|top",
           "The surface closest in height (the default), or the highest"},
          {"--max-distance", Takes::kNumber, "M", "How far up or down to look"}};
}

absl::Status ReadSnapOptions(const Invocation& call, v1::SnapOptions* options) {
  for (const std::string& layer : call.List("--layers")) options->add_layers(layer);
  const std::string mode = call.Text("--mode");
  if (!mode.empty() && mode != "nearest" && mode != "top")
    return Invalid("--mode is {}; it must be nearest or top", Quote(mode));
  options->set_mode(mode == "top" ? v1::SNAP_MODE_TOP : v1::SNAP_MODE_NEAREST);
  if (call.Has("--max-distance")) options->set_max_distance_m(call.Number("--max-distance"));
  return absl::OkStatus();
}

bool MaskWriter::Writes(const std::string& option, const std::string& field) {
  if (call_.Has(option)) mask_->add_paths(field);
  return call_.Has(option) && !call_.Clears(option);
}

std::vector<Parameter> MaskWriter::AttributeParameters() {
  return {{"--attr", Takes::kAssignment, "KEY=VALUE", "Sets an attribute", true},
          {"--remove-attr", Takes::kText, "KEY", "Removes an attribute", true}};
}

void MaskWriter::WriteAttributes(google::protobuf::Map<std::string, std::string>* attributes) {
  for (const auto& [key, value] : call_.Assignments("--attr")) {
    (*attributes)[key] = value;
    mask_->add_paths("attributes." + key);
  }
  for (const std::string& key : call_.All("--remove-attr")) mask_->add_paths("attributes." + key);
}

std::vector<Parameter> ShapeParameters() {
  return Concat({{{"--width", Takes::kNumber, "W", "From wall to wall, in metres"},
                  {"--radius", Takes::kNumber, "R|none", "How far the nodes' speed limits reach",
                   false, true},
                  {"--hidden", Takes::kBool, "true|false", "Whether editors leave it undrawn"}},
                 MaskWriter::AttributeParameters()});
}

std::vector<Parameter> NodeParameters() {
  return Concat(
      {{{"--t", Takes::kNumber, "T", "0 at the left wall, 1 at the right"},
        {"--max-speed", Takes::kNumber, "V|none", "The speed limit, in m/s", false, true},
        {"--pinned", Takes::kBool, "true|false", "Whether optimize leaves it where it is"},
        {"--hidden", Takes::kBool, "true|false", "Whether editors leave it undrawn"}},
       MaskWriter::AttributeParameters()});
}

void ReadShape(const Invocation& call, v1::InterfaceFields* fields,
               google::protobuf::FieldMask* mask) {
  MaskWriter writer(call, mask);
  if (writer.Writes("--width", "width_m")) fields->set_width_m(call.Number("--width"));
  if (writer.Writes("--radius", "radius_m")) fields->set_radius_m(call.Number("--radius"));
  if (writer.Writes("--hidden", "hidden")) fields->set_hidden(call.Bool("--hidden"));
  writer.WriteAttributes(fields->mutable_attributes());
}

void ReadNode(const Invocation& call, v1::NodeFields* fields, google::protobuf::FieldMask* mask) {
  MaskWriter writer(call, mask);
  if (writer.Writes("--t", "t")) fields->set_t(call.Number("--t"));
  if (writer.Writes("--max-speed", "max_speed_mps"))
    fields->set_max_speed_mps(call.Number("--max-speed"));
  if (writer.Writes("--pinned", "pinned")) fields->set_pinned(call.Bool("--pinned"));
  if (writer.Writes("--hidden", "hidden")) fields->set_hidden(call.Bool("--hidden"));
  writer.WriteAttributes(fields->mutable_attributes());
}

absl::Status CheckAnyChange(const google::protobuf::FieldMask& mask) {
  return mask.paths().empty() ? Invalid("nothing to change; --help lists the options")
                              : absl::OkStatus();
}

absl::Status SendEdit(const Invocation& call, const v1::Edit& edit,
                      absl::FunctionRef<std::string(const v1::EditResult&)> describe) {
  auto request = ForSession<v1::EditTrackRequest>(call);
  *request.add_edits() = edit;
  if (call.Has("--if-unchanged-since"))
    request.mutable_edits(0)->set_expected_revision(call.Whole("--if-unchanged-since"));
  ASSIGN_OR_RETURN(const v1::EditTrackResponse response, SendWrite(call, request));
  if (response.results().empty())
    return Error(reason::kRequestIdReused, "--request-id was used for another kind of request");
  const v1::EditResult& result = response.results(0);
  return PrintLine(call.json
                       ? ToJson({&response, &result})
                       : fmt::format("revision {}: {}", response.revision(), describe(result)));
}

}  // namespace trackd
