#!/usr/bin/env bash
# Times the FIFO, the pipeline and the multipliers from 8 to 512 bits, beside rIC3 (or RIC3), and plots it with gnuplot.
#
#   benches/widths.sh OUT [SECONDS]
set -euo pipefail
out=$1 limit=${2:-10}
root=$(dirname "$0")/..
cargo build --release --manifest-path "$root/Cargo.toml"
for model in fifo pipeline multipliers; do
    mkdir -p "$out/$model"
    for width in 8 32 128 512; do
        sed "s/^3 sort bitvec 32$/3 sort bitvec $width/" "$root/models/$model.btor2" >"$out/$model/$width.btor2"
    done
done
"$root/target/release/polycube" compare "$out" --timeout "$limit" --csv "$out/widths.csv" --jobs 2 \
    --config 'polycube=--jobs 1' --tool "ric3-ic3=${RIC3:-rIC3} -e ic3"
gnuplot -c "$root/benches/widths.gp" "$out/widths.csv" "$limit" >"$out/widths.svg"
