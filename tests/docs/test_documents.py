"""The docs' examples run, their links lead somewhere, and the generated pages are current."""

import importlib.util
import re
import runpy
import sys
from pathlib import Path

import gymnasium
import jax
import pytest

from voxgym.registry import REGISTRY

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").rglob("*.md"))]


def name(path):
    return path.relative_to(ROOT).as_posix()


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def leaving_no_trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = set(REGISTRY)
    yield
    for env_id in set(REGISTRY) - known:
        del REGISTRY[env_id], gymnasium.registry[f"voxgym/{env_id}"]


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=name)
def test_a_pages_examples_run(page):
    exec(compile("\n".join(python_blocks(page)), name(page), "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


@pytest.mark.parametrize("script", ["make_gridworld_gallery.py", "make_reference.py"])
def test_generated_pages_are_current(script):
    generator = runpy.run_path(str(ROOT / "docs" / script))
    for file_name, text in generator["pages"]().items():
        assert (generator["FOLDER"] / file_name).read_text(encoding="utf-8") == text, f"run docs/{script}"


def test_every_name_in_the_reference_has_a_docstring():
    generator = runpy.run_path(str(ROOT / "docs/make_reference.py"))
    entries = [entry for _, modules in generator["PAGES"].values() for entry in generator["entries"](modules)]
    assert [name for name, thing in entries if not thing.docstring] == []


# A random policy scores about 0.2 on the examples' task.
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("example", "needs", "steps", "least_return"),
    [
        ("train_with_rejax.py", "rejax", 40_000, 0.6),
        ("train_with_sb3.py", "stable_baselines3", 20_000, 0.6),
        ("vector_loop.py", "numpy", 30_000, 0.6),
        ("torch_tensors.py", "torch", 0, 0.05),
    ],
)
def test_another_trainer_runs(example, needs, steps, least_return, monkeypatch, capsys):
    if importlib.util.find_spec(needs) is None:
        pytest.skip(f"{needs} is not installed")
    monkeypatch.setattr(sys, "argv", [example, str(steps)])
    with jax.numpy_rank_promotion("allow"):
        runpy.run_path(str(ROOT / "examples" / example), run_name="__main__")
    assert float(capsys.readouterr().out.split("mean return: ")[-1]) > least_return
