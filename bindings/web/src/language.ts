// Highlighting and completion.

import { queries } from "virtual:manual";
import { type Completion, type CompletionContext, completeAnyWord } from "@codemirror/autocomplete";
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { classHighlighter } from "@lezer/highlight";

const KEYWORDS = (
  "actions and as claim discount else environment false for horizon if implies import in let " +
  "loss mdp normalized not objective observations observe or param policy refute reward show " +
  "start step terminate then true var"
).split(" ");
const IDENTIFIER = /[\p{L}_][\p{L}\p{N}_]*/u;

const language = StreamLanguage.define({
  languageData: { commentTokens: { line: "#" } },
  token(stream) {
    if (stream.match(/^(#|\/\/).*/)) return "comment";
    if (stream.match(/^"[^"]*"?/)) return "string";
    if (stream.match(/^\d+(\.\d+)?/)) return "number";
    if (stream.match(IDENTIFIER)) {
      if (KEYWORDS.includes(stream.current())) return "keyword";
      return stream.peek() === "(" ? "labelName" : null;
    }
    stream.next();
    return null;
  },
});

const COMPLETIONS: Completion[] = [
  ...queries.map(({ name, signature, summary }) => ({
    label: name,
    detail: signature.slice(name.length),
    info: summary,
    type: "function",
  })),
  ...KEYWORDS.map((label) => ({ label, type: "keyword" })),
];
const COMPLETION_LABELS = new Set(COMPLETIONS.map(({ label }) => label));

async function completeName(context: CompletionContext) {
  const word = context.matchBefore(/\w+/);
  const isInText = context.tokenBefore(["comment", "string"]);
  if (isInText || (!context.explicit && !/^[a-z_]\w/i.test(word?.text ?? ""))) return null;
  const words = (await completeAnyWord(context))?.options ?? [];
  const options = [...COMPLETIONS, ...words.filter(({ label }) => !COMPLETION_LABELS.has(label))];
  return { from: word?.from ?? context.pos, options, validFor: /^\w*$/ };
}

export const languageSupport = [
  language,
  language.data.of({ autocomplete: completeName }),
  syntaxHighlighting(classHighlighter),
];
