// Package httpapi is the HTTP layer that the nodes of both protocols share: a listener
// with safe defaults, bearer tokens, routing over arbitrary text, and JSON errors.
package httpapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	headerTimeout = 10 * time.Second
	// A handler that streams for longer lifts these with http.ResponseController.
	readTimeout  = time.Minute
	writeTimeout = 2 * time.Minute
	idleTimeout  = 2 * time.Minute
	// shutdownGrace is how long requests in flight may take once Serve is told to stop.
	shutdownGrace = 10 * time.Second
)

// Config says where and how to listen.
type Config struct {
	// Addr defaults to a free port on loopback. Any address beyond loopback needs TLS.
	Addr string
	// CertFile and KeyFile, both PEM, turn TLS on.
	CertFile, KeyFile string
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Server is a bound address, ready to serve.
type Server struct {
	listener net.Listener
	scheme   string
	logger   *slog.Logger
}

// Listen binds the address, so that a bad configuration fails before a node
// opens its data.
func Listen(config Config) (*Server, error) {
	addr, err := net.ResolveTCPAddr("tcp", cmp.Or(config.Addr, "127.0.0.1:0"))
	if err != nil {
		return nil, fmt.Errorf("HTTP address: %w", err)
	}
	secure, err := config.tls(addr)
	if err != nil {
		return nil, err
	}
	s := &Server{scheme: "http", logger: cmp.Or(config.Logger, slog.Default())}
	s.listener, err = net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, err
	}
	if secure != nil {
		s.listener, s.scheme = tls.NewListener(s.listener, secure), "https"
	}
	return s, nil
}

// tls returns nil if addr is to be served in plain HTTP.
func (c Config) tls(addr *net.TCPAddr) (*tls.Config, error) {
	switch {
	case (c.CertFile == "") != (c.KeyFile == ""):
		return nil, errors.New("TLS needs both a certificate (--tls-cert) and its key (--tls-key)")
	case c.CertFile == "" && addr.IP.IsLoopback():
		return nil, nil
	case c.CertFile == "":
		return nil, fmt.Errorf("%q is not a loopback address, so the API needs TLS there: give --tls-cert and --tls-key", c.Addr)
	}
	cert, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
	if err != nil {
		return nil, fmt.Errorf("TLS certificate %s with key %s: %w", c.CertFile, c.KeyFile, err)
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{cert}}, nil
}

// Addr returns the address listened on.
func (s *Server) Addr() string { return s.listener.Addr().String() }

// URL returns the scheme and the address.
func (s *Server) URL() string { return s.scheme + "://" + s.Addr() }

// Serve answers requests until ctx ends, and then lets those in flight finish.
// It returns nil after a clean shutdown.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		BaseContext: func(net.Listener) context.Context {
			return context.WithValue(context.Background(), stoppingKey{}, ctx.Done())
		},
		ErrorLog: slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn),
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(s.listener) }()
	select {
	case err := <-stopped:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	err := server.Shutdown(grace)
	if err != nil {
		err = errors.Join(fmt.Errorf("requests were cut off at shutdown: %w", err), server.Close())
	}
	<-stopped
	return err
}

type stoppingKey struct{}

// Stopping returns a channel that is closed when Serve is told to stop, for a handler that would
// never finish by itself. It is nil under another server.
func Stopping(r *http.Request) <-chan struct{} {
	stopping, _ := r.Context().Value(stoppingKey{}).(<-chan struct{})
	return stopping
}

// Close frees the address of a server that was never served. After Serve it does nothing.
func (s *Server) Close() error {
	if err := s.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}
