import { Download, Keyboard, ListChecks, Redo2, Route, Undo2, Upload, Zap } from "lucide";
import type { VNode } from "preact";
import { flyTo, takeBack } from "../session/commands";
import type { Editor } from "../session/editor";
import { progress } from "../session/jobs";
import { counted } from "../session/notices";
import { validate } from "../session/planning";
import { vectorOf } from "../track/section";
import { colourOf, css } from "../view/palette";
import { AccountButton } from "./account";
import { Button } from "./controls";
import { ExportDialog } from "./export_dialog";
import { chooseFiles } from "./import";
import { linkTo, showDialog } from "./navigation";
import { OptimiseDialog } from "./optimise_dialog";
import { ShortcutsDialog } from "./shortcuts";
import { TraceDialog } from "./trace_dialog";

const MOST_FACES = 5;

function Connection({ editor }: { editor: Editor }): VNode {
  const { state } = editor.watcher.link.value;
  const waiting = editor.outbox.waiting.value;
  let text = editor.canEdit.value ? "Saved" : "View only";
  if (state === "connecting") text = "Connecting…";
  else if (state !== "live")
    text = waiting > 0 ? `Offline, ${counted(waiting, "change")} waiting` : "Offline";
  else if (waiting > 0) text = "Saving…";
  return (
    <span class={`connection ${state}`} role="status" aria-label="Connection">
      {text}
    </span>
  );
}

function People({ editor }: { editor: Editor }): VNode {
  const others = editor.live.value ? editor.others.value : [];
  const people = [...new Map(others.map((one) => [one.name, one])).values()];
  const rest = people.slice(MOST_FACES).map(({ name }) => name);
  return (
    <div class="people" role="group" aria-label="Others here">
      {people.slice(0, MOST_FACES).map(({ name, colour, cursor, currentInterfaceId }) => (
        <button
          key={name}
          type="button"
          title={`Go to ${name}`}
          aria-label={name}
          style={{ background: css(colourOf(colour)) }}
          onClick={() => {
            const at = editor.layout.peek().find(currentInterfaceId)?.section.position ?? cursor;
            if (at) flyTo(editor, vectorOf(at));
          }}
        >
          {name.split(/\s+/, 2).map((word) => /^./u.exec(word)?.[0].toUpperCase())}
        </button>
      ))}
      {rest.length > 0 && <small title={rest.join(", ")}>+{rest.length}</small>}
    </div>
  );
}

function Jobs({ editor }: { editor: Editor }): VNode {
  const busy = progress.value !== undefined;
  const locked = busy || !editor.canEdit.value;
  const hasMesh = editor.meshes.value.length > 0;
  const { size } = editor.layout.value;
  return (
    <div class="row">
      <Button
        label="Trace"
        icon={Route}
        hint={hasMesh ? "Lay the track along the road of the mesh" : "Import a mesh to trace"}
        disabled={locked || !hasMesh}
        onClick={() => showDialog(<TraceDialog editor={editor} />)}
      />
      <Button
        label="Optimise"
        icon={Zap}
        hint="Find the fastest line"
        disabled={locked || size < 3}
        onClick={() => showDialog(<OptimiseDialog editor={editor} />)}
      />
      <Button
        label="Validate"
        icon={ListChecks}
        hint="Look for faults in the track"
        disabled={busy || size === 0}
        onClick={() => void validate(editor)}
      />
    </div>
  );
}

export function TopBar({ editor }: { editor: Editor }): VNode {
  const locked = !editor.canEdit.value;
  return (
    <header class="bar">
      <a href={linkTo("")} class="crumb">
        <img src="icon.svg" alt="" width={26} height={26} />
        Sessions
      </a>
      <h1>{editor.session}</h1>
      <Connection editor={editor} />
      <span class="grow" />
      <Button
        label="Undo"
        keys="Ctrl+Z"
        icon={Undo2}
        bare
        disabled={locked}
        onClick={() => takeBack(editor, "undo")}
      />
      <Button
        label="Redo"
        keys="Ctrl+Shift+Z"
        icon={Redo2}
        bare
        disabled={locked}
        onClick={() => takeBack(editor, "redo")}
      />
      <hr />
      <Jobs editor={editor} />
      <hr />
      <Button
        label="Import"
        icon={Upload}
        kind="quiet"
        disabled={locked}
        onClick={() => chooseFiles({ account: editor.account, editor })}
      />
      <Button
        label="Export"
        icon={Download}
        kind="quiet"
        onClick={() => showDialog(<ExportDialog editor={editor} />)}
      />
      <span class="grow" />
      <People editor={editor} />
      <AccountButton account={editor.account} />
      <Button
        label="Shortcuts"
        keys="?"
        icon={Keyboard}
        bare
        onClick={() => showDialog(<ShortcutsDialog />)}
      />
    </header>
  );
}
