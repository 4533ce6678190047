#include "client/cpp/transfers.h"
#include "client/trackctl/local_files.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/side_files.h"
#include "core/errors/errors.h"

namespace trackd {
namespace {

namespace fs = std::filesystem;

std::string Describe(const v1::Box& box) {
  return trackd::Describe(box.min()) + " to " + trackd::Describe(box.max());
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
  for (const auto& [layer, glob] : call.Assignments("--layer")) {
    v1::LayerRule* rule = request.add_layers();
    rule->set_layer(layer);
    rule->set_glob(glob);
  }
  Uploader uploader(call);
  RETURN_IF_ERROR(UploadModel(call, uploader, request));
  v1::AddMeshResponse last;
  const auto show = [&](const v1::AddMeshResponse& progress) {
    last = progress;
    if (progress.stage() == v1::AddMeshResponse::STAGE_READING) uploader.Show("reading the model");
    if (progress.stage() == v1::AddMeshResponse::STAGE_INDEXING) uploader.Show("indexing it");
    if (progress.stage() == v1::AddMeshResponse::STAGE_STORING) uploader.Show("storing it");
  };
  ReadWriteOptions(call, request.mutable_write());
  MakeRepeatable(request);
  RETURN_IF_ERROR(Persist(kPatience, [&] { return call.client.Call(request, show); }));
  uploader.Done();
  const v1::Mesh& mesh = last.mesh();
  return Print(
      call, last,
      fmt::format("revision {}: mesh {} has {} in {}, from {}{}", last.revision(), mesh.name(),
                  Count(mesh.triangle_count(), "triangle"), Count(mesh.object_count(), "object"),
                  Describe(mesh.bounds()), Notes(last.notes())));
}

absl::Status List(const Invocation& call) {
  ASSIGN_OR_RETURN(const v1::ListMeshesResponse response,
                   FetchAllPages(call.client, ForSession<v1::ListMeshesRequest>(call)));
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "OBJECTS", "TRIANGLES", "BOUNDS", "LAYERS"}};
  for (const v1::Mesh& mesh : response.meshes()) {
    std::string rules;
    for (const v1::LayerRule& rule : mesh.layers()) rules += rule.layer() + "=" + rule.glob() + " ";
    rows.push_back({mesh.name(), std::to_string(mesh.object_count()),
                    std::to_string(mesh.triangle_count()), Describe(mesh.bounds()), rules});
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

absl::Status Delete(const Invocation& call) {
  v1::Edit edit;
  edit.mutable_delete_mesh()->set_name(call.Text("MESH"));
  return SendEdit(call, edit, [&](const v1::EditResult& /*result*/) {
    return "deleted mesh " + call.Text("MESH");
  });
}

}  // namespace

std::vector<Command> MeshCommands() {
  const Parameter mesh{"MESH", Takes::kText, "", "The mesh's name"};
  return {
      {"mesh add",
       "Add a model, or replace the mesh of its name, creating the session if it is new",
       Writing(
           {{"FILE", Takes::kText, "FILE", "An OBJ, glTF, GLB, FBX, DAE, PLY, STL or AC3D model"},
            {"--frame", Takes::kText, "F",
             "The file's axes: gltf (the default), unity, godot, blender, ros or unreal"},
            {"--layer", Takes::kAssignment, "NAME=GLOB",
             "Puts objects whose node, mesh or material name matches on a layer", true},
            {"--name", Takes::kText, "NAME", "What to call the mesh; the file's name by default"},
            {"--with", Takes::kText, "FILE",
             "A side file that is not in the model's folder or below", true}}),
       Add},
      {"mesh list", "List a session's meshes", InSession(), List},
      {"mesh objects", "List a mesh's objects, with their names and layers", InSession({mesh}),
       Objects},
      {"mesh delete", "Remove a mesh", Writing({mesh}), Delete}};
}

}  // namespace trackd
