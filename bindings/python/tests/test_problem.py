import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from conftest import JOB_SOURCE, REPOSITORY_ROOT, SLOW_EXPRESSION, run_command

import rlproof


def test_heaven_hell_passes_through_the_command_and_the_module(tmp_path):
    path = tmp_path / "h.rlp"
    path.write_text(run_command("examples", "heaven-hell").stdout, encoding="utf-8")
    result = run_command("check", path)
    assert result.returncode == 0
    problem = rlproof.load(path)
    report = problem.check(proof=False)
    assert report.ok
    assert f"{report}\n" == result.stdout
    assert problem.eval("least_bayes_regret(zeta)") == Fraction(2, 5)


def test_command_reports_usage_errors():
    result = run_command("chekc")
    assert result.returncode == 2
    assert "Usage: rlproof" in result.stderr


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("1/3", Fraction(1, 3)),
        ("-2^200", Fraction(-(2**200))),
        ("1 < 2", True),
        ("stay", "stay"),
        ("[1/2, (leave, false)]", [Fraction(1, 2), ("leave", False)]),
        ("{1: 2, [3]: {stay: 4}}", {1: 2, (3,): {"stay": 4}}),
        ("{1: 2, true: 3}", [(1, 2), (True, 3)]),
        ("inf", math.inf),
        ("where(gamma > 1/2)", [rlproof.Interval(Fraction(1, 2), 1, False, False)]),
        ("always(stay)", rlproof.Opaque("a policy", "always(stay)")),
    ],
)
def test_eval_converts_results(job, expression, expected):
    result = job.eval(expression)
    assert (type(result), result) == (type(expected), expected)


@pytest.mark.parametrize("gamma", ["9/10", "1 - 0.1", 0.9, Fraction(9, 10), np.float64(0.9)])
def test_keyword_sets_a_parameter_for_one_call(job, gamma):
    assert job.eval("optimal_value(Job)", gamma=gamma) == 10
    assert isinstance(job.eval("optimal_value(Job)"), rlproof.Piecewise)


def test_keywords_bind_variables(job):
    assert job.eval("sum(xs) + y", xs=np.array([0.1, 0.2]), y="1/5") == Fraction(1, 2)
    assert job.eval("value(always(choice), Job)", choice={"leave": 1}, gamma=0) == 2


def test_misspelled_parameter_is_an_error(job):
    with pytest.raises(rlproof.BadInputError, match="`gama` is not a parameter"):
        job.eval("optimal_value(Job)", gama=0.9)


def test_piecewise_can_be_called_and_converted(job):
    function = job.eval("optimal_value(Job)")
    assert function.parameters == ["gamma"]
    assert [function(0), function("1/2"), function(gamma=0.75)] == [2, 2, 4]
    with pytest.raises(rlproof.BadInputError):
        function(1)
    expression, gamma = function.to_sympy(), sympy.Symbol("gamma")
    points = [sympy.Rational(numerator, 4) for numerator in range(4)]
    assert [expression.subs(gamma, point) for point in points] == [2, 2, 2, 4]


def test_parametric_boolean_has_no_truth_value(job):
    with pytest.raises(TypeError, match="depends on gamma"):
        bool(job.eval("optimal(always(stay), Job)"))


@pytest.mark.parametrize(
    "expression",
    ["max(x, lambda^2)", "max(x^3 + x, 1)", "max(x^2, 1/2) + max(lambda^2, 1/3)", "x > lambda"],
)
def test_sympy_form_equals_the_function(expression):
    function = rlproof.parse("param x in [0, 1]\nparam lambda in [0, 1]").eval(expression)
    converted = function.to_sympy()
    for point in [(0, 1), (Fraction(2, 3), Fraction(1, 2)), (Fraction(3, 4), Fraction(3, 4))]:
        values = dict(zip(["x", "lambda"], point, strict=True))
        substitutions = {sympy.Symbol(name): value for name, value in values.items()}
        assert converted.subs(substitutions) == function(**values)


def test_irrational_numbers_are_exact(job):
    assert job.eval("sqrt(2)").to_sympy() == sympy.sqrt(2)
    assert job.eval("1 + ln(2)").to_sympy() == 1 + sympy.log(2)
    assert float(job.eval("sqrt(2)")) == math.sqrt(2)


def test_certified_bounds_are_an_interval(job):
    # The closed form is too long to print, so it is returned as bounds.
    bounds = job.eval("sum([exp(1/k) for k in 1..30])")
    expected = sum(sympy.exp(sympy.Rational(1, k)) for k in range(1, 31)).evalf(200)
    assert isinstance(bounds, rlproof.Interval)
    assert bounds.low < expected < bounds.high
    assert 34 not in bounds


def test_report_has_verdicts_witnesses_and_proofs():
    statements = """
        claim "stay": optimal(always(stay), Job) == (gamma >= 1/2)
        claim optimal_value(Job) != 4
        show optimal_value(Job)
    """
    report = rlproof.parse(JOB_SOURCE + statements).check()
    proved, refuted, shown = report.verdicts
    assert (report.ok, bool(report), report.status) == (False, False, "failed")
    assert (proved.ok, proved.title, proved.finding) == (True, "stay", "proved")
    assert proved.proof.endswith("∎")
    assert (refuted.ok, refuted.witness) == (False, {"gamma": Fraction(3, 4)})
    assert shown.value(0.9) == 10


def test_invalid_statement_is_reported_with_its_location():
    report = rlproof.parse("claim true\nclaim 1 / 0 == 1").check()
    assert report.status == "bad_input"
    assert report.verdicts[1].reason.startswith("<text>:2:")
    assert report.verdicts[1].reason in str(report)


def test_problem_without_statements_cannot_pass(job):
    with pytest.raises(rlproof.BadInputError, match="nothing to check"):
        job.check()


def test_bad_input_has_a_location_and_can_be_pickled():
    with pytest.raises(rlproof.BadInputError, match=r"^<text>:2:13: ") as caught:
        rlproof.parse("\ufefflet x = 1\r\nlet y = x + z")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == ("<text>", 2, 13)


def test_timeout_is_undecided():
    with pytest.raises(rlproof.UndecidedError, match="time limit"):
        rlproof.parse("", timeout=0).eval(SLOW_EXPRESSION)


def test_load_reads_other_formats_and_relative_imports(monkeypatch, tmp_path):
    monkeypatch.chdir(REPOSITORY_ROOT / "problems/hidden-state")
    problem = rlproof.load("lathe.pomdp")
    expected = run_command("eval", "lathe.pomdp", "optimal_value(Model, horizon: 2)").stdout
    assert problem.eval("optimal_value(Model, horizon: 2)") == Fraction(expected)
    (tmp_path / "main.rlp").write_text('import "job.rlp"')
    (tmp_path / "job.rlp").write_text(JOB_SOURCE)
    monkeypatch.chdir(tmp_path)
    problem = rlproof.load("main.rlp")
    monkeypatch.chdir(REPOSITORY_ROOT)
    assert problem.eval("optimal_value(Job)", gamma=0.9) == 10
