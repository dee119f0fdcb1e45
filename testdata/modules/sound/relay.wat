;; Grows by a page for each byte of the request, and replies with the response to one host call.
(module
  (import "troupe1" "read" (func $read (param i32)))
  (import "troupe1" "call" (func $call (param i32 i32 i32 i32) (result i32)))
  (import "troupe1" "reply" (func $reply (param i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "relay")
  (func $run (export "troupe_run") (param $length i32)
    (drop (memory.grow (local.get $length)))
    (local.set $length (call $call (i32.const 0) (i32.const 5) (i32.const 0) (i32.const 0)))
    (call $read (i32.const 8))
    (call $reply (i32.const 8) (local.get $length))))
