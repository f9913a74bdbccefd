import json
import re
from xml.etree import ElementTree

import nbformat
import pytest
from conftest import JOB_SOURCE, REPOSITORY_ROOT, run_command
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from markdown_it import MarkdownIt
from nbclient import NotebookClient

import rlproof

EXAMPLE_PATH = REPOSITORY_ROOT / "bindings/python/examples/tour.ipynb"
MARKUP_TEXT = r"<img src=x> *a* & $1 or $2"


def check_cells(directory, *cells):
    """Run `rlproof check` on a `directory` with a notebook of `(cell_type, source)` pairs."""
    cells = [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in cells]
    (directory / "notes.ipynb").write_text(json.dumps({"nbformat": 4, "cells": cells}))
    return run_command("check", directory)


def test_cells_form_one_problem(tmp_path):
    result = check_cells(
        tmp_path,
        ("code", "%load_ext rlproof\nx = 5 % rlp"),
        ("code", "%%rlp\nlet x = 1"),
        ("markdown", "The `%%rlp` magic:\n```rlp\nclaim x == 1\n```"),
        ("code", "%%rlp --proof\nclaim x < 2"),
    )
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "2 proved")


@pytest.mark.parametrize(
    "source", ["%%rlp\nclaim false", "\n  %%rlp \r\n  claim false", "%%rlp\n# note\rclaim false"]
)
def test_false_claim_fails(tmp_path, source):
    assert check_cells(tmp_path, ("code", "%%rlp\nclaim true"), ("code", source)).returncode == 1


@pytest.mark.parametrize(
    "cell",
    [
        ("code", "# comment\n%%rlp\nclaim false"),
        ("code", "%%time\n%%rlp\nclaim false"),
        ("code", "%%rlp claim false"),
        ("code", "%rlp claim false"),
        ("code", "%% RLP\nclaim false"),
        ("code", "%%rlproof\nclaim false"),
        ("code", "get_ipython().run_cell_magic('rlp', '', 'claim false')"),
        ("markdown", "%%rlp\nclaim false"),
        ("raw", "%%rlp\nclaim false"),
    ],
)
def test_misplaced_magic_is_an_error(tmp_path, cell):
    result = check_cells(tmp_path, ("code", "%%rlp\nclaim true"), cell)
    assert result.returncode == 2
    assert "notes.ipynb:cell 2:" in result.stderr


def test_magic_in_a_quarto_cell_is_an_error(tmp_path):
    path = tmp_path / "notes.qmd"
    path.write_text("```rlp\nclaim true\n```\n```{python}\n%%rlp\nclaim false\n```\n")
    result = run_command("check", path)
    assert result.returncode == 2
    assert "only in an `.ipynb` notebook" in result.stderr


def test_malformed_notebook_is_an_error(tmp_path):
    (tmp_path / "old.ipynb").write_text('{"nbformat": 3, "worksheets": []}')
    with pytest.raises(rlproof.BadInputError, match="not a notebook in nbformat 4"):
        rlproof.load(tmp_path / "old.ipynb")


@pytest.fixture
def shell():
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "rlproof")
    shell.run_line_magic("rlp_reset", "")
    return shell


def run_rlp_cell(shell, cell_id, body):
    shell.parent_header = {"metadata": {"cellId": cell_id}}
    shell.run_cell_magic("rlp", "", body)


def test_rerun_replaces_a_cell_and_reports_only_its_statements(shell, capsys):
    run_rlp_cell(shell, "first", "let x = 1\nclaim x > 0")
    with pytest.raises(UsageError, match="refuted: claim x == 2"):
        run_rlp_cell(shell, "second", "claim x == 2")
    run_rlp_cell(shell, "first", "let x = 2\nclaim x > 0")
    capsys.readouterr()
    run_rlp_cell(shell, "second", "claim x == 2")
    assert capsys.readouterr().out == "✓ x == 2\n\n1 proved\n"


def test_invalid_and_deleted_cells_leave_the_problem(shell):
    run_rlp_cell(shell, "first", "let x = 1")
    with pytest.raises(UsageError, match="cell 2:2:9"):
        run_rlp_cell(shell, "second", "let y = z")
    shell.parent_header = {"metadata": {"deletedCells": ["first"]}}
    shell.run_cell("pass")
    run_rlp_cell(shell, "third", "let x = 3")
    assert shell.run_line_magic("rlp_problem", "").eval("x") == 3


def test_invalid_edit_removes_the_earlier_text(shell):
    run_rlp_cell(shell, "first", "let x = 1")
    with pytest.raises(UsageError):
        run_rlp_cell(shell, "first", "let x = 2 +")
    with pytest.raises(UsageError, match="`x` is not declared"):
        run_rlp_cell(shell, "second", "claim x == 1")
    run_rlp_cell(shell, "first", "let x = 2")
    run_rlp_cell(shell, "second", "claim x == 2")


def test_cell_that_becomes_python_leaves_the_problem(shell):
    run_rlp_cell(shell, "first", "let x = 1")
    shell.run_cell("pass", cell_id="first")
    with pytest.raises(UsageError, match="`x` is not declared"):
        run_rlp_cell(shell, "second", "claim x == 1")


def test_title_stays_text_in_markdown():
    report = rlproof.parse(f'claim "{MARKUP_TEXT}": 1 < 2').check()
    html = MarkdownIt("commonmark").render(report._repr_markdown_())
    heading = ElementTree.fromstring(f"<body>{html}</body>").find("h3")
    assert "".join(heading.itertext()).endswith(MARKUP_TEXT)
    assert [(child.tag, child.text) for child in heading] == [("span", "$")] * 2


def test_names_stay_text_in_svg():
    source = JOB_SOURCE.replace("leave", f'"{MARKUP_TEXT}"')
    problem = rlproof.parse(source)
    images = [
        problem.draw_tree(depth=1, gamma=0.25),
        problem.draw_solution(gamma=0.25),
        problem.plot(f'value(always("{MARKUP_TEXT}"), Job)'),
    ]
    for image in images:
        root = ElementTree.fromstring(image._repr_svg_())
        assert "<img src=x>" in "".join(root.itertext())


def test_drawing_error_is_bad_input(job):
    with pytest.raises(rlproof.BadInputError, match="Missing"):
        job.draw_tree("Missing")


def test_example_notebook_runs_and_passes_the_command():
    notebook = nbformat.read(EXAMPLE_PATH, as_version=4)
    NotebookClient(notebook, timeout=600, startup_timeout=600).execute()
    outputs = [it.get("data", {}) for cell in notebook.cells for it in cell.get("outputs", [])]
    assert sum("image/svg+xml" in output for output in outputs) == 3
    assert any("$" in output.get("text/markdown", "") for output in outputs)
    assert run_command("check", EXAMPLE_PATH).returncode == 0


def test_manual_examples_run(monkeypatch):
    monkeypatch.chdir(REPOSITORY_ROOT)
    for page in ("README.md", "docs/python.md"):
        text, namespace = (REPOSITORY_ROOT / page).read_text(encoding="utf-8"), {}
        blocks = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
        assert blocks
        for block in blocks:
            exec(block, namespace)
