// The session's live cars, trains and obstacles. They are in no commit, so they are polled.
import { signal } from "@preact/signals";
import { allPages, type Api } from "../api/api";
import { pause } from "../api/retry";
import { Hindrance } from "../gen/trackd/v1/body_pb";
import type { ListBodiesResponse_Entry } from "../gen/trackd/v1/traffic_service_pb";

export type LiveBody = ListBodiesResponse_Entry;

export function isVehicle({ hindrance }: LiveBody): boolean {
  return hindrance !== Hindrance.UNSPECIFIED;
}

export const MOST_BODIES = 2000;
const BUSY_MS = 60;
const IDLE_MS = 700;

export class Bodies {
  readonly all = signal<readonly LiveBody[]>([]);

  constructor(
    private readonly api: Api,
    private readonly session: string,
  ) {}

  async run(isLive: () => boolean, closed: AbortSignal): Promise<void> {
    while (!closed.aborted) {
      const started = performance.now();
      const found = isLive() && !document.hidden ? await this.list(closed) : [];
      if (found.length > 0 || this.all.peek().length > 0) this.all.value = found;
      // A slow server or network is asked less often.
      const restMs = Math.max(found.length > 0 ? BUSY_MS : IDLE_MS, performance.now() - started);
      await pause(restMs, closed);
    }
  }

  private async list(signal: AbortSignal): Promise<LiveBody[]> {
    const { api, session } = this;
    try {
      return await allPages(
        (pageToken) =>
          api.traffic.listBodies(
            { session, pageSize: 1000, pageToken },
            { signal, timeoutMs: 10_000 },
          ),
        (page) => page.entries,
        MOST_BODIES,
      );
    } catch {
      return []; // The watch reports what is wrong with the connection.
    }
  }
}
