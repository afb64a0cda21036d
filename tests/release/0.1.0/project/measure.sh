#!/bin/sh
echo '{"case": "k", "device": {"name": "Test GPU"}, "timer": "own", "gpu_us": [7]}' >>"$PACELINE_OUTPUT"
