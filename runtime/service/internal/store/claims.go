package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/troupe/troupe/runtime/internal/remote"
)

// Order is what a worker needs for a queued run.
type Order struct {
	ID      string
	Tenant  Tenant
	Request remote.Request
	Secrets []Secret
}

// Order returns a run that is still queued, and copies its project's archive.
func (s *Store) Order(ctx context.Context, id string, project io.Writer) (*Order, error) {
	db := s.plain(ctx)
	tenant, err := one(db, tenantFields, "SELECT "+tenantColumns+" FROM tenants WHERE id = (SELECT tenant_id FROM runs WHERE id = $1 AND state = 'queued')", id)
	if err != nil {
		return nil, err
	}
	// Should the run end meanwhile and lose its parts, the claim fails.
	order := &Order{ID: id, Tenant: tenant}
	var request bytes.Buffer
	if err := errors.Join(db.copyFile(&request, id, requestParts), db.copyFile(project, id, projectParts)); err != nil {
		return order, err
	}
	if json.Unmarshal(request.Bytes(), &order.Request) != nil {
		return order, ErrDamaged
	}
	order.Secrets, err = db.openSecrets(tenant.ID)
	return order, err
}

// A Claim is the sole right to execute a run. Each method may be repeated after an error, with the same
// arguments, and gives ErrNotFound if the run is not, or no longer, this claim's.
type Claim struct {
	store *Store
	order *Order
	// token tells this claim from any other, also of the same worker.
	token, worker string
	lease         time.Duration
	lastEntry     int64
}

// NewClaim returns a claim that is yet to be taken. Unless it is renewed within lease, the run counts as cut off.
func (s *Store) NewClaim(order *Order, worker string, lease time.Duration) *Claim {
	return &Claim{store: s, order: order, token: newID(), worker: worker, lease: lease}
}

// Take moves the run from queued to running, which happens once in its life. It returns how long the run waited.
func (c *Claim) Take(ctx context.Context) (time.Duration, error) {
	waited, err := one(c.store.plain(ctx), column[int64], `UPDATE runs SET state = 'running', claim = $2, worker = $3, started = {now}, deadline = {now} + $4
		WHERE id = $1 AND (state = 'queued' OR state = 'running' AND claim = $2) RETURNING started - created`,
		c.order.ID, c.token, c.worker, c.lease.Milliseconds())
	return time.Duration(waited) * time.Millisecond, err
}

// Renew adds entries to the log, extends the lease, and reports whether the tenant has cancelled the run.
func (c *Claim) Renew(ctx context.Context, entries []remote.Entry) (cancelled bool, err error) {
	last := c.lastEntry + int64(len(entries))
	err = c.store.transact(ctx, func(tx session) error {
		cancelled, err = one(tx, column[bool], `UPDATE runs SET deadline = {now} + $3, last_entry = $4
			WHERE id = $1 AND claim = $2 AND state = 'running' RETURNING cancel_asked`, c.order.ID, c.token, c.lease.Milliseconds(), last)
		if err != nil || len(entries) == 0 {
			return err
		}
		return tx.putPart(c.order.ID, logParts, last, encodeEntries(entries))
	})
	if err == nil {
		c.lastEntry = last
	}
	return cancelled, err
}

// Finish ends the run. report may be nil.
func (c *Claim) Finish(ctx context.Context, ending Ending, report *io.SectionReader) error {
	return c.store.withTenant(ctx, c.order.Tenant.ID, func(tx session, tenant Tenant) error {
		err := tx.change("UPDATE runs SET has_report = $3 WHERE id = $1 AND claim = $2 AND state = 'running'", c.order.ID, c.token, report != nil)
		if err == nil && report != nil {
			err = tx.putFile(c.order.ID, reportParts, report)
		}
		if err != nil {
			return err
		}
		return tx.end(tenant, c.order.ID, ending, "claim = $5", c.token)
	})
}
