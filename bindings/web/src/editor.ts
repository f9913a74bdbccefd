import { acceptCompletion, autocompletion, completionKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState, RangeSet, StateEffect, StateField } from "@codemirror/state";
import { EditorView, GutterMarker, gutter, keymap, lineNumbers } from "@codemirror/view";
import { languageSupport } from "./language";
import { type Badge, createBadge } from "./outcome";
import type { Diagnostic, SourceRange } from "./protocol";

class VerdictMarker extends GutterMarker {
  constructor(private badge: Badge) {
    super();
  }

  override eq(other: VerdictMarker): boolean {
    return this.badge === other.badge;
  }

  override toDOM(): Node {
    return createBadge(this.badge);
  }
}

const setMarkers = StateEffect.define<RangeSet<GutterMarker>>();
const markerField = StateField.define<RangeSet<GutterMarker>>({
  create: () => RangeSet.empty,
  update: (markers, { effects, changes }) =>
    effects.find((effect) => effect.is(setMarkers))?.value ?? markers.map(changes),
});

const EXTENSIONS = [
  lineNumbers(),
  markerField,
  gutter({ class: "verdict-gutter", markers: (view) => view.state.field(markerField) }),
  history(),
  bracketMatching(),
  // Enter always inserts a line break. Tab moves the focus unless a completion is open.
  autocompletion({ defaultKeymap: false }),
  keymap.of([
    { key: "Tab", run: acceptCompletion },
    ...completionKeymap.filter(({ key }) => key !== "Enter"),
    ...defaultKeymap,
    ...historyKeymap,
    ...searchKeymap,
    ...lintKeymap,
  ]),
  languageSupport,
  EditorView.lineWrapping,
  EditorView.contentAttributes.of({ "aria-label": "Problem source" }),
];

export class Editor {
  fileName = "";
  private view: EditorView;

  constructor(
    parent: HTMLElement,
    private onEdit: (fileName: string, text: string) => void,
  ) {
    this.view = new EditorView({ parent });
  }

  openFile(fileName: string, text: string): void {
    this.fileName = fileName;
    const listener = EditorView.updateListener.of(({ docChanged, state }) => {
      if (docChanged) this.onEdit(fileName, state.doc.toString());
    });
    this.view.setState(EditorState.create({ doc: text, extensions: [EXTENSIONS, listener] }));
  }

  /** Shows the verdicts and the diagnostics that belong to the open file. */
  showAnnotations(verdicts: { range: SourceRange; badge: Badge }[], diagnostics: Diagnostic[]) {
    const { state } = this.view;
    const getLine = (offset: number) => state.doc.lineAt(Math.min(offset, state.doc.length));
    const markers = verdicts
      .filter(({ range }) => range.file === this.fileName)
      .map(({ range, badge }) => new VerdictMarker(badge).range(getLine(range.from).from));
    const underlines = diagnostics.flatMap(({ range, message, help }) => {
      if (range?.file !== this.fileName) return [];
      const to = Math.min(range.to, getLine(range.from).to);
      const text = help ? `${message}\nhelp: ${help}` : message;
      return [{ from: Math.min(range.from, to), to, severity: "error" as const, message: text }];
    });
    const effects = setMarkers.of(RangeSet.of(markers, true));
    this.view.dispatch(setDiagnostics(state, underlines), { effects });
  }
}
