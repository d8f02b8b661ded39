package gates

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/refit-operator/refit/internal/text"
	v1 "github.com/refit-operator/refit/pkg/apis/refit/v1"
)

const (
	maxObjects = 10_000
	// maxCost is in CEL's units, of about one operation each.
	maxCost      = 1_000_000
	maxTotalCost = 10_000_000
)

// Objects is a gate that the state of Kubernetes objects opens.
type Objects struct {
	GroupVersion          schema.GroupVersion
	Kind, Namespace, Name string
	Selector              labels.Selector
	program               cel.Program
	usesUpdatedNodes      bool
	updatedNodes          []string
}

var (
	// apiVersionForm admits nothing that could lead elsewhere in a URL's path.
	apiVersionForm = regexp.MustCompile(`^([a-z0-9]([a-z0-9.-]*[a-z0-9])?/)?v[a-z0-9]+$`)
	kindForm       = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
	secret         = regexp.MustCompile(`^(?i)secrets?$`)

	celEnv = sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(
			cel.Variable("object", cel.MapType(cel.StringType, cel.DynType)),
			cel.Variable("now", cel.TimestampType),
			cel.Variable(updatedNodesVariable, cel.ListType(cel.StringType)),
			cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true),
			cel.ASTValidators(cel.ValidateDurationLiterals(), cel.ValidateTimestampLiterals(), cel.ValidateRegexLiterals()),
		)
	})
)

func readObjects(spec v1.ObjectsGate) (*Objects, error) {
	o := &Objects{Kind: spec.Kind, Namespace: spec.Namespace, Name: spec.Name, Selector: labels.Everything()}
	var err error
	o.GroupVersion, err = schema.ParseGroupVersion(spec.APIVersion)
	switch {
	case err != nil, !apiVersionForm.MatchString(spec.APIVersion):
		return nil, fmt.Errorf("apiVersion is %q: use one such as v1 or ceph.rook.io/v1", spec.APIVersion)
	case secret.MatchString(spec.Kind):
		return nil, fmt.Errorf("kind is %q: gates never read Secrets", spec.Kind)
	case !kindForm.MatchString(spec.Kind):
		return nil, fmt.Errorf("kind is %q: use one such as CephCluster", spec.Kind)
	case spec.Namespace != "" && len(validation.IsDNS1123Label(spec.Namespace)) > 0:
		return nil, fmt.Errorf("namespace is %q: use one such as rook-ceph, or omit it for any", spec.Namespace)
	}
	if spec.Selector != nil {
		if o.Selector, err = metav1.LabelSelectorAsSelector(spec.Selector); err != nil {
			return nil, fmt.Errorf("selector is not a label selector such as {matchLabels: {app: db}}: %w", err)
		}
	}
	if err = o.compile(spec.Expression); err != nil {
		return nil, fmt.Errorf("expression is not a CEL condition such as object.status.phase == 'Ready': %w", err)
	}
	return o, nil
}

func (o *Objects) compile(expression string) error {
	env, err := celEnv()
	if err != nil {
		return err
	}
	ast, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return fmt.Errorf("%s (line %d, column %d)", first.Message, max(1, first.Location.Line()), max(0, first.Location.Column())+1)
	}
	if gives := ast.OutputType(); !gives.IsExactType(cel.BoolType) && !gives.IsExactType(cel.DynType) {
		return fmt.Errorf("it gives %s, not true or false", gives)
	}
	for _, reference := range ast.NativeRep().ReferenceMap() {
		o.usesUpdatedNodes = o.usesUpdatedNodes || reference.Name == updatedNodesVariable
	}
	o.program, err = env.Program(ast, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(100))
	return err
}

// Resource picks the gate's kind from those that its API version serves.
func (o *Objects) Resource(served []metav1.APIResource) (string, error) {
	for _, resource := range served {
		if strings.Contains(resource.Name, "/") || !strings.EqualFold(resource.Kind, o.Kind) && !strings.EqualFold(resource.Name, o.Kind) {
			continue
		}
		switch {
		case secret.MatchString(resource.Name) || secret.MatchString(resource.Kind):
			return "", errors.New("gates never read Secrets")
		case o.Namespace != "" && !resource.Namespaced:
			return "", fmt.Errorf("a %s is in no namespace: omit namespace", resource.Kind)
		}
		return resource.Name, nil
	}
	return "", fmt.Errorf("the cluster has no kind %s in %s", o.Kind, o.GroupVersion)
}

// Tally judges objects one by one, so that they need not all be in memory.
type Tally struct {
	gate    *Objects
	now     time.Time
	count   int
	cost    uint64
	failing []string
}

// Tally starts one check of the objects.
func (o *Objects) Tally(now time.Time) *Tally { return &Tally{gate: o, now: now} }

// Add judges one object. An error closes the gate, whatever else would follow.
func (t *Tally) Add(ctx context.Context, object unstructured.Unstructured) error {
	if t.count++; t.count > maxObjects {
		return fmt.Errorf("more than %d objects match: narrow the gate with a namespace or a selector", maxObjects)
	}
	value, details, err := t.gate.program.ContextEval(ctx, map[string]any{"object": object.Object, "now": t.now, updatedNodesVariable: t.gate.updatedNodes})
	if ctx.Err() != nil {
		return errors.New("the expression did not finish in time: simplify it, or match fewer objects")
	}
	var cost uint64
	if details != nil && details.ActualCost() != nil {
		cost = *details.ActualCost()
	}
	if t.cost += cost; cost > maxCost || t.cost > maxTotalCost {
		return errors.New("the expression is over its cost limit: simplify it, or match fewer objects")
	}
	name := path.Join(object.GetNamespace(), object.GetName())
	switch {
	case err != nil:
		t.failing = append(t.failing, fmt.Sprintf("%s (%v)", name, err))
	case value == types.False:
		t.failing = append(t.failing, name)
	case value != types.True:
		t.failing = append(t.failing, fmt.Sprintf("%s (it gives %s, not true or false)", name, value.Type().TypeName()))
	}
	return nil
}

// Judge requires at least one object, and that the expression was true of each.
func (t *Tally) Judge() error {
	switch {
	case t.count == 0:
		return fmt.Errorf("there is no %s", t.gate.describe())
	case len(t.failing) > 0:
		return fmt.Errorf("the expression is not true of %s %s", t.gate.Kind, text.List(t.failing))
	}
	return nil
}

func (o *Objects) describe() string {
	text := o.Kind
	if o.Name != "" {
		text += " named " + o.Name
	}
	if !o.Selector.Empty() {
		text += " with the labels " + o.Selector.String()
	}
	if o.Namespace != "" {
		text += " in namespace " + o.Namespace
	}
	return text
}
