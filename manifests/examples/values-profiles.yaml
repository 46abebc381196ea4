# Three profiles to start from. See what they would do before you install them:
#   tether plan --profiles manifests/examples/values-profiles.yaml
profiles:
  # One Namespace for each pull request. Three days after its last deploy its pods stop, and four days later it is deleted.
  preview:
    names: ['pr-*']
    mode: enforce
    settings:
      idle-ttl: 3d
      sleep: 4d
      job-ttl: 1d

  # One Namespace for each run of a pipeline. It is deleted after six hours, whether or not the pipeline cleans up.
  ci:
    names: ['ci-*']
    mode: enforce
    settings:
      ttl: 6h
      sleep: off
      pending-timeout: 15m
      pending-action: fail-fast

  # A team's lasting Namespace for experiments, which is labelled by hand. The Namespace stays. What is made in it
  # sleeps after a week and is deleted a week later, and nobody can keep it awake for more than 30 days.
  sandbox:
    settings:
      default-ttl: 7d
      sleep: 7d
      finished-ttl: 1d
      job-ttl: 1d
      ceilings: ttl=30d
