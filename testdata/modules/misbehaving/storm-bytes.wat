;; Storms the host with large messages.
(module
  (import "troupe1" "call" (func $call (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 65)
  (data (i32.const 0) "time{}\00")
  (func $run (export "troupe_run") (param $length i32)
    (loop $again (drop (call $call (i32.const 0) (i32.const 4) (i32.const 4) (i32.const 0x400000))) (br $again))))
