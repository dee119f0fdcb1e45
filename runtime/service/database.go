package service

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/troupe/troupe/runtime/service/internal/store"
)

func databaseFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "data", Usage: "keep everything in `DIR`, with SQLite"},
		&cli.StringFlag{Name: "database", EnvVars: []string{"TROUPE_DATABASE"}, Usage: "keep everything in Postgres at `URL`"},
		&cli.StringFlag{Name: "master-key-file", Usage: "encrypt with the key in `FILE`; with --data, DIR/master.key is made on first use"},
	}
}

// openStore makes the folder of --data only if create is set: elsewhere a missing one is a typing error.
func openStore(c *cli.Context, create bool) (*store.Store, error) {
	dir, address := c.String("data"), c.String("database")
	switch {
	case (dir == "") == (address == ""):
		return nil, misuse("give either --data or --database")
	case address != "":
		return store.OpenPostgres(c.Context, address)
	}
	if _, err := os.Stat(filepath.Join(dir, store.SQLiteFile)); err != nil && !create {
		return nil, fmt.Errorf("%s holds no database: %w", dir, err)
	}
	return store.OpenSQLite(c.Context, dir)
}

func unlock(c *cli.Context, db *store.Store) error {
	path := c.String("master-key-file")
	if path == "" && c.String("data") == "" {
		return misuse("--database needs --master-key-file, with the same key for every process\nhint: head -c 32 /dev/urandom | base64")
	}
	if path == "" {
		path = filepath.Join(c.String("data"), "master.key")
		// A new key would open nothing of a database that has one.
		bound, err := db.HasKey(c.Context)
		if err == nil && !bound {
			err = makeKey(path)
		}
		if err != nil {
			return fmt.Errorf("cannot make the master key: %w", err)
		}
	}
	secret, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the master key: %w", err)
	}
	return db.Unlock(c.Context, secret)
}

// makeKey leaves a key that exists, and has a new one on disk, whole, before anything is sealed with it.
func makeKey(path string) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = fmt.Fprintln(file, rand.Text()+rand.Text())
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
