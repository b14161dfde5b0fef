#!/usr/bin/env python3
"""Uploads a geometry to xrayd, and draws its X-ray and its material budget with NumPy and matplotlib."""

import argparse
import io
import json
import sys
from email.message import Message
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

import matplotlib.pyplot as plt
import numpy as np


def ask(url: str, upload: bytes | None = None, **query: object) -> tuple[bytes, Message]:
    """The body and the headers of a reply. Parameters that are None are left out."""
    given = {key: value for key, value in query.items() if value is not None}
    try:
        with urlopen(f"{url}?{urlencode(given)}", upload) as reply:
            return reply.read(), reply.headers
    except HTTPError as error:
        sys.exit(json.load(error)["detail"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).with_name("detector.gdml"))
    parser.add_argument("--url", default="http://localhost:8080")
    parser.add_argument("--volume", help="a subdetector, such as Tracker")
    parser.add_argument("--output", default="detector.png")
    args = parser.parse_args()

    body, _ = ask(f"{args.url}/v1/geometries", args.file.read_bytes())
    geometry = f"{args.url}/v1/geometries/{json.loads(body)['id']}"
    figure, (top, bottom) = plt.subplots(2, figsize=(8, 9), layout="constrained")

    body, headers = ask(
        f"{geometry}/render", view="y", width=600, quantity="x0", format="npy", volume=args.volume
    )
    image = np.load(io.BytesIO(body))
    window = [float(edge) for edge in headers["X-Xray-Window"].split(",")]
    figure.colorbar(top.imshow(image, extent=window, vmax=np.percentile(image, 99)), label="$x / X_0$")
    top.set(xlabel="z (mm)", ylabel="x (mm)")

    body, _ = ask(f"{geometry}/budget", bins=50, span="-2.5,2.5", top=7, volume=args.volume)
    budget = json.loads(body)
    below = np.zeros(len(budget["total"]))
    for name, values in budget["parts"].items():
        bottom.stairs(below + values, budget["edges"], baseline=below, fill=True, label=name)
        below = below + values
    bottom.set(xlabel=r"$\eta$", ylabel="$x / X_0$")
    bottom.legend()

    figure.savefig(args.output, dpi=120)
    print(f"Wrote {args.output}. The budget peaks at {max(budget['total']):.3g} X0")


if __name__ == "__main__":
    main()
