import { createElement } from "./dom";
import type { Verdict } from "./protocol";

export interface Badge {
  symbol: string;
  label: string;
  className: string;
}

export const BADGES = {
  proved: { symbol: "✓", label: "proved", className: "passed" },
  refuted: { symbol: "✓", label: "refuted as written", className: "passed" },
  shown: { symbol: "=", label: "shown", className: "shown" },
  failed: { symbol: "✗", label: "failed", className: "failed" },
  undecided: { symbol: "?", label: "undecided", className: "undecided" },
  invalid: { symbol: "!", label: "in error", className: "failed" },
  unchecked: { symbol: "·", label: "not checked", className: "unchecked" },
} satisfies Record<string, Badge>;

export function selectBadge(verdict: Verdict | undefined): Badge {
  if (!verdict) return BADGES.unchecked;
  return verdict.status === "failed" ? BADGES.failed : BADGES[verdict.finding];
}

export function createBadge({ symbol, label, className }: Badge): HTMLElement {
  const properties = { className: `badge ${className}`, title: label, ariaLabel: label };
  return createElement("span", { ...properties, role: "img" }, symbol);
}

/** Formats the number of statements with each outcome: "19 proved, 1 refuted as written". */
export function formatCounts(badges: Badge[]): string {
  const counts = Object.values(BADGES).flatMap((badge) => {
    const count = badges.filter((other) => other === badge).length;
    return count ? [`${count} ${badge.label}`] : [];
  });
  return counts.join(", ");
}
