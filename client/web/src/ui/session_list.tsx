import { timestampDate } from "@bufbuild/protobuf/wkt";
import { Copy, Plus, Trash2, Upload } from "lucide";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Account } from "../api/account";
import { allPages } from "../api/api";
import { inWords } from "../api/errors";
import { pause } from "../api/retry";
import { Role } from "../gen/trackd/v1/admin_service_pb";
import type { Session } from "../gen/trackd/v1/session_service_pb";
import { complainOfCall } from "../session/notices";
import { moment } from "../session/units";
import { AccountButton } from "./account";
import { Button, Dialog, Icon, Trouble } from "./controls";
import { DraftField } from "./fields";
import { chooseFiles, DropZone } from "./import";
import { linkTo, showDialog } from "./navigation";

const REFRESH_MS = 3000;
const MOST_ROWS = 200;

function NameDialog(props: {
  title: string;
  action: string;
  make: (name: string) => Promise<unknown>;
}): VNode {
  const [name, setName] = useState("");
  const [trouble, setTrouble] = useState("");
  const make = (): Promise<unknown> =>
    props.make(name.trim()).then(
      () => (location.hash = linkTo(name.trim())),
      (error: unknown) => {
        setTrouble(inWords(error));
        return false;
      },
    );
  return (
    <Dialog title={props.title} action={props.action} disabled={name.trim() === ""} onAction={make}>
      <DraftField
        label="Name"
        value={name}
        onInput={setName}
        placeholder="Letters, digits, - _ and ."
      />
      <Trouble text={trouble} />
    </Dialog>
  );
}

function Row({
  account,
  session,
  onChange,
}: {
  account: Account;
  session: Session;
  onChange: () => void;
}): VNode {
  const { name, revision, updateTime } = session;
  const { sessions } = account.api;
  const copy = (newSession: string) => sessions.copySession({ session: name, newSession });
  const remove = () =>
    sessions
      .deleteSession({ session: name })
      .then(onChange, (error: unknown) => complainOfCall(name, "deleted", error));
  const confirmation = (
    <Dialog title={`Delete ${name}?`} action="Delete for good" onAction={remove}>
      <p>Its track, meshes and history go, for everyone. This cannot be undone.</p>
    </Dialog>
  );
  return (
    <li>
      <a href={linkTo(name)}>
        <strong>{name}</strong>
        <small>
          Revision {String(revision)}
          {updateTime && ` · changed ${moment(timestampDate(updateTime))}`}
        </small>
      </a>
      {account.has(Role.EDITOR) && (
        <Button
          label={`Copy ${name}`}
          icon={Copy}
          bare
          onClick={() =>
            showDialog(<NameDialog title={`Copy ${name}`} action="Copy" make={copy} />)
          }
        />
      )}
      {account.has(Role.ADMIN) && (
        <Button
          label={`Delete ${name}`}
          icon={Trash2}
          bare
          onClick={() => showDialog(confirmation)}
        />
      )}
    </li>
  );
}

function useSessions(account: Account): {
  sessions?: Session[];
  trouble: string;
  refresh: () => void;
} {
  const [sessions, setSessions] = useState<Session[]>();
  const [trouble, setTrouble] = useState("");
  const [round, setRound] = useState(0);
  useEffect(() => {
    const stop = new AbortController();
    const { signal } = stop;
    const poll = async (): Promise<void> => {
      do {
        await allPages(
          (pageToken) =>
            account.api.sessions.listSessions({ pageSize: 1000, pageToken }, { signal }),
          (page) => page.sessions,
        ).then(
          (all) => {
            setSessions(all);
            setTrouble("");
          },
          (error: unknown) => {
            account.heed(error);
            if (!signal.aborted) setTrouble(inWords(error));
          },
        );
        await pause(REFRESH_MS, signal);
      } while (!signal.aborted);
    };
    void poll();
    return () => stop.abort();
  }, [account, round]);
  return { sessions, trouble, refresh: () => setRound(round + 1) };
}

export function SessionList({ account }: { account: Account }): VNode {
  const { sessions, trouble, refresh } = useSessions(account);
  const [filter, setFilter] = useState("");
  useEffect(() => {
    document.title = "trackd";
  }, []);
  const canEdit = account.has(Role.EDITOR);
  const found =
    sessions?.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase())) ?? [];
  const create = (session: string) => account.api.sessions.createSession({ session });
  return (
    <div class="home">
      <header class="bar">
        <img src="icon.svg" alt="" width={26} height={26} />
        <strong class="grow">trackd</strong>
        <AccountButton account={account} />
      </header>
      <main>
        <div class="row">
          <h1 class="grow">Sessions</h1>
          {canEdit && (
            <>
              <Button
                label="Import a file"
                icon={Upload}
                onClick={() => chooseFiles({ account })}
              />
              <Button
                label="New session"
                icon={Plus}
                kind="primary"
                onClick={() =>
                  showDialog(<NameDialog title="New session" action="Create" make={create} />)
                }
              />
            </>
          )}
        </div>
        <Trouble text={trouble} />
        {(filter !== "" || (sessions?.length ?? 0) > 8) && (
          <DraftField label="Find" value={filter} onInput={setFilter} />
        )}
        <ul class="sessions">
          {found.slice(0, MOST_ROWS).map((session) => (
            <Row key={session.name} account={account} session={session} onChange={refresh} />
          ))}
        </ul>
        {found.length > MOST_ROWS && (
          <p class="hint">There are {found.length - MOST_ROWS} more. Type a name to find one.</p>
        )}
        {sessions && (canEdit || sessions.length === 0) && (
          <div class="drop-hint">
            <Icon of={Upload} />
            {sessions.length === 0 && <h2>No sessions yet</h2>}
            {canEdit ? (
              <>
                <p>Drop a mesh or a track file anywhere on this page to start one from it.</p>
                <small>
                  glTF, OBJ, FBX and other models · CSV · JSON · SuperTuxKart · Assetto Corsa ·
                  Tiled
                </small>
              </>
            ) : (
              <p>There are none that your token may see.</p>
            )}
          </div>
        )}
      </main>
      <DropZone account={account} />
    </div>
  );
}
