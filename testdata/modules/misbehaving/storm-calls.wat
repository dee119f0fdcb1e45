;; Storms the host with calls.
(module
  (import "troupe1" "call" (func $call (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "time{}")
  (func $run (export "troupe_run") (param $length i32)
    (loop $again (drop (call $call (i32.const 0) (i32.const 4) (i32.const 4) (i32.const 2))) (br $again))))
