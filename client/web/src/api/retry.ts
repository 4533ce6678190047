import { isPassing } from "./errors";

/** Ends early, and without an error, if `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", end);
  });
}

/** Jittered, so that a restarted server's editors do not all come back at once. */
export function backOffMs(failures: number): number {
  return Math.min(2000, 100 * 2 ** failures) * (0.5 + Math.random() / 2);
}

/** Tries until it works, is refused or is aborted. A write must keep one request id throughout. */
export async function patiently<T>(
  signal: AbortSignal,
  attempt: () => Promise<T>,
  onRetry?: () => void,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    signal.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      if (signal.aborted || !isPassing(error)) throw error;
      onRetry?.();
    }
    await pause(backOffMs(failures), signal);
  }
}
