// Signing in and out, and one's name on a server without tokens.
import { UserRound } from "lucide";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Account } from "../api/account";
import { inWords, needsToken } from "../api/errors";
import { Role } from "../gen/trackd/v1/admin_service_pb";
import { unsavedCount } from "../session/outbox";
import { Button, Dialog, Trouble } from "./controls";
import { DraftField } from "./fields";
import { showDialog } from "./navigation";

export function SignIn(props: { account: Account; trouble?: string }): VNode {
  const [token, setToken] = useState("");
  const [trouble, setTrouble] = useState(props.trouble);
  const submit = (event: Event): void => {
    event.preventDefault();
    props.account.signIn(token.trim()).catch((error: unknown) => {
      setTrouble(needsToken(error) ? "This server does not know that token." : inWords(error));
    });
  };
  return (
    <main class="centred">
      <form class="card" onSubmit={submit}>
        <img src="icon.svg" alt="" width={44} height={44} />
        <h1>Sign in to trackd</h1>
        <p>
          This server needs a token. Its admin makes one with{" "}
          <code>trackctl token create NAME --role editor</code>
        </p>
        <DraftField label="Token" secret value={token} onInput={setToken} />
        <Trouble text={trouble} />
        <button type="submit" class="button primary" disabled={token.trim() === ""}>
          Sign in
        </button>
      </form>
    </main>
  );
}

const MAY: Partial<Record<Role, string>> = {
  [Role.VIEWER]: "look, but not edit",
  [Role.BOT]: "look, and stop and start vehicles, but not edit",
  [Role.EDITOR]: "edit",
  [Role.ADMIN]: "edit and delete sessions",
};

function AccountDialog({ account }: { account: Account }): VNode {
  const caller = account.caller.value;
  const [name, setName] = useState(caller?.name ?? "");
  const [trouble, setTrouble] = useState("");
  // A retry is known by its author, so it must go out under the name that it first had.
  const busy = unsavedCount.value > 0;
  const wait = <Trouble text={busy ? "Wait until your changes are saved." : trouble} />;
  if (caller?.hasToken) {
    return (
      <Dialog
        title="Your token"
        action="Sign out"
        disabled={busy}
        onAction={() => account.signOut()}
      >
        <p>
          You are {caller.name}, and may {MAY[caller.role]}
          {caller.sessions.length > 0 && `, in ${caller.sessions.join(", ")}`}. This browser keeps
          the token until you sign out.
        </p>
        {wait}
      </Dialog>
    );
  }
  const rename = (): Promise<unknown> =>
    account.rename(name.trim()).catch((error: unknown) => {
      setTrouble(inWords(error));
      return false;
    });
  return (
    <Dialog title="Your name" action="Save" disabled={busy || name.trim() === ""} onAction={rename}>
      <p>
        Others see it by your cursor and in the history. Undo takes back what was done under it.
      </p>
      <DraftField label="Name" value={name} onInput={setName} />
      {wait}
    </Dialog>
  );
}

export function AccountButton({ account }: { account: Account }): VNode {
  const caller = account.caller.value;
  return (
    <Button
      label={caller?.name ?? ""}
      hint={caller?.hasToken ? "Your token" : "Change your name"}
      icon={UserRound}
      kind="quiet"
      onClick={() => showDialog(<AccountDialog account={account} />)}
    />
  );
}
