#include "tests/e2e/support/served.h"

#include "core/formats/track_file.h"

namespace trackd {

void Served::Restart(const Words& flags, const Words& environment) {
  server.reset();
  server = std::make_unique<ServerProcess>(folder / "data", flags, environment);
  client = std::make_unique<Client>(ClientOptions{server->grpc()});
}

void Served::Import(const Track& track) const {
  auto request = Make<v1::ImportTrackRequest>("create_session: true");
  request.add_files()->set_upload_id(
      Must(Upload(*client, "s", Must(ExportTrack({track}, {})).bytes)));
  Must(client->Call(request));
}

absl::StatusOr<v1::AddMeshResponse> Served::AddMesh(const Files& files,
                                                    const std::string& options) const {
  auto request = Make<v1::AddMeshRequest>("create_session: true " + options);
  for (const auto& [name, content] : files) {
    v1::InputFile* file = request.add_files();
    file->set_name(name);
    ASSIGN_OR_RETURN(*file->mutable_upload_id(), Upload(*client, request.session(), content));
  }
  v1::AddMeshResponse last;
  RETURN_IF_ERROR(client->Call(request, [&](const v1::AddMeshResponse& progress) {
    EXPECT_EQ(progress.stage(), last.stage() + 1);
    last = progress;
  }));
  return last;
}

v1::SnapResult Served::Snap(const Vec3& point, const std::string& options) const {
  auto request = Make<v1::SnapRequest>(options);
  Encode(point, request.add_points());
  return Must(client->Call(request)).results(0);
}

std::string Served::Export(const std::string& session) const {
  std::string text;
  Must(client->Call(Make<v1::ExportTrackRequest>("session: '" + session + "'"),
                    [&](const v1::ExportTrackResponse& part) {
                      if (text.empty()) text = fmt::format("revision {}\n", part.revision());
                      text += part.data();
                    }));
  const auto meshes = Must(Call<v1::ListMeshesRequest>("session: '" + session + "'"));
  for (const v1::Mesh& mesh : meshes.meshes()) text += mesh.name() + mesh.content_hash();
  return text;
}

std::string PlaneObj(double height, const std::string& name) {
  return fmt::format(
      "o {1}\nv -100 {0} -100\nv 100 {0} -100\nv 100 {0} 100\nv -100 {0} 100\nf -4 -3 -2 -1\n",
      height, name);
}

}  // namespace trackd
