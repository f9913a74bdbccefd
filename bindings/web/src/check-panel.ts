// Checks the project, and shows the verdicts in the list and in the editor.

import { createDownloadButton, createElement, getElement } from "./dom";
import type { Editor } from "./editor";
import { Engine } from "./engine";
import { createBadge, formatCounts, selectBadge } from "./outcome";
import { createRequest, getStem, type Project } from "./project";
import type { Diagnostic, EngineMessage, Outline, Statement, VerdictMessage } from "./protocol";

/** A longer proof is not typeset, since that would block the page. */
const MAX_TYPESET_LENGTH = 50_000;
/** Only the proofs of this many leading statements are expanded by default. */
const MAX_EXPANDED_COUNT = 30;

async function renderProof({ markdown, diagnostic }: VerdictMessage): Promise<HTMLElement> {
  if (diagnostic) return createElement("pre", { className: "error" }, diagnostic.rendered);
  if (markdown.length > MAX_TYPESET_LENGTH) {
    return createElement("p", {}, "This proof is too long to typeset. Download it instead.");
  }
  const { typesetProof } = await import("./typeset");
  return createElement("div", { className: "proof", innerHTML: typesetProof(markdown) });
}

export class CheckPanel {
  readonly engine = new Engine();
  private statements: Statement[] = [];
  private results: VerdictMessage[] = [];
  private error?: Diagnostic;
  private isRunning = false;
  private settingsSuffix = "";
  private frameId = 0;
  /** The reader's choice to expand or collapse each statement, by its text. */
  private expansion = new Map<string, boolean>();
  private list = getElement("verdicts");

  constructor(
    private editor: Editor,
    /** Receives `undefined` if the run ends without an outline. */
    private onOutline: (outline: Outline | undefined) => void,
  ) {}

  /** Cancels the run, and marks the visible results as outdated. */
  invalidateResults(): void {
    this.engine.cancelRun();
    cancelAnimationFrame(this.frameId);
    this.statements = [];
    this.results = [];
    this.error = undefined;
    this.isRunning = true;
    document.body.dataset.check = "stale";
    getElement("status").textContent = "Checking…";
    getElement("check-downloads").replaceChildren();
  }

  checkProject(project: Project): void {
    this.invalidateResults();
    const settings = Object.entries(project.settings).map(([name, value]) => `${name} = ${value}`);
    this.settingsSuffix = settings.length ? `, at ${settings.join(", ")}` : "";
    this.engine.runRequest(createRequest(project, { name: "check" }), (message) => {
      this.handleMessage(message, getStem(project));
      cancelAnimationFrame(this.frameId);
      this.frameId = requestAnimationFrame(() => this.renderSummary());
    });
  }

  /** Updates the status line, the error and the editor's annotations. */
  renderSummary(): void {
    const verdicts = this.statements.map(({ range }, index) => ({
      range,
      badge: selectBadge(this.results[index]?.verdict),
    }));
    const diagnostics = [this.error, ...this.results.map((result) => result.diagnostic)];
    const distinct = new Map(diagnostics.flatMap((item) => (item ? [[item.rendered, item]] : [])));
    this.editor.showAnnotations(verdicts, [...distinct.values()]);
    const counts = formatCounts(verdicts.map(({ badge }) => badge));
    const emptyText = this.error ? "Not checked" : "No claim, refute or show to check";
    const summary = counts ? counts + this.settingsSuffix : emptyText;
    const progress = `Checking… ${counts}${this.settingsSuffix}`;
    getElement("status").textContent = this.isRunning ? progress : summary;
    getElement("check-error").textContent = this.error?.rendered ?? "";
    if (!counts) this.list.replaceChildren();
    document.body.dataset.check = this.isRunning ? "running" : "done";
  }

  private handleMessage(message: EngineMessage, stem: string): void {
    switch (message.type) {
      case "outline":
        this.statements = message.statements;
        this.list.replaceChildren(...this.statements.map((_, index) => this.createRow(index)));
        this.onOutline(message);
        break;
      case "verdict":
        this.results[message.index] = message;
        this.list.children[message.index].replaceWith(this.createRow(message.index));
        break;
      case "document":
        // A document does not state the sliders' values, so it would overstate each claim.
        if (this.settingsSuffix) break;
        getElement("check-downloads").append(createDownloadButton(stem, message));
        break;
      case "error":
        this.error = message.diagnostic;
        if (!this.statements.length) this.onOutline(undefined);
        break;
      case "done":
        this.isRunning = false;
    }
  }

  private createRow(index: number): HTMLElement {
    const { title, text, isRefutation } = this.statements[index];
    const result: VerdictMessage | undefined = this.results[index];
    const label = title === null ? createElement("code", {}, text) : title;
    const badge = createBadge(selectBadge(result?.verdict));
    const keyword = isRefutation ? "refute " : "";
    const summary = createElement("summary", {}, badge, keyword, label, this.settingsSuffix);
    const row = createElement("details", {}, summary);
    if (!result) return row;
    const { status, finding } = result.verdict;
    const isNotable = index === 0 || status !== "as_written" || finding === "shown";
    row.open = this.expansion.get(text) ?? (isNotable && index < MAX_EXPANDED_COUNT);
    summary.onclick = () => void this.expansion.set(text, !row.open);
    row.addEventListener("toggle", async () => row.append(await renderProof(result)), {
      once: true,
    });
    return row;
  }
}
