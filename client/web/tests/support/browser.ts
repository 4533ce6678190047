// Real headless Chromium, and the editor in it as a person finds it: by its words and roles.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import type { TestContext } from "node:test";
import {
  type Browser,
  type BrowserContext,
  chromium,
  type Locator,
  type Page,
} from "playwright-core";
import { eventually, must, PATIENCE_MS, Server, type ServerOptions } from "./server";

/** A name of this machine that, unlike localhost, browsers do not count as secure. */
export const PLAIN_HOST = "editor.test";

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const places = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)));
  const found = process.env.TRACKD_CHROMIUM ?? places.find((place) => existsSync(place));
  assert.ok(found, "Chromium is not on PATH; install it, or name it in TRACKD_CHROMIUM");
  return found;
}

export function launchChromium() {
  return chromium.launch({
    executablePath: findChromium(),
    args: [
      "--enable-unsafe-swiftshader",
      "--disable-quic",
      `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    ],
  });
}

export interface Point {
  x: number;
  y: number;
}

export class Tab {
  constructor(readonly page: Page) {}

  button(name: string | RegExp, within: Locator | Page = this.page) {
    return within.getByRole("button", { name, exact: true });
  }

  field(name: string) {
    return this.page.getByRole("textbox", { name, exact: true });
  }

  get dialog() {
    return this.page.getByRole("dialog");
  }

  get view() {
    return this.page.getByLabel("Track view");
  }

  async sees(text: string | RegExp) {
    await this.page.getByText(text).first().waitFor();
  }

  async connectionIs(text: string | RegExp) {
    await this.page.getByRole("status", { name: "Connection" }).getByText(text).waitFor();
  }

  saved() {
    return this.connectionIs("Saved");
  }

  async titled(name: string) {
    await this.page.getByRole("heading", { name, exact: true }).waitFor();
  }

  async press(...keys: string[]) {
    await this.view.focus();
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Steps to the main path's nth interface, from 1, and looks at it from above. */
  async goTo(nth: number) {
    await this.press("Escape", ...Array<string>(nth).fill("]"));
    await this.button("Top").click();
    await this.press("f");
  }

  async type(name: string, value: string | number) {
    await this.field(name).fill(String(value));
    await this.field(name).press("Enter");
  }

  async shows(name: string, value: string | number) {
    await eventually(async () => assert.equal(await this.field(name).inputValue(), String(value)));
  }

  async confirm(action: string) {
    await this.button(action, this.dialog).click();
  }

  async openTab(name: string) {
    await this.page.getByRole("tab", { name }).click();
  }

  /** Once the view has caught up. */
  async middleOf(element: Locator): Promise<Point> {
    await element.waitFor();
    await this.drawn();
    const { x, y, width, height } = must(await element.boundingBox());
    return { x: x + width / 2, y: y + height / 2 };
  }

  async drawn() {
    for (let frame = 0; frame < 2; frame++)
      await this.page.evaluate("new Promise(requestAnimationFrame)");
  }

  /** Takes hold of a handle, and gives a way to move it by so many pixels from there. */
  async grab(handle: string) {
    const from = await this.middleOf(this.button(`${handle} handle`));
    await this.page.mouse.move(from.x, from.y);
    await this.page.mouse.down();
    return (right: number, down: number, steps = 3) =>
      this.page.mouse.move(from.x + right, from.y + down, { steps });
  }

  async drag(handle: string, right: number, down: number) {
    await (
      await this.grab(handle)
    )(right, down);
    await this.page.mouse.up();
    await this.saved();
  }

  async drop(...paths: string[]) {
    const files = paths.map((path) => [basename(path), readFileSync(path, "base64")] as const);
    const dataTransfer = await this.page.evaluateHandle((all) => {
      const data = new DataTransfer();
      for (const [name, text] of all)
        data.items.add(new File([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))], name));
      return data;
    }, files);
    await this.page.dispatchEvent("body", "drop", { dataTransfer });
  }

  /** How many pixels of the view are near this colour. */
  async pixelsOf(rgb: readonly [number, number, number]) {
    await this.drawn();
    const png = (await this.view.screenshot()).toString("base64");
    return this.page.evaluate(
      async ([data, colour]) => {
        const image = await createImageBitmap(
          new Blob([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))]),
        );
        const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
        context?.drawImage(image, 0, 0);
        const bytes = context?.getImageData(0, 0, image.width, image.height).data ?? [];
        let count = 0;
        for (let at = 0; at < bytes.length; at += 4)
          if (colour.every((value, i) => Math.abs((bytes[at + i] ?? 0) - value) < 12)) count++;
        return count;
      },
      [png, rgb] as const,
    );
  }
}

/** A server and browsers for one test, which fails if a page throws or breaks its security policy. */
export class Rig {
  private readonly faults: string[] = [];

  private constructor(
    readonly server: Server,
    private readonly chromium: Browser,
  ) {}

  static async start(test: TestContext, options?: ServerOptions) {
    const rig = new Rig(await Server.start(options), await launchChromium());
    test.after(async () => {
      await rig.chromium.close();
      await rig.server.stop();
      assert.deepEqual(rig.faults, []);
    });
    return rig;
  }

  /** One person's browser: it has its own storage, and its own six connections to a server. */
  async browser(name: string) {
    const context = await this.chromium.newContext({
      viewport: { width: 1200, height: 700 },
      reducedMotion: "reduce",
      ignoreHTTPSErrors: true,
    });
    context.setDefaultTimeout(PATIENCE_MS);
    await context.addInitScript((own) => {
      if (location.protocol.startsWith("http")) localStorage["trackd.name"] ??= own;
    }, name);
    return context;
  }

  async tab(browser: BrowserContext, session = "", url = this.server.url) {
    const page = await browser.newPage();
    page.on("pageerror", (error) => this.faults.push(error.stack ?? error.message));
    page.on("console", (message) => {
      // Tests cut connections on purpose.
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
        this.faults.push(message.text());
    });
    page.on("dialog", (dialog) => void dialog.accept());
    await page.goto(`${url}#/${session}`);
    return new Tab(page);
  }

  async open(name: string, session: string) {
    const tab = await this.tab(await this.browser(name), session);
    await tab.saved();
    return tab;
  }
}
