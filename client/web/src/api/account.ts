// Who is at this browser, and what the server lets them do.
import { computed, signal } from "@preact/signals";
import { Role } from "../gen/trackd/v1/admin_service_pb";
import type { GetCallerResponse } from "../gen/trackd/v1/session_service_pb";
import { type Api, connect, type Credentials } from "./api";
import { inWords, needsToken } from "./errors";
import { patiently } from "./retry";
import { timeoutMsIn } from "./timeouts";

export type Standing =
  | { readonly kind: "asking"; readonly trouble?: string }
  | { readonly kind: "needs-token"; readonly trouble?: string }
  | { readonly kind: "known"; readonly caller: GetCallerResponse };

const TOKEN_KEY = "trackd.token";
const NAME_KEY = "trackd.name";

export class Account {
  readonly api: Api;
  readonly standing = signal<Standing>({ kind: "asking" });
  readonly caller = computed(() =>
    this.standing.value.kind === "known" ? this.standing.value.caller : undefined,
  );
  private readonly timeoutMs = timeoutMsIn(location.search);
  private credentials: Credentials;
  private asking = new AbortController();

  constructor(private readonly baseUrl: string) {
    // Undo goes by name, so strangers must not share one.
    const name = localStorage.getItem(NAME_KEY) ?? `Guest ${Math.floor(1e4 + Math.random() * 9e4)}`;
    localStorage.setItem(NAME_KEY, name);
    this.credentials = { token: localStorage.getItem(TOKEN_KEY) ?? "", name };
    this.api = connect(baseUrl, () => this.credentials, this.timeoutMs);
    addEventListener("storage", ({ key }) => {
      if (key !== TOKEN_KEY) return;
      this.credentials = { ...this.credentials, token: localStorage.getItem(TOKEN_KEY) ?? "" };
      void this.refresh();
    });
  }

  has(role: Role): boolean {
    return (this.caller.value?.role ?? Role.UNSPECIFIED) >= role;
  }

  async refresh(): Promise<void> {
    this.asking.abort();
    const { signal } = (this.asking = new AbortController());
    try {
      const caller = await patiently(
        signal,
        () => this.api.sessions.getCaller({}, { signal }),
        () => {
          if (this.caller.value) return;
          this.standing.value = { kind: "asking", trouble: "The server cannot be reached." };
        },
      );
      this.standing.value = { kind: "known", caller };
    } catch (error) {
      if (signal.aborted) return;
      const trouble = this.credentials.token === "" ? undefined : "Your token is no longer valid.";
      this.standing.value = needsToken(error)
        ? { kind: "needs-token", trouble }
        : { kind: "asking", trouble: inWords(error) };
    }
  }

  /** Asks for a token if that is what `error` lacks. */
  heed(error: unknown): void {
    if (needsToken(error) && this.caller.value) void this.refresh();
  }

  /** Each of these throws, and changes nothing, if the server refuses. */
  async signIn(token: string): Promise<void> {
    if (!/^[!-~]+$/.test(token)) throw new Error("A token has no spaces and no accents");
    await this.become({ ...this.credentials, token });
    localStorage.setItem(TOKEN_KEY, token);
  }

  async rename(name: string): Promise<void> {
    await this.become({ ...this.credentials, name });
    localStorage.setItem(NAME_KEY, name);
  }

  signOut(): void {
    localStorage.removeItem(TOKEN_KEY);
    this.credentials = { ...this.credentials, token: "" };
    this.standing.value = { kind: "needs-token" };
  }

  private async become(credentials: Credentials): Promise<void> {
    const caller = await connect(
      this.baseUrl,
      () => credentials,
      this.timeoutMs,
    ).sessions.getCaller({});
    this.credentials = credentials;
    this.standing.value = { kind: "known", caller };
  }
}
