package explore

import "context"

// SearchPlainly searches the model as one graph of whole clusters, with Apply on every edge.
func SearchPlainly(ctx context.Context, o Options) (*Result, error) {
	s, cancel, err := newSearch(ctx, o)
	if err != nil {
		return nil, err
	}
	defer cancel()
	spaces, err := s.spaces()
	for _, sp := range spaces {
		s.keep(sp, s.run(s.newGraph(sp, sp.start)))
	}
	return s.result(), err
}
