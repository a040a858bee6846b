package git

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"hb/internal/state"
)

// objects reads a mirror's objects for the length of one call, while git may be
// fetching or repacking.
//
// It uses go-git's decoders but not its ObjectStorage. That loads the whole index
// of every pack, and an overlay's again for each object, and it fails on a pack
// that git has half written or has just removed.
type objects struct {
	dirs  []string
	packs map[string]*pack // by path; an open pack stays readable after git removes it
	bases cache.Object     // of deltas
}

func (m *Mirror) openObjects() *objects {
	o := &objects{dirs: []string{m.Objects()}, packs: map[string]*pack{}, bases: cache.NewObjectLRU(8 * cache.MiByte)}
	if m.original != nil {
		o.dirs = append(o.dirs, m.original.Objects())
	}
	return o
}

func (o *objects) close() {
	for _, p := range o.packs {
		_ = p.Close() // it was only read
		_ = syscall.Munmap(p.mapped)
	}
}

// read looks more than once, because a repack can move the object between two looks.
func (o *objects) read(id plumbing.Hash) (plumbing.ObjectType, []byte, error) {
	for range 5 {
		for _, p := range o.packs {
			if offset, _ := p.FindOffset(id); offset > 0 {
				return p.read(id)
			}
		}
		for _, dir := range o.dirs {
			if kind, content, err := readLoose(loosePath(dir, id)); !errors.Is(err, fs.ErrNotExist) {
				return kind, content, err
			}
		}
		if err := o.openNewPacks(); err != nil {
			return 0, nil, err
		}
	}
	return 0, nil, plumbing.ErrObjectNotFound
}

func loosePath(dir string, id plumbing.Hash) string {
	name := id.String()
	return filepath.Join(dir, name[:2], name[2:])
}

func readLoose(path string) (plumbing.ObjectType, []byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, nil, err
	}
	r, err := objfile.NewReader(bytes.NewReader(data))
	if err != nil {
		return 0, nil, err
	}
	defer r.Close() //nolint:errcheck // only read
	kind, _, err := r.Header()
	if err != nil {
		return 0, nil, err
	}
	content, err := io.ReadAll(r)
	return kind, content, err
}

// writeLoose syncs the file, which go-git's storage does not. Otherwise a power
// cut could leave a ref that names an empty file.
func writeLoose(dir string, kind plumbing.ObjectType, content []byte) (plumbing.Hash, error) {
	var data bytes.Buffer
	w := objfile.NewWriter(&data)
	if err := w.WriteHeader(kind, int64(len(content))); err != nil {
		return plumbing.ZeroHash, err
	}
	_, err := w.Write(content)
	if err := errors.Join(err, w.Close()); err != nil {
		return plumbing.ZeroHash, err
	}
	return w.Hash(), state.WriteFile(loosePath(dir, w.Hash()), data.Bytes())
}

// openNewPacks goes by the indexes, since git puts a pack's index in place last.
func (o *objects) openNewPacks() error {
	for _, dir := range o.dirs {
		files, err := os.ReadDir(filepath.Join(dir, "pack"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, file := range files {
			name, isIndex := strings.CutSuffix(file.Name(), ".idx")
			path := filepath.Join(dir, "pack", name)
			if !isIndex || !strings.HasPrefix(name, "pack-") || o.packs[path] != nil {
				continue
			}
			p, err := openPack(path, o.bases)
			if err == nil {
				o.packs[path] = p
			} else if !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

// pack is a pack whose index is mapped into memory, so that opening it costs the same at any size.
type pack struct {
	*packfile.Packfile
	mapped []byte
}

func openPack(path string, bases cache.Object) (*pack, error) {
	mapped, err := mapFile(path + ".idx")
	if err != nil {
		return nil, err
	}
	index, err := newPackIndex(mapped)
	if err != nil {
		return nil, errors.Join(err, syscall.Munmap(mapped))
	}
	file, err := osfs.Default.Open(path + ".pack")
	if err != nil {
		return nil, errors.Join(err, syscall.Munmap(mapped))
	}
	return &pack{packfile.NewPackfileWithCache(index, nil, file, bases, 0), mapped}, nil
}

func (p *pack) read(id plumbing.Hash) (plumbing.ObjectType, []byte, error) {
	object, err := p.Get(id)
	if err != nil {
		return 0, nil, err
	}
	r, err := object.Reader()
	if err != nil {
		return 0, nil, err
	}
	defer r.Close()
	content := make([]byte, object.Size())
	_, err = io.ReadFull(r, content)
	return object.Type(), content, err
}

func mapFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ, syscall.MAP_SHARED)
}

// packIndex is go-git's index, laid over the bytes of an .idx file without copying them.
type packIndex struct {
	*idxfile.MemoryIndex
	ids, offsets []byte
	searches     int
}

const idSize = len(plumbing.ZeroHash)

// newPackIndex takes version 2 of the format, which gitformat-pack(5) describes.
func newPackIndex(data []byte) (*packIndex, error) {
	const magic = "\xfftOc\x00\x00\x00\x02"
	const header, trailer = len(magic) + 256*4, 2 * idSize
	if len(data) < header+trailer || !bytes.HasPrefix(data, []byte(magic)) {
		return nil, idxfile.ErrMalformedIdxFile
	}
	tables := data[header : len(data)-trailer]
	count := int(binary.BigEndian.Uint32(data[header-4:]))
	if len(tables) < count*(idSize+4+4) {
		return nil, idxfile.ErrMalformedIdxFile
	}
	ids, checksums, offsets := tables[:count*idSize], tables[count*idSize:], tables[count*(idSize+4):]

	index := idxfile.NewMemoryIndex()
	index.Offset64 = offsets[count*4:]
	from := 0
	for firstByte := range index.Fanout {
		to := int(binary.BigEndian.Uint32(data[len(magic)+firstByte*4:]))
		if to < from || to > count {
			return nil, idxfile.ErrMalformedIdxFile
		}
		index.Fanout[firstByte], index.FanoutMapping[firstByte] = uint32(to), firstByte
		index.Names = append(index.Names, ids[from*idSize:to*idSize])
		index.CRC32 = append(index.CRC32, checksums[from*4:to*4])
		index.Offset32 = append(index.Offset32, offsets[from*4:to*4])
		from = to
	}
	return &packIndex{MemoryIndex: index, ids: ids, offsets: offsets[:count*4]}, nil
}

// FindHash names the base of a delta. go-git first builds a map of the whole
// pack, which pays only after many searches.
func (x *packIndex) FindHash(offset int64) (plumbing.Hash, error) {
	const fewSearches, largeOffset = 200, 1 << 31 // large offsets are in a table of their own
	x.searches++
	if x.searches <= fewSearches && offset < largeOffset {
		for i := range len(x.offsets) / 4 {
			if int64(binary.BigEndian.Uint32(x.offsets[i*4:])) == offset {
				return plumbing.Hash(x.ids[i*idSize:]), nil
			}
		}
	}
	return x.MemoryIndex.FindHash(offset)
}
