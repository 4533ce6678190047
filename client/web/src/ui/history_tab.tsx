// Who changed what, with checkpoints and restoring.
import { timestampDate } from "@bufbuild/protobuf/wkt";
import { Bookmark, History, Trash2 } from "lucide";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { allPages } from "../api/api";
import { inWords, sentence } from "../api/errors";
import { pause } from "../api/retry";
import { type Commit, Commit_Kind as Kind } from "../gen/trackd/v1/change_pb";
import type { Checkpoint } from "../gen/trackd/v1/history_service_pb";
import type { Editor } from "../session/editor";
import { complainOfCall, tell } from "../session/notices";
import { moment } from "../session/units";
import { Button, Dialog, Panel, Trouble } from "./controls";
import { DraftField } from "./fields";
import { showDialog } from "./navigation";

const PAGE = 200;
const SETTLE_MS = 200;

const KINDS: Partial<Record<Kind, string>> = {
  [Kind.IMPORT]: "Import",
  [Kind.UNDO]: "Undo",
  [Kind.REDO]: "Redo",
  [Kind.RESTORE]: "Restore",
  [Kind.TRACE]: "Trace",
  [Kind.OPTIMIZE]: "Optimise",
};

/** A drag is many commits, and shows as its last. */
function stepsOf(newestFirst: readonly Commit[]): Commit[] {
  const seen = new Set<string>();
  return newestFirst.filter(({ author, gesture }) => {
    const key = JSON.stringify([author, gesture]);
    return gesture === "" || (!seen.has(key) && seen.add(key));
  });
}

function offerRestore(editor: Editor, what: string, revision: bigint, checkpoint?: string): void {
  const restore = (): void =>
    editor.write({
      action: { kind: "restore", revision: String(revision), checkpoint },
      onMade: () => tell(`Restored ${what}.`),
    });
  showDialog(
    <Dialog title={`Restore ${what}?`} action="Restore" onAction={restore}>
      <p>
        The track, meshes and settings go back to how they were then, for everyone. Nothing is lost:
        the history keeps what came since, and undo takes the restore back.
      </p>
    </Dialog>,
  );
}

function CheckpointDialog({ editor, onMade }: { editor: Editor; onMade: () => void }): VNode {
  const [name, setName] = useState("");
  const [trouble, setTrouble] = useState("");
  const make = async (): Promise<unknown> => {
    await editor.outbox.drained();
    return editor.api.history
      .createCheckpoint({ session: editor.session, name: name.trim() })
      .then(onMade, (error: unknown) => {
        setTrouble(inWords(error));
        return false;
      });
  };
  return (
    <Dialog title="New checkpoint" action="Save" disabled={name.trim() === ""} onAction={make}>
      <p>It names the session as it is now, and keeps that when older history is dropped.</p>
      <DraftField label="Name" value={name} onInput={setName} placeholder="before-chicane" />
      <Trouble text={trouble} />
    </Dialog>
  );
}

function useHistory(
  editor: Editor,
  count: number,
  round: number,
): { commits: Commit[]; checkpoints: Checkpoint[]; trouble: string } {
  const [history, setHistory] = useState({
    commits: [] as Commit[],
    checkpoints: [] as Checkpoint[],
    trouble: "",
  });
  const { api, session } = editor;
  const live = editor.live.value;
  useEffect(() => {
    const stop = new AbortController();
    const options = { signal: stop.signal };
    const load = async (): Promise<void> => {
      try {
        const commits = await allPages(
          (pageToken) => api.history.listCommits({ session, pageSize: PAGE, pageToken }, options),
          (page) => page.commits,
          count,
        );
        const checkpoints = await allPages(
          (pageToken) => api.history.listCheckpoints({ session, pageToken }, options),
          (page) => page.checkpoints,
        );
        setHistory({ commits, checkpoints, trouble: "" });
      } catch (error) {
        if (!stop.signal.aborted) setHistory((before) => ({ ...before, trouble: inWords(error) }));
      }
    };
    const follow = async (): Promise<void> => {
      for (let loaded; !stop.signal.aborted;) {
        const latest = editor.watcher.workspace.peek();
        if (latest !== loaded) await load();
        loaded = latest;
        await pause(SETTLE_MS, stop.signal);
      }
    };
    void follow();
    return () => stop.abort();
  }, [editor, api, session, live, count, round]);
  return history;
}

export function HistoryTab({ editor }: { editor: Editor }): VNode {
  const [count, setCount] = useState(PAGE);
  const [round, setRound] = useState(0);
  const { commits, checkpoints, trouble } = useHistory(editor, count, round);
  const canEdit = editor.canEdit.value;
  const refresh = (): void => setRound((before) => before + 1);
  const remove = (name: string): void =>
    void editor.api.history
      .deleteCheckpoint({ session: editor.session, name })
      .then(refresh, (error: unknown) => complainOfCall(name, "deleted", error));
  const offerRemoval = (name: string): void =>
    showDialog(
      <Dialog
        title={`Delete the checkpoint ${name}?`}
        action="Delete"
        onAction={() => remove(name)}
      >
        <p>Its revision can then be restored only for as long as the history keeps it.</p>
      </Dialog>,
    );
  return (
    <>
      <Panel title="Checkpoints">
        {checkpoints.length === 0 && <p class="hint">None yet.</p>}
        {checkpoints.map(({ name, revision, author }) => (
          <div key={name} class="row">
            <div class="item">
              <span>{name}</span>
              <small>
                {author} · revision {String(revision)}
              </small>
            </div>
            {canEdit && (
              <Button
                label={`Restore ${name}`}
                icon={History}
                bare
                onClick={() => offerRestore(editor, name, revision, name)}
              />
            )}
            {canEdit && (
              <Button
                label={`Delete ${name}`}
                icon={Trash2}
                bare
                onClick={() => offerRemoval(name)}
              />
            )}
          </div>
        ))}
        {canEdit && (
          <div>
            <Button
              label="New checkpoint"
              icon={Bookmark}
              kind="quiet"
              onClick={() => showDialog(<CheckpointDialog editor={editor} onMade={refresh} />)}
            />
          </div>
        )}
      </Panel>
      <Panel title="Changes">
        <Trouble text={trouble} />
        {stepsOf(commits).map(({ revision, author, time, kind, summary }, i) => (
          <div key={revision} class="row">
            <div class="item wrapping">
              <span>
                {KINDS[kind] ? `${KINDS[kind]}: ${summary}` : sentence(summary).replace(/\.$/, "")}
              </span>
              <small>
                {author} · {time && moment(timestampDate(time))} · r{String(revision)}
              </small>
            </div>
            {canEdit && i > 0 && (
              <Button
                label={`Restore revision ${revision}`}
                icon={History}
                bare
                onClick={() => offerRestore(editor, `revision ${revision}`, revision)}
              />
            )}
          </div>
        ))}
        {editor.watcher.workspace.value.revision === 0n && (
          <p class="hint">Nothing has been changed yet.</p>
        )}
        {commits.length >= count && (
          <Button label="Show older" onClick={() => setCount(count + PAGE)} />
        )}
      </Panel>
    </>
  );
}
