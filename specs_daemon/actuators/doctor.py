"""Whether each target can be reached. Nothing is switched."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from specs_daemon import config
from specs_daemon.actuators import gpio
from specs_daemon.actuators.plan import Plan
from specs_daemon.errors import SpecsError


class Reach(NamedTuple):
    target: str
    problem: str | None  # the cause and the fix


def check_targets(config_path: Path) -> list[Reach]:
    """One result for each device. A mistake in the file raises SpecsError."""
    plan = Plan(config.load(config_path), gpio.Pins())
    checks: dict[str, list[Callable[[], None]]] = {}
    if plan.discovery:
        checks["the MQTT broker"] = [plan.discovery.check]
    for action in chain(*plan.actions.values(), plan.when_deaf, plan.when_recovered):
        checks.setdefault(action.device, []).append(action.check)
    for switch in plan.switches:
        checks[f"the switch on pin {switch.pin}"] = [partial(gpio.check_pin, switch)]

    def reach(target: str) -> Reach:
        try:
            for check in checks[target]:
                check()
        except SpecsError as error:
            return Reach(plan.secrets.hide(target), plan.secrets.hide(str(error)))
        return Reach(plan.secrets.hide(target), None)

    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(reach, checks))
