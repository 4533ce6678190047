import assert from "node:assert/strict";
import { test } from "node:test";
import { PLAIN_HOST, Rig, type Tab } from "./support/browser";
import { assertNear, eventually, must } from "./support/server";

/** Every interface's id, place and width, as the inspector shows them. */
async function readTrack(tab: Tab, count: number) {
  const rows: number[][] = [];
  await tab.press("Escape");
  for (let i = 0; i < count; i++) {
    await tab.page.keyboard.press("]");
    const title = await tab.page.getByRole("heading", { name: /^Interface \d+$/ }).innerText();
    const values = await Promise.all(
      ["X", "Z", "Width"].map((name) => tab.field(name).inputValue()),
    );
    rows.push([title.replace("Interface ", ""), ...values].map(Number));
  }
  return rows;
}

test("two browsers edit at once and converge", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring", 10);
  const [ann, bob] = await Promise.all([rig.open("Ann", "ring"), rig.open("Bob", "ring")]);
  const work = async (tab: Tab, own: number, side: number) => {
    // Both drag interface 3 against each other, and both insert after it.
    await tab.goTo(3);
    for (let round = 1; round <= 3; round++) await tab.drag("Move", side * 15, round * 5);
    await tab.press("i");
    await tab.page.getByRole("heading", { name: /^Interface 1[12]$/ }).waitFor();
    await tab.goTo(own);
    await tab.type("Width", 13 + side);
    await tab.saved();
  };
  await Promise.all([work(ann, 1, 1), work(bob, 2, -1)]);

  const stored = await rig.server.interfaces("ring");
  assert.equal(stored.length, 12);
  assert.deepEqual(
    stored.slice(0, 2).map(({ widthM }) => widthM),
    [14, 12],
  );
  const expected = stored.map(({ id, position, widthM }) =>
    [Number(id), must(position).x, must(position).z, widthM].map(
      (value) => Number(value.toFixed(3)) + 0,
    ),
  );
  for (const tab of [ann, bob])
    await eventually(async () => assert.deepEqual(await readTrack(tab, 12), expected));
});

test("one's undo spares the other's work, and takes back a whole drag", async (t) => {
  const rig = await Rig.start(t);
  const { server } = rig;
  await server.importRing("ring");
  const before = await server.interface("ring", 2);
  const [ann, bob] = [await rig.open("Ann", "ring"), await rig.open("Bob", "ring")];
  await ann.goTo(2);
  await bob.goTo(2);
  const move = await ann.grab("Move");
  for (const right of [20, 40]) {
    const seen = await bob.field("X").inputValue();
    await move(right, 0);
    await eventually(async () => assert.notEqual(await bob.field("X").inputValue(), seen));
  }
  await ann.page.mouse.up();
  await ann.saved();
  const moved = await server.interface("ring", 2);
  await bob.type("Width", 15);
  await ann.shows("Width", 15);

  await ann.press("Control+z");
  await ann.sees(/^Undone/);
  const undone = await server.interface("ring", 2);
  assert.deepEqual([undone.position, undone.widthM], [before.position, 15]);
  await ann.press("Control+Shift+z");
  await ann.sees(/^Redone/);
  assert.deepEqual((await server.interface("ring", 2)).position, moved.position);

  // A value that both have written stays the later one's.
  await ann.type("Width", 8);
  await bob.shows("Width", 8);
  await bob.type("Width", 9);
  await ann.shows("Width", 9);
  await ann.press("Control+z");
  await ann.sees(/Left alone, as others have changed/);
  assert.equal((await server.interface("ring", 2)).widthM, 9);
});

test("names, cursors and selections show to the others, as text", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const markup = "<img src=x onerror=f()>";
  const [ann, bob] = [await rig.open(markup, "ring"), await rig.open("Bob", "ring")];
  await ann.press("]", "}", "}");
  const middle = await ann.middleOf(ann.view);
  await ann.page.mouse.move(middle.x + 60, middle.y - 40);

  await bob.button(markup).waitFor();
  await bob.page.locator(".tag.selection").getByText(markup).waitFor();
  const cursor = bob.page.locator(".cursor", { hasText: markup });
  await eventually(async () => {
    const box = must(await cursor.boundingBox());
    assertNear(box.x, middle.x + 60, 5);
    assertNear(box.y, middle.y - 40, 5);
  });
  const { present } = await rig.server.api.watches.listPresence({ session: "ring" });
  const { selectionFirstId, selectionLastId } = must(present.find(({ name }) => name === markup));
  assert.deepEqual([selectionFirstId, selectionLastId], [1n, 3n]);

  await ann.type("Name", markup);
  await ann.button("Add an attribute").click();
  await ann.field("New attribute's key").fill("<b>key</b>");
  await ann.type("New attribute's value", markup);
  await bob.press("]");
  await bob.shows("<b>key</b>", markup);
  await bob.page.getByRole("tabpanel").getByText(markup).waitFor();
  assert.equal(await bob.page.locator("img[src=x], b").count(), 0);

  await ann.page.getByRole("link", { name: "Sessions" }).click();
  await bob.button(markup).waitFor({ state: "detached", timeout: 10_000 });
});

test("the history lists each step, and restores a revision or a checkpoint", async (t) => {
  const rig = await Rig.start(t);
  await rig.server.importRing("ring");
  const ann = await rig.open("Ann", "ring");
  await ann.openTab("History");
  await ann.press("]");
  await ann.type("Width", 12);
  await ann.button("New checkpoint").click();
  await ann.dialog.getByLabel("Name").fill("wide");
  await ann.confirm("Save");
  await ann.button("Restore wide").waitFor();
  await rig.server.ctl("interface set ring 1 --width 7");
  await ann.sees(/script · .* · r3/);

  await ann.button("Restore revision 1").click();
  await ann.confirm("Restore");
  await ann.shows("Width", 10);
  await ann.button("Restore wide").click();
  await ann.confirm("Restore");
  await ann.shows("Width", 12);
  assert.equal(await rig.server.revision("ring"), 5);
});

for (const host of ["127.0.0.1", PLAIN_HOST]) {
  test(`eight tabs in one browser all stay live, at ${host}`, async (t) => {
    const rig = await Rig.start(t, { flags: ["--http-hosts", PLAIN_HOST] });
    const sessions = ["a", "b", "c", "d", "e", "f", "g", "a"];
    for (const session of new Set(sessions)) await rig.server.importRing(session, 8);
    const browser = await rig.browser("Ann");
    // The driver makes every page believe that it is shown and has the focus, unlike a real browser.
    await browser.addInitScript("document.hasFocus = () => location.hash === '#/c'");
    await browser.addInitScript(
      "Object.defineProperty(document, 'hidden', { get: () => /[bg]$/.test(location.hash) })",
    );
    const tabs: Tab[] = [];
    for (const session of sessions) {
      const tab = await rig.tab(browser, session, rig.server.url.replace("127.0.0.1", host));
      assert.equal(await tab.page.evaluate("isSecureContext"), host !== PLAIN_HOST);
      await tab.saved();
      await tab.press("]");
      tabs.push(tab);
    }
    for (const session of new Set(sessions))
      await rig.server.ctl(`interface set ${session} 1 --width 6`);
    for (const tab of tabs) await tab.shows("Width", 6);
    for (const [i, tab] of tabs.entries()) {
      await tab.type("Width", 11 + i);
      await tab.saved();
      assert.equal((await rig.server.interface(must(sessions[i]), 1)).widthM, 11 + i);
    }
    await must(tabs[0]).shows("Width", 18);
  });
}
