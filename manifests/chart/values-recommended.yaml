# What we would switch on. See first what it would do: tether plan --pending-action=fail-fast --detached-ttl=15m
settings:
  # An abandoned shell goes in a quarter of an hour and not in a day. One that anybody is attached to stays.
  detached-ttl: 15m
  # A Job that cannot start fails once, with its cause, in place of retrying for an hour or blocking its CronJob.
  pending-action: fail-fast
