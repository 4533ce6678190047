// trackd_floor: the least that a query can cost. A server whose handlers do nothing but send the
// responses that it was given, so that its messages are as large as trackd's.
#include <grpcpp/grpcpp.h>

#include <fstream>
#include <iostream>

#include "absl/synchronization/mutex.h"
#include "trackd/v1/drive_service.grpc.pb.h"

namespace trackd {
namespace {

struct Floor final : v1::DriveService::Service {
  grpc::Status GetSpeed(grpc::ServerContext* /*context*/, const v1::GetSpeedRequest* /*request*/,
                        v1::GetSpeedResponse* response) override {
    *response = one;
    return grpc::Status::OK;
  }

  grpc::Status Drive(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::DriveResponse, v1::DriveRequest>* stream) override {
    for (v1::DriveRequest request; stream->Read(&request);) stream->Write(batch);
    return grpc::Status::OK;
  }

  v1::GetSpeedResponse one;
  v1::DriveResponse batch;
};

bool Read(const char* path, google::protobuf::Message& message) {
  std::ifstream file(path, std::ios::binary);
  return file && message.ParseFromIstream(&file);
}

}  // namespace
}  // namespace trackd

int main(int argc, char** argv) {
  // As in trackd.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  trackd::Floor floor;
  if (argc != 3 || !trackd::Read(argv[1], floor.one) || !trackd::Read(argv[2], floor.batch)) {
    std::cerr << "usage: trackd_floor GET_SPEED_RESPONSE DRIVE_RESPONSE\n";
    return 2;
  }
  int port = 0;
  const auto server = grpc::ServerBuilder()
                          .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          // Clients ping their idle streams.
                          .AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0)
                          .RegisterService(&floor)
                          .BuildAndStart();
  std::cerr << "listening on 127.0.0.1:" << port << '\n';
  server->Wait();
}
