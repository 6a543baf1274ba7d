"""Run a CROF-Net config's trials, then write its results and its report."""

import functools
import shutil
import sys
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict
from tqdm import tqdm

from experiments import workdir as folder
from experiments.crofnet import sections, trials
from experiments.crofnet.settings import read_recipe
from experiments.crofnet.trials import Finding, Trial
from experiments.protocols import Protocol, open_protocol
from experiments.report import Outcome, write_report
from hrrpjax import devices, fewshot, metrics
from hrrpjax.cli.terminal import progress_bar


def run(config: ConfigDict, workdir: Path) -> Outcome:
    """Run whatever `workdir` still lacks. Nothing is written until config and data are checked."""
    recipe, planned = read_recipe(config), trials.plan(config)
    protocol = open_protocol(config, workdir)
    with folder.claim(workdir, config.to_dict(), protocol.fingerprint):
        findings = _run_trials(config, recipe, planned, protocol, workdir)
        records = [finding.record for finding in findings.values()]
        model = _cost(recipe, protocol, planned[0])
        results = folder.write_results(workdir, config.to_dict(), records, model=model)
        print("writing the report", flush=True)
        content = sections.build(results, findings, protocol, recipe)
        lead = sections.lead(config, protocol)
        write_report(workdir / "report.html", config.title, lead, content)
    return Outcome(records, lead, content)


def _run_trials(
    config: ConfigDict,
    recipe: fewshot.Recipe,
    planned: list[Trial],
    protocol: Protocol,
    workdir: Path,
) -> dict[Trial, Finding]:
    paths = {trial: workdir / "trials" / f"{trial.name}.npz" for trial in planned}
    missing = {trial for trial in planned if not folder.has_trial(paths[trial])}
    if len(missing) < len(planned):
        print(f"continuing: {len(planned) - len(missing)} of {len(planned)} trials are done")
    groups = trials.in_groups(planned, config.together)
    steps = {group: trials.count_steps(group[0], protocol, recipe) for group in groups}
    waiting = [group for group in groups if missing.intersection(group)]
    total = sum(steps.values())
    done = total - sum(steps[group] for group in waiting)
    with progress_bar(total=total, initial=done, unit="step") as bar:
        for group in waiting:
            bar.set_description(
                f"trial {planned.index(group[0]) + 1}/{len(planned)}", refresh=False
            )
            checkpoint_dir = workdir / "checkpoints" / group[0].name
            findings = trials.run_trials(
                group,
                protocol,
                recipe,
                config.seeds.training,
                checkpoint_dir=checkpoint_dir,
                checkpoint_every=config.checkpoint_every,
                progress=functools.partial(_show_progress, bar, done),
            )
            for trial, finding in zip(group, findings, strict=True):
                folder.write_trial(paths[trial], *finding)
                name, score = sections.setting_name(trial, protocol), finding.record["accuracy"]
                bar.write(f"{trial.view} view, {name}, episode {trial.episode}: {score:.1%}")
            if group[0].episode > 0 and not config.keep_all_checkpoints:
                devices.on_first(shutil.rmtree, checkpoint_dir)
            done += steps[group]
            sys.stdout.flush()
    return {trial: Finding(*folder.read_trial(path)) for trial, path in paths.items()}


def _show_progress(bar: tqdm, before: int, steps: int) -> None:
    bar.update(before + steps - bar.n)


def _cost(recipe: fewshot.Recipe, protocol: Protocol, trial: Trial) -> dict[str, Any]:
    _, test = protocol.split(trial.view, trial.shots, trial.episode)
    classes, cells = len(test.labelled()[1]), test.profiles.shape[1]
    model = fewshot.init_model(
        jax.random.key(0), classes, cells, recipe.backbone, recipe.sub_centers
    )
    return {
        "parameters": metrics.count_parameters(model),
        "flops": metrics.count_flops(fewshot.predict, model, np.ones((1, cells))),
    }
