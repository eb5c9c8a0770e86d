"""The analysis plan as a document, for pre-registration."""

from typing import Any

from sqlalchemy import Connection, func, select

from app.core.scoring.power import PAPER_EFFECT
from app.core.scoring.wording import listed
from app.db.tables.participants import participants
from app.experiments.blinding import closures, fixed_at, unblinding_sentences
from app.experiments.experiment import Experiment, experiment_of
from app.experiments.power import PAPER_SUBJECTS, power_of
from app.experiments.settings import ExperimentSettings
from app.participants.recruitment.plan import get_plan
from app.reports.experiment.further import power_sentence
from app.studies.model import Study
from app.studies.service import current_design
from app.studies.texts import texts_of
from app.web.pages import templates


def analysis_plan(db: Connection, study: Study) -> str:
    """A page of HTML. It leaves out the seed and the network's tables, so it can be public while the study runs."""
    design = current_design(db, study.id)
    experiment = experiment_of(design)
    settings, target = experiment.settings, get_plan(db, study.id).target
    size = settings.planned_subjects or target or PAPER_SUBJECTS
    real = (participants.c.study_id == study.id) & (participants.c.cohort == "real")
    return templates.get_template("experiments/analysis_plan.html").render(
        study=study,
        digest=design.digest,
        experiment=experiment,
        texts=texts_of(design),
        fixed_at=fixed_at(db, design),
        first_consent=db.scalar(select(func.min(participants.c.consented_at)).where(real)),
        hypothesis=settings.plan.hypothesis_among(settings.methods),
        other_alphas=[f"{alpha:g}" for alpha in settings.alphas if alpha != settings.primary_alpha],
        target=target,
        power=power_sentence(power_of(settings, settings.planned_effect or PAPER_EFFECT, size)),
        unblinding=unblinding_sentences(db, design),
        closures=closures(db, design),
        every_setting=_every_setting(experiment),
        listed=listed,
    )


def _every_setting(experiment: Experiment) -> list[tuple[str, str, str]]:
    """The name, value in force and meaning of each setting. It reads the model, so that none can be missed."""
    settings = experiment.settings
    in_force = dict(settings) | {
        "seed": "withheld",
        "target": None if experiment.is_cat_mouse else settings.target,
        "tables": experiment.tables,
        "hypothesis": tuple(settings.plan.hypothesis_among(settings.methods)),
        "analysis_notes": "given above" if settings.analysis_notes else None,
    }
    return [
        (name, _as_text(in_force[name]), (field.description or "").replace("`", ""))
        for name, field in ExperimentSettings.model_fields.items()
    ]


def _as_text(value: Any) -> str:
    match value:
        case None | ():
            return "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.15g}"
        case tuple():
            return ", ".join(map(_as_text, value))
    return str(value)
