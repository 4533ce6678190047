// Files come in by a drop or the file chooser, and a dialog says what will become of them.
import { Upload } from "lucide";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Account } from "../api/account";
import { Role } from "../gen/trackd/v1/admin_service_pb";
import { flyToAll } from "../session/commands";
import type { Editor } from "../session/editor";
import {
  bundleOf,
  candidatesOf,
  chosenFiles,
  droppedFiles,
  type GivenFile,
  sessionNameFor,
} from "../session/files";
import { complain, tell } from "../session/notices";
import { importFiles } from "../session/transfers";
import { Dialog, Icon, Trouble } from "./controls";
import { Choice, DraftField, FRAMES, LINES } from "./fields";
import { linkTo, showDialog } from "./navigation";

/** Without an editor, the import names its own session. */
interface Target {
  account: Account;
  editor?: Editor;
}

const FORMATS = [
  ["mesh", "A mesh to snap to and trace"],
  ["", "A track, in whatever format it is"],
  ["centerline-csv", "A centre line with widths"],
  ["raceline-csv", "A race line"],
  ["vertex-path", "A track along a model's vertices"],
] as const;

function useExists(account: Account, session: string): boolean {
  const [taken, setTaken] = useState("");
  useEffect(() => {
    account.api.sessions.getSession({ session }).then(
      () => setTaken(session),
      () => undefined, // The import will say if it is anything but new.
    );
  }, [account, session]);
  return session !== "" && taken === session;
}

function ImportDialog({
  account,
  editor,
  given,
  first,
}: Target & { given: GivenFile[]; first: GivenFile }): VNode {
  const candidates = candidatesOf(given);
  const [main, setMain] = useState(first);
  const { files, isMesh } = bundleOf(main, given);
  const [chosenFormat, setFormat] = useState<string>();
  const [chosenName, setName] = useState(editor?.session);
  const [frame, setFrame] = useState("");
  const [line, setLine] = useState(editor?.laps.line.peek() ?? 0);
  const format = chosenFormat ?? (isMesh ? "mesh" : "");
  const session = (chosenName ?? sessionNameFor(main)).trim();
  const exists = useExists(account, session);
  const replaces = editor ? editor.layout.value.size > 0 : exists;

  const start = async (): Promise<void> => {
    // A new version of a mesh keeps the layers of the last.
    const layers = editor?.meshes.peek().find(({ name }) => name === files[0].path)?.layers ?? [];
    const expectedEpoch = editor?.watcher.workspace.peek().epoch;
    const what = { session, expectedEpoch, files, format, frame, line, layers };
    const revision = await importFiles(account.api, what, editor?.outbox.drained());
    if (revision === undefined) return;
    if (!editor) {
      location.hash = linkTo(session);
      return;
    }
    await editor.reached(revision);
    flyToAll(editor);
  };
  return (
    <Dialog
      title={`Import ${files[0].path}`}
      action="Import"
      disabled={session === ""}
      onAction={() => void start()}
    >
      {!editor && <DraftField label="Session" value={chosenName ?? session} onInput={setName} />}
      {candidates.length > 1 && (
        <Choice
          label="File"
          value={candidates.indexOf(main)}
          options={candidates.map(({ path }, i) => [i, path] as const)}
          onChange={(i) => setMain(candidates[i] ?? main)}
        />
      )}
      <Choice label="Read as" value={format} options={FORMATS} onChange={setFormat} />
      <Choice label="Axes" value={frame} options={FRAMES} onChange={setFrame} />
      {format === "raceline-csv" && (
        <Choice label="As line" value={line} options={LINES} onChange={setLine} />
      )}
      {files.length > 1 && (
        <p class="hint">
          With{" "}
          {files
            .slice(1)
            .map(({ path }) => path)
            .join(", ")}
          .
        </p>
      )}
      {!editor && exists && (
        <Trouble text={`The session ${session} exists, and this goes into it.`} />
      )}
      {replaces && format !== "mesh" && (
        <p class="hint">
          A track replaces the one that is there; a race line or a pit lane is added to it. Undo
          takes it back.
        </p>
      )}
    </Dialog>
  );
}

function offer(target: Target, given: GivenFile[]): void {
  const [first] = candidatesOf(given);
  if (!target.account.has(Role.EDITOR)) tell("Your token lets you look, but not import.");
  else if (first) showDialog(<ImportDialog {...target} given={given} first={first} />);
  else tell("There was no file in that.");
}

export function chooseFiles(target: Target): void {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.addEventListener("change", () => offer(target, chosenFiles(input.files)));
  input.click();
}

/** Makes the whole page take drops. */
export function DropZone({ account, editor }: Target): VNode | null {
  const [depth, setDepth] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    const on = (
      type: `drag${"enter" | "leave" | "over"}` | "drop",
      handle: (data: DataTransfer) => void,
    ): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: stop.signal });
    };
    on("dragenter", () => setDepth((before) => before + 1));
    on("dragleave", () => setDepth((before) => Math.max(before - 1, 0)));
    on("dragover", (data) => (data.dropEffect = "copy"));
    on("drop", (data) => {
      setDepth(0);
      droppedFiles(data).then(
        (given) => offer({ account, editor }, given),
        (error: unknown) => complain("That could not be read.", error),
      );
    });
    return () => stop.abort();
  }, [account, editor]);
  if (depth === 0) return null;
  return (
    <div class="drop-zone">
      <Icon of={Upload} />
      <h2>{editor ? `Drop to import into ${editor.session}` : "Drop to import"}</h2>
    </div>
  );
}
