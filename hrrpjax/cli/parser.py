"""The commands, their options and their help."""

import argparse
import math
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from hrrpjax import __version__

MOST_ROWS = 1_000_000  # that one command may simulate or sample

_EXAMPLES = (
    "hrrpjax inspect train.csv",
    "hrrpjax fit train.csv --out model.hrrp",
    "hrrpjax predict model.hrrp new.csv --out labels.csv",
    "hrrpjax fit --help",
)


class _Parser(argparse.ArgumentParser):
    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        """An axis such as -x would be taken for an option, so it is passed on as x-."""
        words = sys.argv[1:] if args is None else args
        return super().parse_args([re.sub(r"^-([xyzXYZ])$", r"\1-", x) for x in words], namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help\n")


Command = Callable[..., argparse.ArgumentParser]


def build_parser() -> argparse.ArgumentParser:
    """Its result's `run` is the `module.function` of this package that does the command."""
    about = "Read, recognise, match and generate radar range profiles."
    parser = _Parser("hrrpjax", **_help(about, _EXAMPLES))
    parser.add_argument("--version", action="version", version=f"hrrpjax {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, run: str, about: str, *examples: str) -> argparse.ArgumentParser:
        examples = tuple(f"hrrpjax {name} {example}" for example in examples)
        own = commands.add_parser(name, help=about.partition("\n")[0], **_help(about, examples))
        own.set_defaults(run=run)
        return own

    for add in (
        _add_looking,
        _add_recognition,
        _add_matching,
        _add_generation,
        _add_inversion,
        _add_simulation,
    ):
        add(command)
    return parser


def _add_looking(command: Command) -> None:
    own = command(
        "inspect",
        "looking.inspect",
        "Say what a file or a folder holds, and plot it.",
        "chips/17deg",
        "data.mat --variable hrrp --axis columns --scale db --out data.png",
        "jet.stl --units mm --nose -x --aspect-deg 30",
    )
    _add_input(own, "FILE")
    _add_out(own, "PLOT", "a .png, .pdf or .svg file (default: NAME.inspect.png)", required=False)
    add = _add_meshes(own)
    add("--aspect-deg", type=_within(-720.0, 720.0), default=30.0, metavar="DEG", help="(30)")
    _add_look(add)

    own = command(
        "convert",
        "looking.convert",
        "Save what was read as one plain file, which then needs no options.",
        "chips/17deg --aspect-table azimuths.csv --out target_17deg.npz",
    )
    _add_input(own, "FILE")
    _add_out(own, "FILE", "a .npz or .csv file")


def _add_recognition(command: Command) -> None:
    own = command(
        "fit",
        "recognising.fit",
        "Train a recogniser on labelled profiles.\nThey need not be aligned or scaled.",
        "train.csv --out model.hrrp",
        "shots/ --simulated simulated.npz --out model.hrrp",
        "chamber/ --variable S21 --method crofnet --out model.hrrp",
        "monday.csv tuesday.csv --out model.hrrp",
        "truck.mat --class-name truck --extend model.hrrp --out more.hrrp",
    )
    _add_training(own)
    _add_out(own, "MODEL", "the model's file")
    own.add_argument(
        "--method",
        default="kernel",
        metavar="NAME",
        help="kernel (the default), crofnet, or a baseline such as svm, knn, cnn or resnet",
    )
    own.add_argument("--simulated", type=_path, metavar="FILE", help="profiles of the same classes")
    own.add_argument("--simulated-scale", metavar="SCALE", help="as --scale, for that file")
    own.add_argument("--extend", type=_path, metavar="MODEL", help="add to this kernel model")
    _add_tracks(own)
    _add_seed(own)

    own = command(
        "predict",
        "recognising.predict",
        "Label profiles or tracks: a row for each, in order, with a confidence.",
        "model.hrrp new.csv --out labels.csv",
        "model.hrrp tracks.csv --per-track --aspect-error-deg 5 --out labels.csv",
        "model.hrrp other_radar.npy --range-spacing-m 0.15 --out labels.csv",
    )
    own.add_argument("model", type=_path, metavar="MODEL")
    _add_input(own, "FILE", view="the model's")
    _add_out(own, "CSV", "the labels")
    own.add_argument(
        "--details", action="store_true", help="add each row's familiarity and estimated aspect"
    )
    _add_labelling(own, None)
    _add_priors(own)

    report = "a report .html with a .json beside it, or only the confusion matrix as .png"
    own = command(
        "evaluate",
        "evaluating.evaluate",
        "Score a recogniser on labelled profiles.\nClasses that it does not know are the open set.",
        "model.hrrp test.csv --out report.html",
        "model.hrrp test.npz --per-track --tracks 5",
    )
    own.add_argument("model", type=_path, metavar="MODEL")
    _add_input(own, "FILE", view="the model's")
    _add_out(own, "REPORT", report, required=False)
    _add_labelling(own, 0.05)
    _add_priors(own)
    _add_seed(own)

    own = command(
        "cross-validate",
        "evaluating.cross_validate",
        "Score methods on one labelled set, holding out whole tracks, files or sectors.",
        "data.csv --method kernel svm --out report.html",
        "monday.csv tuesday.csv friday.csv --by file",
    )
    _add_training(own)
    _add_out(own, "REPORT", report, required=False)
    own.add_argument("--method", nargs="+", default=["kernel"], metavar="NAME", help="as for fit")
    own.add_argument(
        "--by",
        choices=("track", "file", "sector"),
        default="track",
        help="what is held out whole (default: tracks, bursts and near-copies)",
    )
    own.add_argument("--folds", type=_within(2, 100), default=5, metavar="N", help="(default: 5)")
    _add_labelling(own, 0.05)
    _add_seed(own)

    own = command(
        "export",
        "recognising.export",
        "Write a recogniser as one file that predicts with JAX alone.\n"
        "Use it as jax.export.deserialize(bytearray(content)).call(magnitudes).",
        "model.hrrp --out model.jax",
    )
    own.add_argument("model", type=_path, metavar="MODEL")
    _add_out(own, "FILE", "the program (default: MODEL.jax)", required=False)


def _add_training(parser: argparse.ArgumentParser) -> None:
    _add_input(parser, "TRAIN")
    parser.add_argument("more", nargs="*", type=_path, metavar="MORE", help="further files")
    parser.add_argument("--class-name", metavar="NAME", help="the class of all of the rows")


def _add_tracks(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tracks",
        type=lambda text: int(text) if text.isdecimal() else text.lower(),
        metavar="burst|file|N",
        help="what stands for a track, if no array or column is named track: N is a run of rows",
    )


def _add_answers(parser: argparse.ArgumentParser, false_rejection: float | None) -> None:
    parser.add_argument("--per-track", action="store_true", help="give one label for each track")
    _add_tracks(parser)
    parser.add_argument(
        "--false-rejection",
        type=_within(0.001, 0.999),
        default=false_rejection,
        metavar="SHARE",
        help="answer unknown for unfamiliar targets, and so for about this share of known ones",
    )


def _add_labelling(parser: argparse.ArgumentParser, false_rejection: float | None) -> None:
    _add_answers(parser, false_rejection)
    parser.add_argument(
        "--aspect-error-deg",
        type=_within(0.0, 180.0),
        metavar="DEG",
        help="use the file's aspects, which are known to this standard deviation",
    )


def _add_priors(parser: argparse.ArgumentParser) -> None:
    def prior(text: str) -> tuple[str, float]:
        name, _, share = text.rpartition("=")
        return name, float(share)

    parser.add_argument(
        "--priors",
        nargs="+",
        type=prior,
        metavar="CLASS=SHARE",
        help="how often some classes occur. The others share the rest (default: all alike)",
    )


def _add_matching(command: Command) -> None:
    own = command(
        "scatterers",
        "scatterers.scatterers",
        "Find the scatterers of complex profiles, off the grid. A burst is solved jointly.",
        "HB03787.015 --profile 26 --plot stems.png",
        "boat.ffe --out scatterers.csv",
        "pulses.mat --pulses 16 --window hamming --gate -5 5",
    )
    _add_input(own, "FILE", view="pulses")
    _add_out(own, "CSV", "a row for each scatterer (default: print them)", required=False)
    own.add_argument("--plot", type=_path, help="a plot of the first profile that is solved")
    own.add_argument("--profile", type=_within(1), metavar="N", help="only this one, from 1")
    own.add_argument(
        "--most", type=_within(1, 128), default=32, metavar="N", help="in a profile (32)"
    )
    own.add_argument(
        "--dynamic-range-db",
        type=_within(1.0, 80.0),
        default=30.0,
        metavar="DB",
        help="how far under a profile's peak to look, if the noise allows (30)",
    )
    own.add_argument(
        "--pulses",
        type=_within(1, 1024),
        metavar="N",
        help="rows that share their scatterers (default: a burst if the file has them, else 1)",
    )
    own.add_argument(
        "--window",
        metavar="NAME",
        help="the samples' weighting: none, hamming, hann, taylor35, kaiser6 or the like",
    )
    own.add_argument(
        "--gate",
        type=float,
        nargs=2,
        metavar=("NEAR", "FAR"),
        help="list only these ranges from the window's middle: in metres, or else in cells",
    )
    own.add_argument(
        "--noise-rms",
        type=_within(0.0),
        metavar="LEVEL",
        help="the noise in one cell, in the profiles' units (default: estimated)",
    )

    own = command(
        "library",
        "matching.library",
        "Build a template library from labelled bursts of complex profiles.",
        "templates.npz --out vehicles.library",
        "truck.mat --pulses 10 --class-name truck --extend vehicles.library --out more.library",
    )
    _add_input(own, "FILE", view="pulses")
    _add_out(own, "LIBRARY", "the library's file")
    own.add_argument("--pulses", type=_within(2, 1024), metavar="N", help="rows in each burst")
    own.add_argument("--class-name", metavar="NAME", help="the class of all of the file")
    own.add_argument("--extend", type=_path, metavar="LIBRARY", help="add to these templates")
    matchers = ("speckle", "ssm-anm")
    own.add_argument("--method", type=str.lower, choices=matchers, help="(default: speckle)")

    own = command(
        "match",
        "matching.match",
        "Match each burst against a template library.",
        "vehicles.library queries.npz --out matches.csv",
        "vehicles.library tracks.npz --per-track --false-rejection 0.05",
    )
    own.add_argument("library", type=_path, metavar="LIBRARY")
    _add_input(own, "FILE", view="pulses")
    _add_out(own, "CSV", "a row for each burst (default: print them)", required=False)
    own.add_argument("--method", type=str.lower, choices=matchers, help="(default: the library's)")
    own.add_argument(
        "--pulses", type=_within(2, 1024), metavar="N", help="rows in each burst (the library's)"
    )
    _add_answers(own, None)
    own.add_argument(
        "--held-out",
        type=_path,
        metavar="FILE",
        help="bursts of known targets that set the threshold (default: the templates themselves)",
    )


def _add_generation(command: Command) -> None:
    own = command(
        "fit-generator",
        "generating.fit",
        "Train a generator of profiles.\nIt centres them, and holds some out.",
        "ships.npz --out ships.generator",
        "train.csv --model gan --conditions class_name --out gan.generator",
    )
    _add_input(own, "TRAIN")
    _add_out(own, "GENERATOR", "the generator's file")
    own.add_argument("--model", choices=("ddpm", "gan"), default="ddpm", help="(default: ddpm)")
    own.add_argument(
        "--conditions",
        nargs="*",
        metavar="NAME",
        choices=("aspect_deg", "length_m", "width_m", "class_name"),
        help="of %(choices)s (default: aspect and size as far as known, and class if size is not)",
    )
    own.add_argument("--steps", type=_within(1, 10**8), metavar="N", help="the most updates")
    own.add_argument(
        "--align",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="whether to centre each target (the default), or leave it at its range gate",
    )
    own.add_argument(
        "--plot", type=_path, metavar="FILE", help="draws beside real rows (GENERATOR.inspect.png)"
    )
    _add_seed(own)

    own = command(
        "distil",
        "generating.distil",
        "Make a DDPM into a generator that draws in one step.\nTRAIN gives the conditions.",
        "ships.generator ships.npz --out fast.generator",
    )
    own.add_argument("generator", type=_path, metavar="DDPM")
    _add_input(own, "TRAIN")
    _add_out(own, "GENERATOR", "the new generator's file")
    own.add_argument("--pairs", type=_within(1, MOST_ROWS), metavar="N", help="draws to imitate")
    own.add_argument("--steps", type=_within(1, 10**8), metavar="N", help="updates to make")
    _add_seed(own)

    own = command(
        "sample",
        "generating.sample",
        "Draw profiles from a generator.",
        "ships.generator --length-m 120 --width-m 20 --count 360 --out drawn.npz",
    )
    own.add_argument("generator", type=_path, metavar="GENERATOR")
    _add_drawing(own)
    own.add_argument("--length-m", type=float, metavar="M")
    own.add_argument("--width-m", type=float, metavar="M")


def _add_inversion(command: Command) -> None:
    own = command(
        "restore",
        "inverting.restore",
        "Fill occluded or jammed cells and remove noise, with a DDPM.\n"
        "Cells that are 0 between two echoes count as occluded.",
        "vehicles.generator occluded.csv --out restored.npz --spread spread.npz",
        "vehicles.generator jammed.csv --hidden 60:66 --noise-rms 0.02 --out restored.npz",
    )
    own.add_argument("generator", type=_path, metavar="DDPM")
    _add_input(own, "FILE")
    _add_out(own, "FILE", "a .npz or .csv file")
    add = own.add_argument
    add("--spread", type=_path, metavar="FILE", help="for the deviation of each cell")
    add("--hidden", nargs="+", type=_span, metavar="FIRST:STOP", help="cells lost in every row")
    add("--jammed-above", type=_within(0.0), default=math.inf, metavar="LEVEL", help="an amplitude")
    add("--noise-rms", type=_within(0.0), default=0.0, metavar="LEVEL", help="of noise to remove")
    add("--known-target", action="store_true", help="use the file's class, size and aspect")
    _add_seed(own)

    own = command(
        "estimate",
        "inverting.estimate",
        "Estimate ships' lengths and aspects from their profiles, with a DDPM.\n"
        "The looks of a track share a length.",
        "ships.generator looks.npz --tracks 10 --out sizes.csv",
        "ships.generator looks.npz --known aspect_deg --out sizes.csv",
    )
    own.add_argument("generator", type=_path, metavar="DDPM")
    _add_input(own, "FILE")
    _add_out(own, "CSV", "(default: print them)", required=False)
    own.add_argument("--known", choices=("aspect_deg", "length_m"), help="a column to take as true")
    _add_tracks(own)
    _add_seed(own)


def _add_simulation(command: Command) -> None:
    own = command(
        "simulate",
        "simulating.simulate",
        "Simulate labelled profiles, or complex bursts for matching, of your CAD models or ours.",
        "--meshes jet.stl drone.obj --units mm --like measured.npz --out simulated.npz",
        "--echoes jet.ffe drone.ffe --like measured.npz --out simulated.npz",
        "--classes T72 BMP2 M35 --out simulated.npz",
        "--classes T72 BMP2 M35 --field --count 10 --out shots.csv",
        "aircraft --bandwidth-hz 1e9 --cells 256 --snr-db 20 --out aircraft.npz",
        "ships --ships 100 --count 40 --out ships.npz",
        "bursts --classes T72 BMP2 --aspects-deg 0 90 --count 90 --out templates.npz",
    )
    kinds = ("vehicles", "ships", "aircraft", "bursts")
    own.add_argument("kind", nargs="?", choices=kinds, default=kinds[0], help="(default: vehicles)")
    _add_drawing(own)
    own.add_argument(
        "--field",
        action="store_true",
        default=None,
        help="vehicles off their models, by another radar",
    )
    own.add_argument("--ships", type=_within(1, 10_000), metavar="N", help="in the fleet (20)")
    files: dict[str, Any] = {"nargs": "+", "type": _path, "metavar": "FILE"}
    own.add_argument("--meshes", **files, help="STL, OBJ, PLY or glTF files, a class each")
    own.add_argument("--echoes", **files, help="sweeps from a solver or a chamber, a class each")

    add = own.add_argument_group("the radar").add_argument
    add("--like", type=_path, metavar="DATA", help="profiles whose radar and aspects to imitate")
    add("--bandwidth-hz", type=_within(1e3, 1e12), metavar="HZ")
    add("--cells", type=_within(8, 8192), metavar="N", help="see also --range-spacing-m")
    add(
        "--sidelobe-db",
        type=_within(0.0, 120.0),
        metavar="DB",
        help="of the Taylor window, or 0 for no window",
    )
    add("--snr-db", type=_within(-50.0, 150.0), metavar="DB", help="over the range window")
    add("--pulses", type=_within(1, 1024), metavar="N", help="in a burst (10), or in a profile")
    add("--aperture-deg", type=_within(0.0, 90.0), metavar="DEG", help="the turn over those pulses")
    _add_look(add)
    _add_meshes(own)
    _add_reading(own, "DATA")


def _add_look(add: Callable[..., object]) -> None:
    add("--centre-hz", type=_within(1e6, 1e13), metavar="HZ", help="(default: X band)")
    add("--depression-deg", type=_within(-90.0, 90.0), metavar="DEG", help="negative from below")
    add("--polarisation", type=str.upper, choices=("HH", "HV", "VH", "VV"), help="(VV)")
    add("--ground", choices=("none", "soil", "sea", "metal"), help="(none, under a mesh)")


def _add_meshes(parser: argparse.ArgumentParser) -> Callable[..., object]:
    def coating(text: str) -> tuple[str, complex]:
        name, _, value = text.rpartition("=")
        return name, complex(value)

    about = "The first four take one value for all meshes, or one for each."
    add = parser.add_argument_group("meshes", about).add_argument
    add("--units", nargs="+", metavar="UNIT", help="m (the default), cm, mm, in or ft")
    add("--length-m", nargs="+", type=float, metavar="M", help="scale it to this length instead")
    add("--nose", nargs="+", metavar="AXIS", help="the file's axis that points forward (+x)")
    add("--up", nargs="+", metavar="AXIS", help="the one that points up (+z)")
    add("--reflection", nargs="+", type=coating, metavar="PART=R", help="metal is -1, absorber 0")
    add("--ground-height-m", type=float, metavar="M", help="such as a waterline (its lowest point)")
    add("--bounces", type=_within(1, 64), metavar="N", help="the most of a ray (24)")
    add("--spacing-m", type=_within(1e-6), metavar="M", help="of the finest rays (by its size)")
    add("--most-rays", type=_within(1.0), metavar="N", help="the limit for each mesh (1e11)")
    return add


def _add_input(parser: argparse.ArgumentParser, name: str, view: str = "target") -> None:
    parser.add_argument("file", type=_path, metavar=name, help="a file or a folder of profiles")
    _add_reading(parser, name, view)


def _add_reading(parser: argparse.ArgumentParser, name: str, view: str = "target") -> None:
    """The fields of `io.Options`."""
    add = parser.add_argument_group(f"how to read {name}, where it does not say").add_argument
    add("--variable", metavar="NAME", help="the array, sheet or quantity to read, such as S21")
    add(
        "--axis",
        metavar="rows|columns",
        help="which way the profiles lie, or the order of three axes, as cells,pulses,bursts",
    )
    add(
        "--label-column",
        type=_column,
        metavar="COLUMN",
        help="a name, first, last, none, a number from 0, or one-hot columns such as 0:10",
    )
    add("--cell-columns", type=_span, metavar="FIRST:STOP", help="the range cells, such as 2:130")
    add("--label-file", type=_path, metavar="FILE", help="labels, or a table of labels and facts")
    add("--first-label", type=int, metavar="0|1", help="the number of the first class name")
    add(
        "--name-pattern",
        metavar="PATTERN",
        help="where file names hold {class}, {aspect}, {elevation}, {theta} or {phi}, with * for "
        "the rest, such as '{class}_*_{aspect}'",
    )
    add("--files", metavar="GLOB", help="which of a folder's files to read, such as '*.mat'")
    add(
        "--sweeps",
        action=argparse.BooleanOptionalAction,
        help="whether the values are samples at stepped frequencies, to become profiles",
    )
    add("--frequency-step-hz", type=float, metavar="HZ", help="the step of such sweeps")
    add(
        "--parts",
        metavar="A,B",
        help="of complex values: real,imag, or magnitude or db and then degrees or radians",
    )
    add("--decimal", metavar="point|comma", help="a table's decimal mark")
    add("--scale", metavar="amplitude|power|db", help="what the values are")
    add("--range-spacing-m", type=float, metavar="M", help="the size of a cell")
    add("--view", help=f"of a chip: target, strip, clutter, subapertures, pulses (default: {view})")
    add("--domain", help="keep only the measured, the simulated or the generated rows")
    add(
        "--aspect-table",
        type=_path,
        metavar="CSV",
        help="columns file and aspect_deg, for a folder",
    )
    add("--max-bytes", type=_within(1.0), metavar="N", help="the most data to read (2 GiB)")


def _add_out(parser: argparse.ArgumentParser, name: str, about: str, required: bool = True) -> None:
    parser.add_argument("--out", type=_path, metavar=name, help=about, required=required)
    parser.add_argument(
        "--force", action="store_true", help="replace a file even if it is of another kind"
    )


def _add_drawing(parser: argparse.ArgumentParser) -> None:
    _add_out(parser, "FILE", "a .npz or .csv file")
    parser.add_argument("--classes", nargs="+", metavar="NAME", help="(default: all)")
    parser.add_argument(
        "--count", type=_within(1, MOST_ROWS), default=100, metavar="N", help="of each class (100)"
    )
    parser.add_argument(
        "--aspects-deg",
        nargs="+",
        type=_within(-720.0, 720.0),
        metavar="DEG",
        help="one aspect, or two to spread them between (0 360, or those a generator knows)",
    )
    _add_seed(parser)


def _add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=_within(0, 2**31 - 1), default=0, metavar="N", help="(default: 0)"
    )


def _help(about: str, examples: tuple[str, ...]) -> dict[str, Any]:
    return {
        "description": about,
        "epilog": "\n  ".join(["examples:", *examples]),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _within(least: float, most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := type(least)(text)) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from {least:,} to {most:,}")
        return value

    return number


def _span(text: str) -> range:
    if not (found := re.fullmatch(r"(-?\d+):(-?\d+)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not two column numbers, such as 2:130")
    return range(int(found[1]), int(found[2]))


def _column(text: str) -> str | int | range:
    if re.fullmatch(r"-?\d+(:-?\d+)?", text):
        return _span(text) if ":" in text else int(text)
    return text
