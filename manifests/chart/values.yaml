# With repository, tag and digest empty, a published chart runs the image that was published with it, by digest.
image:
  # A mirror, or where you pushed your own build. The chart of a checkout requires it.
  repository: ''
  # Empty: the chart's appVersion.
  tag: ''
  # sha256:..., used in place of the tag.
  digest: ''
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Cluster-wide defaults, named as the annotations are: `pending-timeout: 30m`. A namespace or an object overrides them.
settings: {}

# Named sets of settings, which a Namespace takes by the label kube-tether.io/profile. See docs/profiles.md.
#   preview: { names: ['pr-*'], mode: enforce, settings: { idle-ttl: 3d, sleep: 4d } }
# A ttl or idle-ttl here deletes the Namespace itself, and so adds namespaces to lifetimeKinds.
profiles: {}

# Other kinds that take a ttl and an owner: [namespaces, secrets, applications.argoproj.io]. The service gets the
# right to read, patch and delete each of them in the whole cluster. See docs/any-kind.md.
lifetimeKinds: []
# Custom resources that also stay until their pods are gone: [rollouts.argoproj.io].
parentKinds: []

# The flags of `tether serve`. An empty one keeps the server's default.
server:
  # The one port besides 443 that a private GKE cluster lets its control plane call.
  # On EKS Fargate the kubelet has it: use 10260 there.
  port: 10250
  probePort: 8080
  bindAddress: ''
  # Raise it for a control plane that is too slow for 3s. An outage that is silent then costs each request that long.
  reviewTimeout: ''
  settle: ''
  nodeQuarantine: ''
  maxActionsPerMinute: 600
  # How many live objects changed settings may end early without approval: 250, or off. settings.brake is for one namespace.
  clusterBrake: ''
  # Read kubelets whose certificate is not trusted, as metrics-server's flag does. Prefer kubelet.ca.
  kubeletInsecureTls: false
  # Where to post a digest of notices, sleeps and deletes, such as a chat tool's incoming webhook. See docs/messages.md.
  notifyUrl: ''
  # The same, from a Secret in the release's namespace.
  notifyUrlSecret: { name: '', key: url }
  # An Alertmanager that gets notices, sleeps and braked objects as alerts: http://alertmanager.monitoring:9093.
  alertmanagerUrl: ''
  alertmanagerUrlSecret: { name: '', key: url }
  # A stopping replica answers for this long, while the Service drops it. Keep it 10s below the grace period.
  shutdownDelay: 5s
  logLevel: info
extraArgs: []
extraEnv: []

certificate:
  # self: the service issues and rotates its own. cert-manager: the chart asks cert-manager. secret: you bring one.
  source: self
  # For self. Empty: the server's default.
  validity: ''
  # For secret: a Secret with tls.crt, tls.key and ca.crt, valid for kube-tether.NAMESPACE.svc.
  secretName: ''
  # For cert-manager: an issuer that fills in ca.crt. Empty: the chart makes a CA.
  issuerRef: {}

replicas: 2
strategy:
  type: RollingUpdate
  rollingUpdate:
    maxSurge: 1
    maxUnavailable: 0
terminationGracePeriodSeconds: 30
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    memory: 512Mi

# No user id is set: the image has a numeric one, and OpenShift picks its own.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

podLabels: {}
podAnnotations: {}
priorityClassName: ''
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# Empty: replicas are spread over nodes and zones where that is possible.
topologySpreadConstraints: []
# For a control plane that cannot reach pod addresses. It needs another server.port.
hostNetwork: false

kubelet:
  # A second account that may read the kubelets' metrics and nothing else. Without it, a running scratch pod is kept
  # unless scratch-ttl is set.
  readSessions: true
  # The CA of the kubelets' certificates, in PEM: --set-file kubelet.ca=ca.crt. Empty: the cluster's CA.
  ca: ''

openshift:
  # The right to use security context constraints, without which some pods cannot be marked or failed. It also pins the
  # service's own pods to one: set openshift.io/required-scc in podAnnotations for another. No effect on other clusters.
  useConstraints: true

# A ValidatingAdmissionPolicy that confines the service's own account. See docs/security.md.
policy:
  enabled: true
  # Labels and annotations that another webhook adds to our writes, which the policy would take for ours and refuse.
  othersKeys: []
  # Hosts that our webhooks may call besides the Service, for a `tether serve --url` that runs as this account.
  hosts: []

# Who may read the server's flags and profiles, the pause, the registration, the policy and the history of Namespaces, so
# that their `tether status`, `explain`, `plan` and `history` are right.
readers:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: 'system:authenticated' }

podDisruptionBudget:
  enabled: true

# Runs `tether uninstall` before Helm removes the release, under an account that exists only while it runs.
uninstallHook:
  enabled: true

networkPolicy:
  enabled: false
  # NetworkPolicy peers. An empty list allows every address.
  reviewsFrom: []
  metricsFrom: []
  apiServer: []
  apiServerPorts: [443, 6443]
  kubelets: []
  kubeletPort: 10250
  # For server.notifyUrl and server.alertmanagerUrl.
  receivers: []
  receiverPorts: [443, 9093]

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}
  # Where the folder docs/ can be read, for each alert's runbook_url. Empty: the link is a path in the source.
  docsUrl: ''

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: '1'
