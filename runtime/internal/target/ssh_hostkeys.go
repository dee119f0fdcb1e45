package target

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	hashedhosts "golang.org/x/crypto/ssh/knownhosts"

	"github.com/troupe/troupe/runtime/internal/target/sshconfig"
)

// plainHostKeys are in ssh's order of preference, so that both would record the same key.
var plainHostKeys = []string{ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}

// hostKeyPolicy says how a host proves who it is.
type hostKeyPolicy struct {
	// strictness is ask, yes, accept-new, no or off.
	strictness string
	// address is what the host is looked up by.
	address                string
	userFiles, globalFiles []string
	hash                   bool
	algorithms             []string
	// named says that userFiles are not the default ones, and frozen is why no key may be added to them.
	named  bool
	frozen error
}

func readHostKeyPolicy(o *sshconfig.Options) hostKeyPolicy {
	supported := slices.Concat(ssh.SupportedAlgorithms().HostKeys, ssh.InsecureAlgorithms().HostKeys)
	certified := slices.DeleteFunc(ssh.SupportedAlgorithms().HostKeys, func(name string) bool { return !isCertificate(name) })
	p := hostKeyPolicy{
		strictness:  o.Choice("stricthostkeychecking", "ask", "yes", "accept-new", "no", "off"),
		address:     net.JoinHostPort(o.HostName(), strconv.Itoa(o.Port())),
		userFiles:   o.Paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2"),
		globalFiles: o.Paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2"),
		named:       o.Text("userknownhostsfile", "") != "",
		hash:        o.Flag("hashknownhosts", false),
		algorithms:  o.Algorithms("hostkeyalgorithms", slices.Concat(plainHostKeys, certified), supported),
	}
	if alias := o.Text("hostkeyalias", ""); strings.HasPrefix(alias, "[") {
		p.address = strings.ToLower(alias)
	} else if alias != "" {
		p.address = net.JoinHostPort(strings.ToLower(alias), "22")
	}
	if p.strictness == "ask" && o.Flag("batchmode", false) {
		p.strictness = "yes"
	}
	return p
}

func isCertificate(algorithm string) bool { return strings.Contains(algorithm, "-cert-") }

// hostKeyStore reads known_hosts files, again whenever one has changed.
type hostKeyStore struct {
	mu     sync.Mutex
	loaded map[string]loadedHostKeys
	// adding makes the hosts of one address ask about it, and record it, only once.
	adding sync.Mutex
}

type loadedHostKeys struct {
	version string
	db      *knownhosts.HostKeyDB
}

