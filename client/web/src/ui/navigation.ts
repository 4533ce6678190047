// Which page is shown, and which dialog. The page is in the address, so that it can be shared.
import { signal } from "@preact/signals";
import { cloneElement, type VNode } from "preact";

function sessionInAddress(): string {
  return /^#\/([^/]+)/.exec(location.hash)?.[1] ?? "";
}

/** Empty for the list of sessions. */
export const shownSession = signal(sessionInAddress());

export const shownDialog = signal<VNode | undefined>(undefined);

export function showDialog(dialog: VNode): void {
  // A key of its own keeps it from taking over the state of one that it replaces.
  shownDialog.value = cloneElement(dialog, { key: performance.now() });
}

export function closeDialog(): void {
  shownDialog.value = undefined;
}

export function linkTo(session: string): string {
  return `#/${session}`;
}

addEventListener("hashchange", () => {
  closeDialog();
  shownSession.value = sessionInAddress();
});
