package transport

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"fmt"
	"io"
	"math/big"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/secretfile"
)

// Key is the secret that all members of a cluster share.
type Key [32]byte

// NewKey returns a random key.
func NewKey() Key {
	var k Key
	_, _ = rand.Read(k[:]) // documented never to fail
	return k
}

const redacted = "(cluster key)"

// String hides the key. Format and MarshalText hide it from the other ways to print a value.
func (Key) String() string { return redacted }

// Format hides the key from every verb of package fmt, such as %#v and %d.
func (Key) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// MarshalText hides the key from encoding/json and the like, and so from slog.
// The text cannot be read back: a key is kept in its file.
func (Key) MarshalText() ([]byte, error) { return []byte(redacted), nil }

// GenerateKeyFile writes a new key with mode 0600. It never replaces a file.
func GenerateKeyFile(path string) error {
	k := NewKey()
	return secretfile.Create(path, hex.EncodeToString(k[:]))
}

// LoadKey reads a key file.
func LoadKey(path string) (Key, error) {
	text, err := secretfile.Read(path)
	if err != nil {
		return Key{}, fmt.Errorf("cluster key: %w", err)
	}
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != len(Key{}) {
		return Key{}, fmt.Errorf("%s is not a cluster key: want 64 hexadecimal digits, as `tidemark keygen` writes", path)
	}
	return Key(raw), nil
}

const (
	authorityName = "authority.tidemark"
	memberName    = "member.tidemark"
)

// tlsConfig serves both ends of a connection. Every holder of the key derives
// the same authority, and trusts no other.
func (k Key) tlsConfig() (*tls.Config, error) {
	authority, err := k.certificate(authorityName, nil)
	if err != nil {
		return nil, err
	}
	member, err := k.certificate(memberName, authority)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	pool.AddCert(authority.Leaf)
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{*member},
		RootCAs:                pool,
		ClientCAs:              pool,
		ClientAuth:             tls.RequireAndVerifyClientCert,
		ServerName:             memberName,
		SessionTicketsDisabled: true,
	}, nil
}

// certificate derives a certificate, self-signed if there is no issuer. It is
// valid at all times, so that a wrong clock cannot partition a cluster.
func (k Key) certificate(name string, issuer *tls.Certificate) (*tls.Certificate, error) {
	seed, err := hkdf.Key(sha256.New, k[:], nil, name, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{
		SerialNumber:          big.NewInt(1),
		Subject:               pkix.Name{CommonName: name},
		DNSNames:              []string{name},
		NotBefore:             time.Date(1950, 1, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:              time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		BasicConstraintsValid: true,
		IsCA:                  issuer == nil,
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: private}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, private.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}, err
}
