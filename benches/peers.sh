#!/usr/bin/env bash
# Runs Polycube beside its peers on a corpus, and writes a CSV file and an HTML report per comparison.
#
#   benches/peers.sh CORPUS OUT [SECONDS]
#
# CORPUS holds the suites that docs/benchmarks.md lists. The peers are found as rIC3 and berkeley-abc,
# or through RIC3 and ABC. SPACER is a command that takes a BTOR2 file; without it Spacer is left out.
set -euo pipefail
corpus=$1 out=$2 limit=${3:-10}
root=$(dirname "$0")/..
cargo build --release --manifest-path "$root/Cargo.toml"
mkdir -p "$out"

compare() {
    local name=$1
    shift
    "$root/target/release/polycube" compare --timeout "$limit" --resume \
        --csv "$out/$name.csv" --html "$out/$name.html" "$@"
}

ric3=()
for engine in ic3 bmc kind; do ric3+=(--tool "ric3-$engine=${RIC3:-rIC3} -e $engine"); done
abc=(--tool "abc-pdr=${ABC:-berkeley-abc} -c 'read {}; logic; undc; strash; zero; fold; scorr; pdr'")
spacer=()
[ -z "${SPACER:-}" ] || spacer=(--tool "spacer=$SPACER")
both=(--config 'default=--jobs 2' --config 'cube=--mode cube --jobs 1')

compare hardware "$corpus"/{hardware,arrays,sosylab} "${both[@]}" "${ric3[@]}"
compare aiger "$corpus/aiger" "${both[@]}" "${ric3[@]}" "${abc[@]}"
compare software "$corpus/software" --config 'default=--jobs 2' "${ric3[@]}" "${spacer[@]}"
compare liveness "$corpus/liveness" --config 'default=--jobs 2'
compare modes "$corpus"/software/{bitvector,loop-invgen} --modes --simulations "${ric3[@]}" "${spacer[@]}"
