// The tabs for the tree, the values and the plot.

import { createDownloadButton, createElement, getElement } from "./dom";
import { Engine } from "./engine";
import { createRequest, getStem, type Project } from "./project";
import type { Command, DocumentMessage, Outline } from "./protocol";
import { showImage } from "./viewport";

export const VIEW_NAMES = ["tree", "values", "plot"];

const panel = getElement("view-panel");
const controls = [...panel.querySelectorAll<HTMLInputElement>("[name]")];

function getControl(name: string): HTMLInputElement {
  return controls.filter((control) => control.name === name)[0];
}

/** An empty control has the default that its placeholder shows, if it is marked `data-default`. */
function readOption(name: string): string | undefined {
  const control = getControl(name);
  return control.value.trim() || ("default" in control.dataset && control.placeholder) || undefined;
}

function createCommand(viewName: string): Command {
  if (viewName === "plot") {
    const expressions = (readOption("expressions") ?? "").split("\n").filter((line) => line.trim());
    return { name: "plot", expressions, over: readOption("over") };
  }
  const [env, policy, from, discount] = ["env", "policy", "from", "discount"].map(readOption);
  const model = { env, policy, from, discount };
  if (viewName === "values") return { name: "solve", model };
  const depth = readOption("depth");
  const merge = getControl("merge").checked;
  return { name: "tree", model, depth: depth ? Number(depth) : undefined, merge };
}

export class ViewPanel {
  readonly engine = new Engine();

  constructor(onOptionChange: (name: string, value: string) => void) {
    for (const control of controls) {
      control.oninput = () => {
        const isUnchecked = control.type === "checkbox" && !control.checked;
        onOptionChange(control.name, isUnchecked ? "" : control.value);
      };
    }
  }

  loadOptions(options: Project["options"]): void {
    for (const control of controls) {
      if (control.type === "checkbox") control.checked = Boolean(options[control.name]);
      else control.value = options[control.name] ?? "";
    }
  }

  setDefaults({ models, params }: Pick<Outline, "models" | "params">): void {
    getElement("models").replaceChildren(...models.map((name) => new Option(name)));
    getControl("env").placeholder = models[0] ?? "";
    getControl("over").placeholder = params[0]?.name ?? "m in 1..10";
    const horizon = params.length ? "" : ", horizon: m";
    getControl("expressions").placeholder = models[0]
      ? `optimal_value(${models[0]}${horizon})`
      : "";
  }

  invalidateView(): void {
    this.engine.cancelRun();
    document.body.dataset.view = "stale";
  }

  /** Clears the panel, and shows `errorText`. */
  clearView(errorText = ""): void {
    this.renderDocuments([], "");
    getElement("view-error").textContent = errorText;
    this.engine.cancelRun();
    document.body.dataset.view = "done";
  }

  computeView(project: Project, viewName: string): void {
    const request = createRequest(project, createCommand(viewName));
    const { command } = request;
    if (command.name === "plot" && !command.expressions.length) {
      this.clearView("Enter an expression to plot.");
      return;
    }
    if (command.name === "tree" && !getControl("depth").validity.valid) {
      this.clearView(`Depth: ${getControl("depth").validationMessage}`);
      return;
    }
    // The variable of a plot stays symbolic, whatever its slider says.
    const axisName = command.name === "plot" && command.over?.split(" ")[0];
    request.settings = request.settings.filter(([name]) => name !== axisName);
    const documents: DocumentMessage[] = [];
    let errorText = "";
    this.invalidateView();
    this.engine.runRequest(request, (message) => {
      if (message.type === "document") documents.push(message);
      if (message.type === "error") errorText = message.diagnostic.rendered;
      this.renderDocuments(documents, `${getStem(project)}-${viewName}`);
      getElement("view-error").textContent = errorText;
      document.body.dataset.view = message.type === "done" ? "done" : "running";
    });
  }

  private renderDocuments(documents: DocumentMessage[], stem: string): void {
    const findText = (format: string) => documents.find((item) => item.format === format)?.text;
    const notes = [...new Set(documents.flatMap((item) => item.notes))];
    showImage(findText("svg"));
    getElement("view-text").textContent = findText("txt") ?? "";
    getElement("view-notes").replaceChildren(...notes.map((note) => createElement("p", {}, note)));
    const buttons = documents.map((item) => createDownloadButton(stem, item));
    getElement("view-downloads").replaceChildren(...buttons);
  }
}
