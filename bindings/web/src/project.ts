// The state that a link holds.

import LZString from "lz-string";
import type { Command, EngineRequest } from "./protocol";

export interface Project {
  /** The name of the file to check. */
  entry: string;
  files: Record<string, string>;
  /** The expression of each fixed parameter. */
  settings: Record<string, string>;
  /** The values of the controls of the views. */
  options: Record<string, string>;
}

const FRAGMENT_PREFIX = "#v1=";
const PRISM_MODEL = /\.(prism|pm|nm|sm)$/i;
const PRISM_PROPERTIES = /\.(props|pctl|csl)$/i;

/** The editor counts a line break as one character, so the offsets in a file must too. */
function normalizeFiles(files: Record<string, string>): Record<string, string> {
  const entries = Object.entries(files);
  return Object.fromEntries(entries.map(([name, text]) => [name, text.replace(/\r\n?/g, "\n")]));
}

export function createProject(entry: string, files: Record<string, string>): Project {
  return { entry, files: normalizeFiles(files), settings: {}, options: {} };
}

/** The entry is the first `.rlp` file that no other imports, or else the first model. */
export function createProjectFromFiles(files: Record<string, string>): Project {
  const names = Object.keys(files);
  const imported = Object.values(files).flatMap(listImports);
  const entry =
    names.find((name) => /\.rlp$/i.test(name) && !imported.includes(name)) ??
    names.find((name) => !PRISM_PROPERTIES.test(name)) ??
    names[0];
  const project = createProject(entry, files);
  if (PRISM_MODEL.test(entry) && !findProperties(project)) {
    project.files[entry.replace(PRISM_MODEL, ".props")] = "// One property on each line.\n";
  }
  return project;
}

export function listImports(text: string): string[] {
  return Array.from(text.matchAll(/^\s*import "([^"]+)"/gm), (match) => match[1]);
}

function findProperties({ entry, files }: Project): string | undefined {
  return Object.keys(files).find((name) => PRISM_MODEL.test(entry) && PRISM_PROPERTIES.test(name));
}

export function getStem(project: Project): string {
  return project.entry.replace(/\.[^.]*$/, "");
}

export function createRequest(project: Project, command: Command): EngineRequest {
  const { entry, files } = project;
  const settings = Object.entries(project.settings);
  return { entry, files, properties: findProperties(project), settings, command };
}

function isStringRecord(value: unknown): value is Record<string, string> {
  return value instanceof Object && Object.values(value).every((item) => typeof item === "string");
}

/** Returns `undefined` unless `json` is a valid project. */
export function parseProject(json: string | null): Project | undefined {
  try {
    const { entry, files, settings, options } = JSON.parse(json ?? "");
    const isValid =
      [files, settings, options].every(isStringRecord) && Object.keys(files).includes(entry);
    return isValid ? { ...createProject(entry, files), settings, options } : undefined;
  } catch {
    return undefined;
  }
}

export function encodeFragment(project: Project): string {
  return FRAGMENT_PREFIX + LZString.compressToEncodedURIComponent(JSON.stringify(project));
}

export function decodeFragment(fragment: string): Project | undefined {
  if (!fragment.startsWith(FRAGMENT_PREFIX)) return undefined;
  try {
    const payload = decodeURIComponent(fragment.slice(FRAGMENT_PREFIX.length));
    return parseProject(LZString.decompressFromEncodedURIComponent(payload));
  } catch {
    return undefined;
  }
}
