"""Recordings that are damaged or cut short never pass for whole."""

import struct
import warnings
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from footfall.game import FootfallError, Level, Recording, run_scenario, scenario

RELEASED = Path(__file__).parents[1] / "released"
SIGNATURE, HEAD = 23, 20  # bytes


@scenario(level=Level(20, 5), seconds=20, tick_rate=20)
async def stroll(sim):
    (ann := sim.spawn((1, 1), name="ann")).go_to((19, 4))
    await sim.wait(19)
    sim.remove(ann)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    run_scenario(stroll, record=(file := tmp_path_factory.mktemp("whole") / "run.rec"))
    return file


@pytest.fixture(params=["new", "released"])
def whole(request, new):
    return new if request.param == "new" else RELEASED / "recording-1.rec"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run.rec"


def offsets(data):
    """Of each block, and of the end."""
    found = [SIGNATURE]
    while found[-1] < len(data):
        found.append(found[-1] + HEAD + sum(struct.unpack_from("<II", data, found[-1] + 8)))
    return found


def flipped(data, *bits):
    data = bytearray(data)
    for bit in bits:
        data[bit // 8] ^= 1 << bit % 8
    return data


def without_chunk(data, number):
    """Damaged past repair."""
    start = 8 * (offsets(data)[number] + HEAD)
    return flipped(data, start + 100, start + 200)


def salvaged(file):
    with pytest.raises(FootfallError, match=r"it is damaged: .*--salvage"):
        Recording(file)
    with pytest.warns(UserWarning, match="it is damaged"):
        return Recording(file, salvage=True)


def test_a_whole_recording_has_nothing_to_say(whole):
    with warnings.catch_warnings(action="error"):
        for file in (whole, RELEASED / "recording-1-game.rec"):
            assert (Recording(file).is_cut_short, Recording(file).damage) == (False, ())


def test_any_one_bit_is_noticed_and_repaired(whole, file):
    data, original = whole.read_bytes(), Recording(whole)
    tracks, starts = original.tracks(), offsets(data)
    heads = [bit for start in starts[:-1] for bit in range(8 * start, 8 * (start + HEAD), 3)]
    if whole.parent == RELEASED:  # with no span, its last chunk may end in ticks with nobody
        heads = [bit for bit in heads if bit - 8 * starts[-2] not in range(33, 39)]
    for bit in [*heads, *range(0, 8 * len(data), 131), 8 * len(data) - 8]:
        file.write_bytes(flipped(data, bit))
        recording = salvaged(file)
        assert (recording.ticks, recording.is_cut_short) == (original.ticks, False), bit
        assert len(recording.damage) == 1, bit
        assert np.array_equal(recording.tracks(), tracks), bit


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("how", ["garbled", "zeroed", "dropped"])
def test_the_chunks_round_a_lost_one_can_be_read(whole, file, number, how):
    data = whole.read_bytes()
    start, end = offsets(data)[number : number + 2]
    middle = {"garbled": without_chunk(data, number)[start:end], "zeroed": bytes(end - start)}
    file.write_bytes(data[:start] + middle.get(how, b"") + data[end:])
    recording, tracks = salvaged(file), Recording(whole).tracks()
    assert recording.damage[-1] == f"ticks {120 * number - 120} to {120 * number - 1} are lost"
    assert (recording.ticks, recording.is_cut_short) == (Recording(whole).ticks, False)
    assert np.array_equal(recording.tracks(), tracks[tracks.tick // 120 != number - 1])


def test_a_lost_last_chunk_is_damage_rather_than_an_early_end(whole, file):
    file.write_bytes(without_chunk(whole.read_bytes(), 4))
    assert salvaged(file).ticks == 359


def test_a_second_recording_after_the_end_is_not_mixed_in(new, file):
    file.write_bytes(new.read_bytes() * 2)
    assert np.array_equal(salvaged(file).tracks(), Recording(new).tracks())


def test_a_lost_first_block_is_named(new, file):
    file.write_bytes(without_chunk(new.read_bytes(), 0))
    with pytest.raises(FootfallError, match="damaged in its first block"):
        Recording(file, salvage=True)


def test_one_that_was_cut_short_opens_and_says_so(whole, file):
    data, last = whole.read_bytes(), Recording(whole).ticks
    for chunks, (start, end) in enumerate(pairwise(offsets(data)[2:]), 1):
        remains = [data[:cut] for cut in (start + 1, start + HEAD, end - 1)]
        remains += [data[: start + 30] + bytes(4096)]
        remains += [data[:start]] * (whole.parent != RELEASED)
        for each in remains:
            file.write_bytes(each)
            with pytest.warns(UserWarning, match="cut short"):
                recording = Recording(file)
            assert (recording.is_cut_short, recording.ticks) == (True, min(120 * chunks - 1, last))


def test_export_refuses_salvages_and_tells(new, file, footfall, tmp_path):
    export = "export", file, "--out", tmp_path / "t.csv"
    file.write_bytes(without_chunk(new.read_bytes(), 1))
    status, _, complaint = footfall(*export)
    assert (status, "ticks 0 to 119 are lost" in complaint) == (2, True)
    status, _, notice = footfall(*export, "--salvage")
    assert (status, notice.count("\n"), "ticks 0 to 119 are lost" in notice) == (0, 1, True)
    assert (tmp_path / "t.csv").read_text().splitlines()[1].startswith("120,")
    file.write_bytes(new.read_bytes()[: offsets(new.read_bytes())[2]])
    status, _, notice = footfall(*export)
    assert (status, "cut short after tick 119" in notice) == (0, True)
