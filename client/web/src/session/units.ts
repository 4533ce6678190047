// Numbers as people read them.

export function metres(lengthM: number): string {
  const digits = lengthM < 100 ? 1 : 0;
  return `${lengthM.toLocaleString("en", { maximumFractionDigits: digits })} m`;
}

export function lapTime(seconds: number): string {
  if (!Number.isFinite(seconds)) return "no finish";
  const hundredths = Math.round(seconds * 100);
  if (hundredths < 6000) return `${(hundredths / 100).toFixed(2)} s`;
  const rest = ((hundredths % 6000) / 100).toFixed(2).padStart(5, "0");
  return `${Math.floor(hundredths / 6000)}:${rest}`;
}

export function speed(speedMps: number): string {
  return `${speedMps.toFixed(1)} m/s (${Math.round(speedMps * 3.6)} km/h)`;
}

export function moment(time: Date): string {
  const today = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(
    undefined,
    today ? { timeStyle: "short" } : { dateStyle: "medium", timeStyle: "short" },
  );
}

/** 1, 2 or 5 times a power of ten: the least that is at least `rough`. */
export function roundStep(rough: number): number {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}
