"""The units, and the installer in a scratch root. Dependencies come from this environment, so no network is needed."""

import configparser
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import pytest
from sound_server import SoundServer

from specs_daemon import config

CHECKOUT = Path(__file__).parents[2]
UNITS = sorted(CHECKOUT.glob("systemd/*/*.service"))
OFFLINE = {
    "PYTHONPATH": sysconfig.get_path("purelib"),  # unlike site-packages, this leaves out the editable checkout
    "PIP_NO_INDEX": "1",
    "PIP_NO_DEPS": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # which is how pip spells --no-build-isolation here
    "PIP_IGNORE_INSTALLED": "1",
}
AS_ROOT = os.geteuid() == 0


def run(*command, env=None, cwd="/", status=0):
    result = subprocess.run(command, env=os.environ | (env or {}), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def read_unit(file):
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(file)
    return unit


def analyse(unit, folder, *arguments):
    """`verify` insists that the program exists, so it is given a copy of the unit that runs ours."""
    copy = folder / unit.name
    copy.write_text(re.sub(r"(?m)^ExecStart=\S+", f"ExecStart={sys.executable}", unit.read_text()))
    scope = f"--{unit.parent.name}"
    return run("systemd-analyze", scope, *arguments, copy, env={"XDG_RUNTIME_DIR": str(folder)})


@pytest.mark.parametrize("unit", UNITS, ids=lambda unit: f"{unit.parent.name}/{unit.name}")
def test_a_unit_is_valid_watched_and_confined(unit, tmp_path):
    assert unit.name not in analyse(unit, tmp_path, "verify", "--recursive-errors=no")
    report = analyse(unit, tmp_path, "security", "--offline=true")
    assert float(re.search(r"Overall exposure level for \S+ (\d+\.\d)", report)[1]) <= 3
    service = read_unit(unit)["Service"]
    assert (service["Type"], service["Restart"], service["WatchdogSec"]) == ("notify", "always", "30")


@pytest.fixture(scope="module")
def root():
    with tempfile.TemporaryDirectory(prefix="root") as folder:  # short, for the sockets' sake
        yield Path(folder)


@pytest.fixture(scope="module")
def script(root):
    def run_script(name, *arguments):
        env = OFFLINE | {"PYTHON": sys.executable, "HOME": "/home/carer", "SUDO_USER": "", "PIP_NO_CACHE_DIR": "1"}
        return run(CHECKOUT / "scripts" / name, "--root", root, *arguments, env=env)

    return run_script


@pytest.fixture(scope="module")
def installed(root, script):
    """What installing a user's service said."""
    return script("install", "--user")


def test_it_installs_and_the_demo_runs_outside_the_checkout(installed, root):
    assert re.search(r"\d s  lamp on\n", installed)
    assert "arrived, and nothing else" in installed
    python = root / "home/carer/.local/lib/specs/bin/python"
    assert run(python, "-c", "import specs_daemon; print(specs_daemon.__file__)", env=OFFLINE).startswith(str(root))
    enabled = root / "home/carer/.config/systemd/user/default.target.wants"
    assert sorted(link.name for link in enabled.iterdir()) == ["specs-bridge.service", "specs.service"]


def test_the_installed_unit_runs_with_nothing_left_to_compile(installed, root, demo_profile, contents):
    """As systemd would start it, but for the sandbox: it waits for a profile, is then ready, and feeds the watchdog."""
    home = root / "home/carer"
    service = read_unit(home / ".config/systemd/user/specs.service")["Service"]
    command = shlex.split(service["ExecStart"].replace("%h", str(home)))
    name, cache = service["Environment"].replace("%h", str(home)).split("=")
    file = Path(command[-1])
    file.write_text(file.read_text().replace(" /home/carer", f" {home}"))
    arriving = shutil.copytree(demo_profile, root / "arriving")
    compiled = contents(Path(cache))
    with SoundServer() as server, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(root / "notify"))
        manager.settimeout(180)
        env = os.environ | OFFLINE | server.env | {name: cache, "NOTIFY_SOCKET": str(root / "notify")}
        with subprocess.Popen(command, env=env, cwd="/") as daemon:
            try:
                while b"There is no profile" not in (message := manager.recv(4096)):
                    assert b"READY=1" not in message
                arriving.rename(config.load(file).profile)
                awaited = {b"READY=1", b"WATCHDOG=1"}
                while awaited:
                    awaited -= set(manager.recv(4096).split())
            finally:
                daemon.terminate()
    assert daemon.returncode == 0
    assert compiled
    assert contents(Path(cache)).keys() == compiled.keys()


@pytest.mark.skipif(not AS_ROOT, reason="a system service is installed by root")
def test_a_system_service_has_its_own_user_and_removal_keeps_the_profile(root, script, contents):
    (root / "etc/specs").mkdir(parents=True)
    script("install", "--panel")
    user = next(line.split(":") for line in (root / "etc/passwd").read_text().splitlines() if line.startswith("specs:"))
    owned = ["etc/specs/specs.yaml", "var/lib/specs", "var/cache/specs"]
    assert {(root / path).stat().st_uid for path in owned} == {int(user[2])}
    assert (root / "opt/specs/bin/specs").stat().st_uid == 0
    settings = config.load(root / "etc/specs/specs.yaml")
    assert (settings.profile, settings.sockets) == (Path("/var/lib/specs/profile"), Path("/var/lib/specs/sockets"))
    assert run("systemctl", "--root", root, "is-enabled", "specs", "specs-bridge", "specs-panel") == "enabled\n" * 3

    (root / "var/lib/specs/profile").mkdir()
    (root / "var/lib/specs/profile/profile.json").write_text("{}")
    kept = [contents(root / folder) for folder in ("etc/specs", "var/lib/specs")]
    script("uninstall")
    assert [contents(root / folder) for folder in ("etc/specs", "var/lib/specs")] == kept
    assert not [
        path for folder in ("etc/systemd", "opt", "usr", "var/cache") for path in (root / folder).rglob("specs*")
    ]


def test_a_wheel_from_the_source_archive_and_a_git_url_both_install_and_run(tmp_path, demo_profile):
    source = tmp_path / "source"
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0")
    for name in filter(lambda name: (CHECKOUT / name).is_file(), listed):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, source / name, follow_symlinks=False)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-verify", "--no-gpg-sign", "-m", "Snapshot"]):
        run("git", *author, *step, cwd=source)
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", source)
    shipped = {}
    for way, origin in {"wheel": next(tmp_path.glob("dist/*.whl")), "git": f"git+{source.as_uri()}"}.items():
        site = tmp_path / way
        run(sys.executable, "-m", "pip", "install", "--no-compile", "--target", site, origin, env=OFFLINE)
        shipped[way] = {path.relative_to(site) for path in site.glob("specs_*/**/*") if "dist-info" not in str(path)}
        env = {"PYTHONPATH": os.pathsep.join([str(site), OFFLINE["PYTHONPATH"]])}
        specs = [sys.executable, "-S", site / "bin/specs"]
        run(*specs, "init", "--config", tmp_path / f"{way}.yaml", "--profile", demo_profile, env=env)
        assert "51 takes of 17 words" in run(*specs, "export", demo_profile, tmp_path / f"{way}.zip", env=env)
    packages = {name.removeprefix("models/") for name in listed if name.startswith(("specs_daemon/", "models/specs_"))}
    assert shipped["wheel"] == shipped["git"] >= set(map(Path, packages))
