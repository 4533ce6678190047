// What a failed call means, for the program and for people.
import { fromBinary } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { ErrorInfoSchema } from "../gen/rich_status_pb";

/** The server's reason, such as "UNKNOWN_SESSION". Empty if the error is not the server's own. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof ConnectError)) return "";
  for (const detail of error.details) {
    if ("type" in detail && detail.type === "google.rpc.ErrorInfo")
      return fromBinary(ErrorInfoSchema, detail.value).reason;
  }
  return "";
}

export function needsToken(error: unknown): boolean {
  return error instanceof ConnectError && error.code === Code.Unauthenticated;
}

const TOO_LARGE = "HTTP 413"; // From a proxy.

const REFUSALS = [
  Code.PermissionDenied,
  Code.Unauthenticated,
  Code.Unimplemented,
  Code.ResourceExhausted,
];

/** Whether the same call may work later. If so, it may also have had its effect already. */
export function isPassing(error: unknown): boolean {
  if (!(error instanceof ConnectError)) return false;
  const reason = reasonOf(error);
  if (error.rawMessage === TOO_LARGE) return false;
  // A connection that breaks gives all kinds of codes, depending on the byte that it breaks at.
  if (reason === "") return !REFUSALS.includes(error.code);
  return (
    error.code === Code.Unavailable || error.code === Code.Canceled || reason === "RATE_LIMITED"
  );
}

const OWN_WORDS: Partial<Record<string, string>> = {
  UNKNOWN_INTERFACE: "That interface does not exist. Someone may just have deleted it.",
  NOTHING_TO_UNDO: "You have nothing left to undo.",
  NOTHING_TO_REDO: "You have nothing to redo.",
};

export function sentence(text: string): string {
  // A field's name is left as it is written.
  const start = /^[a-z]+ /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  return /[.?!]$/.test(start) ? start : `${start}.`;
}

export function inWords(error: unknown): string {
  if (!(error instanceof ConnectError))
    return sentence(error instanceof Error ? error.message : String(error));
  const reason = reasonOf(error);
  if (reason === "" && isPassing(error)) return "The server cannot be reached.";
  if (error.rawMessage === TOO_LARGE) return "A proxy on the way finds the request too large.";
  // People don't see the batch that an edit is numbered in.
  return OWN_WORDS[reason] ?? sentence(error.rawMessage.replace(/^edits\[\d+\]: /, ""));
}
