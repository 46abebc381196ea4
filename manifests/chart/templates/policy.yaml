{{- /* docs/security.md says what this refuses and what it leaves. */ -}}
{{- if include "kube-tether.hasPolicy" . -}}
{{- $own := .Release.Namespace }}
{{- $named := include "kube-tether.grantedKinds" . | fromJsonArray }}
{{- $parents := list "replicationcontrollers" "deployments.apps" "replicasets.apps" "statefulsets.apps" "daemonsets.apps" "jobs.batch" "cronjobs.batch" "deploymentconfigs.apps.openshift.io" }}
{{- $parents = concat $parents (include "kube-tether.heldKinds" . | fromJsonArray) -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kube-tether
  labels:
    {{- include "kube-tether.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  # Each write that RBAC grants the account, but for Events, access reviews and the tokens for the kubelets.
  matchConstraints:
    resourceRules:
      {{- $resources := dict
        "" (list "pods" "pods/status" "replicationcontrollers" "services" "configmaps")
        "apps" (list "deployments" "replicasets" "statefulsets" "daemonsets")
        "batch" (list "jobs" "jobs/status" "cronjobs")
        "apps.openshift.io" (list "deploymentconfigs")
        "autoscaling" (list "horizontalpodautoscalers")
        "networking.k8s.io" (list "ingresses" "networkpolicies")
        "policy" (list "poddisruptionbudgets") }}
      {{- range $named }}
      {{- $plural := regexFind `^[^.]+` . }}
      {{- $group := trimPrefix $plural . | trimPrefix "." }}
      {{- $_ := set $resources $group (append (get $resources $group | default list) $plural | uniq) }}
      {{- end }}
      {{- range $group, $plurals := $resources }}
      - apiGroups: [{{ quote $group }}]
        apiVersions: ["*"]
        resources: {{ toJson $plurals }}
        operations: [UPDATE, DELETE]
      {{- end }}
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
      expression: request.userInfo.username == 'system:serviceaccount:{{ $own }}:kube-tether'

  variables:
    # From the chart's values.
    - name: ownNamespace
      expression: {{ squote $own | quote }}
    - name: parents
      expression: {{ toJson $parents | squote }}
    - name: othersKeys
      expression: {{ include "kube-tether.othersKeys" . | printf "dyn(%s)" | squote }}
    - name: hosts
      expression: {{ (.Values.policy).hosts | default list | toJson | printf "dyn(%s)" | squote }}
    - name: settings
      expression: {{ include "kube-tether.settingKeys" . | splitList " " | toJson | printf "%s.map(k, \"kube-tether.io/\" + k)" | squote }}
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
    {{- range $map := list "labels" "annotations" }}
    - name: changed{{ title $map }}
      expression: >-
        {{- include "kube-tether.changedKeys" $map | nindent 8 }}
    {{- end }}
    {{- range $list := list "finalizers" "ownerReferences" }}
    - name: added{{ title $list }}
      expression: >-
        variables.after.?metadata.?{{ $list }}.orValue([]).filter(x, !(x in variables.before.?metadata.?{{ $list }}.orValue([])))
    - name: removed{{ title $list }}
      expression: >-
        variables.before.?metadata.?{{ $list }}.orValue([]).filter(x, !(x in variables.after.?metadata.?{{ $list }}.orValue([])))
    {{- end }}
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
    {{- range $part := list "metadata" "spec" "status" }}
    - name: changed{{ title $part }}
      expression: >-
        variables.after.?{{ $part }}.orValue({}).filter(k, variables.after.{{ $part }}[?k] != variables.before.?{{ $part }}[?k]) +
        variables.before.?{{ $part }}.orValue({}).filter(k, !variables.after.?{{ $part }}[?k].hasValue())
    {{- end }}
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
{{- end }}
