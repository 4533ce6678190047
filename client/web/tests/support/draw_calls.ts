import type { BrowserContext } from "playwright-core";
import type { Tab } from "./browser";

/** Counts what pages ask of WebGL itself, from each clearing of the screen. */
export async function countDrawCalls(browser: BrowserContext) {
  await browser.addInitScript(`
    for (const name of Object.keys(WebGL2RenderingContext.prototype)) {
      if (!/^(clear|draw(Arrays|Elements|RangeElements).*)$/.test(name)) continue;
      const real = WebGL2RenderingContext.prototype[name];
      WebGL2RenderingContext.prototype[name] = function (...words) {
        window.drawCalls = name === "clear" ? 0 : window.drawCalls + 1;
        return real.apply(this, words);
      };
    }`);
}

export async function drawCallsOf(tab: Tab) {
  await tab.drawn();
  return Number(await tab.page.evaluate("window.drawCalls"));
}
