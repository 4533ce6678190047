import assert from "node:assert/strict";
import { test } from "node:test";
import { Rig } from "./support/browser";
import { assertAbove, assertNear, eventually, must } from "./support/server";

for (const signal of ["SIGKILL", "SIGTERM"] as const) {
  test(`a server restart mid-edit loses nothing, after ${signal}`, async (t) => {
    const rig = await Rig.start(t);
    const { server } = rig;
    await server.importRing("ring");
    const before = await server.interface("ring", 4);
    const ann = await rig.open("Ann", "ring");
    await ann.goTo(4);
    const move = await ann.grab("Move");
    await move(30, 0);
    await eventually(async () => assertAbove(await server.revision("ring"), 1));

    await server.kill(signal);
    await ann.sees("The connection is lost");
    const halfway = await ann.field("X").inputValue();
    await move(70, 0);
    await ann.page.mouse.up();
    const shownX = Number(await ann.field("X").inputValue());
    assert.ok(shownX > Number(halfway) + 1, "the drag goes on without the server");
    await ann.type("Width", 13);
    await ann.press("a", "a");
    await ann.connectionIs(/Offline, \d changes waiting/);

    await server.launch();
    await ann.saved();
    const after = await server.interface("ring", 4);
    assertNear(after.position.x, shownX, 0.001);
    assert.equal(after.widthM, 13);
    assert.equal((await server.interfaces("ring")).length, 26);
    await ann.sees("26 interfaces");

    // The drag is still one step, across the restart.
    await ann.press(...Array<string>(4).fill("Control+z"));
    await ann.saved();
    assert.deepEqual((await server.interface("ring", 4)).position, before.position);
  });
}

test("an edit whose answer is lost is made once", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  let [lost, tries] = [0, 0];
  await ann.page.route(/\/(EditTrack|Undo)$/, async (route) => {
    const answer = await route.fetch();
    if (tries++ % 2 === 1) return route.fulfill({ response: answer });
    lost++;
    return route.abort("connectionreset");
  });
  await ann.press("a", "a", "a", "Control+z");
  await ann.saved();
  assertAbove(lost, 1);
  assert.equal(await rig.server.revision("ring"), 5);
  assert.equal((await rig.server.interfaces("ring")).length, 26);
});

test("unsent edits outlast a reload, and one that was made is not made again", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  await ann.page.route(/\/EditTrack$/, (route) => route.fetch()); // It is made, and never answered.
  await ann.press("a", "a");
  await eventually(async () => assert.equal(await rig.server.revision("ring"), 2));
  await ann.page.route(/\/EditTrack$/, (route) => route.continue());
  await ann.page.reload();
  await ann.sees("26 interfaces");
  await ann.saved();
  assert.equal(await rig.server.revision("ring"), 3);
});

test("an edit that the server refuses is taken off the screen, with the reason", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  await ann.press("]");
  const x = await ann.field("X").inputValue();
  await ann.type("X", "5e6");
  await ann.page
    .getByRole("alert")
    .getByText(/position/i)
    .waitFor();
  await ann.shows("X", x);
  await ann.type("Width", "wide");
  await ann.sees('"wide" is not a number');
  assert.equal(await rig.server.revision("ring"), 1);
});

test("a session that is deleted says so, and one made in its place is followed", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  await rig.server.api.sessions.deleteSession({ session: "ring" });
  await ann.titled("There is no session ring");
  await rig.server.importRing("ring", 9);
  await ann.sees("9 interfaces");
  await ann.press("a");
  await ann.sees("10 interfaces");
});

test("every call about a session names it in a header, for a proxy to route by", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const browser = await rig.browser("Ann");
  const named = new Map<string | undefined, string | undefined>();
  browser.on("request", (request) =>
    named.set(request.url().split("/").at(-1), request.headers()["trackd-session"]),
  );
  const ann = await rig.tab(browser, "ring");
  await ann.saved();
  await ann.press("a");
  await ann.sees("25 interfaces");
  await ann.saved();
  for (const method of ["Watch", "EditTrack", "UpdatePresence"])
    await eventually(() => assert.equal(named.get(method), "ring", method));
});

test("changes made offline build on one another, as they would have online", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  await ann.goTo(4);
  await server.kill();
  await ann.sees("The connection is lost");
  await ann.press("Delete");
  await ann.sees("23 interfaces");
  await ann.press("i", "i", "i", "Escape", "]");
  for (const gizmo of ["Nodes", "Creation"])
    await ann.page.getByRole("checkbox", { name: gizmo, exact: true }).click();

  await server.launch();
  await ann.sees("26 interfaces");
  await ann.saved();
  const all = await server.interfaces("ring");
  assert.deepEqual(
    all.slice(1, 7).map(({ id }) => Number(id)),
    [2, 3, 25, 26, 27, 5],
  );
  await ann.shows("X", Number(must(all[0]?.position).x.toFixed(3))); // Her own choice stands.
  for (const gizmo of ["Nodes", "Creation"])
    await ann.page.getByRole("checkbox", { name: gizmo, exact: true, checked: false }).waitFor();
});

test("changes that wait for a session that was left are sent after a reload", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  await ann.page.route(/\/EditTrack$/, (route) => route.abort());
  await ann.press("a");
  await ann.page.goto(`${rig.server.url}#/`);
  await ann.page.reload();
  await ann.page.unrouteAll();
  await eventually(async () => assert.equal(await rig.server.revision("ring"), 2));
});
