#include "client/cpp/transfers.h"
#include "client/trackctl/local_files.h"
#include "client/trackctl/obj_writer.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/side_files.h"
#include "core/base/errors.h"
#include "core/track/model/workspace.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

namespace fs = std::filesystem;

std::string DescribeBox(const v1::Box& box) {
  return Describe(box.min()) + " to " + Describe(box.max());
}

void ReadRules(const Invocation& call, google::protobuf::RepeatedPtrField<v1::LayerRule>* rules) {
  for (const auto& [layer, glob] : call.Assignments("--layer")) {
    v1::LayerRule* rule = rules->Add();
    rule->set_layer(layer);
    rule->set_glob(glob);
  }
}

absl::Status UploadModel(const Invocation& call, Uploader& uploader, v1::AddMeshRequest& request) {
  const fs::path model = call.Text("FILE");
  ASSIGN_OR_RETURN(std::string content, ReadLocalFile(model));
  std::map<std::string, fs::path> side_files;
  for (const fs::path& name : SideFilesOf(model, content))
    side_files[name] = model.parent_path() / name;
  for (const fs::path path : call.All("--with")) side_files[path.filename()] = path;
  RETURN_IF_ERROR(uploader.Send(model.filename(), content, request.add_files()));
  for (const auto& [name, path] : side_files) {
    ASSIGN_OR_RETURN(content, ReadLocalFile(path));
    RETURN_IF_ERROR(uploader.Send(name, content, request.add_files()));
  }
  return absl::OkStatus();
}

absl::Status Add(const Invocation& call) {
  auto request = ForSession<v1::AddMeshRequest>(call);
  request.set_create_session(true);
  request.set_name(call.Text("--name"));
  request.set_frame(call.Text("--frame"));
  if (call.Has("--scale")) request.set_scale(call.Number("--scale"));
  ReadRules(call, request.mutable_layers());
  Uploader uploader(call);
  RETURN_IF_ERROR(UploadModel(call, uploader, request));
  v1::AddMeshResponse last;
  const auto show = [&](const v1::AddMeshResponse& progress) {
    last = progress;
    if (progress.stage() == v1::AddMeshResponse::STAGE_READING) uploader.Show("reading the model");
    if (progress.stage() == v1::AddMeshResponse::STAGE_INDEXING) uploader.Show("indexing it");
    if (progress.stage() == v1::AddMeshResponse::STAGE_STORING) uploader.Show("storing it");
  };
  RETURN_IF_ERROR(SendJob<v1::AddMeshResponse>(call, request, show).status());
  uploader.Done();
  const v1::Mesh& mesh = last.mesh();
  return Print(
      call, last,
      fmt::format("revision {}: mesh {} has {} in {}, from {}{}", last.revision(), mesh.name(),
                  Count(mesh.triangle_count(), "triangle"), Count(mesh.object_count(), "object"),
                  DescribeBox(mesh.bounds()), Notes(last.notes())));
}

absl::Status MeshList(const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::ListMeshesResponse response,
                   FetchAllPages(call.client, ForSession<v1::ListMeshesRequest>(call)));
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "OBJECTS", "TRIANGLES", "BOUNDS", "LAYERS"}};
  for (const v1::Mesh& mesh : response.meshes()) {
    std::string rules;
    for (const v1::LayerRule& rule : mesh.layers()) rules += rule.layer() + "=" + rule.glob() + " ";
    rows.push_back({mesh.name(), std::to_string(mesh.object_count()),
                    std::to_string(mesh.triangle_count()), DescribeBox(mesh.bounds()), rules});
  }
  return Print(call, response, Table(rows));
}

absl::Status Objects(const Invocation& call) {
  auto request = ForSession<v1::ListMeshObjectsRequest>(call);
  request.set_mesh(call.Text("MESH"));
  ASSIGN_OR_RETURN(const v1::ListMeshObjectsResponse response, FetchAllPages(call.client, request));
  std::vector<std::vector<std::string>> rows = {
      {"INDEX", "LAYER", "TRIANGLES", "NODE", "MESH", "MATERIAL"}};
  for (const v1::MeshObject& object : response.objects()) {
    rows.push_back({std::to_string(object.index()), object.layer(),
                    std::to_string(object.triangle_count()), object.node_name(), object.mesh_name(),
                    object.material_name()});
  }
  return Print(call, response, Table(rows));
}

absl::Status Layers(const Invocation& call) {
  if (call.Has("--layer") == call.Has("--clear"))
    return Invalid("give either --layer, once for each rule, or --clear");
  v1::Edit edit;
  edit.mutable_update_mesh()->set_name(call.Text("MESH"));
  ReadRules(call, edit.mutable_update_mesh()->mutable_layers());
  return SendEdit(call, edit, [&](const v1::EditResult& /*result*/) {
    return fmt::format("mesh {} has {}", call.Text("MESH"),
                       Count(edit.update_mesh().layers_size(), "layer rule"));
  });
}

