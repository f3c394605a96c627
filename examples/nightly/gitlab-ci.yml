# For a scheduled pipeline. Set POWERMODE_MODEL and the provider's key as masked CI/CD variables.
default:
  image: registry.example/powermode # built from the Dockerfile beside this file

stages: [work, report]

shards:
  stage: work
  parallel: 4
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    # The runner clones as root.
    - git config --global --add safe.directory "$CI_PROJECT_DIR"
    # A change from an earlier night is tried again before any model is paid.
    - git fetch origin '+refs/heads/powermode/*:refs/remotes/origin/powermode/*'
    - powermode run tasks --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --jobs 4 --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards/]

report:
  stage: report
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  script:
    - powermode report merge shards --out reports
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/junit.xml
