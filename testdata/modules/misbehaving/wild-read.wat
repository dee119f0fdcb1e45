;; Has the request copied to the end of the address space.
(module
  (import "troupe1" "read" (func $read (param i32)))
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (call $read (i32.const -1))))
