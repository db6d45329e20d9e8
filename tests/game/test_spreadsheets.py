"""Text in a CSV file stays text in a spreadsheet."""

import csv

from footfall.game import Level, run_scenario, scenario, sweep

CHANGED = [
    *("Mar-1", "1 Jan", "SEPT2", "MARC1", "oct4", "1-Dec-20", "May 2020", "March 3rd, 2020"),
    *("Mon, 2 Feb 2026", "1. Okt", "3 août", "2020-01-31T10:00:00Z", "1/2", " 1 jan "),
    *("1月2日", "1 PM", "9am", "9 a", "9:30p", "12:30", "1/2/20 3:04 PM"),
    *("007", "1e5", "1.E-3", "(5)", "1 1/2", "5%", "1'000", "\N{MINUS SIGN}5"),
    *("$5", "5 €", "(£1,000.50)", "R$ 5", "5 kr", "¥1e3"),
    *("TRUE", "false", "Wahr", "#N/A", "#DIV/0!", "#NAME?", "#ref!", "Err:502"),
    *("=1+1", " @x", "-x", "\N{FULLWIDTH EQUALS SIGN}A1", "'quoted", "\tx"),
]
ORDINARY = [
    *("May", "April", "Mark1", "Janet 2", "Decoy1", "marsh-1", "may_1", "guard 1", "set 1"),
    *("Sun 1", "2a", "1st", "e2", "r2", "t1", "3t4", "room 3rd", "1 apple", "Sam 1", "am"),
    *("truest", "true north", "#1", "#ff0000", "#team", "$", "US", "a-1", "é", "[1, 2]"),
]


def expected():
    return [f"'{text}" for text in CHANGED] + ORDINARY


def read(file):
    with open(file, newline="", encoding="utf-8") as text:
        return list(csv.reader(text))


def test_in_a_sweeps_parameters_metrics_and_headings(tmp_path):
    @scenario(level=Level(5, 5), seconds=0)
    def labels(sim, label: str = ""):
        sim.metrics.update({"same": label, "DEC1": True})

    rows = sweep(labels, {"label": CHANGED + ORDINARY}, out=tmp_path / "t.csv")
    heading, *cells = read(tmp_path / "t.csv")
    assert heading[:4] == ["label", "seed", "same", "'DEC1"]
    assert [row[:4] for row in cells] == [[text, "0", text, "True"] for text in expected()]
    assert [row["label"] for row in rows] == CHANGED + ORDINARY


def test_in_exported_names(footfall, tmp_path):
    @scenario(level=Level(100, 5), seconds=0)
    def named(sim):
        for place, name in enumerate(CHANGED + ORDINARY, 1):
            sim.spawn((place, 2), name=name)

    run_scenario(named, record=tmp_path / "run.rec")
    assert footfall("export", tmp_path / "run.rec", "--out", tmp_path / "t.csv")[0] == 0
    assert [row[3] for row in read(tmp_path / "t.csv")[1:]] == expected()
