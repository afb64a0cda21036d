name: Paceline history
description: Keeps the default branch's results in a branch, and makes their page for GitHub Pages

inputs:
  branch:
    description: The branch that keeps the results
    default: paceline-results
  keep:
    description: How many runs that branch keeps
    default: "1000"

# This has a token that can write, so it runs none of the project's code, and takes the results as text.
runs:
  using: composite
  steps:
    - name: Keep only the default branch's results
      shell: bash
      run: |
        [[ $GITHUB_EVENT_NAME != pull_request* && $REF == "refs/heads/${DEFAULT:-${REF#refs/heads/}}" ]] ||
          { echo "Paceline: this run is not of the default branch. Give the job an if, as in docs/ci.md." >&2; exit 2; }
      env:
        REF: ${{ github.ref }}
        DEFAULT: ${{ github.event.repository.default_branch }} # A schedule may not say, and runs on no other.
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0
    - uses: actions/download-artifact@v7
      with:
        pattern: paceline-reports-*
        merge-multiple: true
        path: build-paceline/reports
    - name: Keep the results
      shell: bash
      run: '"$GITHUB_ACTION_PATH/keep" origin "$GITHUB_RUN_ID"'
      env:
        PACELINE_CI_BRANCH: ${{ inputs.branch }}
        PACELINE_CI_KEEP: ${{ inputs.keep }}
    - uses: actions/upload-pages-artifact@v4
      with:
        path: build-paceline/site
