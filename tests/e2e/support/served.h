// The fixture of tests that go through a real server process.
#pragma once

#include <memory>
#include <string>

#include "client/cpp/messages.h"
#include "client/cpp/transfers.h"
#include "core/track/model/track.h"
#include "proto/codec/model_codec.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/checks.h"
#include "tests/support/messages.h"

namespace trackd {

// Requests are in Protobuf's text format, and go to session "s" unless they name another.
class Served : public testing::Test {
 protected:
  using Files = std::vector<std::pair<std::string, std::string>>;  // Names and contents.

  Served() { Restart(); }

  // Kills the server as `kill -9` does, and starts another on the same data.
  void Restart(const Words& flags = {}, const Words& environment = {});

  template <typename Request>
  static Request Make(const std::string& text) {
    auto request = Parse<Request>(text);
    if (request.session().empty()) request.set_session("s");
    return request;
  }

  template <typename Request>
  auto Call(const std::string& text = "") const {
    return client->Call(Make<Request>(text));
  }

  absl::StatusOr<v1::EditTrackResponse> Edit(const std::string& edits) const {
    return Call<v1::EditTrackRequest>(edits);
  }

  // Both create the session if it is new, and send their files as uploads.
  void Import(const Track& track) const;
  absl::StatusOr<v1::AddMeshResponse> AddMesh(const Files& files,
                                              const std::string& options = "") const;

  v1::SnapResult Snap(const Vec3& point, const std::string& options = "") const;

  // The session's whole state as text, for comparing.
  std::string Export(const std::string& session = "s") const;

  ScratchFolder folder;
  std::unique_ptr<ServerProcess> server;
  std::unique_ptr<Client> client;
};

// An OBJ file: a level square, 200 m wide, round the origin.
std::string PlaneObj(double height, const std::string& name = "ground");

}  // namespace trackd
