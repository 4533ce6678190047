import { render } from "preact";
import { Account } from "./api/account";
import { progress } from "./session/jobs";
import { unsavedCount } from "./session/outbox";
import { App } from "./ui/app";

addEventListener("beforeunload", (event) => {
  if (unsavedCount.peek() > 0 || progress.peek()) event.preventDefault();
});

const account = new Account(new URL(".", location.href).href);
void account.refresh();
render(<App account={account} />, document.getElementById("app") ?? document.body);
