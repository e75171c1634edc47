"""Runs the cases in tests/rules. Each names the violations that its rule must find, and no more.

A case has a results `table` with optional `source` keys, or wide `labels` and `scores`, or both, or
`files` of any kinds; then optional `settings`, and `finds`: for each violation, the
columns to compare, with `says` for words of its message. `also` lists other rules that raise an
error there, and `skipped` says that the rule has nothing to check.
"""

import tomllib
from pathlib import Path

import polars as pl
import pytest

from chexprov.extend.registry import Registry
from helpers import completed, of_files, project, scored, write

FILES = {
    path.stem: tomllib.loads(path.read_text("utf-8")) for path in Path(__file__).parent.glob("rules/*.toml")
}
CASES = [
    pytest.param(rule, case, id=f"{rule}: {name}")
    for rule in sorted(FILES)
    for name, case in FILES[rule].items()
]


@pytest.mark.parametrize(("rule", "case"), CASES)
def test_case(rule, case, tmp_path):
    assert set(case) <= {
        "table",
        "source",
        "files",
        "labels",
        "scores",
        "settings",
        "finds",
        "also",
        "skipped",
    }
    settings = case.get("settings", "")
    if "files" in case:
        report = of_files(tmp_path, case["files"], settings).validate()
    elif "labels" in case:
        if "table" in case:
            write(tmp_path, "results.csv", case["table"])
            settings = (
                'results = [{ path = "results.csv", set = { model = "m", cohort = "c" } }]\n' + settings
            )
        labels, scores = (
            pl.read_csv(case[kind].encode(), infer_schema=False) for kind in ("labels", "scores")
        )
        models = (
            scores.partition_by("model", as_dict=True, include_key=False)
            if "model" in scores
            else {("m",): scores}
        )
        write(tmp_path, "thresholds.csv", "model,finding,threshold\nm,Edema,0.5")
        report = scored(
            tmp_path, labels, {model: rows for (model,), rows in models.items()}, settings
        ).validate()
    else:
        report = project(tmp_path, completed(case["table"]), case.get("source", ""), settings).validate()

    found = report.violations.filter(rule=rule).to_dicts()
    assert len(found) == len(case.get("finds", [])), found
    for violation, expected in zip(found, case.get("finds", []), strict=True):
        columns = {name: value for name, value in expected.items() if name != "says"}
        assert {name: violation[name] for name in columns} == columns
        assert expected.get("says", "") in violation["message"]
    assert set(report.failures["rule"]) - {rule} == set(case.get("also", []))
    status = "failed" if found else "skipped" if case.get("skipped") else "passed"
    assert report.rules.filter(name=rule)["status"].item() == status


@pytest.mark.parametrize("rule", list(Registry().rules), ids=lambda rule: rule.name)
def test_each_rule_has_documentation_and_cases_of_both_kinds(rule):
    assert rule.summary.endswith(".")
    assert set(rule.examples) == {"Fails", "Passes"}
    assert {"finds" in case for case in FILES[rule.name].values()} == {True, False}
