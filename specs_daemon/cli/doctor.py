"""`specs doctor`: one line for each check, and the fix for each failure."""

from __future__ import annotations

import argparse
from collections import Counter

from specs_daemon import config


def configure(parser: argparse.ArgumentParser) -> None:
    config.add_option(parser)


def main(options: argparse.Namespace) -> int:
    from specs_daemon.setup.doctor import examine

    verdicts: Counter[str] = Counter()
    for finding in examine(options.config):
        verdicts[finding.verdict] += 1
        label = finding.verdict if finding.verdict == "ok" else finding.verdict.upper()
        print(f"{label:8} {finding.part}: {finding.text}", flush=True)
    if verdicts["failed"]:
        print("\nPut the first failure right, then run this again.")
    else:
        print("\nIt works, but see the warnings." if verdicts["warning"] else "\nAll is well.")
    return int(verdicts["failed"] > 0)
