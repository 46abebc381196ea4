# What we would switch on. See first what it would do: tether plan --pending-action=fail-fast --sleep=4d
settings:
  # A Job that cannot start fails once, with its cause, in place of retrying for an hour or blocking its CronJob.
  pending-action: fail-fast
  # At the end of its lifetime a preview loses only its pods. For four days, over a long weekend, `tether keep` brings it back.
  sleep: 4d
