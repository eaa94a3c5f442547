// Values as people read them.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const FINE = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export const count = (value: number) => WHOLE.format(value);
export const rate = (value: number) => (value < 100 ? FINE : WHOLE).format(value);
export const plural = (value: number, noun: string) =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const capital = (word: string) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();

export function text(value: unknown): string {
  if (Array.isArray(value)) return value.join(", ");
  return typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");
}

export function bytes(value: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${FINE.format(value / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  if (seconds < 172_800) return `${Math.floor(seconds / 3600)} h`;
  return `${Math.floor(seconds / 86_400)} days`;
}

export const age = (now: number, then: number | null) =>
  then === null ? "" : duration(now - then);

/** Offsets, sixteen bytes a line, and those that are printable ASCII. */
export function hexDump(hex: string): string {
  const lines = (hex.match(/.{1,32}/g) ?? []).map((line, index) => {
    const pairs = line.match(/../g) ?? [];
    const codes = pairs.map((pair) => Number.parseInt(pair, 16));
    const ascii = codes.map((code) => (code >= 32 && code < 127 ? String.fromCharCode(code) : "."));
    const offset = (index * 16).toString(16).padStart(4, "0");
    return `${offset}  ${pairs.join(" ").padEnd(47)}  ${ascii.join("")}`;
  });
  return lines.join("\n");
}
