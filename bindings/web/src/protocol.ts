// The JSON that the crate in `wasm/` reads and writes.

export interface ModelRequest {
  env?: string;
  policy?: string;
  from?: string;
  discount?: string;
}

export type Command =
  | { name: "check" }
  | { name: "tree"; model: ModelRequest; depth?: number; merge: boolean }
  | { name: "solve"; model: ModelRequest }
  | { name: "plot"; expressions: string[]; over?: string };

export interface EngineRequest {
  entry: string;
  properties?: string;
  files: Record<string, string>;
  settings: [string, string][];
  command: Command;
}

/** `from` and `to` are UTF-16 offsets. */
export interface SourceRange {
  file: string;
  from: number;
  to: number;
}

export interface Diagnostic {
  message: string;
  help?: string | null;
  /** The message with its source excerpt, as the command line prints it. */
  rendered: string;
  range?: SourceRange | null;
}

/** `null` is an infinite endpoint. */
export type Bound = { value: string; isOpen: boolean } | null;

export interface Param {
  name: string;
  low: Bound;
  high: Bound;
}

export interface Statement {
  title: string | null;
  isRefutation: boolean;
  text: string;
  range: SourceRange;
}

export interface Outline {
  type: "outline";
  params: Param[];
  models: string[];
  statements: Statement[];
}

/** The fields of a verdict of `rlproof check --format json` that the page reads. */
export interface Verdict {
  status: "as_written" | "undecided" | "failed" | "bad_input";
  finding: "proved" | "refuted" | "shown" | "undecided" | "invalid";
}

export interface VerdictMessage {
  type: "verdict";
  index: number;
  verdict: Verdict;
  markdown: string;
  diagnostic: Diagnostic | null;
}

export interface DocumentMessage {
  type: "document";
  format: "md" | "tex" | "dot" | "svg" | "txt";
  text: string;
  notes: string[];
}

/** Every run ends with `done`. */
export type EngineMessage =
  | Outline
  | VerdictMessage
  | DocumentMessage
  | { type: "error"; diagnostic: Diagnostic }
  | { type: "done" };

export function createErrorMessage(message: string): EngineMessage {
  return { type: "error", diagnostic: { message, rendered: message } };
}
