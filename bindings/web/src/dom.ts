import type { DocumentMessage } from "./protocol";

export function getElement<T extends HTMLElement = HTMLElement>(id: string): T {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no element with id ${id}`);
  return element as T;
}

/** String children become text nodes, never markup. */
export function createElement<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  properties: Partial<HTMLElementTagNameMap[K]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[K] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function showNotice(text: string): void {
  getElement("notice-text").textContent = text;
  getElement("notice").hidden = !text;
}

export function downloadText(fileName: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text]));
  createElement("a", { href, download: fileName }).click();
  URL.revokeObjectURL(href);
}

const FORMAT_LABELS = { md: "Markdown", tex: "LaTeX", dot: "DOT", svg: "SVG", txt: "Text" };

export function createDownloadButton(stem: string, { format, text }: DocumentMessage): HTMLElement {
  const label = FORMAT_LABELS[format];
  const onclick = () => downloadText(`${stem}.${format}`, text);
  return createElement("button", { ariaLabel: `Download ${label}`, onclick }, `↓ ${label}`);
}
