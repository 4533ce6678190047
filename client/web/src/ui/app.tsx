import type { VNode } from "preact";
import type { Account } from "../api/account";
import { SignIn } from "./account";
import { Messages } from "./messages";
import { shownDialog, shownSession } from "./navigation";
import { SessionList } from "./session_list";
import { Workspace } from "./workspace";

function Page({ account }: { account: Account }): VNode {
  const [standing, session] = [account.standing.value, shownSession.value];
  if (standing.kind === "needs-token")
    return <SignIn account={account} trouble={standing.trouble} />;
  if (standing.kind === "asking") {
    return (
      <main class="centred">
        <p role="status">{standing.trouble ?? "Connecting…"}</p>
      </main>
    );
  }
  if (session === "") return <SessionList account={account} />;
  return <Workspace key={session} account={account} session={session} />;
}

export function App({ account }: { account: Account }): VNode {
  return (
    <>
      <Page account={account} />
      {shownDialog.value}
      <Messages />
    </>
  );
}
