#include "server/rpc/grpc_service.h"

namespace trackd {
namespace {

using MessageTraits = grpc::SerializationTraits<CallMessages::Message>;
using GrpcWriter = grpc::ServerWriter<CallMessages::Message>;
using GrpcExchange = grpc::ServerReaderWriter<CallMessages::Message, CallMessages::Message>;

// A call that has one request. Its responses go to `writer`, or if that is null, to `response`.
class SingleRequest final : public CallMessages {
 public:
  SingleRequest(const grpc::ByteBuffer& request, grpc::ByteBuffer* response, GrpcWriter* writer)
      : request_(request), response_(response), writer_(writer) {}

  grpc::Status Run(const GrpcService::Handler& handler, grpc::ServerContext& context) {
    const grpc::Status status = handler(context, *this);
    return failure_.ok() ? status : failure_;
  }

  bool Read(Message* request) override {
    failure_ = MessageTraits::Deserialize(&request_, request);
    return failure_.ok();
  }

  bool Write(const Message& response) override {
    if (writer_ != nullptr) return writer_->Write(response);
    bool owned = false;
    failure_ = MessageTraits::Serialize(response, response_, &owned);
    return failure_.ok();
  }

 private:
  grpc::ByteBuffer request_;
  grpc::ByteBuffer* response_;
  GrpcWriter* writer_;
  grpc::Status failure_;
};

class ManyRequests final : public CallMessages {
 public:
  explicit ManyRequests(GrpcExchange& stream) : stream_(stream) {}

  bool Read(Message* request) override { return stream_.Read(request); }
  bool Write(const Message& response) override { return stream_.Write(response); }

 private:
  GrpcExchange& stream_;
};

}  // namespace

// A stream sends its headers at once, because a proxy counts the server's pings as signs of life
// only once it has them.
void GrpcService::Add(const char* method, RpcMethod::Kind kind, Handler handler) {
  using grpc::ByteBuffer;
  using grpc::ServerContext;
  using enum grpc::internal::RpcMethod::RpcType;
  if (kind == RpcMethod::Kind::kUnary) {
    const auto serve = [handler = std::move(handler)](GrpcService*, ServerContext* context,
                                                      const ByteBuffer* request,
                                                      ByteBuffer* response) {
      return SingleRequest(*request, response, nullptr).Run(handler, *context);
    };
    Register(
        method, NORMAL_RPC,
        new grpc::internal::RpcMethodHandler<GrpcService, ByteBuffer, ByteBuffer>(serve, this));
  } else if (kind == RpcMethod::Kind::kStream) {
    const auto serve = [handler = std::move(handler)](GrpcService*, ServerContext* context,
                                                      const ByteBuffer* request,
                                                      GrpcWriter* writer) {
      writer->SendInitialMetadata();
      return SingleRequest(*request, nullptr, writer).Run(handler, *context);
    };
    Register(
        method, SERVER_STREAMING,
        new grpc::internal::ServerStreamingHandler<GrpcService, ByteBuffer, Message>(serve, this));
  } else {
    const auto serve = [handler = std::move(handler)](GrpcService*, ServerContext* context,
                                                      GrpcExchange* stream) {
      stream->SendInitialMetadata();
      ManyRequests messages(*stream);
      return handler(*context, messages);
    };
    Register(method, BIDI_STREAMING,
             new grpc::internal::BidiStreamingHandler<GrpcService, Message, Message>(serve, this));
  }
}

int GrpcService::AddAsyncStream(const char* method) {
  const auto index = static_cast<int>(paths_.size());
  Add(method, RpcMethod::Kind::kStream, nullptr);
  MarkMethodAsync(index);
  return index;
}

void GrpcService::Register(const char* method, grpc::internal::RpcMethod::RpcType type,
                           grpc::internal::MethodHandler* handler) {
  const std::string& path = paths_.emplace_back("/" + name_ + "/" + method);
  AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), type, handler));
}

}  // namespace trackd
