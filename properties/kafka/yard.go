package kafka

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// A yard is a folder and a process group, both of which end with the suite.
//
// Deferred calls do not survive kill -9, so the cleaning is left to a small
// shell that waits on a pipe from this process. When the pipe closes, for any
// reason, it kills the group and deletes the folder.
type yard struct {
	dir            string
	anchor, keeper *exec.Cmd // the anchor only keeps the group's id in use
	lifeline       io.Closer
	children       sync.WaitGroup
	once           sync.Once
}

const keeperScript = `trap '' HUP INT TERM; read -r _; kill -9 "-$1"; rm -rf "$2"; sleep 0.2; rm -rf "$2"`

func newYard() (*yard, error) {
	// Every request ends in an fsync, which costs nothing in memory.
	dir, err := os.MkdirTemp(memoryDir(), "leadercheck-kafka-")
	if err != nil {
		dir, err = os.MkdirTemp("", "leadercheck-kafka-")
	}
	if err != nil {
		return nil, err
	}
	y := &yard{dir: dir, anchor: exec.Command("/bin/sh", "-c", "read -r _")}
	y.anchor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	anchorLine, err := y.anchor.StdinPipe()
	if err == nil {
		err = y.anchor.Start()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	y.keeper = exec.Command("/bin/sh", "-c", keeperScript, "sh", strconv.Itoa(y.anchor.Process.Pid), dir)
	y.keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	y.keeper.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	if y.lifeline, err = y.keeper.StdinPipe(); err == nil {
		err = y.keeper.Start()
	}
	if err != nil {
		return nil, errors.Join(err, anchorLine.Close(), os.RemoveAll(dir))
	}
	return y, nil
}

// memoryDir returns a memory-backed folder with room to spare, or else "" for the usual one.
func memoryDir() string {
	var fs syscall.Statfs_t
	if os.Getenv("TMPDIR") != "" || syscall.Statfs("/dev/shm", &fs) != nil || float64(fs.Bavail)*float64(fs.Bsize) < 1<<30 {
		return ""
	}
	return "/dev/shm"
}

func (y *yard) close() {
	y.once.Do(func() {
		y.lifeline.Close()
		_, _ = y.keeper.Wait(), y.anchor.Wait() // the anchor is killed, by design
		y.children.Wait()
	})
}

// A process is a JVM in the yard.
type process struct {
	*exec.Cmd
	exited chan struct{}
	log    *tail
}

// java prepares a JVM that starts quickly, stays small and writes only to the yard.
func (y *yard) java(in install, args ...string) *process {
	cmd := exec.Command(in.java, append([]string{
		"-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:+ExitOnOutOfMemoryError", "-Djava.io.tmpdir=" + y.dir,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", in.classPath(),
	}, args...)...)
	p := &process{Cmd: cmd, exited: make(chan struct{}), log: &tail{}}
	cmd.Dir, cmd.Stderr = y.dir, p.log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: y.anchor.Process.Pid}
	return p
}

func (y *yard) start(p *process) error {
	if err := p.Start(); err != nil {
		return err
	}
	y.children.Go(func() {
		_ = p.Wait() // most are killed on purpose
		close(p.exited)
	})
	return nil
}

func (p *process) alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) died(what string) error {
	return fmt.Errorf("%s exited (%s):\n%s", what, p.ProcessState, p.log)
}

// A tail keeps the end of a log.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-3000):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}

func freeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}
