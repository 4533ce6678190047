// Tells the others where this window is. Its calls are also the connection's heartbeat.
import { effect } from "@preact/signals";
import { randomId } from "../api/api";
import { isPassing } from "../api/errors";
import { pause } from "../api/retry";
import { wirePoint } from "../track/section";
import type { Editor } from "./editor";

const RENEW_MS = 4000;
const PACE_MS = 80;
const TIMEOUT_MS = 8000;

export const windowId = randomId();

export async function stayPresent(editor: Editor, closed: AbortSignal): Promise<void> {
  const { api, session, watcher } = editor;
  let changed = new AbortController();
  const describe = () => {
    const [selection, cursor] = [editor.selection.value, editor.cursor.value];
    return {
      id: windowId,
      currentInterfaceId: selection?.currentId,
      selectionFirstId: selection?.firstId,
      selectionLastId: selection?.lastId,
      cursor: cursor && wirePoint(cursor),
    };
  };
  const stop = effect(() => {
    describe();
    if (editor.live.value) changed.abort();
  });
  const leave = (): void => {
    // If this fails, the presence runs out by itself.
    api.farewells
      .updatePresence({ session, presence: { id: windowId }, leave: true })
      .catch(() => undefined);
  };
  addEventListener("pagehide", leave, { signal: closed });
  closed.addEventListener("abort", () => changed.abort());

  while (!closed.aborted) {
    changed = new AbortController();
    if (editor.live.peek()) {
      await api.watches
        .updatePresence({ session, presence: describe() }, { timeoutMs: TIMEOUT_MS })
        .catch((error: unknown) => {
          if (isPassing(error)) watcher.suspect();
        });
    }
    await pause(PACE_MS, closed);
    await pause(RENEW_MS, changed.signal);
  }
  stop();
  leave();
}
