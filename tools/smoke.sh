#!/bin/sh
# Installs sqlnorm in each way that users do, into a clean environment outside the checkout, with
# runtime dependencies only, and runs tools/check_installation.py there. It tests what is committed.
set -eu
repository=$(cd "$(dirname "$0")/.." && pwd)
python=${1:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export CYTHON_CACHE_DIR="${CYTHON_CACHE_DIR:-$work/cython}"
export CFLAGS="-O0 -g0"  # It compiles three times, and speed is not what is tested.

git clone --quiet "$repository" source
"$python" -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }
rm -rf source

for package in dist/*.whl dist/*.tar.gz "git+file://$repository"; do
    "$python" -m venv --clear environment
    environment/bin/pip install --quiet --disable-pip-version-check --no-compile "$package"
    environment/bin/python "$repository/tools/check_installation.py"
    echo "works: $package"
done
