"""No writer destroys an input, somebody else's file or a read-only one."""

import json
import os
import sys
from pathlib import Path

import pytest
from PIL import Image

from footfall.game import FootfallError, Level, Simulation, run_scenario, sweep

STORY = """
from pathlib import Path
from footfall.components import Look
from footfall.game import Level, Recording, scenario
import brain_beside

@scenario(level="yard.json", seconds=0.1)
def walk(sim, reads: str = "", ghost: str = ""):
    sim.spawn((1, 1)).add(Look(image="hero.png"))
    if reads:
        Path(reads).read_bytes()
    if ghost:
        Recording(ghost)

@scenario(level=lambda: Level.load("plan.png"), seconds=0.1)
def on_a_plan(sim):
    pass
"""
MAP = """<map orientation="orthogonal" width="2" height="2" tilewidth="8" tileheight="8">
<tileset firstgid="1" source="art/unused.tsx"/>
<objectgroup name="Walls"><object x="0" y="0" width="4" height="4"/></objectgroup></map>"""
PROJECT = {
    "jsonVersion": "1.5.3",
    "defs": {"layers": [], "tilesets": [{"relPath": "art/tiles.png"}]},
    "levels": [{"identifier": "A", "pxWid": 64, "pxHei": 64, "layerInstances": []}],
}
WALK = "story.py:walk"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    lay_out(tmp_path, monkeypatch)


def lay_out(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "brain_beside", raising=False)
    Path("art").mkdir()
    for name, text in {
        "story.py": STORY,
        "brain_beside.py": "WITS = 3\n",
        "robot.yaml": "image: plan.png\nresolution: 0.5\n",
        "town.tmx": MAP,
        "art/unused.tsx": '<tileset tilewidth="8"><image source="tiles.png"/></tileset>',
        "cave.ldtk": json.dumps(PROJECT),
        "grid.csv": "1,1,1\n0,0,0\n0,0,0\n",
        "rooms.txt": "##..\n##..\n",
        "people.csv": "name,age\nann,40\n",
    }.items():
        Path(name).write_text(text)
    (plan := Image.new("L", (12, 12), 255)).paste(0, (8, 8, 11, 11))
    for name in ("plan.png", "plan.gif", "hero.png", "art/tiles.png"):
        plan.save(name)
    Level(9, 9).save("yard.json")
    Path("link.png").symlink_to("plan.png")
    os.link("plan.png", "twin.png")


def files():
    return {it: it.read_bytes() for it in Path().rglob("*") if it.is_file() and it.suffix != ".pyc"}


def check_refused(footfall, line, cause):
    before = files()
    status, _, complaint = footfall(*line.split())
    assert (status, files()) == (2, before)
    assert cause in complaint.splitlines()[-1]


@pytest.mark.parametrize(
    "line",
    [
        f"{WALK} --out story.py",
        f"{WALK} --out brain_beside.py",
        f"{WALK} --out art/../yard.json",
        f"{WALK} --level grid.csv --out grid.csv",
        *(
            f"story.py:on_a_plan --out t.csv --plot {name}.png"
            for name in ("plan", "link", "twin", "./art/../plan")
        ),
        f"{WALK} --level link.png --out t.csv --plot plan.png",
        f"{WALK} --level robot.yaml --out t.csv --plot plan.png",
        f"{WALK} --level town.tmx --out t.csv --plot art/tiles.png",
        f"{WALK} --level town.tmx --out art/unused.tsx",
        f"{WALK} --level cave.ldtk --walls none --out t.csv --plot art/tiles.png",
        f"{WALK} --out t.csv --plot hero.png",
        f"{WALK} --set reads=people.csv --out people.csv",
    ],
)
def test_a_sweep_never_writes_over_an_input(footfall, line):
    check_refused(footfall, f"sweep {line} --jobs 1 --overwrite", "one of the inputs")


def test_nor_over_one_that_only_a_later_run_reads():
    before = Path("people.csv").read_bytes()
    with pytest.raises(FootfallError, match="one of the inputs"):
        sweep(WALK, {"reads": ["grid.csv", "people.csv"]}, out="people.csv", overwrite=True)
    assert Path("people.csv").read_bytes() == before


