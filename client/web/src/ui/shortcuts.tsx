// The keys, in one table that both handles and lists them.
import type { VNode } from "preact";
import * as commands from "../session/commands";
import type { Editor } from "../session/editor";
import type { Cameras } from "../view/cameras";
import { Dialog } from "./controls";
import { showDialog, shownDialog } from "./navigation";

type Run = (editor: Editor, cameras: Cameras | undefined, key: string) => void;
/** A row without `run` is handled elsewhere, and only listed here. */
type Shortcut = readonly [keys: readonly string[], what: string, run?: Run];

export const ARROWS: Partial<Record<string, readonly [right: number, up: number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

const escape: Run = (editor) => {
  if (editor.tool.peek() === "select") editor.select(undefined);
  editor.tool.value = "select";
};

const throwHere: Run = (editor) => {
  const here = editor.switches.peek().find(({ at }) => at.id === editor.current.peek()?.section.id);
  if (here) commands.throwSwitch(editor, here);
};

const pan: Run = (_, cameras, key) => {
  const [right = 0, up = 0] = ARROWS[key] ?? [];
  cameras?.pan(right / 10, up / 10);
};

const orbit: Run = (_, cameras, key) => {
  const [right = 0, up = 0] = ARROWS[key] ?? [];
  cameras?.orbit(right / 8, -up / 12);
};

const GROUPS: Record<string, readonly Shortcut[]> = {
  Select: [
    [["Click"], "Select an interface"],
    [["Shift+Click"], "Extend the range to it"],
    [["[", ","], "Previous interface", (editor) => commands.step(editor, -1)],
    [["]", "."], "Next interface", (editor) => commands.step(editor, 1)],
    [["{", "<"], "Extend the range backwards", (editor) => commands.step(editor, -1, true)],
    [["}", ">"], "Extend the range forwards", (editor) => commands.step(editor, 1, true)],
    [["Ctrl+A"], "Select the whole path", commands.selectPath],
    [["Escape"], "Leave the tool, or select nothing", escape],
  ],
  Edit: [
    [["V"], "Select tool", (editor) => (editor.tool.value = "select")],
    [
      ["P"],
      "Place tool: click the ground",
      (editor) => (editor.tool.value = editor.canEdit.peek() ? "place" : "select"),
    ],
    [["A"], "Append by the spacing", commands.append],
    [["I"], "Insert after the current one", (editor) => commands.insert(editor, "afterInterface")],
    [["B"], "Branch to the right", (editor) => commands.makeBranch(editor, 1)],
    [["Shift+B"], "Branch to the left", (editor) => commands.makeBranch(editor, -1)],
    [["N"], "Add a node", commands.addNode],
    [["X"], "Throw the switch here", throwHere],
    [["Delete", "Backspace"], "Delete the selection", commands.deleteSelected],
    [["Ctrl+Z"], "Undo your last change", (editor) => commands.takeBack(editor, "undo")],
    [["Ctrl+Shift+Z", "Ctrl+Y"], "Redo", (editor) => commands.takeBack(editor, "redo")],
  ],
  Handles: [
    [
      ["H"],
      "Go to the handles; Tab for the next",
      () => document.querySelector<HTMLElement>(".handle")?.focus(),
    ],
    [["Arrows"], "Nudge a handle; with Shift, further"],
    [["Shift+Drag"], "Widen both sides, or turn by 15°"],
    [["Escape"], "Cancel the drag"],
  ],
  View: [
    [["Drag"], "Orbit, or pan the top view"],
    [["Right drag"], "Pan"],
    [["Arrows"], "Pan", pan],
    [["Shift+Arrows"], "Orbit", orbit],
    [["+", "="], "Zoom in, as the wheel does", (_, cameras) => cameras?.zoom(1.3)],
    [["-"], "Zoom out", (_, cameras) => cameras?.zoom(1 / 1.3)],
    [
      ["T"],
      "Top or orbit camera",
      (_, cameras) => cameras?.setMode(cameras.mode.peek() === "top" ? "orbit" : "top"),
    ],
    [["F"], "Fly to the selection", commands.flyToSelection],
    [["Home", "0"], "Show everything", commands.flyToAll],
    [["?"], "This list", () => showDialog(<ShortcutsDialog />)],
  ],
};

function nameOf({ key, code, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  // On a keyboard without Latin letters, a letter's place stands for it.
  const letter = /^[a-z]$/i.test(key)
    ? key
    : /^\p{L}$/u.test(key)
      ? /^Key(.)$/.exec(code)?.[1]
      : undefined;
  const name = key in ARROWS ? "Arrows" : (letter?.toUpperCase() ?? key);
  const shift = shiftKey && (letter !== undefined || key in ARROWS);
  return `${ctrlKey || metaKey ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${name}`;
}

export function handleKey(
  event: KeyboardEvent,
  editor: Editor,
  cameras: Cameras | undefined,
): void {
  const target = event.target instanceof HTMLElement ? event.target : document.body;
  if (
    event.defaultPrevented ||
    shownDialog.peek() ||
    (event.altKey && /^(Arrow|[a-z]$)/i.test(event.key))
  )
    return;
  const name = nameOf(event);
  // What is being typed keeps its own keys, and so does a list that the arrows scroll.
  const typing = target.matches("input:not([type=checkbox], [type=color]), select");
  if (typing && !(/^Ctrl\+(Shift\+)?[ZY]$/.test(name) && !target.matches("[data-draft]"))) return;
  if (/Arrows|Home/.test(name) && target.closest("aside")) return;
  const run = Object.values(GROUPS)
    .flat()
    .find(([keys, , action]) => action && keys.includes(name))?.[2];
  if (!run) return;
  event.preventDefault();
  run(editor, cameras, event.key);
}

export function ShortcutsDialog(): VNode {
  return (
    <Dialog title="Shortcuts" wide>
      <div class="shortcuts">
        {Object.entries(GROUPS).map(([title, shortcuts]) => (
          <section key={title}>
            <h3>{title}</h3>
            {shortcuts.map(([keys, what]) => (
              <div key={what} class="row">
                <span class="grow">{what}</span>
                {keys.map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </div>
            ))}
          </section>
        ))}
      </div>
      <p class="hint">
        On a Mac, ⌘ works as Ctrl. The editor is built on{" "}
        <a href="licenses.txt" target="_blank">
          open-source software
        </a>
        .
      </p>
    </Dialog>
  );
}
