#!/bin/sh
# Speaks the measurement protocol from files: attempt n writes the file n of the folder given.
echo "$PACELINE_ATTEMPT" >>"$1/log"
cat "$1/$PACELINE_ATTEMPT" >>"$PACELINE_OUTPUT"
