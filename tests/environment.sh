# shellcheck shell=bash
# Sourced from the repository's root: puts a Python environment with tests/requirements.txt first on PATH.
# It also sees the distribution's Python packages, and is kept in $VENV_DIR between runs.

venv=${VENV_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/xrayd/venv}
if ! cmp -s tests/requirements.txt "$venv/installed.txt"; then
  [ -x "$venv/bin/pip" ] || /usr/bin/python3 -m venv --system-site-packages "$venv"
  "$venv/bin/pip" install --quiet --requirement tests/requirements.txt
  cp tests/requirements.txt "$venv/installed.txt"
fi
export PATH=$venv/bin:$PATH
