# Plots the runs of widths.sh. Arguments: its CSV file, and the time limit.
set terminal svg size 720,400 background "white"
set datafile separator comma
set logscale xy
set xrange [6:700]
set xtics (8, 32, 128, 512)
set xlabel "bits"
set ylabel "seconds (".ARG2." is unsolved)"
set key outside
models = "fifo pipeline multipliers"
tools = "polycube ric3-ic3"
seconds(m, t) = strstrt(strcol(1), word(models, m)) > 0 && strcol(4) eq word(tools, t) ? column(6) : NaN
set datafile missing NaN
plot for [t=1:2] for [m=1:3] ARG1 skip 1 using (real(strcol(2)[1:strstrt(strcol(2), ".") - 1])):(seconds(m, t)) \
    smooth unique with linespoints linecolor m dashtype t pointtype 5 + t title word(tools, t).", ".word(models, m)
