package helm

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Stored holds the keys of the ConfigMaps and Secrets that valuesFrom names, by "Kind/name".
type Stored map[string]map[string]string

// ComposeValues merges valuesFrom and the inline values with Flux's own code.
func ComposeValues(ctx context.Context, stored Stored, inline map[string]any, references ...meta.ValuesReference) (map[string]any, error) {
	// As in the controller, every number of the inline values is a float.
	data, err := json.Marshal(inline)
	if err != nil {
		return nil, err
	}
	var values map[string]any
	if err := json.Unmarshal(data, &values); err != nil {
		return nil, err
	}
	return chartutil.ChartValuesFromReferences(ctx, logr.Discard(), storedClient{stored: stored}, "", values, references...)
}

// storedClient answers the one call that Flux's code makes.
type storedClient struct {
	client.Client
	stored Stored
}

func (c storedClient) Get(_ context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	var found bool
	switch into := object.(type) {
	case *corev1.ConfigMap:
		into.Data, found = c.stored["ConfigMap/"+key.Name]
	case *corev1.Secret:
		var data map[string]string
		data, found = c.stored["Secret/"+key.Name]
		into.Data = map[string][]byte{}
		for name, text := range data {
			into.Data[name] = []byte(text)
		}
	}
	if !found {
		return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
	}
	return nil
}

// ShortenName fits a release's name in Helm's 53 characters, as helm-controller does.
func ShortenName(name string) string {
	if len(name) <= 53 {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:40], digest[:6])
}
