// What an operator relies on, seen through stock clients.
#include <grpcpp/grpcpp.h>
#include <httplib.h>

#include <csignal>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "grpc/reflection/v1alpha/reflection.grpc.pb.h"
#include "tests/e2e/support/served.h"

namespace trackd {
namespace {

class Operations : public Served {
 protected:
  std::shared_ptr<grpc::Channel> Channel() const {
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    return grpc::CreateCustomChannel(server->grpc(), grpc::InsecureChannelCredentials(), arguments);
  }

  std::string Scrape() const {
    const httplib::Result page = httplib::Client("http://" + server->http()).Get("/metrics");
    return page ? page->body : "no answer";
  }
};

TEST_F(Operations, ReportsItsHealthAndStopsCleanlyOnSigterm) {
  Must(Call<v1::CreateSessionRequest>());
  using Health = grpc::health::v1::HealthCheckResponse;
  grpc::ClientContext context;
  const auto stub = grpc::health::v1::Health::NewStub(Channel());
  const auto watch = stub->Watch(
      &context, Parse<grpc::health::v1::HealthCheckRequest>("service: 'trackd.v1.DriveService'"));
  Health health;
  ASSERT_TRUE(watch->Read(&health));
  EXPECT_EQ(health.status(), Health::SERVING);
  server->process().Signal(SIGTERM);
  ASSERT_TRUE(watch->Read(&health));
  EXPECT_EQ(health.status(), Health::NOT_SERVING);
  context.TryCancel();
  watch->Finish();
  EXPECT_EQ(server->process().Wait(), 0);

  const std::string log = server->process().Errors();
  const std::vector<std::string> lines = absl::StrSplit(absl::StripAsciiWhitespace(log), '\n');
  for (const std::string& line : lines)
    EXPECT_TRUE(line.starts_with("{\"time\":\"") && line.ends_with('}')) << line;
  EXPECT_TRUE(Has(log, R"("event":"session_created","session":"s")"));
  EXPECT_TRUE(Has(log, R"("event":"stopped")"));
  EXPECT_FALSE(std::filesystem::exists(folder / "data/trackd.db-wal"));
}

TEST_F(Operations, ReflectionListsServicesWhoseEveryMethodHasMetrics) {
  namespace reflection = grpc::reflection::v1alpha;
  grpc::ClientContext context;
  const auto stub = reflection::ServerReflection::NewStub(Channel());
  const auto stream = stub->ServerReflectionInfo(&context);
  reflection::ServerReflectionResponse response;
  ASSERT_TRUE(stream->Write(Parse<reflection::ServerReflectionRequest>("list_services: ''")) &&
              stream->Read(&response));
  const std::string metrics = Scrape();
  int methods = 0;
  for (const auto& listed : response.list_services_response().service()) {
    if (!listed.name().starts_with("trackd.v1.")) continue;
    const auto* service =
        google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(listed.name());
    for (int i = 0; i < service->method_count(); ++i, ++methods) {
      EXPECT_TRUE(Has(metrics, "trackd_rpc_requests_total{method=\"" +
                                   std::string(service->method(i)->name()) + "\"} 0"));
    }
  }
  EXPECT_GE(methods, 36);
  context.TryCancel();
}

TEST_F(Operations, MetricsCountWhatHappenedUnderLabelsThatUsersCannotChoose) {
  Must(AddMesh({{"ground.obj", PlaneObj(0)}}));
  Snap({0, 5, 0}, "options { mode: SNAP_MODE_TOP }");
  Must(Call<v1::CreateSessionRequest>("session: 'chosen_by_a_user'"));
  EXPECT_FALSE(Call<v1::SnapRequest>("session: 'chosen_by_another'").ok());
  const std::string metrics = Scrape();
  for (const char* line : {"trackd_rpc_requests_total{method=\"Snap\"} 2\n",
                           "trackd_rpc_errors_total{code=\"NOT_FOUND\",method=\"Snap\"} 1\n",
                           "trackd_rpc_duration_seconds_count{method=\"AddMesh\"} 1\n",
                           "trackd_commit_duration_seconds_count 1\n", "trackd_sessions 2\n",
                           "trackd_sessions_loaded 1\n", "trackd_rays_total 1\n"}) {
    EXPECT_TRUE(Has(metrics, line));
  }
  EXPECT_EQ(metrics.find("chosen_by"), std::string::npos);
}

TEST_F(Operations, FlagsComeFromTheEnvironmentUnlessTheyAreGiven) {
  Restart({"--max-batch", "1"}, {"TRACKD_MAX_BATCH=5", "TRACKD_IDLE_UNLOAD_S=0"});
  Must(Call<v1::CreateSessionRequest>());
  EXPECT_TRUE(FailsWith(Call<v1::SnapRequest>("points { } points { }"), reason::kLimitExceeded,
                        "--max-batch is 1"));
  Must(Call<v1::GetSessionRequest>());
  EXPECT_TRUE(Has(server->process().AwaitError("session_unloaded"), "\"s\""));

  Process help({"trackd", "--help"});
  EXPECT_EQ(help.Wait(), 0);
  EXPECT_TRUE(Has(help.Output(), "127.0.0.1:7450"));
}

TEST_F(Operations, ASecondServerIsRefusedTheFolderAndThePorts) {
  const auto refused = [&](const std::string& listen, const std::string& http,
                           const std::string& data, std::string_view words) {
    Process second({"trackd", "--listen", listen, "--http", http, "--data", folder / data});
    EXPECT_EQ(second.Wait(), 1);
    EXPECT_TRUE(Has(second.Errors(), words));
  };
  refused("127.0.0.1:0", "127.0.0.1:0", "data", "another trackd");
  refused(server->grpc(), "127.0.0.1:0", "other", "--listen");
  refused("127.0.0.1:0", server->http(), "other", "--http");
  refused("7450", "127.0.0.1:0", "other", "HOST:PORT");
}

}  // namespace
}  // namespace trackd
