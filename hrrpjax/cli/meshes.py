"""What `simulate` and `inspect` do with CAD files."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hrrpjax import plots, sim
from hrrpjax.cli import outputs
from hrrpjax.cli.terminal import say
from hrrpjax.sim.pictures import picture
from hrrpjax.sim.rays import view_from
from hrrpjax.sim.scene import make_scene

_EACH = ("units", "length_m", "nose", "up")
_TRACING = ("polarisation", "bounces", "spacing_m", "most_rays")
OPTIONS = {*_EACH, *_TRACING, "reflection", "ground", "ground_height_m"}


def read_meshes(args: argparse.Namespace, paths: Sequence[Path]) -> dict[str, sim.Mesh]:
    """By their files' stems. An option has one value for all of them, or one for each."""
    given = {name: x for name in _EACH if (x := getattr(args, name))}
    for name, values in given.items():
        if len(values) not in (1, len(paths)):
            raise ValueError(f"`{name}` takes one value, or one for each of {len(paths)} meshes")
    if len({path.stem.casefold() for path in paths}) < len(paths):
        raise ValueError("two meshes have one name, and each is a class: rename one")
    coatings, meshes = dict(args.reflection or ()), {}
    parts = [sim.mesh_parts(path) if coatings else {} for path in paths]
    strange = {name for name in coatings if not any(name in own for own in parts)}
    for number, (path, own) in enumerate(zip(paths, parts, strict=True)):
        options = {name: values[number % len(values)] for name, values in given.items()}
        reflection = {name: x for name, x in coatings.items() if name in own or name in strange}
        meshes[path.stem] = mesh = sim.load_mesh(path, reflection=reflection, **options)
        size = "{:.4g} m long, {:.4g} m wide and {:.4g} m high".format(*mesh.size_m)
        say(f"{path}: {len(mesh.faces):,} faces, {size}")
    return meshes


def tracing_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `sim.trace` that were given."""
    options = {name: x for name in _TRACING if (x := getattr(args, name)) is not None}
    if args.ground not in (None, "none"):
        options["ground"] = sim.GROUNDS[args.ground]._replace(height_m=args.ground_height_m)
    elif args.ground_height_m is not None:
        raise ValueError("`ground_height_m` needs a `ground`")
    return options


def inspect(args: argparse.Namespace, out: Path) -> None:
    """Draw a mesh from three sides and from the radar, with where its echo comes from."""
    (mesh,), options = read_meshes(args, [args.file]).values(), tracing_options(args)
    names = list(sim.mesh_parts(args.file))
    say(f"parts: {', '.join(names[:20])}{f' and {len(names) - 20} more' * (len(names) > 20)}")
    look = args.aspect_deg, 15.0 if args.depression_deg is None else args.depression_deg
    frequency_hz, echoes = args.centre_hz or 10e9, None
    try:
        echoes = sim.locate_echoes(mesh, frequency_hz, *look, **options)
    except ValueError as error:  # The drawing is what shows a user the wrong units.
        say(f"no echo is drawn, since {error}".replace("`", ""))
    sides = {"from above": (270.0, 90.0), "from its right": (270.0, 0.0), "from ahead": (0.0, 0.0)}
    sides[f"from the radar: aspect {look[0]:g}°, depression {look[1]:g}°"] = look
    scene = make_scene(mesh)
    pictures = {title: picture(scene, *x) for title, x in sides.items()}
    outputs.write_plot(out, plots.mesh_views(pictures, echoes, view_from(*look).toward))
