import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./support/browser";
import { assertAbove, assertNear, eventually, must } from "./support/server";

// The ground rises by 1 in 10 towards +X. In a session that began with a CSV, an OBJ keeps its X.
const SLOPE = "v -80 -8 -80\nv -80 -8 80\nv 80 8 80\nv 80 8 -80\nf 1 2 3\nf 1 3 4\n";

test("a track is laid from nothing by clicks and keys", async (t) => {
  const rig = await Rig.start(t);
  const ann = await rig.tab(await rig.browser("Ann"));
  await ann.titled("No sessions yet");
  await ann.button("New session").click();
  await ann.type("Name", "no spaces");
  await ann.dialog.getByRole("alert").waitFor();
  await ann.type("Name", "new");
  await ann.button("Place interfaces").click();
  await ann.button("Top").click();
  const { x, y } = await ann.middleOf(ann.view);
  for (const [right, up] of [
    [0, 0],
    [0, 80],
    [80, 80],
  ] as const)
    await ann.page.mouse.click(x + right, y - up);
  await ann.titled("Interface 3");
  await ann.type("Spacing", "7,5");
  await ann.press("Escape", "a");
  await ann.titled("Interface 4");

  // Seen from above, +X is to the right and +Z is up.
  const [a, b, c, d] = (await rig.server.interfaces("new")).map(({ position }) => must(position));
  assert.ok(a && b && c && d, "there are fewer than four");
  assertNear(Math.hypot(a.x, a.z), 0, 0.5);
  assertNear(b.x, a.x, 0.01);
  assertAbove(b.z, a.z + 5);
  assertNear(c.x - b.x, b.z - a.z, 0.01);
  assertNear(Math.hypot(d.x - c.x, d.z - c.z), 7.5, 1e-6);

  // With a middle one selected, a click goes into the step that it is nearest to.
  await ann.page.mouse.click(x + 3, y - 78);
  await ann.titled("Interface 2");
  await ann.press("p");
  await ann.page.mouse.click(x - 10, y - 40);
  await ann.titled("Interface 5");
  assert.deepEqual(
    (await rig.server.interfaces("new")).map(({ id }) => Number(id)),
    [1, 5, 2, 3, 4],
  );
});

test("handles move, turn and widen an interface on the ground, and slide its node", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.importRing("ring");
  server.put("slope.obj", SLOPE);
  await server.ctl("mesh add ring slope.obj");
  const ann = await rig.open("Ann", "ring");
  await ann.sees("2 triangles");
  await ann.page.getByText("Loading the mesh").waitFor({ state: "detached" });
  await ann.goTo(1); // It faces +Z.
  const read = () => server.interface("ring", 1);
  const start = await read();
  const [left, right] = [
    await ann.middleOf(ann.button("Left wall handle")),
    await ann.middleOf(ann.button("Right wall handle")),
  ];
  const metre = (right.x - left.x - 32) / 10;

  // The drag is on the ground before the server has heard of it.
  let release: (value?: unknown) => void = () => undefined;
  const held = new Promise((resolve) => (release = resolve));
  await ann.page.route(/EditTrack$/, (route) => held.then(() => route.continue()));
  await (
    await ann.grab("Move")
  )(3 * metre, -2 * metre);
  await ann.page.mouse.up();
  assertNear(Number(await ann.field("Y").inputValue()), (start.position.x + 3) / 10, 0.02);
  assert.equal(await server.revision("ring"), 2);
  release();
  await ann.saved();
  const moved = await read();
  assertNear(moved.position.x, start.position.x + 3, 0.1);
  assertNear(moved.position.z, start.position.z + 2, 0.1);
  assertNear(moved.position.y, moved.position.x / 10, 1e-4);

  await ann.drag("Right wall", 4 * metre, 0);
  const wider = await read();
  assertNear(wider.widthM, 14, 0.1);
  assertNear(must(wider.leftWall).x, must(moved.leftWall).x, 0.01);
  assertNear(wider.position.y, wider.position.x / 10, 1e-4);

  await ann.drag("Node 0", -3.5 * metre, 30);
  assertNear(must((await read()).nodes[0]).t, 0.25, 0.01);

  await ann.page.getByLabel("Bank to the ground").check();
  await ann.drag("Rotate", 46, 0);
  const turned = await read();
  assertNear(Math.atan2(must(turned.look).x, must(turned.look).z), Math.PI / 4, 0.03);
  assertNear(must(turned.rightWall).y, must(turned.rightWall).x / 10, 0.01);

  // Escape puts it back.
  await (
    await ann.grab("Move")
  )(50, 50);
  await ann.page.keyboard.press("Escape");
  await ann.page.mouse.up();
  await ann.saved();
  assert.deepEqual((await read()).position, turned.position);

  // Keys reach the handles too.
  await ann.press("h", "Shift+ArrowRight", "Shift+ArrowRight");
  await ann.saved();
  assertNear((await read()).position.x, turned.position.x + 40 / metre, 0.1);
});

