package search

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// Sieve remembers, roughly, which runs of three bytes each file holds, so that a search for a literal opens
// only the files that may have it. Opening and reading is nearly all that such a search costs.
// Its zero value is ready, and it is safe for concurrent use.
type Sieve struct {
	searches atomic.Int32

	mu      sync.RWMutex
	filters map[string]filter
	size    int
}

const (
	// sieveSize bounds a sieve, in bytes. Files beyond that are always read.
	sieveSize = 24 << 20
	// sieveWorthy is the fewest files for which a search is slow enough.
	sieveWorthy = 1000
)

// learning reports whether a search of so many files should fill the sieve. That doubles its time, so the
// first does not: there may be no second.
func (s *Sieve) learning(files int) bool { return files >= sieveWorthy && s.searches.Add(1) > 1 }

// lookup returns a file's filter, if it has one, and whether there is room for more.
func (s *Sieve) lookup(path string) (f filter, room bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.filters[path], s.size < sieveSize
}

func (s *Sieve) store(path string, f filter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.filters == nil {
		s.filters = map[string]filter{}
	}
	const overhead = 64
	s.filters[path], s.size = f, s.size+len(f)+overhead
}

// filter is a Bloom filter with one hash. Its length is a power of two.
type filter []byte

// newFilter has up to a bit for each byte of a text.
func newFilter(textSize int) filter {
	return make(filter, 1<<(bits.Len(uint(min(max(textSize/8, 32), 8<<10)))-1))
}

// slot places a window's last three bytes, whatever their case.
func (f filter) slot(window uint32) (index uint32, bit byte) {
	hash := (window<<8 | 0x20202000) * 0x9E3779B1 >> 16
	return hash >> 3 & uint32(len(f)-1), 1 << (hash & 7)
}

func (f filter) add(text []byte) {
	var window uint32
	for _, b := range text {
		window = window<<8 | uint32(b)
		index, bit := f.slot(window)
		f[index] |= bit
	}
}

// admits reports whether the text may hold one of the needles, or there are none to go by.
func (f filter) admits(needles []needle) bool {
	return len(needles) == 0 || slices.ContainsFunc(needles, func(n needle) bool {
		var window uint32
		for i, b := range n.text {
			window = window<<8 | uint32(b)
			if index, bit := f.slot(window); i >= 2 && f[index]&bit == 0 {
				return false
			}
		}
		return true
	})
}
