"""Runs the tutorial's commands as they are written. The sweep is shortened, unless `--whole-tutorial`."""

import re
import tomllib
from pathlib import Path

import pytest
from PIL import Image
from training_helpers import run, table

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_tutorial_leads_to_a_figure_and_a_held_out_score(tmp_path, monkeypatch, pytestconfig):
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8").replace("\\\n", "")
    install, *commands = re.findall(r"^```bash\n(.*)\n```", page, re.MULTILINE)
    assert len(commands) + 1 == page.count("```bash")
    extras = re.fullmatch(r'python -m pip install "\.\[(.*)\]"', install)[1].split(",")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(extras) <= project["optional-dependencies"].keys()

    monkeypatch.chdir(tmp_path)
    is_whole = pytestconfig.getoption("--whole-tutorial")
    # Six updates outlast the time limit, so that every curve has a point.
    commands = (
        commands if is_whole else [line.replace("--steps 200000", "--steps 24576") for line in commands]
    )
    sweep, own, held_out, _ = outputs = [run(line.removeprefix("voxgym ")) for line in commands]
    print(*("\n".join(lines) for lines in outputs), sep="\n\n")

    summary = table(tmp_path / "runs/doorkey", "summary.csv")
    assert [row["seeds"] for row in summary] == ["4"] * 8
    assert len({row["mean_return"] for row in summary}) > 1
    for picture in ("runs/doorkey/curve.png", "one.gif"):
        with Image.open(picture) as image:
            assert len(image.convert("RGB").getcolors(2**24)) > 8
    assert sweep[-2].replace("best", "setting") in held_out
    rates = [float(row["success_rate"]) for row in table(tmp_path, "held-out.csv")]
    assert len(rates) == 1000
    assert float(held_out[-2].split()[2]) == pytest.approx(sum(rates) / 1000, abs=1e-4)
    assert float(own[-2].split()[2]) > (0.95 if is_whole else 0.02)
