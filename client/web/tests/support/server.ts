// The real programs, which are looked for on PATH.
import assert from "node:assert/strict";
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { type Api, connect } from "../../src/api/api";
import type { Interface, Path } from "../../src/gen/trackd/v1/model_pb";

export const ADMIN_TOKEN = "an-admin-token-of-32-characters-or-more";
export const PATIENCE_MS = 60_000;

/** Repeats `check` until it no longer throws. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  for (const deadline = Date.now() + PATIENCE_MS; ;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(50);
  }
}

export function must<T>(value: T | undefined | null): T {
  assert.ok(value !== undefined && value !== null, "a value is missing");
  return value;
}

// Without a message, assert.ok parses the compiled source for one, which takes minutes.
export function assertAbove(actual: number, floor: number) {
  assert.ok(actual > floor, `${actual} is not above ${floor}`);
}

export function assertNear(actual: number, expected: number, within: number) {
  assert.ok(
    Math.abs(actual - expected) <= within,
    `${actual} is not within ${within} of ${expected}`,
  );
}

export interface ServerOptions {
  tokens?: boolean;
  tls?: boolean;
  flags?: string[];
}

export class Server {
  readonly folder = mkdtempSync(join(tmpdir(), "trackd-"));
  grpc = "127.0.0.1:0";
  http = "127.0.0.1:0";
  private readonly flags: string[];
  private readonly environment: NodeJS.ProcessEnv = {
    PATH: process.env.PATH,
    TRACKD_AUTHOR: "script",
  };
  private readonly children = new Set<ChildProcess>();
  private process: ChildProcess | undefined;

  private constructor(private readonly options: ServerOptions) {
    this.flags = ["--data", this.path("data"), ...(options.flags ?? [])];
  }

  static async start(options: ServerOptions = {}) {
    const server = new Server(options);
    if (options.tokens) {
      server.flags.push("--admin-token-file", server.put("admin.token", ADMIN_TOKEN));
      server.environment.TRACKD_TOKEN = ADMIN_TOKEN;
    }
    if (options.tls) {
      const request =
        "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test";
      await server.run("openssl", ...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1");
      server.flags.push("--tls-cert", server.path("cert.pem"), "--tls-key", server.path("key.pem"));
      server.environment.TRACKD_CA_FILE = server.path("cert.pem");
    }
    await server.launch();
    return server;
  }

  get url() {
    return `${this.options.tls ? "https" : "http"}://${this.http}/`;
  }

  get api(): Api {
    return connect(this.url, () => ({
      token: this.environment.TRACKD_TOKEN ?? "",
      name: "script",
    }));
  }

  path(name: string) {
    return join(this.folder, name);
  }

  put(name: string, content: string) {
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  /** On the ports that it had before, if it has run. */
  async launch() {
    const child = this.spawn("trackd", "--listen", this.grpc, "--http", this.http, ...this.flags);
    this.process = child;
    let log = "";
    for await (const line of createInterface(must(child.stderr))) {
      log += line;
      if (!line.includes('"listening"')) continue;
      ({ grpc: this.grpc, http: this.http } = JSON.parse(line) as Record<"grpc" | "http", string>);
      this.environment.TRACKD_SERVER = this.grpc;
      break;
    }
    assert.match(log, /"listening"/);
    child.stderr.resume();
  }

  async kill(signal: NodeJS.Signals = "SIGKILL") {
    const child = must(this.process);
    child.kill(signal);
    await once(child, "exit");
  }

  async stop() {
    for (const child of this.children) child.kill("SIGKILL");
    await Promise.all([...this.children].map((child) => once(child, "exit")));
    rmSync(this.folder, { recursive: true });
  }

  /** Runs a program until the server is stopped. */
  spawn(program: string, ...words: string[]) {
    const child = spawn(program, words, {
      env: this.environment,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.children.add(child);
    child.on("exit", () => this.children.delete(child));
    return child;
  }

  async ctl(command: string) {
    return this.run("trackctl", ...command.split(" "));
  }

  /** A round circuit of 10 m width with 10 m between its interfaces, whose ids count from 1. */
  async importRing(session: string, count = 24) {
    const radius = (10 * count) / (2 * Math.PI);
    const rows = Array.from({ length: count }, (_, i) => {
      const angle = (2 * Math.PI * i) / count;
      return `${-radius * Math.cos(angle)},${radius * Math.sin(angle)},5,5`;
    });
    this.put(`${session}.csv`, `x_m,y_m,w_tr_right_m,w_tr_left_m\n${rows.join("\n")}\n`);
    await this.ctl(`import ${session} ${session}.csv --closed`);
  }

  async paths(session: string) {
    const paths: Path[] = [];
    for await (const part of this.api.tracks.getTrack({ session })) {
      for (const path of part.paths) {
        const last = paths.at(-1);
        if (last?.id === path.id) last.interfaces.push(...path.interfaces);
        else paths.push(path);
      }
    }
    return paths;
  }

  async interfaces(session: string): Promise<Interface[]> {
    return (await this.paths(session)).flatMap((path) => path.interfaces);
  }

  async interface(session: string, id: number) {
    const found = await this.api.tracks.getInterface({ session, interfaceId: BigInt(id) });
    return { ...must(found.interface), position: must(found.interface?.position) };
  }

  async revision(session: string) {
    return Number((await this.api.sessions.getSession({ session })).session?.revision);
  }

  private async run(program: string, ...words: string[]) {
    const options = { cwd: this.folder, env: this.environment };
    return (await promisify(execFile)(program, words, options)).stdout;
  }
}
