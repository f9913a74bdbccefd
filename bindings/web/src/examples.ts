import { problemFiles, topics } from "virtual:manual";
import { createElement } from "./dom";
import { getActiveDraftKey, listDrafts } from "./drafts";
import { createProject, listImports, type Project } from "./project";

export const DEFAULT_EXAMPLE = "heaven-hell.rlp";

/** `path` is relative to `problems/`. The project includes the files that it imports. */
export function loadExample(path: string): Project {
  const directory = path.slice(0, path.lastIndexOf("/") + 1);
  const files: Record<string, string> = {};
  const addFile = (name: string) => {
    const text = problemFiles[directory + name];
    if (text === undefined || name in files) return;
    files[name] = text;
    listImports(text).forEach(addFile);
  };
  const entry = path.slice(directory.length);
  addFile(entry);
  const project = createProject(entry, files);
  if (path === DEFAULT_EXAMPLE) {
    const expressions = "regret(Risky, HeavenHell)\nregret(Risky, Opp)\nbayes_regret(Risky, zeta)";
    project.options = { env: "zeta", expressions, over: "p" };
  }
  return project;
}

/** Lists the drafts and then the examples. The value of an option is a draft's key or a path. */
export function fillMenu(menu: HTMLSelectElement, entry: string): void {
  const createGroup = (label: string, options: HTMLOptionElement[]) =>
    options.length ? [createElement("optgroup", { label }, ...options)] : [];
  const drafts = listDrafts().map(({ key, project, savedAt }) => {
    const time = savedAt.toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
    return new Option(`${project.entry}, ${time}`, key);
  });
  const createOption = (path: string) => new Option(path.replace(/^.*\/|\.rlp$/g, ""), path);
  menu.replaceChildren(
    createElement("option", { value: "", hidden: true }, entry),
    ...createGroup("Your work", drafts),
    ...topics.flatMap(({ title, paths }) => createGroup(title, paths.map(createOption))),
  );
  menu.value = getActiveDraftKey() ?? "";
}
