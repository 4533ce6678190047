// What every call goes through, on either port: access, quotas, metrics and a log line.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "core/base/errors.h"
#include "server/observability/metrics.h"
#include "server/rpc/handlers.h"

namespace trackd {

inline constexpr size_t kMaxRequestBytes = 4 << 20;

// How long the calls under way get to finish when the server stops.
inline constexpr auto kGracePeriod = std::chrono::seconds(5);

// The client of one call, as its port sees it.
class Peer {
 public:
  virtual ~Peer() = default;

  // `name` is in lower case. Empty if there is none.
  virtual std::string_view Header(const char* name) const = 0;

  // Its IP address alone, as inet_ntop() writes it.
  virtual std::string Address() const = 0;

  // Whether it has cancelled, hung up or run out of time. Thread-safe.
  virtual bool Gone() const = 0;
};

// The token in an `authorization` header. Empty if it has none.
std::string_view BearerOf(std::string_view authorization);

// Runs one RPC's handler. Thread-safe.
class Endpoint {
 public:
  // `role` is the least that may call it. Endpoints of one name count into the same metrics.
  Endpoint(const char* name, Role role, Backend& backend, Metrics& metrics)
      : name_(name),
        role_(role),
        backend_(backend),
        metrics_(metrics),
        series_(metrics.AddMethod(name)) {}

  template <typename Request, typename Response>
  absl::Status Unary(const Peer& peer, const Request& request, Response& response) const {
    return Run(peer, SessionOf(request),
               [&](const Call& call) { return Handle(call, request, response); });
  }

  // For a stream that ends by itself. `writer.Write(response)` is false if the client has gone.
  template <typename Response, typename Request, typename Writer>
  absl::Status Stream(const Peer& peer, const Request& request, Writer& writer) const {
    return Run(peer, SessionOf(request), [&](const Call& call) -> absl::Status {
      ASSIGN_OR_RETURN(const Quotas::Place place,
                       backend_.quotas.OpenFiniteStream(ClientOf(peer, call.caller)));
      return Handle(call, request, Send<Response>([&](const Response& message) -> absl::Status {
                      RETURN_IF_ERROR(call.GoOn());
                      return writer.Write(message)
                                 ? absl::OkStatus()
                                 : Error(reason::kCancelled, "the client has gone");
                    }));
    });
  }

  // Likewise, and `stream.Read(&request)` is false if the client has no more.
  template <typename Response, typename Request, typename ReaderWriter>
  absl::Status Exchange(const Peer& peer, ReaderWriter& stream) const {
    return Run([&]() -> absl::Status {
      // The session is known only from the first request, and no thread waits for a stranger's.
      ASSIGN_OR_RETURN(Call call, Admit(peer));
      const std::string client = ClientOf(peer, call.caller);
      ASSIGN_OR_RETURN(const Quotas::Place place, backend_.quotas.OpenStream(client));
      Request request;
      if (!stream.Read(&request)) return call.GoOn();
      RETURN_IF_ERROR(CheckScope(call.caller, SessionOf(request)));
      call.left = Arrive(peer, SessionOf(request));
      const auto reply = [&](const Response& response) -> absl::StatusOr<bool> {
        const bool more = stream.Write(response) && stream.Read(&request);
        RETURN_IF_ERROR(call.GoOn());
        if (more) RETURN_IF_ERROR(backend_.quotas.AdmitRequest(client));
        return more;
      };
      return StopWithCaller(call, [&] { return Handle(call, request, Reply<Response>(reply)); });
    });
  }

  // A stream that has been let in. It refers to its peer.
  struct OpenStream {
    Call call;
    Quotas::Place place;
  };

  // These three are the steps of Stream(), for a call that does not stay on one thread.
  absl::StatusOr<OpenStream> Open(const Peer& peer, const std::string& session, bool endless) const;
  static absl::Status CatchExceptions(absl::FunctionRef<absl::Status()> body);
  void Record(const absl::Status& status, absl::Time started) const;

  // Lets a port turn a stranger away before it reads the request. The calls above check again.
  absl::StatusOr<Caller> Identify(const Peer& peer) const;

  // Counts and logs a call that its port has turned away, and returns `why`.
  absl::Status Refuse(const absl::Status& why) const;

 private:
  template <typename Request>
  static const std::string* SessionOf(const Request& request) {
    if constexpr (requires { request.session(); }) return &request.session();
    return nullptr;
  }

  // Runs `handler`, and interrupts its work soon after Call::GoOn() would fail.
  static absl::Status StopWithCaller(const Call& call, absl::FunctionRef<absl::Status()> handler);

  // Whose quota a call comes out of.
  static std::string ClientOf(const Peer& peer, const Caller& caller);

  absl::StatusOr<Call> Admit(const Peer& peer) const;
  absl::StatusOr<Call> Admit(const Peer& peer, const std::string* session) const;
  absl::Status CheckScope(const Caller& caller, const std::string* session) const;
  SessionAffinity::Left Arrive(const Peer& peer, const std::string* session) const;
  absl::Status Run(const Peer& peer, const std::string* session,
                   absl::FunctionRef<absl::Status(const Call&)> handler) const;
  absl::Status Run(absl::FunctionRef<absl::Status()> body) const;

  std::string name_;
  Role role_;
  Backend& backend_;
  Metrics& metrics_;
  Metrics::Method& series_;
};

}  // namespace trackd
