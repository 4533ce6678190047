// gRPC's own health service starts threads of the callback API. Those take every call's bytes off
// the socket and wake another thread for them, which costs a query more than its handler does.
#pragma once

#include <semaphore>
#include <set>
#include <string>

#include "absl/synchronization/notification.h"
#include "server/rpc/grpc_service.h"
#include "server/rpc/health.pb.h"
#include "server/store/store.h"

namespace trackd {

class HealthService {
 public:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;

  HealthService() {
    service_.Add("Check", RpcMethod::Kind::kUnary,
                 [this](grpc::ServerContext&, CallMessages& messages) { return Check(messages); });
    service_.Add("Watch", RpcMethod::Kind::kStream, std::bind_front(&HealthService::Watch, this));
  }

  GrpcService& service() { return service_; }

  // Before the server starts.
  void Add(const std::string& service) { services_.insert(service); }

  // Before the server starts. A full store has a name of its own, and leaves the others SERVING: a
  // probe that took the server away would also take away the means to delete from it.
  void ReportOn(const Store& store) {
    store_ = &store;
    Add(kStoreName);
  }

  // Reports NOT_SERVING from now on, and ends the watches.
  void Stop() { stopped_.Notify(); }

 private:
  // Each holds a thread, and needs no token.
  static constexpr int kMaxWatches = 128;
  static constexpr const char* kStoreName = "trackd.store";

  grpc::Status Check(CallMessages& messages) const {
    Request request;
    if (!messages.Read(&request)) return grpc::Status::OK;
    const Response response = StatusOf(request);
    return response.status() != Response::SERVICE_UNKNOWN && messages.Write(response)
               ? grpc::Status::OK
               : grpc::Status(grpc::StatusCode::NOT_FOUND, "the server has no such service");
  }

  grpc::Status Watch(const grpc::ServerContext& context, CallMessages& messages) {
    Request request;
    if (!messages.Read(&request)) return grpc::Status::OK;
    if (!watches_.try_acquire())
      return {grpc::StatusCode::RESOURCE_EXHAUSTED,
              "too many watch the server's health; use Check"};
    Response told = StatusOf(request);
    messages.Write(told);
    for (bool stopped = false; !stopped && !context.IsCancelled();) {
      stopped = stopped_.WaitForNotificationWithTimeout(absl::Seconds(1));
      const Response now = StatusOf(request);
      if (stopped || now.status() != told.status()) messages.Write(told = now);
    }
    watches_.release();
    return grpc::Status::OK;
  }

  Response StatusOf(const Request& request) const {
    Response response;
    response.set_status(stopped_.HasBeenNotified() ? Response::NOT_SERVING : Response::SERVING);
    if (store_ != nullptr && request.service() == kStoreName && store_->Full())
      response.set_status(Response::NOT_SERVING);
    if (!services_.contains(request.service())) response.set_status(Response::SERVICE_UNKNOWN);
    return response;
  }

  GrpcService service_{"grpc.health.v1.Health"};
  std::set<std::string> services_ = {""};
  const Store* store_ = nullptr;
  absl::Notification stopped_;
  std::counting_semaphore<kMaxWatches> watches_{kMaxWatches};
};

}  // namespace trackd
