# Rendered from the chart by `npm run manifests`. Replace the image with the one that you pushed.
# Run `tether uninstall` before you delete these objects.
apiVersion: v1
kind: Namespace
metadata:
  name: kube-tether
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-tether
      app.kubernetes.io/component: server
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kube-tether-kubelet
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-tether
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [namespaces, nodes]
    verbs: [get, list, watch]

  # Pods and parents.
  - apiGroups: [""]
    resources: [pods, replicationcontrollers]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets, daemonsets]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  # For pending-action=fail-fast, which any namespace may ask for.
  - apiGroups: [batch]
    resources: [jobs/status]
    verbs: [patch]
  # OpenShift checks a pod again at each patch. No name is given, since a pod can require any constraint.
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    verbs: [use]

  # What can be given an owner. None is ever deleted, but OwnerReferencesPermissionEnforcement asks for that right.
  - apiGroups: [""]
    resources: [services, configmaps]
    verbs: [list, watch, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [list, watch, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch, patch, delete]

  # The history. It is made by an apply, which RBAC can limit to one name.
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-tether-history]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    resourceNames: [v1.apps.openshift.io]
    verbs: [list, watch]

  # RBAC cannot limit a create to one name. The policy does.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kube-tether]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-tether-reader
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
rules:
  # It names the service's namespace.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [kube-tether]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [kube-tether, kube-tether-own-namespace, kube-tether-not-enforced, kube-tether-never-managed]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kube-tether-kubelet
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [nodes/metrics]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-tether
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-tether
subjects:
  - kind: ServiceAccount
    name: kube-tether
    namespace: "kube-tether"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-tether-reader
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-tether-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kube-tether-kubelet
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kube-tether-kubelet
subjects:
  - kind: ServiceAccount
    name: kube-tether-kubelet
    namespace: "kube-tether"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kube-tether-key]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [kube-tether-tls]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [kube-tether-kubelet]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kube-tether-reader
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [kube-tether]
    verbs: [get]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [kube-tether-pause, kube-tether-approvals, kube-tether-history]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-tether
