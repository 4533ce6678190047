import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import { Role } from "../src/gen/trackd/v1/admin_service_pb";
import { PLAIN_HOST, Rig, type Tab } from "./support/browser";
import { ADMIN_TOKEN, type Server } from "./support/server";

async function createToken(server: Server, name: string, role: Role, more = "") {
  const made = await server.ctl(
    `--json token create ${name} --role ${Role[role].toLowerCase()}${more}`,
  );
  const { secret, token } = JSON.parse(made) as { secret: string; token: { id: string } };
  return { secret, id: token.id };
}

async function signIn(tab: Tab, token: string) {
  await tab.page.getByLabel("Token").fill(token);
  await tab.button("Sign in").click();
}

test("a viewer follows the track, and cannot edit it", async (t) => {
  const rig = await Rig.start(t, { tokens: true });
  const { server } = rig;
  await server.importRing("ring");
  await server.importRing("secret");
  const { secret } = await createToken(server, "vera", Role.VIEWER, " --sessions ring");
  const vera = await rig.tab(await rig.browser("Vera"));
  await signIn(vera, "wrong");
  await vera.sees("This server does not know that token.");
  await signIn(vera, secret);
  await vera.page.getByRole("link", { name: /ring/ }).waitFor();
  assert.equal(await vera.page.getByRole("link").count(), 1);
  await vera.page.getByRole("link", { name: /ring/ }).click();
  await vera.connectionIs("View only");
  await vera.page.getByLabel("Lap time").waitFor();

  await vera.goTo(1);
  await vera.titled("Interface 1");
  assert.equal(await vera.button(/handle$/).count(), 0);
  for (const control of [
    vera.field("Width"),
    vera.button("Optimise"),
    vera.button("Import"),
    vera.button("Undo"),
  ])
    assert.equal(await control.isDisabled(), true);
  await vera.press("a", "Delete", "n", "b", "Control+z");
  await vera.sees("Your token lets you look, but not edit.");
  await vera.drop(server.path("secret.csv"));
  await vera.sees("Your token lets you look, but not import.");

  // Nor does it rest on the page: the server refuses an undo that is sent past it.
  await vera.page.evaluate(
    (kept) => sessionStorage.setItem("trackd.outbox.ring", kept),
    JSON.stringify([{ action: { kind: "undo" }, author: "vera", requestId: "1", epoch: "" }]),
  );
  await vera.page.reload();
  await vera.page
    .getByRole("alert")
    .getByText(/editor/)
    .waitFor();
  assert.equal(await server.revision("ring"), 1);

  await vera.press("]");
  await server.ctl("interface set ring 1 --width 7");
  await vera.shows("Width", 7);
  await vera.page.goto(`${server.url}#/secret`);
  await vera.titled("secret cannot be opened");
});

test("a revoked token ends the session, and a new one takes it up", async (t) => {
  const rig = await Rig.start(t, { tokens: true });
  await rig.server.importRing("ring");
  const { secret, id } = await createToken(rig.server, "ed", Role.EDITOR);
  const ed = await rig.tab(await rig.browser("Anyone"), "ring");
  await signIn(ed, secret);
  await ed.saved();
  await ed.press("a");
  await ed.sees("25 interfaces");
  const { commits } = await rig.server.api.history.listCommits({ session: "ring" });
  assert.equal(commits[0]?.author, "ed");

  await rig.server.ctl(`token revoke ${id}`);
  await ed.sees("Your token is no longer valid.");
  await signIn(ed, (await createToken(rig.server, "ed", Role.EDITOR)).secret);
  await ed.saved();
  await ed.button("ed").click();
  await ed.confirm("Sign out");
  await ed.page.reload();
  await ed.titled("Sign in to trackd");
});

test("it works over TLS", async (t) => {
  const rig = await Rig.start(t, { tokens: true, tls: true });
  await rig.server.importRing("ring");
  const admin = await rig.tab(await rig.browser("Anyone"), "ring");
  await signIn(admin, ADMIN_TOKEN);
  await admin.saved();
  await admin.press("]");
  await rig.server.ctl("interface set ring 1 --width 7");
  await admin.shows("Width", 7);
  assert.match(admin.page.url(), /^https:/);
});

test("a page of another site can neither call the server nor frame it", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  const site = createServer((_, response) => {
    response
      .writeHead(200, { "content-type": "text/html" })
      .end(`<iframe src="${server.url}"></iframe>`);
  }).listen(0, "127.0.0.1");
  t.after(() => site.close());
  await once(site, "listening");
  const page = await (await rig.browser("Ann")).newPage();
  const createSession = (url: string) =>
    page.evaluate(async (base) => {
      const body = new Uint8Array([0, 0, 0, 0, 3, 10, 1, 120]); // The session "x".
      const headers = { "content-type": "application/grpc-web+proto" };
      for (const mode of ["cors", "no-cors"] as const)
        await fetch(`${base}trackd.v1.SessionService/CreateSession`, {
          method: "POST",
          mode,
          headers,
          body,
        }).catch(() => undefined);
    }, url);
  const sessionCount = async () => (await server.api.sessions.listSessions({})).sessions.length;

  await page.goto(`http://127.0.0.1:${(site.address() as AddressInfo).port}/`);
  assert.equal(await page.frameLocator("iframe").locator("#app").count(), 0);
  await createSession(server.url);
  assert.equal(await sessionCount(), 0);

  // A site's own name may be made to resolve to this machine.
  const rebound = server.url.replace("127.0.0.1", PLAIN_HOST);
  assert.equal((await page.goto(rebound))?.status(), 403);
  await createSession(rebound);
  assert.equal(await sessionCount(), 0);

  await page.goto(server.url);
  await createSession(server.url);
  assert.equal(await sessionCount(), 1);
});
