#!/bin/sh
# Installs sqlnorm in each way that users do, into a clean environment outside the checkout, with
# runtime dependencies only, and converts a dump with it. It tests what is committed.
set -eu
repository=$(cd "$(dirname "$0")/.." && pwd)
python=${1:-python3}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export SQLNORM_CACHE_DIR="$work/cache"
export CYTHON_CACHE_DIR="${CYTHON_CACHE_DIR:-$work/cython}"
export CFLAGS="-O0 -g0"  # It compiles three times, and speed is not what is tested.

git clone --quiet "$repository" source
"$python" -m build --outdir dist source >build.log 2>&1 || { cat build.log; exit 1; }
cp source/fixtures/examplewiki-20150601-page.sql.gz page.sql.gz
rm -rf source
echo '<mediawiki><page><title>A</title><ns>0</ns><id>1</id>
<revision><id>2</id><text>B [[c]] {{convert|5|km}}</text></revision></page></mediawiki>' >pages.xml

for package in dist/*.whl dist/*.tar.gz "git+file://$repository"; do
    rm -rf environment out
    "$python" -m venv environment
    environment/bin/pip install --quiet --disable-pip-version-check --no-compile "$package"
    environment/bin/sqlnorm convert page.sql.gz -o out --to csv --to parquet --quiet
    # page_lang comes from the schema files, so this shows that they were installed.
    xz -dc out/page.csv.xz | head -n 1 | grep -q page_lang
    test "$(environment/bin/sqlnorm query 'SELECT count(*) FROM page' out | tail -n 1)" = 48
    test "$(environment/bin/sqlnorm query 'SELECT revision_id FROM revisions' pages.xml | tail -n 1)" = 2
    # "5 km" comes from the rules for templates, so this shows that they were installed too.
    environment/bin/sqlnorm extract pages.xml -o out/articles.jsonl --quiet
    grep -q '"B c 5 km"' out/articles.jsonl
    mkdir out/dumps
    cp page.sql.gz out/dumps/examplewiki-20150601-page.sql.gz
    environment/bin/sqlnorm publish --from out/dumps -o out/site
    test -s out/site/examplewiki/20150601/index.html
    echo "works: $package"
done