def test_nor_one_output_over_another(footfall):
    Path("journal.png").symlink_to("t.csv.journal")
    check_refused(footfall, f"sweep {WALK} --out t.png --plot art/../t.png", "the same file")
    check_refused(footfall, f"sweep {WALK} --out t.csv --plot journal.png", "the same file")


def test_a_run_is_not_recorded_over_a_recording_that_it_reads(footfall):
    run_scenario(WALK, record="best.rec")
    check_refused(footfall, f"run {WALK} --set ghost=best.rec --record best.rec", "the inputs")
    with pytest.raises(FootfallError, match="one of the inputs"):
        run_scenario(WALK, ghost="best.rec", record="./best.rec")
    assert footfall("run", WALK, "--record", "best.rec")[0] == 0
    assert footfall("run", WALK, "--record", os.devnull)[0] == 0


@pytest.mark.parametrize("name", ["people.csv", "grid.csv", "rooms.txt"])
def test_an_export_replaces_only_an_export_unless_told_to(footfall, name):
    run_scenario(WALK, record="run.rec")
    check_refused(footfall, line := f"export run.rec --out {name}", "--overwrite")
    assert footfall(*line.split(), "--overwrite")[0] == footfall(*line.split())[0] == 0
    Path(name).write_bytes(b"remark," + Path(name).read_bytes())
    check_refused(footfall, line, "--overwrite")


@pytest.mark.parametrize("plot", ["plan.png", "plan.svg", "plan.pdf"])
def test_a_plot_replaces_only_a_plot_unless_told_to(footfall, plot):
    Path(plot).write_bytes(Path("plan.png").read_bytes())
    check_refused(footfall, f"sweep {WALK} --out a.csv --plot {plot}", "--overwrite")
    for table in (("a.csv", "--overwrite"), ("b.csv",)):
        assert footfall("sweep", WALK, "--jobs", 1, "--plot", plot, "--out", *table)[0] == 0


def test_a_sweep_keeps_off_a_strangers_journal_and_table(footfall):
    Path("a.csv.journal").write_text("Dear diary")
    check_refused(footfall, f"sweep {WALK} --out a.csv", "no sweep's journal")
    sweep(WALK, out="b.csv")
    own = Path("b.csv").read_bytes()
    Path("b.csv").write_bytes(own.replace(b",", b";"))
    sweep(WALK, out="b.csv", resume=True)
    assert Path("b.csv").read_bytes() == own
    Path("b.csv").write_text("name,age\nann,40\n")
    check_refused(footfall, f"sweep {WALK} --out b.csv --resume", "not this sweep's table")


def test_a_plot_that_cannot_be_written_is_refused_before_any_run(footfall):
    Path("folder.png").mkdir()
    check_refused(footfall, f"sweep {WALK} --out t.csv --plot no/t.png", "no such folder")
    check_refused(footfall, f"sweep {WALK} --out t.csv --plot folder.png", "is a folder")


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (f"run {WALK} --record run.rec", "run.rec"),
        ("export run.rec --out t.txt --overwrite", "t.txt"),
        (f"sweep {WALK} --out t.csv --overwrite", "t.csv"),
        (f"sweep {WALK} --out t.csv --overwrite", "t.csv.journal"),
        (f"sweep {WALK} --out t.csv --resume", "t.csv"),
        (f"sweep {WALK} --out t.csv --plot link.png --overwrite", "plan.png"),
    ],
)
def test_a_command_leaves_a_read_only_file_alone(footfall, line, name):
    run_scenario(WALK, record="run.rec")
    sweep(WALK, out="t.csv")
    Path(name).touch()
    Path(name).chmod(0o444)
    check_refused(footfall, line, "read-only")


@pytest.mark.parametrize("make", [Level.copy, Simulation])
def test_saving_leaves_a_read_only_file_alone(make):
    thing = make(Level(5, 5))
    Path("plan.png").chmod(0o444)
    before = files()
    for name in ("plan.png", "link.png"):
        with pytest.raises(FootfallError, match="read-only"):
            thing.save(name)
    assert files() == before


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="it needs a named pipe")
def test_saving_does_not_replace_a_pipe_or_a_device():
    os.mkfifo("pipe")
    with pytest.raises(FootfallError, match="no plain file"):
        Level(5, 5).save("pipe")
    assert Path("pipe").is_fifo()
