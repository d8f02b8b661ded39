apiVersion: v2
name: refit
description: Updates the operating system of Kubernetes nodes in place
type: application
# make dist sets both from the release's version.
version: 0.0.0-dev
appVersion: dev
kubeVersion: ">=1.30.0-0"
annotations:
  artifacthub.io/license: Apache-2.0
