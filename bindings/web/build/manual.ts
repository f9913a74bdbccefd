// Reads the examples and the queries' documentation from the repository, at build time.

import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import type { Plugin } from "vite";

export const REPOSITORY_DIRECTORY = join(import.meta.dirname, "../../..");
const MODULE_ID = "virtual:manual";

function readText(...path: string[]): string {
  return readFileSync(join(REPOSITORY_DIRECTORY, ...path), "utf8");
}

/** Returns the paths of the problems and their imports, relative to `problems/`. */
export function listProblemFiles(): string[] {
  const directory = join(REPOSITORY_DIRECTORY, "problems");
  return readdirSync(directory, { recursive: true, encoding: "utf8" })
    .filter((path) => /\.(?!md$)\w+$/.test(path))
    .map((path) => path.replaceAll(sep, "/"))
    .sort();
}

/** Each section of `problems/README.md` is a topic. */
function listTopics() {
  const unlisted = new Set(listProblemFiles().filter((path) => path.endsWith(".rlp")));
  const sections = readText("problems/README.md").split(/^## /m);
  const topics = sections.map((section, index) => {
    const links = Array.from(section.matchAll(/\]\(([^)]+\.rlp)\)/g), (match) => match[1]);
    const title = index === 0 ? "Start here" : section.split("\n")[0];
    return { title, paths: links.filter((path) => unlisted.delete(path)) };
  });
  return [...topics, { title: "Other", paths: [...unlisted] }];
}

/** Reads each call in the first column of a table of queries or functions. */
function listQueries() {
  const pages = readdirSync(join(REPOSITORY_DIRECTORY, "docs")).filter((name) =>
    name.endsWith(".md"),
  );
  // The first entry of a name is kept, and `queries.md` has the general meaning.
  const manual = ["queries.md", ...pages].map((name) => readText("docs", name)).join("\n");
  const queries = new Map<string, object>();
  for (const [, rows] of manual.matchAll(
    /^\| (?:query|function|expression) \|.*\n((?:\|.*\n)+)/gm,
  )) {
    for (const row of rows.trim().split("\n")) {
      const [, calls, description] = row.split(/(?<!\\)\|/);
      const text = description.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").replace(/[`\\]/g, "");
      const summary = text.trim().split(/\. (?=[A-Z])/)[0];
      for (const [, signature, name] of calls.matchAll(/`((\w+)\([^`]*)`/g)) {
        if (!queries.has(name)) queries.set(name, { name, signature, summary });
      }
    }
  }
  return [...queries.values()];
}

export function createManualPlugin(): Plugin {
  return {
    name: "manual",
    resolveId: (id) => (id === MODULE_ID ? `\0${id}` : undefined),
    load(id) {
      if (id !== `\0${MODULE_ID}`) return undefined;
      const problemFiles = Object.fromEntries(
        listProblemFiles().map((path) => [path, readText("problems", path)]),
      );
      return Object.entries({ problemFiles, topics: listTopics(), queries: listQueries() })
        .map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};`)
        .join("\n");
    },
  };
}