// The session's settings and meshes, which decide how its files are converted.
absl::StatusOr<Workspace> FetchSettingsAndMeshes(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto session, call.client.Call(ForSession<v1::GetSessionRequest>(call)));
  ASSIGN_OR_RETURN(const v1::ListMeshesResponse listed,
                   FetchAllPages(call.client, ForSession<v1::ListMeshesRequest>(call)));
  Workspace known{.settings = Decode(session.settings())};
  for (const v1::Mesh& mesh : listed.meshes()) known.meshes[mesh.name()] = Decode(mesh);
  return known;
}

absl::Status MeshExport(const Invocation& call) {
  RETURN_IF_ERROR(FindFrame(call.Text("--frame"), "gltf").status());
  auto request = ForSession<v1::GetTrianglesRequest>(call);
  request.set_mesh(call.Text("MESH"));
  std::vector<v1::GetTrianglesResponse> parts;
  RETURN_IF_ERROR(call.client.Call(
      request, [&](const v1::GetTrianglesResponse& part) { parts.push_back(part); }));
  // Asked for afterwards, so that it knows of any layer that was created meanwhile.
  ASSIGN_OR_RETURN(const Workspace known, FetchSettingsAndMeshes(call));
  const auto entry = known.meshes.find(call.Text("MESH"));
  if (entry == known.meshes.end()) return UnknownMesh(call.Text("MESH"));
  ASSIGN_OR_RETURN(const Frame source, FindFrame(entry->second.frame, "gltf"));
  ASSIGN_OR_RETURN(const Frame frame,
                   FindFrame(call.Text("--frame"), "gltf", known.settings.placement));
  const LayerNames& names = known.settings.layer_names;
  ObjWriter writer(source, frame);
  std::uint64_t revision = 0;
  for (const v1::GetTrianglesResponse& part : parts) {
    writer.Add(part, names.at(part.layer()));
    revision = part.revision();
  }
  const std::string path = call.Text("FILE");
  RETURN_IF_ERROR(WriteLocalFile(path, writer.text()));
  if (path == "-") return absl::OkStatus();
  return PrintLine(call.json
                       ? ToJson({}, {{"revision", revision},
                                     {"file", path},
                                     {"triangle_count", writer.triangle_count()}})
                       : fmt::format("wrote {} of revision {} to {}",
                                     Count(writer.triangle_count(), "triangle"), revision, path));
}

absl::Status MeshDelete(const Invocation& call) {
  v1::Edit edit;
  edit.mutable_delete_mesh()->set_name(call.Text("MESH"));
  return SendEdit(call, edit, [&](const v1::EditResult& /*result*/) {
    return "deleted mesh " + call.Text("MESH");
  });
}

}  // namespace

std::vector<Command> MeshCommands() {
  const Parameter mesh{"MESH", Takes::kText, "", "The mesh's name"};
  const Parameter frame{
      "--frame", Takes::kText, "F",
      "The file's axes: gltf (the default), unity, godot, blender, ros, unreal or stk"};
  const Parameter layer{"--layer", Takes::kAssignment, "NAME=GLOB",
                        "Puts objects whose node, mesh or material name matches on a layer", true};
  return {
      {"mesh add",
       "Add a model, or replace the mesh of its name, creating the session if it is new",
       Writing(
           {{"FILE", Takes::kText, "FILE", "An OBJ, glTF, GLB, FBX, DAE, PLY, STL or AC3D model"},
            frame,
            {"--scale", Takes::kNumber, "FACTOR",
             "Multiplies the model's size: 0.001 for a model in millimetres"},
            layer,
            {"--name", Takes::kText, "NAME", "What to call the mesh; the file's name by default"},
            {"--with", Takes::kText, "FILE",
             "A side file that is not in the model's folder or below", true}}),
       Add},
      {"mesh list", "List a session's meshes", InSession(), MeshList},
      {"mesh objects", "List a mesh's objects, with their names and layers", InSession({mesh}),
       Objects},
      {"mesh layers", "Give a mesh other layer rules, in place of those that it has",
       Writing(
           {mesh, layer, {"--clear", Takes::kNothing, "", "Put all of it on the default layer"}}),
       Layers},
      {"mesh export", "Write a mesh as an OBJ file, with an object for each layer",
       InSession({mesh,
                  {"FILE", Takes::kText, "FILE", "Where to write, or - for standard output"},
                  frame}),
       MeshExport},
      {"mesh delete", "Remove a mesh", Writing({mesh}), MeshDelete}};
}

}  // namespace trackd