func (s *hostKeyStore) load(p hostKeyPolicy) (*knownhosts.HostKeyDB, error) {
	var files []string
	var version string
	for _, file := range slices.Concat(p.userFiles, p.globalFiles) {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			files, version = append(files, file), version+fmt.Sprintln(info.Size(), info.ModTime())
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	name := strings.Join(files, "\x00")
	if known, ok := s.loaded[name]; ok && known.version == version {
		return known.db, nil
	}
	db, err := readKnownHosts(files)
	if err == nil {
		s.loaded[name] = loadedHostKeys{version, db}
	}
	return db, err
}

// readKnownHosts passes over what it cannot read, as ssh does. The library would refuse the whole
// file, and reads only files, so it gets a copy of the good lines.
func readKnownHosts(files []string) (*knownhosts.HostKeyDB, error) {
	var good []byte
	clean := true
	for _, file := range files {
		content, err := os.ReadFile(file)
		unmarked := bytes.TrimPrefix(content, []byte("\ufeff"))
		clean = clean && err == nil && len(unmarked) == len(content)
		for line := range bytes.Lines(unmarked) {
			if words := bytes.Fields(line); len(words) > 0 && words[0][0] != '#' {
				if words[0][0] == '@' {
					words = words[:min(4, len(words))]
				} else {
					words = words[:min(3, len(words))]
				}
				entry := append(bytes.Join(words, []byte(" ")), '\n')
				if _, _, _, _, _, err := ssh.ParseKnownHosts(entry); err != nil {
					clean = false
				} else {
					good = append(good, entry...)
				}
			}
		}
	}
	if clean {
		return knownhosts.NewDB(files...)
	}
	copied, err := os.CreateTemp("", "troupe-known-hosts-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(copied.Name()) }()
	if _, err := copied.Write(good); errors.Join(err, copied.Close()) != nil {
		return nil, fmt.Errorf("cannot write %s", copied.Name())
	}
	return knownhosts.NewDB(copied.Name())
}

// portless is the address under which ssh also accepts a key of a host on another port.
func (p hostKeyPolicy) portless() string {
	host, _, _ := net.SplitHostPort(p.address) // It was joined above.
	return net.JoinHostPort(host, "22")
}

// preferredAlgorithms puts first those that the host is known by, or its key would look changed.
func (p hostKeyPolicy) preferredAlgorithms(db *knownhosts.HostKeyDB) []string {
	known := db.HostKeyAlgorithms(p.address)
	if len(known) == 0 {
		known = db.HostKeyAlgorithms(p.portless())
	}
	var first, rest []string
	certified := slices.ContainsFunc(known, isCertificate)
	for _, algorithm := range p.algorithms {
		if slices.Contains(known, algorithm) || certified && isCertificate(algorithm) {
			first = append(first, algorithm)
		} else if !isCertificate(algorithm) {
			rest = append(rest, algorithm)
		}
	}
	return append(first, rest...)
}

func (s *hostKeyStore) lookUp(p hostKeyPolicy, key ssh.PublicKey) error {
	db, err := s.load(p)
	if err != nil {
		return err
	}
	check := db.HostKeyCallback()
	keys := []ssh.PublicKey{key}
	if certificate, ok := key.(*ssh.Certificate); ok {
		keys = append(keys, certificate.Key)
	}
	for _, key := range keys {
		err = check(p.address, &net.TCPAddr{}, key)
		if err == nil || knownhosts.IsHostUnknown(err) && check(p.portless(), &net.TCPAddr{}, key) == nil {
			return nil
		}
	}
	return err
}

// verifyHostKey returns an error unless the login may go on. A changed key that the policy lets pass is
// suspect, and must get no secrets.
func (d *sshDialer) verifyHostKey(ctx context.Context, p hostKeyPolicy, key ssh.PublicKey) (suspect bool, err error) {
	if err = d.hostKeys.lookUp(p, key); knownhosts.IsHostUnknown(err) {
		d.hostKeys.adding.Lock()
		defer d.hostKeys.adding.Unlock()
		err = d.hostKeys.lookUp(p, key)
	}
	if certificate, ok := key.(*ssh.Certificate); ok {
		key = certificate.Key
	}
	name, fingerprint := knownhosts.Normalize(p.address), key.Type()+" "+ssh.FingerprintSHA256(key)
	lax := p.strictness == "no" || p.strictness == "off"
	switch {
	case err == nil:
		return false, nil
	case knownhosts.IsHostKeyChanged(err) && lax:
		return true, nil
	case knownhosts.IsHostKeyChanged(err):
		return false, hostKeyError(fmt.Sprintf("REMOTE HOST IDENTIFICATION HAS CHANGED: %s now has the key %s", name, fingerprint))
	case !knownhosts.IsHostUnknown(err):
		return false, hostKeyError(err.Error())
	}
	accepted := lax || p.strictness == "accept-new"
	if p.strictness == "ask" && d.pool.options.Prompt != nil {
		answer, err := d.ask(ctx, fmt.Sprintf("The authenticity of host '%s' can't be established.\nIts key is %s.\nAre you sure you want to continue connecting (yes/no)? ", name, fingerprint), false)
		answer = strings.TrimSpace(answer)
		accepted = err == nil && (strings.EqualFold(answer, "yes") || answer == ssh.FingerprintSHA256(key))
	}
	if !accepted {
		return false, hostKeyError(fmt.Sprintf("%s, with the key %s, is not in known_hosts", name, fingerprint))
	}
	if err := p.record(name, key); err != nil {
		d.pool.warn(fmt.Sprintf("cannot add to the known hosts: %v", err))
	}
	return false, nil
}

// hostKeyError starts as ssh's does, since playbooks look for that.
type hostKeyError string

func (e hostKeyError) Error() string { return "Host key verification failed. " + string(e) }

func (p hostKeyPolicy) record(name string, key ssh.PublicKey) error {
	if len(p.userFiles) == 0 || p.frozen != nil {
		return p.frozen
	}
	if p.hash {
		name = hashedhosts.HashHostname(name)
	}
	line, path := name+" "+string(ssh.MarshalAuthorizedKey(key)), p.userFiles[0]
	if dir := filepath.Dir(path); filepath.Base(dir) == ".ssh" {
		_ = os.Mkdir(dir, 0o700) // Opening the file says what is wrong.
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	last := []byte{'\n'}
	if info, err := file.Stat(); err == nil && info.Size() > 0 {
		_, _ = file.ReadAt(last, info.Size()-1)
	}
	_, err = file.WriteString(flagIf(last[0] != '\n', "\n") + line)
	return errors.Join(err, file.Close())
}
