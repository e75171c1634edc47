"""Mutates each rule's SQL. The rule's cases in tests/rules must notice every mutant that is not excused."""

from functools import cache
from importlib.resources import files

import duckdb
import polars as pl
import pytest

from chexprov.check.report import Report, check
from chexprov.check.rules import _DECLARES_CHECKED, SKIPPED, Outcome, _violations
from chexprov.check.waivers import outcome_of
from chexprov.database import _Stream
from chexprov.extend.registry import Registry
from mutants import mutants_of
from test_rules import FILES, expect, project_of

RULES = Registry().rules
EXCUSED = {
    "band-counts": {
        "drop doubtful": "bands that fit in the whole all together also fit in any run",
        "drop sum(band_pos) OVER (PARTITION BY row) > n_pos OR sum(band_neg) …": "the same, for each metric",
    },
    "counts-differ": {"drop in_negatives": "equal counts make one group, which is not reported"},
    "inconsistent-curve": {
        "drop y0 < y1": "a slice without height adds no area",
        "drop fails #2": "it would word messages that are not shown",
    },
    "inconsistent-rates": {
        "drop NOT is_empty": "an empty matrix fails whatever the search finds",
        "drop a <> 0 AND b <> 0": "the box already meets each inequality of one count",
        "drop a <> 0": "the same, for those of FP",
        "drop b <> 0": "the same, for those of TP",
        "drop EXISTS (FROM failed)": "it would count shares for messages that are not shown",
    },
}
"""Conditions that only save time, each with the reason why the result is the same without it."""


@pytest.fixture(scope="module")
def connection():
    """A mutant of a recursive query may never end, so each statement has a second."""
    with duckdb.connect(config={"threads": 1, "max_execution_time": 1000}) as connection:
        yield connection.execute(files("chexprov_sql").joinpath("macros.sql").read_text("utf-8"))


class Trial:
    """One case, with the tables that its rule reads loaded once."""

    def __init__(self, rule, case, folder, connection):
        self.rule, self.case, self.cursor = rule, case, connection.cursor()
        self.tables = project_of(case, folder).tables
        self.runs = not case.get("skipped") or self.tables[outcome_of(rule)] is not SKIPPED[1]
        if self.runs:
            for name, frame in self.tables.frames_for(rule.sql).items():
                self.cursor.register("frame", _Stream(frame))
                self.cursor.execute(f'CREATE TEMP TABLE "{name}" AS FROM frame')
            self.sound = self.run(rule.sql)
            self.expect(*self.sound)

    def run(self, sql):
        """The rule's rows and how many things it checked, in half the time that `run_rule` takes."""
        self.cursor.begin()
        try:
            rows = self.cursor.execute(sql).fetchall()
            names = [name for name, *_ in self.cursor.description]
            if not _DECLARES_CHECKED.search(sql):
                return rows, names, self.tables[outcome_of(self.rule)].checked
            return rows, names, self.cursor.execute("SELECT count(*) FROM checked").fetchone()[0]
        finally:
            self.cursor.rollback()

    def expect(self, rows, names, checked):
        violations = _violations(self.rule, pl.DataFrame(rows, names, orient="row"))
        given = {name: self.tables[name] for name in ("project", "registry", "spellings")}
        given[outcome_of(self.rule)] = Outcome(max(checked, len(rows)), violations)
        expect(self.rule.name, self.case, Report(*check(self.tables.but([], **given), [self.rule])))

    def notices(self, sql):
        """A mutant that does not parse or bind is a fault of the generator, and raises."""
        try:
            if self.runs and (result := self.run(sql)) != self.sound:
                self.expect(*result)
        except (duckdb.ParserException, duckdb.BinderException, duckdb.CatalogException):
            raise
        except (AssertionError, duckdb.Error):
            return True
        return False


@pytest.mark.parametrize("rule", list(RULES), ids=lambda rule: rule.name)
def test_the_cases_notice_each_mutant(rule, tmp_path, connection):
    cases = sorted(FILES[rule.name].values(), key=lambda case: -len(str(case)))  # long ones notice most
    trial = cache(lambda number: Trial(rule, cases[number], tmp_path / str(number), connection))
    order, mutants, survivors = list(range(len(cases))), mutants_of(rule.sql), set()
    for name, sql in mutants.items():
        for number in order:
            if trial(number).notices(sql):
                order.remove(number)
                order.insert(0, number)  # it is likely to notice the next one too
                break
        else:
            survivors.add(name)
    assert mutants
    assert survivors == set(EXCUSED.get(rule.name, ()))


def test_excuses_are_for_rules_that_exist():
    assert set(EXCUSED) <= {rule.name for rule in RULES}


def test_mutants_leave_comments_and_text_alone():
    assert mutants_of("-- a < b\nSELECT 'c = d OR e' /* WHERE f */ FROM t") == {}


def test_mutants_follow_precedence():
    mutants = mutants_of("FROM t WHERE a < 1 AND b BETWEEN 1 AND 2 OR c IS NULL GROUP BY d")
    assert {sql.removeprefix("FROM t WHERE ").removesuffix(" GROUP BY d") for sql in mutants.values()} == {
        "true",
        "false OR c IS NULL",
        "true AND b BETWEEN 1 AND 2 OR c IS NULL",
        "a >= 1 AND b BETWEEN 1 AND 2 OR c IS NULL",
        "a < 1 AND true OR c IS NULL",
        "a < 1 AND b BETWEEN 1 AND 2 OR false",
        "a < 1 AND b BETWEEN 1 AND 2 OR c IS NOT NULL",
    }
