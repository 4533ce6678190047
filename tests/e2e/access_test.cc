#include "client/cpp/replica.h"
#include "core/base/text.h"
#include "proto/codec/reasons.h"
#include "tests/e2e/support/any_rpc.h"
#include "tests/e2e/support/served.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using google::protobuf::MethodDescriptor;

class Access : public Served {
 protected:
  // Creates the first token, which `client` then uses.
  void Lock() {
    Import(SquareTrack());
    client = std::make_unique<Client>(
        ClientOptions{server->grpc(), Mint("name: 'root' role: ROLE_ADMIN").secret()});
  }

  v1::CreateTokenResponse Mint(const std::string& token) const {
    return Must(client->Call(Parse<v1::CreateTokenRequest>("token {" + token + "}")));
  }

  absl::Status CallAs(const std::string& token, const MethodDescriptor& method) const {
    return CallAny(server->grpc(), token, method);
  }
};

// From the manual. An RPC that is not listed must need an admin.
int LeastRoleFor(const std::string& rpc) {
  const auto in = [&](std::string_view names) {
    const std::vector<std::string_view> list = WordsOf(names);
    return std::count(list.begin(), list.end(), rpc) > 0;
  };
  if (in("ListSessions GetSession GetTrack GetInterface GetNode ExportTrack ListMeshes "
         "ListMeshObjects Snap Watch UpdatePresence ListPresence ListCommits Diff ListCheckpoints "
         "ListVehicles ValidateTrack ListBodies Cast Scan GetCaller GetLaps GetTriangles "
         "GetStandings"))
    return v1::ROLE_VIEWER;
  if (in("GetSpeed QueryCars Drive FollowWaypoints ChooseRoute GetGrid GetRespawn UpdateBodies "
         "HoldVehicles RunTrains GetPoses"))
    return v1::ROLE_BOT;
  if (in("CreateSession CopySession StartUpload WriteUpload FinishUpload DeleteUpload EditTrack "
         "ImportTrack AddMesh TraceRoad OptimizeLine Undo Redo Restore CreateCheckpoint "
         "DeleteCheckpoint CancelWrite TraceSurfaces"))
    return v1::ROLE_EDITOR;
  return v1::ROLE_ADMIN;
}

TEST_F(Access, EveryRpcRefusesAMissingTokenTooLowARoleAndAnotherSessionsToken) {
  Lock();
  std::map<int, std::string> by_role;
  for (int role = v1::ROLE_VIEWER; role <= v1::ROLE_ADMIN; ++role)
    by_role[role] = Mint(fmt::format("name: 'n' role: {}", role)).secret();
  const std::string stranger = Mint("name: 'n' role: ROLE_ADMIN sessions: 'other'").secret();
  std::string forged = by_role[v1::ROLE_ADMIN];
  forged.back() ^= 1;

  const std::vector<const MethodDescriptor*> methods = EveryRpc();
  EXPECT_GE(methods.size(), 55U);
  for (const MethodDescriptor* method : methods) {
    const std::string name(method->name());
    SCOPED_TRACE(name);
    EXPECT_TRUE(FailsWith(CallAs("", *method), reason::kBadToken, "needs a token"));
    EXPECT_TRUE(FailsWith(CallAs(forged, *method), reason::kBadToken, "unknown"));
    for (int role = v1::ROLE_VIEWER; role < LeastRoleFor(name); ++role)
      EXPECT_TRUE(FailsWith(CallAs(by_role[role], *method), reason::kRoleTooLow));
    if (name == "ListSessions") {
      EXPECT_TRUE(Must(Client({server->grpc(), stranger}).Call(v1::ListSessionsRequest()))
                      .sessions()
                      .empty());
    } else if (name != "GetCaller") {
      EXPECT_TRUE(FailsWith(CallAs(stranger, *method), reason::kOutOfScope));
    }
    const absl::Status allowed = CallAs(by_role[LeastRoleFor(name)], *method);
    EXPECT_FALSE(absl::IsPermissionDenied(allowed) || absl::IsUnauthenticated(allowed) ||
                 absl::IsUnimplemented(allowed))
        << allowed;
    if (name == "DeleteSession") Import(SquareTrack());
  }
}

TEST_F(Access, ACallerLearnsItsNameRoleAndScope) {
  const auto caller = [&](const std::string& token) {
    return Must(Client({server->grpc(), token, "zoe"}).Call(v1::GetCallerRequest())).DebugString();
  };
  const auto text = [](const char* fields) {
    return Parse<v1::GetCallerResponse>(fields).DebugString();
  };
  EXPECT_EQ(caller(""), text("name: 'zoe' role: ROLE_ADMIN"));
  Lock();
  EXPECT_EQ(caller(Mint("name: 'ann' role: ROLE_VIEWER sessions: ['t', 's']").secret()),
            text("name: 'ann' role: ROLE_VIEWER sessions: ['s', 't'] has_token: true"));
  EXPECT_EQ(caller(Mint("name: 'bob' role: ROLE_EDITOR").secret()),
            text("name: 'bob' role: ROLE_EDITOR has_token: true"));
}

