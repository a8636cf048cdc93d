package console

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"
)

// The bounds on the groups that are kept, and again on the previews of redrives. The newest stays whatever its size.
const (
	maxFrozen      = 50
	maxFrozenBytes = 128 << 20
	// memberBytes is about what one dossier takes in a set and in its result.
	memberBytes = 400
)

type freezable interface {
	// busy keeps it from being dropped.
	busy() bool
	bytes() int
}

// frozen keeps sets and previews, under keys that cannot be guessed. When it is full, it drops what was
// used longest ago.
type frozen[T freezable] struct {
	mu    sync.Mutex
	items []frozenItem[T]
}

type frozenItem[T any] struct {
	key   string
	bytes int
	value T
}

func (s *frozen[T]) put(value T) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	added := frozenItem[T]{strings.ToLower(rand.Text()), value.bytes(), value}
	n, size := len(s.items)+1, added.bytes
	for _, item := range s.items {
		size += item.bytes
	}
	s.items = append(slices.DeleteFunc(s.items, func(item frozenItem[T]) bool {
		drop := (n > maxFrozen || size > maxFrozenBytes) && !item.value.busy()
		if drop {
			n, size = n-1, size-item.bytes
		}
		return drop
	}), added)
	return added.key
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
	// sheets holds the files that wait to be downloaded.
	sheets shelf
	trails trails
	jobs   jobSlots
}
