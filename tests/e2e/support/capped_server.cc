#include "tests/e2e/support/capped_server.h"

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <sys/resource.h>

#include <numbers>

#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "proto/codec/status_codec.h"
#include "tests/e2e/support/any_rpc.h"
#include "tests/support/eventually.h"
#include "tests/support/ribbons.h"

namespace trackd {
namespace {

// A sanitizer maps terabytes, and keeps what has been freed.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kMemoryIsPlain = false;
#else
constexpr bool kMemoryIsPlain = true;
#endif

const google::protobuf::MethodDescriptor& RpcNamed(const std::string& name) {
  for (const auto* method : EveryRpc()) {
    if (method->name() == name) return *method;
  }
  throw std::runtime_error("there is no RPC " + name);
}

std::string SerializeText(const google::protobuf::Descriptor& type, const std::string& text) {
  const std::unique_ptr<google::protobuf::Message> request(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
  if (!google::protobuf::TextFormat::ParseFromString(text, request.get()))
    throw std::runtime_error("cannot parse: " + text.substr(0, 200));
  const auto* session = type.FindFieldByName("session");
  if (session != nullptr && !request->GetReflection()->HasField(*request, session))
    request->GetReflection()->SetString(request.get(), session, "s");
  return request->SerializeAsString();
}

absl::Status CallToEnd(const std::string& address, const std::string& path,
                       const std::string& request, absl::Duration deadline) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel =
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  channel->WaitForConnected(absl::ToChronoTime(absl::Now() + absl::Minutes(1)));
  grpc::GenericStub stub(channel);
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + deadline));
  const auto call = stub.PrepareCall(&context, path, &queue);
  const auto wait = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  call->StartCall(&queue);
  wait();
  const grpc::Slice bytes(request);
  call->WriteLast(grpc::ByteBuffer(&bytes, 1), {}, &queue);
  wait();
  grpc::ByteBuffer reply;
  do {
    call->Read(&reply, &queue);
  } while (wait());
  grpc::Status status;
  call->Finish(&status, &queue);
  wait();
  if (status.ok()) return absl::OkStatus();
  return Decode(WireStatus{status.error_code(), status.error_message(), status.error_details()});
}

}  // namespace

void CappedServer::RestartCapped(const Words& flags) {
  Restart(flags);
  // This counts threads' stacks and all else that is mapped for writing, touched or not.
  rlimit limit{};
  if (prlimit(server->process().pid(), RLIMIT_DATA, nullptr, &limit) != 0)
    throw std::runtime_error("cannot read the server's limit");
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_max, rlim_t{3} << 30);
  if (kMemoryIsPlain && prlimit(server->process().pid(), RLIMIT_DATA, &limit, nullptr) != 0)
    throw std::runtime_error("cannot cap the server's memory");
}

void CappedServer::MakeRing(int interfaces, double length_m) const {
  const double radius_m = length_m / (2 * std::numbers::pi);
  Import(ClosedTrack(
      PointsOf(500, 2 * std::numbers::pi,
               [&](double angle) { return Vec3{std::cos(angle), 0, std::sin(angle)} * radius_m; }),
      12));
  Must(Edit(fmt::format("edits {{resample_interfaces {{spacing_m: {}}}}}", length_m / interfaces)));
}

absl::Status CappedServer::Send(const std::string& rpc, const std::string& request,
                                absl::Duration deadline) const {
  const google::protobuf::MethodDescriptor& method = RpcNamed(rpc);
  const std::string bytes = SerializeText(*method.input_type(), request);
  const int ended = Ended(rpc);
  absl::Status status = CallToEnd(server->grpc(), PathOf(method), bytes, deadline);
  if (Eventually([&] { return Ended(rpc) > ended; })) return status;
  throw std::runtime_error(fmt::format("the server has not ended {}: {}", rpc, status.ToString()));
}

int CappedServer::Ended(const std::string& rpc, const std::string& code) const {
  const std::string series =
      code.empty()
          ? fmt::format("\ntrackd_rpc_requests_total{{method=\"{}\"}} ", rpc)
          : fmt::format("\ntrackd_rpc_errors_total{{code=\"{}\",method=\"{}\"}} ", code, rpc);
  const std::string page = Fetch("GET", "/metrics").body;
  const size_t at = page.find(series);
  return at == std::string::npos ? 0 : std::stoi(page.substr(at + series.size(), 20));
}

void CappedServer::ExpectPeakUnder(double megabytes) const {
  if (!kMemoryIsPlain) return;
  EXPECT_LT(server->process().PeakResidentBytes() / kMegabyte, megabytes);
}

std::string Repeat(int count, const std::string& text) {
  std::string all;
  for (int i = 0; i < count; ++i)
    all += absl::StrReplaceAll(text, {{"#", std::to_string(i)}}) + " ";
  return all;
}

std::string LargestAttributes(char filler) {
  return "fields {" +
         Repeat(100, "attributes {key: 'k#' value: '" + std::string(1024, filler) + "'}") + "}";
}

}  // namespace trackd
