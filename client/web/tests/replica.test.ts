// The page's copy of a track, held against what the server itself derives.
import assert from "node:assert/strict";
import { test } from "node:test";
import { MathUtils } from "three";
import { isPassing } from "../src/api/errors";
import type { Change } from "../src/gen/trackd/v1/change_pb";
import { branch, type Edit, edit, rangeOf, ref } from "../src/track/edits";
import type { Layout } from "../src/track/layout";
import { Replica } from "../src/track/replica";
import { pointAt, vectorOf, wireTurn, yawBy } from "../src/track/section";
import { settingOf, switchesOf } from "../src/track/switches";
import { assertAbove, assertNear, must, Server } from "./support/server";

async function catchUp(server: Server, session: string, replica: Replica) {
  const { epoch, revision } = replica.current;
  let parts: Change[] = [];
  for await (const { event, more, ...at } of server.api.watches.watch({
    session,
    epoch,
    afterRevision: revision,
    once: true,
  })) {
    if (event.case !== "snapshot" && event.case !== "change") continue;
    parts.push(event.value);
    if (more) continue;
    replica.apply(parts, event.case === "snapshot", at.epoch, at.revision);
    parts = [];
  }
}

async function assertSame(server: Server, session: string, layout: Layout) {
  const paths = await server.paths(session);
  assert.deepEqual(
    layout.roads.map(({ path, sections }) => [path.id, sections.map(({ id }) => id)]),
    paths.map(({ id, interfaces }) => [id, interfaces.map((one) => one.id)]),
  );
  for (const stored of paths.flatMap(({ interfaces }) => interfaces)) {
    const place = must(layout.find(stored.id));
    for (const field of ["position", "leftWall", "rightWall", "up", "look"] as const)
      assertNear(place.section[field].distanceTo(vectorOf(stored[field])), 0, 1e-6);
    assertNear(layout.radiusM(place), stored.effectiveRadiusM, 1e-4);
    stored.nodes.forEach(({ position }, i) => {
      assertNear(
        pointAt(place.section, must(place.section.nodes[i]).t).distanceTo(vectorOf(position)),
        0,
        1e-6,
      );
    });
  }
}

async function assertSameSwitches(server: Server, session: string, layout: Layout) {
  const listed = JSON.parse(await server.ctl(`--json switch ${session}`)) as {
    switches: { interface_id: number; reversed: boolean; set_to_path_id: number }[];
  };
  assertAbove(listed.switches.length, 0);
  assert.deepEqual(
    switchesOf(layout)
      .map((one) => [one.at.id, one.reversed, settingOf(one)?.path.id ?? 0].join())
      .sort(),
    listed.switches
      .map((one) => [one.interface_id, one.reversed, one.set_to_path_id].join())
      .sort(),
  );
}

function someEdits(layout: Layout): Edit[] {
  const below = (count: number) => Math.floor(MathUtils.seededRandom() * count);
  const { path, sections } = must(layout.roads[below(layout.roads.length)]);
  const index = below(sections.length);
  const [some, one] = [sections.slice(index, index + 1 + below(5)), ref(sections[index]?.id ?? 1n)];
  const [point, rotation] = [
    { x: below(100), y: below(10), z: below(100) },
    wireTurn(yawBy(below(6))),
  ];
  return must(
    [
      [edit("createInterface", { place: { case: "beforeInterface", value: one } })],
      [edit("createInterface", { place: { case: "afterInterface", value: one } })],
      [edit("deleteInterface", { interface: one })],
      [
        edit("updateInterface", {
          interface: one,
          fields: { position: point, rotation, widthM: 4 },
        }),
      ],
      [edit("addNode", { interface: one, fields: { t: 0.1 } })],
      branch(some, 1, {}),
      [edit("updatePath", { path: ref(path.id), fields: { twoWay: true, fromSwitched: true } })],
      [edit("deletePath", { path: ref(must(layout.roads[1]?.path.id ?? 999n)) })].slice(below(3)),
      [edit("setTrackPose", { pose: { position: point, rotation } })],
      [edit("reversePaths", {})],
      [edit("moveStartLine", { place: { case: "interface", value: one } })],
      [edit("resampleInterfaces", { range: rangeOf(some), spacingM: 25 })],
    ][below(12)],
  );
}

test("a replica equals the server after each of many random edits and undos", async (t) => {
  const server = await Server.start();
  t.after(() => server.stop());
  await server.importRing("ring");
  MathUtils.seededRandom(1);
  const [session, replica] = ["ring", new Replica()];
  await catchUp(server, session, replica);
  for (let round = 0; round < 200; round++) {
    const { tracks, history } = server.api;
    const made =
      round % 7 === 6
        ? history.undo({ session })
        : tracks.editTrack({ session, edits: someEdits(replica.current.layout) });
    await made.catch((error: unknown) => assert.ifError(isPassing(error) ? error : null));
    await catchUp(server, session, replica);
    await assertSame(server, session, replica.current.layout);
  }
  assertAbove(Number(replica.current.revision), 140);
  await assertSameSwitches(server, session, replica.current.layout);

  // A snapshot in several parts replaces all that it had.
  await server.importRing("large", 20_000);
  await catchUp(server, "large", replica);
  await assertSame(server, "large", replica.current.layout);

  await server.ctl("sample .");
  await server.ctl("import rail railway.tmx");
  await catchUp(server, "rail", replica);
  await assertSameSwitches(server, "rail", replica.current.layout);
});
