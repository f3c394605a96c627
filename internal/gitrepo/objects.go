package gitrepo

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// objectTime bounds git's work on one object, which a partial clone may have to fetch.
const objectTime = 2 * time.Minute

// get reads an object. Its caller holds r.mu.
//
// go-git saves a process, but misses what a gc has just repacked, what another repository lends, and what
// a partial clone has left out. Git finds all of those.
func (r *Repo) get(kind plumbing.ObjectType, hash Hash) ([]byte, error) {
	if data, err := r.readStored(kind, hash); err == nil {
		return data, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), objectTime)
	defer cancel()
	data, err := r.git(ctx, "cat-file", kind.String(), hash.String())
	if err != nil {
		return nil, fmt.Errorf("read %s %s: %w", kind, hash, err)
	}
	r.store.Reindex()
	return data, nil
}

// load is get for a tree or a commit.
func (r *Repo) load(into object.Object, hash Hash) error {
	data, err := r.get(into.Type(), hash)
	if err != nil {
		return err
	}
	var encoded plumbing.MemoryObject
	encoded.SetType(into.Type())
	if _, err := encoded.Write(data); err != nil {
		return err
	}
	return into.Decode(&encoded)
}

func (r *Repo) readStored(kind plumbing.ObjectType, hash Hash) ([]byte, error) {
	stored, err := r.store.EncodedObject(kind, hash)
	if err != nil {
		return nil, err
	}
	reader, err := stored.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// put stores an object. Its caller holds r.mu.
func (r *Repo) put(o object.Object) (Hash, error) {
	encoded := r.store.NewEncodedObject()
	if err := o.Encode(encoded); err != nil {
		return Hash{}, err
	}
	// Only git gives files the permissions of a shared repository, or copes with a gc that removes their folder.
	if r.setting("core.sharedrepository") == "" {
		if hash, err := r.store.SetEncodedObject(encoded); err == nil {
			return hash, nil
		}
	}
	reader, err := encoded.Reader()
	if err != nil {
		return Hash{}, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), objectTime)
	defer cancel()
	cmd := r.command(ctx, "hash-object", "-w", "-t", encoded.Type().String(), "--stdin")
	cmd.Stdin = reader
	_, err = output(cmd)
	return encoded.Hash(), err
}
