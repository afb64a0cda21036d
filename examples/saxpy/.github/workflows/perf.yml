name: perf
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read

jobs:
  perf:
    name: perf (${{ matrix.gpu }})
    strategy:
      fail-fast: false
      matrix:
        gpu: [h100, h200]
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The report draws each baseline's history.
      - name: Judge, and once more if inconclusive
        run: ci/perf
      - name: Keep the results, for `paceline update --from`
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: paceline-${{ matrix.gpu }}
          path: |
            build/paceline/results
            build/paceline/summary.json
            build/paceline/report.html
