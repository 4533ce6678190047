#include "tests/e2e/support/any_rpc.h"

#include <google/protobuf/message.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include "proto/codec/status_codec.h"
#include "tests/support/files.h"

namespace trackd {

using google::protobuf::MethodDescriptor;

std::vector<const MethodDescriptor*> EveryRpc() {
  std::vector<const MethodDescriptor*> methods;
  for (const std::filesystem::path& path : FilesIn("proto/trackd/v1", {".proto"})) {
    const auto* file = google::protobuf::DescriptorPool::generated_pool()->FindFileByName(
        "trackd/v1/" + path.filename().string());
    if (file == nullptr) throw std::runtime_error(path.string() + " is not linked in");
    for (int s = 0; s < file->service_count(); ++s) {
      for (int m = 0; m < file->service(s)->method_count(); ++m)
        methods.push_back(file->service(s)->method(m));
    }
  }
  return methods;
}

std::string PathOf(const MethodDescriptor& method) {
  return "/" + std::string(method.service()->full_name()) + "/" + std::string(method.name());
}

std::string RequestFor(const MethodDescriptor& method) {
  const std::unique_ptr<google::protobuf::Message> request(
      google::protobuf::MessageFactory::generated_factory()
          ->GetPrototype(method.input_type())
          ->New());
  if (const auto* field = method.input_type()->FindFieldByName("session"))
    request->GetReflection()->SetString(request.get(), field, "s");
  return request->SerializeAsString();
}

absl::Status CallAny(const std::string& address, const std::string& token,
                     const MethodDescriptor& method) {
  const grpc::Slice bytes(RequestFor(method));
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  grpc::GenericStub stub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  const auto call = stub.PrepareCall(&context, PathOf(method), &queue);
  const auto wait = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  call->StartCall(&queue);
  wait();
  call->WriteLast(grpc::ByteBuffer(&bytes, 1), {}, &queue);
  wait();
  grpc::ByteBuffer reply;
  call->Read(&reply, &queue);
  const bool answered = wait();
  if (answered) context.TryCancel();
  grpc::Status status;
  call->Finish(&status, &queue);
  wait();
  return answered ? absl::OkStatus()
                  : Decode(WireStatus{status.error_code(), status.error_message(),
                                      status.error_details()});
}

}  // namespace trackd
