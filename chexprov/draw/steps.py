"""The steps that draw. Only `build` imports them."""

from itertools import chain

from chexprov.draw.board import choose_boards, model_looks
from chexprov.draw.breakdown import draw_breakdowns
from chexprov.draw.clinical import draw_clinical
from chexprov.draw.coverage import draw_coverage
from chexprov.draw.curves import draw_curves
from chexprov.draw.figure import by_file_name, render
from chexprov.draw.heatmaps import draw_heatmaps
from chexprov.draw.ranking import draw_rankings
from chexprov.draw.readers import draw_readers
from chexprov.draw.recovery import draw_recovery
from chexprov.draw.transport import draw_transport
from chexprov.draw.versus import draw_versus
from chexprov.runner import Step

_DRAWING = (
    draw_rankings,
    draw_heatmaps,
    draw_coverage,
    draw_versus,
    draw_breakdowns,
    draw_curves,
    draw_transport,
    draw_recovery,
    draw_readers,
    draw_clinical,
)
_LISTS = {draw.__name__.removeprefix("draw_") + " figures": draw for draw in _DRAWING}
STEPS = (
    Step.of(model_looks, "looks"),
    Step.of(choose_boards, "boards"),
    *(Step.of(draw, name) for name, draw in _LISTS.items()),
    Step("name_figures", lambda **lists: by_file_name(chain(*lists.values())), tuple(_LISTS), ("figures",)),
    Step.of(render, "drawings"),
)
