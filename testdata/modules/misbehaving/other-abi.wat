;; Imports another version of the ABI.
(module
  (import "troupe2" "read" (func (param i32)))
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)))
