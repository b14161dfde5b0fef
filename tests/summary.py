"""Adds up the JUnit files of ctest and pytest: what failed, what was skipped and why, and the totals."""

import re
import sys
from collections import Counter
from xml.etree import ElementTree


def outcomes(case):
    """Yields (outcome, note, count). A Check program counts as the tests that it ran."""
    name = case.get("name")
    output = case.findtext("system-out") or ""
    failed = case.find("failure") is not None or case.find("error") is not None
    skipped = case.find("skipped")
    for reason in re.findall(r"^skipped: (.*)$", output, re.M):
        yield "skipped", reason, 1
    if checks := re.search(r"Checks: (\d+), Failures: (\d+), Errors: (\d+)", output):
        total, failures, errors = map(int, checks.groups())
        yield "passed", "", total - failures - errors
        if failed:
            yield "failed", name, max(failures + errors, 1)
    elif failed or case.get("status") == "notrun":
        yield "failed", name, 1
    elif skipped is not None:
        yield "skipped", skipped.get("message"), 1
    else:
        yield "passed", "", 1


def main(paths):
    notes = {outcome: Counter() for outcome in ("passed", "failed", "skipped")}
    for path in paths:
        for case in ElementTree.parse(path).iter("testcase"):
            for outcome, note, count in outcomes(case):
                notes[outcome][note] += count
    print()
    for outcome in ("skipped", "failed"):
        for note, count in notes[outcome].items():
            print(f"{outcome} ({count}): {note}")
    print(", ".join(f"{counts.total()} {outcome}" for outcome, counts in notes.items()))
    return 1 if notes["failed"] or not notes["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
