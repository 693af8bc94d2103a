package kafka

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A wire sends requests to a controller, which kgo cannot do as it serves no
// Metadata. It never retries, and concurrent requests use separate connections.
type wire struct {
	address  string
	versions *kmsg.ApiVersionsResponse

	mu     sync.Mutex
	idle   []net.Conn
	closed bool
}

var formatter = kmsg.NewRequestFormatter(kmsg.FormatterClientID("leadercheck"))

func dial(ctx context.Context, address string) (w *wire, err error) {
	w = &wire{address: address}
	req := kmsg.NewPtrApiVersionsRequest()
	req.Version, req.ClientSoftwareName, req.ClientSoftwareVersion = 4, "leadercheck", "1"
	w.versions, err = req.RequestWith(ctx, w)
	return w, err
}

// Request sends req at the highest version that both sides know.
func (w *wire) Request(ctx context.Context, req kmsg.Request) (kmsg.Response, error) {
	if w.versions != nil {
		for _, api := range w.versions.ApiKeys {
			if api.ApiKey == req.Key() {
				req.SetVersion(min(api.MaxVersion, req.MaxVersion()))
			}
		}
	}
	conn, err := w.take(ctx)
	if err != nil {
		return nil, err
	}
	watching := context.AfterFunc(ctx, func() { conn.Close() })
	resp, err := exchange(conn, req)
	if !watching() || err != nil {
		conn.Close()
		return nil, fmt.Errorf("%s: %w", kmsg.NameForKey(req.Key()), errors.Join(ctx.Err(), err))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.idle = append(w.idle, conn); w.closed {
		conn.Close()
	}
	return resp, nil
}

func (w *wire) take(ctx context.Context) (net.Conn, error) {
	w.mu.Lock()
	if n := len(w.idle) - 1; n >= 0 || w.closed {
		defer w.mu.Unlock()
		if w.closed {
			return nil, net.ErrClosed // the port may be someone else's by now
		}
		conn := w.idle[n]
		w.idle = w.idle[:n]
		return conn, nil
	}
	w.mu.Unlock()
	return new(net.Dialer).DialContext(ctx, "tcp", w.address)
}

func (w *wire) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.idle {
		conn.Close()
	}
	w.idle, w.closed = nil, true
}

func exchange(conn net.Conn, req kmsg.Request) (kmsg.Response, error) {
	if _, err := conn.Write(formatter.AppendRequest(nil, req, 1)); err != nil {
		return nil, err
	}
	var size [4]byte
	if _, err := io.ReadFull(conn, size[:]); err != nil {
		return nil, err
	}
	r := kbin.Reader{Src: make([]byte, binary.BigEndian.Uint32(size[:]))}
	if _, err := io.ReadFull(conn, r.Src); err != nil {
		return nil, err
	}
	r.Int32() // the correlation id
	if req.IsFlexible() && kmsg.Key(req.Key()) != kmsg.ApiVersions {
		kmsg.SkipTags(&r)
	}
	resp := req.ResponseKind()
	return resp, resp.ReadFrom(r.Src)
}
