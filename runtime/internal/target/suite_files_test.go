package target

import (
	"bytes"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"
)

func (p place) do(operation Operation) error { return p.target.DoOne(p.Context(), operation) }

func (p place) writing(name string, content []byte) *Write {
	return &Write{Path: p.dir + "/" + name, Content: bytes.NewReader(content), Size: int64(len(content))}
}

func (p place) stat(name string, follow bool) *File {
	p.Helper()
	stat := &Stat{Paths: []string{p.dir + "/" + name}, Follow: follow, Checksum: "sha1"}
	p.must(p.do(stat))
	return stat.Files[0]
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha1.Sum(content)) }

func testStat(p place) {
	stat := &Stat{Checksum: "sha1", Paths: []string{p.dir + "/none/none", p.dir, p.dir + "/pipe", ""}}
	p.sh(`mkfifo pipe; for name do printf %s "$name" >"./$name"; chmod 4750 "./$name"; done; TZ=UTC touch -t 200109090146.40 ./*`, awkwardNames...)
	for _, name := range awkwardNames {
		stat.Paths = append(stat.Paths, p.dir+"/"+name)
	}
	p.must(p.do(stat))
	p.equal("missing", stat.Files[0] == nil && stat.Files[3] == nil, true)
	p.equal("types", stat.Files[1].Type+" "+stat.Files[2].Type, "directory fifo")
	user := p.sh("id -un")
	for i, f := range stat.Files[4:] {
		name := awkwardNames[i]
		p.equal(name, []any{f.Type, f.Mode, f.Size, f.Owner, f.Modified, f.Checksum, f.Executable},
			[]any{"file", 0o4750, len(name), user, 1e9, checksum([]byte(name)), true})
	}
	p.equal("reading a folder", errors.Is(p.do(&Read{Path: p.dir}), syscall.EISDIR), true)
	p.equal("reading nothing", errors.Is(p.do(&Read{Path: p.dir + "/none"}), syscall.ENOENT), true)
}

func testListAndGlob(p place) {
	p.sh(`mkdir -p sub/deep; ln -s sub link; for name do printf %s "$name" >"sub/$name"; done`, awkwardNames...)
	list := &List{Path: p.dir, Checksum: "sha1"}
	p.must(p.do(list))
	got, want := map[string]string{}, map[string]string{"sub": "directory", "sub/deep": "directory", "link": "linksub"}
	for _, f := range list.Files {
		got[f.Path] = f.Type + f.Link + f.Checksum
	}
	for _, name := range awkwardNames {
		want["sub/"+name] = "file" + checksum([]byte(name))
	}
	p.equal("all", got, want)
	followed := &List{Path: p.dir, Depth: 2, Follow: true}
	p.must(p.do(followed))
	p.equal("through the link", len(followed.Files), 2*(len(awkwardNames)+2))
	p.equal("the link itself", slices.ContainsFunc(followed.Files, func(f *File) bool { return f.Link == "sub" }), true)

	for pattern, want := range map[string][]string{
		"s?b/a *": {"sub/a b"}, `sub/back\*`: {`sub/back\slash`}, `sub/back\slash`: {`sub/back\slash`},
		"sub/$HOME": {"sub/$HOME"}, "none*": nil, "$(touch ran)": nil,
	} {
		glob := &Glob{Dir: p.dir, Pattern: pattern}
		p.must(p.do(glob))
		p.equal(pattern, glob.Paths, want)
	}
}

func testWrite(p place) {
	var operations []Operation
	contents := [][]byte{nil, []byte("it's \\n %s\n\n\xff"), {0}, noise(65536), noise(200_001), bytes.Repeat([]byte("x"), 5000)}
	for i, name := range awkwardNames {
		write := p.writing("new/"+name, contents[i%len(contents)])
		write.Parents, write.Mode = true, "0640"
		operations = append(operations, write, &Read{Path: write.Path})
	}
	failures, err := p.target.Do(p.Context(), operations...)
	p.must(errors.Join(append(failures, err)...))
	for i, name := range awkwardNames {
		read := operations[2*i+1].(*Read)
		p.equal(name, []any{checksum(read.Data), read.File.Mode}, []any{checksum(contents[i%len(contents)]), 0o640})
	}

	p.sh("echo old >kept; chmod 2751 kept; touch default")
	replace := p.writing("kept", []byte("new"))
	replace.Backup, replace.Validate = true, []string{"sh", "-c", `grep -q new "$0" && [ "$1" = "5%%'" ]`, "%s", "5%%'"}
	p.must(p.do(replace))
	p.equal("kept mode", p.stat("kept", false).Mode, 0o2751)
	p.equal("contents", p.sh(`cat "$1" kept`, replace.BackupPath), "old\nnew")
	p.must(p.do(&Write{Path: p.dir + "/copy", From: p.dir + "/kept"}))
	copied := p.stat("copy", false)
	p.equal("copy", []any{copied.Checksum, copied.Mode}, []any{checksum([]byte("new")), p.stat("default", false).Mode})
}

