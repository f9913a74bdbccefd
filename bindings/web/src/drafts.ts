// Saves edited projects in the browser's storage, one key for each.

import { showNotice } from "./dom";
import { type Project, parseProject } from "./project";

const DRAFT_PREFIX = "rlproof.draft.";
const SESSION_KEY = "rlproof.project";

export interface Draft {
  key: string;
  project: Project;
  savedAt: Date;
}

/** Storage may be disabled or full. */
function accessStorage<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    showNotice(`Your work cannot be saved here, so copy its link or download it. ${error}`);
    return undefined;
  }
}

/** Returns the drafts, newest first. */
export function listDrafts(): Draft[] {
  const entries = accessStorage(() => Object.entries<string>(localStorage)) ?? [];
  const drafts = entries.flatMap(([key, json]) => {
    const project = key.startsWith(DRAFT_PREFIX) && parseProject(json);
    return project ? [{ key, project, savedAt: new Date(JSON.parse(json).savedAt) }] : [];
  });
  return drafts.sort((x, y) => y.savedAt.getTime() - x.savedAt.getTime());
}

export function findDraft(files: Project["files"]): Draft | undefined {
  const json = JSON.stringify(files);
  return listDrafts().find((draft) => JSON.stringify(draft.project.files) === json);
}

/** The key of the draft that the open project was loaded from or saved to. */
let activeKey: string | undefined;

export function selectDraft(project: Project): void {
  activeKey = findDraft(project.files)?.key;
}

export function getActiveDraftKey(): string | undefined {
  return activeKey;
}

/** Overwrites the active draft only if it still has `previousFiles`: another tab may edit it. */
export function saveDraft(project: Project, previousFiles: Project["files"]): void {
  accessStorage(() => {
    const stored = activeKey ? parseProject(localStorage.getItem(activeKey)) : undefined;
    const isCurrent = JSON.stringify(stored?.files) === JSON.stringify(previousFiles);
    const newKey = DRAFT_PREFIX + crypto.getRandomValues(new Uint32Array(2)).join("-");
    const key = activeKey && isCurrent ? activeKey : newKey;
    localStorage.setItem(key, JSON.stringify({ ...project, savedAt: Date.now() }));
    activeKey = key;
  });
}

export function deleteActiveDraft(): void {
  accessStorage(() => activeKey && localStorage.removeItem(activeKey));
  activeKey = undefined;
}

/** The address is updated after a delay, so a reload reads this copy instead. */
export function saveSession(project: Project): void {
  accessStorage(() => sessionStorage.setItem(SESSION_KEY, JSON.stringify(project)));
}

export function loadSession(): Project | undefined {
  return accessStorage(() => parseProject(sessionStorage.getItem(SESSION_KEY)));
}
