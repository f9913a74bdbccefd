// Holds the open project, and connects the editor, the panels, the address and the storage.

import { CheckPanel } from "./check-panel";
import { downloadText, getElement, showNotice } from "./dom";
import * as drafts from "./drafts";
import { Editor } from "./editor";
import { DEFAULT_EXAMPLE, fillMenu, loadExample } from "./examples";
import { createProjectFromFiles, decodeFragment, encodeFragment, type Project } from "./project";
import type { Outline } from "./protocol";
import { renderSliders } from "./sliders";
import { VIEW_NAMES, ViewPanel } from "./view-panel";

const DEBOUNCE_MILLISECONDS = 200;

const menu = getElement<HTMLSelectElement>("menu");
const fileMenu = getElement<HTMLSelectElement>("file-menu");
const fileInput = getElement<HTMLInputElement>("file-input");
const tabs = [...document.querySelectorAll<HTMLInputElement>("[name=tab]")];
const editor = new Editor(getElement("editor"), editFile);
const checkPanel = new CheckPanel(editor, applyOutline);
const viewPanel = new ViewPanel(setOption);

let project: Project;
/** The JSON of the parameters that have sliders. Rebuilding the sliders would interrupt a drag. */
let renderedParams = "";
let timerId = 0;
let needsCheck = false;

function getViewName(): string | undefined {
  return VIEW_NAMES.find((name) => name === project.options.tab);
}

function updateView(): void {
  const viewName = getViewName();
  if (viewName) viewPanel.computeView(project, viewName);
  else viewPanel.clearView();
}

/** Starts a check. The view follows its outline or, if the source is invalid, its error. */
function runCheck(): void {
  needsCheck = false;
  viewPanel.invalidateView();
  checkPanel.checkProject(project);
}

function applyOutline(outline: Outline | undefined): void {
  const params = JSON.stringify(outline?.params);
  if (outline && params !== renderedParams) {
    renderedParams = params;
    renderSliders(outline.params, project.settings, setParam);
  }
  if (outline) viewPanel.setDefaults(outline);
  updateView();
}

function updateAddress(): void {
  history.replaceState(null, "", encodeFragment(project));
}

function scheduleUpdate(affectsVerdicts: boolean): void {
  drafts.saveSession(project);
  needsCheck ||= affectsVerdicts;
  if (affectsVerdicts) checkPanel.invalidateResults();
  viewPanel.invalidateView();
  clearTimeout(timerId);
  timerId = window.setTimeout(() => {
    if (needsCheck) runCheck();
    else updateView();
    renderMenu();
    updateAddress();
  }, DEBOUNCE_MILLISECONDS);
}

function editFile(fileName: string, text: string): void {
  const previousFiles = project.files;
  project.files = { ...previousFiles, [fileName]: text };
  drafts.saveDraft(project, previousFiles);
  scheduleUpdate(true);
}

function setParam(name: string, value: string): void {
  if (value) project.settings[name] = value;
  else delete project.settings[name];
  if (drafts.getActiveDraftKey()) drafts.saveDraft(project, project.files);
  scheduleUpdate(true);
}

function setOption(name: string, value: string): void {
  project.options[name] = value;
  scheduleUpdate(false);
}

function renderMenu(): void {
  fillMenu(menu, project.entry);
  getElement("delete").hidden = !drafts.getActiveDraftKey();
}

function renderTabs(): void {
  const tabName = getViewName() ?? "proofs";
  document.body.dataset.tab = tabName;
  for (const tab of tabs) tab.checked = tab.value === tabName;
  viewPanel.clearView();
}

function openProject(nextProject: Project): void {
  clearTimeout(timerId);
  project = nextProject;
  drafts.selectDraft(project);
  drafts.saveSession(project);
  document.title = `${project.entry} · rlproof playground`;
  fileMenu.replaceChildren(...Object.keys(project.files).map((name) => new Option(name, name)));
  fileMenu.value = project.entry;
  fileMenu.hidden = fileMenu.length < 2;
  editor.openFile(project.entry, project.files[project.entry]);
  renderedParams = "";
  renderSliders([], project.settings, setParam);
  viewPanel.loadOptions(project.options);
  viewPanel.setDefaults({ models: [], params: [] });
  renderTabs();
  renderMenu();
  runCheck();
}

/** Opens `nextProject` as a new entry of the browser's history. */
function navigateToProject(nextProject: Project): void {
  showNotice("");
  updateAddress();
  history.pushState(null, "", encodeFragment(nextProject));
  openProject(nextProject);
}

function readAddress(): Project | undefined {
  const linkedProject = decodeFragment(location.hash);
  if (location.hash && !linkedProject) showNotice("The link is invalid. It may be truncated.");
  return linkedProject;
}

function getDefaultProject(): Project {
  return drafts.listDrafts()[0]?.project ?? loadExample(DEFAULT_EXAMPLE);
}

menu.onchange = () => {
  const draft = drafts.listDrafts().find(({ key }) => key === menu.value);
  if (draft) navigateToProject(draft.project);
  else if (menu.value.endsWith(".rlp")) {
    const path = menu.value;
    navigateToProject(loadExample(path));
    // The arrow keys continue from the selected option.
    menu.value = path;
  } else renderMenu();
};
fileMenu.onchange = () => {
  editor.openFile(fileMenu.value, project.files[fileMenu.value]);
  checkPanel.renderSummary();
};
fileInput.onchange = async () => {
  const files = [...(fileInput.files ?? [])];
  const entries = await Promise.all(files.map(async (file) => [file.name, await file.text()]));
  fileInput.value = "";
  if (!entries.length) return;
  navigateToProject(createProjectFromFiles(Object.fromEntries(entries)));
  drafts.saveDraft(project, project.files);
  renderMenu();
  if (entries.length > 1) {
    showNotice(`Only ${project.entry} is checked, with its imports or its first properties file.`);
  }
};
for (const tab of tabs) {
  tab.onchange = () => {
    project.options.tab = tab.value;
    renderTabs();
    scheduleUpdate(false);
  };
}
getElement("open").onclick = () => fileInput.click();
getElement("save").onclick = () => downloadText(editor.fileName, project.files[editor.fileName]);
getElement("delete").onclick = () => {
  if (!confirm(`Delete this draft of ${project.entry}?`)) return;
  drafts.deleteActiveDraft();
  navigateToProject(getDefaultProject());
};
getElement("share").onclick = async () => {
  updateAddress();
  try {
    await navigator.clipboard.writeText(location.href);
    showNotice("The link is copied.");
  } catch {
    showNotice("The clipboard is unavailable. Copy the link from the address bar.");
  }
};
getElement("cancel").onclick = () => {
  for (const { engine } of [checkPanel, viewPanel]) engine.abortRun("The run was cancelled.");
};
getElement("dismiss").onclick = () => showNotice("");
addEventListener("hashchange", () => openProject(readAddress() ?? getDefaultProject()));

const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
const restoredProject = navigation?.type === "reload" ? drafts.loadSession() : undefined;
openProject(restoredProject ?? readAddress() ?? getDefaultProject());
if (restoredProject) updateAddress();
