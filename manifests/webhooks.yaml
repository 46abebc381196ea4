# For reading, not for applying: the service registers these itself, with its CA in each caBundle.
# Written by `npm run manifests`.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kube-tether
webhooks:
  - name: pods.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /mutate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - pods
        operations:
          - CREATE
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: None
    reinvocationPolicy: IfNeeded
  - name: pod-updates.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /mutate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - pods
        operations:
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: "(!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue() &&
          !has(object.metadata.deletionTimestamp) && (['kube-tether.io/created-by', 'kube-tether.io/set-by',
          'kube-tether.io/scratch-ttl', 'kube-tether.io/detached-ttl', 'kube-tether.io/creations-ttl',
          'kube-tether.io/finished-ttl', 'kube-tether.io/job-ttl', 'kube-tether.io/failed-ttl', 'kube-tether.io/ttl',
          'kube-tether.io/idle-ttl', 'kube-tether.io/default-ttl', 'kube-tether.io/sleep'].exists(k,
          object.metadata.?annotations[?k].orValue('') != (request.operation == 'CREATE' ||
          (oldObject.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false)) &&
          !object.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false))) ? '' :
          oldObject.metadata.?annotations[?k].orValue(''))) || (request.options.?fieldManager.orValue('') !=
          'kube-tether' && (size(object.spec.?schedulingGates.orValue([])) !=
          size(oldObject.spec.?schedulingGates.orValue([])) || object.spec.containers.map(c, c.?image.orValue('')) !=
          oldObject.spec.containers.map(c, c.?image.orValue('')) || object.spec.?initContainers.orValue([]).map(c,
          c.?image.orValue('')) != oldObject.spec.?initContainers.orValue([]).map(c, c.?image.orValue('')) ||
          (object.metadata.?annotations[?'kube-tether.io/owner'].orValue('') !=
          oldObject.metadata.?annotations[?'kube-tether.io/owner'].orValue('') ||
          (object.metadata.?annotations[?'kube-tether.io/owner'].orValue('') != '' &&
          (object.metadata.?ownerReferences.orValue([]) != oldObject.metadata.?ownerReferences.orValue([]) ||
          size(object.metadata.?ownerReferences.orValue([])) == 0))) ||
          object.metadata.?annotations[?'kube-tether.io/made-by'].orValue('') !=
          oldObject.metadata.?annotations[?'kube-tether.io/made-by'].orValue('')))))"
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: None
    reinvocationPolicy: IfNeeded
  - name: parents.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /mutate
        port: 443
    rules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - deployments
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - replicasets
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - statefulsets
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - daemonsets
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - batch
        apiVersions:
          - v1
        resources:
          - jobs
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - batch
        apiVersions:
          - v1
        resources:
          - cronjobs
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - replicationcontrollers
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - apps.openshift.io
        apiVersions:
          - v1
        resources:
          - deploymentconfigs
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: "((request.options.?fieldManager.orValue('') != 'kube-tether' || ['kube-tether.io/created-by',
          'kube-tether.io/set-by', 'kube-tether.io/scratch-ttl', 'kube-tether.io/detached-ttl',
          'kube-tether.io/creations-ttl', 'kube-tether.io/finished-ttl', 'kube-tether.io/job-ttl',
          'kube-tether.io/failed-ttl', 'kube-tether.io/ttl', 'kube-tether.io/idle-ttl', 'kube-tether.io/default-ttl',
          'kube-tether.io/sleep'].exists(k, object.metadata.?annotations[?k].orValue('') != (request.operation ==
          'CREATE' || (oldObject.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false)) &&
          !object.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false))) ? '' :
          oldObject.metadata.?annotations[?k].orValue('')))) && !has(object.metadata.deletionTimestamp) &&
          !(request.resource.resource == 'replicasets' && object.metadata.?ownerReferences.orValue([]).exists(r,
          r.?controller.orValue(false))))"
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: None
    reinvocationPolicy: IfNeeded
  - name: accessories.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /mutate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - services
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - autoscaling
        apiVersions:
          - v2
        resources:
          - horizontalpodautoscalers
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - configmaps
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - networking.k8s.io
        apiVersions:
          - v1
        resources:
          - ingresses
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - policy
        apiVersions:
          - v1
        resources:
          - poddisruptionbudgets
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - networking.k8s.io
        apiVersions:
          - v1
        resources:
          - networkpolicies
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: "(['kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/scratch-ttl',
          'kube-tether.io/detached-ttl', 'kube-tether.io/creations-ttl', 'kube-tether.io/finished-ttl',
          'kube-tether.io/job-ttl', 'kube-tether.io/failed-ttl', 'kube-tether.io/ttl', 'kube-tether.io/idle-ttl',
          'kube-tether.io/default-ttl', 'kube-tether.io/sleep'].exists(k, object.metadata.?annotations[?k].orValue('')
          != (request.operation == 'CREATE' || (oldObject.metadata.?ownerReferences.orValue([]).exists(r,
          r.?controller.orValue(false)) && !object.metadata.?ownerReferences.orValue([]).exists(r,
          r.?controller.orValue(false))) ? '' : oldObject.metadata.?annotations[?k].orValue(''))) ||
          (request.options.?fieldManager.orValue('') != 'kube-tether' && ((request.operation == 'CREATE' &&
          request.options.?fieldManager.orValue('') in ['kubectl-run', 'kubectl-expose', 'kubectl-autoscale']) ||
          (object.metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/') && k !=
          'kube-tether.io/created-by') || object.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && k != 'kube-tether.io/created-by')) || (request.operation == 'UPDATE' &&
          (oldObject.metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/') && k !=
          'kube-tether.io/created-by') || oldObject.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && k != 'kube-tether.io/created-by'))))))"
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: None
    reinvocationPolicy: IfNeeded
  - name: namespaces.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /mutate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - namespaces
        operations:
          - CREATE
          - UPDATE
        scope: Cluster
    matchConditions:
      - name: needed
        expression: "(['kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/scratch-ttl',
          'kube-tether.io/detached-ttl', 'kube-tether.io/creations-ttl', 'kube-tether.io/finished-ttl',
          'kube-tether.io/job-ttl', 'kube-tether.io/failed-ttl', 'kube-tether.io/ttl', 'kube-tether.io/idle-ttl',
          'kube-tether.io/default-ttl', 'kube-tether.io/sleep'].exists(k, object.metadata.?annotations[?k].orValue('')
          != (request.operation == 'CREATE' || (oldObject.metadata.?ownerReferences.orValue([]).exists(r,
          r.?controller.orValue(false)) && !object.metadata.?ownerReferences.orValue([]).exists(r,
          r.?controller.orValue(false))) ? '' : oldObject.metadata.?annotations[?k].orValue(''))) || (request.operation
          == 'CREATE' ? (object.metadata.?labels[?'kube-tether.io/mode'].hasValue() ||
          object.metadata.?labels[?'kube-tether.io/profile'].hasValue()) :
          object.metadata.?labels[?'kube-tether.io/profile'].orValue('') !=
          oldObject.metadata.?labels[?'kube-tether.io/profile'].orValue('')))"
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: None
    reinvocationPolicy: IfNeeded
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kube-tether
webhooks:
  - name: creates.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /validate
        port: 443
    rules:
      - apiGroups:
          - "*"
        apiVersions:
          - "*"
        resources:
          - "*"
        operations:
          - CREATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: "request.resource.group == '' && request.resource.resource == 'pods' ?
          (!object.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false)) ||
          object.metadata.?labels[?'openshift.io/deployer-pod-for.name'].hasValue() ||
          object.metadata.?labels[?'kube-tether.io/exclusive'].hasValue() ||
          (object.metadata.?annotations[?'kube-tether.io/admitted'].hasValue() &&
          !((timestamp(object.metadata.creationTimestamp) -
          timestamp(object.metadata.annotations['kube-tether.io/admitted'])).getSeconds() in [0, -1, -2, -3]))) :
          ((!(request.resource.group + '/' + request.resource.resource in ['/pods', 'apps/deployments',
          'apps/replicasets', 'apps/statefulsets', 'apps/daemonsets', 'batch/jobs', 'batch/cronjobs',
          '/replicationcontrollers', 'apps.openshift.io/deploymentconfigs', '/services',
          'autoscaling/horizontalpodautoscalers', '/configmaps', 'networking.k8s.io/ingresses',
          'policy/poddisruptionbudgets', 'networking.k8s.io/networkpolicies', '/namespaces', '/endpoints']) &&
          (request.operation == 'CREATE' ? (object.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && k != 'kube-tether.io/created-by') ||
          object.metadata.?annotations.orValue({}).exists(k, k.startsWith('kube-tether.io/') && k !=
          'kube-tether.io/created-by')) : (object.metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/')
          && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?labels.orValue({})) || object.metadata.?labels.orValue({})[k] !=
          oldObject.metadata.?labels.orValue({})[k])) || oldObject.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?labels.orValue({}))) || object.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?annotations.orValue({})) || object.metadata.?annotations.orValue({})[k] !=
          oldObject.metadata.?annotations.orValue({})[k])) || oldObject.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?annotations.orValue({})))))))"
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: pod-updates.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /validate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - pods
        operations:
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: (!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue() &&
          (object.metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/') && !(k in
          ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?labels.orValue({})) || object.metadata.?labels.orValue({})[k] !=
          oldObject.metadata.?labels.orValue({})[k])) || oldObject.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?labels.orValue({}))) || object.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?annotations.orValue({})) || object.metadata.?annotations.orValue({})[k] !=
          oldObject.metadata.?annotations.orValue({})[k])) || oldObject.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?annotations.orValue({})))))
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: parents.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /validate
        port: 443
    rules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - deployments
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - replicasets
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - statefulsets
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - daemonsets
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - batch
        apiVersions:
          - v1
        resources:
          - jobs
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - batch
        apiVersions:
          - v1
        resources:
          - cronjobs
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - replicationcontrollers
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - apps.openshift.io
        apiVersions:
          - v1
        resources:
          - deploymentconfigs
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: (request.operation == 'CREATE' || (has(object.metadata.deletionTimestamp) &&
          request.options.?fieldManager.orValue('') != 'kube-tether' &&
          !oldObject.metadata.?ownerReferences.orValue([]).exists(r, r.?controller.orValue(false) && r.kind in
          ['Deployment', 'CronJob', 'DeploymentConfig'])) || (object.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?labels.orValue({})) || object.metadata.?labels.orValue({})[k] !=
          oldObject.metadata.?labels.orValue({})[k])) || oldObject.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?labels.orValue({}))) || object.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?annotations.orValue({})) || object.metadata.?annotations.orValue({})[k] !=
          oldObject.metadata.?annotations.orValue({})[k])) || oldObject.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?annotations.orValue({}))) || object.?spec.?template.?metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.?spec.?template.?metadata.?labels.orValue({})) ||
          object.?spec.?template.?metadata.?labels.orValue({})[k] !=
          oldObject.?spec.?template.?metadata.?labels.orValue({})[k])) ||
          oldObject.?spec.?template.?metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/') && !(k in
          ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.?spec.?template.?metadata.?labels.orValue({}))) ||
          object.?spec.?template.?metadata.?annotations.orValue({}).exists(k, k.startsWith('kube-tether.io/') && !(k in
          ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.?spec.?template.?metadata.?annotations.orValue({})) ||
          object.?spec.?template.?metadata.?annotations.orValue({})[k] !=
          oldObject.?spec.?template.?metadata.?annotations.orValue({})[k])) ||
          oldObject.?spec.?template.?metadata.?annotations.orValue({}).exists(k, k.startsWith('kube-tether.io/') && !(k
          in ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.?spec.?template.?metadata.?annotations.orValue({}))) ||
          object.?spec.?jobTemplate.?metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/') && !(k in
          ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.?spec.?jobTemplate.?metadata.?labels.orValue({})) ||
          object.?spec.?jobTemplate.?metadata.?labels.orValue({})[k] !=
          oldObject.?spec.?jobTemplate.?metadata.?labels.orValue({})[k])) ||
          oldObject.?spec.?jobTemplate.?metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/') && !(k in
          ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.?spec.?jobTemplate.?metadata.?labels.orValue({}))) ||
          object.?spec.?jobTemplate.?metadata.?annotations.orValue({}).exists(k, k.startsWith('kube-tether.io/') && !(k
          in ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.?spec.?jobTemplate.?metadata.?annotations.orValue({})) ||
          object.?spec.?jobTemplate.?metadata.?annotations.orValue({})[k] !=
          oldObject.?spec.?jobTemplate.?metadata.?annotations.orValue({})[k])) ||
          oldObject.?spec.?jobTemplate.?metadata.?annotations.orValue({}).exists(k, k.startsWith('kube-tether.io/') &&
          !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.?spec.?jobTemplate.?metadata.?annotations.orValue({}))) ||
          object.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({})) ||
          object.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({})[k] !=
          oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({})[k])) ||
          oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.?spec.?jobTemplate.?spec.?template.?metadata.?labels.orValue({}))) ||
          object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({})) ||
          object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({})[k] !=
          oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({})[k])) ||
          oldObject.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.?spec.?jobTemplate.?spec.?template.?metadata.?annotations.orValue({})))) ||
          object.metadata.?annotations[?'openshift.io/deployment.phase'].orValue('') !=
          oldObject.metadata.?annotations[?'openshift.io/deployment.phase'].orValue('') || (request.resource.resource ==
          'replicasets' && object.metadata.?annotations[?'deployment.kubernetes.io/revision'].orValue('') == '' &&
          object.metadata.?annotations[?'deployment.kubernetes.io/revision'].orValue('') !=
          oldObject.metadata.?annotations[?'deployment.kubernetes.io/revision'].orValue('')))
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: rollouts.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /validate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - replicationcontrollers/status
        operations:
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: object.metadata.?annotations[?'openshift.io/deployment.phase'].orValue('') !=
          oldObject.metadata.?annotations[?'openshift.io/deployment.phase'].orValue('')
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: accessories.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /validate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - services
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - autoscaling
        apiVersions:
          - v2
        resources:
          - horizontalpodautoscalers
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - configmaps
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - networking.k8s.io
        apiVersions:
          - v1
        resources:
          - ingresses
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - policy
        apiVersions:
          - v1
        resources:
          - poddisruptionbudgets
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
      - apiGroups:
          - networking.k8s.io
        apiVersions:
          - v1
        resources:
          - networkpolicies
        operations:
          - CREATE
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: "(request.operation == 'CREATE' ? (object.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && k != 'kube-tether.io/created-by') ||
          object.metadata.?annotations.orValue({}).exists(k, k.startsWith('kube-tether.io/') && k !=
          'kube-tether.io/created-by')) : (object.metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/')
          && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?labels.orValue({})) || object.metadata.?labels.orValue({})[k] !=
          oldObject.metadata.?labels.orValue({})[k])) || oldObject.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?labels.orValue({}))) || object.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?annotations.orValue({})) || object.metadata.?annotations.orValue({})[k] !=
          oldObject.metadata.?annotations.orValue({})[k])) || oldObject.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?annotations.orValue({})))))"
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: any-kind.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /validate
        port: 443
    rules:
      - apiGroups:
          - "*"
        apiVersions:
          - "*"
        resources:
          - "*"
        operations:
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: "(!(request.resource.group + '/' + request.resource.resource in ['/pods', 'apps/deployments',
          'apps/replicasets', 'apps/statefulsets', 'apps/daemonsets', 'batch/jobs', 'batch/cronjobs',
          '/replicationcontrollers', 'apps.openshift.io/deploymentconfigs', '/services',
          'autoscaling/horizontalpodautoscalers', '/configmaps', 'networking.k8s.io/ingresses',
          'policy/poddisruptionbudgets', 'networking.k8s.io/networkpolicies', '/namespaces', '/endpoints']) &&
          (request.operation == 'CREATE' ? (object.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && k != 'kube-tether.io/created-by') ||
          object.metadata.?annotations.orValue({}).exists(k, k.startsWith('kube-tether.io/') && k !=
          'kube-tether.io/created-by')) : (object.metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/')
          && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?labels.orValue({})) || object.metadata.?labels.orValue({})[k] !=
          oldObject.metadata.?labels.orValue({})[k])) || oldObject.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?labels.orValue({}))) || object.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?annotations.orValue({})) || object.metadata.?annotations.orValue({})[k] !=
          oldObject.metadata.?annotations.orValue({})[k])) || oldObject.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?annotations.orValue({}))))))"
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: connections.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /connect
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - pods/attach
        operations:
          - CONNECT
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - pods/exec
        operations:
          - CONNECT
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - pods/portforward
        operations:
          - CONNECT
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
            - audit
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: namespaces.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /validate
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - namespaces
        operations:
          - CREATE
          - UPDATE
        scope: Cluster
    matchConditions:
      - name: needed
        expression: "(request.operation == 'CREATE' ? (object.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && k != 'kube-tether.io/created-by') ||
          object.metadata.?annotations.orValue({}).exists(k, k.startsWith('kube-tether.io/') && k !=
          'kube-tether.io/created-by')) : (object.metadata.?labels.orValue({}).exists(k, k.startsWith('kube-tether.io/')
          && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted', 'kube-tether.io/pending-deadline',
          'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since', 'kube-tether.io/last-used',
          'kube-tether.io/detached-since', 'kube-tether.io/last-session', 'kube-tether.io/life',
          'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?labels.orValue({})) || object.metadata.?labels.orValue({})[k] !=
          oldObject.metadata.?labels.orValue({})[k])) || oldObject.metadata.?labels.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?labels.orValue({}))) || object.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && (!(k in
          oldObject.metadata.?annotations.orValue({})) || object.metadata.?annotations.orValue({})[k] !=
          oldObject.metadata.?annotations.orValue({})[k])) || oldObject.metadata.?annotations.orValue({}).exists(k,
          k.startsWith('kube-tether.io/') && !(k in ['kube-tether.io/cascade', 'kube-tether.io/admitted',
          'kube-tether.io/pending-deadline', 'kube-tether.io/last-progress', 'kube-tether.io/pull-failing-since',
          'kube-tether.io/last-used', 'kube-tether.io/detached-since', 'kube-tether.io/last-session',
          'kube-tether.io/life', 'kube-tether.io/last-deploy', 'kube-tether.io/bound-to', 'kube-tether.io/turn-came-at',
          'kube-tether.io/terms', 'kube-tether.io/expires', 'kube-tether.io/asleep', 'kube-tether.io/sleeps-with',
          'kube-tether.io/created-by', 'kube-tether.io/set-by', 'kube-tether.io/postponed-to']) && !(k in
          object.metadata.?annotations.orValue({})))))"
    namespaceSelector: {}
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Ignore
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: exclusive.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /exclusive
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - pods
        operations:
          - CREATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: "!object.metadata.?annotations[?'kubernetes.io/config.mirror'].hasValue()"
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector:
      matchExpressions:
        - key: kube-tether.io/exclusive
          operator: Exists
    matchPolicy: Equivalent
    failurePolicy: Fail
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: kube-tether-is-down.delete-later-or-run-tether-free.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /validate
        port: 443
    rules:
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - deployments
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - replicasets
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - statefulsets
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - apps
        apiVersions:
          - v1
        resources:
          - daemonsets
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - batch
        apiVersions:
          - v1
        resources:
          - jobs
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - batch
        apiVersions:
          - v1
        resources:
          - cronjobs
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - replicationcontrollers
        operations:
          - DELETE
        scope: Namespaced
      - apiGroups:
          - apps.openshift.io
        apiVersions:
          - v1
        resources:
          - deploymentconfigs
        operations:
          - DELETE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: ('kube-tether.io/teardown' in oldObject.metadata.?finalizers.orValue([]) &&
          !has(oldObject.metadata.deletionTimestamp) && !(request.userInfo.username in
          ['system:serviceaccount:kube-tether:kube-tether', 'system:kube-controller-manager',
          'system:serviceaccount:kube-system:generic-garbage-collector',
          'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:cronjob-controller',
          'system:serviceaccount:kube-system:ttl-after-finished-controller',
          'system:serviceaccount:kube-system:deployment-controller',
          'system:serviceaccount:openshift-infra:deploymentconfig-controller']))
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Fail
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: this-edit-takes-the-right-to-delete.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /delete-right
        port: 443
    rules:
      - apiGroups:
          - "*"
        apiVersions:
          - "*"
        resources:
          - "*"
        operations:
          - UPDATE
        scope: Namespaced
    matchConditions:
      - name: needed
        expression: "(((object.metadata.?annotations.orValue({}) != oldObject.metadata.?annotations.orValue({}) && ({'/pods':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl', 'finished-owners', 'failed-ttl', 'ttl',
          'idle-ttl', 'owner'], 'apps/deployments': ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl',
          'failed-ttl', 'ttl', 'idle-ttl', 'owner'], 'apps/replicasets': ['scratch-ttl', 'detached-ttl',
          'creations-ttl', 'finished-ttl', 'failed-ttl', 'ttl', 'idle-ttl', 'owner'], 'apps/statefulsets':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'ttl', 'idle-ttl', 'owner'], 'apps/daemonsets':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'ttl', 'idle-ttl', 'owner'], 'batch/jobs': ['scratch-ttl',
          'detached-ttl', 'creations-ttl', 'job-ttl', 'failed-ttl', 'ttl', 'idle-ttl', 'owner'], 'batch/cronjobs':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'ttl', 'idle-ttl', 'owner'], '/replicationcontrollers':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl', 'failed-ttl', 'ttl', 'idle-ttl', 'owner'],
          'apps.openshift.io/deploymentconfigs': ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl',
          'failed-ttl', 'ttl', 'idle-ttl', 'owner'], '/namespaces': ['ttl', 'idle-ttl']}[?(request.resource.group + '/'
          + request.resource.resource)].orValue(['scratch-ttl', 'detached-ttl', 'finished-ttl', 'job-ttl', 'failed-ttl',
          'ttl', 'idle-ttl', 'owner']).map(k, 'kube-tether.io/' + k).exists(k,
          (string(object.metadata.?annotations.orValue({})[?k].orValue('never')) !=
          string(oldObject.metadata.?annotations.orValue({})[?k].orValue('never')) && k in
          object.metadata.?annotations.orValue({}) && (k in {'kube-tether.io/scratch-ttl': '24h',
          'kube-tether.io/detached-ttl': 'never', 'kube-tether.io/creations-ttl': 'never',
          'kube-tether.io/finished-ttl': 'never', 'kube-tether.io/job-ttl': 'never', 'kube-tether.io/failed-ttl':
          'never', 'kube-tether.io/ttl': 'never', 'kube-tether.io/idle-ttl': 'never', 'kube-tether.io/default-ttl':
          'never'} ? [[string(oldObject.metadata.?annotations.orValue({})[?k].orValue({'kube-tether.io/scratch-ttl':
          '24h', 'kube-tether.io/detached-ttl': 'never', 'kube-tether.io/creations-ttl': 'never',
          'kube-tether.io/finished-ttl': 'never', 'kube-tether.io/job-ttl': 'never', 'kube-tether.io/failed-ttl':
          'never', 'kube-tether.io/ttl': 'never', 'kube-tether.io/idle-ttl': 'never', 'kube-tether.io/default-ttl':
          'never'}[k])), string(object.metadata.?annotations.orValue({})[?k].orValue({'kube-tether.io/scratch-ttl':
          '24h', 'kube-tether.io/detached-ttl': 'never', 'kube-tether.io/creations-ttl': 'never',
          'kube-tether.io/finished-ttl': 'never', 'kube-tether.io/job-ttl': 'never', 'kube-tether.io/failed-ttl':
          'never', 'kube-tether.io/ttl': 'never', 'kube-tether.io/idle-ttl': 'never', 'kube-tether.io/default-ttl':
          'never'}[k]))].map(v, v.trim().upperAscii())].exists(p, !(p[1].trim().upperAscii() in ['NEVER', 'FOREVER',
          'NONE']) && (p[0].trim().upperAscii() in ['NEVER', 'FOREVER', 'NONE'] || p.all(v, size(v) < 100 &&
          v.matches('^([0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2}))?|([\
          0-9]{1,9} ?(S|SECS?|SECONDS?|M|MINS?|MINUTES?|H|HRS?|HOURS?|D|DAYS?|W|WKS?|WEEKS?) ?)+)$')) && [p.map(v,
          !v.contains('-') ? int(timestamp(oldObject.metadata.creationTimestamp)) + v.findAll('[0-9]+ ?[A-Z]').map(t,
          int(t.find('[0-9]+')) * {'S': 1, 'M': 60, 'H': 3600, 'D': 86400, 'W': 604800}[t.find('[A-Z]')]).sum() :
          size(v) > 10 ? int(timestamp(v)) : int(timestamp(v + 'T00:00:00Z')) + 86400)].exists(e, e[1] < e[0]))) :
          !(string(object.metadata.?annotations.orValue({})[?k].orValue('never')).trim().upperAscii() in ['NEVER',
          'FOREVER', 'NONE'])))) || ((request.resource.group + '/' + request.resource.resource != '/namespaces' ||
          'kube-tether.io/ttl' in object.metadata.?annotations.orValue({}) || 'kube-tether.io/idle-ttl' in
          object.metadata.?annotations.orValue({})) && (('kube-tether.io/keep-until' in
          oldObject.metadata.?annotations.orValue({}) && !('kube-tether.io/keep-until' in
          object.metadata.?annotations.orValue({}))) || ('kube-tether.io/sleep' in
          oldObject.metadata.?annotations.orValue({}) &&
          !(string(oldObject.metadata.?annotations.orValue({})[?'kube-tether.io/sleep'].orValue('never')).trim().upperA\
          scii() in ['OFF', 'FALSE']) &&
          string(object.metadata.?annotations.orValue({})[?'kube-tether.io/sleep'].orValue('never')).trim().upperAscii()
          in ['OFF', 'FALSE']) || ['kube-tether.io/keep-until', 'kube-tether.io/expiry-notice',
          'kube-tether.io/sleep'].exists(k, (k in oldObject.metadata.?annotations.orValue({}) &&
          string(object.metadata.?annotations.orValue({})[?k].orValue('never')) !=
          string(oldObject.metadata.?annotations.orValue({})[?k].orValue('never')) &&
          [[string(oldObject.metadata.?annotations.orValue({})[?k].orValue('never')),
          string(object.metadata.?annotations.orValue({})[?k].orValue('never'))].map(v,
          v.trim().upperAscii())].exists(p, !(p[1].trim().upperAscii() in ['NEVER', 'FOREVER', 'NONE']) &&
          (p[0].trim().upperAscii() in ['NEVER', 'FOREVER', 'NONE'] || p.all(v, size(v) < 100 &&
          v.matches('^([0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2}))?|([\
          0-9]{1,9} ?(S|SECS?|SECONDS?|M|MINS?|MINUTES?|H|HRS?|HOURS?|D|DAYS?|W|WKS?|WEEKS?) ?)+)$')) && [p.map(v,
          !v.contains('-') ? int(timestamp(oldObject.metadata.creationTimestamp)) + v.findAll('[0-9]+ ?[A-Z]').map(t,
          int(t.find('[0-9]+')) * {'S': 1, 'M': 60, 'H': 3600, 'D': 86400, 'W': 604800}[t.find('[A-Z]')]).sum() :
          size(v) > 10 ? int(timestamp(v)) : int(timestamp(v + 'T00:00:00Z')) + 86400)].exists(e, e[1] < e[0]))))))) ||
          ['kube-tether.io/terms', 'kube-tether.io/made-by'].exists(k, (k in object.metadata.?annotations.orValue({}) &&
          string(object.metadata.?annotations.orValue({})[?k].orValue('never')) !=
          string(oldObject.metadata.?annotations.orValue({})[?k].orValue('never')))))) ||
          (object.metadata.?labels[?'kube-tether.io/scratch'].orValue('false') !=
          oldObject.metadata.?labels[?'kube-tether.io/scratch'].orValue('false') && request.resource.group + '/' +
          request.resource.resource in ['/pods', 'apps/deployments', 'apps/replicasets', 'apps/statefulsets',
          'apps/daemonsets', 'batch/jobs', 'batch/cronjobs', '/replicationcontrollers',
          'apps.openshift.io/deploymentconfigs'] &&
          !object.metadata.?labels[?'kube-tether.io/scratch'].orValue('false').lowerAscii().matches('^(false|no|off|nev\
          er|0)$'))) && !authorizer.requestResource.check('delete').allowed())"
    namespaceSelector:
      matchExpressions:
        - key: kube-tether.io/mode
          operator: In
          values:
            - enforce
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Fail
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
  - name: this-edit-takes-the-right-to-delete-the-namespace.kube-tether.io
    clientConfig:
      caBundle: ""
      service:
        namespace: kube-tether
        name: kube-tether
        path: /delete-right
        port: 443
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        resources:
          - namespaces
        operations:
          - UPDATE
        scope: Cluster
    matchConditions:
      - name: needed
        expression: "(((object.metadata.?annotations.orValue({}) != oldObject.metadata.?annotations.orValue({}) && ({'/pods':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl', 'finished-owners', 'failed-ttl', 'ttl',
          'idle-ttl', 'owner'], 'apps/deployments': ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl',
          'failed-ttl', 'ttl', 'idle-ttl', 'owner'], 'apps/replicasets': ['scratch-ttl', 'detached-ttl',
          'creations-ttl', 'finished-ttl', 'failed-ttl', 'ttl', 'idle-ttl', 'owner'], 'apps/statefulsets':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'ttl', 'idle-ttl', 'owner'], 'apps/daemonsets':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'ttl', 'idle-ttl', 'owner'], 'batch/jobs': ['scratch-ttl',
          'detached-ttl', 'creations-ttl', 'job-ttl', 'failed-ttl', 'ttl', 'idle-ttl', 'owner'], 'batch/cronjobs':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'ttl', 'idle-ttl', 'owner'], '/replicationcontrollers':
          ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl', 'failed-ttl', 'ttl', 'idle-ttl', 'owner'],
          'apps.openshift.io/deploymentconfigs': ['scratch-ttl', 'detached-ttl', 'creations-ttl', 'finished-ttl',
          'failed-ttl', 'ttl', 'idle-ttl', 'owner'], '/namespaces': ['ttl', 'idle-ttl']}[?(request.resource.group + '/'
          + request.resource.resource)].orValue(['scratch-ttl', 'detached-ttl', 'finished-ttl', 'job-ttl', 'failed-ttl',
          'ttl', 'idle-ttl', 'owner']).map(k, 'kube-tether.io/' + k).exists(k,
          (string(object.metadata.?annotations.orValue({})[?k].orValue('never')) !=
          string(oldObject.metadata.?annotations.orValue({})[?k].orValue('never')) && k in
          object.metadata.?annotations.orValue({}) && (k in {'kube-tether.io/scratch-ttl': '24h',
          'kube-tether.io/detached-ttl': 'never', 'kube-tether.io/creations-ttl': 'never',
          'kube-tether.io/finished-ttl': 'never', 'kube-tether.io/job-ttl': 'never', 'kube-tether.io/failed-ttl':
          'never', 'kube-tether.io/ttl': 'never', 'kube-tether.io/idle-ttl': 'never', 'kube-tether.io/default-ttl':
          'never'} ? [[string(oldObject.metadata.?annotations.orValue({})[?k].orValue({'kube-tether.io/scratch-ttl':
          '24h', 'kube-tether.io/detached-ttl': 'never', 'kube-tether.io/creations-ttl': 'never',
          'kube-tether.io/finished-ttl': 'never', 'kube-tether.io/job-ttl': 'never', 'kube-tether.io/failed-ttl':
          'never', 'kube-tether.io/ttl': 'never', 'kube-tether.io/idle-ttl': 'never', 'kube-tether.io/default-ttl':
          'never'}[k])), string(object.metadata.?annotations.orValue({})[?k].orValue({'kube-tether.io/scratch-ttl':
          '24h', 'kube-tether.io/detached-ttl': 'never', 'kube-tether.io/creations-ttl': 'never',
          'kube-tether.io/finished-ttl': 'never', 'kube-tether.io/job-ttl': 'never', 'kube-tether.io/failed-ttl':
          'never', 'kube-tether.io/ttl': 'never', 'kube-tether.io/idle-ttl': 'never', 'kube-tether.io/default-ttl':
          'never'}[k]))].map(v, v.trim().upperAscii())].exists(p, !(p[1].trim().upperAscii() in ['NEVER', 'FOREVER',
          'NONE']) && (p[0].trim().upperAscii() in ['NEVER', 'FOREVER', 'NONE'] || p.all(v, size(v) < 100 &&
          v.matches('^([0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2}))?|([\
          0-9]{1,9} ?(S|SECS?|SECONDS?|M|MINS?|MINUTES?|H|HRS?|HOURS?|D|DAYS?|W|WKS?|WEEKS?) ?)+)$')) && [p.map(v,
          !v.contains('-') ? int(timestamp(oldObject.metadata.creationTimestamp)) + v.findAll('[0-9]+ ?[A-Z]').map(t,
          int(t.find('[0-9]+')) * {'S': 1, 'M': 60, 'H': 3600, 'D': 86400, 'W': 604800}[t.find('[A-Z]')]).sum() :
          size(v) > 10 ? int(timestamp(v)) : int(timestamp(v + 'T00:00:00Z')) + 86400)].exists(e, e[1] < e[0]))) :
          !(string(object.metadata.?annotations.orValue({})[?k].orValue('never')).trim().upperAscii() in ['NEVER',
          'FOREVER', 'NONE'])))) || ((request.resource.group + '/' + request.resource.resource != '/namespaces' ||
          'kube-tether.io/ttl' in object.metadata.?annotations.orValue({}) || 'kube-tether.io/idle-ttl' in
          object.metadata.?annotations.orValue({})) && (('kube-tether.io/keep-until' in
          oldObject.metadata.?annotations.orValue({}) && !('kube-tether.io/keep-until' in
          object.metadata.?annotations.orValue({}))) || ('kube-tether.io/sleep' in
          oldObject.metadata.?annotations.orValue({}) &&
          !(string(oldObject.metadata.?annotations.orValue({})[?'kube-tether.io/sleep'].orValue('never')).trim().upperA\
          scii() in ['OFF', 'FALSE']) &&
          string(object.metadata.?annotations.orValue({})[?'kube-tether.io/sleep'].orValue('never')).trim().upperAscii()
          in ['OFF', 'FALSE']) || ['kube-tether.io/keep-until', 'kube-tether.io/expiry-notice',
          'kube-tether.io/sleep'].exists(k, (k in oldObject.metadata.?annotations.orValue({}) &&
          string(object.metadata.?annotations.orValue({})[?k].orValue('never')) !=
          string(oldObject.metadata.?annotations.orValue({})[?k].orValue('never')) &&
          [[string(oldObject.metadata.?annotations.orValue({})[?k].orValue('never')),
          string(object.metadata.?annotations.orValue({})[?k].orValue('never'))].map(v,
          v.trim().upperAscii())].exists(p, !(p[1].trim().upperAscii() in ['NEVER', 'FOREVER', 'NONE']) &&
          (p[0].trim().upperAscii() in ['NEVER', 'FOREVER', 'NONE'] || p.all(v, size(v) < 100 &&
          v.matches('^([0-9]{4}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[+-][0-9]{2}:[0-9]{2}))?|([\
          0-9]{1,9} ?(S|SECS?|SECONDS?|M|MINS?|MINUTES?|H|HRS?|HOURS?|D|DAYS?|W|WKS?|WEEKS?) ?)+)$')) && [p.map(v,
          !v.contains('-') ? int(timestamp(oldObject.metadata.creationTimestamp)) + v.findAll('[0-9]+ ?[A-Z]').map(t,
          int(t.find('[0-9]+')) * {'S': 1, 'M': 60, 'H': 3600, 'D': 86400, 'W': 604800}[t.find('[A-Z]')]).sum() :
          size(v) > 10 ? int(timestamp(v)) : int(timestamp(v + 'T00:00:00Z')) + 86400)].exists(e, e[1] < e[0]))))))) ||
          ['kube-tether.io/terms', 'kube-tether.io/made-by'].exists(k, (k in object.metadata.?annotations.orValue({}) &&
          string(object.metadata.?annotations.orValue({})[?k].orValue('never')) !=
          string(oldObject.metadata.?annotations.orValue({})[?k].orValue('never')))))) ||
          (object.metadata.?labels[?'kube-tether.io/scratch'].orValue('false') !=
          oldObject.metadata.?labels[?'kube-tether.io/scratch'].orValue('false') && request.resource.group + '/' +
          request.resource.resource in ['/pods', 'apps/deployments', 'apps/replicasets', 'apps/statefulsets',
          'apps/daemonsets', 'batch/jobs', 'batch/cronjobs', '/replicationcontrollers',
          'apps.openshift.io/deploymentconfigs'] &&
          !object.metadata.?labels[?'kube-tether.io/scratch'].orValue('false').lowerAscii().matches('^(false|no|off|nev\
          er|0)$'))) && !authorizer.requestResource.check('delete').allowed())"
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values:
            - kube-system
            - kube-public
            - kube-node-lease
            - kube-tether
    objectSelector: {}
    matchPolicy: Equivalent
    failurePolicy: Fail
    timeoutSeconds: 3
    admissionReviewVersions:
      - v1
    sideEffects: NoneOnDryRun
