;; Makes a host call whose message wraps around the address space.
(module
  (import "troupe1" "call" (func $call (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (func $run (export "troupe_run") (param $length i32)
    (drop (call $call (i32.const 0) (i32.const 4) (i32.const -16) (i32.const 32)))))
