// A gRPC service whose methods are added by name, and take messages of any type.
//
// It registers them as protoc's generated stubs do. Those also hold a client and four other kinds
// of server for every RPC, none of which trackd uses, and are slow to compile.
#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/method_handler.h>

#include <deque>
#include <functional>
#include <string>

#include "server/rpc/methods.h"

namespace trackd {

class GrpcService final : public grpc::Service {
 public:
  using Message = CallMessages::Message;
  using Handler = std::function<grpc::Status(grpc::ServerContext&, CallMessages&)>;

  explicit GrpcService(std::string name) : name_(std::move(name)) {}

  // Each call has a thread for as long as `handler` runs.
  void Add(const char* method, RpcMethod::Kind kind, Handler handler);

  // A server stream that holds no thread. Returns its index, for RequestAsyncServerStreaming().
  int AddAsyncStream(const char* method);
  using grpc::Service::RequestAsyncServerStreaming;

 private:
  void Register(const char* method, grpc::internal::RpcMethod::RpcType type,
                grpc::internal::MethodHandler* handler);

  std::string name_;
  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

}  // namespace trackd