subjects:
  - kind: ServiceAccount
    name: kube-tether
    namespace: "kube-tether"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kube-tether-reader
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kube-tether-reader
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: v1
kind: Service
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/component: server
  ports:
    - name: reviews
      port: 443
      targetPort: reviews
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kube-tether
  namespace: "kube-tether"
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  revisionHistoryLimit: 3
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    type: RollingUpdate
  selector:
    matchLabels:
      app.kubernetes.io/name: kube-tether
      app.kubernetes.io/component: server
  template:
    metadata:
      labels:
        app.kubernetes.io/component: server
        app.kubernetes.io/name: kube-tether
      annotations:
        openshift.io/required-scc: restricted-v2
    spec:
      serviceAccountName: kube-tether
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kube-tether
              app.kubernetes.io/component: server
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: kube-tether
              app.kubernetes.io/component: server
      containers:
        - name: server
          image: "localhost/kube-tether:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          args:
            - serve
            - "--namespace=kube-tether"
            - "--kubelet-insecure-tls=false"
            - "--log-level=info"
            - "--max-actions-per-minute=600"
            - "--port=10250"
            - "--probe-port=8080"
            - "--shutdown-delay=5s"
          ports:
            - name: reviews
              containerPort: 10250
            - name: metrics
              containerPort: 8080
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kube-tether
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
spec:
  failurePolicy: Fail
  # Each write that RBAC grants the account, but for Events, access reviews and the tokens for the kubelets.
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: ["pods","pods/status","replicationcontrollers","services","configmaps"]
        operations: [UPDATE, DELETE]
      - apiGroups: ["apps"]
        apiVersions: ["*"]
        resources: ["deployments","replicasets","statefulsets","daemonsets"]
        operations: [UPDATE, DELETE]
      - apiGroups: ["apps.openshift.io"]
        apiVersions: ["*"]
        resources: ["deploymentconfigs"]
        operations: [UPDATE, DELETE]
      - apiGroups: ["autoscaling"]
        apiVersions: ["*"]
        resources: ["horizontalpodautoscalers"]
        operations: [UPDATE, DELETE]
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        resources: ["jobs","jobs/status","cronjobs"]
        operations: [UPDATE, DELETE]
      - apiGroups: ["networking.k8s.io"]
        apiVersions: ["*"]
        resources: ["ingresses","networkpolicies"]
        operations: [UPDATE, DELETE]
      - apiGroups: ["policy"]
        apiVersions: ["*"]
        resources: ["poddisruptionbudgets"]
        operations: [UPDATE, DELETE]
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [configmaps]
        resourceNames: [kube-tether-history]
        operations: [CREATE]
      - apiGroups: ["", coordination.k8s.io]
        apiVersions: ["*"]
        resources: [secrets, leases]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: our-account
      expression: request.userInfo.username == 'system:serviceaccount:kube-tether:kube-tether'

  variables:
    # From the chart's values.
    - name: ownNamespace
      expression: "'kube-tether'"
    - name: parents
      expression: '["replicationcontrollers","deployments.apps","replicasets.apps","statefulsets.apps","daemonsets.apps","jobs.batch","cronjobs.batch","deploymentconfigs.apps.openshift.io"]'
    - name: othersKeys
      expression: 'dyn(["openshift.io/scc","security.openshift.io/validated-scc-subject-type"])'
    - name: hosts
      expression: 'dyn([])'
    - name: settings
      expression: '["pending-timeout","image-timeout","init-timeout","pending-action","scratch-ttl","detached-ttl","creations-ttl","finished-ttl","finished-owners","job-ttl","failed-ttl","teardown","teardown-timeout","auto-owner","ignore","brake","ceilings","ttl","idle-ttl","default-ttl","sleep","keep-until","expiry-notice","contact","owner"].map(k, "kube-tether.io/" + k)'
    - name: neverManaged
      expression: "['kube-system', 'kube-public', 'kube-node-lease', variables.ownNamespace]"

    # What is written, and where.
    - name: resource
      expression: "request.resource.resource + (request.resource.group == '' ? '' : '.' + request.resource.group)"
    - name: after
      expression: "object == null ? dyn({}) : dyn(object)"
    - name: before
      expression: "oldObject == null ? dyn({}) : dyn(oldObject)"
    - name: name
      expression: "(object == null ? variables.before : variables.after).metadata.name"
    - name: home
      expression: "variables.resource == 'namespaces' ? variables.name : dyn(request)[?'namespace'].orValue('')"
    - name: mode
      expression: >-
        variables.home == '' || variables.home in variables.neverManaged ? 'off' :
        (variables.resource == 'namespaces' ? variables.before : dyn(namespaceObject))
        .metadata.?labels[?'kube-tether.io/mode'].orValue('off')
    - name: isEnforced
      expression: variables.mode == 'enforce'
    - name: isManaged
      expression: variables.mode in ['enforce', 'audit']
    - name: isRegistration
      expression: request.resource.group == 'admissionregistration.k8s.io'
    - name: isOwn
      expression: >-
        variables.isRegistration ? variables.name == 'kube-tether' :
        variables.home == variables.ownNamespace && (
        variables.resource == 'leases.coordination.k8s.io' && variables.name.matches('^(kube-tether(-brake)?|claim-[0-9a-f]{40})$') ||
        variables.resource == 'secrets' && variables.name in ['kube-tether-tls', 'kube-tether-key'])
    - name: isHistory
      expression: >-
        variables.resource == 'configmaps' && variables.name == 'kube-tether-history' &&
        (variables.isManaged || variables.home == variables.ownNamespace)

    # How it changes.
    - name: oldAnnotations
      expression: variables.before.?metadata.?annotations.orValue({})
    - name: annotations
      expression: variables.after.?metadata.?annotations.orValue({})
    - name: oldLabels
      expression: variables.before.?metadata.?labels.orValue({})
    - name: storedLabels
      expression: variables.after.?metadata.?labels.orValue({})
    # When we take off the last label of one of these, Kubernetes gives it those of its template.
    - name: labels
      expression: >-
        variables.resource in ['jobs.batch', 'replicationcontrollers'] && variables.storedLabels != variables.oldLabels &&
        variables.oldLabels.all(k, k.startsWith('kube-tether.io/')) &&
        variables.storedLabels == variables.before.?spec.?template.?metadata.?labels.orValue({}) ?
        dyn({}) : variables.storedLabels
    - name: changedLabels
      expression: >-
        variables.labels.filter(k, variables.labels[?k] != variables.oldLabels[?k]) +
        variables.oldLabels.filter(k, !(k in variables.labels))
    - name: changedAnnotations
      expression: >-
        variables.annotations.filter(k, variables.annotations[?k] != variables.oldAnnotations[?k]) +
        variables.oldAnnotations.filter(k, !(k in variables.annotations))
    - name: addedFinalizers
      expression: >-
        variables.after.?metadata.?finalizers.orValue([]).filter(x, !(x in variables.before.?metadata.?finalizers.orValue([])))
    - name: removedFinalizers
      expression: >-
        variables.before.?metadata.?finalizers.orValue([]).filter(x, !(x in variables.after.?metadata.?finalizers.orValue([])))
    - name: addedOwnerReferences
      expression: >-
        variables.after.?metadata.?ownerReferences.orValue([]).filter(x, !(x in variables.before.?metadata.?ownerReferences.orValue([])))
    - name: removedOwnerReferences
      expression: >-
        variables.before.?metadata.?ownerReferences.orValue([]).filter(x, !(x in variables.after.?metadata.?ownerReferences.orValue([])))
    - name: wasTerminating
      expression: variables.before.?metadata.?deletionTimestamp.hasValue()
    # A release passes whatever another webhook makes of it: a parent that is being deleted starts no pod.
    - name: isRelease
      expression: variables.wasTerminating && 'kube-tether.io/teardown' in variables.removedFinalizers
    - name: editsUsersObject
      expression: request.operation == 'UPDATE' && !variables.isOwn && !variables.isRelease
    - name: othersLabels
      expression: >-
        variables.changedLabels.filter(k, !(k in variables.othersKeys) &&
        (!k.startsWith('kube-tether.io/') || k in ['kube-tether.io/mode', 'kube-tether.io/profile', 'kube-tether.io/exclusive']))
    - name: othersAnnotations
      expression: >-
        variables.changedAnnotations.filter(k, !(k in variables.othersKeys) && (
        k == 'kube-tether.io/owner' ? k in variables.annotations || !variables.isManaged :
        k.startsWith('kube-tether.io/') ? k in variables.settings :
        !variables.isEnforced || !variables.wasTerminating ? true :
        k == 'kubectl.kubernetes.io/last-applied-configuration' ? k in variables.annotations :
        k != 'meta.helm.sh/release-name' ||
        variables.annotations[?k].orValue('') != variables.oldAnnotations[?k].orValue('') + ' (still terminating)'))
    - name: changedFields
      expression: >-
        variables.after.filter(k, k != 'metadata' && variables.after[?k] != variables.before[?k]) +
        variables.before.filter(k, !(k in variables.after))
    - name: changedMetadata
      expression: >-
        variables.after.?metadata.orValue({}).filter(k, variables.after.metadata[?k] != variables.before.?metadata[?k]) +
        variables.before.?metadata.orValue({}).filter(k, !variables.after.?metadata[?k].hasValue())
    - name: changedSpec
      expression: >-
        variables.after.?spec.orValue({}).filter(k, variables.after.spec[?k] != variables.before.?spec[?k]) +
        variables.before.?spec.orValue({}).filter(k, !variables.after.?spec[?k].hasValue())
    - name: changedStatus
      expression: >-
        variables.after.?status.orValue({}).filter(k, variables.after.status[?k] != variables.before.?status[?k]) +
        variables.before.?status.orValue({}).filter(k, !variables.after.?status[?k].hasValue())
    - name: addedConditions
      expression: >-
        variables.after.status.?conditions.orValue([]).filter(c, !(c in variables.before.status.?conditions.orValue([])))
    - name: removedConditions
      expression: >-
        variables.before.status.?conditions.orValue([]).filter(c,
        !variables.after.status.?conditions.orValue([]).exists(d, d.type == c.type))

    # The webhooks, each by its name.
    - name: webhooks
      expression: "variables.isRegistration ? variables.after.?webhooks.orValue([]) : []"
    - name: seeEveryNamespace
      expression: "['namespaces.kube-tether.io', 'this-edit-takes-the-right-to-delete-the-namespace.kube-tether.io']"

  validations:
    - expression: "!variables.isRegistration || variables.isOwn"
      message: kube-tether writes no webhook configuration but its own two
      reason: Forbidden
    - expression: request.operation != 'CREATE' || variables.isOwn || variables.isHistory
      message: kube-tether creates only its own objects, and its history in a managed namespace
      reason: Forbidden
    # Another type would have Kubernetes fill in a token, and another key could be read as a release of Helm's.
    - expression: >-
        object == null || !variables.isOwn || variables.resource != 'secrets' ||
        variables.after.?type.orValue('Opaque') in ['Opaque', 'kubernetes.io/tls'] &&
        variables.after.?data.orValue({}).all(k, variables.after.data[?k] == variables.before.?data[?k] ||
        k in ['ca.crt', 'tls.crt', 'tls.key', 'next.crt', 'next.key', 'key'])
      message: kube-tether keeps nothing but certificates and keys in its Secrets
      reason: Forbidden
    - expression: >-
        request.operation != 'DELETE' || variables.isOwn || variables.isEnforced &&
        !(variables.resource == 'namespaces' && (variables.name == 'default' || variables.name.startsWith('openshift')))
      message: kube-tether deletes only in a managed namespace under enforce
      reason: Forbidden
    - expression: >-
        object == null || variables.resource != 'namespaces' ||
        ['kube-tether.io/mode', 'kube-tether.io/profile'].all(k, variables.labels[?k] == variables.oldLabels[?k])
      message: kube-tether never changes the label mode or profile
      reason: Forbidden

    - expression: >-
        !variables.editsUsersObject || variables.changedFields.all(k,
        k == 'status' && request.?subResource.orValue('') == 'status' ||
        k == 'spec' && variables.resource == 'pods' && variables.changedSpec == ['activeDeadlineSeconds'] ||
        k in ['data', 'binaryData'] && variables.resource == 'configmaps' && variables.name == 'kube-tether-history')
      message: kube-tether changes no spec or data, but for a pod's activeDeadlineSeconds and its history
      reason: Forbidden
    - expression: >-
        !variables.editsUsersObject || variables.changedFields.all(k,
        k == 'spec' ? variables.isEnforced : k == 'status' ? variables.isManaged : variables.isHistory)
      message: kube-tether writes a status or its history only in a managed namespace, and fails a pod only under enforce
      reason: Forbidden
    - expression: >-
        object == null || !variables.isHistory ||
        request.operation == 'UPDATE' && variables.changedFields == [] ||
        variables.after.?data.orValue({}).all(k, k == 'entries') && size(variables.after.?binaryData.orValue({})) == 0
      message: kube-tether keeps nothing but entries in its history
      reason: Forbidden
    - expression: >-
        !variables.editsUsersObject || !('status' in variables.changedFields) || (
        variables.resource == 'pods' ?
        variables.removedConditions.all(c, c.type == 'kube-tether.io/PendingDeadlineExceeded') &&
        variables.addedConditions.all(c, c.type in ['kube-tether.io/PendingDeadlineExceeded', 'DisruptionTarget']) &&
        variables.changedStatus.all(k, k == 'conditions' ||
        k in ['phase', 'reason', 'message'] && variables.after.status.phase == 'Failed') :
        variables.changedStatus == ['conditions'] && variables.removedConditions == [] &&
        variables.addedConditions.all(c, c.type == 'FailureTarget'))
      message: kube-tether writes to a status only its own condition, and that a pod or Job has failed
      reason: Forbidden
    - expression: >-
        !variables.editsUsersObject || !('status' in variables.changedFields) || variables.isEnforced ||
        variables.changedStatus == ['conditions'] &&
        variables.addedConditions.all(c, c.type == 'kube-tether.io/PendingDeadlineExceeded')
      message: kube-tether fails a pod or Job only in a managed namespace under enforce
      reason: Forbidden

    - expression: "!variables.editsUsersObject || variables.othersLabels + variables.othersAnnotations == []"
      messageExpression: >-
        'kube-tether changes only its own marks, and this write changes ' +
        string((variables.othersLabels + variables.othersAnnotations)[0])
      message: kube-tether changes only its own marks
      reason: Forbidden
    - expression: >-
        !variables.editsUsersObject || variables.changedMetadata.all(k,
        k in ['labels', 'annotations', 'finalizers', 'ownerReferences', 'managedFields', 'generation', 'resourceVersion'])
      message: kube-tether changes no other field of the metadata
      reason: Forbidden
    - expression: >-
        object == null ||
        variables.addedFinalizers.all(f, variables.resource in variables.parents && (f == 'kube-tether.io/teardown' ||
        f == 'foregroundDeletion' && 'kube-tether.io/cascade' in variables.annotations)) &&
        variables.removedFinalizers.all(f, f == 'kube-tether.io/teardown' ||
        f == 'foregroundDeletion' && 'kube-tether.io/cascade' in variables.oldAnnotations)
      message: kube-tether changes only its own finalizers, and puts them only on parents
      reason: Forbidden
    - expression: >-
        !variables.editsUsersObject ||
        (variables.addedOwnerReferences + variables.removedOwnerReferences).all(r,
        !r.?controller.orValue(false) && !r.?blockOwnerDeletion.orValue(false)) &&
        variables.addedOwnerReferences.all(r, variables.resource != 'namespaces' &&
        r.uid == variables.annotations[?'kube-tether.io/bound-to'].orValue('')) &&
        variables.removedOwnerReferences.all(r,
        r.uid == variables.oldAnnotations[?'kube-tether.io/bound-to'].orValue('') ||
        'unbind-' + r.uid == variables.oldLabels[?'kube-tether.io/awaits-owner'].orValue('') ||
        variables.oldAnnotations[?'kube-tether.io/owner'].orValue('').findAll('[^/\\s]+').exists(word, word == r.name))
      message: kube-tether changes only the owner references that it wrote
      reason: Forbidden
    # The garbage collector deletes what has a reference to an owner that is gone.
    - expression: >-
        !variables.editsUsersObject || variables.isEnforced ||
        variables.addedFinalizers == [] && variables.addedOwnerReferences == []
      message: kube-tether adds a finalizer or an owner only in a managed namespace under enforce
      reason: Forbidden
    - expression: >-
        !variables.editsUsersObject || variables.isManaged || variables.isHistory ||
        variables.changedLabels.all(k, !(k in variables.labels) || k in variables.othersKeys) &&
        variables.changedAnnotations.all(k, !(k in variables.annotations) || k in variables.othersKeys) &&
        (variables.changedMetadata == [] || variables.removedFinalizers != [] || variables.removedOwnerReferences != [] ||
        (variables.changedLabels + variables.changedAnnotations).exists(k, k.startsWith('kube-tether.io/')))
      message: outside a managed namespace, kube-tether only takes its own marks off
      reason: Forbidden

    - expression: >-
        variables.webhooks.all(w, has(w.clientConfig.url) ? url(w.clientConfig.url).getHostname() in variables.hosts :
        w.clientConfig.service.name == 'kube-tether' && w.clientConfig.service['namespace'] == variables.ownNamespace)
      message: each webhook of kube-tether calls its own Service
      reason: Forbidden
    - expression: >-
        variables.webhooks.all(w, w.?rules.orValue([]).all(r,
        r.apiGroups == [''] && r.resources == ['namespaces'] ||
        r.?scope.orValue('*') == 'Namespaced' && !(w.name in variables.seeEveryNamespace)))
      message: each webhook of kube-tether matches only Namespaces, or what is in one
      reason: Forbidden
    - expression: >-
        variables.webhooks.all(w, [w.?namespaceSelector.?matchExpressions.orValue([])].all(terms,
        (w.name in variables.seeEveryNamespace ||
        terms.exists(t, t.key == 'kube-tether.io/mode' && t.operator == 'In' && t.values.all(v, v in ['enforce', 'audit']))) &&
        (w.name in variables.seeEveryNamespace && w.failurePolicy == 'Ignore' ||
        terms.exists(t, t.key == 'kubernetes.io/metadata.name' && t.operator == 'NotIn' &&
        variables.neverManaged.all(n, n in t.values)))))
      message: each webhook of kube-tether keeps its namespace selector
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kube-tether
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: kube-tether
  validationActions: [Deny]
  matchResources:
    excludeResourceRules:
      - { apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [DELETE] }
      - apiGroups: ["coordination.k8s.io"]
        apiVersions: ["*"]
        resources: [leases]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [""]
        apiVersions: ["*"]
        resources: [secrets]
        operations: [CREATE, UPDATE, DELETE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kube-tether-own-namespace
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: kube-tether
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: "kube-tether"
    resourceRules:
      - apiGroups: ["", coordination.k8s.io]
        apiVersions: ["*"]
        resources: [secrets, leases]
        operations: [CREATE, UPDATE, DELETE]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kube-tether-not-enforced
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: kube-tether
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - { key: kube-tether.io/mode, operator: NotIn, values: [enforce] }
    resourceRules:
      - { apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [DELETE] }
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kube-tether-never-managed
  labels:
    app.kubernetes.io/name: kube-tether
    app.kubernetes.io/instance: "kube-tether"
    app.kubernetes.io/version: "0.2.0"
spec:
  policyName: kube-tether
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions:
        - { key: kube-tether.io/mode, operator: In, values: [enforce] }
        - key: kubernetes.io/metadata.name
          operator: In
          values: ["kube-system","kube-public","kube-node-lease","kube-tether"]
    resourceRules:
      - { apiGroups: [""], apiVersions: ["*"], resources: [pods], operations: [DELETE] }
