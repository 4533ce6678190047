#include "server/http/protocol/site_rules.h"

#include "tests/support/checks.h"

namespace trackd {
namespace {

HostNames Names() {
  return Must(HostNames::Make("Own.test", {"listed.test", " Other.Test", ""},
                              [](std::string_view name) { return name == "certified.test"; }));
}

TEST(HostNames, AllowAddressesAndKnownNamesOnAnyPort) {
  for (const char* host :
       {"localhost", "LOCALHOST:1", "a.b.localhost:7451", "127.0.0.1", "192.0.2.7:80", "[::1]",
        "[2001:DB8::1]:7451", "own.test:9", "listed.test", "other.test:443", "Certified.test:1"}) {
    EXPECT_TRUE(Names().Check(host).ok()) << host;
  }
}

TEST(HostNames, RefuseWhatOnlyLooksLikeThem) {
  for (const char* host :
       {"", ":80", "notlocalhost", "localhost.a.test", ".localhost", "127.0.0.1.a.test", "127.1",
        "sub.listed.test", "::1", "[::1", "[a.test]", "[::1]a.test", "localhost:80@a.test",
        "a.test@localhost", "a.test/.localhost", "a.test, b.localhost", "localhost:80:80"}) {
    EXPECT_TRUE(absl::IsPermissionDenied(Names().Check(host))) << host;
  }
}

TEST(HostNames, AreListedBare) {
  for (const char* name : {"https://a.test", "a.test:443", "*.a.test", "*"})
    EXPECT_TRUE(FailsWith(HostNames::Make("", {name}, nullptr), reason::kInvalidValue, name));
}

TEST(Origin, MustHaveTheHostsNameAndPort) {
  for (const auto& [origin, host] : {std::pair{"http://localhost:7451", "LocalHost:7451"},
                                     {"http://[::1]:7451", "[::1]:7451"},
                                     {"http://a.test", "a.test:80"},
                                     {"https://a.test", "a.test:443"},
                                     {"https://a.test", "a.test"}}) {
    EXPECT_TRUE(CheckOrigin(origin, host, false).ok()) << origin;
  }
  for (const char* origin :
       {"", "null", "localhost:7451", "file://localhost:7451", "http://localhost",
        "http://localhost:74510", "http://127.0.0.1:7451", "http://a.localhost:7451",
        "http://localhost:7451.a.test", "http://localhost:7451@a.test", "http://localhost:7451/",
        "http://localhost:7451, http://a.test"}) {
    EXPECT_TRUE(absl::IsPermissionDenied(CheckOrigin(origin, "localhost:7451", false))) << origin;
  }
}

TEST(Origin, OfAPortWithTlsMustHaveTls) {
  EXPECT_TRUE(CheckOrigin("https://a.test", "a.test", true).ok());
  EXPECT_FALSE(CheckOrigin("http://a.test", "a.test", true).ok());
}

}  // namespace
}  // namespace trackd
