#!/usr/bin/env bash
# Installs clawprof for this user. Needs no sudo, is safe to run again, and keeps to bash 3.2 for macOS.
set -eu

usage() {
  cat <<'END'
Usage: ./install.sh [--offline] [--baselines DIR]
       ./install.sh --demo [OPTIONS of clawprof demo]
       ./install.sh --test [OPTIONS of pytest]
       ./install.sh --uninstall

With no option: make a private Python environment outside this folder, link the skill
into OpenClaw and the command into ~/.local/bin, and check the connection.

  --offline        do not fetch tiktoken's vocabulary
  --baselines DIR  keep baselines in DIR, such as a git checkout
  --demo           run the benchmark on a private OpenClaw with a simulated model
  --test           run the tests, in an environment of their own in .venv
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

find_python() {
  # A service's PATH often lacks Homebrew.
  for python in ${PYTHON:+"$PYTHON"} python3 python3.13 python3.12 python3.11 python3.10 python3.14 python \
    /opt/homebrew/bin/python3 /usr/local/bin/python3; do
    if suitable "$python"; then return; fi
  done
  fail 3 "clawprof needs Python 3.10 or later. Get it with 'brew install python', 'apt install python3'" \
    "or from python.org, or name one with PYTHON=/path/to/python."
}

# profiler/launch.py looks in the same places.
choose_environment() {
  venv=$HOME/.local/share/clawprof/env
  # In a container, OpenClaw's folder is a volume and the rest of the home is lost at each update.
  if [ -d "$HOME/.openclaw/clawprof/env" ] ||
    "$python" -c 'import os, sys; sys.exit(not os.path.ismount(sys.argv[1]))' "$HOME/.openclaw"; then
    venv=$HOME/.openclaw/clawprof/env
  fi
  [ "$mode" != test ] || venv=$root/.venv
  stamp=$venv/clawprof-installed
}

# Debian's Python comes without pip. apt can fetch Debian's own without root, and checks its signature.
add_pip_from_debian() (
  mkdir -p "$venv/apt/lists/partial" && cd "$venv/apt" || exit
  set -- -q -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o Debug::NoLocking=1 -o APT::Sandbox::User=root
  apt-get "$@" update
  apt-get "$@" download python3-pip-whl && dpkg-deb --extract ./*.deb . || exit
  set -- usr/share/python-wheels/pip-*.whl
  "$venv/bin/python" "$1/pip" install --no-index "$1" && rm -r "$venv/apt"
)

make_environment() {
  "$python" -m venv --clear --without-pip "$venv" || fail 3 "$python could not make $venv. Check that it can be written."
  "$venv/bin/python" -m ensurepip >"$venv/pip.log" 2>&1 || add_pip_from_debian >>"$venv/pip.log" 2>&1 ||
    fail 3 "$python has no pip, and none could be fetched (see $venv/pip.log). Check the network, or install python3-venv."
}

# The stamp records what was installed, for which Python and where, since an environment cannot be moved.
describe_environment() {
  "$venv/bin/python" -c 'import sys; print(sys.version_info[:2], sys.prefix)' 2>/dev/null
}

install_packages() {
  packages=$(cat "$root/pyproject.toml" "$root/requirements.lock" | cksum)
  case $(cat "$stamp" 2>/dev/null) in
    "$packages $(describe_environment)") return ;;
    *" $(describe_environment)") ;;
    *) make_environment ;;
  esac
  echo "Installing Python packages into $venv" >&2
  # Building the project would write to its folder, so only the tests install it.
  if [ "$mode" = test ]; then
    echo "-e .[dev]"
  else
    sed -n '/^dependencies = \[/,/^]/s/^ *"\([^"]*\)".*/\1/p' "$root/pyproject.toml"
  fi >"$venv/requirements.txt"
  if ! (cd "$root" && "$venv/bin/python" -m pip install --disable-pip-version-check -c requirements.lock \
    -r "$venv/requirements.txt") >"$venv/pip.log" 2>&1; then
    tail -n 5 "$venv/pip.log" >&2
    fail 3 "pip could not install the packages (see $venv/pip.log). Check the network, and run this again."
  fi
  echo "$packages $(describe_environment)" >"$stamp"
}

# The command runs this folder's code, so an update needs no new installation unless the packages change.
write_command() {
  printf '#!/usr/bin/env bash\nexec %q %q "$@"\n' "$venv/bin/python" "$root/bench.py" >"$venv/bin/clawprof"
  chmod +x "$venv/bin/clawprof"
  # A cluster's client imports the code by this name.
  for folder in "$venv"/lib/python*/site-packages; do ln -sfn "$root" "$folder/clawprof"; done
}

is_our_launcher() {
  [ -L "$launcher" ] && case $(readlink "$launcher") in */.venv/bin/clawprof | */clawprof/env/bin/clawprof) true ;; *) false ;; esac
}

link_launcher() {
  if [ -e "$launcher" ] && ! is_our_launcher; then
    echo "$launcher belongs to something else and was left alone. This copy is $venv/bin/clawprof" >&2
    return
  fi
  if ! { mkdir -p "$(dirname "$launcher")" && ln -sfn "$venv/bin/clawprof" "$launcher"; } 2>/dev/null; then
    echo "$launcher cannot be written. The skill works without it, and the command is $venv/bin/clawprof" >&2
    return
  fi
  echo "The command is at $launcher"
  case :$PATH: in
    *":$HOME/.local/bin:"*) ;;
    *) echo "Add this to your shell's profile to reach it: export PATH=\"\$HOME/.local/bin:\$PATH\"" ;;
  esac
}

find_python
choose_environment

case $mode in
  demo)
    install_packages
    exec "$venv/bin/python" "$root/bench.py" demo "$@"
    ;;
  test)
    [ -d "$root/tests" ] || fail 2 "this copy has no tests. They are in a clone of the repository."
    install_packages
    cd "$root"
    unset PYTHONDONTWRITEBYTECODE # With it, each process compiles the project and its tests anew.
    exec "$venv/bin/python" -m pytest "$@"
    ;;
  uninstall)
    if [ -f "$stamp" ]; then "$venv/bin/python" "$root/bench.py" skill remove || true; fi
    if [ -L "$launcher" ] && [ "$(readlink "$launcher")" = "$venv/bin/clawprof" ]; then rm "$launcher"; fi
    rm -rf "$venv"
    echo "clawprof is uninstalled. Results, baselines, downloads and device keys stay; see docs/install.md."
    ;;
  install)
    install_packages
    write_command
    "$venv/bin/clawprof" skill install ${vocabulary:+"$vocabulary"} ${baselines:+--baselines "$baselines"}
    link_launcher
    echo
    "$venv/bin/clawprof" doctor || echo "clawprof is installed. Once that is put right, check with: clawprof doctor"
    ;;
esac
