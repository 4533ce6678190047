// The fixture of tests of the HTTP port. Its gRPC-Web client shares no code with the server's.
#pragma once

#include <httplib.h>

#include "tests/e2e/support/raw_connection.h"
#include "tests/e2e/support/served.h"

namespace trackd {

struct WebReply {
  std::vector<std::string> messages;
  absl::Status status;
};

class WebServed : public Served {
 protected:
  static constexpr const char* kBinary = "application/grpc-web+proto";
  static constexpr const char* kText = "application/grpc-web-text";
  static constexpr const char* kGetSession = "/trackd.v1.SessionService/GetSession";
  static constexpr const char* kWatch = "/trackd.v1.WatchService/Watch";

  // With a certificate for 127.0.0.1 and *.tracks.test, which both clients then trust.
  void RestartWithTls(const Words& flags = {});

  // Creates a token. `client` goes on to use the first.
  v1::CreateTokenResponse Mint(const std::string& token);
  static httplib::Headers As(const std::string& token);

  // Throws if there is no answer.
  httplib::Response Fetch(const std::string& method, const std::string& path,
                          const httplib::Headers& headers = {}, const std::string& body = "") const;

  static std::string Frame(const std::string& message);

  // A request for session "s", framed, that suits most RPCs.
  static std::string PlainBody() {
    return Frame(Make<v1::GetSessionRequest>("").SerializeAsString());
  }

  // Throws unless the answer is well-formed gRPC-Web.
  WebReply Post(const std::string& path, const std::string& body = PlainBody(),
                httplib::Headers headers = {}, const std::string& content_type = kBinary) const;

  // An RPC's request up to its body. Each of `headers` ends with CRLF.
  static std::string RawHead(const std::string& path, size_t body_bytes,
                             const std::string& headers = "");
  static std::string RawCall(const std::string& path, const std::string& headers = "") {
    return RawHead(path, PlainBody().size(), headers) + PlainBody();
  }

  RawConnection Connect() const { return RawConnection(server->http(), tls_ ? TLS1_3_VERSION : 0); }

  // Watches session "s", and returns once the snapshot has begun.
  RawConnection Watch(const std::string& headers = "") const;

  // Whether /metrics comes to have this line within ten seconds.
  bool MetricsShow(const std::string& line) const;

 private:
  bool tls_ = false;
  bool locked_ = false;
};

}  // namespace trackd
