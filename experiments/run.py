r"""Run an experiment: `python -m experiments.run --config=NAME --workdir=DIR`.

It writes DIR/results.json and DIR/report.html. The same command continues an interrupted run.
Change a setting with --config.KEY=VALUE, and size the run with --config.budget=smoke|cpu|paper.

Examples:
  python -m experiments.run --list
  python -m experiments.run --config=crofnet/demo --workdir=runs/demo
  python -m experiments.run --config=crofnet/mstar_sector --workdir=runs/ten_shots \
      --config.views="('target',)" --config.shots="(10,)"
"""

import argparse
import contextlib
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ml_collections import ConfigDict

from experiments import configuration
from experiments.configuration import UsageError
from hrrpjax.lazy import lasting_imports


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m experiments.run",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--config", metavar="NAME", help="a name from --list, or a file's path")
    parser.add_argument("--workdir", metavar="DIR", type=Path, help="where the run is kept")
    parser.add_argument("--list", action="store_true", help="list the configs, or --config's keys")
    several = parser.add_argument_group("several processes", "Give each the same command.")
    several.add_argument("--distributed", action="store_true", help="let JAX detect the cluster")
    several.add_argument("--coordinator", metavar="HOST:PORT", help="or: where process 0 listens")
    several.add_argument("--processes", metavar="N", type=int, help="how many there are")
    several.add_argument("--process", metavar="I", type=int, help="which this one is, from 0")
    several.add_argument(
        "--cards", metavar="I", type=int, nargs="+", help="its GPUs, where processes share a host"
    )
    args, rest = parser.parse_known_args(argv)
    try:
        _run(args, _overrides(rest))
    except (UsageError, OSError, FloatingPointError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError | BlockingIOError) else 1
    except KeyboardInterrupt:
        return _interrupted()
    return 0


def _interrupted() -> int:
    os.write(2, b"\ninterrupted: give the same command to continue\n")
    return 130


def _run(args: argparse.Namespace, overrides: dict[str, str]) -> None:
    if args.config is None:
        if not args.list:
            raise UsageError("give --config=NAME and --workdir=DIR. --list shows the names")
        for name, summary in configuration.available().items():
            print(f"{name:24} {summary}")
        return
    with lasting_imports():
        config = configuration.load(args.config, overrides)
    if args.list:
        for key, value in configuration.flatten(config.to_dict()):
            print(f"{key} = {value!r}")
        return
    if args.workdir is None:
        raise UsageError("give --workdir=DIR, the folder in which to keep the run")
    workdir = args.workdir.expanduser()
    _join(args)
    with _compiling_for(config.budget), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: print(f"warning: {message}", file=sys.stderr)
        run(config, workdir)
    print(f"results: {workdir / 'results.json'}\nreport:  {workdir / 'report.html'}")


def run(config: ConfigDict, workdir: Path) -> None:
    """Run whatever `workdir` still lacks of `config`, and write its results and its report."""
    # Here, so that --help and a mistyped name answer at once.
    from experiments import migration, studies, tour

    config = migration.as_begun(config, workdir)
    (tour.run if config.get("task") == "tour" else studies.run_study)(config, workdir)


def _join(args: argparse.Namespace) -> None:
    import jax

    # The preemption service would swallow a scheduler's SIGTERM, which must end the run.
    jax.config.update("jax_enable_preemption_service", False)
    given = [x is not None for x in (args.coordinator, args.processes, args.process)]
    if (
        all(given)
        and re.fullmatch(r".+:\d+", args.coordinator)
        and 0 <= args.process < args.processes
    ):
        jax.distributed.initialize(
            args.coordinator,
            args.processes,
            args.process,
            local_device_ids=own_cards(args, os.environ),
            coordinator_bind_address=args.coordinator,  # JAX's default is every interface
            cluster_detection_method="deactivate",
        )
    elif any(given):
        raise UsageError(
            "give --coordinator=HOST:PORT, --processes=N and a --process from 0 to N-1"
        )
    elif args.distributed:
        try:
            jax.distributed.initialize(local_device_ids=args.cards)
        except ValueError as error:
            raise UsageError(f"no cluster was detected: give --coordinator ({error})") from error


def own_cards(args: argparse.Namespace, environment: Mapping[str, str]) -> list[int] | None:
    """The GPUs that this process claims, or `None` for all that it sees.

    Processes that meet over loopback share a host. Each takes the card of its own number, unless
    the environment has shared the cards out already.
    """
    is_local = re.fullmatch(r"(localhost|127(\.\d+){3}|\[::1\]):\d+", args.coordinator)
    visible = environment.get("CUDA_VISIBLE_DEVICES")
    is_shared_out = "JAX_LOCAL_DEVICE_IDS" in environment or (
        visible is not None and len(visible.split(",")) < args.processes
    )
    return args.cards or (
        [args.process] if is_local and args.processes > 1 and not is_shared_out else None
    )


@contextlib.contextmanager
def _compiling_for(budget: str) -> Iterator[None]:
    """A smoke run is nearly all compilation, so it compiles quickly to slow code."""
    import jax

    from hrrpjax import devices

    devices.cache_compilations()
    option = "jax_disable_most_optimizations"
    before = jax.config.read(option)
    jax.config.update(option, before or budget == "smoke")
    try:
        yield
    finally:
        jax.config.update(option, before)


def _overrides(words: list[str]) -> dict[str, str]:
    overrides, remaining = {}, iter(words)
    for word in remaining:
        flag, equals, attached = word.partition("=")
        value = attached if equals else next(remaining, None)
        if not flag.startswith("--config.") or value is None:
            raise UsageError(f"cannot read {word!r}: write a setting as --config.KEY=VALUE")
        overrides[flag.removeprefix("--config.")] = value
    return overrides


if __name__ == "__main__":
    # On small matrices OpenBLAS's threads gain nothing, and on a busy machine they spin for long.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A kill is safe at any moment, so an interrupt need not wait for the threads that are training.
    signal.signal(signal.SIGINT, lambda *_: os._exit(_interrupted()))
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    if status := main():  # XLA aborts if the interpreter ends while it computes.
        os._exit(status)