func testCreate(p place) {
	before := p.sh("umask; set +o; env")
	for _, name := range awkwardNames {
		write := p.writing(name, []byte(name+"\\n %s\n"))
		write.New, write.Mode = true, "444"
		p.must(p.do(write))
		found := p.stat(name, false)
		p.equal(name, []any{found.Checksum, found.Mode, found.Inode}, []any{checksum([]byte(name + "\\n %s\n")), 0o444, write.File.Inode})
	}
	p.sh("echo old >there; chmod 750 there")
	late, lost := p.writing("there", []byte("new")), p.writing("none/file", []byte("new"))
	late.New, lost.New = true, true
	p.must(p.do(late))
	p.equal("a file that came meanwhile", p.sh("cat there; stat -c :%a there"), "new:750")
	p.equal("no folder", errors.Is(p.do(lost), syscall.ENOTDIR), true)
	p.equal("what is left", p.sh(`ls -A | grep -c troupe- || :`), "0")
	p.equal("the shell afterwards", p.sh("umask; set +o; env"), before)
}

func testWriteModes(p place) {
	// Where there is no setfacl, the second folder is like the first.
	p.sh("mkdir plain acl; setfacl -d -m u::rwx,g::rwx,o::rwx acl 2>/dev/null || :")
	for _, folder := range []string{"plain", "acl"} {
		for _, mode := range []int{0, 0o400, 0o600, 0o644, 0o666, 0o755, 0o4644} {
			write := p.writing(fmt.Sprintf("%s/%o", folder, mode), []byte("text"))
			write.Mode, write.New = fmt.Sprintf("%o", mode), true
			p.must(p.do(write))
			p.equal(write.Path, []any{write.File.Mode, p.sh(`stat -c %a:%s "$1"`, write.Path)}, []any{mode, write.Mode + ":4"})
		}
	}
}

func testWriteFailures(p place) {
	p.sh("echo old >file; mkdir folder")
	rejected := p.writing("file", []byte("new"))
	rejected.Validate, rejected.Backup = []string{"sh", "-c", "echo out; echo err >&2; exit 3"}, true
	p.must(p.do(rejected))
	p.equal("rejection", []any{rejected.File == nil, rejected.Validation}, []any{true, Result{3, []byte("out\n"), []byte("err\n")}})

	unowned := p.writing("file", []byte("new"))
	unowned.Owner = "no-such-user"
	p.equal("unknown owner", strings.Contains(fmt.Sprint(p.do(unowned)), "no-such-user"), true)
	cut := p.writing("file", noise(1<<20))
	cut.Content = io.LimitReader(cut.Content, 500_000)
	p.equal("cut input", errors.Is(p.do(cut), io.EOF), true)
	p.equal("a folder", errors.Is(p.do(p.writing("folder", noise(9000))), syscall.EISDIR), true)
	p.equal("no folder", errors.Is(p.do(p.writing("none/file", nil)), syscall.ENOTDIR), true)
	p.equal("what is left", p.sh("ls -A . folder; cat file"), ".:\nfile\nfolder\n\nfolder:\nold")
}

func testLinks(p place) {
	p.sh("echo old >file; mkdir folder; ln -s file through; ln -s folder replaced; ln -s none broken")
	p.equal("broken", []any{p.stat("broken", false).Link, p.stat("broken", true) == nil}, []any{"none", true})
	through := p.writing("through", []byte("new"))
	through.Follow = true
	p.must(p.do(through))
	p.must(p.do(p.writing("replaced", []byte("own"))))
	p.equal("followed", []any{p.stat("through", false).Type, p.stat("through", true).Type}, []any{"link", "file"})
	p.equal("contents", p.sh("cat file replaced; ls -A folder"), "newown")
}

func testRoundTrips(p place) {
	count := func(what string, want int, work func()) {
		before := p.target.RoundTrips()
		work()
		p.equal(what, p.target.RoundTrips()-before, want)
	}
	count("a command", 1, func() { p.sh(":") })
	count("a file with its checksum", 1, func() { p.stat("none", false) })
	count("a write", 1, func() { p.must(p.do(p.writing("file", noise(1<<20)))) })
	var writes []Operation
	stat := &Stat{Checksum: "sha1"}
	for i := range 300 {
		name := fmt.Sprintf("%0200d", i)
		writes, stat.Paths = append(writes, p.writing(name, []byte(name))), append(stat.Paths, p.dir+"/"+name)
	}
	count("many files", 2, func() {
		failures, err := p.target.Do(p.Context(), writes...)
		p.must(errors.Join(append(failures, err, p.do(stat))...))
	})
	for i, f := range stat.Files {
		p.equal("checksum", f.Checksum, checksum(fmt.Appendf(nil, "%0200d", i)))
	}
}
