// What the editor says of a job that is cancelled, and how long its calls wait for a silent server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Code } from "@connectrpc/connect";
import { connect } from "../src/api/api";
import { DEFAULT_TIMEOUT_MS, timeoutMsIn } from "../src/api/timeouts";
import { lastOf } from "../src/session/jobs";
import { Rig } from "./support/browser";
import { eventually, Server } from "./support/server";

const ANN = () => ({ token: "", name: "Ann" });

test("Cancel says what the server really did with a job", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  const cancel = (title: string) =>
    ann.button("Cancel", ann.page.getByRole("region", { name: title })).click();
  const reaches = (revision: number) =>
    eventually(async () => assert.equal(await server.revision("ring"), revision));

  await t.test("one whose answer is still on its way has been saved", async () => {
    await ann.page.route(/\/(OptimizeLine|ImportTrack)$/, (route) => route.fetch());
    await ann.button("Optimise").click();
    await ann.confirm("Optimise");
    await reaches(2);
    await cancel("Optimising");
    await ann.sees("Optimising had already been saved.");
    await ann.sees(/^(Optimised line 0|No better line)/);

    await ann.drop(server.path("ring.csv"));
    await ann.confirm("Import");
    await reaches(3);
    await cancel("Importing");
    await ann.sees("Importing had already been saved.");
    await ann.sees("Imported ring.csv: 24 interfaces");
    assert.equal(await ann.page.getByText("was cancelled").count(), 0);
  });

  await t.test("one that is itself still on its way is refused when it arrives", async () => {
    await ann.page.route(/\/OptimizeLine$/, () => undefined);
    const sent = ann.page.waitForRequest(/\/OptimizeLine$/);
    await ann.button("Optimise").click();
    await ann.confirm("Optimise");
    const delayed = await sent;
    await cancel("Optimising");
    await ann.sees("Optimising was cancelled.");

    const arrival = await ann.page.request.fetch(delayed);
    assert.match(await arrival.text(), /grpc-status: ?9\b/);
    assert.equal(await server.revision("ring"), 3);
  });
});

test("calls give up on a server that says nothing", async (t) => {
  const sockets: Socket[] = [];
  const silent = createServer((socket) => sockets.push(socket)).listen(0, "127.0.0.1");
  await once(silent, "listening");
  t.after(() => {
    for (const socket of sockets) socket.destroy();
    silent.close();
  });
  const api = connect(`http://127.0.0.1:${(silent.address() as AddressInfo).port}`, ANN, 20);
  const session = { session: "ring" };
  const ignore = () => undefined;
  const late = { code: Code.DeadlineExceeded };
  await assert.rejects(api.sessions.getSession(session), late);
  await assert.rejects(api.tracks.importTrack(session), late);
  await assert.rejects(lastOf(api.plans.traceRoad(session), ignore), late);
  await assert.rejects(lastOf(api.watches.watch(session), ignore), late);
});

test("a watch may be quiet for longer than the timeout", async (t) => {
  const server = await Server.start();
  t.after(() => server.stop());
  await server.importRing("ring");
  const watch = connect(server.url, ANN, 800).watches.watch({ session: "ring" });
  const events: unknown[] = [];
  let edit: Promise<unknown> | undefined;
  for await (const { event } of watch) {
    events.push(event.case);
    if (event.case === "change") break;
    if (event.case === "presences")
      edit = sleep(1200).then(() => server.ctl("session set ring --spacing 11"));
  }
  await edit;
  assert.deepEqual(events, ["snapshot", "presences", "change"]);
});

test("the page's address sets the timeout", () => {
  assert.equal(timeoutMsIn("?timeout=2.5"), 2500);
  assert.equal(timeoutMsIn("?timeout=0"), Infinity);
  for (const search of ["", "?timeout=", "?timeout=soon", "?timeout=-1"])
    assert.equal(timeoutMsIn(search), DEFAULT_TIMEOUT_MS);
});
