"""The one place that lists the kinds of study, the routes, the tabs and the job handlers."""

from importlib import import_module

from fastapi import APIRouter

from app.db.engine import Database
from app.experiments.kind import ExperimentKind
from app.experiments.procedure import ExperimentProcedure
from app.experiments.results import STRUCTURE_JOB, learn_structures
from app.exports.contract import EXPORTERS
from app.exports.experiment.exporter import ExperimentExporter
from app.exports.panel import PanelExporter
from app.jobs.service import Handler
from app.panels.kind import PanelKind
from app.panels.procedure import PanelProcedure
from app.panels.report import REPORT_JOB, write_panel_report
from app.panels.results import ANALYSIS_JOB, analyse_panel
from app.participants.erasure import FINISH_ERASURE, finish_erasure
from app.participants.procedure import PROCEDURES
from app.participants.recruitment.copying import RecruitmentSettings
from app.participants.recruitment.plan import check_bonus_currency
from app.simulation.experiment import simulate_experiment
from app.simulation.panel import simulate_panel
from app.studies.kinds import KINDS, SHARED_SETTINGS, SHARED_TABS, Tab
from app.studies.service import TEXT_CHECKS

# Every APIRouter in these modules is served. The participants' come first, as routes are tried in order.
_ROUTE_MODULES = (
    "app.experiments.play.socket",
    "app.experiments.elicitation.routes",
    "app.participants.pages",
    "app.panels.questionnaire_pages",
    "app.participants.joining",
    "app.participants.leaving",
    "app.accounts.pages",
    "app.experiments.elicitation.gallery",
    "app.accounts.account_page",
    "app.accounts.api",
    "app.studies.colleague_pages",
    "app.studies.design_routes",
    "app.studies.team_api",
    "app.studies.team_pages",
    "app.studies.api",
    "app.studies.pages",
    "app.participants.monitor",
    "app.participants.management",
    "app.participants.texts_page",
    "app.participants.recruitment.api",
    "app.participants.recruitment.pages",
    "app.participants.recruitment.roster_api",
    "app.participants.recruitment.roster_pages",
    "app.participants.payment.api",
    "app.participants.payment.pages",
    "app.studies.reference",
    "app.experiments.design",
    "app.experiments.pages",
    "app.experiments.api",
    "app.panels.start_pages",
    "app.panels.question_pages",
    "app.panels.expert_pages",
    "app.panels.results_page",
    "app.panels.setup_api",
    "app.panels.experts_api",
    "app.panels.results_api",
    "app.panels.comparison",
    "app.exports.routes",
    "app.simulation.api",
    "app.simulation.panel",
)

JOB_HANDLERS: dict[str, Handler] = {
    FINISH_ERASURE: finish_erasure,
    STRUCTURE_JOB: learn_structures,
    ANALYSIS_JOB: analyse_panel,
    REPORT_JOB: write_panel_report,
    "simulate_experiment": simulate_experiment,
    "simulate_panel": simulate_panel,
}


def routers() -> list[APIRouter]:
    members = (member for name in _ROUTE_MODULES for member in vars(import_module(name)).values())
    return [member for member in members if isinstance(member, APIRouter)]


def register() -> None:
    """Runs in every process, workers too."""
    KINDS["experiment"] = ExperimentKind()
    PROCEDURES["experiment"] = ExperimentProcedure()
    EXPORTERS["experiment"] = ExperimentExporter()
    KINDS["panel"] = PanelKind()
    PROCEDURES["panel"] = PanelProcedure()
    EXPORTERS["panel"] = PanelExporter()
    TEXT_CHECKS[:] = [check_bonus_currency]
    SHARED_SETTINGS["recruitment"] = RecruitmentSettings()
    SHARED_TABS[:] = [
        Tab("Texts", "/studies/{id}/texts"),
        Tab("Recruitment", "/studies/{id}/recruitment"),
        Tab("Participants", "/studies/{id}/participants"),
        Tab("Payment", "/studies/{id}/payment"),
        Tab("Data", "/studies/{id}/data"),
        Tab("Team", "/studies/{id}/team"),
    ]


def warm_up(database: Database) -> None:
    """Load in a worker what the first request for results would otherwise wait for."""
    for name in (
        "app.core.scoring.analysis",
        "app.reports.experiment.drawing",
        "app.exports.experiment.observed",
        "app.formats.panels.read",
        "app.reports.panel.drawing",
    ):
        import_module(name)
    import_module("app.core.classical.analysis").warm_up()
