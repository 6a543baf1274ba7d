"""Write the table of docs/performance.md from the benchmarks' JSON files, as `make bench` does.

python -m benchmarks.table FOLDER
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

PAGE = Path(__file__).parents[1] / "docs/performance.md"
BEGIN, END = "<!-- make bench writes from here -->", "<!-- to here -->"


class Row(NamedTuple):
    """One line of the table."""

    job: str
    ours: str
    beside: str = ""
    ratio: float | None = None


def _number(x: float) -> str:
    return f"{float(f'{x:.3g}'):,g}"


def _time(seconds: float) -> str:
    return f"{_number(seconds)} s" if seconds >= 1 else f"{_number(1e3 * seconds)} ms"


def _training(found: Any) -> Iterator[Row]:
    jobs = {
        "crofnet_step": "CROF-Net's step, 32 by 128 cells",
        "crofnet_latency": "CROF-Net's label of one profile",
        "unet_step": "The U-Net's step, 128 by 200 cells",
    }
    for name, job in jobs.items():
        own, times = found[name], found[name]["seconds"]
        share = f"{100 * own['share_of_product_rate']:.0f} % of {own['product_gflop_per_s']:.0f}"
        ways = {
            way[6:].replace("_in_cpp", " in C++"): x for way, x in times.items() if "torch" in way
        }
        peers = [f"{way} {_time(x)}" for way, x in ways.items()]
        ours = f"{_time(times['hrrpjax'])}, at {share} GFLOP/s"
        yield Row(job, ours, f"PyTorch {', '.join(peers)}", found["ratios"][name])
        if plain := times.get("hrrpjax_weights_as_arguments"):
            ratio = found["ratios"][name] * times["hrrpjax"] / plain
            yield Row("The same by a plain call of `predict`", _time(plain), "The same", ratio)


def _sweeps(found: Any) -> Iterator[Row]:
    one, ten, times = found["one_episode"], found["ten_episodes"], found["ten_trainings_seconds"]
    yield Row(
        "Compilations of ten episodes", str(ten["compilations"]), f"One: {one['compilations']}"
    )
    cached, empty = _time(found["cached_seconds"]), f"With an empty cache {_time(one['seconds'])}"
    yield Row("A smoke run, the second time", cached, empty, found["ratios"]["cache"])
    together, in_turn = _time(times["together"]), f"In turn {_time(times['in_turn'])}"
    yield Row("Ten short trainings under `vmap`", together, in_turn, found["ratios"]["together"])


def _interruption(found: Any) -> Iterator[Row]:
    when = f"{found['before_the_results']} kills came before the results"
    when += f", {found['inside_a_checkpoint']} inside a checkpoint"
    yield Row(
        "Killed runs that continue to the same records",
        f"{found['equal_records']} of {found['kills']}",
        when,
    )


def _scaling(found: Any) -> Iterator[Row]:
    def cost(one: Any) -> str:
        return f"{_time(one['seconds'])}, {one['peak_mb'] / 1e3:.2f} GB"

    for name, (few, many) in found["costs"].items():
        beside = f"Of {few['count']:,}: {cost(few)}"
        yield Row(f"`{name}` of {many['count']:,}", cost(many), beside, found["ratios"][name])


def _anm(found: Any) -> Iterator[Row]:
    def cost(one: Any) -> str:
        return f"{_time(one['seconds_per_problem'])}, {100 * one['solved']:.0f} % solved"

    for snr_db in (20, 40):
        own = found[f"at_{snr_db}_db"]
        for name in ("anm", "anm_admm"):
            ours = f"{cost(own[name])} in {own[name]['mean_iterations']:.1f} steps"
            peer = f"SCS {_time(own['scs']['seconds_per_problem'])}"
            yield Row(f"`{name}`, a problem at {snr_db} dB", ours, peer, own[name]["ratio"])
    for level, one in found["vehicles_by_snr_db"].items():
        yield Row(f"`anm`, a vehicle at {level} dB", f"{cost(one)}, {one['mean_atoms']:.0f} atoms")
    short, long = (found["by_samples"][samples] for samples in ("64", "1024"))
    yield Row("`anm`, a problem of 1,024 samples", cost(long), f"Of 64: {cost(short)}")
    for name, one in found["hundreds_in_1024_samples"].items():
        yield Row(f"The same, of {name}", f"{cost(one)}, {one['mean_atoms']:.0f} atoms")
    joint = found["joint"]
    yield Row(
        "`anm_joint`, a burst of 10 pulses",
        cost(joint),
        f"SCS {_time(joint['scs_seconds'])}",
        joint["ratio"],
    )


def _matching(found: Any) -> Iterator[Row]:
    times, whole = found["seconds_per_query"], found["seconds_per_burst"]
    beside = f"NumPy's correlation {_time(whole['numpy_correlation'])}"
    for job, name in (("A whole `match`", "default"), ("The same by SSM-ANM", "ssm_anm")):
        ours = f"{_time(whole[name])}, or {1 / whole[f'{name}_batch']:,.0f} a second in a batch"
        yield Row(job, ours, beside, whole["numpy_correlation"] / whole[name])
    best = min(times["numpy"], times["numpy_templates_last"])
    for job, name in (
        ("SSM-ANM's scores, one query to a call", "hrrpjax_one_by_one"),
        ("The same, 32 to a call", "hrrpjax"),
    ):
        yield Row(job, _time(times[name]), f"NumPy's best layout {_time(best)}", best / times[name])


def _sampling(found: Any) -> Iterator[Row]:
    times, costs = found["seconds_per_profile"], found["seconds_of"]
    beside = f"800 ancestral steps {_time(times['ancestral'])}"
    for way, ratio in (("default", "ancestral"), ("distilled", "distilled")):
        yield Row(
            f"A profile by the {way} sampler", _time(times[way]), beside, found["ratios"][ratio]
        )
        quality = found[f"{way}_over_ancestral"].items()
        changes = ", ".join(f"{name} {100 * (x - 1):+.1f} %" for name, x in quality)
        yield Row("Its scores", changes, "Those of 800 steps")
    yield Row(
        "Distilling it", _time(costs["distillation"]), f"Training it {_time(costs['training'])}"
    )


def _simulator(found: Any) -> Iterator[Row]:
    times = found["seconds_per_pulse"]
    beside = (
        f"NumPy in 64 bits {_time(times['numpy'])}, which differs by {found['relative_error']:.0e}"
    )
    yield Row("A pulse of a T72", _time(times["hrrpjax"]), beside, found["ratios"]["numpy"])
    rays, (faces, more) = found["rays"], found["rays"]["faces"]
    times = rays["seconds_per_aspect"]
    ours = f"{_time(times['hrrpjax'])}, with an error of {rays['error_db']:.0f} dB"
    beside = (
        f"NumPy {_time(times['numpy_rays'])}, with {rays['peer_error_db']:.0f} dB at "
        f"{rays['peer_rays']} rays to a wavelength"
    )
    yield Row(f"An aspect of `{rays['mesh']}`", ours, beside, found["ratios"]["numpy_rays"])
    beside = f"NumPy with a recurrence over frequency {_time(times['tuned_numpy_rays'])}"
    yield Row("The same", _time(times["hrrpjax"]), beside, found["ratios"]["tuned_numpy_rays"])
    yield Row(
        f"360 aspects of its {faces:,} faces",
        f"{_time(rays['turn_s'])}, {rays['peak_mb'] / 1e3:.2f} GB",
        f"Cut into {more:,}: {_time(rays['fine_turn_s'])}",
    )
    if "ship_s_per_aspect" in rays:
        yield Row("An aspect of a 156 m ship on the sea", _time(rays["ship_s_per_aspect"]))


def _recognition(found: Any) -> Iterator[Row]:
    ours, peer, rows = found["seconds"], found["peer_seconds"], found["rows"]
    jobs = {
        "fit": f"`hrrpjax fit` of {rows['train']:,} {rows['kind']} rows",
        "predict": f"`hrrpjax predict` of {rows['test']:,}",
        "look": "One look in a running program, by `predict`",
    }
    for name, job in jobs.items():
        yield Row(
            job, _time(ours[name]), f"MultiRocket-Hydra {_time(peer[name])}", found["ratios"][name]
        )
    yield Row("By `tracks.update`", _time(ours["look_update"]))
    yield Row("By `kernel.scores`", _time(ours["look_scores"]))
    for name, job in (
        ("first_fit", "`hrrpjax fit` of 100"),
        ("predict_one", "`hrrpjax predict` of one"),
    ):
        cost = f"{_time(ours[name])}, or {found['start_ups'][name]:.1f} start-ups"
        yield Row(job, cost, f"JAX's start-up {_time(ours['start_up'])}")


def _commands(found: Any) -> Iterator[Row]:
    def cost(name: str) -> str:
        return f"{_time(found[name]['seconds'])}, {found[name]['peak_mb'] / 1e3:.2f} GB"

    yield Row("`hrrpjax --help`", _time(found["help_s"]))
    for name in ("fit", "predict"):
        ratio = 10 * found[f"{name}_3000"]["seconds"] / found[f"{name}_30000"]["seconds"]
        beside = f"Of 3,000: {cost(f'{name}_3000')}"
        yield Row(f"`hrrpjax {name}` of 30,000", cost(f"{name}_30000"), beside, ratio)
    ratio = found["ratios"]["loadtxt"]
    beside = f"NumPy's `loadtxt` {_time(ratio * found['load_s'])}"
    yield Row("`load` of those rows", _time(found["load_s"]), beside, ratio)


ROWS = {
    rows.__name__[1:]: rows
    for rows in (
        _training,
        _sweeps,
        _interruption,
        _scaling,
        _anm,
        _matching,
        _sampling,
        _simulator,
        _recognition,
        _commands,
    )
}


def _growth(title: str, first: str, found: dict[str, Any]) -> Iterator[str]:
    yield from ("", f"| {title} | Given | {first} | Again | Ten times as much |", "|---" * 5 + "|")
    for name, own in found.items():
        times = (own[run] for run in ("first", "again", "tenfold"))
        cells = [_time(x["seconds"] if isinstance(x, dict) else x) for x in times]
        yield f"| `{name}` | {own['given']} | {' | '.join(cells)} |"


def table(folder: Path) -> str:
    """The machines that the figures are from, and the tables, in Markdown."""
    names = *ROWS, "survey", "functions"
    found = {name: json.loads((folder / f"{name}.json").read_text("utf-8")) for name in names}
    machines = " and ".join(dict.fromkeys(figures["machine"] for figures in found.values()))
    lines = [f"On {machines}, with PyTorch {found['training']['torch']}.", ""]
    lines += ["| Benchmark | Job | Ours | Beside | Ratio |", "|---|---|---|---|---|"]
    for name, rows in ROWS.items():
        for number, row in enumerate(rows(found[name])):
            ratio = "" if row.ratio is None else _number(row.ratio)
            lines.append(f"| {' | '.join([f'`{name}`' * (number == 0), *row[:3], ratio])} |")
    lines += _growth("Command, by `survey`", "Empty cache", found["survey"]["costs"])
    lines += _growth("Function, by `functions`", "First call", found["functions"]["seconds"])
    return "\n".join(lines)


if __name__ == "__main__":
    page = PAGE.read_text("utf-8")
    before, after = page[: page.index(BEGIN)], page[page.index(END) :]
    PAGE.write_text(f"{before}{BEGIN}\n\n{table(Path(sys.argv[1]))}\n\n{after}", "utf-8")
