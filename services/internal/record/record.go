// Package record keeps the little that a service must remember, in a ConfigMap of its own.
// The service creates it, so that no sync of Refit's manifests can empty it.
package record

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyv1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
)

// Record is one ConfigMap in Refit's namespace.
type Record struct {
	Kube            kubernetes.Interface
	Namespace, Name string
}

// Read returns an empty ConfigMap if there is none.
func (r Record) Read(ctx context.Context) (*corev1.ConfigMap, error) {
	stored, err := r.Kube.CoreV1().ConfigMaps(r.Namespace).Get(ctx, r.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &corev1.ConfigMap{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read ConfigMap %s: %w", r.Name, err)
	}
	return stored, nil
}

// Change stores what change makes of the latest data. It may call change more than once.
func (r Record) Change(ctx context.Context, change func(data map[string]string)) (stored *corev1.ConfigMap, err error) {
	client := r.Kube.CoreV1().ConfigMaps(r.Namespace)
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		if stored, err = client.Get(ctx, r.Name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			// A role can allow an apply for one name, but a plain create only for all names.
			empty := applyv1.ConfigMap(r.Name, r.Namespace).WithLabels(map[string]string{"app.kubernetes.io/name": "refit"})
			stored, err = client.Apply(ctx, empty, metav1.ApplyOptions{FieldManager: r.Name})
		}
		if err != nil {
			return err
		}
		data := map[string]string{}
		maps.Copy(data, stored.Data)
		if change(data); !maps.Equal(data, stored.Data) {
			stored.Data = data
			stored, err = client.Update(ctx, stored, metav1.UpdateOptions{})
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot write ConfigMap %s: %w", r.Name, err)
	}
	return stored, nil
}
