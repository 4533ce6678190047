// The page of one session.
import { useSignalEffect } from "@preact/signals";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Account } from "../api/account";
import { Role } from "../gen/trackd/v1/admin_service_pb";
import { flyToAll } from "../session/commands";
import { type Editor, openEditor } from "../session/editor";
import { complainOfCall } from "../session/notices";
import { Button } from "./controls";
import { DropZone } from "./import";
import { Inspector } from "./inspector";
import { linkTo } from "./navigation";
import { Sidebar } from "./sidebar";
import { SpeedChart } from "./speed_chart";
import { Stage } from "./stage";
import { TopBar } from "./top_bar";

function Unavailable({
  editor,
  missing,
  why,
}: {
  editor: Editor;
  missing: boolean;
  why: string;
}): VNode {
  const { session, api, watcher, account } = editor;
  const create = (): void => {
    api.sessions.createSession({ session }).then(
      () => watcher.hurry(),
      (error: unknown) => complainOfCall(session, "created", error),
    );
  };
  return (
    <main class="centred">
      <div class="card">
        <h1>{missing ? `There is no session ${session}` : `${session} cannot be opened`}</h1>
        <p>{missing ? "It has been deleted, or has yet to be created." : why}</p>
        <div class="row">
          <a class="button" href={linkTo("")}>
            All sessions
          </a>
          {missing && account.has(Role.EDITOR) && (
            <Button label="Create it" kind="primary" onClick={create} />
          )}
        </div>
      </div>
    </main>
  );
}

function OpenSession({ editor }: { editor: Editor }): VNode {
  useSignalEffect(() => {
    if (editor.loaded.value) flyToAll(editor);
  });
  const link = editor.watcher.link.value;
  if (link.state === "missing" || link.state === "refused")
    return <Unavailable editor={editor} missing={link.state === "missing"} why={link.why} />;
  return (
    <div class="workspace">
      <TopBar editor={editor} />
      <Sidebar editor={editor} />
      <Stage editor={editor} />
      <Inspector editor={editor} />
      <SpeedChart editor={editor} />
      <DropZone account={editor.account} editor={editor} />
    </div>
  );
}

export function Workspace({ account, session }: { account: Account; session: string }): VNode {
  const [editor, setEditor] = useState<Editor>();
  useEffect(() => {
    document.title = `${session} · trackd`;
    const opening = openEditor(account, session);
    void opening.then(setEditor);
    return () => void opening.then((opened) => opened.close());
  }, [account, session]);
  if (editor) return <OpenSession editor={editor} />;
  return (
    <main class="centred">
      <p role="status">Opening {session}, once your last changes to it are saved…</p>
    </main>
  );
}
