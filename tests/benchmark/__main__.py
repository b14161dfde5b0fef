"""Measures a running xrayd, and Geant4 beside it where that is installed. Needs NumPy.

    python3 tests/benchmark http://127.0.0.1:8080
    python3 tests/benchmark http://127.0.0.1:8080 mine.gdml --case views --view 'view=y&volume=Tracker'

The cases `fairness` and `store` need a daemon that nobody else uses. Times are medians.
`trace` is the daemon's own Server-Timing; `f32` and `png` are whole requests as seen from here;
`load` runs from the upload to a first image, and is left out if the daemon had the file already.
Geant4 traces the same window at 96 x 96 on one core, and its time is scaled by the number of rays.
"""

import argparse
import json
import sys
from pathlib import Path

import geant4
from case import Row, Setup
from cases import CASES
from client import Client, Refused

EXAMPLE = Path(__file__).resolve().parent.parent.parent / "api" / "examples" / "detector.gdml"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tests/benchmark", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("url")
    add("files", nargs="*", type=Path, help="geometries (default: the example detector)")
    add("--case", action="append", choices=CASES, help="may be repeated (default: all)")
    add("--view", action="append", help="a render query; may be repeated (default: view=y, z and etaphi)")
    add("--budget", default="by=material", help="a budget query (default: by=material)")
    add("--tracks", default="", help="a query for /rays, /grid and /mass, such as volume=Tracker")
    add("--size", type=int, default=1024, help="pixels a side (default: 1024)")
    add("--runs", type=int, default=5, help="timed requests for each figure (default: 5)")
    add("--scale", type=float, default=1, help="shrinks the generated cases; 0.05 suits a laptop's CPU")
    add("--geant4", default=geant4.find_program(), metavar="PROGRAM", help="a g4xray; '' for none")
    add("--load-client", metavar="PROGRAM", help="a built load_client.c, where there is no C compiler")
    add("--token-file", type=Path)
    add("--json", type=Path, help="also write the figures here")
    return parser.parse_intermixed_args()


def cell(value: str | int | float | None) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    if isinstance(value, int):
        return f"{value:,}"
    return value or ""


def print_table(rows: list[Row]) -> None:
    """As Markdown, with the columns aligned."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [columns, *([cell(row.get(key)) for key in columns] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(text.rjust(width) for text, width in zip(line, widths)) + " |", flush=True)


def main() -> None:
    arguments = parse_arguments()
    token = arguments.token_file.read_text().strip() if arguments.token_file else None
    setup = Setup(
        client=Client(arguments.url, token),
        files=arguments.files or [EXAMPLE],
        views=arguments.view or ["view=y", "view=z", "view=etaphi"],
        budget=arguments.budget,
        tracks=arguments.tracks,
        size=arguments.size,
        runs=arguments.runs,
        scale=arguments.scale,
        geant4=arguments.geant4,
        load_client=arguments.load_client,
    )
    results = {"daemon": json.loads(setup.client.request("GET", "/readyz").body)}
    print(json.dumps(results["daemon"]))
    print(f"Images are {setup.size} x {setup.size} unless a table says otherwise.")
    for name in arguments.case or CASES:
        print(f"\n{CASES[name].__doc__}:\n", flush=True)
        results[name] = list(CASES[name](setup))
        print_table(results[name])
    if arguments.json:
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    try:
        main()
    except (Refused, OSError) as error:
        sys.exit(f"benchmark: {error}")
