package filters

import (
	"errors"

	"github.com/troupe/troupe/runtime/internal/value"
	"github.com/troupe/troupe/runtime/internal/vault"
)

func vaultFilters() family {
	id := optional("vault_id", "filter_default")
	return family{
		"vault":   onText(encrypt, required("secret"), optional("salt", nil), id, optional("wrap_object", false)),
		"unvault": onText(decrypt, required("secret"), id),
	}
}

func encrypt(plain string, args []any) (any, error) {
	password, err := asText("the secret", args[0])
	if err != nil {
		return nil, err
	}
	if value.Truthy(args[3]) {
		return nil, errors.New("wrap_object is not supported")
	}
	var salt []byte
	if args[1] != nil {
		salt = []byte(toText(args[1]))
	}
	sealed, err := vault.Encrypt([]byte(plain), vault.Secret{ID: value.Str(args[2]), Password: password}, salt)
	return string(sealed), err
}

func decrypt(text string, args []any) (any, error) {
	password, err := asText("the secret", args[0])
	if err != nil || !vault.IsEncrypted([]byte(text)) {
		return text, err
	}
	keyring := vault.Keyring{Secrets: []vault.Secret{{ID: value.Str(args[1]), Password: password}}}
	plain, err := keyring.Decrypt([]byte(text))
	return string(plain), err
}
