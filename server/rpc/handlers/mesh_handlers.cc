#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "core/world/mesh_parts.h"
#include "core/world/world.h"
#include "proto/codec/checksum.h"
#include "proto/codec/edit_codec.h"
#include "proto/codec/model_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/import_job.h"
#include "server/rpc/handlers/import_target.h"
#include "server/rpc/handlers/writes.h"
#include "trackd/v1/mesh_service.pb.h"

namespace trackd {
namespace {

void NoteIdleRules(const MeshScene& scene, v1::AddMeshResponse& response) {
  const std::vector<MeshObject>& objects = scene.mesh().objects;
  for (const LayerRule& rule : scene.entry().rules) {
    if (std::none_of(objects.begin(), objects.end(),
                     [&](const MeshObject& object) { return rule.Matches(object); })) {
      response.add_notes(fmt::format(
          "warning: {} matches no object for layer {}; list the mesh's objects for their names",
          Quote(rule.glob), rule.layer));
    }
  }
}

absl::StatusOr<std::shared_ptr<const MeshScene>> FindScene(const World& world,
                                                           const std::string& name) {
  for (const auto& scene : world.meshes()) {
    if (scene->entry().name == name) return scene;
  }
  return UnknownMesh(name);
}

// A page token is the mesh's hash and the index to go on from.
absl::StatusOr<std::uint32_t> FirstObjectOfPage(const std::string& token, const MeshEntry& mesh) {
  if (token.empty()) return 0;
  const std::vector<std::string> parts = absl::StrSplit(token, ':');
  if (parts.size() == 2 && parts[0] != mesh.content_hash) {
    return Error(reason::kConflict, "mesh {} was replaced; list it again from the start",
                 Quote(mesh.name));
  }
  const double index = parts.size() == 2 ? ParseNumber(parts[1]).value_or(-1) : -1;
  if (index >= 0 && index < mesh.object_count) return static_cast<std::uint32_t>(index);
  return Invalid("page_token is {}; it must come from the previous page", Quote(token));
}

// A model that is ready to be committed.
struct PreparedMesh {
  MeshEntry entry;
  Frame asked;  // As the session had it.
  Frame used;   // With the origin that the model chose, if it did.
  std::string bytes;
  std::shared_ptr<const MeshScene> scene;
  std::vector<std::string> notes;
};

// The edits that add the mesh and store the placement that goes with it. ABORTED if the session has
// come to be placed otherwise since the model was converted.
absl::StatusOr<EditBatch> BatchFor(const PreparedMesh& mesh, const Workspace& workspace) {
  const Placement placement = workspace.PlacementForImport(mesh.entry.name);
  if (FindFrame(mesh.asked.name, "", placement).value_or(Frame()) != mesh.asked ||
      (mesh.used != mesh.asked && !workspace.HoldsNothing(mesh.entry.name))) {
    return Error(reason::kConflict,
                 "the session's frame or origin was set while mesh {} was read; add it again",
                 Quote(mesh.entry.name));
  }
  const Placement after = PlacementAfter(placement, mesh.used);
  return EditBatch{PutMesh{mesh.entry}, UpdateSettings{.placement_frame = after.frame,
                                                       .placement_origin = after.origin,
                                                       .placement_is_chosen = after.is_chosen}};
}

using BeginStage = absl::FunctionRef<absl::Status(v1::AddMeshResponse::Stage)>;

absl::StatusOr<PreparedMesh> PrepareMesh(const Call& call, const v1::AddMeshRequest& request,
                                         const Workspace& before, ImportJob& job,
                                         BeginStage begin) {
  const double scale = request.has_scale() ? request.scale() : 1;
  RETURN_IF_ERROR(CheckPositive("scale", scale));
  if (request.files().empty())
    return Invalid("files is empty; give the model, and then its side files");
  const std::string& file_name = request.files(0).name();
  MeshEntry entry{.name = request.name().empty() ? file_name : request.name(), .scale = scale};
  const Placement placement = before.PlacementForImport(entry.name);
  ASSIGN_OR_RETURN(const Frame frame, FindFrame(request.frame(), "gltf", placement));
  entry.frame = frame.name;
  for (const v1::LayerRule& rule : request.layers()) entry.rules.push_back(Decode(rule));

  // A trial refuses a bad name or rule before the long part, and numbers the layers for the index.
  TrackManager trial(before, 0, {});
  RETURN_IF_ERROR(trial.Apply({PutMesh{entry}}, World()).status());

  RETURN_IF_ERROR(begin(v1::AddMeshResponse::STAGE_READING));
  ASSIGN_OR_RETURN(std::vector<NamedFile> files, job.Begin());
  absl::StatusOr<ImportedMesh> imported = ImportMesh(
      call.backend.program, std::move(files), frame, call.backend.limits.import,
      [&] { return !call.GoOn().ok(); }, scale, before.HoldsNothing(entry.name));
  if (!imported.ok()) return Within(fmt::format("file {}", Quote(file_name)), imported.status());

  RETURN_IF_ERROR(begin(v1::AddMeshResponse::STAGE_INDEXING));
  entry.content_hash = Sha256::Of(imported->bytes);
  entry.object_count = imported->mesh.objects.size();
  entry.triangle_count = imported->mesh.triangles.size();
  entry.bounds = imported->mesh.Bounds();
  PreparedMesh mesh{entry, frame, frame, std::move(imported->bytes), {}, imported->notes};
  mesh.used.origin = imported->origin;
  if (const auto note = TurnNote(frame.name, placement)) mesh.notes.push_back(*note);
  if (mesh.used.origin != Vec3{} || frame.origin != Vec3{})
    mesh.notes.push_back(OriginNote(mesh.used));
  ASSIGN_OR_RETURN(mesh.scene, MeshScene::Build(entry, std::move(imported->mesh),
                                                trial.workspace().settings.layer_names));
  return mesh;
}

absl::Status ReadAndCommit(const Call& call, const v1::AddMeshRequest& request, ImportJob& job,
                           Write write, BeginStage begin, v1::AddMeshResponse& response) {
  const auto latest = [&] {
    return WorkspaceToImportInto(call, request.session(), request.create_session());
  };
  ASSIGN_OR_RETURN(const Workspace before, latest());
  ASSIGN_OR_RETURN(PreparedMesh mesh, PrepareMesh(call, request, before, job, begin));
  // Another file may have become the session's first meanwhile. This one then follows it.
  ASSIGN_OR_RETURN(const Workspace now, latest());
  if (!BatchFor(mesh, now).ok()) {
    mesh = {};
    ASSIGN_OR_RETURN(mesh, PrepareMesh(call, request, now, job, begin));
  }

  RETURN_IF_ERROR(begin(v1::AddMeshResponse::STAGE_STORING));
  NewMesh added{.bytes = mesh.bytes, .replaces = before.FindMesh(mesh.entry.name)};
  added.scene = mesh.scene;
  write.new_mesh = &added;
  ASSIGN_OR_RETURN(write.batch, BatchFor(mesh, now));
  write.plan = [&](const View& view) { return BatchFor(mesh, view.workspace); };
  return Commit(call, request.session(), request.create_session(), std::move(write), response,
                [&](const Outcome& /*outcome*/, v1::AddMeshResponse& made) {
                  Encode(mesh.entry, made.mutable_mesh());
                  for (const std::string& note : mesh.notes) made.add_notes(note);
                  NoteIdleRules(*mesh.scene, made);
                });
}

}  // namespace

absl::Status Handle(const Call& call, const v1::AddMeshRequest& request,
                    Send<v1::AddMeshResponse> send) {
  v1::AddMeshResponse response;
  const auto begin = [&](v1::AddMeshResponse::Stage stage) {
    response.set_stage(stage);
    return send(response);
  };
  ASSIGN_OR_RETURN(const Write write, BeginImport(call, v1::Commit::KIND_MESH, request));
  ImportJob job(call, request.session(), request.files());
  RETURN_IF_ERROR(AttemptOnce(call, request.session(), write, response, [&] {
    return ReadAndCommit(call, request, job, write, begin, response);
  }));
  job.Succeed();
  return begin(v1::AddMeshResponse::STAGE_DONE);
}

absl::Status Handle(const Call& call, const v1::ListMeshesRequest& request,
                    v1::ListMeshesResponse& response) {
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.Read(request.session()));
  Stamp(*view, response);
  const auto& meshes = view->workspace.meshes;
  auto next = meshes.upper_bound(request.page_token());
  for (size_t room = PageSize(request.page_size(), 100); room > 0 && next != meshes.end(); --room) {
    Encode((next++)->second, response.add_meshes());
  }
  if (next != meshes.end()) response.set_next_page_token(std::prev(next)->first);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ListMeshObjectsRequest& request,
                    v1::ListMeshObjectsResponse& response) {
  ASSIGN_OR_RETURN(const auto view, call.backend.sessions.Read(request.session()));
  ASSIGN_OR_RETURN(const auto found, FindScene(view->world, request.mesh()));
  const MeshScene& scene = *found;
  const std::vector<MeshObject>& objects = scene.mesh().objects;
  ASSIGN_OR_RETURN(std::uint32_t index, FirstObjectOfPage(request.page_token(), scene.entry()));
  Stamp(*view, response);
  for (size_t room = PageSize(request.page_size(), 1000); room > 0 && index < objects.size();
       --room, ++index) {
    const MeshObject& object = objects[index];
    v1::MeshObject* listed = response.add_objects();
    listed->set_index(index);
    listed->set_node_name(object.node_name);
    listed->set_mesh_name(object.mesh_name);
    listed->set_material_name(object.material_name);
    listed->set_layer(view->workspace.settings.layer_names.at(scene.LayerOf(index)));
    listed->set_triangle_count(object.triangle_count);
    Encode(scene.mesh().Bounds(object), listed->mutable_bounds());
  }
  if (index < objects.size())
    response.set_next_page_token(fmt::format("{}:{}", scene.entry().content_hash, index));
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::GetTrianglesRequest& request,
                    Send<v1::GetTrianglesResponse> send) {
  ASSIGN_OR_RETURN(auto view,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  ASSIGN_OR_RETURN(const auto scene, FindScene(view->world, request.mesh()));
  v1::GetTrianglesResponse response;
  Stamp(*view, response);
  view.reset();  // A slow reader holds this one mesh, and no more of its revision.
  Encode(scene->mesh().origin, response.mutable_origin());
  // A corner is at least a byte shorter on the wire, which leaves room for the other fields.
  return SplitIntoParts(*scene, kPartBytes, [&](const MeshPart& part) {
    response.set_layer(part.layer);
    response.clear_vertices();
    response.clear_corners();
    for (const auto& vertex : part.vertices) {
      for (const float coordinate : vertex) response.add_vertices(coordinate);
    }
    for (const auto& triangle : part.triangles) {
      for (const std::uint32_t corner : triangle) response.add_corners(corner);
    }
    return send(response);
  });
}

absl::Status Handle(const Call& call, const v1::SnapRequest& request, v1::SnapResponse& response) {
  RETURN_IF_ERROR(CheckBatchSize(call.backend, "points", request.points().size()));
  ASSIGN_OR_RETURN(const auto view,
                   call.backend.sessions.Read(request.session(), request.min_revision()));
  const Settings& settings = view->workspace.settings;
  ASSIGN_OR_RETURN(const SnapRequest asked, Decode(request.options()));
  ASSIGN_OR_RETURN(const SnapOptions options,
                   asked.Resolve(settings.layer_names, settings.cast_layers));
  std::vector<Vec3> points;
  points.reserve(request.points().size());
  for (const v1::Vec3& message : request.points()) {
    const Vec3 point = Decode(message);
    if (!InBounds(point)) return CheckPoint(fmt::format("points[{}]", points.size()), point);
    points.push_back(point);
  }
  std::vector<std::optional<SnapHit>> hits(points.size());
  view->world.Snap(points, options, hits);

  Stamp(*view, response);
  for (size_t i = 0; i < hits.size(); ++i) {
    const std::optional<SnapHit>& hit = hits[i];
    v1::SnapResult* result = response.add_results();
    Encode(hit ? hit->position : points[i], result->mutable_position());
    if (!hit) continue;
    const MeshScene& scene = *view->world.meshes()[hit->mesh];
    result->set_hit(true);
    Encode(hit->normal, result->mutable_normal());
    result->set_layer(settings.layer_names.at(hit->layer));
    result->set_mesh(scene.entry().name);
    result->set_object(scene.mesh().objects[hit->object].name());
    result->set_object_index(hit->object);
  }
  return absl::OkStatus();
}

}  // namespace trackd
