// Package troupe is the Go SDK for troupe's WebAssembly plugins.
//
// A module registers its plugins and hands main to [Main]:
//
//	func init() {
//		troupe.Register("acme.tools", "1.0.0", troupe.Plugin{
//			Name: "odd",
//			Test: func(r *troupe.Request) (bool, error) {
//				n, ok := r.Input.(int)
//				return ok && n%2 != 0, nil
//			},
//		})
//	}
//
//	func main() { troupe.Main() }
//
// Run natively, it prints its manifest. Built with GOOS=wasip1 GOARCH=wasm and -buildmode=c-shared,
// it is the module. Memory is reset after each call, so nothing carries over to the next.
//
// # Values
//
// A value is nil, bool, int, [BigInt], float64, string, [Bytes], [Date], [DateTime], [Undefined],
// []any or *[Map]. A plugin may also hand over int64, []string, []int, []*Map and []byte.
//
// # Host calls
//
// Every effect is a method of [Request], and most need a [Capability]. Regular expressions, YAML and
// hashes are host calls too, since they cost milliseconds inside a module. So do the packages fmt,
// regexp and encoding/json, which are best avoided.
package troupe
