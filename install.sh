#!/usr/bin/env bash
# Installs clawprof for this user. Needs no sudo, is safe to run again, and keeps to bash 3.2 for macOS.
set -eu

usage() {
  cat <<'END'
Usage: ./install.sh [--offline] [--baselines DIR]
       ./install.sh --demo [OPTIONS of clawprof demo]
       ./install.sh --test [OPTIONS of pytest]
       ./install.sh --uninstall

With no option: make a private Python environment in .venv, link the skill into
OpenClaw and the command into ~/.local/bin, and check the connection.

  --offline        do not fetch tiktoken's vocabulary
  --baselines DIR  keep baselines in DIR, such as a git checkout
  --demo           run the benchmark on a private OpenClaw with a simulated model
  --test           run the tests
  --uninstall      remove the links and the environment; results and baselines stay
END
}

fail() {
  code=$1
  shift
  echo "Error: $*" >&2
  exit "$code"
}

root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd -P)
venv=$root/.venv
stamp=$venv/clawprof-installed
launcher=$HOME/.local/bin/clawprof
mode=install
vocabulary=--vocabulary
baselines=

while [ $# -gt 0 ]; do
  case $1 in
    --demo | --test | --uninstall)
      [ "$mode" = install ] || fail 2 "--$mode and $1 cannot be used together."
      mode=${1#--}
      ;;
    --offline) vocabulary= ;;
    --baselines)
      [ -n "${2:-}" ] || fail 2 "--baselines needs a folder."
      baselines=$2
      shift
      ;;
    --baselines=?*) baselines=${1#*=} ;;
    -h | --help)
      usage
      exit 0
      ;;
    *)
      case $mode in demo | test) break ;; esac
      fail 2 "unknown option $1. See ./install.sh --help."
      ;;
  esac
  shift
done

suitable() {
  "$1" -c 'import sys; sys.exit(sys.version_info < (3, 10))' >/dev/null 2>&1
}

make_environment() {
  found=
  # A service's PATH often lacks Homebrew.
  for python in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python3.10 python3.14 python \
    /opt/homebrew/bin/python3 /usr/local/bin/python3; do
    suitable "$python" || continue
    found=$python
    "$python" -m venv --clear "$venv" >/dev/null 2>&1 && return
  done
  [ -z "$found" ] ||
    fail 3 "$found could not make $venv. Check that the folder is writable; on Debian or Ubuntu, install python3-venv."
  fail 3 "clawprof needs Python 3.10 or later. Get it with 'brew install python', 'apt install python3-venv'" \
    "or from python.org, or name one with PYTHON=/path/to/python."
}

# $1 is "[dev]" or empty. The stamp records what was installed, and where, since an environment cannot be moved.
install_packages() {
  wanted="$(cat "$root/pyproject.toml" "$root/requirements.lock" | cksum) $root"
  have=$(cat "$stamp" 2>/dev/null || true)
  if suitable "$venv/bin/python"; then
    if [ "$have" = "$wanted$1" ] || [ "$have" = "${wanted}[dev]" ]; then return; fi
    case $have in *" $root" | *" ${root}[dev]") ;; *) make_environment ;; esac
  else
    make_environment
  fi
  echo "Installing Python packages into $venv" >&2
  if ! (cd "$root" && "$venv/bin/python" -m pip install --disable-pip-version-check -c requirements.lock -e ".$1") \
    >"$venv/pip.log" 2>&1; then
    tail -n 5 "$venv/pip.log" >&2
    fail 3 "pip could not install the packages (see $venv/pip.log). Check the network, and run this again."
  fi
  echo "$wanted$1" >"$stamp"
}

is_our_launcher() {
  [ -L "$launcher" ] && case $(readlink "$launcher") in */.venv/bin/clawprof) true ;; *) false ;; esac
}

link_launcher() {
  if [ -e "$launcher" ] && ! is_our_launcher; then
    echo "$launcher belongs to something else and was left alone. This copy is $venv/bin/clawprof" >&2
    return
  fi
  { mkdir -p "$(dirname "$launcher")" && ln -sfn "$venv/bin/clawprof" "$launcher"; } ||
    fail 2 "cannot write $launcher. Make its folder writable."
  echo "The command is at $launcher"
  case :$PATH: in
    *":$HOME/.local/bin:"*) ;;
    *) echo "Add this to your shell's profile to reach it: export PATH=\"\$HOME/.local/bin:\$PATH\"" ;;
  esac
}

case $mode in
  demo)
    install_packages ""
    exec "$venv/bin/clawprof" demo "$@"
    ;;
  test)
    [ -d "$root/tests" ] || fail 2 "this copy has no tests. They are in a clone of the repository."
    install_packages "[dev]"
    cd "$root"
    unset PYTHONDONTWRITEBYTECODE # With it, each process compiles the project and its tests anew.
    exec "$venv/bin/python" -m pytest "$@"
    ;;
  uninstall)
    if [ -f "$stamp" ]; then "$venv/bin/clawprof" skill remove || true; fi
    if [ -L "$launcher" ] && [ "$(readlink "$launcher")" = "$venv/bin/clawprof" ]; then rm "$launcher"; fi
    rm -rf "$venv" "$root/clawprof.egg-info"
    echo "clawprof is uninstalled. Results, baselines, downloads and device keys stay; see docs/install.md."
    ;;
  install)
    install_packages ""
    "$venv/bin/clawprof" skill install ${vocabulary:+"$vocabulary"} ${baselines:+--baselines "$baselines"}
    link_launcher
    echo
    "$venv/bin/clawprof" doctor || echo "clawprof is installed. Once that is put right, check with: clawprof doctor"
    ;;
esac
