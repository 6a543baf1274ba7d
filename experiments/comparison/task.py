"""Check a comparison's config, and run the study that it names."""

from pathlib import Path

from ml_collections import ConfigDict

from experiments.comparison import ablation, faults, loss_weights, rivals, sweep, trials, tuning
from experiments.comparison.conditions import DESCRIPTIONS
from experiments.comparison.methods import PEER
from experiments.crofnet.settings import width_note
from experiments.errors import UsageError, check_choices
from experiments.protocols import open_protocol
from experiments.report import Outcome
from experiments.studies import Study, run_study
from hrrpjax.training import fingerprint

# Each has `methods(config)`, `trials(config, names)` and `sections(config, records)`.
STUDIES = {
    "rivals": rivals,
    "faults": faults,
    "ablation": ablation,
    "loss_weights": loss_weights,
    "sweep": sweep,
    "tuning": tuning,
}


def run(config: ConfigDict, workdir: Path) -> Outcome:
    """Run whatever `workdir` still lacks. Nothing is written until config and data are checked."""
    check_choices("study", (config.study,), tuple(STUDIES))
    study = STUDIES[config.study]
    check_choices("conditions", config.conditions, tuple(DESCRIPTIONS))
    allowed = faults.TRAININGS if study is faults else ("measured", "sim+measured")
    check_choices("trainings", config.trainings, allowed)
    if min((config.episodes, *config.shots)) < 1 or not config.effort > 0:
        raise UsageError("config.episodes and shots must be at least 1, and config.effort positive")
    methods = study.methods(config)
    planned = study.trials(config, list(methods))
    if not planned or not config.conditions:
        raise UsageError("nothing to run: check config.views, trainings and conditions")
    protocol = open_protocol(config, workdir)
    if config.get("open_set_episodes") and protocol.classes < 4:
        raise UsageError("an open set needs four classes: set --config.open_set_episodes=0")

    lead = (
        f"{protocol.origin} Every method gets the same aligned rows of unit length, and labels "
        f"each test row on its own, with no aspect given. {width_note(config)}"
    )
    own = [Path(x).read_text("utf-8") for x in config.get("methods", ()) if x.endswith(".py")]
    parts, untimed = trials.plan(config, protocol, methods, planned)
    is_ours = not own and PEER not in methods  # Other code may not be safe in threads.
    return run_study(
        Study(
            parts,
            "measured" if protocol.is_measured else "simulated",
            lead.strip(),
            lambda found: study.sections(config, found.records),
            fingerprint((protocol.fingerprint, own)),
            untimed if is_ours else (),
        ),
        config,
        workdir,
    )
