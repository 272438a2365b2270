#!/bin/sh
# Install the built wheel, without extras, outside the checkout, and run the main job from it.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export COVEY_CACHE_DIR="$work/cache"

"${PYTHON:-python3}" -m venv env
env/bin/python -m pip wheel --quiet --no-deps "$checkout"
env/bin/python -m pip install --quiet covey-*.whl
cp "$checkout"/examples/data/Iris*.csv .

env/bin/covey kmeans Iris.csv --init Iris_Initial_Centroids.csv --iterations 12 --out result >summary
grep "Cluster 2: 6.8538,3.0769,5.7154,2.0538" summary
test -s result/Iris_kmeans_cluster.csv
env/bin/covey report Iris.csv -k 3 -o report.html
env/bin/covey report Iris.csv -k 3 -o report.pdf 2>&1 | grep -F '".[pdf]"'
