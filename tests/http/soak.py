#!/usr/bin/env python3
"""Uploads, renders, lists and deletes from many clients at once, against a running daemon. Needs NumPy.

Every answer must be identical to the one that a lone client got, and the daemon's memory must stay flat.
It deletes the geometries that it uploaded, and touches no others. Give the daemon small budgets
(--host-memory, --device-memory) to soak eviction too.
"""

import argparse
import gzip
import http.client
import io
import json
import random
import re
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np

TARGETS = [
    "render?format=npy&view=z&width={size}&height={size}",
    "render?format=npy&view=etaphi&quantity=x0&width={size}",
    "render?direction=1,2,3&width={size}&height={size}",
    "render?format=f32&view=x&width=7&height=5&samples=2",
    "slice?width={size}",
    "ray?origin=0,0,0&direction=1,0.1,0.2",
    "materials",
]
ROUNDS = 5


def detector(layers, run):
    """Nested iron and silicon tubes. `run` makes the id this run's own."""
    solids = volumes = daughters = ""
    for i in range(layers):
        material = "G4_Fe" if i % 2 else "G4_Si"
        solids += (
            f'<tube name="t{i}" rmin="{20 + 9 * i}" rmax="{24 + 9 * i}" z="{200 + 9 * i}" deltaphi="6"/>'
        )
        volumes += f'<volume name="v{i}"><materialref ref="{material}"/><solidref ref="t{i}"/></volume>'
        daughters += f'<physvol><volumeref ref="v{i}"/></physvol>'
    return f"""<gdml><!-- {run} --><solids><box name="hall" x="2000" y="2000" z="2000"/>{solids}</solids>
<structure>{volumes}<volume name="world"><materialref ref="G4_AIR"/><solidref ref="hall"/>{daughters}</volume>
</structure><setup name="Default" version="1"><world ref="world"/></setup></gdml>""".encode()


class Session:
    """One keep-alive connection, which tries again while the daemon is busy."""

    def __init__(self, options):
        address = urlsplit(options.url)
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        self.connection = kind(address.netloc, timeout=600)
        token = options.token_file and options.token_file.read_text().strip()
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.counts = Counter()

    def call(self, method, target, body=None, expect=(200,)):
        for _ in range(1000):
            self.connection.request(method, target, body, self.headers)
            reply = self.connection.getresponse()
            data = reply.read()
            self.counts[f"{method} {reply.status}"] += 1
            if reply.status != 503 or "Retry-After" not in reply.headers:
                break
            time.sleep(0.05)
        assert reply.status in expect, f"{method} {target}: {reply.status} {data[:300]!r}"
        return reply.status, data

    def upload(self, body, query=""):
        return json.loads(self.call("POST", f"/v1/geometries{query}", body, (200, 201))[1])["id"]

    def metric(self, name):
        return float(re.search(rf"^{name} (\S+)$", self.call("GET", "/metrics")[1].decode(), re.M)[1])

    def close(self):
        self.connection.close()


class Soak:
    def __init__(self, options):
        self.options, self.run = options, uuid.uuid4().hex[:12]
        self.files = [detector(layers, self.run) for layers in range(2, 50, 4)]
        self.requests = [request.format(size=options.size) for request in TARGETS]
        self.ids, self.wanted = [], {}

    def learn(self):
        """What a lone client gets. The first geometry is never deleted, since `minus` names it."""
        session = Session(self.options)
        bodies = self.files + [path.read_bytes() for path in self.options.files]
        self.ids = [session.upload(body) for body in bodies]
        self.requests.append(f"{self.requests[0]}&minus={self.ids[0]}")
        for identity in self.ids:
            for request in self.requests:
                self.wanted[identity, request] = session.call("GET", f"/v1/geometries/{identity}/{request}")[
                    1
                ]
            image = np.load(io.BytesIO(self.wanted[identity, self.requests[0]]))
            assert np.isfinite(image).all(), "a reference image is not finite"
            assert image.max() > image.min(), "a reference image is flat"
        session.close()

    def act(self, session, choose):
        index, roll = choose.randrange(len(self.ids)), choose.random()
        identity, is_ours = self.ids[index], index < len(self.files)
        may_be_gone = (404,) if is_ours and index else ()
        name = f"soak-{self.run}-{index}"
        if roll < 0.15 and is_ours:
            body = gzip.compress(self.files[index]) if choose.random() < 0.5 else self.files[index]
            assert session.upload(body, f"?name={name}") == identity
        elif roll < 0.19 and may_be_gone:
            session.call("DELETE", f"/v1/geometries/{choose.choice([identity, name])}", expect=(204, 404))
        elif roll < 0.21:
            session.call("POST", "/v1/geometries", self.files[0][:-30], (422,))
        elif roll < 0.23:
            damaged = json.loads(session.call("GET", "/v1/geometries")[1])["damaged"]
            assert not any(report.get("id") in self.ids for report in damaged), damaged
        else:
            request = choose.choice(self.requests)
            target = f"/v1/geometries/{name if may_be_gone and roll < 0.5 else identity}/{request}"
            status, data = session.call("GET", target, expect=(200, *may_be_gone))
            assert status == 404 or data == self.wanted[identity, request], f"{target} differs"

    def client(self, seed):
        session, choose = Session(self.options), random.Random(seed)
        for _ in range(self.options.requests):
            self.act(session, choose)
        session.close()
        return session.counts

    def settle(self):
        """Deletes all but the first geometry, and returns the daemon's memory in MB."""
        session = Session(self.options)
        for identity in self.ids[1 : len(self.files)]:
            session.upload(self.files[self.ids.index(identity)])
            session.call("DELETE", f"/v1/geometries/{identity}", expect=(204,))
        memory = session.metric("process_resident_memory_bytes") / 1e6
        for body in self.files:
            session.upload(body)
        session.close()
        return memory

    def clean_up(self):
        session = Session(self.options)
        for identity in self.ids[: len(self.files)]:
            session.call("DELETE", f"/v1/geometries/{identity}", expect=(204, 404))
        print(f"evictions so far: {session.metric('xrayd_evictions_total'):.0f}")
        session.close()


def parse_options():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("url")
    parser.add_argument("files", nargs="*", type=Path, help="more geometries to render; these are left there")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument(
        "--requests", type=int, default=200, help=f"of each client, in each of {ROUNDS} rounds"
    )
    parser.add_argument("--size", type=int, default=128, help="of the images")
    parser.add_argument("--max-growth", type=float, default=20, help="in MB, after the second round")
    parser.add_argument("--token-file", type=Path)
    return parser.parse_intermixed_args()


def main():
    options = parse_options()
    soak, counts, memory = Soak(options), Counter(), []
    try:
        soak.learn()
        with ThreadPoolExecutor(options.clients) as pool:
            for number in range(ROUNDS):
                seeds = range(number * options.clients, (number + 1) * options.clients)
                counts = sum(pool.map(soak.client, seeds), counts)
                memory.append(soak.settle())
                print(f"round {number + 1}: {sum(counts.values())} requests, {memory[-1]:.1f} MB", flush=True)
    finally:
        soak.clean_up()
    print(", ".join(f"{kind}: {count}" for kind, count in sorted(counts.items())))
    if (growth := memory[-1] - memory[1]) > options.max_growth:
        sys.exit(f"the daemon's memory grew by {growth:.1f} MB")
    print("every answer was identical to a lone client's")


if __name__ == "__main__":
    main()
