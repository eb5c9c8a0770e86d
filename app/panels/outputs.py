"""Figures and files. Each function runs in a worker, and loads its libraries there."""

from collections.abc import Mapping, Sequence
from typing import IO, Any

from app.core.classical.result import Result
from app.db.engine import Database
from app.formats.panels.types import PanelFormat
from app.formats.source import Source
from app.formats.table_types import TableFormat
from app.panels.analysis import Analysis
from app.panels.loading import load_panel
from app.panels.results import presented
from app.reports.formats import FigureFormat
from app.studies.model import Study

Names = Mapping[str, str] | None
"""By expert's id. With none, even the ids are hidden."""


def draw(
    _: Database, payload: str, name: str, file_format: FigureFormat, question: int | None, names: Names
) -> bytes:
    from app.reports.panel.drawing import study_figure

    result = presented(payload, names or {})
    return study_figure(result, name, file_format, question=question, show_names=names is not None)


def summarise(_: Database, payloads: Sequence[str]) -> dict[str, Any]:
    from app.core.classical.across import across_studies

    return across_studies(_results(payloads))


def draw_across(database: Database, payloads: Sequence[str], name: str, file_format: FigureFormat) -> bytes:
    from app.reports.panel.drawing import across_figure

    return across_figure(_results(payloads), summarise(database, payloads), name, file_format)


def write_pooled(
    _: Database, file: IO[bytes], payload: str, file_format: TableFormat, draws: int | None
) -> None:
    """The pooled quantiles, or with `draws`, a sample."""
    from app.reports.panel.downloads import write_quantiles, write_samples

    if draws is None:
        write_quantiles(file, file_format, _results([payload]))
    else:
        write_samples(file, file_format, _results([payload]), draws)


def panel_file(
    database: Database, study: Study, analysis: Analysis, file_format: PanelFormat, names: Names
) -> Source:
    from app.formats.panels.write import panel_download

    with database.read() as db:
        panel = load_panel(db, study, analysis, analysis.round or 1, names)
    return panel_download(panel, file_format)


def _results(payloads: Sequence[str]) -> list[Result]:
    return [presented(payload, {}) for payload in payloads]
