package sandbox

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"hb/internal/paths"
)

// The Landlock versions that brought what hb uses.
const (
	abiRefer    = 2
	abiTruncate = 3
	abiIoctl    = 5
	abiScopes   = 6
	abiSockets  = 9
)

const (
	rightsConnect = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	rightsRead    = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	rightsOfFiles = rightsRead | rightsConnect | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	rightsAll = rightsConnect<<1 - 1
)

// landlockABI is the version of Landlock to use: the kernel's, unless $HB_LANDLOCK_ABI holds hb to an older one.
func landlockABI() (int, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, fmt.Errorf("this kernel offers no Landlock: %w", errno)
	}
	if older, _ := strconv.Atoi(os.Getenv(abiVariable)); older > 0 {
		return min(int(abi), older), nil
	}
	return int(abi), nil
}

// restrictions is all that hb wants restricted and that the given version knows.
func restrictions(abi int) unix.LandlockRulesetAttr {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: rightsAll}
	for since, right := range map[int]uint64{
		abiRefer:    unix.LANDLOCK_ACCESS_FS_REFER,
		abiTruncate: unix.LANDLOCK_ACCESS_FS_TRUNCATE,
		abiIoctl:    unix.LANDLOCK_ACCESS_FS_IOCTL_DEV,
		abiSockets:  rightsConnect,
	} {
		if abi < since {
			attr.Handled_access_fs &^= right
		}
	}
	if abi >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	return attr
}

// enterLandlock holds the calling thread, and what it starts, to these zones and sockets for good.
func enterLandlock(abi int, zones []zone, sockets []string) error {
	attr := restrictions(abi)
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return fmt.Errorf("create the Landlock ruleset: %w", errno)
	}
	defer closeFD(int(fd))

	r := ruleset{fd: fd, handled: attr.Handled_access_fs, zones: zones}
	// Many tools list every folder above the one they work in, and a right covers
	// all that lies below. So names show everywhere; contents do not.
	errs := []error{r.allow("/", unix.LANDLOCK_ACCESS_FS_READ_DIR)}
	for _, z := range r.zones {
		errs = append(errs, r.allowAround(z.path, z.access))
	}
	for _, socket := range sockets {
		errs = append(errs, r.allow(paths.Resolve(socket), rightsConnect))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}

	// With no_new_privs, not even root gets its capabilities back from exec.
	var none [2]unix.CapUserData
	if err := errors.Join(
		unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC), // what hb inherited open is beyond Landlock
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]),
	); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return fmt.Errorf("enter the Landlock sandbox: %w", errno)
	}
	return nil
}

type ruleset struct {
	fd      uintptr
	handled uint64
	zones   []zone
}

// allowAround grants access to path, except for the stricter zones below it.
// Landlock can only allow, so a folder that holds such a zone gets nothing
// itself and its present entries are allowed one by one.
func (r ruleset) allowAround(path string, a access) error {
	if a == hidden {
		return nil
	}
	if !slices.ContainsFunc(r.zones, func(z zone) bool { return z.access < a && paths.Within(z.path, path) }) {
		if a == writable {
			return r.allow(path, rightsAll)
		}
		return r.allow(path, rightsRead)
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays closed
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		if slices.ContainsFunc(r.zones, func(z zone) bool { return z.path == child }) {
			continue
		}
		if err := r.allowAround(child, a); err != nil {
			return err
		}
	}
	return nil
}

// allow adds one rule. It never follows a link, whose target has its own access.
func (r ruleset) allow(path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // what is missing or out of reach stays closed
	}
	defer closeFD(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= rightsOfFiles
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	if rule.Allowed_access == 0 {
		return nil
	}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 && errno != unix.EBADFD { // EBADFD: a mounted namespace or the like, which takes no rules
		return fmt.Errorf("add a Landlock rule for %s: %w", path, errno)
	}
	return nil
}