test("a range is moved, limited, bypassed by a branch with a switch, and deleted", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.importRing("ring");
  const before = await server.interfaces("ring");
  const ann = await rig.open("Ann", "ring");
  await ann.goTo(2);
  await ann.press("{", "{", "{", "{", "f"); // Back over the start line.
  await ann.titled("5 interfaces");
  const range = [22, 23, 24, 1, 2];

  await ann.drag("Move", -30, 0);
  const shifts = (await server.interfaces("ring")).map(
    ({ position }, i) => must(position).x - must(before[i]?.position).x,
  );
  assertAbove(-must(shifts[0]), 1);
  shifts.forEach((shift, i) =>
    assertNear(shift, range.includes(i + 1) ? must(shifts[0]) : 0, 1e-9),
  );

  const lapTime = ann.page.getByLabel("Lap time");
  const free = parseFloat(await lapTime.innerText());
  await ann.type("Node 0 speed limit", 5);
  await eventually(async () => assertAbove(parseFloat(await lapTime.innerText()), free + 5));
  const limited = (await server.interfaces("ring")).filter(
    ({ nodes }) => nodes[0]?.maxSpeedMps === 5,
  );
  assert.deepEqual(
    limited.map(({ id }) => Number(id)),
    [1, 2, 22, 23, 24],
  );

  await ann.button("Branch left").click();
  await ann.button("Switch at 22: straight on").click();
  await ann.button(/^Switch at 22: to Branch/).waitFor();
  const branch = must((await server.paths("ring"))[1]);
  assert.deepEqual(
    [
      branch.fromInterfaceId,
      branch.rejoinInterfaceId,
      branch.interfaces.length,
      branch.fromSwitched,
    ],
    [22n, 2n, 3, true],
  );
  await ann.press("Escape", "[", "[", "[", "x");
  await ann.button("Switch at 22: straight on").waitFor();

  await ann.goTo(6);
  await ann.press("}", "}", "Delete");
  await ann.titled("Interface 5");
  await ann.saved();
  const ids = (await server.interfaces("ring")).map(({ id }) => Number(id));
  assert.deepEqual(ids.slice(3, 7), [4, 5, 9, 10]);
});

test("a branch is started, and rejoins the road ahead if there is one", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.ctl("session create road");
  for (const z of [0, 20, 40]) await server.ctl(`interface create road --at=0,0,${z}`);
  const ann = await rig.open("Ann", "road");
  await ann.goTo(1);
  await ann.button("Branch left").click();
  await ann.titled("Interface 4");
  await ann.button("Rejoin").click();
  await ann.saved();
  const branch = must((await server.paths("road"))[1]);
  assert.deepEqual([branch.fromInterfaceId, branch.rejoinInterfaceId], [1n, 2n]);
  assertNear(must(branch.interfaces[0]?.position).x, -5, 1e-9);

  await ann.type("Z", 50);
  await ann.button("Rejoin").click();
  await ann.page
    .getByRole("alert")
    .getByText(/no other path lies ahead/i)
    .waitFor();
});

test("the session's colours and gizmo mask apply", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  await ann.press("]");
  const [blue, cyan] = [
    [0, 0, 255],
    [0, 255, 255],
  ] as const;
  assert.deepEqual([await ann.pixelsOf(blue), await ann.pixelsOf(cyan)], [0, 0]);
  await ann.page.getByLabel("Wall colour").fill("#0000ff");
  await ann.page.getByLabel("Node colour").fill("#00ffff");
  await eventually(async () => {
    assertAbove(await ann.pixelsOf(blue), 500);
    assertAbove(await ann.pixelsOf(cyan), 200);
  });

  const panel = (name: string) =>
    ann.page.getByLabel("Inspector").getByRole("group", { name, exact: true });
  for (const name of ["Nodes", "Editing", "Interface", "Creation"]) {
    await panel(name).waitFor();
    await ann.page.getByRole("checkbox", { name, exact: true }).click();
    await panel(name).waitFor({ state: "detached" });
  }
  assert.equal(
    (await rig.server.api.sessions.getSession({ session: "ring" })).settings?.gizmoMask,
    0,
  );
  assert.equal(await ann.button(/handle$/).count(), 0);
  assert.equal(await ann.pixelsOf(cyan), 0);
});

test("a click stops a train and starts it again", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.ctl("sample .");
  await server.ctl("import rail railway.tmx");
  const ann = await rig.open("Ann", "rail");
  await ann.button("Top").click();
  await ann.openTab("Traffic");
  await ann.sees("Nothing is driving here");
  server.spawn("trackbot", "rail", "--trains", "0");
  const first = async () =>
    must((await server.api.traffic.listBodies({ session: "rail" })).entries[0]);
  const id = must((await eventually(first)).body).id;

  await ann.button(`Stop ${id}`).click();
  await ann.sees("0 m/s · held");
  assert.equal((await first()).held, true);
  await ann.button(new RegExp(`^Vehicle ${id}`)).click(); // The view flies to it.
  const { x, y } = await ann.middleOf(ann.view);
  await ann.page.mouse.click(x, y);
  await ann.sees(`Vehicle ${id} starts again.`);
  assert.equal((await first()).held, false);
  await ann.button(`Stop ${id}`).waitFor();
});

test("a range stays the same interfaces when its loop is reversed", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  await rig.server.ctl("interface set ring 4 --width 7");
  const ann = await rig.open("Ann", "ring");
  await ann.goTo(3);
  await ann.press("}", "}");
  await rig.server.ctl("track reverse ring");
  await rig.server.ctl("interface set ring 3 --width 7");
  await rig.server.ctl("interface set ring 5 --width 7");
  await ann.shows("Width", 7);
  await ann.titled("3 interfaces");
});
