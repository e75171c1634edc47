"""Each format version's stored build and project file still open. Never write these files again."""

from typing import get_args

import pytest

import chexprov
from chexprov.store.manifest import Predicate
from helpers import ROOT, cli, write

STORED = sorted(ROOT.glob("tests/formats/*/"))


def test_every_version_has_a_stored_build():
    assert [int(folder.name) for folder in STORED] == list(
        get_args(Predicate.model_fields["format_version"].annotation)
    )


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_build_and_its_project_open(folder, tmp_path):
    build = folder / "build"
    checks = chexprov.verify(build, key=folder / "key.pub", project=folder, recompute=True).checks
    assert [check.status for check in checks] == ["holds"] * 5
    stored = chexprov.load(build)
    assert stored.validate().ok
    assert stored.pool()["model"].to_list() == ["a", "b"]
    assert dict(stored.sql("SELECT name, text FROM claims").rows()) == {"auroc_a": "0.82", "n_models": "2"}
    assert stored.table("comparisons").height
    for name in ("auroc_a", "n_models", "gain", "ranking.svg"):
        assert "labels.csv" in cli("trace", build, name).out
    difference = chexprov.diff(build, folder)
    assert not difference.moved
    assert "setting" not in difference.causes["kind"]
    assert stored.sql("FROM transport").is_empty()
    write(tmp_path, "chexprov.toml", f"[[results]]\npath = '{build}'\nkey = '{folder / 'key.pub'}'")
    assert chexprov.load(tmp_path).pool()["value"].to_list() == pytest.approx(
        stored.pool()["value"].to_list()
    )
