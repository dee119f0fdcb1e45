package troupe

import "unsafe"

// Main is the body of a module's main function. Run natively, it prints the manifest.
func Main() { panic("troupe: build the module with -buildmode=c-shared") }

//go:wasmimport troupe1 read
//go:noescape
func hostRead(buffer unsafe.Pointer)

//go:wasmimport troupe1 call
//go:noescape
func hostCall(op string, message unsafe.Pointer, length uint32) uint32

//go:wasmimport troupe1 reply
//go:noescape
func hostReply(message unsafe.Pointer, length uint32)

//go:wasmexport troupe_run
func run(requestLength uint32) {
	reply := serve(pending(requestLength), func(op string, message []byte) []byte {
		return pending(hostCall(op, unsafe.Pointer(unsafe.SliceData(message)), uint32(len(message))))
	})
	hostReply(unsafe.Pointer(unsafe.SliceData(reply)), uint32(len(reply)))
}

// pending fetches the request or the last response.
func pending(length uint32) []byte {
	buffer := make([]byte, length)
	hostRead(unsafe.Pointer(unsafe.SliceData(buffer)))
	return buffer
}
