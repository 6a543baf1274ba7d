import ast
import os
import subprocess
import sys
from pathlib import Path

import hrrpjax

FOUNDATIONS = {"data", "devices", "lazy", "signal", "metrics", "training"}
BUILT_ON = {"matching": "sparse", "recognition": "kernel"}


def test_imports_point_toward_the_foundations():
    root = Path(hrrpjax.__file__).parent
    for path in root.glob("*/**/*.py"):
        nodes = [n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom)]
        names = [f"{node.module}.{alias.name}".split(".") for node in nodes for alias in node.names]
        assert not any(name[0] == "experiments" for name in names), path
        used = {name[1] for name in names if name[0] == "hrrpjax"}
        package = path.relative_to(root).parts[0]
        assert package == "cli" or used <= FOUNDATIONS | {package, BUILT_ON.get(package)}, path


def test_importing_touches_no_device():
    env = {**os.environ, "JAX_PLATFORMS": "none_such"}
    code = "from hrrpjax import *; import experiments.crofnet.shots, experiments.ssm.measured"
    assert subprocess.run([sys.executable, "-c", code], env=env).returncode == 0


def test_the_readers_of_formats_decide_no_layout():
    for path in Path(hrrpjax.__file__).parent.glob("io/formats/*.py"):
        assert "hrrpjax.io.layout" not in path.read_text("utf-8"), path


def test_no_two_public_classes_share_a_name():
    sources = [path.read_text("utf-8") for path in Path(hrrpjax.__file__).parent.rglob("*.py")]
    nodes = [node for source in sources for node in ast.parse(source).body]
    names = [x.name for x in nodes if isinstance(x, ast.ClassDef) and not x.name.startswith("_")]
    assert {name for name in names if names.count(name) > 1} == set()


def test_labelling_imports_nothing_slow():
    code = "import sys, hrrpjax.cli.recognising, hrrpjax.io.loading; print(*sys.modules)"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    slow = {"scipy.linalg", "scipy.sparse", "scipy.signal", "sklearn", "optax", "matplotlib"}
    assert not slow & set(found.stdout.split())
