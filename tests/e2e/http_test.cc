// The HTTP port as such: its pages, whom it answers, and its connections.
#include <csignal>

#include "absl/time/clock.h"
#include "proto/codec/reasons.h"
#include "tests/e2e/support/web_served.h"

namespace trackd {
namespace {

constexpr const char* kCreateSession = "/trackd.v1.SessionService/CreateSession";
constexpr const char* kGetMetrics = "GET /metrics HTTP/1.1\r\nHost: localhost\r\n";
constexpr const char* kSucceeded = "grpc-status:0\r\n";

class Http : public WebServed {
 protected:
  // All that the server says to `request`, after which it must close.
  std::string Say(const std::string& request) const {
    RawConnection connection = Connect();
    connection.Send(request);
    return connection.ReadToEnd();
  }

  int StatusForHost(const std::string& host) const {
    return Fetch("GET", "/", {{"Host", host}}).status;
  }

  // An RPC whose head the server has read, and whose body it waits for.
  RawConnection Begin(const std::string& path) const {
    RawConnection call = Connect();
    call.Send(RawHead(path, PlainBody().size(), "Expect: 100-continue\r\n"));
    EXPECT_EQ(call.ReadThrough("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
    return call;
  }
};

TEST_F(Http, TheEditorIsAtTheLoggedUrlAndNeedsNoToken) {
  Mint("name: 'root' role: ROLE_ADMIN");
  EXPECT_TRUE(Has(server->process().Errors(), R"("editor":"http://)" + server->http() + "/\""));
  const httplib::Response page = Fetch("GET", "/?any=query");
  EXPECT_EQ(page.status, 200);
  if (!TRACKD_EDITOR) {
    EXPECT_TRUE(Has(page.body, "without the editor"));
    return;
  }
  EXPECT_TRUE(Has(page.body, "<html"));
  for (const auto& [path, type] : {std::pair{"/", "text/html"},
                                   {"/index.html", "text/html"},
                                   {"/editor.js", "text/javascript"},
                                   {"/editor.css", "text/css"},
                                   {"/icon.svg", "image/svg+xml"},
                                   {"/licenses.txt", "text/plain"}}) {
    const httplib::Response file = Fetch("GET", path);
    EXPECT_EQ(file.status, 200) << path;
    EXPECT_TRUE(Has(file.get_header_value("Content-Type"), type));
  }
}

TEST_F(Http, AFileThatTheBrowserHasIsNotSentAgain) {
  const httplib::Response page = Fetch("GET", "/");
  EXPECT_EQ(page.get_header_value("Cache-Control"), "no-cache");
  EXPECT_EQ(Fetch("GET", "/", {{"If-None-Match", "\"older\""}}).body, page.body);
  const std::string rest = " / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n";
  const std::string same = Say("GET" + rest + "If-None-Match: \"older\", W/" +
                               page.get_header_value("ETag") + "\r\n\r\n");
  EXPECT_TRUE(same.starts_with("HTTP/1.1 304 ") && same.ends_with("\r\n\r\n")) << same;
  const std::string head = Say("HEAD" + rest + "\r\n");
  EXPECT_TRUE(Has(head, fmt::format("Content-Length: {}\r\n", page.body.size())));
  EXPECT_TRUE(head.ends_with("\r\n\r\n")) << head;
}

TEST_F(Http, EveryAnswerConfinesTheBrowserAndNoneAllowsAnotherOrigin) {
  for (const httplib::Response& response :
       {Fetch("GET", "/"), Fetch("GET", "/metrics"), Fetch("GET", "/none"),
        Fetch("OPTIONS", kGetSession, {{"Origin", "http://other.test"}}),
        Fetch("POST", kGetSession, {{"Content-Type", kBinary}}, PlainBody())}) {
    EXPECT_EQ(response.get_header_value("Content-Security-Policy"),
              "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
              "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'");
    EXPECT_EQ(response.get_header_value("X-Content-Type-Options"), "nosniff");
    EXPECT_EQ(response.get_header_value("Referrer-Policy"), "no-referrer");
    EXPECT_EQ(response.get_header_value("Cross-Origin-Resource-Policy"), "same-origin");
    EXPECT_FALSE(response.has_header("Access-Control-Allow-Origin"));
  }
}

TEST_F(Http, OnlyItsOwnFilesAreServed) {
  const std::string file = folder.Put("private.txt", "private");
  for (const std::string& path :
       Words{file, "/../../../../.." + file, "/%2e%2e/%2e%2e/%2e%2e" + file, "/..\\private.txt",
             "/CMakeLists.txt", "/trackd.db", "/index.html/", "//index.html", "/index.html%00"}) {
    EXPECT_EQ(Fetch("GET", path).status, 404) << path;
  }
  EXPECT_EQ(Fetch("PUT", "/index.html", {}, "other").status, 405);
}

TEST_F(Http, MetricsNeedATokenForAllSessionsOnceThereAreTokens) {
  EXPECT_EQ(Fetch("GET", "/metrics").status, 200);
  Mint("name: 'root' role: ROLE_ADMIN");
  for (const std::string& token :
       Words{"", "forged", Mint("name: 'n' role: ROLE_ADMIN sessions: 's'").secret()}) {
    const httplib::Response refused = Fetch("GET", "/metrics", As(token));
    EXPECT_EQ(refused.status, 401);
    EXPECT_EQ(refused.get_header_value("WWW-Authenticate"), "Bearer");
    EXPECT_FALSE(Has(refused.body, "trackd_sessions"));
  }
  const std::string viewer = Mint("name: 'n' role: ROLE_VIEWER").secret();
  EXPECT_TRUE(Has(Fetch("GET", "/metrics", As(viewer)).body, "trackd_sessions"));
}

TEST_F(Http, AnUnknownHostIsRefusedUntilItIsListed) {
  for (const char* path : {"/", "/metrics", kCreateSession}) {
    const httplib::Response refused =
        Fetch(path == kCreateSession ? "POST" : "GET", path,
              {{"Host", "b.test:80"}, {"Origin", "http://b.test"}, {"Content-Type", kBinary}},
              PlainBody());
    EXPECT_EQ(refused.status, 403);
    EXPECT_TRUE(Has(refused.body, "\"b.test\"") && Has(refused.body, "--http-hosts"));
  }
  EXPECT_TRUE(FailsWith(Call<v1::GetSessionRequest>(), reason::kUnknownSession));
  EXPECT_TRUE(Has(Say("GET / HTTP/1.0\r\n\r\n"), " 403 "));
  EXPECT_TRUE(Has(Say("GET / HTTP/1.0\r\nHost: localhost\r\nHost: b.test\r\n\r\n"), " 403 "));

  Restart({}, {"TRACKD_HTTP_HOSTS=a.test,b.test"});
  EXPECT_EQ(StatusForHost("b.test:80"), 200);
  EXPECT_EQ(StatusForHost("c.test"), 403);
}

TEST_F(Http, AnotherSiteCannotCallAnRpc) {
  for (const char* origin : {"http://other.test", "http://127.0.0.1:1", "null"}) {
    const httplib::Headers headers = {{"Origin", origin}, {"Content-Type", kBinary}};
    EXPECT_EQ(Fetch("POST", kCreateSession, headers, PlainBody()).status, 403) << origin;
  }
  for (const char* type : {"text/plain", "application/x-www-form-urlencoded", "application/grpc"})
    EXPECT_EQ(Fetch("POST", kCreateSession, {{"Content-Type", type}}, PlainBody()).status, 415);
  EXPECT_EQ(Fetch("GET", kCreateSession, {{"Content-Type", kBinary}}).status, 405);
  EXPECT_TRUE(FailsWith(Call<v1::GetSessionRequest>(), reason::kUnknownSession));
  Must(Post(kCreateSession, PlainBody(), {{"Origin", "http://" + server->http()}}).status);
}

TEST_F(Http, TlsCoversThisPortAndItsCertificateNamesHosts) {
  RestartWithTls();
  EXPECT_TRUE(Has(server->process().Errors(), R"("editor":"https://)"));
  Must(Post(kCreateSession, PlainBody(), {{"Origin", "https://" + server->http()}}).status);
  EXPECT_EQ(Fetch("GET", "/", {{"Origin", "http://" + server->http()}}).status, 403);
  EXPECT_EQ(StatusForHost("eu.tracks.test"), 200);
  EXPECT_EQ(StatusForHost("tracks.test"), 403);
  EXPECT_NO_THROW(RawConnection(server->http(), TLS1_2_VERSION));
  EXPECT_THROW(RawConnection(server->http(), TLS1_1_VERSION), std::runtime_error);

  RawConnection plain(server->http());
  plain.Send(RawCall(kGetSession, "Connection: close\r\n"));
  const std::string answer = plain.ReadToEnd();
  EXPECT_TRUE(answer.starts_with("HTTP/1.1 400 ") && Has(answer, "use https://")) << answer;
}

TEST_F(Http, BadSettingsAreNamedAtStart) {
  RestartWithTls();
  const auto refused = [&](const Words& flags, std::string_view words) {
    Words command = {"trackd", "--data", folder / "other"};
    command.insert(command.end(), flags.begin(), flags.end());
    Process other(command, {"TRACKD_LISTEN=127.0.0.1:0", "TRACKD_HTTP=127.0.0.1:0"});
    EXPECT_EQ(other.Wait(), 1);
    EXPECT_TRUE(Has(other.Errors(), words));
  };
  refused({"--tls-cert", folder / "key", "--tls-key", folder / "key"}, "--tls-cert must");
  refused({"--tls-cert", folder / "cert", "--tls-key", folder / "cert"}, "--tls-key must");
  refused({"--http-hosts", "https://a.test"}, "--http-hosts has");
}

TEST_F(Http, OneConnectionServesRequestAfterRequest) {
  RawConnection connection = Begin(kCreateSession);
  connection.Send(PlainBody());
  EXPECT_TRUE(Has(connection.ReadThrough(kSucceeded), kSucceeded));
  // All at once: a body that nobody wants, a stream, and a body in chunks.
  connection.Send(RawCall("/none") + RawCall("/trackd.v1.TrackService/GetTrack") +
                  fmt::format("POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {}\r\n"
                              "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n"
                              "2\r\n{}\r\n6\r\n{}\r\n0\r\n\r\n",
                              kGetSession, kBinary, PlainBody().substr(0, 2),
                              PlainBody().substr(2)));
  EXPECT_TRUE(Has(connection.ReadThrough("there is no RPC"), "grpc-status:12\r\n"));
  EXPECT_TRUE(Has(connection.ReadThrough("\r\n0\r\n\r\n"), kSucceeded));
  EXPECT_TRUE(connection.ReadToEnd().ends_with(kSucceeded));
}

TEST_F(Http, AProxyThatSpeaksHttp10GetsAStreamWithoutChunks) {
  Must(Call<v1::CreateSessionRequest>());
  std::string request = RawCall("/trackd.v1.TrackService/GetTrack");
  const std::string answer = Say(request.replace(request.find("HTTP/1.1"), 8, "HTTP/1.0"));
  EXPECT_TRUE(answer.ends_with(kSucceeded));
  EXPECT_FALSE(Has(answer, "chunked"));
}

TEST_F(Http, MalformedAndOversizedRequestsAreRefusedAndLeaveTheServerUp) {
  const std::string get = kGetMetrics;
  const std::string chunked = fmt::format(
      "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: {}\r\n"
      "Transfer-Encoding: chunked\r\n\r\n",
      kGetSession, kBinary);
  std::string many_headers;
  for (int i = 0; i < 20'000; ++i) many_headers += "A: b\r\n";
  const std::string filler(5 << 20, 'a');
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\x01\x02\x03\r\n\r\n", " 400 "},
      {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", " 400 "},
      {get + "No colon\r\n\r\n", " 400 "},
      {get + "Content-Length: -1\r\n\r\n", " 400 "},
      {get + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", " 400 "},
      {get + "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", " 400 "},
      {get + "Transfer-Encoding: gzip\r\n\r\n", " 400 "},
      {"GET /" + filler, " 431 "},
      {get + "A: " + filler, " 431 "},
      {get + many_headers + "\r\n", " 431 "},
      {RawHead(kGetSession, size_t{1} << 60), "grpc-status:8\r\n"},
      {chunked + "500000\r\n" + filler, "grpc-status:8\r\n"},
      {chunked + "0\r\n" + many_headers + "\r\n", "grpc-status:8\r\n"},
      {chunked + "xyz\r\n", "grpc-status:3\r\n"}};
  for (const auto& [request, words] : cases)
    EXPECT_TRUE(Has(Say(request), words)) << request.substr(0, 200);
  // Later versions of Beast refuse this themselves, before the server's limit is reached.
  const std::string endless = Say(chunked + "1;" + filler);
  EXPECT_TRUE(Has(endless, "grpc-status:8\r\n") || Has(endless, "bad chunk extension")) << endless;
  Connect().Send(RawHead(kGetSession, 100) + "cut short");
  Must(Post(kCreateSession).status);
  EXPECT_FALSE(Has(server->process().Errors(), R"("level":"error")"));
}

TEST_F(Http, ARequestThatNeverEndsIsCutOff) { EXPECT_TRUE(Has(Say(kGetMetrics), " 408 ")); }

TEST_F(Http, IdleAndSlowConnectionsGiveWayButCallsDoNot) {
  Must(Call<v1::CreateSessionRequest>());
  Restart({"--max-streams", "1"});
  RawConnection watch = Watch();
  RawConnection slow = Begin(kGetSession);
  std::vector<RawConnection> idle;
  while (idle.size() < 520) idle.push_back(Connect());
  Must(Post(kGetSession).status);
  EXPECT_EQ(slow.ReadToEnd(), "");
  Must(Call<v1::DeleteSessionRequest>());
  EXPECT_TRUE(Has(watch.ReadThrough("deleted"), "grpc-status:10\r\n"));
}

TEST_F(Http, SigtermClosesIdleConnectionsEndsWatchesAndGivesCallsTheirTime) {
  Must(Call<v1::CreateSessionRequest>());
  RawConnection idle = Connect();
  RawConnection watch = Watch();
  RawConnection finishing = Begin(kGetSession);
  RawConnection stuck = Begin(kGetSession);
  const absl::Time signalled = absl::Now();
  server->process().Signal(SIGTERM);
  EXPECT_EQ(idle.ReadToEnd(), "");
  EXPECT_TRUE(Has(watch.ReadToEnd(), "grpc-status:14\r\n"));
  finishing.Send(PlainBody());
  EXPECT_TRUE(finishing.ReadToEnd().ends_with(kSucceeded));
  EXPECT_EQ(stuck.ReadToEnd(), "");
  EXPECT_GE(absl::Now() - signalled, absl::Seconds(5));
  EXPECT_EQ(server->process().Wait(), 0);

  const std::string address = server->http();
  Restart({"--http", address});
  Must(Post(kGetSession).status);
}

}  // namespace
}  // namespace trackd
