"""What the tests share: small projects on disk, the command line, and the optional reference data."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

import numpy as np
import polars as pl
import pytest
from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import chexprov
from chexprov.cli import run
from simulate_scores import labels_of, patients_of, scores_of

ROOT = Path(__file__).parent.parent
BOARD, SCORES, THAI, TRANSPORT = (ROOT / "examples" / n for n in ("board", "scores", "thai", "transport"))
PANELS, LESIONS = (ROOT / "examples" / name for name in ("panels", "lesions"))
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not (SHARED / "cases").is_dir(), reason="the reference data is not here")

ODD = ["</script><img src=x>", "=SUM(A1)", "__proto__", '<!-- a, "b" & {{c}}']
HEADER = "model,cohort,finding,metric,value"
DEFAULTS = {"model": "A", "cohort": "NIH", "finding": "Edema"}


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return path


def project(folder, table, source="", settings="", *, name="results.csv", plugins=()):
    """A project of one table. `source` has further keys for it, and `settings` the rest of the file."""
    if table is not None:
        write(folder, name, table)
    text = f"{dedent(settings)}\n[[results]]\npath = {json.dumps(name)}\n{dedent(source)}\n"
    write(folder, "chexprov.toml", text)
    return chexprov.load(folder, plugins=plugins)


def scored(folder, labels, scores, settings="", source="", *, plugins=()):
    """A project of wide labels and scores on the cohort `c`, each given by its columns or as a frame.

    `scores` is model `m`'s, or a frame for each model. Without an `image` column, rows are numbered.
    """
    by_model = scores if all(isinstance(table, pl.DataFrame) for table in scores.values()) else {"m": scores}
    for name, table in {"labels.csv": labels, **{f"scores/{m}.csv": t for m, t in by_model.items()}}.items():
        if not isinstance(table, pl.DataFrame):
            table = pl.DataFrame(
                {n: [None if v is None else str(v) for v in values] for n, values in table.items()}
            )
        write(
            folder, name, (table if "image" in table else table.with_row_index("image")).write_csv().encode()
        )
    wide = "" if "finding_list" in labels else 'wide = "{finding}"'
    text = f'{settings}\n[[labels]]\npath = "labels.csv"\nset.cohort = "c"\n{wide}\n{source}\n'
    write(
        folder,
        "chexprov.toml",
        text + '[[scores]]\npath = "scores/{model}.csv"\nset.cohort = "c"\nwide = "{finding}"\n',
    )
    return chexprov.load(folder, plugins=plugins)


def of_files(folder, files, settings="", *, plugins=()):
    """A project with a source for each text, which is named by its kind, or `kind/Cohort`.

    Where a text has no such column, the model is `m`, the cohort `c` and the finding `Edema`.
    """
    blocks = []
    for name, text in files.items():
        kind, _, cohort = name.partition("/")
        header = dedent(text).strip().partition("\n")[0].split(",")
        wanted = {"cohort": cohort or "c", "finding": "Edema"} if kind != "usability" else {}
        wanted |= {"model": "m"} if kind in ("scores", "detections", "thresholds") else {}
        given = "".join(
            f'set.{column} = "{value}"\n' for column, value in wanted.items() if column not in header
        )
        write(folder, f"{name}.csv", text)
        blocks.append(f'[[{kind}]]\npath = "{name}.csv"\n{given}')
    write(folder, "chexprov.toml", "\n".join([dedent(settings).strip(), *blocks]))
    return chexprov.load(folder, plugins=plugins)


def simulated(seed):
    """Labels of 150 patients, and tied scores of the models `a` and `b`."""
    random = np.random.default_rng(seed)
    patients = patients_of(random, 150)
    labels = {finding: labels_of(random, patients, 0.35) for finding in ("Edema", "Mass")}
    images = {"image": np.arange(len(patients))}
    about = {"patient": patients, "age": patients % 90, "sex": np.where(patients % 2, "F", "M")}
    return pl.DataFrame(images | about | labels), {
        model: pl.DataFrame(
            images
            | {
                f: (1 / (1 + np.exp(-scores_of(random, patients, y, skill)))).round(2)
                for f, y in labels.items()
            }
        )
        for model, skill in (("a", 1.5), ("b", 0.5))
    }


def completed(table):
    """A table with a default model, cohort and finding where it has no such column."""
    header, *rows = dedent(table).strip().splitlines()
    lacking = {name: text for name, text in DEFAULTS.items() if name not in header.split(",")}
    return "\n".join([",".join([header, *lacking]), *(",".join([row, *lacking.values()]) for row in rows)])


def cells(loaded, *columns):
    return loaded.table("cells").select(columns or ("model", "cohort", "finding", "metric", "value")).rows()


def error_of(action, kind=chexprov.ChexprovError):
    with pytest.raises(kind) as caught:
        action()
    return str(caught.value)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        code = run([str(argument) for argument in arguments])
    assert "unexpected" not in err.getvalue().partition("\n")[0], err.getvalue()
    return Result(code, out.getvalue(), err.getvalue())


def plugin(**hooks):
    """A plugin whose hooks return the given lists: `plugin(metrics=[...])`."""

    def hook(items):
        return staticmethod(chexprov.hookimpl(lambda: items))

    return type("acme", (), {f"chexprov_{name}": hook(items) for name, items in hooks.items()})


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


def key_pair(folder, name="key", passphrase=None):
    """The paths of a new OpenSSH Ed25519 private key and of its public key."""
    key = Ed25519PrivateKey.generate()
    lock = keys.BestAvailableEncryption(passphrase.encode()) if passphrase else keys.NoEncryption()
    public = key.public_key().public_bytes(keys.Encoding.OpenSSH, keys.PublicFormat.OpenSSH)
    private = key.private_bytes(keys.Encoding.PEM, keys.PrivateFormat.OpenSSH, lock)
    return write(folder, name, private), write(folder, f"{name}.pub", public + b" someone@site\n")


def everything_in(build):
    """All the text of a build, with its tables unpacked."""
    files = [path for path in build.rglob("*") if path.is_file()]
    tables = (pl.read_parquet(path).to_dicts() for path in files if path.suffix == ".parquet")
    return "".join([*(path.read_bytes().decode("latin-1") for path in files), *map(str, tables)])
