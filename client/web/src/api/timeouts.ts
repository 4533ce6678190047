// How long a call waits for a server that says nothing. It is silence that counts, and not the whole
// time, so a long job that reports its progress goes on.
import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";

export const DEFAULT_TIMEOUT_MS = 30_000;

// These may work for long without a word.
const SLOW_FACTOR = 20;
const SLOW = new Set([
  "ImportTrack",
  "AddMesh",
  "Restore",
  "GetTrack",
  "ExportTrack",
  "ValidateTrack",
  "GetTriangles",
]);

const LONGEST_TIMER_MS = 2 ** 31 - 1; // A longer one would fire at once.

/** From `?timeout=SECONDS` in the page's address, where 0 means no limit. */
export function timeoutMsIn(search: string): number {
  const seconds = parseFloat(new URLSearchParams(search).get("timeout") ?? "");
  if (seconds === 0) return Infinity;
  return seconds > 0 ? 1000 * seconds : DEFAULT_TIMEOUT_MS;
}

/** Ends a call with DeadlineExceeded, unless it has a `timeoutMs` of its own. */
export function limitSilence(timeoutMs: number): Interceptor {
  return (next) => async (request) => {
    if (request.header.has("grpc-timeout")) return next(request);
    const { name } = request.method;
    const limitMs = Math.min(timeoutMs * (SLOW.has(name) ? SLOW_FACTOR : 1), LONGEST_TIMER_MS);
    const stop = new AbortController();
    if (request.signal.aborted) stop.abort(request.signal.reason);
    request.signal.addEventListener("abort", () => stop.abort(request.signal.reason));

    async function inTime<T>(answer: Promise<T>): Promise<T> {
      let timer: ReturnType<typeof setTimeout> | undefined;
      const late = new Promise<never>((_, reject) => {
        timer = setTimeout(() => {
          const error = new ConnectError("the server has not answered", Code.DeadlineExceeded);
          reject(error);
          stop.abort(error);
        }, limitMs);
      });
      try {
        return await Promise.race([answer, late]);
      } finally {
        clearTimeout(timer);
      }
    }

    async function* eachInTime<T>(messages: AsyncIterable<T>): AsyncIterable<T> {
      const iterator = messages[Symbol.asyncIterator]();
      for (let first = true; ; first = false) {
        // A watch is quiet until someone edits. The calls for presence find out if it is dead.
        const step = await (first || name !== "Watch" ? inTime(iterator.next()) : iterator.next());
        if (step.done) return;
        yield step.value;
      }
    }

    const response = await inTime(next({ ...request, signal: stop.signal }));
    return response.stream ? { ...response, message: eachInTime(response.message) } : response;
  };
}
