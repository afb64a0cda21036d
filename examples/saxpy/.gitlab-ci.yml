perf:
  parallel:
    matrix:
      - GPU: [h100, h200]
  tags: [$GPU]
  timeout: 30 minutes
  variables:
    GIT_DEPTH: 0 # The report draws each baseline's history.
  script:
    - ci/perf
  retry: # Still inconclusive: perhaps another runner takes it.
    max: 1
    exit_codes: 3
  artifacts:
    when: always
    paths:
      - build/paceline/results
      - build/paceline/summary.json
      - build/paceline/report.html
    reports:
      junit: build/paceline/junit.xml
