// What a proxy and an orchestrator need from the clients.
#include <grpcpp/grpcpp.h>

#include <csignal>

#include "tests/e2e/support/command_line.h"
#include "trackd/v1/drive_service.grpc.pb.h"

namespace trackd {
namespace {

using Routing = CommandLine;

// Fails each call with the header's value for a message.
class HeaderEcho : public v1::DriveService::Service {
 public:
  grpc::Status GetSpeed(grpc::ServerContext* context, const v1::GetSpeedRequest* /*request*/,
                        v1::GetSpeedResponse* /*response*/) override {
    return Echo(*context);
  }
  grpc::Status Drive(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::DriveResponse, v1::DriveRequest>* /*stream*/) override {
    return Echo(*context);
  }

 private:
  static grpc::Status Echo(const grpc::ServerContext& context) {
    const auto found = context.client_metadata().find("trackd-session");
    return {grpc::StatusCode::ABORTED,
            found == context.client_metadata().end()
                ? "none"
                : std::string(found->second.data(), found->second.size())};
  }
};

TEST_F(Routing, CallsAndStreamsNameTheirSessionInAHeader) {
  HeaderEcho echo;
  int port = 0;
  const auto proxy = grpc::ServerBuilder()
                         .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                         .RegisterService(&echo)
                         .BuildAndStart();
  const Client routed({fmt::format("127.0.0.1:{}", port)});
  EXPECT_EQ(MessageOf(routed.Call(Make<v1::GetSpeedRequest>("session: 'spa'")).status()), "spa");
  EXPECT_EQ(MessageOf(routed.Call(Make<v1::GetSpeedRequest>("session: 'a\\n'")).status()), "none");
  v1::DriveResponse response;
  EXPECT_EQ(MessageOf(routed.OpenDrive()->Ask(Make<v1::DriveRequest>("session: 'spa'"), response)),
            "spa");
}

TEST_F(Routing, HealthNeedsNoTokenAndFailsWithoutAServer) {
  Ctl("token create root --role admin");
  EXPECT_EQ(Run("trackctl health"), "serving\n");
  server->process().Signal(SIGKILL);
  server->process().Wait();
  ExpectFailure("trackctl health", server->grpc());
}

}  // namespace
}  // namespace trackd
