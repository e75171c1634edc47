"""Validate, pool and trace benchmark tables of chest-radiograph AI.

Public names load on first use, so that the command line starts without the data libraries.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from chexprov.api import Project as Project
    from chexprov.api import load as load
    from chexprov.audit import diff as diff
    from chexprov.audit import sign as sign
    from chexprov.audit import trace as trace
    from chexprov.audit import verify as verify
    from chexprov.check.report import DataError as DataError
    from chexprov.check.report import Report as Report
    from chexprov.conformance import check_plugins as check_plugins
    from chexprov.errors import ChexprovError as ChexprovError
    from chexprov.errors import InputError as InputError
    from chexprov.errors import PluginError as PluginError
    from chexprov.errors import UsageError as UsageError
    from chexprov.extend.hooks import hookimpl as hookimpl
    from chexprov.extend.metric import Curve as Curve
    from chexprov.extend.metric import Mean as Mean
    from chexprov.extend.metric import Metric as Metric
    from chexprov.extend.metric import Overlaps as Overlaps
    from chexprov.extend.metric import Ratio as Ratio
    from chexprov.extend.pooling import Pooling as Pooling
    from chexprov.extend.rule import Rule as Rule

_HOMES = {
    "ChexprovError": "errors",
    "Curve": "extend.metric",
    "DataError": "check.report",
    "InputError": "errors",
    "Mean": "extend.metric",
    "Metric": "extend.metric",
    "Overlaps": "extend.metric",
    "PluginError": "errors",
    "Pooling": "extend.pooling",
    "Project": "api",
    "Ratio": "extend.metric",
    "Report": "check.report",
    "Rule": "extend.rule",
    "UsageError": "errors",
    "check_plugins": "conformance",
    "diff": "audit",
    "hookimpl": "extend.hooks",
    "load": "api",
    "sign": "audit",
    "trace": "audit",
    "verify": "audit",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'chexprov' has no attribute {name!r}")
        return getattr(import_module(f"chexprov.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
