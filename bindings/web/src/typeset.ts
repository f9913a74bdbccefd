// Converts the Markdown of a proof to HTML.

import katex from "katex";
import "katex/dist/katex.min.css";
import MarkdownIt from "markdown-it";

// The allowlist has no rule for HTML, links or images, so text from a shared link stays text.
const markdown = new MarkdownIt("zero").enable([
  "backticks",
  "emphasis",
  "escape",
  "heading",
  "list",
  "newline",
  "table",
]);

// The library escapes every dollar sign that does not delimit math.
markdown.inline.ruler.after("escape", "math", (state, isSilent) => {
  if (state.src[state.pos] !== "$") return false;
  const match = /^\$((?:\\.|[^\\$])+)\$/.exec(state.src.slice(state.pos, state.posMax));
  if (!match) return false;
  if (!isSilent) state.push("math", "", 0).content = match[1];
  state.pos += match[0].length;
  return true;
});
markdown.renderer.rules.math = (tokens, index) =>
  katex.renderToString(tokens[index].content, { throwOnError: false, strict: false });

export function typesetProof(text: string): string {
  return markdown.render(text);
}
