package admit

import "context"

// Mutate adds a mutation of every request for a kind.
func (s *Server) Mutate(kind string, change func(stored map[string]any)) {
	s.mutations = append(s.mutations, func(r *request) func(context.Context, map[string]any) error {
		if r.GVK.Kind != kind {
			return nil
		}
		return func(_ context.Context, stored map[string]any) error {
			change(stored)
			return nil
		}
	})
}
