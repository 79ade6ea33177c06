package manifest

import (
	"fmt"
	"sync"
	"time"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// kustomize keeps its OpenAPI schema in a global that it fills on first need and reads without a
// lock. Filling it takes longer than a small build, so a run stays serial until it has done this
// much work, and only then fills it and goes parallel.
const serialWork = 50 * time.Millisecond

var schema struct {
	sync.RWMutex
	filled bool
	spent  time.Duration
}

// InKustomize runs code that calls kustomize's libraries, and turns a panic into an error.
func InKustomize(work func() error) error {
	for {
		schema.RLock()
		if schema.filled {
			defer schema.RUnlock()
			return recovered(work)
		}
		schema.RUnlock()
		schema.Lock()
		if !schema.filled && schema.spent < serialWork {
			defer schema.Unlock()
			began := time.Now()
			err := recovered(work)
			schema.spent += time.Since(began)
			return err
		}
		openapi.Schema()
		schema.filled = true
		schema.Unlock()
	}
}

// WithOwnSchema runs a build that replaces the schema, alone.
func WithOwnSchema(work func() error) error {
	schema.Lock()
	defer schema.Unlock()
	openapi.ResetOpenAPI()
	openapi.Schema()
	defer openapi.ResetOpenAPI()
	schema.filled = false
	return recovered(work)
}

func recovered(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashed: %v", cause)
		}
	}()
	return work()
}
