// A browser opens six HTTP/1.1 connections to a server for all its tabs together, and a watch holds
// one for good. So only a few visible tabs get to hold one, and the others poll.

const SLOTS = 3;

type Release = () => void;

function tryLock(name: string): Promise<Release | undefined> {
  return new Promise((resolve) => {
    navigator.locks
      .request(name, { ifAvailable: true }, async (lock) => {
        if (lock === null) resolve(undefined);
        else await new Promise<void>((release) => resolve(release));
      })
      .catch(() => resolve(undefined));
  });
}

/** Whether this tab may keep a slot. Pages on plain HTTP have no locks, but only one has focus. */
export function mayStream(): boolean {
  return !document.hidden && ("locks" in navigator || document.hasFocus());
}

export async function takeStreamSlot(): Promise<Release | undefined> {
  if (!mayStream()) return undefined;
  if (!("locks" in navigator)) return () => undefined;
  for (let slot = 0; slot < SLOTS; slot++) {
    const release = await tryLock(`trackd-stream-${slot}`);
    if (release) return release;
  }
  return undefined;
}
