package cache

import (
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
)

func TestLRUDropsTheLeastRecentlyUsed(t *testing.T) {
	t.Parallel()
	lru := NewLRU[string, int](10)
	lru.Put("a", 1, 4)
	lru.Put("b", 2, 4)
	lru.Get("a")
	lru.Put("c", 3, 4)
	for key, want := range map[string]bool{"a": true, "b": false, "c": true} {
		if _, found := lru.Get(key); found != want {
			t.Errorf("%s: found is %t", key, found)
		}
	}
}

func TestSharedComputesOnceUntilItMustForget(t *testing.T) {
	shared := NewShared[string](1000)
	var computed atomic.Int32
	get := func(text string) {
		if got := shared.Get(KeyOf(text), 600, func() string { computed.Add(1); return text }); got != text {
			t.Errorf("got %q for %q", got, text)
		}
	}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() { get("a") })
	}
	callers.Wait()
	get("b") // This pushes a out.
	get("a")
	ForgetShared()
	get("a")
	get("a")
	if computed.Load() != 4 {
		t.Errorf("computed %d times", computed.Load())
	}
}

func TestEqualMappingsAreDecodedIntoOne(t *testing.T) {
	t.Parallel()
	var read []Mapping
	data, err := Marshal([]Mapping{{"a": "one"}, {"a": "two"}, {"a": "one"}})
	if err == nil {
		err = Unmarshal(data, &read)
	}
	if err != nil {
		t.Fatal(err)
	}
	place := func(m Mapping) uintptr { return reflect.ValueOf(m).Pointer() }
	if read[0]["a"] != "one" || read[1]["a"] != "two" || place(read[0]) != place(read[2]) {
		t.Errorf("got %v", read)
	}
}
