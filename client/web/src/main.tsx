import { effect, untracked } from "@preact/signals";
import { render } from "preact";
import { Account } from "./api/account";
import { resumeLeftSessions } from "./session/editor";
import { progress } from "./session/jobs";
import { unsavedCount } from "./session/outbox";
import { App } from "./ui/app";
import { shownSession } from "./ui/navigation";

addEventListener("beforeunload", (event) => {
  if (unsavedCount.peek() > 0 || progress.peek()) event.preventDefault();
});

const account = new Account(new URL(".", location.href).href);
void account.refresh();
const stopWaiting = effect(() => {
  if (!account.caller.value) return;
  stopWaiting();
  untracked(() => resumeLeftSessions(account, shownSession.value));
});
render(<App account={account} />, document.getElementById("app") ?? document.body);
