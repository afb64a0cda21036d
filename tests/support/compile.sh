#!/bin/sh
# The compiler launcher of the test projects. They test how Paceline is built, and not how fast it
# runs, so its own sources are left unoptimized, which halves their time.
case $* in */paceline_*.dir/*) set -- "$@" -O0 ;; esac
exec ccache "$@"