TEST_F(Access, ATokenNamesTheAuthorIsStoredHashedAndCanBeRevokedMidWatch) {
  EXPECT_TRUE(FailsWith(
      client->Call(Parse<v1::CreateTokenRequest>("token { name: 'n' role: ROLE_EDITOR }")),
      reason::kAdminNeeded));
  Lock();
  const v1::CreateTokenResponse ann = Mint("name: 'ann' role: ROLE_EDITOR sessions: 's'");
  const Client anns({server->grpc(), ann.secret(), "somebody else"});
  const Replica replica(anns, "s");
  Must(replica.Edit(Parse<v1::EditTrackRequest>("edits { create_interface { } }")));
  EXPECT_EQ(Must(Call<v1::ListCommitsRequest>()).commits(0).author(), "ann");
  EXPECT_TRUE(FailsWith(anns.Call(Make<v1::CopySessionRequest>("new_session: 'elsewhere'")),
                        reason::kOutOfScope));
  const std::string stored = ReadFile(folder / "data/trackd.db") +
                             ReadFile(folder / "data/trackd.db-wal") + server->process().Errors();
  EXPECT_NE(stored.find(ann.token().id()), std::string::npos);
  EXPECT_EQ(stored.find(ann.secret().substr(20)), std::string::npos);

  const auto revoke = [&](const std::string& id) {
    return client->Call(Parse<v1::RevokeTokenRequest>("id: '" + id + "'"));
  };
  Must(revoke(ann.token().id()));
  EXPECT_TRUE(FailsWith(replica.Await(99, absl::Seconds(60)), reason::kBadToken, "revoked"));
  EXPECT_TRUE(FailsWith(revoke(Must(client->Call(v1::ListTokensRequest())).tokens(0).id()),
                        reason::kAdminNeeded));
  Restart();
  EXPECT_TRUE(FailsWith(Client({server->grpc(), ann.secret()}).Call(v1::ListSessionsRequest()),
                        reason::kBadToken));
}

TEST_F(Access, TlsAndAConfiguredAdminTokenWorkFromTheFirstCall) {
  const std::string make = fmt::format(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test "
      "-addext subjectAltName=IP:127.0.0.1 -keyout '{}' -out '{}' 2>/dev/null",
      folder / "key", folder / "cert");
  ASSERT_EQ(std::system(make.c_str()), 0);  // NOLINT(bugprone-command-processor): the text is ours.
  const std::string secret(32, 'k');
  Restart({"--tls-cert", folder / "cert", "--tls-key", folder / "key", "--admin-token-file",
           folder.Put("token", secret + "\n")});
  const auto list = [&](const ClientOptions& options) {
    return Client(options).Call(v1::ListSessionsRequest()).status();
  };
  Must(list({server->grpc(), secret, "", true, ReadFile(folder / "cert")}));
  EXPECT_TRUE(FailsWith(list({server->grpc(), "", "", true, ReadFile(folder / "cert")}),
                        reason::kBadToken));
  EXPECT_TRUE(absl::IsUnavailable(list({server->grpc(), secret})));
  EXPECT_TRUE(absl::IsUnavailable(list({server->grpc(), secret, "", true})));
  Process ctl(
      {"trackctl", "--server", server->grpc(), "--ca-file", folder / "cert", "session", "list"},
      {"TRACKD_TOKEN=" + secret});
  EXPECT_EQ(ctl.Wait(), 0);
}

TEST_F(Access, ListeningBeyondLoopbackWithoutTokensIsRefusedBeforeAnyPortIsOpened) {
  for (const char* flag : {"--listen", "--http"}) {
    Process open({"trackd", "--data", folder / "open", flag, "0.0.0.0:0"},
                 {"TRACKD_LISTEN=127.0.0.1:0", "TRACKD_HTTP=127.0.0.1:0"});
    EXPECT_EQ(open.Wait(), 1);
    EXPECT_TRUE(Has(open.Errors(), "--insecure"));
  }
}

TEST_F(Access, StreamsAndRequestRateAreLimited) {
  Import(SquareTrack());
  Restart({"--max-streams", "1", "--max-request-rate", "5"});
  const Replica replica(*client, "s");
  Must(replica.Await(1, absl::Seconds(60)));
  EXPECT_TRUE(
      FailsWith(client->Call(Make<v1::WatchRequest>(""), [](const v1::WatchResponse& /*any*/) {}),
                reason::kRateLimited, "--max-streams"));
  absl::Status status;
  for (int i = 0; i < 1000 && status.ok(); ++i) status = Call<v1::GetSessionRequest>().status();
  EXPECT_TRUE(FailsWith(status, reason::kRateLimited, "--max-request-rate"));
}

}  // namespace
}  // namespace trackd
