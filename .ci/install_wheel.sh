#!/usr/bin/env bash
# Build the wheel, install it outside the checkout, and run the study and the main commands from it.
set -euo pipefail
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

.venv/bin/python -m build --outdir "$scratch/dist" > "$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
.venv/bin/python -m venv "$scratch/venv"
cd "$scratch"
venv/bin/python -m pip install --quiet dist/*.whl
venv/bin/cdmix run alarm
venv/bin/cdmix tables results | tail -n 1
venv/bin/python "$checkout/.ci/same_tables.py" "$checkout/results/alarm" results/alarm
venv/bin/cdmix simulate asia --observe 2000 --manipulate smoke:500 -o cases.csv
venv/bin/cdmix learn cases.csv
venv/bin/cdmix effect cases.csv -x smoke -y bronc
venv/bin/cdmix plan cases.csv
venv/bin/cdmix report results
test -f venv/lib/python3*/site-packages/cdmix/py.typed
