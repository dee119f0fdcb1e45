package troupe

// Blob names bulk data that stays in the host. It is valid until the plugin returns.
type Blob struct {
	// Handle is never 0 for a real blob.
	Handle int
	Size   int
}

func blobOf(response any, err error) (Blob, error) {
	m, _ := response.(*Map)
	return Blob{m.Int("handle"), m.Int("size")}, err
}

// NewBlob hands data to the host.
func (r *Request) NewBlob(data []byte) (Blob, error) {
	response, _, err := r.CallData("blob.create", nil, data)
	return blobOf(response, err)
}

// ReadBlob returns up to length bytes of a blob, from offset on.
func (r *Request) ReadBlob(blob Blob, offset, length int) ([]byte, error) {
	_, data, err := r.CallData("blob.read", MapOf("handle", blob.Handle, "offset", offset, "length", length), nil)
	return data, err
}

// Hash returns the digest of data in hex. The algorithm is md5, sha1, sha224, sha256, sha384 or sha512.
func (r *Request) Hash(algorithm string, data []byte) (string, error) {
	response, _, err := r.CallData("hash", MapOf("algorithm", algorithm), data)
	digest, _ := response.(string)
	return digest, err
}

// HashBlob is Hash of a blob.
func (r *Request) HashBlob(algorithm string, blob Blob) (string, error) {
	return callAs[string](r, "hash", MapOf("algorithm", algorithm, "handle", blob.Handle))
}

// HashPassword returns a hash for a password file, as the password_hash filter does. An empty salt
// means a random one, and an empty ident the scheme's default.
func (r *Request) HashPassword(password, scheme, salt, ident string) (string, error) {
	return callAs[string](r, "hash.password", MapOf("password", password, "scheme", scheme, "salt", salt, "ident", ident))
}

// Random returns bytes that are fit for secrets. The numbers of math/rand are not: they repeat in
// each call.
func (r *Request) Random(count int) ([]byte, error) {
	_, data, err := r.CallData("random", MapOf("count", count), nil)
	return data, err
}

// RandomInts returns count numbers from 0 up to, and without, below. With a seed they are those that
// Python's random.Random(seed) chooses; with nil they are fit for secrets.
func (r *Request) RandomInts(count, below int, seed any) ([]int, error) {
	list, err := callAs[[]any](r, "random.integers", MapOf("count", count, "below", below, "seed", seed))
	return integers(list), err
}

func integers(list []any) []int {
	numbers := make([]int, len(list))
	for i, item := range list {
		numbers[i], _ = item.(int)
	}
	return numbers
}
