// Short messages for the person at the screen.
import { signal } from "@preact/signals";
import { inWords, isPassing } from "../api/errors";

export interface Notice {
  readonly kind: "info" | "error";
  readonly text: string;
  readonly details: readonly string[];
}

const MOST_SHOWN = 4;

export const notices = signal<readonly Notice[]>([]);

export function dismiss(notice: Notice): void {
  notices.value = notices.value.filter((other) => other !== notice);
}

function show(notice: Notice): void {
  // A plain remark gives way to the next, so that they do not pile up over the track.
  const others = notices
    .peek()
    .filter(
      ({ kind, text, details }) => text !== notice.text && (kind === "error" || details.length > 0),
    );
  notices.value = [...others, notice].slice(-MOST_SHOWN);
  const readingMs = 60 * [notice.text, ...notice.details].join().length;
  setTimeout(() => dismiss(notice), (notice.kind === "error" ? 12_000 : 3000) + readingMs);
}

export function tell(text: string, details: readonly string[] = []): void {
  show({ kind: "info", text, details });
}

/** `what` is a sentence on what did not happen. */
export function complain(what: string, error: unknown): void {
  show({ kind: "error", text: what, details: [inWords(error)] });
}

/** For a change that is sent only once. If its answer was lost, it may have been made. */
export function complainOfCall(subject: string, done: string, error: unknown): void {
  complain(
    `${subject} ${isPassing(error) ? "may or may not have been" : "was not"} ${done}.`,
    error,
  );
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
