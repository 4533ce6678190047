// The outbox against a real server, through calls that fail when the test says so.
import { Code, ConnectError } from "@connectrpc/connect";
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { editAction, Outbox } from "../src/session/outbox";
import { edit, ref } from "../src/track/edits";
import { must, Server } from "./support/server";

const APPEND = editAction([edit("createInterface", {})]);

async function start(t: TestContext) {
  const server = await Server.start();
  t.after(() => server.stop());
  await server.importRing("ring");
  const { api } = server;
  const { epoch } = must((await api.sessions.getSession({ session: "ring" })).session);
  const world = {
    nowMs: 0,
    author: "script",
    calls: 0,
    refused: [] as string[],
    afterCall: (): unknown => undefined,
  };
  const outbox = new Outbox({
    api: {
      history: api.history,
      tracks: {
        ...api.tracks,
        editTrack: async (request) => {
          world.calls++;
          const response = await api.tracks.editTrack(request);
          await world.afterCall();
          return response;
        },
      },
    },
    session: "ring",
    storage: { getItem: () => null, setItem: () => undefined, removeItem: () => undefined },
    nowMs: () => world.nowMs,
    author: () => world.author,
    reached: () => Promise.resolve(),
    caughtUp: () => Promise.resolve(),
    onMade: () => undefined,
    onTrouble: () => undefined,
    onRefused: (_, error) => world.refused.push(String(error)),
  });
  outbox.observe(epoch, 1n, undefined);
  const loseAnswer = (meanwhile: () => unknown) => {
    world.afterCall = async () => {
      world.afterCall = () => undefined;
      await meanwhile();
      throw new ConnectError("lost", Code.Unavailable);
    };
  };
  return { server, world, outbox, epoch, loseAnswer };
}

test("a write whose answer is lost is sent again, and made once", async (t) => {
  const { server, world, outbox, loseAnswer } = await start(t);
  loseAnswer(() => undefined);
  const made: unknown[] = [];
  for (let i = 0; i < 2; i++)
    outbox.add({ action: APPEND, onMade: ({ results }) => made.push(results?.[0]?.interfaceId) });
  await outbox.drained();
  assert.deepEqual([world.calls, made, await server.revision("ring")], [3, [25n, 26n], 3]);
});

test("once the server may have forgotten a request, it is not sent again", async (t) => {
  const { server, world, outbox, epoch, loseAnswer } = await start(t);
  loseAnswer(async () => {
    world.nowMs += 2 * 3600_000;
    outbox.observe(
      epoch,
      2n,
      (await server.api.history.listCommits({ session: "ring" })).commits[0],
    );
  });
  outbox.add({ action: APPEND });
  await outbox.drained();
  assert.deepEqual([world.calls, world.refused], [1, []]);

  // After a snapshot, it cannot be known whether it was made.
  loseAnswer(() => {
    world.nowMs += 2 * 3600_000;
    outbox.observe(epoch, 3n, undefined);
  });
  outbox.add({ action: APPEND });
  await outbox.drained();
  assert.equal(world.calls, 2);
  assert.match(world.refused.join(), /too long to tell/);
});

test("a gesture sends only its latest, which shows until the watch has it", async (t) => {
  const { server, world, outbox, epoch } = await start(t);
  for (const widthM of [5, 6, 7]) {
    const action = editAction([
      edit("updateInterface", { interface: ref(1n), fields: { widthM } }),
    ]);
    outbox.add({ action, gesture: "drag", preview: new Map([[1n, { widthM }]]) });
  }
  await outbox.drained();
  assert.deepEqual([world.calls, (await server.interface("ring", 1)).widthM], [1, 7]);
  assert.equal(outbox.previews.value.length, 1);
  outbox.observe(epoch, 2n, undefined);
  assert.equal(outbox.previews.value.length, 0);
});

test("a write for a session that has been replaced is refused, and the next goes on", async (t) => {
  const { server, world, outbox } = await start(t);
  await server.api.sessions.deleteSession({ session: "ring" });
  await server.importRing("ring");
  outbox.add({ action: APPEND });
  outbox.observe(
    must((await server.api.sessions.getSession({ session: "ring" })).session).epoch,
    1n,
    undefined,
  );
  outbox.add({ action: APPEND });
  await outbox.drained();
  assert.match(world.refused.join(), /replaced/);
  assert.equal(await server.revision("ring"), 2);
});

test("an undo that waits behind a refused write does not take back an earlier one", async (t) => {
  const { server, world, outbox } = await start(t);
  outbox.add({ action: APPEND });
  outbox.add({ action: editAction([edit("deleteInterface", { interface: ref(99n) })]) });
  outbox.add({ action: { kind: "undo" } });
  await outbox.drained();
  assert.match(world.refused.join(), /99.*A change before it was refused/);
  assert.equal((await server.interfaces("ring")).length, 25);
});

test("a write is not tried again under another name", async (t) => {
  const { world, outbox, loseAnswer } = await start(t);
  loseAnswer(() => (world.author = "Bob"));
  outbox.add({ action: APPEND });
  await outbox.drained();
  assert.equal(world.calls, 1);
  assert.match(world.refused.join(), /another name, script/);
});
