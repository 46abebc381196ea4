{{- $server := .Values.server }}
{{- $mountedSecret := include "kube-tether.mountedSecret" . }}
{{- $kubeletCa := include "kube-tether.kubeletCa" . }}
{{- if eq (int $server.port) (int $server.probePort) }}
{{- fail "server.port and server.probePort must differ" }}
{{- end }}
{{- if and .Values.hostNetwork (eq (int $server.port) 10250) }}
{{- fail "hostNetwork needs another server.port: on a node, 10250 is the kubelet's" }}
{{- end }}
{{- if eq $mountedSecret "kube-tether-tls" }}
{{- fail "certificate.secretName cannot be kube-tether-tls: that is the service's own, and uninstalling deletes it" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kube-tether.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  revisionHistoryLimit: 3
  strategy:
    {{- toYaml (eq .Values.strategy.type "Recreate" | ternary (pick .Values.strategy "type") .Values.strategy) | nindent 4 }}
  selector:
    matchLabels:
      {{- include "kube-tether.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "kube-tether.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with include "kube-tether.podAnnotations" (dict "Values" .Values "hostNetwork" .Values.hostNetwork) }}
      annotations:
        {{- . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: kube-tether
      {{- include "kube-tether.podSpec" . | nindent 6 }}
      terminationGracePeriodSeconds: {{ .Values.terminationGracePeriodSeconds }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "kube-tether.selector" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: server
          {{- include "kube-tether.container" . | nindent 10 }}
          {{- with concat (include "kube-tether.receivers" . | fromYamlArray) (.Values.extraEnv | default list) }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          args:
            - serve
            - "--namespace={{ .Release.Namespace }}"
            {{- include "kube-tether.flags" . | trim | nindent 12 }}
            {{- if $mountedSecret }}
            - "--cert-dir=/etc/kube-tether/tls"
            {{- end }}
            {{- if $kubeletCa }}
            - "--kubelet-ca-file=/etc/kube-tether/kubelet/ca.crt"
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          ports:
            - name: reviews
              containerPort: {{ $server.port }}
            - name: metrics
              containerPort: {{ $server.probePort }}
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
      {{- if or $mountedSecret $kubeletCa }}
          volumeMounts:
            {{- if $mountedSecret }}
            - name: certificate
              mountPath: /etc/kube-tether/tls
              readOnly: true
            {{- end }}
            {{- if $kubeletCa }}
            - name: kubelet-ca
              mountPath: /etc/kube-tether/kubelet
              readOnly: true
            {{- end }}
      volumes:
        {{- if $mountedSecret }}
        - name: certificate
          secret:
            secretName: {{ quote $mountedSecret }}
        {{- end }}
        {{- if $kubeletCa }}
        - name: kubelet-ca
          configMap:
            name: kube-tether-kubelet-ca
        {{- end }}
      {{- end }}
