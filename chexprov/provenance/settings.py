"""A project's settings as a build records them."""

import re
from typing import Any

from chexprov.config.project import SOURCES, Settings
from chexprov.config.source import IDS, PLACEHOLDER
from chexprov.provenance.signature import content_hash
from chexprov.read.files import Files

_IDS = re.compile("|".join([*IDS, "subject", "study", "accession", "path", "file"]), re.IGNORECASE)


def recorded(project: Settings, files: Files) -> dict[str, Any]:
    """Every setting, with no path that belongs to one machine and no text that may name a patient.

    An expression about ids, such as `image <> 'corrupt.png'`, is recorded as its hash, and
    `readers` as a count.
    """
    settings = project.model_dump(mode="json")
    settings["rule_files"] = [files.name(path) for path in project.rule_files]
    for blocks, name in (*((kind, "path") for kind in SOURCES), ("results", "key"), ("claims", "document")):
        for block in settings[blocks]:
            block[name] = block[name] and files.name(block[name])

    sources = [
        source for kind in SOURCES if kind not in ("results", "thresholds") for source in settings[kind]
    ]
    headers = [
        header for source in sources for ours, header in source["columns"].items() if _IDS.search(ours)
    ]
    about_ids = re.compile("|".join([_IDS.pattern, *map(re.escape, filter(None, headers))]), re.IGNORECASE)

    def hidden(name: str, text: str) -> str:
        return f"sha256:{content_hash(text)}" if _IDS.search(name) or about_ids.search(text) else text

    for source in sources:
        source["where"] = source["where"] and hidden("", source["where"])
        for option in ("derive", "set"):
            source[option] = {name: hidden(name, text) for name, text in source[option].items()}
        if any(map(_IDS.search, PLACEHOLDER.findall(source["wide"] or ""))):  # then headers are ids
            for option in ("header", "ignore"):
                source[option] = source[option] and [hidden("image", text) for text in source[option]]
        if source["set"].keys() & IDS:  # then its sheet is likely named after the id
            source["sheet"] = source["sheet"] and hidden("image", str(source["sheet"]))
    for cohort in settings["cohorts"].values():
        if (reference := cohort["reference"]) and reference["readers"]:
            reference["readers"] = len(reference["readers"])
        cohort["include"] = {name: hidden("", text) for name, text in cohort["include"].items()}
    return settings
