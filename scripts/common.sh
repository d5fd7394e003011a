# Shared by the other scripts, which source it.

checkout=$(cd "$(dirname "$0")/.." && pwd)

# libsvm has no wheel, so installing needs a compiler.
build_packages="python3 python3-venv python3-dev g++"

fail() {
    echo "$*" >&2
    exit 1
}

# Install those of these Debian packages that are missing.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so make sure that you have the equivalents of: $*" >&2
        return
    fi
    missing=
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing Debian packages:$missing" >&2
    [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null
}

# need_python PYTHON
need_python() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11) or sys.maxsize < 2**32)' ||
        fail "SPECS needs a 64-bit Python 3.11 or newer, as on Debian 12 or Raspberry Pi OS (64-bit) Bookworm."
}

# need_venv [EXTRA]: the checkout's own environment, brought up to date if pyproject.toml has changed.
need_venv() {
    stamp="$checkout/.venv/installed-${1:-core}.toml"
    if ! cmp -s "$checkout/pyproject.toml" "$stamp"; then
        echo "Installing Python packages into $checkout/.venv. This takes a few minutes, once." >&2
        need_python "${PYTHON:-python3}"
        [ -x "$checkout/.venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$checkout/.venv"
        "$checkout/.venv/bin/pip" install --quiet --use-pep517 --editable "$checkout${1:+[$1]}" >&2
        cp "$checkout/pyproject.toml" "$stamp"
    fi
    PATH="$checkout/.venv/bin:$PATH"
}

# Where the service lives. It reads the options of install and uninstall.
choose_places() {
    scope=system root= panel=
    while [ $# -gt 0 ]; do
        case $1 in
            --user) scope=user ;;
            --panel) panel=specs-panel.service ;;
            --root) root=$(realpath -m "${2:?--root needs a folder}") && shift ;;
            *) fail "$(sed -n '2,/^set /s/^# \{0,1\}//p' "$0")" ;;
        esac
        shift
    done
    if [ $scope = system ]; then
        [ "$(id -u)" = 0 ] || fail "Run this with sudo. On a desktop with PipeWire, run it without sudo and add --user."
        program=/opt/specs launcher=/usr/local/bin/specs units=/etc/systemd/system
        settings=/etc/specs data=/var/lib/specs cache=/var/cache/specs target=multi-user.target sudo_hint="sudo "
    else
        [ -z "${SUDO_USER:-}" ] || [ "$(id -u)" != 0 ] || fail "With --user, run this as the desktop's user, without sudo."
        program=$HOME/.local/lib/specs launcher=$HOME/.local/bin/specs units=$HOME/.config/systemd/user
        settings=$HOME/.config/specs data=$HOME/.local/share/specs cache=$HOME/.cache/specs target=default.target sudo_hint=
    fi
}

# Whether there is a systemd to tell. There is none in a scratch root or a container.
systemd_is_live() {
    [ -z "$root" ] && [ -d /run/systemd/system ]
}
