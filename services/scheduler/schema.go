package scheduler

import (
	"context"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const schemaTrustedFor = time.Minute

// checkSchema tries, as a dry run, a ledger that has every field. Some are
// written only after a drain, and a refusal then would strand the node.
func (s *ledgerStore) checkSchema(ctx context.Context) error {
	if s.now().Sub(s.schemaChecked) < schemaTrustedFor {
		return nil
	}
	ledger := &v1.UpdateLedger{ObjectMeta: metav1.ObjectMeta{Name: v1.LedgerName}}
	fill(reflect.ValueOf(&ledger.Spec).Elem())
	_, err := s.client.Create(ctx, ledger, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict})
	// Unknown fields are refused first, as a bad request. That the values are nonsense does not matter.
	if err != nil && !apierrors.IsInvalid(err) && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("cannot write the ledger: %w", err)
	}
	s.schemaChecked = s.now()
	return nil
}

// fill gives each field a value that JSON does not omit.
func fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[metav1.Time]():
		v.Set(reflect.ValueOf(metav1.Unix(1, 0)))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	}
}
