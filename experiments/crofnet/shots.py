"""Tables 6 and 9: CROF-Net from simulated rows, from a few shots, and from both.

Each training keeps checkpoints, and the arrays behind the report's figures.
"""

import functools
import itertools
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from experiments.configuration import UsageError, check_choices
from experiments.crofnet import paper, shots_report, trials
from experiments.crofnet.conditions import aligned
from experiments.crofnet.settings import read_recipe
from experiments.crofnet.shots_report import CURVES, setting_name
from experiments.crofnet.trials import Trial, training_sets
from experiments.datasets import ALL, Protocol, Shots
from experiments.studies import Part, Plan, Study, side_by_side
from hrrpjax import devices, fewshot, metrics
from hrrpjax.cli.terminal import progress_bar

TRAININGS = ("simulated", "measured", "sim+measured")


def study(config: ConfigDict, workdir: Path) -> Study:
    """A part for each training. `config.together` episodes of a setting train at once."""
    check_choices("paper_data", (config.paper_data,), tuple(paper.TRAININGS))
    if min(config.together, config.checkpoint_every) < 1:
        raise UsageError("config.together and config.checkpoint_every must be at least 1")
    recipe, planned = read_recipe(config), plan(config)
    protocol = trials.open_data(config, workdir, planned, TRAININGS)
    train = functools.lru_cache(1)(functools.partial(_train, config, protocol, workdir))

    def measure(group: tuple[Trial, ...], trial: Trial) -> Part:
        return train(group)[trial]

    @functools.cache
    def cost() -> dict[str, Any]:
        cells = protocol.split(planned[0].view, planned[0].shots, 0)[1].profiles.shape[1]
        sizes = protocol.classes, cells, recipe.backbone, recipe.sub_centers
        model = fewshot.init_model(jax.random.key(0), *sizes)
        flops = metrics.count_flops(model, np.ones((1, cells)))
        return {"parameters": metrics.count_parameters(model), "flops": flops}

    groups = itertools.groupby(planned, lambda x: x._replace(episode=x.episode // config.together))
    parts: Plan = {
        _name(trial): functools.partial(measure, group, trial)
        for group in (tuple(own) for _, own in groups)
        for trial in group
    }
    return Study(
        parts,
        protocol.data,
        trials.lead(config, protocol),
        lambda found: shots_report.sections(
            config, protocol, {trial: found.parts[_name(trial)] for trial in planned}, cost()
        ),
        protocol.fingerprint,
        untimed=parts if config.together == 1 else (),
        facts=lambda: {"model": cost()},
    )


def plan(config: ConfigDict) -> list[Trial]:
    """The trials that `config` asks for. The simulator models the target view alone."""
    settings: list[tuple[str, Shots, int]] = [("simulated", 0, config.repeats)]
    for shots in sorted(set(config.shots)):
        settings += [("measured", shots, config.episodes), ("sim+measured", shots, config.episodes)]
    settings.append(("measured", ALL, config.repeats))
    if not config.shots:
        settings.append(("sim+measured", ALL, config.repeats))
    return [
        Trial(view, training, shots, episode)
        for view in dict.fromkeys(config.views)
        for training, shots, repeats in settings
        if training in config.trainings and (view == "target" or training == "measured")
        for episode in range(repeats)
    ]


def _name(trial: Trial) -> str:
    return "-".join(map(str, trial[:4]))


def _train(
    config: ConfigDict, protocol: Protocol, workdir: Path, group: tuple[Trial, ...]
) -> dict[Trial, Part]:
    recipe, folder = read_recipe(config), workdir / "checkpoints" / _name(group[0])
    keys = [trials.episode_key(config.seeds.training, trial) for trial in group]
    if group[0].training == "sim+measured":  # Both domains may have to be simulated.
        split = functools.partial(protocol.split, group[0].view, group[0].shots, group[0].episode)
        list(side_by_side(list[Callable[[], object]]([split, protocol.simulate])))
    sets = [training_sets(config, protocol, trial) for trial in group]
    runs = [fewshot.Run(key, *own, recipe) for key, own in zip(keys, sets, strict=True)]
    steps = sum(recipe.schedule(*(len(x or ()) for x in sets[0])).values())
    with progress_bar(total=steps, desc=setting_name(group[0], protocol), unit="step") as bar:
        try:
            fitted = fewshot.fit_together(
                runs,
                checkpoint_dir=folder,
                checkpoint_every=config.checkpoint_every,
                progress=lambda done: bar.update(done - bar.n),
            )
        except ValueError as error:
            raise UsageError(f"cannot train {_name(group[0])}: {error}") from error
    parts = {x[0]: _score(config, protocol, *x) for x in zip(group, runs, fitted, strict=True)}
    for trial, part in parts.items():
        name, score = setting_name(trial, protocol), part.records[0]["accuracy"]
        bar.write(f"{trial.view} view, {name}, episode {trial.episode}: {score:.1%}")
    if group[0].episode > 0 and not config.keep_all_checkpoints:
        devices.on_first(shutil.rmtree, folder)
    return parts


def _score(
    config: ConfigDict,
    protocol: Protocol,
    trial: Trial,
    run: fewshot.Run,
    fitted: fewshot.CrofNetFit,
) -> Part:
    """The arrays are `confusion` and the `CURVES` of all stages, end to end.

    A first episode also has the test rows' `features` and `labels`, and with shots the `plain` and
    `weighted` prototypes.
    """
    (_, measured, simulated, recipe), (model, bank, history) = run, fitted
    domains = [fewshot.as_domain(data) for data in (measured, simulated) if data is not None]
    if len(domains) == 2:
        domains[1] = fewshot.match_moments(domains[1], domains[0], recipe.matching)
    trained_on = fewshot.features(model, np.concatenate([domain.profiles for domain in domains]))
    test = aligned(config, protocol.split(trial.view, trial.shots, trial.episode)[1])
    labels, names = test.labelled()
    features = fewshot.features(model, test.profiles)
    predicted = fewshot.class_cosines(features, model.params["centers"]).argmax(-1)

    arrays = {name: np.concatenate([stage[name] for stage in history.values()]) for name in CURVES}
    arrays["confusion"] = np.asarray(metrics.confusion_matrix(labels, predicted, len(names)))
    if trial.episode == 0:
        arrays |= {"features": np.asarray(features), "labels": labels}
        if measured is not None:
            arrays["plain"] = np.asarray(fewshot.mean_prototypes(*bank, len(names)))
            arrays["weighted"] = np.asarray(fewshot.reliable_prototypes(*bank, len(names)))
    record = {
        **{name: getattr(trial, name) for name in Trial._fields[:5]},
        "accuracy": float(metrics.accuracy(labels, predicted)),
        **trials.feature_scores(trained_on, features, test),
        "train_rows": len(trained_on),
        "test_rows": len(test),
        "steps": len(arrays["loss"]),
    }
    return Part([record], arrays)
