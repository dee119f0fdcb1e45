package store

import (
	"context"
	"fmt"
	"time"
)

// The kinds of secret.
const (
	SSHKeys        = "ssh-keys"
	KnownHosts     = "known-hosts"
	VaultPasswords = "vault-passwords"
)

const (
	maxSecrets     = 100
	maxSecretBytes = 4 << 20
)

// Secret is something that a tenant's runs may use, and nobody may read back.
type Secret struct {
	Kind    string    `json:"kind"`
	Name    string    `json:"name"`
	Updated time.Time `json:"updated"`
	// Value is set only for a run.
	Value []byte `json:"-"`
}

func (s Secret) place(tenantID string) string {
	return "secret/" + tenantID + "/" + s.Kind + "/" + s.Name
}

// PutSecret adds or replaces one.
func (s *Store) PutSecret(ctx context.Context, tenantID string, secret Secret) error {
	return s.withTenant(ctx, tenantID, func(tx session, _ Tenant) error {
		err := tx.exec(`INSERT INTO secrets (tenant_id, kind, name, sealed, updated) VALUES ($1, $2, $3, $4, {now})
			ON CONFLICT (tenant_id, kind, name) DO UPDATE SET sealed = excluded.sealed, updated = excluded.updated`,
			tenantID, secret.Kind, secret.Name, s.key.seal(secret.Value, secret.place(tenantID)))
		if err != nil {
			return err
		}
		over, err := one(tx, column[bool], "SELECT count(*) > $2 OR sum(length(sealed)) > $3 FROM secrets WHERE tenant_id = $1",
			tenantID, maxSecrets, maxSecretBytes)
		if over {
			return &LimitError{"too_many_secrets", fmt.Sprintf("a tenant can store %d secrets, of %d MiB in all", maxSecrets, maxSecretBytes>>20)}
		}
		return err
	})
}

// DeleteSecret removes one.
func (s *Store) DeleteSecret(ctx context.Context, tenantID, kind, name string) error {
	return s.plain(ctx).change("DELETE FROM secrets WHERE tenant_id = $1 AND kind = $2 AND name = $3", tenantID, kind, name)
}

// Secrets returns a tenant's, without their values.
func (s *Store) Secrets(ctx context.Context, tenantID string) ([]Secret, error) {
	return collect(s.plain(ctx), func(secret *Secret) []any { return []any{&secret.Kind, &secret.Name, moment{&secret.Updated}} },
		"SELECT kind, name, updated FROM secrets WHERE tenant_id = $1 ORDER BY kind, name", tenantID)
}

func (s session) openSecrets(tenantID string) ([]Secret, error) {
	secrets, err := collect(s, func(secret *Secret) []any { return []any{&secret.Kind, &secret.Name, &secret.Value} },
		"SELECT kind, name, sealed FROM secrets WHERE tenant_id = $1 ORDER BY kind, name", tenantID)
	for i := 0; i < len(secrets) && err == nil; i++ {
		secrets[i].Value, err = s.key.open(secrets[i].Value, secrets[i].place(tenantID))
	}
	return secrets, err
}
