#include "tests/e2e/support/web_served.h"

#include <arpa/inet.h>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "proto/codec/status_codec.h"

namespace trackd {
namespace {

void Require(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what);
}

// cpp-httplib renamed the setting.
void SendPathsAsTheyAre(auto& client) {
  if constexpr (requires { client.set_path_encode(false); }) {
    client.set_path_encode(false);
  } else {
    client.set_url_encode(false);
  }
}

// Four characters at a time, as browsers' clients do, since padding may come anywhere.
std::string FromBase64(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); at += 4) {
    std::string group;
    Require(absl::Base64Unescape(std::string(text.substr(at, 4)), &group), "not base64");
    bytes += group;
  }
  return bytes;
}

absl::Status StatusOf(std::string_view trailers) {
  std::map<std::string, std::string> fields;
  for (const absl::string_view line : absl::StrSplit(ToAbsl(trailers), '\n')) {
    fields[std::string(line.substr(0, line.find(':')))] =
        std::string(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
  }
  return Decode(WireStatus{std::stoi(fields.at("grpc-status")), DecodeUri(fields["grpc-message"]),
                           FromBase64(fields["grpc-status-details-bin"])});
}

WebReply ReadFrames(std::string_view body) {
  WebReply reply;
  while (true) {
    Require(body.size() >= 5, "the response has no trailers");
    std::uint32_t length = 0;
    std::memcpy(&length, &body[1], sizeof(length));
    const std::string_view payload = body.substr(5, ntohl(length));
    if (body[0] != 0) {
      Require(body[0] == '\x80' && body.size() == 5 + ntohl(length), "the last frame is bad");
      reply.status = StatusOf(payload);
      return reply;
    }
    reply.messages.emplace_back(payload);
    body.remove_prefix(5 + payload.size());
  }
}

}  // namespace

void WebServed::RestartWithTls(const Words& flags) {
  const std::string make = fmt::format(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test "
      "-addext 'subjectAltName=IP:127.0.0.1,DNS:*.tracks.test' -keyout '{}' -out '{}' 2>/dev/null",
      folder / "key", folder / "cert");
  // NOLINTNEXTLINE(bugprone-command-processor): the text is ours.
  Require(std::system(make.c_str()) == 0, "openssl failed");
  Words all = {"--tls-cert", folder / "cert", "--tls-key", folder / "key"};
  all.insert(all.end(), flags.begin(), flags.end());
  Restart(all);
  client = std::make_unique<Client>(
      ClientOptions{server->grpc(), "", "", true, ReadFile(folder / "cert")});
  tls_ = true;
}

v1::CreateTokenResponse WebServed::Mint(const std::string& token) {
  auto minted = Must(client->Call(Parse<v1::CreateTokenRequest>("token {" + token + "}")));
  if (!std::exchange(locked_, true))
    client = std::make_unique<Client>(ClientOptions{server->grpc(), minted.secret()});
  return minted;
}

httplib::Headers WebServed::As(const std::string& token) {
  if (token.empty()) return {};
  return {{"Authorization", "Bearer " + token}};
}

httplib::Response WebServed::Fetch(const std::string& method, const std::string& path,
                                   const httplib::Headers& headers, const std::string& body) const {
  httplib::Client browser((tls_ ? "https://" : "http://") + server->http());
  if (tls_) browser.set_ca_cert_path(folder / "cert");
  SendPathsAsTheyAre(browser);
  browser.set_read_timeout(30);
  httplib::Request request;
  request.method = method;
  request.path = path;
  request.headers = headers;
  request.body = body;
  const httplib::Result result = browser.send(request);
  Require(result, fmt::format("no answer to {} {}: {}", method, path, to_string(result.error())));
  return *result;
}

std::string WebServed::Frame(const std::string& message) {
  std::string prefix(5, '\0');
  const std::uint32_t length = htonl(message.size());
  std::memcpy(&prefix[1], &length, sizeof(length));
  return prefix + message;
}

WebReply WebServed::Post(const std::string& path, const std::string& body, httplib::Headers headers,
                         const std::string& content_type) const {
  const bool text = content_type.starts_with(kText);
  headers.emplace("Content-Type", content_type);
  const httplib::Response response =
      Fetch("POST", path, headers, text ? absl::Base64Escape(body) : body);
  Require(response.status == 200, fmt::format("HTTP {}: {}", response.status, response.body));
  EXPECT_EQ(response.get_header_value("Content-Type"),
            text ? "application/grpc-web-text+proto" : kBinary);
  return ReadFrames(text ? FromBase64(response.body) : response.body);
}

std::string WebServed::RawHead(const std::string& path, size_t body_bytes,
                               const std::string& headers) {
  return fmt::format(
      "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}\r\n",
      path, kBinary, body_bytes, headers);
}

RawConnection WebServed::Watch(const std::string& headers) const {
  const std::string epoch = Must(Call<v1::GetSessionRequest>()).session().epoch();
  RawConnection watch = Connect();
  watch.Send(RawCall(kWatch, headers));
  Require(watch.ReadThrough(epoch).ends_with(epoch), "the watch sent no snapshot");
  return watch;
}

bool WebServed::MetricsShow(const std::string& line) const {
  for (int tries = 0; tries < 500; ++tries) {
    if (Has(Fetch("GET", "/metrics").body, "\n" + line + "\n")) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

}  // namespace trackd
