// The generated clients, over gRPC-Web.
import { type Client, createClient, type Interceptor } from "@connectrpc/connect";
import { createAsyncIterable } from "@connectrpc/connect/protocol";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import { DriveService } from "../gen/trackd/v1/drive_service_pb";
import { HistoryService } from "../gen/trackd/v1/history_service_pb";
import { MeshService } from "../gen/trackd/v1/mesh_service_pb";
import { PlanService } from "../gen/trackd/v1/plan_service_pb";
import { SessionService } from "../gen/trackd/v1/session_service_pb";
import { TrackService } from "../gen/trackd/v1/track_service_pb";
import { TrafficService } from "../gen/trackd/v1/traffic_service_pb";
import { UploadService } from "../gen/trackd/v1/upload_service_pb";
import { WatchService } from "../gen/trackd/v1/watch_service_pb";
import { DEFAULT_TIMEOUT_MS, limitSilence } from "./timeouts";

export interface Credentials {
  readonly token: string; // Empty for none.
  readonly name: string; // Counts only on a server without tokens.
}

export interface Api {
  readonly sessions: Client<typeof SessionService>;
  readonly tracks: Client<typeof TrackService>;
  readonly meshes: Client<typeof MeshService>;
  readonly plans: Client<typeof PlanService>;
  readonly uploads: Client<typeof UploadService>;
  readonly drive: Client<typeof DriveService>;
  readonly traffic: Client<typeof TrafficService>;
  readonly history: Client<typeof HistoryService>;
  readonly watches: Client<typeof WatchService>;
  readonly farewells: Client<typeof WatchService>; // Its calls outlast the page.
}

/** A proxy routes by this header, so that those in one session meet on one replica. */
const nameSession: Interceptor = (next) => async (request) => {
  const note = (message: object) => {
    if ("session" in message && typeof message.session === "string")
      request.header.set("trackd-session", encodeURIComponent(message.session));
  };
  if (!request.stream) {
    note(request.message);
    return next(request);
  }
  // gRPC-Web has one request to a call, so this ends at once.
  const messages = [];
  for await (const message of request.message) messages.push(message);
  messages.forEach(note);
  return next({ ...request, message: createAsyncIterable(messages) });
};

export function connect(
  baseUrl: string,
  credentials: () => Credentials,
  timeoutMs = DEFAULT_TIMEOUT_MS,
): Api {
  const identify: Interceptor = (next) => (request) => {
    const { token, name } = credentials();
    if (token !== "") request.header.set("authorization", `Bearer ${token}`);
    if (name !== "") request.header.set("trackd-author", encodeURIComponent(name));
    return next(request);
  };
  const options = { baseUrl, interceptors: [identify, nameSession, limitSilence(timeoutMs)] };
  const transport = createGrpcWebTransport(options);
  const lasting = createGrpcWebTransport({
    ...options,
    fetch: (input, init) => fetch(input, { ...init, keepalive: true }),
  });
  return {
    sessions: createClient(SessionService, transport),
    tracks: createClient(TrackService, transport),
    meshes: createClient(MeshService, transport),
    plans: createClient(PlanService, transport),
    uploads: createClient(UploadService, transport),
    drive: createClient(DriveService, transport),
    traffic: createClient(TrafficService, transport),
    history: createClient(HistoryService, transport),
    watches: createClient(WatchService, transport),
    farewells: createClient(WatchService, lasting),
  };
}

/** Every page of a list, up to `most` items. */
export async function allPages<Page extends { nextPageToken: string }, Item>(
  fetchPage: (pageToken: string) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
  most = Infinity,
): Promise<Item[]> {
  const items: Item[] = [];
  let token = "";
  do {
    const page = await fetchPage(token);
    items.push(...itemsOf(page));
    token = page.nextPageToken;
  } while (token !== "" && items.length < most);
  return items;
}

/** For requests, gestures and windows. Pages on plain HTTP have no `crypto.randomUUID`. */
export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
