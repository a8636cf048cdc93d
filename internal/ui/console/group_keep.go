package console

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
)

// maxFrozen is how many groups, and how many previews of a redrive, are kept.
const maxFrozen = 50

// frozen keeps sets and previews, under keys that cannot be guessed. When it is full, it drops what was
// used longest ago.
type frozen[T interface{ busy() bool }] struct {
	mu    sync.Mutex
	items []frozenItem[T]
}

type frozenItem[T any] struct {
	key   string
	value T
}

func (s *frozen[T]) put(value T) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.items, func(item frozenItem[T]) bool { return !item.value.busy() }); i >= 0 && len(s.items) >= maxFrozen {
		s.items = slices.Delete(s.items, i, i+1)
	}
	key := strings.ToLower(rand.Text())
	s.items = append(s.items, frozenItem[T]{key, value})
	return key
}

// get returns the zero value for a key that is not kept.
func (s *frozen[T]) get(key string) (value T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.items, func(item frozenItem[T]) bool { return matches(key, item.key) }); i >= 0 {
		item := s.items[i]
		s.items, value = append(slices.Delete(s.items, i, i+1), item), item.value
	}
	return value
}

// groupWork is all that the console remembers of work on many dossiers.
type groupWork struct {
	groups   frozen[*group]
	previews frozen[*redrivePreview]
	trails   trails
	jobs     jobSlots
}
