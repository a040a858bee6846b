package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"hb/internal/paths"
)

// systemFolders hold what the system and its package managers have installed.
func systemFolders() []string {
	if runtime.GOOS == "darwin" {
		return strings.Fields(`/System /Library /Applications /usr /bin /sbin /opt /nix /dev /private/etc /private/var/db /private/var/select`)
	}
	// The last two are often links into /run.
	return strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /opt /etc /proc /sys /snap /nix/store /gnu/store /run/current-system
		/var/lib/dpkg /var/lib/gems /var/lib/ca-certificates /var/lib/snapd/snap /var/cache/fontconfig
		/dev/random /dev/urandom /etc/resolv.conf /etc/localtime`)
}

// devices may be written.
func devices() []string {
	return strings.Fields(`/dev/null /dev/zero /dev/full /dev/tty /dev/ptmx /dev/pts /dev/shm`)
}

// userSockets answer who a user is, where accounts are not in /etc/passwd.
func userSockets() []string { return []string{"/var/lib/sss/pipes/nss", "/run/systemd/userdb"} }

// machineSecrets stay closed whatever the config opens: what a container was
// given, the Actions runner's key and tokens, and the ways into GitHub.
func machineSecrets(home string) []string {
	secrets := []string{"/run/secrets", "/var/run/secrets", os.Getenv("GH_CONFIG_DIR")}
	for _, config := range []string{filepath.Join(home, ".config"), os.Getenv("XDG_CONFIG_HOME")} {
		secrets = append(secrets, paths.Under(config, "gh hb/apps")...)
	}
	for _, pattern := range paths.Under(os.Getenv("RUNNER_TEMP"), "git-credentials-* ../../.credentials*") {
		found, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		secrets = append(secrets, found...)
	}
	return secrets
}

// rootsOwn lists what only root may read in /etc, such as password hashes and host keys. Other users need no rule for them.
var rootsOwn = sync.OnceValue(func() []string {
	if os.Geteuid() != 0 {
		return nil
	}
	var private []string
	_ = filepath.WalkDir(paths.Resolve("/etc"), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Type() == fs.ModeSymlink {
			return nil // what cannot be listed holds nothing to hide
		}
		if info, err := d.Info(); err != nil || info.Mode()&0o004 != 0 {
			return nil // it has gone
		}
		private = append(private, path)
		if d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return private
})
