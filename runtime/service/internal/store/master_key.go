package store

import (
	"bytes"
	"context"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"

	"golang.org/x/crypto/chacha20poly1305"
)

const minKeySize = 32

// ErrDamaged is something sealed that the master key does not open.
var ErrDamaged = errors.New("the stored data is damaged")

type masterKey struct {
	sealer      cipher.AEAD
	fingerprint []byte
}

func deriveKey(secret []byte) (*masterKey, error) {
	if len(secret) < minKeySize {
		return nil, fmt.Errorf("the master key must have at least %d bytes\nhint: head -c 32 /dev/urandom | base64", minKeySize)
	}
	// An editor's marks must not make it another key.
	secret = bytes.TrimSpace(bytes.TrimPrefix(secret, []byte("\ufeff")))
	keys, err := hkdf.Key(sha256.New, secret, nil, "troupe-server 1", 2*chacha20poly1305.KeySize)
	if err != nil {
		return nil, err
	}
	sealer, err := chacha20poly1305.NewX(keys[:chacha20poly1305.KeySize])
	return &masterKey{sealer, keys[chacha20poly1305.KeySize:]}, err
}

// seal encrypts data for one place, so that it cannot be moved to another tenant's.
func (k *masterKey) seal(data []byte, place string) []byte {
	nonce := make([]byte, k.sealer.NonceSize(), k.sealer.NonceSize()+len(data)+k.sealer.Overhead())
	_, _ = rand.Read(nonce)
	return k.sealer.Seal(nonce, nonce, data, []byte(place))
}

func (k *masterKey) open(sealed []byte, place string) ([]byte, error) {
	if size := k.sealer.NonceSize(); len(sealed) >= size {
		if data, err := k.sealer.Open(nil, sealed[:size], sealed[size:], []byte(place)); err == nil {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrDamaged, place)
}

// newFingerprint is keyed, since a request may hold a password that could be guessed from a plain hash.
func (k *masterKey) newFingerprint() hash.Hash { return hmac.New(sha256.New, k.fingerprint) }

// HasKey reports whether the database is bound to a master key.
func (s *Store) HasKey(ctx context.Context) (bool, error) {
	count, err := one(s.plain(ctx), column[int], "SELECT count(*) FROM master_key")
	return count > 0, err
}

// Unlock gives the store the master key, which all but the tenants' own rows need. The first key binds the database.
func (s *Store) Unlock(ctx context.Context, secret []byte) error {
	const place = "master_key"
	key, err := deriveKey(secret)
	if err != nil {
		return err
	}
	db := s.plain(ctx)
	if err := db.exec("INSERT INTO master_key (id, proof) VALUES (1, $1) ON CONFLICT DO NOTHING", key.seal(nil, place)); err != nil {
		return err
	}
	proof, err := one(db, column[[]byte], "SELECT proof FROM master_key")
	if err != nil {
		return err
	}
	if _, err := key.open(proof, place); err != nil {
		return errors.New("the master key is not the one that this database was written with")
	}
	s.key = key
	return nil
}
